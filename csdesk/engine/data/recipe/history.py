"""What a model takes from a log of events: which summaries, by which key, up to which moment."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import count, quote
from csdesk.engine.data.tables.dates import iso_date, read_iso_date
from csdesk.engine.data.tables.labels import TRUTHS, find_label, is_named_as_identifier
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Column, ColumnSpec, Table

Spell = Callable[[str], str]

_MOST_LABELS_SUMMARISED = 8
_FEWEST_ROWS_OF_A_LABEL = 5


class Statistic(StrEnum):
    """What a summary works out over a case's rows of the log."""

    COUNT = "count"
    SUM = "sum"
    MEAN = "mean"
    SHARE = "share"
    DAYS_SINCE_FIRST = "days_since_first"
    DAYS_SINCE_LAST = "days_since_last"


@dataclass(frozen=True)
class Summary:
    """One figure about the rows of the log that have a case's key."""

    name: str
    statistic: Statistic
    column: str = ""  # of the log
    label: str = ""  # the one whose share is taken
    is_later: bool = False  # of the days from the moment on, so that it is known only afterwards


@dataclass(frozen=True)
class History:
    """How a log is summarised for each case, at the moment when the case is decided."""

    key: str  # of the cases
    log_key: str
    log_date: str
    moment_column: str = ""  # of the cases
    moment_date: str = ""  # for all the cases, if no column gives it
    is_own: bool = False  # the log holds earlier cases, and has their columns
    is_one_per_key: bool = False  # the cases are the log's keys
    outcome_days: int = 0
    summaries: tuple[Summary, ...] = ()
    # How the columns that it reads were read in training.
    log_specs: tuple[ColumnSpec, ...] = ()
    case_specs: tuple[ColumnSpec, ...] = ()

    @property
    def names(self) -> list[str]:
        """The names of the summaries."""
        return [summary.name for summary in self.summaries]

    @property
    def log_columns(self) -> list[str]:
        """The columns that it reads in the log: the key, the date, and then the summarised ones."""
        summarised = (summary.column for summary in self.summaries if summary.column)
        return list(dict.fromkeys([self.log_key, self.log_date, *summarised]))

    @property
    def case_columns(self) -> list[str]:
        """The columns that a case needs in order to be summarised."""
        return list(filter(None, [self.key, self.moment_column]))

    @property
    def has_own_columns(self) -> bool:
        """Whether the log is the table that was opened, so that added columns are in it too."""
        return self.is_own or self.is_one_per_key

    def as_of(self, moment: str, columns: Sequence[str] = ()) -> "History":
        """Return this history for another moment of deciding: one of these columns, or a date."""
        if not self.is_one_per_key and (column := find_label(moment, columns)):
            return replace(self, moment_column=column, moment_date="")
        if np.isnan(days := read_iso_date(moment)):
            alternative = "" if self.is_one_per_key else ", or a column of the cases"
            raise InputError(
                f"The moment of deciding (--as-of) is a date such as 2025-12-31{alternative}, and "
                f"{quote(moment)} is not."
            )
        return replace(self, moment_column="", moment_date=iso_date(days))


def plan_summaries(
    history: History, log: Table, columns: Sequence[str] | None = None
) -> tuple[Summary, ...]:
    """List the summaries of these columns of the log, or of all that can be summarised."""
    names = summarisable_columns(history, log) if columns is None else columns
    chosen = [log.column(name) for name in names]
    summaries = [
        Summary("earlier_rows", Statistic.COUNT),
        Summary("days_since_first", Statistic.DAYS_SINCE_FIRST),
        Summary("days_since_last", Statistic.DAYS_SINCE_LAST),
        *(summary for column in chosen for summary in _earlier_summaries(column)),
    ]
    if history.outcome_days:
        summaries.append(Summary("later_rows", Statistic.COUNT, is_later=True))
        summaries += (
            Summary(f"later_sum_{column.name}", Statistic.SUM, column.name, is_later=True)
            for column in chosen
            if column.type is ColumnType.NUMBER
        )
    return tuple(summaries)


