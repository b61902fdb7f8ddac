"""Decisions for many cases, and what they cost."""
