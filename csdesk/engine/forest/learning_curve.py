"""The out-of-bag error as trees arrive."""

import numpy as np

from csdesk.engine.base.arrays import Counts
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.forest.flat import Forest
from csdesk.engine.forest.routing import find_leaves

MOST_ROWS = 5000  # a sample, so that watching does not slow the growing


class LearningCurve:
    """Records in `errors` the out-of-bag error rate after each tree.

    One thread adds trees, and another may read `errors` meanwhile.
    """

    def __init__(self, dataset: Dataset) -> None:
        train = dataset.train
        rows = len(train.rows)
        self._rows = np.random.default_rng(0).choice(rows, min(rows, MOST_ROWS), replace=False)
        self._matrix = train.matrix[self._rows]
        self._outcomes = train.outcomes[self._rows]
        self._weights = train.weights[self._rows]
        self._votes = np.zeros((len(self._rows), len(dataset.classes)))
        self._is_wrong, self._is_judged = np.zeros((2, len(self._rows)), dtype=np.bool_)
        self.errors: list[float] = []

    def add_tree(self, tree: Forest, counts: Counts) -> None:
        """Add a tree's votes on the rows that it did not see, and append the new error rate.

        `counts` says how often each training row is in the tree's sample.
        """
        unseen = counts[self._rows] == 0
        leaves = find_leaves(tree.splits, tree.tree_starts[0], self._matrix, unseen)
        weights = tree.class_weights[leaves[unseen]]
        self._votes[unseen] += weights / weights.sum(axis=1, keepdims=True)
        self._is_wrong[unseen] = self._votes[unseen].argmax(axis=1) != self._outcomes[unseen]
        self._is_judged |= unseen
        judged = self._weights[self._is_judged].sum()
        self.errors.append(float(self._weights[self._is_wrong].sum() / (judged or np.nan)))
