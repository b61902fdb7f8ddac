"""Cutting a forest back to some of its splits."""

import numpy as np

from csdesk.engine.base.arrays import Bools
from csdesk.engine.forest.flat import LEAF, NUMERIC, Forest, Splits


def cut_forest(forest: Forest, alpha: float) -> Forest:
    """Return the forest in which every node with an alpha up to this one has become a leaf.

    This relies on no split having a greater alpha than its parent.
    """
    return keep_splits(forest, forest.alphas > alpha)


def keep_splits(forest: Forest, remaining: Bools, trees: Bools | None = None) -> Forest:
    """Return the forest with only the `remaining` splits and their children.

    Every split above a remaining one must remain too. A tree with none of them stays as a bare
    root, unless the mask `trees` leaves it out.
    """
    old = forest.splits
    is_kept = reached_nodes(forest, remaining, trees)
    if is_kept.all():
        return forest
    kept = np.flatnonzero(is_kept)
    renumbered = np.cumsum(np.append(False, is_kept), dtype=np.int32)
    is_split = remaining[kept]

    category_set = np.where(is_split, old.category_set[kept], NUMERIC)
    on_levels = category_set != NUMERIC
    used_sets, category_set[on_levels] = np.unique(category_set[on_levels], return_inverse=True)
    sizes = old.set_starts[used_sets + 1] - old.set_starts[used_sets]
    set_starts = np.cumsum(np.append(0, sizes), dtype=np.int32)
    moved_by = old.set_starts[used_sets] - set_starts[:-1]
    old_bytes = np.arange(set_starts[-1]) + np.repeat(moved_by, sizes)

    splits = Splits(
        feature=np.where(is_split, old.feature[kept], LEAF),
        right=np.where(is_split, renumbered[old.right[kept]], LEAF),
        threshold=np.where(is_split, old.threshold[kept], 0.0),
        missing_left=is_split & old.missing_left[kept],
        category_set=category_set,
        set_starts=set_starts,
        set_bits=old.set_bits[old_bytes],
    )
    alphas = np.where(is_split, forest.alphas[kept], 0.0)
    starts = np.unique(renumbered[forest.tree_starts])
    weights = forest.class_weights[kept]
    return Forest(starts, splits, weights, alphas, forest.smoothing)


def reached_nodes(forest: Forest, remaining: Bools, trees: Bools | None = None) -> Bools:
    """Mark the roots of `trees`, by default all, and the children of the `remaining` splits."""
    splits = np.flatnonzero(remaining)
    reached = np.zeros_like(remaining)
    reached[forest.tree_starts[:-1]] = True if trees is None else trees
    reached[splits + 1] = reached[forest.splits.right[splits]] = True
    return reached
