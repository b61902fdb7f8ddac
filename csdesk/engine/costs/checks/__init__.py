"""What can be wrong with a cost table, as findings with fixes."""
