"""Studies of a finished run: thresholds, strategies, explanations and the model's card."""
