"""How sure is that? Questions, each with a one-line answer and a view of the evidence."""
