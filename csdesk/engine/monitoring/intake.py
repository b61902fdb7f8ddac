"""Which of the newer cases a check can go by, and what they stand for."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from csdesk.engine.base.arrays import Ints
from csdesk.engine.base.findings import Finding, Fix, InputError, Severity
from csdesk.engine.base.wording import count, listing, percent, quote
from csdesk.engine.data.dataset import Cases
from csdesk.engine.data.labelling import kept_rows, label_cases
from csdesk.engine.data.roles import Role
from csdesk.engine.data.shaping import Condition, Relation, Shaping
from csdesk.engine.data.tables.labels import find_label
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Table
from csdesk.engine.data.target import NO_OUTCOME
from csdesk.engine.data.timing import check_maturity, count_periods, find_case_date
from csdesk.engine.evaluation.intervals import effective_rows
from csdesk.engine.model.model import Predictor
from csdesk.engine.monitoring.records import Records
from csdesk.engine.storage.model_file import SavedModel

SAMPLE_IN_DOUBT = "sample_in_doubt"
_FEWEST_DATES = 2
_WITHIN_LUCK = 3.5  # standard errors
_MANY_UNDATED = 0.1


@dataclass(frozen=True)
class CheckOptions:
    """What only the analyst can say about the newer cases."""

    assumptions: tuple[tuple[str, str], ...] = ()
    date: str | None = None  # of the cases, by which the months are counted
    acted: str | None = None  # the column of what was done
    acted_as: tuple[tuple[str, str], ...] = ()
    left_alone: bool = False  # no action has changed these outcomes
    is_sample: bool | None = None  # drawn by outcome, as the training table was
    batches: int = 1  # for which the file gets each limit
    all_complete: bool = False  # even the latest outcomes are ripe


def answer(title: str, **changes: object) -> Fix:
    """Return a fix that changes the options of a check."""
    return Fix(title, partial(replace, **changes))


def columns_with_role(saved: SavedModel, table: Table, role: Role) -> list[str]:
    """List the table's columns that had a role in training."""
    found = (
        find_label(name, table.names)
        for name, trained_role in saved.roles.items()
        if trained_role is role
    )
    return list(filter(None, found))


def usable_shaping(saved: SavedModel, table: Table) -> Shaping:
    """Return the model's shaping, without the conditions on columns that the table lacks."""
    shaping = saved.model.predictor.shaping
    usable = (condition for condition in shaping.conditions if table.has(condition.column))
    return replace(shaping, conditions=tuple(usable))


def find_cases(saved: SavedModel, table: Table) -> tuple[Ints, Cases | None, list[Finding]]:
    """Return the rows that meet the model's filter, the cases with an outcome, and any findings.

    The cases are None if none of those rows has an outcome.
    """
    predictor = saved.model.predictor
    shaping = usable_shaping(saved, table)
    target = predictor.target
    beforehand = tuple(
        condition for condition in shaping.conditions if not find_label(condition.column, [target])
    )
    rows = np.flatnonzero(kept_rows(table, replace(shaping, conditions=beforehand)))
    findings = list(table.findings)
    used = [name for name, role in saved.roles.items() if role in (Role.WEIGHT, Role.PROTECTED)]
    used += (
        condition.column for condition in predictor.shaping.conditions if condition.column != target
    )
    if absent := [name for name in dict.fromkeys(used) if not table.has(name)]:
        message = (
            f"{quote(table.name)} lacks {listing(absent)}, by which the model's test was weighted, "
            "grouped or filtered."
        )
        findings.append(Finding("columns_absent", Severity.WARNING, message))
    if not table.has(target) or np.isnan(table.column(target).values[rows]).all():
        return rows, None, findings
    weight, group = (
        next(iter(columns_with_role(saved, table, role)), None)
        for role in (Role.WEIGHT, Role.GROUP)
    )
    cases, left_out = label_cases(
        table, target, predictor.classes, predictor.features, weight, group, shaping
    )
    return rows, cases, findings + left_out


def require_unseen(predictor: Predictor, cases: Cases, model_name: str) -> None:
    """Refuse cases that a model learned from, on which it would look far better than it is."""
    if share := predictor.sketch.share_seen(cases.matrix):
        raise InputError(
            f"About {percent(round(share, 2))} of the cases of {quote(cases.table.name)} are rows "
            f"that {model_name} was trained on, so it would look better than it is. Use a file "
            "that has only newer cases."
        )


