"""Estimating amounts that are known only afterwards, such as a gift or a loss.

A cell prices one outcome, so its amount is learned from the training rows with that outcome
(Zadrozny and Elkan, 2001).
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from csdesk.engine.base.arrays import Floats, Ints
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.dataset import Cases, Dataset
from csdesk.engine.data.encoding import encode
from csdesk.engine.data.recipe.formula import Amount, Numbers, Values
from csdesk.engine.data.tables.table import Table
from csdesk.engine.forest.flat import Forest
from csdesk.engine.forest.regression import estimate, estimate_unseen, grow_regression

_MOST_BANDS = 10
_ROWS_IN_A_BAND = 10


@dataclass(frozen=True, eq=False)
class AmountForest:
    """The regression forest that estimates one amount."""

    amount: Amount
    forest: Forest
    # For the tables of its dataset, each row's estimate by trees that did not learn from it.
    unseen: Mapping[Table, Floats] = field(default_factory=dict)

    def estimate(self, matrix: Floats) -> Floats:
        """Estimate the amount for each row of encoded features."""
        return estimate(self.forest, matrix, Runner())

    def estimate_cases(self, cases: Cases) -> Floats:
        """Estimate the amount for each case, for a training row by trees that did not see it."""
        if cases.table in self.unseen:
            return self.unseen[cases.table][cases.rows]
        return self.estimate(cases.matrix)


@dataclass(frozen=True)
class AmountFit:
    """An amount's estimates against its real values, in the rows that have one."""

    amount: Amount
    rows: int
    estimated: float  # the means
    real: float
    explained: float  # the share of the variance, which is 0 if the mean would do as well
    estimated_by_band: tuple[float, ...]  # the means, from the lowest estimates to the highest
    real_by_band: tuple[float, ...]


def learn_amounts(table: CostTable, dataset: Dataset, runner: Runner) -> tuple[AmountForest, ...]:
    """Return a forest for each amount of a table whose outcomes are the classes.

    The dataset keeps them, so that editing the costs grows none again.
    """
    for amount in table.amounts:
        if amount not in dataset.learned:
            cases = rows_with(amount, dataset.train, dataset.classes)
            if not len(cases.rows):
                raise InputError(f"No training row has a value for {amount}.")
            levels = np.array([len(feature.levels) for feature in dataset.features])
            forest = grow_regression(cases, levels, cases.numbers(amount.column), runner)
            adopt_amount(AmountForest(amount, forest), dataset, runner)
    return tuple(dataset.learned[amount] for amount in table.amounts)


def adopt_amount(grown: AmountForest, dataset: Dataset, runner: Runner) -> None:
    """Store a forest in the dataset that it was grown on, with an estimate for each row."""
    tables = dict.fromkeys(cases.table for cases in (dataset.train, dataset.test) if cases)
    unseen = {
        table: estimate(grown.forest, encode(table, dataset.features).matrix, runner)
        for table in tables
    }
    learned_from = rows_with(grown.amount, dataset.train, dataset.classes)
    unseen[learned_from.table][learned_from.rows] = estimate_unseen(
        grown.forest, learned_from, runner
    )
    dataset.learned.setdefault(grown.amount, replace(grown, unseen=unseen))


def rows_with(amount: Amount, cases: Cases, classes: tuple[str, ...]) -> Cases:
    """Return the cases that had the amount's outcome, and whose amount is recorded."""
    has_outcome = cases.outcomes == classes.index(amount.outcome)
    return cases.select(has_outcome & ~np.isnan(cases.numbers(amount.column)))


def compare_amounts(
    forests: Sequence[AmountForest], cases: Cases, classes: tuple[str, ...]
) -> tuple[AmountFit, ...]:
    """Compare the estimates with the real values, for each amount that some of the cases have."""
    pairs = ((forest, rows_with(forest.amount, cases, classes)) for forest in forests)
    return tuple(_compare(forest, recorded) for forest, recorded in pairs if len(recorded.rows))


def _compare(forest: AmountForest, cases: Cases) -> AmountFit:
    estimated = forest.estimate_cases(cases)
    real = cases.numbers(forest.amount.column)

    def mean(values: Floats, rows: Ints | slice = slice(None)) -> float:
        return float(np.average(values[rows], weights=cases.weights[rows]))

    count = int(np.clip(len(real) // _ROWS_IN_A_BAND, 1, _MOST_BANDS))
    bands = np.array_split(np.argsort(estimated, kind="stable"), count)
    variance = mean((real - mean(real)) ** 2)
    return AmountFit(
        amount=forest.amount,
        rows=len(real),
        estimated=mean(estimated),
        real=mean(real),
        explained=max(0.0, 1 - mean((real - estimated) ** 2) / variance) if variance else 0.0,
        estimated_by_band=tuple(mean(estimated, rows) for rows in bands),
        real_by_band=tuple(mean(real, rows) for rows in bands),
    )


def with_estimates(numbers: Numbers, estimates: Mapping[Amount, Floats]) -> Values:
    """Return a reader of what is known when deciding: the columns, and the amounts' estimates."""
    return lambda variable: (
        estimates[variable] if isinstance(variable, Amount) else numbers(variable)
    )
