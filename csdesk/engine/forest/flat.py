"""The one representation of a forest: flat arrays with an entry for each node."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from csdesk.engine.arrays import Bools, Bytes, Floats, Indices
from csdesk.engine.kernels import inlined

LEAF = -1
NUMERIC = -1


class Splits(NamedTuple):
    """What routes a row through the trees. A tuple, so that kernels can take it whole.

    Nodes are in depth-first order, tree after tree, so a split's left child is the next node.
    """

    feature: Indices  # LEAF for a leaf
    right: Indices
    threshold: Floats  # values up to this go left
    missing_left: Bools
    category_set: Indices  # the set of codes that go left, or NUMERIC
    set_starts: Indices  # set s is set_bits[set_starts[s] : set_starts[s + 1]]
    set_bits: Bytes  # lowest bit first; codes beyond the last byte are not in the set


@dataclass(frozen=True, eq=False)
class Forest:
    tree_starts: Indices  # each tree's root, then the number of nodes
    splits: Splits
    class_weights: Floats  # nodes by classes: the weight of the rows that the node was grown on
    # The complexity price from which a node is a leaf: 0 for leaves, infinite until worked out.
    alphas: Floats
    smoothing: float = 0.0  # added to each class's weight; 1 is Laplace smoothing

    def nodes_of(self, tree: int) -> slice:
        return slice(int(self.tree_starts[tree]), int(self.tree_starts[tree + 1]))

    @property
    def trees(self) -> int:
        return len(self.tree_starts) - 1

    @property
    def is_leaf(self) -> Bools:
        return np.asarray(self.splits.feature == LEAF)

    @property
    def leaves(self) -> int:
        return int(self.is_leaf.sum())

    @cached_property
    def probabilities(self) -> Floats:
        """What each node predicts when it is a leaf."""
        weights = self.class_weights + self.smoothing
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def pack_sets(sets: list[Bytes]) -> tuple[Indices, Bytes]:
    """`set_starts` and `set_bits` for these sets."""
    starts = np.cumsum([0, *map(len, sets)]).astype(np.int32)
    return starts, np.concatenate([np.empty(0, dtype=np.uint8), *sets])


@inlined
def child_for(splits: Splits, node: int, value: float) -> int:
    """Where a split sends a row that has this value in the split's feature."""
    chosen_set = splits.category_set[node]
    if np.isnan(value):
        goes_left = splits.missing_left[node]
    elif chosen_set == NUMERIC:
        goes_left = value <= splits.threshold[node]
    else:
        code = int(value)
        byte = splits.set_starts[chosen_set] + (code >> 3)
        in_range = byte < splits.set_starts[chosen_set + 1]
        goes_left = in_range and (splits.set_bits[byte] >> (code & 7)) & 1 == 1
    return node + 1 if goes_left else int(splits.right[node])
