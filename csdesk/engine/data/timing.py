"""Finding when each case happened, and whether enough time has passed to know its outcome."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat

import numpy as np
import pandas as pd

from csdesk.engine.base.arrays import Bools, Floats, Ints
from csdesk.engine.base.wording import percent, quote
from csdesk.engine.data.tables.dates import iso_date
from csdesk.engine.data.tables.labels import words_of
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Column, Table
from csdesk.engine.data.target import NO_OUTCOME

# Dates of something before or after the case.
_OTHER_EVENTS = re.compile(
    r"\b(dob|born|last|first|earliest|latest|next|prev(ious)?|since|status|due|end(ed)?|until|"
    r"paid|(birth|geburt|expir|clos|cancel|settle|matur|updat|modif|resolv|terminat|churn)\w*)\b"
)
_TERMS = re.compile(r"\b(term|tenor|laufzeit)\b")
_DAYS_IN = {"month": 30.44, "mo": 30.44, "monat": 30.44, "year": 365.25, "week": 7, "day": 1}
_MOST_BLANK = 0.1
_LONGEST_SPAN = 30 * 365  # days. Dates that spread wider are those of births
_FEWEST_DATES = 4
_MOST_PERIODS = 16
_ROWS_SAMPLED = 50_000
# How far a period's share of cases with no outcome lies above that of the earlier periods.
_USUAL_SLACK = 0.05
_MANY_OPEN = 0.2
_BUSY = 0.85  # of the busiest period's cases a day
_THINNED = 0.5  # of the last busy period's cases a day
_CLEAR = 3  # standard errors
_FEWEST_COMPLETE = 0.1


@dataclass(frozen=True)
class Period:
    """The cases of one year, quarter, month, week or day."""

    name: str
    first: float  # the days since 1970
    last: float
    cases: int  # with an outcome
    rarest: int  # of those, in the rarest class
    left_out: int  # for lack of an outcome
    outcome: str  # the rarest class

    @property
    def rate(self) -> float:
        """The rarest class's share of the cases with an outcome, or NaN if there are none."""
        return self.rarest / self.cases if self.cases else np.nan

    @property
    def share_left_out(self) -> float:
        """The share of the period's rows that have no outcome."""
        return self.left_out / (self.cases + self.left_out)


@dataclass(frozen=True)
class Maturity:
    """A sign that the later cases are in the table only because they ended early."""

    complete_until: str
    reason: str  # a sentence
    is_plain: bool  # or else only the analyst can tell


