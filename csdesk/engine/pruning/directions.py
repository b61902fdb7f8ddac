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

    def spelled_as(self, dataset: Dataset) -> "Direction":
        """This direction in the dataset's own names."""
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
        at = require_class(self.outcome or dataset.rarest_first[0], dataset.classes)
        return Direction(column.name, self.rises, dataset.classes[at])


def fit_directions(
    directions: Sequence[Direction], dataset: Dataset
) -> tuple[tuple[Direction, ...], list[str]]:
    """Those that the dataset allows, and for each of the others the reason."""
    fitting, reasons = [], []
    for each in directions:
        try:
            fitting.append(each.spelled_as(dataset))
        except InputError as error:
            reasons.append(str(error))
    return tuple(fitting), list(dict.fromkeys(reasons))


def describe_directions(directions: Sequence[Direction]) -> str:
    groups: dict[tuple[str, bool], list[str]] = {}
    for each in directions:
        groups.setdefault((each.outcome, each.rises), []).append(each.column)
    return " ".join(
        f"The chance of {quote(outcome)} never {'falls' if rises else 'rises'} as "
        f"{listing(columns)} {'rise' if len(columns) > 1 else 'rises'}."
        for (outcome, rises), columns in groups.items()
    )


def find_signs(directions: Sequence[Direction], dataset: Dataset) -> Ints | None:
    """By feature, 1 if the second class's chance must rise and -1 if fall. None if all are free."""
    signs, names = (
        np.zeros(len(dataset.features), np.int64),
        [each.name for each in dataset.features],
    )
    for each in fit_directions(directions, dataset)[0]:
        signs[names.index(each.column)] = (
            1 if each.rises == (each.outcome == dataset.classes[1]) else -1
        )
    return signs if signs.any() else None


def obey(forest: Forest, signs: Ints | None) -> Forest:
    """The forest with its leaves moved as little as will make every tree obey."""
    if signs is None:
        return forest
    right, is_leaf = forest.splits.right, forest.is_leaf[:, None]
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
    """The isotonic regression of a column of values at the leaves, weighted by their rows."""
    splits, is_leaf = forest.splits, forest.is_leaf
    parts_values = ~is_leaf & (splits.threshold < np.finfo(np.float64).max)  # not just the missing
    weights = np.einsum("nk->n", forest.class_weights) * is_leaf
    return _pool(splits.right, signs[splits.feature] * parts_values, weights, values[:, 0].copy())[
        :, None
    ]


@kernel
def _pool(right: Indices, signs: Ints, weights: Floats, values: Floats) -> Floats:
    """From the bottom up, the leaves that are on the wrong side of each other meet at one level."""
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
    """The level at which the low side loses as much as the high side gains."""
    top, bottom = -np.inf, np.inf
    for at, value in enumerate(low):
        top = max(top, value) if low_weights[at] else top
    for at, value in enumerate(high):
        bottom = min(bottom, value) if high_weights[at] else bottom
    for _ in range(_HALVINGS if top > bottom else 0):
        level, surplus = (top + bottom) / 2, 0.0
        for at, value in enumerate(low):
            surplus += low_weights[at] * max(value - level, 0.0)
        for at, value in enumerate(high):
            surplus -= high_weights[at] * max(level - value, 0.0)
        bottom, top = (level, top) if surplus > 0 else (bottom, level)
    return (top + bottom) / 2
