"""Formulas that read a column which is known only once the outcome is."""

from collections.abc import Iterator
from functools import partial

from csdesk.engine.base.findings import Finding, Fix, Severity
from csdesk.engine.base.wording import quote
from csdesk.engine.costs.amounts import rows_with
from csdesk.engine.costs.checks.reporting import cells_where
from csdesk.engine.costs.editing import rewrite_cells
from csdesk.engine.costs.rewriting import replace_column, spell_column
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.formula import Amount
from csdesk.engine.data.target import find_class

_CODE = "gives_away_outcome"


def check_hindsight(table: CostTable, dataset: Dataset) -> list[Finding]:
    """The errors. The table's outcomes must be the dataset's classes."""
    own_name = dataset.train.table.column
    estimated = dict.fromkeys(own_name(each.column).name for each in table.amounts)
    findings = []
    for column in dict.fromkeys([*table.columns, *table.spend_columns]):
        if pattern := dataset.giveaway(column):
            reason = f"gives away the outcome: it is {pattern}"
            findings.append(_report_plain_use(table, dataset, column, reason))
        elif own_name(column).name in estimated:
            reason = "is estimated in one cell and read as it is in another"
            findings.append(_report_plain_use(table, dataset, column, reason))
    if findings:
        return findings
    if estimated and not dataset.features:
        return [
            Finding("bad_input", Severity.ERROR, "No feature is left to estimate an amount from.")
        ]
    findings += (_report_feature(name) for name in estimated if name in dataset.feature_columns)
    unrecorded = (each for each in table.amounts if not _is_recorded(each, dataset))
    return findings + [_report_unrecorded(table, each) for each in unrecorded]


def check_estimates(table: CostTable) -> Iterator[Finding]:
    if cells := cells_where(table, lambda formula: not formula.is_linear):
        message = (
            "An estimate is an average, and here it is capped, compared or multiplied by another, "
            "so the expected cost is approximate. The reported figures still use the real "
            "amounts. For an exact estimate, put the result in a column of its own."
        )
        yield Finding("approximate_estimate", Severity.NOTE, message, cells=cells)


def _is_recorded(amount: Amount, dataset: Dataset) -> bool:
    return len(rows_with(amount, dataset.train, dataset.classes).rows) > 0


def _report_plain_use(table: CostTable, dataset: Dataset, column: str, reason: str) -> Finding:
    cells = cells_where(table, lambda formula: column in formula.columns)
    name = dataset.train.table.column(column).name
    message = f"{quote(name)} {reason}. It cannot be known when deciding"
    if column in table.spend_columns:
        message += ", so it cannot say what an action spends."
        return Finding(_CODE, Severity.ERROR, message, (name,), cells)
    estimate = f"expected({spell_column(name)})"
    message += (
        f", so the savings would be false. Write {estimate}: it is then estimated for each case, "
        "and the result is measured on the real amounts."
    )
    by_outcome = {
        outcome: _stand_in(Amount(name, outcome), dataset, estimate) for outcome in dataset.classes
    }
    ignores = (name,) if name in dataset.feature_columns else ()
    fix = Fix("Estimate it", partial(_substitute, column=column, by_outcome=by_outcome), ignores)
    return Finding(_CODE, Severity.ERROR, message, (name,), cells, (fix,))


def _stand_in(amount: Amount, dataset: Dataset, estimate: str) -> str:
    """A gift needs no estimate for those who give none."""
    values = rows_with(amount, dataset.train, dataset.classes).numbers(amount.column)
    return estimate if values.any() else "0"


def _substitute(table: CostTable, column: str, by_outcome: dict[str, str]) -> CostTable:
    texts = [by_outcome[find_class(name, tuple(by_outcome)) or name] for name in table.outcomes]
    return rewrite_cells(table, lambda text, at: replace_column(text, column, texts[at]))


def _report_feature(name: str) -> Finding:
    message = (
        f"{quote(name)} is estimated because new cases lack it, so it cannot also be a feature."
    )
    fix = Fix("Ignore the column", lambda table: table, ignores=(name,))
    return Finding("estimated_feature", Severity.ERROR, message, (name,), fixes=(fix,))


def _report_unrecorded(table: CostTable, amount: Amount) -> Finding:
    message = (
        f"{quote(amount.column)} has no value in any training row that is {quote(amount.outcome)}, "
        "so it cannot be estimated for that outcome. If it is nothing there, leave it out of "
        "that outcome's cells."
    )
    cells = cells_where(table, lambda formula: amount in formula.variables)
    return Finding("no_amounts", Severity.ERROR, message, (amount.column,), cells)
