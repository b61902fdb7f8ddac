"""The "What do I do?" tab: the rule with its limits, and the cases with their decisions."""
