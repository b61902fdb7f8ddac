"""The stages from a table to a judged model, and their order."""