def summarisable_columns(history: History, log: Table) -> list[str]:
    """List the log's columns of numbers or of a few labels, without its keys."""

    def is_summarisable(column: Column) -> bool:
        if column.name in (history.log_key, history.log_date) or column.missing == log.rows:
            return False
        if column.type is ColumnType.NUMBER:
            is_identifier = (
                is_named_as_identifier(column.name) and not (column.values % 1 > 0).any()
            )
            return not is_identifier
        return 0 < len(column.levels) <= _MOST_LABELS_SUMMARISED

    return [column.name for column in log.columns if is_summarisable(column)]


def _earlier_summaries(column: Column) -> Iterator[Summary]:
    """Yield a column's summaries: the sum and mean of numbers, or the shares of labels.

    Of two labels, one is enough: the one that says yes, or else the rarer.
    """
    name = column.name
    if column.type is ColumnType.NUMBER:
        yield Summary(f"earlier_sum_{name}", Statistic.SUM, name)
        yield Summary(f"earlier_mean_{name}", Statistic.MEAN, name)
        return
    codes = column.values[~np.isnan(column.values)].astype(np.int64)
    counts = dict(zip(column.levels, np.bincount(codes).tolist(), strict=True))
    if len(counts) <= 2:
        says_yes = [label for label in counts if TRUTHS.get(label.casefold()) == 1]
        label = says_yes[0] if says_yes else min(counts, key=counts.__getitem__)
        yield Summary(f"earlier_share_{name}", Statistic.SHARE, name, label)
        return
    for label, rows in counts.items():
        if rows >= _FEWEST_ROWS_OF_A_LABEL:
            yield Summary(f"earlier_share_{name}_{label}", Statistic.SHARE, name, label)


def describe_history(history: History, name: Spell = quote) -> str:
    """Say which rows of the log are a case's earlier rows. `name` spells a column's name."""
    moment = f"the case's {name(history.moment_column)}"
    own_date = f" and before its own {name(history.log_date)}"
    is_cut_twice = history.is_own and history.moment_column != history.log_date
    return (
        f"A case's earlier rows are those of the history whose {name(history.log_key)} is the "
        f"case's, and whose {name(history.log_date)} is before "
        f"{moment if history.moment_column else 'the moment of deciding'}"
        f"{own_date if is_cut_twice else ''}. A date with no time of day counts only from the "
        "next day on."
    )


def describe_summary(summary: Summary, history: History, name: Spell = quote) -> str:
    """Say what a summary is, in words that follow its name."""
    rows = "the earlier rows"
    if summary.is_later:
        rows = f"the rows in {count(history.outcome_days, 'day')} from the moment of deciding"
    column = name(summary.column)
    since = "the calendar days from the {} earlier row to that moment"
    return {
        Statistic.COUNT: f"the number of {rows.removeprefix('the ')}",
        Statistic.SUM: f"the sum of {column} over {rows}, or 0 with none",
        Statistic.MEAN: f"the mean of {column} over {rows} that have one",
        Statistic.SHARE: f"the share of {name(summary.label)} among {rows} that have a {column}",
        Statistic.DAYS_SINCE_FIRST: since.format("first"),
        Statistic.DAYS_SINCE_LAST: since.format("last"),
    }[summary.statistic]


def title_summary(summary: Summary, name: Spell) -> str:
    """Name a summary of the earlier rows in a few words."""
    column = name(summary.column)
    return {
        Statistic.COUNT: "the number of earlier records",
        Statistic.SUM: f"the earlier total of {column}",
        Statistic.MEAN: f"the earlier average of {column}",
        Statistic.SHARE: f"the earlier share with {column} {summary.label}",
        Statistic.DAYS_SINCE_FIRST: "days since the first record",
        Statistic.DAYS_SINCE_LAST: "days since the last record",
    }[summary.statistic]
