"""Changing the class balance to suit a learner that ignores costs (Elkan, Theorem 1)."""

from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

import numpy as np
import pandas as pd

from csdesk.engine.analysis.segments import divide
from csdesk.engine.base.arrays import Floats, Ints
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import figure, percent, quote
from csdesk.engine.costs.rule import CostRule, has_costs
from csdesk.engine.data.dataset import Cases, Dataset
from csdesk.engine.data.tables.labels import unique_name
from csdesk.engine.data.tables.names import NO_NAMES
from csdesk.engine.data.tables.writing import write_table
from csdesk.engine.model.population import Population

_MOST_ROWS = 5_000_000


class Rebalance(StrEnum):
    """The ways to change the class balance of the training rows."""

    WEIGHTS = "weights"
    UNDERSAMPLING = "undersampling"
    STRATIFIED = "stratified"
    OVERSAMPLING = "oversampling"


@dataclass(frozen=True)
class Balance:
    """The factor on the negative rows that makes a cut at `p0` act as one at `p_star`."""

    positive: int
    p_star: float
    p0: float  # where the rebalanced learner decides
    factor: float  # for the negatives

    def describe(self, dataset: Dataset) -> str:
        positive = quote(dataset.classes[self.positive])
        negative = quote(dataset.classes[1 - self.positive])
        return (
            f"To make a cut at {percent(self.p0)} for {positive} act as one at "
            f"{percent(self.p_star)} (the switch point of the mean costs), "
            f"multiply the {negative} rows by {figure(self.factor, '.3g')}."
        )


def theorem_1_factor(p_star: float, p0: float) -> float:
    """Return the factor on the negative rows that makes a cut at `p0` act as one at `p_star`."""
    return p_star / (1 - p_star) * (1 - p0) / p0


def find_balance(
    dataset: Dataset, rule: CostRule, population: Population | None, p0: float
) -> Balance:
    """Find Theorem 1's factor for the two right actions. Costs that vary count at their mean."""
    if len(dataset.classes) != 2:
        raise InputError("Rebalancing is for two classes.")
    train = dataset.train
    positive, negative = rule.class_priority
    shape = len(train.rows), len(rule.table.actions), 2
    costs = np.broadcast_to(rule.price(train), shape)

    def regret(outcome: int) -> float:
        """Return the mean extra cost of the wrong action, among the cases with this outcome."""
        rows = (train.outcomes == outcome) & has_costs(costs)
        right = costs[rows, rule.right_actions[outcome], outcome]
        wrong = costs[rows, rule.right_actions[1 - outcome], outcome]
        return float(np.average(wrong - right, weights=train.weights[rows])) if rows.any() else 0.0

    false_alarm = regret(negative)
    miss = regret(positive)
    if min(false_alarm, miss) <= 0:
        raise InputError(
            "Rebalancing needs costs under which each mistake costs more than being right."
        )
    p_star = false_alarm / (false_alarm + miss)
    shift = population.factors[negative] / population.factors[positive] if population else 1.0
    return Balance(positive, p_star, p0, float(shift * theorem_1_factor(p_star, p0)))


def rebalance(
    train: Cases, balance: Balance, how: Rebalance, strata: str | None, seed: int
) -> Cases:
    """Return the training cases, reweighted or resampled to the balance.

    Stratified undersampling keeps the shares of the `strata` column's values within that class.
    """
    factors = np.where(train.outcomes == balance.positive, 1.0, balance.factor)
    if how is Rebalance.WEIGHTS:
        return replace(train, weights=train.weights * factors)
    factors /= factors.min() if how is Rebalance.OVERSAMPLING else factors.max()
    if factors.sum() > max(_MOST_ROWS, 2 * len(factors)):
        raise InputError(
            f"Oversampling would take {figure(factors.sum(), ',.0f')} rows. Use weights instead."
        )
    parts = np.zeros_like(train.outcomes)
    if how is Rebalance.STRATIFIED:
        if not strata:
            raise InputError("Stratified undersampling needs a column to stratify by.")
        _, parts = divide(train, strata, NO_NAMES)
    copies = _whole_copies(factors, train.outcomes, parts, np.random.default_rng(seed))
    return train.select(np.repeat(np.arange(len(copies)), copies))


def write_rebalanced(cases: Cases, path: Path, runner: Runner) -> None:
    """Write the user's own cells, and the weights if they differ."""
    table = cases.table
    frame = pd.DataFrame({column.name: column.cells for column in table.columns}).take(cases.rows)
    if np.ptp(cases.weights):
        frame[unique_name("weight", table.names)] = cases.weights
    write_table([frame.reset_index(drop=True)], path, runner)


def _whole_copies(wanted: Floats, outcomes: Ints, parts: Ints, random: np.random.Generator) -> Ints:
    """Round the wanted copies of each row, by systematic sampling within each class and part."""
    copies = np.empty(len(wanted), np.int64)
    for outcome in (0, 1):
        rows = random.permutation(np.flatnonzero(outcomes == outcome))
        rows = rows[np.argsort(parts[rows], kind="stable")]
        copies[rows] = np.diff(np.ceil(np.cumsum(wanted[rows]).round(6)), prepend=0)
    return copies
