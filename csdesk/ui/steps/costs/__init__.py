"""The Costs step: what each action costs for each outcome, and whether that is coherent."""
