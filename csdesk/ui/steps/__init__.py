"""The five steps, each a page of the window."""
