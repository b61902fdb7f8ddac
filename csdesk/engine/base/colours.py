"""The colours that the window and the memo share."""

# For series in plots: most of Okabe and Ito's set, which colour-blind people can tell apart.
SERIES = ("#0082cc", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8f6fd6", "#8c8c8c")
