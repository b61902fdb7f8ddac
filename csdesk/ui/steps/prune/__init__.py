"""The Prune step: choosing how small the model can be."""