def find_case_date(
    table: Table, names: Sequence[str], rows: Ints, fewest_dates: int = _FEWEST_DATES
) -> str | None:
    """Pick from these columns the date that says when each case happened, or return None.

    A table is drawn from a window of that date, so the others spread more widely around it.
    """
    spans = {}
    for column in map(table.column, names):
        if column.type is ColumnType.DATE and not _OTHER_EVENTS.search(words_of(column.name)):
            days = column.values[rows[:: len(rows) // _ROWS_SAMPLED + 1]]
            if np.isnan(days).mean() <= _MOST_BLANK and len(pd.unique(days)) >= fewest_dates:
                spans[column.name] = float(np.ptp(np.nanquantile(days, [0.01, 0.99])))
    return min(
        (name for name in spans if spans[name] < _LONGEST_SPAN), key=spans.__getitem__, default=None
    )


def count_periods(days: Floats, outcomes: Ints, classes: Sequence[str]) -> tuple[Period, ...]:
    """Count the cases by day, week, month, quarter or year: the first that gives few periods."""
    is_dated = ~np.isnan(days)
    days, outcomes = np.floor(days[is_dated]).astype(np.int64), outcomes[is_dated]
    if not (has_outcome := outcomes != NO_OUTCOME).any():
        return ()
    rarest = _rarest(outcomes[has_outcome])
    day_of_row, distinct = pd.factorize(days, sort=True)
    dates = pd.DatetimeIndex(distinct.astype("datetime64[D]"))
    for frequency in "DWMQY":
        period_of_day, periods = pd.factorize(dates.to_period(frequency))
        if len(periods) <= _MOST_PERIODS:
            break
    counts = [
        np.bincount(period_of_day[day_of_row], chosen).astype(np.int64).tolist()
        for chosen in (has_outcome, outcomes == rarest, ~has_outcome)
    ]
    edges = ([period.asfreq("D", edge).ordinal for period in periods] for edge in "SE")
    names = (str(period).split("/")[0].replace("Q", " Q") for period in periods)
    return tuple(map(Period, names, *edges, *counts, repeat(classes[rarest])))


def _rarest(outcomes: Ints) -> int:
    """Return the position of the rarest class that occurs."""
    sizes = np.bincount(outcomes)
    return int(np.where(sizes > 0, sizes, np.inf).argmin())


def check_maturity(
    table: Table, time: str, periods: Sequence[Period], kept: Bools, outcomes: Ints
) -> Maturity | None:
    """Look for recent cases that have an outcome only because they ended early.

    `time` names the date column. Return None if there is no sign of such cases.
    """
    days = np.floor(table.column(time).values)
    if until := _before_open_cases(periods):
        cause = "Many other cases of that time have no outcome yet, so these may not be typical"
        is_plain = True
    elif not (until := _before_thinning(periods, float(np.nanmax(days[kept])))):
        return None
    else:
        cause = "They thin out, as if the table had only those that ended early"
        is_plain = False
    if term := _longest_term(table):
        term_name, term_days = term
        dates = (
            column
            for column in table.columns
            if column.type is ColumnType.DATE and not column.missing
        )
        end = max((column.extremes[1] for column in dates), default=np.nanmax(days))
        last_complete = np.floor(min(end, np.nanmax(days) + term_days / 4) - term_days)
        if last_complete > periods[0].last:
            until = last_complete
            is_plain = True
            cause = (
                f"Their {quote(term_name)} has not run out, so only those that ended early count"
            )
    has_outcome = kept & (outcomes != NO_OUTCOME)
    early = outcomes[has_outcome & (days <= until)]
    late = outcomes[has_outcome & (days > until)]
    if not len(late) or len(early) < _FEWEST_COMPLETE * (len(early) + len(late)):
        return None
    rarest = _rarest(outcomes[has_outcome & ~np.isnan(days)])
    before = (early == rarest).mean()
    after = (late == rarest).mean()
    usual = (outcomes[has_outcome] == rarest).mean()
    error = np.sqrt(usual * (1 - usual) * (1 / len(early) + 1 / len(late)))
    differs = abs(after - before) > _CLEAR * error
    if not (differs or is_plain):
        return None
    reason = (
        f"{cause}. {percent(after)} of them are "
        f"{quote(periods[0].outcome)}, against {percent(before)} of the earlier ones."
    )
    return Maturity(iso_date(until), reason, bool(is_plain and differs))


def _before_open_cases(periods: Sequence[Period]) -> float | None:
    """Find the last day before the share of cases with no outcome rises for good."""
    shares = np.array([period.share_left_out for period in periods])
    usual = np.median(shares[: len(shares) // 2 + 1])
    if len(shares) < 3 or shares[-1] < usual + _MANY_OPEN:
        return None
    return periods[int(np.flatnonzero(shares <= usual + _USUAL_SLACK)[-1])].last


def _before_thinning(periods: Sequence[Period], last_day: float) -> float | None:
    """Find the end of the last busy period, if the cases fall away steadily after it."""
    cases_per_day = np.array(
        [period.cases / (min(period.last, last_day) - period.first + 1) for period in periods]
    )
    last_busy = int(np.flatnonzero(cases_per_day >= _BUSY * cases_per_day.max())[-1])
    later = cases_per_day[last_busy:]
    is_falling = len(later) > 2 and (np.diff(later) < 0).all() and later[-1] < _THINNED * later[0]
    return periods[last_busy].last if is_falling else None


def _longest_term(table: Table) -> tuple[str, float] | None:
    """Find a column that says how long a case runs, with the days of its longest usual term."""

    def in_days(column: Column) -> float:
        words = words_of(" ".join([column.name, *column.spec.units])).split()
        singulars = (word.removesuffix("s") for word in words)
        unit = next((_DAYS_IN[word] for word in singulars if word in _DAYS_IN), 0)
        return unit and unit * float(np.nanquantile(column.values, 0.95, method="lower"))

    for column in table.shown_columns:
        is_filled = column.missing <= _MOST_BLANK * table.rows
        is_term = column.type is ColumnType.NUMBER and _TERMS.search(words_of(column.name))
        if is_filled and is_term and (days := in_days(column)):
            return column.name, days
    return None
