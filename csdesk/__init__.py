"""Cost-sensitive decisions from a table, with a forest small enough to deploy."""

__version__ = "0.1.0"
