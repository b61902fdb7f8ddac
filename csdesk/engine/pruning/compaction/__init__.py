"""Compaction: fewer trees, pruned, with their leaves fitted together."""
