"""Leaf scores written as one contrast for each split: its left child's score less its right's.

The children's scores average to their parent's. So a contrast of 0 is a pruned split, a penalty on
contrasts shrinks leaves towards their parents, and the contrasts of one tree hardly interact, which
lets an optimiser converge in a dozen steps.
"""

import numpy as np

from csdesk.engine.base.arrays import Floats, Indices
from csdesk.engine.base.kernels import kernel
from csdesk.engine.forest.flat import LEAF, Forest
from csdesk.engine.forest.walks import sum_upwards


class Contrasts:
    """Converts between a forest's node scores and the parameters that are fitted.

    Parameters have a row for each split, then one for the intercept, and a column per score.
    """

    def __init__(self, forest: Forest) -> None:
        self._right = forest.splits.right
        self._roots = forest.tree_starts[:-1]
        self.splits = np.flatnonzero(~forest.is_leaf)
        mass = forest.class_weights.sum(axis=1)
        roots = np.repeat(forest.tree_starts[:-1], np.diff(forest.tree_starts))
        self.reach = mass[self.splits] / mass[roots[self.splits]]  # the share of rows at each split
        self._left_share = mass[self.splits + 1] / mass[self.splits]

    def node_scores(self, parameters: Floats) -> Floats:
        """Return each node's scores under these parameters.

        The first tree carries the intercept.
        """
        return _descend(self._right, self._left_share, parameters)

    def parameters_of(self, scores: Floats) -> Floats:
        """Return the parameters that give each row the total that these nodes' scores give it."""
        contrasts = scores[self.splits + 1] - scores[self._right[self.splits]]
        return np.vstack([contrasts, scores[self._roots].sum(axis=0)])

    def collect(self, at_leaves: Floats, power: int) -> Floats:
        """Turn derivatives by the leaves' scores into derivatives by the parameters.

        `power` is 1 for first derivatives and 2 for second ones. It overwrites `at_leaves`.
        """
        sums = sum_upwards(self._right, at_leaves)
        share = self._left_share[:, None]
        left = sums[self.splits + 1]
        right = sums[self._right[self.splits]]
        return np.vstack([left * (1 - share) ** power + right * (-share) ** power, sums[:1]])


@kernel
def _descend(right: Indices, left_share: Floats, parameters: Floats) -> Floats:
    """Work out each node's scores from its parent's, from the roots down."""
    scores = np.zeros((len(right), parameters.shape[1]))
    split = 0
    for column in range(parameters.shape[1]):
        scores[0, column] = parameters[-1, column]
    for node in range(len(right)):
        if right[node] != LEAF:
            for column in range(parameters.shape[1]):
                contrast = parameters[split, column]
                scores[right[node], column] = scores[node, column] - contrast * left_share[split]
                scores[node + 1, column] = scores[right[node], column] + contrast
            split += 1
    return scores
