"""Class probabilities from a flat forest."""

import numpy as np

from csdesk.engine.arrays import Bools, Floats, Indices
from csdesk.engine.forest.flat import LEAF, Forest, Splits, child_for
from csdesk.engine.kernels import kernel
from csdesk.engine.runner import Runner, row_blocks


def predict(forest: Forest, matrix: Floats, runner: Runner, voters: Bools | None = None) -> Floats:
    """The mean of the trees' leaf probabilities, as rows by classes.

    `voters`, rows by trees, limits each row to some trees. A row with none gets NaN.
    """
    leaf_values = forest.probabilities

    def predict_block(rows: slice) -> Floats:
        block = matrix[rows]
        votes = np.ones((len(block), forest.trees), np.bool_) if voters is None else voters[rows]
        sums = _sum_leaves(forest.splits, forest.tree_starts, leaf_values, block, votes)
        with np.errstate(invalid="ignore"):
            return np.asarray(sums / votes.sum(axis=1, keepdims=True))

    return np.concatenate(list(runner.map("Scoring", predict_block, row_blocks(len(matrix)))))


@kernel
def _sum_leaves(
    splits: Splits, tree_starts: Indices, leaf_values: Floats, matrix: Floats, votes: Bools
) -> Floats:
    sums = np.zeros((len(matrix), leaf_values.shape[1]))
    for tree in range(len(tree_starts) - 1):  # outermost, so that one tree stays in the cache
        for row in range(len(matrix)):
            if not votes[row, tree]:
                continue
            node = int(tree_starts[tree])
            while splits.feature[node] != LEAF:
                node = child_for(splits, node, matrix[row, splits.feature[node]])
            for outcome in range(leaf_values.shape[1]):
                sums[row, outcome] += leaf_values[node, outcome]
    return sums
