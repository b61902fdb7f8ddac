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
# The least share of an outcome's rows that a region must hold.
_LEAST_HELD = 0.1
_LEAST_HELD_BY_A_PAIR = 0.5
_LEAST_HELD_IF_RARE = 0.02
_RARE = 0.25  # the share below which an outcome is rare
_MANY_VALUES = 20
_TELLING = 0.75  # Youden's index of a comparison
_WEAK_ALONE = 0.85  # an AUC
_RELATED = 0.3  # the rank correlation from which two amounts are worth comparing


class LeakDetector:
    """Looks in a sample of the training rows for signs that a column leaks the outcome."""

    def __init__(self, dataset: Dataset) -> None:
        train = dataset.train
        size = min(len(train.rows), _ROWS_SAMPLED)
        sample = np.random.default_rng(0).choice(len(train.rows), size, replace=False)
        self._table = train.table
        self._classes = dataset.classes
        self._rows = train.rows[sample]
        self._outcomes = train.outcomes[sample]
        self._time = dataset.precautions.time
        self._ranks: dict[str, Floats] = {}

    def about(self, name: str, partners: Sequence[str] = ()) -> str | None:
        """Say in a clause what is suspect about a column, or return None if nothing is.

        The column is looked at alone, and compared with each of the `partners` columns.
        """
        column = self._table.column(name)
        if pattern := column_giveaway(column, self._rows, self._outcomes, self._classes):
            return f"it is {pattern}"
        comparisons = list(self._comparisons(name, partners))
        return (
            self._describe_pure_region(self._regions(column), _LEAST_HELD)
            or self._describe_pure_region(comparisons, _LEAST_HELD_BY_A_PAIR)
            or (
                self._describe_telling_comparison(comparisons)
                if self.strength(name) < _WEAK_ALONE
                else None
            )
        )

    def describe_weak_sign(self, name: str) -> str | None:
        """Say in a clause what is suspect about a column, given that another one leaks.

        These signs are too weak to count by themselves. Return None if there is none.
        """
        values = self._values(name)
        filled = [("is filled in", ~np.isnan(values))]
        if sign := self._describe_pure_region(filled, 0, _FEWEST_BESIDE_A_LEAK):
            return sign
        dates = (self._table.column(column_name) for column_name in (name, self._time or name))
        if all(column.type is ColumnType.DATE for column in dates) and self._time:
            later = np.floor(values) > np.floor(self._values(self._time))
            if later.sum() > (~np.isnan(values)).sum() / 2:
                return f"it is mostly later than {quote(self._time)}"
        return None

    def strength(self, name: str) -> float:
        """Measure how well a number or a date alone orders an outcome: from 0.5 to 1, as an AUC."""
        if self._table.column(name).type is ColumnType.CATEGORY:
            return 0.5
        rank_sums = np.bincount(self._outcomes, self._ranked(name), len(self._class_sizes))
        others = len(self._outcomes) - self._class_sizes
        judged = np.minimum(self._class_sizes, others) >= _FEWEST_EXPECTED
        sizes, others = self._class_sizes[judged], others[judged]
        areas = (rank_sums[judged] - sizes * (sizes + 1) / 2) / (sizes * others)
        return 0.5 + float(np.abs(areas - 0.5).max(initial=0))

    @cached_property
    def _class_sizes(self) -> Floats:
        return np.bincount(self._outcomes, minlength=len(self._classes)).astype(np.float64)

    def _values(self, name: str) -> Floats:
        return self._table.column(name).values[self._rows]

    def _ranked(self, name: str) -> Floats:
        if name not in self._ranks:
            self._ranks[name] = np.asarray(pd.Series(self._values(name)).rank(na_option="top"))
        return self._ranks[name]

    def _regions(self, column: Column) -> Iterator[tuple[str, Bools]]:
        """Yield the states that the outcome may leave a column in, as words and a mask of rows."""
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
        """Yield comparisons with related but weaker amounts, as words and a mask of rows.

        An example is what was repaid, compared with the size of the loan.
        """

        def is_amount(column: str) -> bool:
            is_number = self._table.column(column).type is ColumnType.NUMBER
            return is_number and len(pd.unique(self._values(column))) > _MANY_VALUES

        if len(self._classes) > 2 or not is_amount(name):
            return
        values = self._values(name)
        strength = self.strength(name)
        for partner in (
            candidate for candidate in partners if candidate != name and is_amount(candidate)
        ):
            is_related = np.corrcoef(self._ranked(name), self._ranked(partner))[0, 1] > _RELATED
            if is_related and self.strength(partner) < strength:
                other = self._values(partner)
                yield f"equals {quote(partner)}", values == other
                yield f"is below {quote(partner)}", values < other
                yield f"is above {quote(partner)}", values > other

    def _describe_pure_region(
        self,
        regions: Iterable[tuple[str, Bools]],
        least_held: float,
        fewest: int = _FEWEST_EXPECTED,
    ) -> str | None:
        """Describe the first region with much of one outcome and next to none of the others."""
        sizes = self._class_sizes
        for state, is_in in regions:
            found = np.bincount(self._outcomes[is_in], minlength=len(sizes))
            main = found.argmax()
            inside = found.sum()
            usual = sizes[main] / sizes.sum()
            expected = inside * (1 - usual)
            is_pure = expected >= fewest and inside - found[main] <= _MOST_FOUND * expected
            # A few cases that are certain to be rare can make a model's whole saving.
            is_rare = usual < _RARE and expected >= 4 * _FEWEST_EXPECTED
            least_share = _LEAST_HELD_IF_RARE if is_rare else least_held
            if is_pure and found[main] >= least_share * sizes[main]:
                return (
                    f"where it {state}, {figure(found[main])} of {count(inside, 'row')} are "
                    f"{quote(self._classes[main])}, against {percent(usual)} of all rows"
                )
        return None

    def _describe_telling_comparison(self, comparisons: Iterable[tuple[str, Bools]]) -> str | None:
        """Describe the first comparison that by itself tells most rows of both outcomes."""
        if self._class_sizes.min() < _FEWEST_EXPECTED:
            return None
        rare = int(self._class_sizes.argmin())
        for state, is_in in comparisons:
            shares = np.bincount(self._outcomes[is_in], minlength=2) / self._class_sizes
            if shares[rare] - shares[1 - rare] >= _TELLING:
                return (
                    f"it {state} in {percent(shares[rare])} of the rows that are "
                    f"{quote(self._classes[rare])}, and in {percent(shares[1 - rare])} of the rest"
                )
        return None