def find_date(saved: SavedModel, records: Records, rows: Ints, named: str | None) -> str | None:
    """Name the column with the date on which each case was decided, or return None.

    Unless one is `named` or had the role of time, it is guessed. A column that came with the
    outcomes is never the guess.
    """
    table = records.table
    if named:
        if table.column(named).type is not ColumnType.DATE:
            raise InputError(f"The column {quote(table.column(named).name)} does not hold dates.")
        return table.column(named).name
    for name in columns_with_role(saved, table, Role.TIME):
        if table.column(name).type is ColumnType.DATE:
            return name
    later = *records.joined, *columns_with_role(saved, table, Role.AFTERWARDS)
    names = [name for name in table.names if name not in later]
    return find_case_date(table, names, rows, _FEWEST_DATES)


def check_dates(cases: Cases, date: str | None) -> list[Finding]:
    """Warn if many cases lack a date, and so are left out of the months."""
    undated = np.isnan(cases.table.column(date).values[cases.rows]).mean() if date else 0
    if not date or undated <= _MANY_UNDATED:
        return []
    message = f"The months leave out the {percent(undated)} of the cases with no {quote(date)}."
    return [Finding("undated_cases", Severity.WARNING, message, (date,))]


def without_unripe(
    rows: Ints, cases: Cases, date: str, classes: tuple[str, ...]
) -> tuple[Ints, Cases, list[Finding]]:
    """Leave out the latest cases, if only those that ended early have an outcome so far.

    Return the rows and the cases that remain, and a finding if any were left out.
    """
    table = cases.table
    outcomes = np.full(table.rows, NO_OUTCOME)
    outcomes[cases.rows] = cases.outcomes
    kept = np.isin(np.arange(table.rows), rows)
    periods = count_periods(table.column(date).values[kept], outcomes[kept], classes)
    maturity = check_maturity(table, date, periods, kept, outcomes) if periods else None
    if maturity is None:
        return rows, cases, []
    is_late = Condition(date, Relation.ABOVE, maturity.complete_until).holds(table)
    message = (
        f"Left out the {count(int(is_late[rows].sum()), 'most recent case')}, with a {quote(date)} "
        f"after {maturity.complete_until}. {maturity.reason} If their outcomes are complete, say "
        "so (--all-complete)."
    )
    fix = answer("They are complete", all_complete=True)
    finding = Finding("unripe_outcomes", Severity.WARNING, message, (date,), fixes=(fix,))
    return rows[~is_late[rows]], cases.select(~is_late[cases.rows]), [finding]


def judge_sampling(
    saved: SavedModel, cases: Cases, told: bool | None
) -> tuple[bool, list[Finding]]:
    """Return whether to weight the cases to the model's base rates, and a finding that says so.

    `told` is the analyst's word on whether they are a sample, or None. Cases with just the class
    shares of the training sample may be another sample, or a real surge. Only the analyst knows
    which.
    """
    population = saved.model.policy.population
    tested = saved.card.evaluation
    if population is None:
        if told:
            raise InputError("This model has no base rates to weight a sample to (--sample).")
        return False, []
    is_own_test = tested.rows == len(cases.rows) and math.isclose(
        tested.effective_rows, effective_rows(population.reweight(cases).weights)
    )
    if told or (told is None and is_own_test):
        message = "These cases are a sample, and are weighted to the model's base rates."
        return True, [Finding("sampled", Severity.NOTE, message)]

    totals = np.bincount(cases.outcomes, cases.weights, len(population.real))
    shares = totals / totals.sum()
    size = effective_rows(cases.weights)

    def distance(expected: tuple[float, ...]) -> float:
        """Return the widest gap from these class shares, in standard errors."""
        errors = np.sqrt(np.multiply(expected, np.subtract(1, expected)).clip(min=1e-12) / size)
        return float((np.abs(shares - expected) / errors).max())

    if told is None and distance(population.sample) < _WITHIN_LUCK < distance(population.real):
        moved = population.most_changed
        message = (
            f"{percent(shares[moved])} of these cases are "
            f"{quote(saved.model.predictor.classes[moved])}, as in the sample that the model "
            f"learned from, where {percent(population.real[moved])} was said to be real. Say "
            "whether they are such a sample too, or all the cases (--sample)."
        )
        fixes = answer("A sample", is_sample=True), answer("All the cases", is_sample=False)
        return True, [Finding(SAMPLE_IN_DOUBT, Severity.WARNING, message, fixes=fixes)]
    message = "These cases are counted as they are, and are not weighted to the model's base rates."
    return False, [Finding("not_sampled", Severity.NOTE, message)]
