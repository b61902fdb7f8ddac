"""Formulas that read a column which is known only once the outcome is."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from csdesk.engine.base.findings import Finding, Fix, Severity
from csdesk.engine.base.wording import quote
from csdesk.engine.costs.amounts import rows_with
from csdesk.engine.costs.checks.reporting import cells_where
from csdesk.engine.costs.editing import rewrite_cells
from csdesk.engine.costs.rewriting import replace_column
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.recipe.formula import Amount, spell_column
from csdesk.engine.data.target import find_class

_CODE = "gives_away_outcome"


def check_hindsight(table: CostTable, dataset: Dataset) -> list[Finding]:
    """The errors. The table's outcomes must be the dataset's classes."""
    own_name = dataset.train.table.column
    estimated = dict.fromkeys(own_name(each.column).name for each in table.amounts)
    findings = []
    for column in dict.fromkeys([*table.columns, *table.spend_columns]):
        if own_name(column).name in dataset.afterwards:
            findings.append(_report_afterwards(table, dataset, column))
        elif pattern := dataset.giveaway(column):
            reason = f"gives away the outcome: it is {pattern}"
            findings.append(_report_plain_use(table, dataset, column, reason))
        elif own_name(column).name in estimated:
            reason = "is estimated in one cell and read as it is in another"
            findings.append(_report_plain_use(table, dataset, column, reason))
        elif read := [
            name for name in dataset.recipe.lineage([own_name(column).name]) if name in estimated
        ]:
            reason = f"is made from {quote(read[0])}, which is estimated"
            findings.append(_report_plain_use(table, dataset, column, reason))
    if findings:
        return findings
    if estimated and not dataset.features:
        return [
            Finding("bad_input", Severity.ERROR, "No feature is left to estimate an amount from.")
        ]
    findings += (
        _report_feature(name, amount)
        for name in dataset.feature_columns
        for amount in estimated
        if amount in dataset.recipe.lineage([name])
    )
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


def _report_afterwards(table: CostTable, dataset: Dataset, column: str) -> Finding:
    """The outcome's formula may read a column that is known all the same, such as a loan's size."""
    finding = _report_plain_use(table, dataset, column, "counts as known only afterwards")
    (name,) = finding.columns
    history = dataset.recipe.history
    if dataset.recipe.step(name) or (history and name in history.names):
        return finding
    message = f"{finding.message} If it is known when deciding, say so (--known)."
    fix = Fix("It is known when deciding", lambda table: table, knows=(name,))
    return replace(finding, message=message, fixes=(*finding.fixes, fix))


def _report_plain_use(table: CostTable, dataset: Dataset, column: str, reason: str) -> Finding:
    cells = cells_where(table, lambda formula: column in formula.columns)
    name = dataset.train.table.column(column).name
    message = f"{quote(name)} {reason}. It cannot be known when deciding"
    if column in table.spend_columns:
        message += ", so it cannot say what an action spends."
        return Finding(_CODE, Severity.ERROR, message, (name,), cells)
    if not table.is_number(column):
        message += ", so the savings would be false. Add a column of the amount, and estimate that."
        return Finding(_CODE, Severity.ERROR, message, (name,), cells)
    estimate = f"expected({spell_column(name)})"
    message += (
        f", so the savings would be false. Write {estimate}: it is then estimated for each case, "
        "and the result is measured on the real amounts."
    )
    by_outcome = {
        outcome: _stand_in(Amount(name, outcome), dataset, estimate) for outcome in dataset.classes
    }
    afterwards = () if name in dataset.afterwards else _if_in_features(name, dataset)
    fix = Fix("Estimate it", partial(_substitute, column=column, by_outcome=by_outcome), afterwards)
    return Finding(_CODE, Severity.ERROR, message, (name,), cells, (fix,))


def _if_in_features(name: str, dataset: Dataset) -> tuple[str, ...]:
    return (name,) if name in dataset.recipe.lineage(dataset.feature_columns) else ()


def _stand_in(amount: Amount, dataset: Dataset, estimate: str) -> str:
    """A gift needs no estimate for those who give none."""
    values = rows_with(amount, dataset.train, dataset.classes).numbers(amount.column)
    return estimate if values.any() else "0"


def _substitute(table: CostTable, column: str, by_outcome: dict[str, str]) -> CostTable:
    texts = [by_outcome[find_class(name, tuple(by_outcome)) or name] for name in table.outcomes]
    return rewrite_cells(table, lambda text, at: replace_column(text, column, texts[at]))


def _report_feature(name: str, amount: str) -> Finding:
    feature = (
        "it cannot also" if name == amount else f"{quote(name)}, which is made from it, cannot"
    )
    message = f"{quote(amount)} is estimated because new cases lack it, so {feature} be a feature."
    fix = Fix("It is known only afterwards", lambda table: table, afterwards=(amount,))
    return Finding("estimated_feature", Severity.ERROR, message, (name,), fixes=(fix,))


def _report_unrecorded(table: CostTable, amount: Amount) -> Finding:
    message = (
        f"{quote(amount.column)} has no value in any training row that is {quote(amount.outcome)}, "
        "so it cannot be estimated for that outcome. If it is nothing there, leave it out of "
        "that outcome's cells."
    )
    cells = cells_where(table, lambda formula: amount in formula.variables)
    return Finding("no_amounts", Severity.ERROR, message, (amount.column,), cells)
