"""The Data step: whether the file was read correctly, and which column to predict."""
