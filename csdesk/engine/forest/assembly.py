"""Putting a flat forest together from the trees that a grower gives."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np

from csdesk.engine.arrays import Ints
from csdesk.engine.forest.flat import LEAF, NUMERIC, Forest, Splits
from csdesk.engine.runner import Runner


def empty_splits(nodes: int, sets: int, set_bytes: int) -> Splits:
    """Room to write in."""
    return Splits(
        np.empty(nodes, np.int32),
        np.empty(nodes, np.int32),
        np.empty(nodes),
        np.empty(nodes, np.bool_),
        np.empty(nodes, np.int32),
        np.zeros(sets + 1, np.int32),
        np.empty(set_bytes, np.uint8),
    )


def join_forests(forests: Sequence[Forest], runner: Runner) -> Forest:
    """One forest with the trees of all."""

    def starts(sizes: Iterable[int]) -> list[int]:
        return list(accumulate(sizes, initial=0))

    nodes = starts(len(each.alphas) for each in forests)
    sets = starts(len(each.splits.set_starts) - 1 for each in forests)
    bits = starts(len(each.splits.set_bits) for each in forests)
    splits = empty_splits(nodes[-1], sets[-1], bits[-1])
    class_weights = np.empty((nodes[-1], forests[0].class_weights.shape[1]))
    alphas = np.empty(nodes[-1])

    def copy(at: int) -> None:
        own, part = forests[at].splits, slice(nodes[at], nodes[at + 1])
        class_weights[part], alphas[part] = forests[at].class_weights, forests[at].alphas
        splits.feature[part], splits.threshold[part] = own.feature, own.threshold
        splits.missing_left[part] = own.missing_left
        splits.right[part] = own.right + np.int32(nodes[at]) * (own.right != LEAF)
        splits.category_set[part] = own.category_set + np.int32(sets[at]) * (
            own.category_set != NUMERIC
        )
        splits.set_starts[sets[at] : sets[at + 1] + 1] = own.set_starts + bits[at]
        splits.set_bits[bits[at] : bits[at + 1]] = own.set_bits

    list(runner.map("Joining the trees", copy, range(len(forests))))
    roots = [each.tree_starts[:-1] + start for each, start in zip(forests, nodes, strict=False)]
    tree_starts = np.concatenate([*roots, nodes[-1:]]).astype(np.int32)
    return Forest(tree_starts, splits, class_weights, alphas)


def codes_to_sets(forest: Forest, level_counts: Ints) -> Forest:
    """Turn each threshold on a category's codes into the set of the levels up to it.

    Equal sets are stored once. `level_counts` is 0 for a numeric feature.
    """
    old, is_category = forest.splits, np.append(level_counts > 0, False)  # the last is for LEAF
    nodes = np.flatnonzero(is_category[old.feature] & (old.category_set == NUMERIC))
    if not len(nodes):
        return forest
    levels_left = np.minimum(np.floor(old.threshold[nodes]) + 1, level_counts[old.feature[nodes]])
    sizes, set_of_node = np.unique(levels_left.astype(np.int64), return_inverse=True)
    sets = [np.packbits(np.ones(size, dtype=np.bool_), bitorder="little") for size in sizes]
    ends = len(old.set_bits) + np.cumsum([len(each) for each in sets])
    splits = old._replace(
        threshold=old.threshold.copy(),
        category_set=old.category_set.copy(),
        set_starts=np.append(old.set_starts, ends).astype(np.int32),
        set_bits=np.concatenate([old.set_bits, *sets]),
    )
    splits.threshold[nodes], splits.category_set[nodes] = 0.0, len(old.set_starts) - 1 + set_of_node
    return replace(forest, splits=splits)
