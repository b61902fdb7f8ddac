"""Our own tree grower, which chooses splits from histograms of binned columns.

bins -> histograms -> cuts (of one ordering of bins) -> splitter (one node) -> builder (one tree)
"""
