"""The examples on the start page. None needs a network."""
