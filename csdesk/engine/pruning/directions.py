"""Directions that must hold: a class's chance never falls, or never rises, as a column rises.

A tree obeys if, under each split on such a column, no leaf on the lower side exceeds a leaf on the
higher side. Sums and means of such trees obey too, and so do their calibrations, which only rise.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from csdesk.engine.base.arrays import Floats, Indices, Ints
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.kernels import inlined, kernel
from csdesk.engine.base.wording import listing, quote
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.target import require_class
from csdesk.engine.forest.flat import LEAF, Forest
from csdesk.engine.forest.walks import sum_upwards

_HALVINGS = 40
# Shares and weights are rounded so that their products are exact, and equal shares stay equal.
_SHARE_STEPS = 2.0**28


@dataclass(frozen=True)
class Direction:
    """What an outcome's chance does as a number column rises. Missing values are exempt."""

    column: str
    rises: bool
    outcome: str = ""  # by default the rarer

    def resolved_for(self, dataset: Dataset) -> "Direction":
        """Return this direction in the dataset's names. Raise `InputError` if it does not fit."""
        if len(dataset.classes) != 2:
            raise InputError(
                f"A direction is for two classes, and there are {len(dataset.classes)}."
            )
        column = dataset.train.table.column(self.column)
        if column.name not in dataset.feature_columns:
            raise InputError(f"{quote(column.name)} is not a feature, so it can have no direction.")
        if column.type is not ColumnType.NUMBER:
            raise InputError(
                f"{quote(column.name)} does not hold numbers, so it can have no direction."
            )
        class_index = require_class(self.outcome or dataset.rarest_first[0], dataset.classes)
        return Direction(column.name, self.rises, dataset.classes[class_index])


def fit_directions(
    directions: Sequence[Direction], dataset: Dataset
) -> tuple[tuple[Direction, ...], list[str]]:
    """Return the directions that the dataset allows, and the reasons why the others do not fit."""
    fitting = []
    reasons = []
    for direction in directions:
        try:
            fitting.append(direction.resolved_for(dataset))
        except InputError as error:
            reasons.append(str(error))
    return tuple(fitting), list(dict.fromkeys(reasons))


def describe_directions(directions: Sequence[Direction]) -> str:
    """Put the directions into words, with a sentence for each outcome and way."""
    groups: dict[tuple[str, bool], list[str]] = {}
    for direction in directions:
        groups.setdefault((direction.outcome, direction.rises), []).append(direction.column)
    return " ".join(
        f"The chance of {quote(outcome)} never {'falls' if rises else 'rises'} as "
        f"{listing(columns)} {'rise' if len(columns) > 1 else 'rises'}."
        for (outcome, rises), columns in groups.items()
    )


def find_signs(directions: Sequence[Direction], dataset: Dataset) -> Ints | None:
    """Return for each feature 1 if the second class's chance must rise with it, -1 if fall, or 0.

    Return None if all features are free.
    """
    signs = np.zeros(len(dataset.features), np.int64)
    names = [feature.name for feature in dataset.features]
    fitting, _ = fit_directions(directions, dataset)
    for direction in fitting:
        is_about_second_class = direction.outcome == dataset.classes[1]
        signs[names.index(direction.column)] = 1 if direction.rises == is_about_second_class else -1
    return signs if signs.any() else None


def enforce_directions(forest: Forest, signs: Ints | None) -> Forest:
    """Return the forest with its leaves moved as little as will make every tree obey `signs`.

    The signs are those of `find_signs`. With None, the forest is returned as it is.
    """
    if signs is None:
        return forest
    right = forest.splits.right
    is_leaf = forest.is_leaf[:, None]
    weights = forest.class_weights.sum(axis=1, keepdims=True)
    if forest.scores is not None:
        scores = nearest_obeying(forest, forest.scores, signs)
        means = sum_upwards(right, scores * weights * is_leaf) / weights
        return replace(forest, scores=np.where(is_leaf, scores, means))
    shares = nearest_obeying(forest, forest.probabilities[:, 1:], signs)
    shares = (shares * _SHARE_STEPS).round() / _SHARE_STEPS
    at_leaves = np.hstack([1 - shares, shares]) * weights.astype(np.float32) * is_leaf
    return replace(forest, class_weights=sum_upwards(right, at_leaves), smoothing=0.0)


def nearest_obeying(forest: Forest, values: Floats, signs: Ints) -> Floats:
    """Return the isotonic regression of the values at the leaves, weighted by their rows.

    Both `values` and the result have a row for each node and one column.
    """
    splits = forest.splits
    is_leaf = forest.is_leaf
    # A split that only parts the missing values from the others has no direction.
    is_ordered = ~is_leaf & (splits.threshold < np.finfo(np.float64).max)
    weights = np.einsum("nk->n", forest.class_weights) * is_leaf
    node_signs = signs[splits.feature] * is_ordered
    pooled = _pool(splits.right, node_signs, weights, values[:, 0].copy())
    return pooled[:, None]


@kernel
def _pool(right: Indices, signs: Ints, weights: Floats, values: Floats) -> Floats:
    """Move leaves that are on the wrong side of each other to one level, in place.

    It works from the bottom up. Here `signs` has an entry for each node.
    """
    ends = np.arange(1, len(right) + 1)
    for node in range(len(right) - 1, -1, -1):
        if right[node] == LEAF:
            continue
        ends[node] = ends[right[node]]
        if signs[node]:
            low, high = slice(node + 1, right[node]), slice(right[node], ends[node])
            if signs[node] < 0:
                low, high = high, low
            level = _meeting_level(values[low], weights[low], values[high], weights[high])
            np.minimum(values[low], level, values[low])
            np.maximum(values[high], level, values[high])
    return values


@inlined
def _meeting_level(low: Floats, low_weights: Floats, high: Floats, high_weights: Floats) -> float:
    """Find by bisection the level at which the low side loses as much as the high side gains."""
    top, bottom = -np.inf, np.inf
    for node, value in enumerate(low):
        top = max(top, value) if low_weights[node] else top
    for node, value in enumerate(high):
        bottom = min(bottom, value) if high_weights[node] else bottom
    for _ in range(_HALVINGS if top > bottom else 0):
        level = (top + bottom) / 2
        surplus = 0.0
        for node, value in enumerate(low):
            surplus += low_weights[node] * max(value - level, 0.0)
        for node, value in enumerate(high):
            surplus -= high_weights[node] * max(level - value, 0.0)
        bottom, top = (level, top) if surplus > 0 else (bottom, level)
    return (top + bottom) / 2
