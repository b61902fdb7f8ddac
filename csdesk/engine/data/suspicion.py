"""Signs that a column was filled in after the outcome. They are reasons to ask, not to act.

A strong honest column can show them too. The plain cases are in `giveaways.py`.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from csdesk.engine.base.arrays import Bools, Floats
from csdesk.engine.base.wording import count, figure, percent, quote
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.giveaways import column_giveaway
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Column

_ROWS_SAMPLED = 20_000
_FEWEST_EXPECTED = 25  # rows of the outcome that a region lacks
_MOST_FOUND = 0.005  # of those
_FEWEST_BESIDE_A_LEAK = 5
_LEAST_HELD, _LEAST_HELD_BY_A_PAIR = 0.1, 0.5  # of the other outcome's rows
_RARE, _LEAST_WINDFALL = 0.25, 0.02  # an outcome's share, and the least of its rows
_MANY_VALUES = 20
_TELLING, _WEAK_ALONE = 0.75, 0.85  # Youden's index of a comparison, and an AUC
_RELATED = 0.3  # the rank correlation from which two amounts are worth comparing


class Witness:
    """Looks for the signs in a sample of a dataset's training rows."""

    def __init__(self, dataset: Dataset) -> None:
        train = dataset.train
        size = min(len(train.rows), _ROWS_SAMPLED)
        sample = np.random.default_rng(0).choice(len(train.rows), size, replace=False)
        self._table, self._classes = train.table, dataset.classes
        self._rows, self._outcomes = train.rows[sample], train.outcomes[sample]
        self._time = dataset.precautions.time
        self._ranks: dict[str, Floats] = {}

    def about(self, name: str, partners: Sequence[str] = ()) -> str | None:
        """Say in a clause what is suspect about a column, alone or beside one of the partners."""
        column = self._table.column(name)
        if pattern := column_giveaway(column, self._rows, self._outcomes, self._classes):
            return f"it is {pattern}"
        comparisons = list(self._comparisons(name, partners))
        return (
            self._lacking(self._regions(column), _LEAST_HELD)
            or self._lacking(comparisons, _LEAST_HELD_BY_A_PAIR)
            or (self._telling(comparisons) if self.strength(name) < _WEAK_ALONE else None)
        )

    def about_in_leaky_table(self, name: str) -> str | None:
        """Look for signs that are too weak by themselves, but not beside a known leak."""
        values = self._values(name)
        filled = [("is filled in", ~np.isnan(values))]
        if sign := self._lacking(filled, 0, _FEWEST_BESIDE_A_LEAK):
            return sign
        dates = (self._table.column(each) for each in (name, self._time or name))
        if all(column.type is ColumnType.DATE for column in dates) and self._time:
            later = np.floor(values) > np.floor(self._values(self._time))
            if later.sum() > (~np.isnan(values)).sum() / 2:
                return f"it is mostly later than {quote(self._time)}"
        return None

    def strength(self, name: str) -> float:
        """Measure how well a number or a date alone orders an outcome: from 0.5 to 1, as an AUC."""
        if self._table.column(name).type is ColumnType.CATEGORY:
            return 0.5
        sums = np.bincount(self._outcomes, self._ranked(name), len(self._sizes))
        others = len(self._outcomes) - self._sizes
        judged = np.minimum(self._sizes, others) >= _FEWEST_EXPECTED
        own, others = self._sizes[judged], others[judged]
        areas = (sums[judged] - own * (own + 1) / 2) / (own * others)
        return 0.5 + float(np.abs(areas - 0.5).max(initial=0))

    @cached_property
    def _sizes(self) -> Floats:
        return np.bincount(self._outcomes, minlength=len(self._classes)).astype(np.float64)

    def _values(self, name: str) -> Floats:
        return self._table.column(name).values[self._rows]

    def _ranked(self, name: str) -> Floats:
        if name not in self._ranks:
            self._ranks[name] = np.asarray(pd.Series(self._values(name)).rank(na_option="top"))
        return self._ranks[name]

    def _regions(self, column: Column) -> Iterator[tuple[str, Bools]]:
        """List the states that a column may be left in, or put in, once the outcome is known."""
        values = self._values(column.name)
        is_blank = np.isnan(values)
        yield "is blank", is_blank
        yield "is filled in", ~is_blank
        if len(self._classes) > 2:  # then a value that belongs to one outcome is the usual thing
            return
        distinct, counts = np.unique(values[~is_blank], return_counts=True)
        order = np.argsort(-counts, kind="stable")
        for value in distinct[order[: _MANY_VALUES if column.levels else 1]]:
            yield f"is {column.shown(value)}", values == value
        for value in distinct[order[:1]]:
            yield f"is not {column.shown(value)}", ~is_blank & (values != value)

    def _comparisons(self, name: str, partners: Sequence[str]) -> Iterator[tuple[str, Bools]]:
        """Compare an amount with related ones that tell less, as what was repaid with the loan."""

        def is_amount(column: str) -> bool:
            is_number = self._table.column(column).type is ColumnType.NUMBER
            return is_number and len(pd.unique(self._values(column))) > _MANY_VALUES

        if len(self._classes) > 2 or not is_amount(name):
            return
        values, strength = self._values(name), self.strength(name)
        for partner in (each for each in partners if each != name and is_amount(each)):
            is_related = np.corrcoef(self._ranked(name), self._ranked(partner))[0, 1] > _RELATED
            if is_related and self.strength(partner) < strength:
                other = self._values(partner)
                yield f"equals {quote(partner)}", values == other
                yield f"is below {quote(partner)}", values < other
                yield f"is above {quote(partner)}", values > other

    def _lacking(
        self,
        regions: Iterable[tuple[str, Bools]],
        least_held: float,
        fewest: int = _FEWEST_EXPECTED,
    ) -> str | None:
        """Describe the first region with much of one outcome and next to none of the others."""
        sizes = self._sizes
        for state, is_in in regions:
            found = np.bincount(self._outcomes[is_in], minlength=len(sizes))
            main, inside = found.argmax(), found.sum()
            usual = sizes[main] / sizes.sum()
            expected = inside * (1 - usual)
            is_pure = expected >= fewest and inside - found[main] <= _MOST_FOUND * expected
            # A few cases that are certain to be rare can make a model's whole saving.
            is_windfall = usual < _RARE and expected >= 4 * _FEWEST_EXPECTED
            if (
                is_pure
                and found[main] >= (_LEAST_WINDFALL if is_windfall else least_held) * sizes[main]
            ):
                return (
                    f"where it {state}, {figure(found[main])} of {count(inside, 'row')} are "
                    f"{quote(self._classes[main])}, against {percent(usual)} of all rows"
                )
        return None

    def _telling(self, comparisons: Iterable[tuple[str, Bools]]) -> str | None:
        """Describe the first comparison that by itself tells most rows of both outcomes."""
        if self._sizes.min() < _FEWEST_EXPECTED:
            return None
        rare = int(self._sizes.argmin())
        for state, is_in in comparisons:
            shares = np.bincount(self._outcomes[is_in], minlength=2) / self._sizes
            if shares[rare] - shares[1 - rare] >= _TELLING:
                return (
                    f"it {state} in {percent(shares[rare])} of the rows that are "
                    f"{quote(self._classes[rare])}, and in {percent(shares[1 - rare])} of the rest"
                )
        return None
