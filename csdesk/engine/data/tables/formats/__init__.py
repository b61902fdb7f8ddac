"""From a file of any format to a header and columns of cell text."""
