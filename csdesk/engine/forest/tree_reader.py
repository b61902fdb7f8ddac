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
    def __init__(self, forest: Forest, dataset: Dataset, names: Names = NO_NAMES) -> None:
        self._names = names
        self.forest, self._features = forest, dataset.features
        self._has_gaps = cache(dataset.has_gaps)
        self._table = dataset.train.table
        self._named_numbers = cache(self._find_named_numbers)

    def branch(self, node: int) -> str:
        """What the split just above a node asks of the rows that go to it."""
        steps = self._steps_to(node)
        if not steps:
            return "all cases"
        feature = int(self.forest.splits.feature[steps[-1][0]])
        return self._describe(feature, self._narrow(steps)[feature])

    def conditions(self, node: int) -> tuple[str, ...]:
        """All that holds of the rows that reach a node, column by column."""
        allowed = self._narrow(self._steps_to(node))
        return tuple(self._describe(*each) for each in allowed.items()) or ("always",)

    def questions(self, node: int) -> tuple[tuple[str, bool], ...]:
        """List what each split on the way to a node asks, with the answer that leads there."""
        return tuple((self.branch(split + 1), is_yes) for split, is_yes in self._steps_to(node))

    def rule(self, node: int) -> str:
        return "\nand ".join(self.conditions(node))

    def parent(self, node: int) -> int | None:
        steps = self._steps_to(node)
        return steps[-1][0] if steps else None

    def _steps_to(self, node: int) -> list[tuple[int, bool]]:
        """Each split on the way down, and whether the way goes left there."""
        starts, right = self.forest.tree_starts, self.forest.splits.right
        here = int(starts[np.searchsorted(starts, node, side="right") - 1])
        steps = []
        while here != node:
            goes_left = bool(node < right[here])
            steps.append((here, goes_left))
            here = here + 1 if goes_left else int(right[here])
        return steps

    def _narrow(self, steps: list[tuple[int, bool]]) -> dict[int, _Allowed]:
        splits = self.forest.splits
        allowed: dict[int, _Allowed] = {}
        for node, goes_left in steps:
            feature = int(splits.feature[node])
            codes = self.forest.codes_going_left(node)
            all_codes = frozenset(range(len(self._features[feature].levels)))
            now = allowed.get(feature) or _Allowed(all_codes, self._has_gaps(feature))
            now = replace(now, missing=now.missing and bool(splits.missing_left[node]) == goes_left)
            if codes is not None:
                left = set(codes)
                now = replace(now, codes=now.codes & left if goes_left else now.codes - left)
            elif goes_left:
                now = replace(now, up_to=min(now.up_to, float(splits.threshold[node])))
            else:
                now = replace(now, above=max(now.above, float(splits.threshold[node])))
            allowed[feature] = now
        return allowed

    def _describe(self, position: int, allowed: _Allowed) -> str:
        feature = self._features[position]
        title = self._names.feature(feature.name, feature.column)
        if feature.spec.type is ColumnType.CATEGORY:
            labels = [self._names.code(feature.name, level) for level in feature.levels]
            choices = _name_levels(labels, allowed.codes)
        elif named := self._named_numbers(position):
            inside = (at for at, code in enumerate(named) if allowed.above < code <= allowed.up_to)
            choices = _name_levels(list(named.values()), frozenset(inside))
        else:
            choices = _name_range(feature, allowed.above, allowed.up_to)
        if choices == ["present"] and allowed.missing:
            return f"{title} is anything"
        return f"{title} is {' or '.join(choices + ['missing'] * allowed.missing)}"

    def _find_named_numbers(self, position: int) -> dict[float, str]:
        """Return each value of a number column in words, if they are a few codes with names."""
        column = self._table.column(self._features[position].name)
        values = column.distinct_values() if self._names.codes_of(column.name) else ()
        if len(values) > _MOST_NAMED:
            return {}
        return {float(value): column.shown(value, self._names) for value in values}


def _name_levels(labels: Sequence[str], codes: frozenset[int]) -> list[str]:
    if len(codes) == len(labels):
        return ["present"]
    names = [quote(labels[code]) for code in sorted(codes)]
    if len(names) > _MOST_NAMED + 1:
        names[_MOST_NAMED:] = [f"{figure(len(names) - _MOST_NAMED)} more"]
    return names


def _name_range(feature: Feature, above: float, up_to: float) -> list[str]:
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
    """To the seven digits that tree growing distinguishes."""
    digits = np.format_float_positional(threshold, precision=7, fractional=False, trim="-")
    return with_marks(digits)
