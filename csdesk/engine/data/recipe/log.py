"""Summarising a log of events for each case, before and after its moment of deciding."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from csdesk.engine.base.arrays import Bools, Floats, Ints
from csdesk.engine.base.findings import Finding, InputError, Severity
from csdesk.engine.base.kernels import kernel
from csdesk.engine.base.wording import count, figure, listing, quote
from csdesk.engine.data.recipe.history import History, Statistic, Summary
from csdesk.engine.data.recipe.keys import NO_KEY, find_keys, number_keys
from csdesk.engine.data.tables.cells import arrow
from csdesk.engine.data.tables.dates import iso_date, read_iso_date
from csdesk.engine.data.tables.labels import EXACT, find_label, match_texts
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Column, ColumnSpec, Made, Table, made_column

_ALMOST_A_DAY = 1 - 1e-9
_DIGITS_OF_A_SUM = 12
_SHORTFALL_ALLOWED = 0.05  # of the outcome's days
_DAYS_LOOKED_BACK = 30
_DAYS_OF_A_STALE_LOG = 31
_EXAMPLES = 3


@dataclass
class Matching:
    """Counts of how well the cases matched a log. They add up over the pieces of a file."""

    cases: int = 0
    unplaced: int = 0  # with no key or no moment
    unmatched: int = 0  # with a key that the log lacks
    examples: list[str] = field(default_factory=list)  # of those keys
    without_earlier: int = 0
    unfinished: int = 0  # whose days for the outcome run past the end of the log
    shortfall: float = 0  # the most days that a finished case lacks
    last_moment: float = -np.inf
    matched_keys: list[Ints] = field(default_factory=list)


class Log:
    """The rows of a history, ready to be summarised for any cases."""

    def __init__(self, history: History, tables: Sequence[Table]) -> None:
        """Index the rows by key and date.

        Several tables count as one log, as a training file and a test file do.
        """
        self.history = history
        self.name = tables[0].name
        self._tables = tables
        for table in tables:
            table.require(history.log_columns)
        key_cells = [table.column(history.log_key).cells for table in tables]
        self._row_keys, self._keys = number_keys(pd.concat(key_cells))
        self._dates = _joined([_dates_of(table, history.log_date) for table in tables])
        # A date with no time of day may stand for any hour, so it is earlier only once it is over.
        self._times = self._dates + _ALMOST_A_DAY * (self._dates == np.floor(self._dates))
        self._is_placed = (self._row_keys != NO_KEY) & ~np.isnan(self._dates)
        if not self._is_placed.any():
            raise InputError(
                f"No row of {quote(self.name)} has both a {quote(history.log_key)} and a "
                f"{quote(history.log_date)}."
            )

    @cached_property
    def span(self) -> tuple[float, float]:
        """The first and the last date."""
        return float(np.nanmin(self._dates)), float(np.nanmax(self._dates))

    def list_cases(self) -> Table:
        """Make a table of the keys that have a row before the moment of deciding."""
        history = self.history
        is_earlier = self._is_placed & (self._times < read_iso_date(history.moment_date))
        if not is_earlier.any():
            raise InputError(
                f"No row of {quote(self.name)} is before {history.moment_date}. Its dates run from "
                f"{' to '.join(map(iso_date, self.span))}."
            )
        keys = self._keys[np.bincount(self._row_keys[is_earlier], minlength=len(self._keys)) > 0]
        # In an order of their own, so that the order of the log changes no model.
        by_length = pa.table({"length": pc.binary_length(arrow(keys)), "key": arrow(keys)})
        order = pc.sort_indices(by_length, [("length", "ascending"), ("key", "ascending")])
        keys = keys.take(np.array(order)).reset_index(drop=True)
        spec = ColumnSpec(history.key, ColumnType.CATEGORY, EXACT)
        positions = np.arange(len(keys), dtype=np.float64)
        column = Column(spec, keys, positions, np.zeros(len(keys), np.bool_), tuple(keys.tolist()))
        return replace(self._tables[0], columns=(column,), findings=())

    def summarise(self, cases: Table, matching: Matching) -> list[Column]:
        """Return a column for each summary, and add to the counts in `matching`.

        A case with no key or no moment gets blanks.
        """
        history = self.history
        cases.require(history.case_columns)
        moments = self._moments(cases)
        row_keys, keys = number_keys(cases.column(history.key).cells)
        found = find_keys(keys, self._keys)
        is_placed = (row_keys != NO_KEY) & ~np.isnan(moments)
        log_keys = np.where(is_placed, np.append(found, NO_KEY)[row_keys], NO_KEY)

        earlier = _Earlier(self._row_keys, self._times, log_keys, self._cuts(cases, moments))
        figures = self._earlier_figures(earlier, moments)
        if any(summary.is_later for summary in history.summaries):
            figures |= self._later_figures(log_keys, moments, matching)

        matching.cases += cases.rows
        matching.unplaced += int((~is_placed).sum())
        matching.unmatched += int((is_placed & (log_keys == NO_KEY)).sum())
        matching.examples += keys[found == NO_KEY][:_EXAMPLES].tolist()
        matching.without_earlier += int((is_placed & (earlier.rows == 0)).sum())
        matching.last_moment = float(np.fmax.reduce(moments, initial=matching.last_moment))
        matching.matched_keys.append(found[found != NO_KEY])
        return [
            made_column(name, np.where(is_placed, figures[name], np.nan), Made.BY_HISTORY)
            for name in history.names
        ]

    def findings(self, matching: Matching) -> Iterator[Finding]:
        """Say what was left out of the log, and which keys matched nothing."""
        history = self.history
        name = quote(self.name)
        key = quote(history.key)
        if unplaced := int((~self._is_placed).sum()):
            message = (
                f"Left out {count(unplaced, 'row')} of {name} with no {quote(history.log_key)} or "
                f"no {quote(history.log_date)}."
            )
            yield Finding("history_rows_left_out", Severity.WARNING, message)
        if matching.unplaced:
            lacking = " or no ".join(map(quote, history.case_columns))
            message = (
                f"Summaries are blank for {count(matching.unplaced, 'case')} with no {lacking}."
            )
            yield Finding("cases_without_key", Severity.WARNING, message)
        cases = count(matching.cases, "case")
        if matching.unmatched:
            message = (
                f"{name} has no row for the {key} of {figure(matching.unmatched)} of the {cases}, "
                f"such as {listing(matching.examples[:_EXAMPLES])}. Those have no history."
            )
            are_most = 2 * matching.unmatched > matching.cases and not history.is_own
            yield Finding(
                "unmatched_keys", Severity.WARNING if are_most else Severity.NOTE, message
            )
        if matching.without_earlier > matching.unmatched:
            message = (
                f"No earlier row was found for {figure(matching.without_earlier)} of the {cases}."
            )
            yield Finding("no_earlier_rows", Severity.NOTE, message)
        if unused_keys := len(self._keys) - len(np.unique(np.concatenate(matching.matched_keys))):
            reason = f"no row before {history.moment_date}" if history.is_one_per_key else "no case"
            all_keys = count(len(self._keys), "key")
            message = f"Of the {all_keys} in {name}, {figure(unused_keys)} had {reason}."
            yield Finding("keys_without_case", Severity.NOTE, message)
        yield from self._report_end(matching)

    def _report_end(self, matching: Matching) -> Iterator[Finding]:
        """Report a log that ends too early for the cases' outcomes or for their summaries."""
        ends = f"{quote(self.name)} ends on {iso_date(np.floor(self.span[1]))}"
        days = count(self.history.outcome_days, "day")
        if matching.unfinished:
            message = (
                f"{ends}, before the {days} of {count(matching.unfinished, 'case')} are over. "
                "What followed is blank for those, since it is not known yet."
            )
            yield Finding("outcome_days_not_over", Severity.NOTE, message)
        if matching.shortfall >= 1:
            message = (
                f"{ends}, so up to {figure(int(matching.shortfall))} of the {days} have no rows."
            )
            yield Finding("outcome_days_short", Severity.NOTE, message)
        gap = matching.last_moment - self.span[1]
        if gap > _DAYS_OF_A_STALE_LOG and gap > 2 * self._longest_pause:
            message = (
                f"{ends}, {count(int(gap), 'day')} before the last case is decided. If there are "
                "newer rows, the summaries lack them."
            )
            yield Finding("history_outdated", Severity.WARNING, message)

    def _moments(self, cases: Table) -> Floats:
        """Return each case's moment of deciding."""
        if self.history.moment_column:
            return _dates_of(cases, self.history.moment_column)
        return np.full(cases.rows, read_iso_date(self.history.moment_date))

    def _cuts(self, cases: Table, moments: Floats) -> Floats:
        """Return for each case the time before which rows count. Its own row must never count."""
        if self.history.is_own and find_label(self.history.log_date, cases.names):
            return np.asarray(np.fmin(moments, _dates_of(cases, self.history.log_date)))
        return moments

    def _earlier_figures(self, earlier: "_Earlier", moments: Floats) -> dict[str, Floats]:
        """Work out the summaries of the rows before each case's moment, by name."""

        @cache
        def sum_and_mean(column: str, label: str) -> tuple[Floats, Floats]:
            values = self._values(column, label)
            total = _rounded(earlier.total(values))
            filled = earlier.filled(values)
            return total, total / np.where(filled, filled, np.nan)

        def figure_of(summary: Summary) -> Floats:
            if summary.column:
                total, mean = sum_and_mean(summary.column, summary.label)
                return total if summary.statistic is Statistic.SUM else mean
            if summary.statistic is Statistic.COUNT:
                return earlier.rows
            dates = earlier.end(self._dates, summary.statistic is Statistic.DAYS_SINCE_FIRST)
            return np.floor(moments) - np.floor(dates)

        summaries = (summary for summary in self.history.summaries if not summary.is_later)
        return {summary.name: figure_of(summary) for summary in summaries}

    def _later_figures(
        self, log_keys: Ints, moments: Floats, matching: Matching
    ) -> dict[str, Floats]:
        """Work out the summaries of the days from each case's moment on, by name."""
        later = _Later(self._row_keys, self._times, log_keys, moments, self.history.outcome_days)
        is_finished = self._finished(moments, matching)
        figures = {}
        for summary in (summary for summary in self.history.summaries if summary.is_later):
            totals = later.total(self._values(summary.column) if summary.column else None)
            figures[summary.name] = np.where(is_finished, _rounded(totals), np.nan)
        return figures

    def _finished(self, moments: Floats, matching: Matching) -> Bools:
        """Mark the cases whose days for the outcome are over, and count the others in `matching`.

        A small shortfall is allowed, since a log may be quiet at its end.
        """
        days = self.history.outcome_days
        shortfalls = moments + days - (np.floor(self.span[1]) + 1)
        allowed = max(_SHORTFALL_ALLOWED * days, min(self._longest_pause, days / 2))
        is_finished: Bools = shortfalls <= allowed
        matching.unfinished += int((shortfalls > allowed).sum())
        matching.shortfall = float(shortfalls[is_finished].max(initial=matching.shortfall))
        return is_finished

    @cached_property
    def _longest_pause(self) -> float:
        """The most days in a row with no entry, among the log's latest."""
        days = np.sort(pd.unique(np.floor(self._dates[self._is_placed])))[-_DAYS_LOOKED_BACK:]
        return float(np.diff(days).max(initial=1) - 1)

    def _values(self, name: str, label: str = "") -> Floats:
        """Return a column's number in each row of the log, or whether the row has this label."""
        if not label:
            return _joined([table.numbers(name) for table in self._tables])
        has_label = []
        for column in (table.column(name) for table in self._tables):
            code = match_texts([label], column.levels, column.spec.notation)[0]
            has_label.append(np.where(np.isnan(column.values), np.nan, column.values == code))
        return _joined(has_label)


