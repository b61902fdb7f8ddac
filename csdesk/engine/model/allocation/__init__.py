"""Choosing the actions of a batch so that it keeps to its limits."""
