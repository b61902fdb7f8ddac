"""Guesses that start the user off with a history. They only fill in a form."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from csdesk.engine.data.recipe.history import History
from csdesk.engine.data.tables.dates import iso_date
from csdesk.engine.data.tables.labels import find_label, is_named_as_key
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Column, Table

_FEWEST_KEYS = 20
_MOST_ROWS_A_KEY = 100  # on average, for a column that is not named as a key
_MOST_DISTINCT_SHARE = 0.95
_MOST_CLASSES = 10
_USUAL_OUTCOME_DAYS = 7, 30, 90, 180
_VARIES_WITHIN_KEYS = 0.1  # of a column's variance


def date_columns(table: Table) -> list[str]:
    """List the columns of dates, the earliest first."""
    dates = (column for column in table.shown_columns if column.type is ColumnType.DATE)
    return [column.name for column in sorted(dates, key=lambda column: column.middle)]


def find_key(table: Table) -> str | None:
    """Find the column that names each row's customer or object, where some have several rows.

    Return None if there is no such column.
    """

    def count_keys(column: Column) -> int:
        is_named = is_named_as_key(column.name) and column.type is not ColumnType.DATE
        if not (is_named or len(column.levels) * _MOST_ROWS_A_KEY >= table.rows):
            return 0
        keys = len(column.levels) or len(pd.unique(column.values))
        most_keys = _MOST_DISTINCT_SHARE * (table.rows - column.missing)
        return keys if _FEWEST_KEYS <= keys <= most_keys else 0

    keys = {column.name: count_keys(column) for column in table.shown_columns}
    best = max(keys, key=lambda name: (keys[name] > 0 and is_named_as_key(name), keys[name]))
    return best if keys[best] else None


def looks_like_a_log(table: Table) -> bool:
    """Whether the rows have a key and one date, and no column that could be their outcome."""

    def has_few_values(column: Column) -> bool:
        return 1 < len(pd.unique(column.values)) <= _MOST_CLASSES

    is_dated = len(date_columns(table)) == 1
    return is_dated and not any(map(has_few_values, table.columns)) and bool(find_key(table))


def suggest_history(cases: Table, log: Table | None, is_one_per_key: bool) -> History:
    """Guess a history's keys, date and moment of deciding, with no summaries yet.

    It dates the rows as late and the decision as early as the columns allow, which cannot leak.
    """
    log_key = (find_key(log) or log.names[0]) if log else ""
    named_as_keys = filter(is_named_as_key, cases.names)
    key = find_label(log_key, cases.names) or next(named_as_keys, cases.names[0])
    log_date = "".join(date_columns(log)[-1:]) if log else ""
    history = History(key, log_key, log_date, is_one_per_key=is_one_per_key)
    if not is_one_per_key:
        return replace(history, moment_column="".join(date_columns(cases)[:1]))
    if not log_date:
        return history
    first, last = np.floor(cases.column(log_date).extremes)
    days = max((days for days in _USUAL_OUTCOME_DAYS if 3 * days <= last - first), default=1)
    return replace(history, moment_date=iso_date(last + 1 - days), outcome_days=days)


def varying_columns(log: Table, key: str, columns: Sequence[str]) -> list[str]:
    """Pick the columns that differ among a key's rows. The past of the others says nothing new."""
    keys = log.column(key).values
    order = np.argsort(keys, kind="stable")
    is_same_key = np.diff(keys[order]) == 0

    def varies(name: str) -> bool:
        values = log.column(name).values[order]
        steps = np.diff(values)[is_same_key]
        if np.isnan(steps).all():
            return False
        return bool(np.nanmean(steps**2) > 2 * _VARIES_WITHIN_KEYS * np.nanvar(values))

    return list(filter(varies, columns))
