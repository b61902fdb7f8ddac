"""Formulas that read a column which is known only once the outcome is."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from csdesk.engine.base.arrays import Floats
from csdesk.engine.base.findings import Finding, Fix, Severity
from csdesk.engine.base.wording import percent, quote
from csdesk.engine.costs.amounts import rows_with
from csdesk.engine.costs.checks.reporting import cells_where
from csdesk.engine.costs.editing import rewrite_cells, rewrite_formulas
from csdesk.engine.costs.rewriting import replace_column
from csdesk.engine.costs.rule import has_costs
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.recipe.formula import Amount, spell_column
from csdesk.engine.data.roles import Roles
from csdesk.engine.data.suspicion import LeakDetector
from csdesk.engine.data.tables.labels import find_label
from csdesk.engine.data.target import find_class

_CODE = "gives_away_outcome"
_FEWEST_ROWS = 100
_ROWS_JUDGED = 20_000
# Shares of what perfect foresight saves.
_NEARLY_FORESIGHT = 0.95
_MOST_OF_FORESIGHT = 0.8
_CLEAR_GAP = 4  # standard errors
_FAR_APART = 0.5  # in an action's share of each outcome's cases


def check_hindsight(table: CostTable, dataset: Dataset) -> list[Finding]:
    """Return errors for what the costs or the features read but cannot be known when deciding.

    An amount that cannot be estimated is an error too. The table's outcomes must be the dataset's
    classes.
    """
    find_column = dataset.train.table.column
    estimated = dict.fromkeys(find_column(amount.column).name for amount in table.amounts)
    findings = []
    for column in dict.fromkeys([*table.columns, *table.spend_columns]):
        if find_column(column).name in dataset.afterwards:
            findings.append(_report_afterwards(table, dataset, column))
        elif find_column(column).name not in dataset.roles.known and (
            pattern := dataset.giveaway(column)
        ):
            reason = f"gives away the outcome: it is {pattern}"
            findings.append(_report_plain_use(table, dataset, column, reason))
        elif find_column(column).name in estimated:
            reason = "is estimated in one cell and read as it is in another"
            findings.append(_report_plain_use(table, dataset, column, reason))
        elif read := [
            name for name in dataset.recipe.lineage([find_column(column).name]) if name in estimated
        ]:
            reason = f"is made from {quote(read[0])}, which is estimated"
            findings.append(_report_plain_use(table, dataset, column, reason))
        elif sign := _find_sign(table, dataset, find_column(column).name):
            findings.append(_report_suspect(table, dataset, column, sign))
    if findings:
        return findings
    if estimated and not dataset.features:
        return [
            Finding("bad_input", Severity.ERROR, "No feature is left to estimate an amount from.")
        ]
    unknown = columns_unknown_when_deciding(estimated, table.columns, dataset.roles)
    findings += (
        _report_feature(name, amount, amount in estimated)
        for name in dataset.feature_columns
        for amount in unknown
        if amount in dataset.recipe.lineage([name])
    )
    unrecorded = (amount for amount in table.amounts if not _is_recorded(amount, dataset))
    return findings + [_report_unrecorded(table, amount) for amount in unrecorded]


def columns_unknown_when_deciding(
    estimated: Iterable[str], read_plainly: Sequence[str], roles: Roles
) -> list[str]:
    """List the estimated columns, and what they are made from unless that is known when deciding.

    If one of a formula's columns is marked as known only afterwards, that explains the estimate.
    """
    unknown = []
    for name in estimated:
        origins = [origin for origin in roles.recipe.origins(name) if origin != name]
        unknown.append(name)
        if not any(origin in roles.afterwards for origin in origins):
            doubtful = (origin for origin in origins if not roles.is_certain(origin))
            unknown += (origin for origin in doubtful if not find_label(origin, read_plainly))
    return unknown


def check_foresight(table: CostTable, costs: Floats, dataset: Dataset) -> list[Finding]:
    """Refuse formulas with which the base rates alone decide nearly as well as foresight.

    `costs` are those of the training rows, by row, action and outcome.
    """
    train = dataset.train
    names = {train.table.column(column).name: column for column in table.columns}
    if len(costs) < _FEWEST_ROWS or not names:
        return []
    rows = np.arange(0, len(costs), len(costs) // _ROWS_JUDGED + 1)
    rows = rows[has_costs(costs[rows])]
    if len(rows) < _FEWEST_ROWS:
        return []
    outcomes = train.outcomes[rows]
    weights = train.weights[rows]
    real_costs = costs[rows, :, outcomes]
    actions = (costs[rows] @ dataset.class_shares).argmin(axis=1)  # by the base rates alone
    single_action_cost = (weights @ real_costs).min()
    foresight_cost = weights @ real_costs.min(axis=1)
    if np.isclose(single_action_cost, foresight_cost):
        return []
    base_rate_cost = weights @ real_costs[np.arange(len(rows)), actions]
    share = (single_action_cost - base_rate_cost) / (single_action_cost - foresight_cost)
    # Honest costs can settle most cases too, but then their decisions do not follow the outcome.
    is_usual = actions == np.bincount(actions).argmax()
    class_counts = np.bincount(outcomes)
    sizes = class_counts[class_counts > 0]
    usual_counts = np.bincount(outcomes, is_usual)[class_counts > 0]
    gap = np.ptp(usual_counts / sizes)
    is_clear = gap > _CLEAR_GAP * is_usual.std() * np.sqrt((1 / sizes).sum())
    if not is_clear or share < (_MOST_OF_FORESIGHT if gap > _FAR_APART else _NEARLY_FORESIGHT):
        return []
    if dataset.roles.is_certain(name := max(names, key=LeakDetector(dataset).strength)):
        return []
    sign = (
        f"with it, the costs alone save {percent(share)} of what perfect foresight would, before "
        "any model is asked"
    )
    return [_report_suspect(table, dataset, names[name], sign)]


def check_estimates(table: CostTable) -> Iterator[Finding]:
    """Yield a note if a formula is not linear in its estimates, which makes it approximate."""
    if cells := cells_where(table, lambda formula: not formula.is_linear):
        message = (
            "An estimate is an average, and here it is capped, compared or multiplied by another, "
            "so the expected cost is approximate. The reported figures still use the real "
            "amounts. For an exact estimate, put the result in a column of its own."
        )
        yield Finding("approximate_estimate", Severity.NOTE, message, cells=cells)


def _find_sign(table: CostTable, dataset: Dataset, name: str) -> str | None:
    """Describe any sign that a column is filled in after the outcome, or else return None."""
    if dataset.roles.is_certain(name):
        return None
    partners = tuple(dataset.train.table.column(column).name for column in table.columns)
    if (name, partners) not in dataset.learned:
        dataset.learned[name, partners] = LeakDetector(dataset).about(name, partners)
    sign: str | None = dataset.learned[name, partners]
    return sign


def _report_suspect(table: CostTable, dataset: Dataset, column: str, sign: str) -> Finding:
    reason = f"seems to be filled in after the outcome: {sign}"
    return _offer_known_fix(_report_plain_use(table, dataset, column, reason))


def _offer_known_fix(finding: Finding) -> Finding:
    """Add to a finding the fix of saying that its columns are known when deciding."""
    message = f"{finding.message} If it is known when deciding, say so (--known)."
    fix = Fix("It is known when deciding", lambda table: table, knows=finding.columns)
    return replace(finding, message=message, fixes=(*finding.fixes, fix))


def _is_recorded(amount: Amount, dataset: Dataset) -> bool:
    return len(rows_with(amount, dataset.train, dataset.classes).rows) > 0


def _report_afterwards(table: CostTable, dataset: Dataset, column: str) -> Finding:
    """Report a formula that reads a column which counts as known only afterwards.

    The user may overrule that, unless the recipe makes the column: the outcome's formula may read a
    column that is known all the same, such as a loan's size.
    """
    reason = "counts as known only afterwards"
    if pattern := dict(dataset.precautions.giveaways).get(dataset.train.table.column(column).name):
        reason = f"gives away the outcome: it is {pattern}"
    finding = _report_plain_use(table, dataset, column, reason)
    (name,) = finding.columns
    history = dataset.recipe.history
    if dataset.recipe.step(name) or (history and name in history.names):
        return finding
    return _offer_known_fix(finding)


def _report_plain_use(table: CostTable, dataset: Dataset, column: str, reason: str) -> Finding:
    """Report a column that is read as it is though unknown, with a fix if it can be estimated."""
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
    """Return the formula to put in place of an amount: its estimate, or 0 if it is always 0.

    A gift, for example, needs no estimate for those who give none.
    """
    values = rows_with(amount, dataset.train, dataset.classes).numbers(amount.column)
    return estimate if values.any() else "0"


def _substitute(table: CostTable, column: str, by_outcome: dict[str, str]) -> CostTable:
    """Replace a column by each outcome's formula in the cells, and by its estimate elsewhere."""
    texts = [by_outcome[find_class(name, tuple(by_outcome)) or name] for name in table.outcomes]
    table = rewrite_cells(table, lambda text, outcome: replace_column(text, column, texts[outcome]))
    estimate = f"expected({spell_column(column)})"
    return rewrite_formulas(table, lambda text: replace_column(text, column, estimate))


def _report_feature(name: str, amount: str, is_estimated: bool) -> Finding:
    """Report the feature `name`, which is or is made from a column that new cases lack."""
    feature = (
        "it cannot also" if name == amount else f"{quote(name)}, which is made from it, cannot"
    )
    cause = "is estimated because" if is_estimated else "goes into an estimated amount, so it seems"
    message = f"{quote(amount)} {cause} new cases lack it, so {feature} be a feature."
    fix = Fix("It is known only afterwards", lambda table: table, afterwards=(amount,))
    finding = Finding("estimated_feature", Severity.ERROR, message, (name,), fixes=(fix,))
    return finding if is_estimated else _offer_known_fix(replace(finding, columns=(amount,)))


def _report_unrecorded(table: CostTable, amount: Amount) -> Finding:
    message = (
        f"{quote(amount.column)} has no value in any training row that is {quote(amount.outcome)}, "
        "so it cannot be estimated for that outcome. If it is nothing there, leave it out of "
        "that outcome's cells."
    )
    cells = cells_where(table, lambda formula: amount in formula.variables)
    return Finding("no_amounts", Severity.ERROR, message, (amount.column,), cells)
