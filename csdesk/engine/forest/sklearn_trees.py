"""Converting scikit-learn's fitted trees to the flat forest."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from csdesk.engine.arrays import Floats, Ints
from csdesk.engine.forest.flat import LEAF, NUMERIC, Forest, Splits, pack_sets


def convert_trees(trees: Sequence[Any], level_counts: Ints, classes: int) -> Forest:
    """`level_counts` is 0 for a numeric feature. Class labels must be 0, 1, 2 and so on.

    The trees must have been built depth first, as they are unless `max_leaf_nodes` is set.
    """
    sizes = [tree.tree_.node_count for tree in trees]
    tree_starts = np.cumsum([0, *sizes]).astype(np.int32)

    def gather(name: str) -> Any:
        return np.concatenate([getattr(tree.tree_, name) for tree in trees])

    right = gather("children_right")
    is_leaf = right < 0
    feature = np.where(is_leaf, LEAF, gather("feature"))
    threshold = gather("threshold")

    # A split on codes, "code <= t", sends the first floor(t) + 1 levels left.
    on_levels = ~is_leaf & (level_counts[feature] > 0)
    levels_left = np.minimum(np.floor(threshold[on_levels]) + 1, level_counts[feature[on_levels]])
    set_sizes, set_of_split = np.unique(levels_left.astype(np.int64), return_inverse=True)
    category_set = np.full(len(feature), NUMERIC, dtype=np.int32)
    category_set[on_levels] = set_of_split
    sets = [np.packbits(np.ones(size, dtype=np.bool_), bitorder="little") for size in set_sizes]

    splits = Splits(
        feature.astype(np.int32),
        np.where(is_leaf, LEAF, right + np.repeat(tree_starts[:-1], sizes)).astype(np.int32),
        np.where(is_leaf | on_levels, 0.0, _as_double_threshold(threshold)),
        gather("missing_go_to_left").astype(np.bool_) & ~is_leaf,
        category_set,
        *pack_sets(sets),
    )
    class_weights = np.concatenate([_class_weights(tree, classes) for tree in trees])
    return Forest(tree_starts, splits, class_weights, np.where(is_leaf, 0.0, np.inf))


def _class_weights(tree: Any, classes: int) -> Floats:
    nodes = tree.tree_
    weights = np.zeros((nodes.node_count, classes))
    totals = nodes.weighted_n_node_samples[:, None]
    weights[:, tree.classes_.astype(np.int64)] = nodes.value[:, 0] * totals
    # scikit-learn stores shares. Whole counts are restored exactly, which keeps ties tied.
    whole = np.round(weights)
    return np.where(np.isclose(weights, whole, rtol=1e-12, atol=0), whole, weights)


def _as_double_threshold(threshold: Floats) -> Floats:
    """The greatest double that scikit-learn, which first rounds to float32, would send left.

    With it, nothing that reads the flat forest needs to know about float32.
    """
    with np.errstate(over="ignore", invalid="ignore"):
        below = threshold.astype(np.float32)
        below = np.where(below > threshold, np.nextafter(below, np.float32(-np.inf)), below)
        above = np.nextafter(below, np.float32(np.inf))
        halfway = (below.astype(np.float64) + above) / 2
        rounds_down = halfway.astype(np.float32) == below
        return np.where(rounds_down, halfway, np.nextafter(halfway, -np.inf))