class _CaseOrder:
    """The cases in the order of their keys and then of a time, to find those that a row is for."""

    def __init__(self, row_keys: Ints, case_keys: Ints, times: Floats) -> None:
        matched = np.flatnonzero(case_keys != NO_KEY)
        self._order = matched[np.lexsort((times[matched], case_keys[matched]))]
        self.keys = case_keys[self._order]
        self.times = times[self._order]
        self._case_count = len(times)
        self._row_keys = row_keys
        self._starts = np.append(0, np.bincount(self.keys, minlength=row_keys.max() + 1).cumsum())
        self.size = len(self._order)

    def first_after(self, row_times: Floats, if_none: int | None = None) -> Ints:
        """Return for each row the place, in this order, of the first later case with its key.

        A row with no such case gets `if_none`, or by default the place after its key's last case.
        """
        end = -1 if if_none is None else if_none
        return _first_after(self._row_keys, row_times, self._starts, self.times, end)

    def by_case(self, in_order: Floats, otherwise: float) -> Floats:
        """Put values from this order into that of the cases. Unmatched cases get `otherwise`."""
        values = np.full(self._case_count, otherwise)
        values[self._order] = in_order
        return values


class _Earlier:
    """Totals over the rows before each case.

    A row is added to the first case after it, and then passed on to that key's later cases.
    """

    def __init__(self, row_keys: Ints, row_times: Floats, case_keys: Ints, cuts: Floats) -> None:
        self._cases = cases = _CaseOrder(row_keys, case_keys, cuts)
        self._first = cases.first_after(row_times, if_none=cases.size)  # a spare place
        self._keys_repeat = bool((np.diff(cases.keys) == 0).any())
        self.rows = self.total(None)

    def total(self, values: Floats | None) -> Floats:
        """Add up the values, or count the rows."""
        if values is not None and (is_blank := np.isnan(values)).any():
            values = np.where(is_blank, 0.0, values)
        with_spare = np.bincount(self._first, values, self._cases.size + 1)
        totals = np.array(with_spare[:-1], np.float64)
        if self._keys_repeat:
            totals[:] = pd.Series(totals).groupby(self._cases.keys).cumsum()
        return self._cases.by_case(totals, 0.0)

    def filled(self, values: Floats) -> Floats:
        """Count the rows that have a value."""
        is_filled = ~np.isnan(values)
        return self.rows if is_filled.all() else self.total(is_filled.astype(np.float64))

    def end(self, dates: Floats, is_first: bool) -> Floats:
        """Return the date of each case's first or last earlier row, or NaN if it has none."""
        ends = np.full(self._cases.size + 1, np.inf if is_first else -np.inf)
        with np.errstate(invalid="ignore"):  # a row with no date goes to the spare place
            (np.minimum if is_first else np.maximum).at(ends, self._first, dates)
        ends = ends[:-1]
        if self._keys_repeat:
            by_key = pd.Series(ends).groupby(self._cases.keys)
            ends = (by_key.cummin() if is_first else by_key.cummax()).to_numpy()
        return self._cases.by_case(np.where(np.isinf(ends), np.nan, ends), np.nan)


