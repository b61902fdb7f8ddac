"""How the columns of a file become those that a model sees: formulas and summaries of a history."""
