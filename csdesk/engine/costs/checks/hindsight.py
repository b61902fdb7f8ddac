"""Formulas that read a column which is known only once the outcome is."""

from functools import partial

import numpy as np

from csdesk.engine.base.findings import Finding, Fix, Severity
from csdesk.engine.base.wording import quote, with_marks
from csdesk.engine.costs.checks.reporting import cells_where
from csdesk.engine.costs.editing import rewrite_cells
from csdesk.engine.costs.rewriting import replace_column
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.target import find_class


def check_hindsight(table: CostTable, dataset: Dataset) -> list[Finding]:
    """The table's outcomes must be the dataset's classes."""
    patterns = {column: dataset.giveaway(column) for column in table.columns}
    return [_report(table, dataset, column, how) for column, how in patterns.items() if how]


def _report(table: CostTable, dataset: Dataset, column: str, pattern: str) -> Finding:
    cells = cells_where(table, lambda formula: column in formula.columns)
    means = _training_means(dataset, column)
    name = dataset.train.table.column(column).name
    _, first_outcome = cells[0]
    message = (
        f"{quote(name)} gives away the outcome: it is {pattern}. It cannot be known when deciding, "
        "so the savings would be false. Use its training mean instead, "
        f"{with_marks(means[first_outcome])} when the outcome is {quote(first_outcome)}."
    )
    is_feature = any(feature.spec.name == name for feature in dataset.features)
    if is_feature:
        message += " Ignore the column too, or the forest will predict from it."
    fix = Fix(
        "Use the mean, and ignore the column" if is_feature else "Use the mean",
        partial(_use_means, column=column, means=means),
        ignores=(name,) if is_feature else (),
    )
    return Finding("gives_away_outcome", Severity.ERROR, message, (name,), cells, (fix,))


def _training_means(dataset: Dataset, column: str) -> dict[str, str]:
    """By outcome, since a cell prices one: the zeros of non-donors must not dilute a gift."""
    train = dataset.train
    values = train.numbers(column)
    known = ~np.isnan(values)
    means = {}
    for outcome, name in enumerate(dataset.classes):
        own = known & (train.outcomes == outcome)
        rows = own if own.any() else known
        means[name] = f"{np.average(values[rows], weights=train.weights[rows]):.6g}"
    return means


def _use_means(table: CostTable, column: str, means: dict[str, str]) -> CostTable:
    by_position = [means[find_class(name, tuple(means)) or name] for name in table.outcomes]
    return rewrite_cells(table, lambda text, at: replace_column(text, column, by_position[at]))
