"""The one representation of a forest: flat arrays with an entry for each node."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from csdesk.engine.base.arrays import Bools, Bytes, Floats, Indices

LEAF = -1
NUMERIC = -1


class Splits(NamedTuple):
    """What routes a row through the trees. A tuple, so that kernels can take it whole.

    Nodes are in depth-first order, tree after tree, so a split's left child is the next node.
    """

    feature: Indices  # LEAF for a leaf
    right: Indices  # the right child, or LEAF for a leaf
    threshold: Floats  # values up to this go left
    missing_left: Bools  # whether missing values go left
    category_set: Indices  # the set of codes that go left, or NUMERIC
    set_starts: Indices  # set s is set_bits[set_starts[s] : set_starts[s + 1]]
    set_bits: Bytes  # lowest bit first; codes beyond the last byte are not in the set


@dataclass(frozen=True, eq=False)
class Forest:
    """Decision trees, stored one after another in arrays with an entry for each node."""

    tree_starts: Indices  # each tree's root, then the number of nodes
    splits: Splits
    class_weights: Floats  # nodes by classes: the weight of the rows that the node was grown on
    # The complexity price from which a node is a leaf: 0 for leaves, infinite until worked out.
    alphas: Floats
    smoothing: float = 0.0  # added to each class's weight; 1 is Laplace smoothing
    # Refitted leaves add these up instead of averaging probabilities: a column for each class, or
    # for two classes just the second's log odds. A split has the mean of its children's.
    scores: Floats | None = None

    def nodes_of(self, tree: int) -> slice:
        """Return the slice of the node arrays that holds one tree."""
        return slice(int(self.tree_starts[tree]), int(self.tree_starts[tree + 1]))

    def local_right(self, tree: int) -> Indices:
        """Return the right child of each node of one tree, counted from its root, or LEAF."""
        right = self.splits.right[self.nodes_of(tree)]
        return np.asarray(right - self.tree_starts[tree] * (right != LEAF))

    def codes_going_left(self, node: int) -> list[int] | None:
        """List the category codes that a split sends left, or return None if it has a threshold."""
        splits = self.splits
        set_number = splits.category_set[node]
        if set_number == NUMERIC:
            return None
        bits = splits.set_bits[splits.set_starts[set_number] : splits.set_starts[set_number + 1]]
        return list(map(int, np.flatnonzero(np.unpackbits(bits, bitorder="little"))))

    @property
    def trees(self) -> int:
        """The number of trees."""
        return len(self.tree_starts) - 1

    @property
    def is_refitted(self) -> bool:
        """Whether the leaves hold scores that add up, and not probabilities to average."""
        return self.scores is not None

    @property
    def is_leaf(self) -> Bools:
        return np.asarray(self.splits.feature == LEAF)

    @cached_property
    def leaves(self) -> int:
        """The number of leaves in all the trees."""
        return int(self.is_leaf.sum())

    @cached_property
    def probabilities(self) -> Floats:
        """The smoothed class shares, nodes by classes: what a node predicts when it is a leaf."""
        weights = self.class_weights + self.smoothing
        weights /= np.einsum("nk->n", weights)[:, None]  # far quicker than a sum over few classes
        return weights
