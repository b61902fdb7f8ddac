"""Putting a flat forest together from the trees that a grower gives."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csdesk.engine.base.arrays import Ints
from csdesk.engine.forest.flat import LEAF, NUMERIC, Forest, Splits

_SPARE_ROOM_FACTOR = 1.4


class Assembly:
    """Joins trees into one forest as they arrive, so that the forest is never in memory twice."""

    def __init__(self, trees: int) -> None:
        self._trees = trees
        self._arrays: dict[str, NDArray[Any]] = {}
        self._used: Counter[str] = Counter()
        self._tree_starts = [0]

    def add(self, tree: Forest) -> None:
        """Append a forest of one tree, renumbering its nodes and category sets."""
        splits = tree.splits
        used = self._used
        node_shift = np.int32(used["right"]) * (splits.right != LEAF)
        set_shift = np.int32(used["set_starts"]) * (splits.category_set != NUMERIC)
        splits = splits._replace(
            right=splits.right + node_shift,
            category_set=splits.category_set + set_shift,
            set_starts=splits.set_starts[1:] + np.int32(used["set_bits"]),
        )
        arrays = splits._asdict() | {"class_weights": tree.class_weights, "alphas": tree.alphas}
        if tree.scores is not None:
            arrays["scores"] = tree.scores
        for name, array in arrays.items():
            self._append(name, array)
        self._tree_starts.append(used["right"])

    def finish(self) -> Forest:
        """Return the forest of all the trees that were added."""
        arrays = {name: array[: self._used[name]] for name, array in self._arrays.items()}
        arrays["set_starts"] = np.insert(arrays["set_starts"], 0, 0)
        splits = Splits._make(arrays[name] for name in Splits._fields)
        starts = np.array(self._tree_starts, dtype=np.int32)
        weights = arrays["class_weights"]
        alphas = arrays["alphas"]
        return Forest(starts, splits, weights, alphas, scores=arrays.get("scores"))

    def _append(self, name: str, part: NDArray[Any]) -> None:
        """Append `part` to the array of this name, which is enlarged if it is full."""
        start = self._used[name]
        old = self._arrays.get(name)
        self._used[name] = end = start + len(part)
        if old is None or end > len(old):
            # Room for all the trees to come, and to spare. It takes no memory until it is written.
            room = round(_SPARE_ROOM_FACTOR * end * self._trees / len(self._tree_starts))
            self._arrays[name] = np.empty((room, *part.shape[1:]), part.dtype)
            self._arrays[name][:start] = part[:0] if old is None else old[:start]
        self._arrays[name][start:end] = part


def codes_to_sets(forest: Forest, level_counts: Ints) -> Forest:
    """Turn each threshold on a category's codes into the set of the levels up to it.

    Equal sets are stored once. `level_counts` is 0 for a numeric feature.
    """
    old = forest.splits
    is_category = np.append(level_counts > 0, False)  # the last is for LEAF
    nodes = np.flatnonzero(is_category[old.feature] & (old.category_set == NUMERIC))
    if not len(nodes):
        return forest
    levels_left = np.minimum(np.floor(old.threshold[nodes]) + 1, level_counts[old.feature[nodes]])
    sizes, set_of_node = np.unique(levels_left.astype(np.int64), return_inverse=True)
    sets = [np.packbits(np.ones(size, dtype=np.bool_), bitorder="little") for size in sizes]
    ends = len(old.set_bits) + np.cumsum([len(bits) for bits in sets])
    splits = old._replace(
        threshold=old.threshold.copy(),
        category_set=old.category_set.copy(),
        set_starts=np.append(old.set_starts, ends).astype(np.int32),
        set_bits=np.concatenate([old.set_bits, *sets]),
    )
    splits.threshold[nodes] = 0.0
    splits.category_set[nodes] = len(old.set_starts) - 1 + set_of_node
    return replace(forest, splits=splits)
