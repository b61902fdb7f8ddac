"""Choosing the size of the forest, and fitting the predictor."""
