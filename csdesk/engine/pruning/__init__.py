"""Cost-complexity pruning, judged on out-of-bag rows (Kiran & Serra)."""
