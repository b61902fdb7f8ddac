"""What decides: a predictor and a policy."""