class _Later:
    """Totals over the rows that fall within `days` from each case's moment on."""

    def __init__(
        self, row_keys: Ints, row_times: Floats, case_keys: Ints, moments: Floats, days: int
    ) -> None:
        self._cases = _CaseOrder(row_keys, case_keys, moments)
        self._firsts = self._cases.first_after(row_times - days)
        self._ends = self._cases.first_after(row_times)

    def total(self, values: Floats | None) -> Floats:
        """Add up the values, or count the rows."""
        addends = np.ones(len(self._ends)) if values is None else np.nan_to_num(values)
        totals = _add_to_ranges(self._firsts, self._ends, addends, self._cases.size)
        return self._cases.by_case(totals, 0.0)


@kernel
def _first_after(
    row_keys: Ints, row_times: Floats, starts: Ints, case_times: Floats, if_none: int
) -> Ints:
    """Find for each row the first later case with its key, by binary search.

    The cases of a key lie from `starts[key]` up to `starts[key + 1]`. A row that no case follows
    gets `if_none`, or the place after its key's last case if `if_none` is negative.
    """
    places = np.empty(len(row_keys), np.int64)
    for row in range(len(row_keys)):
        key, time = row_keys[row], row_times[row]
        if key < 0 or np.isnan(time):
            places[row] = max(if_none, 0)
            continue
        low, high = starts[key], starts[key + 1]
        end = high
        while low < high:
            middle = (low + high) // 2
            if case_times[middle] > time:
                high = middle
            else:
                low = middle + 1
        places[row] = if_none if low == end and if_none >= 0 else low
    return places


@kernel
def _add_to_ranges(firsts: Ints, ends: Ints, addends: Floats, size: int) -> Floats:
    """Return `size` totals, with each addend added from its first place up to before its end."""
    totals = np.zeros(size)
    for row in range(len(firsts)):
        for place in range(firsts[row], ends[row]):
            totals[place] += addends[row]
    return totals


def _rounded(sums: Floats) -> Floats:
    """Drop the last digits, which depend on the order in which the rows were added."""
    with np.errstate(all="ignore"):
        decimals = np.clip(_DIGITS_OF_A_SUM - 1 - np.floor(np.log10(np.abs(sums))), 0, 12)
        scale = 10.0**decimals
        return np.where(np.isfinite(sums), np.round(sums * scale) / scale + 0.0, np.nan)


def _joined(parts: Sequence[Floats]) -> Floats:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _dates_of(table: Table, name: str) -> Floats:
    """Return a column's dates as days since 1970. Raise InputError if it holds no dates."""
    column = table.column(name)
    if column.type is not ColumnType.DATE:
        raise InputError(
            f"The column {quote(column.name)} of {quote(table.name)} does not hold dates. If it "
            "should, set its type (--type)."
        )
    return column.values
