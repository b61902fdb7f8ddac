"""Cost tables, their formulas, their coherence and the rule they imply."""
