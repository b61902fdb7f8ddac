"""The "How sure is that?" tab: questions, each with a short answer and a view of the evidence."""
