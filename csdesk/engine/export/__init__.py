"""Exporting a model's whole decision to other languages, and checking each in its engine."""
