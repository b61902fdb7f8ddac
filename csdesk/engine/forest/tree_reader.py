"""A tree's splits in the table's own column names and values."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from csdesk.engine.base.wording import figure, quote, with_marks
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.encoding import Feature
from csdesk.engine.data.tables.dates import iso_date
from csdesk.engine.data.tables.names import NO_NAMES, Names
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.forest.flat import Forest

_BEYOND_ANY_VALUE = 1e38  # a split up here parts the missing values from the others
_MOST_NAMED = 30


@dataclass(frozen=True)
class _Allowed:
    """The values of one feature that can reach a node."""

    codes: frozenset[int]
    missing: bool
    above: float = -math.inf
    up_to: float = math.inf


class TreeReader:
    """Describes the nodes of a forest in words. Nodes are numbered across the whole forest."""

    def __init__(self, forest: Forest, dataset: Dataset, names: Names = NO_NAMES) -> None:
        self._names = names
        self.forest = forest
        self._features = dataset.features
        self._has_gaps = cache(dataset.has_gaps)
        self._table = dataset.train.table
        self._named_numbers = cache(self._find_named_numbers)

    def branch(self, node: int) -> str:
        """Describe the rows that go to a node, by the column of the split just above it."""
        steps = self._steps_to(node)
        if not steps:
            return "all cases"
        feature = int(self.forest.splits.feature[steps[-1][0]])
        return self._describe(feature, self._narrow(steps)[feature])

    def conditions(self, node: int) -> tuple[str, ...]:
        """List the conditions that the rows at a node meet, one for each feature."""
        allowed = self._narrow(self._steps_to(node))
        conditions = tuple(self._describe(feature, values) for feature, values in allowed.items())
        return conditions or ("always",)

    def questions(self, node: int) -> tuple[tuple[str, bool], ...]:
        """List what each split on the way to a node asks, with the answer that leads there."""
        return tuple((self.branch(split + 1), is_yes) for split, is_yes in self._steps_to(node))

    def rule(self, node: int) -> str:
        """Return a node's conditions as one text, with a line for each."""
        return "\nand ".join(self.conditions(node))

    def parent(self, node: int) -> int | None:
        """Return the split just above a node, or None for a root."""
        steps = self._steps_to(node)
        return steps[-1][0] if steps else None

    def _steps_to(self, node: int) -> list[tuple[int, bool]]:
        """List each split from the root down to a node, and whether the way goes left there."""
        starts = self.forest.tree_starts
        right = self.forest.splits.right
        here = int(starts[np.searchsorted(starts, node, side="right") - 1])
        steps = []
        while here != node:
            goes_left = bool(node < right[here])
            steps.append((here, goes_left))
            here = here + 1 if goes_left else int(right[here])
        return steps

    def _narrow(self, steps: list[tuple[int, bool]]) -> dict[int, _Allowed]:
        """Return the values that can pass these steps, for each feature that they split on."""
        splits = self.forest.splits
        allowed: dict[int, _Allowed] = {}
        for node, goes_left in steps:
            feature = int(splits.feature[node])
            codes = self.forest.codes_going_left(node)
            all_codes = frozenset(range(len(self._features[feature].levels)))
            values = allowed.get(feature) or _Allowed(all_codes, self._has_gaps(feature))
            values = replace(
                values, missing=values.missing and bool(splits.missing_left[node]) == goes_left
            )
            if codes is not None:
                left = set(codes)
                values = replace(
                    values, codes=values.codes & left if goes_left else values.codes - left
                )
            elif goes_left:
                values = replace(values, up_to=min(values.up_to, float(splits.threshold[node])))
            else:
                values = replace(values, above=max(values.above, float(splits.threshold[node])))
            allowed[feature] = values
        return allowed

    def _describe(self, position: int, allowed: _Allowed) -> str:
        """Put the allowed values of the feature at this position into words."""
        feature = self._features[position]
        title = self._names.feature(feature.name, feature.column)
        if feature.spec.type is ColumnType.CATEGORY:
            labels = [self._names.code(feature.name, level) for level in feature.levels]
            choices = _name_levels(labels, allowed.codes)
        elif named := self._named_numbers(position):
            inside = (
                index for index, code in enumerate(named) if allowed.above < code <= allowed.up_to
            )
            choices = _name_levels(list(named.values()), frozenset(inside))
        else:
            choices = _name_range(feature, allowed.above, allowed.up_to)
        if choices == ["present"] and allowed.missing:
            return f"{title} is anything"
        if allowed.missing:
            choices = [*choices, "missing"]
        return f"{title} is {' or '.join(choices)}"

    def _find_named_numbers(self, position: int) -> dict[float, str]:
        """Return each value of a number column in words, if they are a few codes with names."""
        column = self._table.column(self._features[position].name)
        values = column.distinct_values() if self._names.codes_of(column.name) else ()
        if len(values) > _MOST_NAMED:
            return {}
        return {float(value): column.shown(value, self._names) for value in values}


def _name_levels(labels: Sequence[str], codes: frozenset[int]) -> list[str]:
    """Quote the labels of these codes, cutting a long list short. All of them are "present"."""
    if len(codes) == len(labels):
        return ["present"]
    names = [quote(labels[code]) for code in sorted(codes)]
    if len(names) > _MOST_NAMED + 1:
        names[_MOST_NAMED:] = [f"{figure(len(names) - _MOST_NAMED)} more"]
    return names


def _name_range(feature: Feature, above: float, up_to: float) -> list[str]:
    """Return a list with the range in words, or an empty one if no value lies in it."""
    if above > _BEYOND_ANY_VALUE:
        return []
    is_date = feature.is_moment
    bounds = [
        f"{word} {iso_date(round(value, 2)) if is_date else _spell(value)}"
        for word, value in (("after" if is_date else "over", above), ("up to", up_to))
        if abs(value) < _BEYOND_ANY_VALUE
    ]
    return [", ".join(bounds) or "present"]


def _spell(threshold: float) -> str:
    """Write a threshold to the seven digits that tree growing distinguishes."""
    digits = np.format_float_positional(threshold, precision=7, fractional=False, trim="-")
    return with_marks(digits)
