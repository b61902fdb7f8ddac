"""What do I do? The rule with its limits, and the cases with their decisions."""
