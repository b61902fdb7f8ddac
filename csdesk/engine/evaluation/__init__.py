"""Judging a model on cases whose outcomes are known."""
