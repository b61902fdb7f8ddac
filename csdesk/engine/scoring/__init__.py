"""Deciding new cases."""
