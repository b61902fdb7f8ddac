"""Cutting a forest back to a given alpha."""

import numpy as np

from csdesk.engine.forest.flat import LEAF, NUMERIC, Forest, Splits, pack_sets


def cut_forest(forest: Forest, alpha: float) -> Forest:
    """The forest in which every node with an alpha up to this one is a leaf, and no node below."""
    old = forest.splits
    # No split outlasts its parent, so the splits that remain are all still connected to a root.
    remaining = np.flatnonzero(forest.alphas > alpha)
    kept = np.zeros(len(forest.alphas), dtype=np.bool_)
    kept[forest.tree_starts[:-1]] = kept[remaining + 1] = kept[old.right[remaining]] = True
    renumbered = np.cumsum(np.append(False, kept), dtype=np.int32)
    is_split = forest.alphas[kept] > alpha

    category_set = np.where(is_split, old.category_set[kept], NUMERIC)
    on_levels = category_set != NUMERIC
    used_sets, category_set[on_levels] = np.unique(category_set[on_levels], return_inverse=True)
    sets = [old.set_bits[old.set_starts[used] : old.set_starts[used + 1]] for used in used_sets]

    splits = Splits(
        np.where(is_split, old.feature[kept], LEAF),
        np.where(is_split, renumbered[old.right[kept]], LEAF),
        np.where(is_split, old.threshold[kept], 0.0),
        is_split & old.missing_left[kept],
        category_set,
        *pack_sets(sets),
    )
    alphas = np.where(is_split, forest.alphas[kept], 0.0)
    return Forest(renumbered[forest.tree_starts], splits, forest.class_weights[kept], alphas)
