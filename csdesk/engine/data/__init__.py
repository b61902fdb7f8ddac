"""From a file to a typed table, its training and test rows, and their encoded arrays."""
