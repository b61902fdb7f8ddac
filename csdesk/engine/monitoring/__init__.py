"""Checking a saved model on newer cases, and comparing it with others."""
