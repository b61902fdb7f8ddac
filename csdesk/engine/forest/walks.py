"""Facts about each node that follow from the shape of the trees."""

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats, Indices
from csdesk.engine.base.kernels import kernel
from csdesk.engine.forest.flat import LEAF, Forest, Splits
from csdesk.engine.forest.routing import find_leaves


def node_depths(forest: Forest) -> Indices:
    """Return each node's depth, which is 0 for a root."""
    return _depths(forest.splits.right)


def connected_splits(forest: Forest, wanted: Bools) -> Bools:
    """Mark the wanted splits that have only wanted splits above them."""
    return _connect(forest.splits.right, wanted & ~forest.is_leaf)


def sum_at_nodes(
    forest: Forest, tree: int, matrix: Floats, weights: Floats, values: Floats
) -> Floats:
    """Return for each node of one tree the weighted sum of the values of the rows that reach it."""
    root, end = forest.tree_starts[tree : tree + 2]
    sums = _sum_at_leaves(forest.splits, root, end, matrix, weights, np.ascontiguousarray(values))
    return sum_upwards(forest.local_right(tree), sums)


@kernel
def _depths(right: Indices) -> Indices:
    depths = np.zeros(len(right), dtype=np.int32)
    for node in range(len(right)):
        if right[node] != LEAF:
            depths[node + 1] = depths[right[node]] = depths[node] + 1
    return depths


@kernel
def _connect(right: Indices, wanted: Bools) -> Bools:
    """Unmark every node below an unwanted split, in place."""
    for node in range(len(right)):
        if right[node] != LEAF and not wanted[node]:
            wanted[node + 1] = wanted[right[node]] = False
    return wanted


@kernel
def _sum_at_leaves(
    splits: Splits, root: int, end: int, matrix: Floats, weights: Floats, values: Floats
) -> Floats:
    sums = np.zeros((end - root, values.shape[1]))
    counted = weights != 0
    leaves = find_leaves(splits, root, matrix, counted)
    for row in np.flatnonzero(counted):
        for value in range(values.shape[1]):
            sums[leaves[row] - root, value] += weights[row] * values[row, value]
    return sums


@kernel
def sum_upwards(right: Indices, values: Floats) -> Floats:
    """Add to each split the values of all the nodes below it, in place."""
    for node in range(len(right) - 1, -1, -1):
        if right[node] != LEAF:
            for column in range(values.shape[1]):
                values[node, column] += values[node + 1, column] + values[right[node], column]
    return values
