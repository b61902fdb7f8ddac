"""Telling from a file of cases still to be decided which columns are not filled in yet."""

from collections.abc import Iterator

import numpy as np

from csdesk.engine.base.arrays import Floats
from csdesk.engine.base.findings import Finding, InputError, Severity
from csdesk.engine.base.wording import listing, quote
from csdesk.engine.data.choices import DataChoices
from csdesk.engine.data.precautions import case_date
from csdesk.engine.data.roles import Role, Roles
from csdesk.engine.data.tables.labels import find_spellings, match_levels
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Column, Table

_ROWS_COMPARED = 20_000
_SIGNIFICANCE = 0.01  # below this chance, a pattern in the new cases is not taken for one
_SIGNIFICANCE_BESIDE_A_LEAK = 0.1
_NEARLY_ALL = 0.98
_FAR_APART = 0.6  # the greatest gap between two cumulative distributions
_FEWEST_CASES = 30  # to judge more than a column's absence by
_MANY_VALUES = 10


def compare_with_cases(data: DataChoices, cases: Table) -> tuple[Roles, frozenset[str], Finding]:
    """Give the columns that new cases have not filled in the role of known only afterwards.

    Return the new roles, the columns that the cases show to be known when deciding, and a note. The
    cases must have been read as the table was.
    """
    roles = data.roles
    table = data.extract.table
    if roles.recipe.history and roles.recipe.history.is_one_per_key:
        raise InputError("These cases are summaries of what came before, so all of it is known.")
    usable = Role.FEATURE, Role.IGNORED
    names = [name for name in table.names if roles[name] in usable and name not in roles.known]
    if not any(cases.has(name) for name in roles.recipe.origins(*roles.columns(Role.FEATURE))):
        raise InputError(f"{quote(cases.name)} has none of the columns to predict from.")
    if unfilled := dict(_find_unfilled(table, cases, names, _SIGNIFICANCE)):
        unfilled = dict(_find_unfilled(table, cases, names, _SIGNIFICANCE_BESIDE_A_LEAK))
    date = case_date(data.table, roles, np.arange(data.table.rows))
    for name in unfilled:  # a date that new cases lack still orders the old ones
        roles = roles.assign(name, Role.IGNORED if name == date else Role.AFTERWARDS)

    by_reason: dict[str, list[str]] = {}
    for name, reason in unfilled.items():
        by_reason.setdefault(reason, []).append(name)
    found = " ".join(
        f"{reason} there: {listing(columns)}." for reason, columns in by_reason.items()
    )
    message = (
        f"{quote(cases.name)} shows what is known only afterwards, and so is not used. {found}"
        if found
        else f"{quote(cases.name)} has every column filled in as the table does."
    )
    target = roles.column(Role.TARGET) or ""
    has_outcomes = cases.has(target) and len(cases.column(target).distinct_values()) > 1
    is_conclusive = not has_outcomes and cases.rows >= _FEWEST_CASES
    if not is_conclusive:
        cause = "Its cases have their outcomes" if has_outcomes else "It has only a few cases"
        message += f" {cause}, so it cannot show that the other columns are known when deciding."
    known = frozenset(roles.columns(Role.FEATURE) if is_conclusive else ())
    return roles, known, Finding("not_filled_in", Severity.NOTE, message, tuple(unfilled))


def _find_unfilled(
    table: Table, cases: Table, names: list[str], significance: float
) -> Iterator[tuple[str, str]]:
    """Yield each of these columns that the new cases have not filled in, with the reason."""
    old: dict[str, Floats] = {}
    new: dict[str, Floats] = {}
    for column in map(table.column, names):
        if not cases.has(column.name):
            yield column.name, "Absent"
            continue
        before = _sample(column.values)
        now = _sample(_recoded_like(column, cases.column(column.name)))
        if reason := _how_unfilled(column, before, now, significance):
            yield column.name, reason
        if column.type is not ColumnType.CATEGORY:
            old[column.name] = before
            new[column.name] = now
    if cases.rows >= _FEWEST_CASES:
        yield from ((name, "At a starting value") for name in _copies_of_others(old, new))


def _sample(values: Floats) -> Floats:
    return values[:: len(values) // _ROWS_COMPARED + 1]


def _recoded_like(column: Column, new: Column) -> Floats:
    """Return the new values, with labels numbered as in `column`. Any other label comes last."""
    if column.type is not ColumnType.CATEGORY:
        return new.values
    codes, is_other = match_levels(find_spellings(new.cells), column.levels, column.spec.notation)
    return np.where(is_other, len(column.levels), codes)


def _how_unfilled(column: Column, old: Floats, new: Floats, significance: float) -> str | None:
    """Say whether a column's new values are blank or at a starting value, or return None."""
    old_filled, new_filled = old[~np.isnan(old)], new[~np.isnan(new)]
    if not len(new_filled):
        return "Blank" if np.isnan(old).mean() ** len(new) < significance else None
    if len(new) < _FEWEST_CASES or not len(old_filled):
        return None
    if len(new_filled) / len(new) < (1 - _NEARLY_ALL) * len(old_filled) / len(old):
        return "Blank"
    is_new_label = column.levels and new_filled[0] == len(column.levels)
    # One month's cases share their date, and new ones can all have new labels.
    if column.type is ColumnType.DATE or (is_new_label and len(column.levels) > _MANY_VALUES):
        return None
    median = np.median(new_filled)
    new_share = (new_filled == median).mean()
    old_share = (old_filled == median).mean()
    is_fixed = new_share == 1 and old_share ** len(new_filled) < significance
    is_far = column.type is ColumnType.NUMBER and _distance(old, new) >= _FAR_APART
    is_nearly_fixed = new_share >= _NEARLY_ALL and old_share < new_share - 0.2
    if is_fixed or is_nearly_fixed or (is_far and new_share > 0.5):
        return "At a starting value"
    return None


def _distance(old: Floats, new: Floats) -> float:
    """Return the Kolmogorov-Smirnov distance of the values that are filled in."""
    old, new = np.sort(old[~np.isnan(old)]), np.sort(new[~np.isnan(new)])
    if not (len(old) and len(new)):
        return 0.0
    both = np.append(old, new)
    below = [np.searchsorted(values, both, "right") / len(values) for values in (old, new)]
    return float(np.abs(below[0] - below[1]).max())


def _copies_of_others(old: dict[str, Floats], new: dict[str, Floats]) -> Iterator[str]:
    """Find columns that start as a copy of another, as a balance starts at the loan's size."""
    varied = [name for name in new if len(np.unique(new[name])) > _MANY_VALUES]
    shifts = {name: _distance(old[name], new[name]) for name in varied}
    for name in varied:
        for other in (other for other in varied if shifts[other] < shifts[name]):
            is_copy = (new[name] == new[other]).mean() >= _NEARLY_ALL
            if is_copy and (old[name] == old[other]).mean() < 0.8:
                yield name
                break
