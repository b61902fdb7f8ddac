"""Dates and times, held as days since 1970."""

import datetime
import re
from collections.abc import Mapping
from contextlib import suppress

import numpy as np
import pandas as pd

from csdesk.engine.base.arrays import Bools, Floats, Ints
from csdesk.engine.data.tables.calendars import WORD, find_calendar
from csdesk.engine.data.tables.cells import Cells, as_cells, extract, matches, sample_of
from csdesk.engine.data.tables.labels import find_gaps
from csdesk.engine.data.tables.numbers import in_ascii
from csdesk.engine.data.tables.options import DateOrder

SECONDS_PER_DAY = 86_400
_EPOCH = datetime.date(1970, 1, 1).toordinal()
SERIAL_OF_1970 = 25_569
LAST_YEAR = 2068  # as POSIX reads two digits
ZONED = "UTC"
_OLDEST_BIRTH = 1920  # an earlier year, such as 1900, more likely marks a gap
_BIRTH = re.compile(r"birth|born|dob\b|geb|naiss|nacim|nasc|urodz|naroz|född|fødsel|рожд|生", re.I)
_MOMENT = (
    r"(?i)^\s*(?P<date>.{5,50}?)(?:(?:[\sT,]+(?:at |um |à )?|[:-])"
    r"(?P<hour>\d\d?)[:.](?P<minute>\d\d)"
    r"(?:[:.](?P<second>\d\d(?:[.,]\d+)?))?[\s\x{202f}]*(?:(?P<half>[ap])\.? ?m\.?|uhr)?"
    r"\s*(?:z|utc|gmt)?(?:(?P<sign>[+-])(?P<hours>\d\d):?(?P<minutes>\d\d)?)?)?\s*$"
)
_ZONE = r"(?i)\d[:.]\d\d.*(z|utc|gmt|[+-]\d\d(:?\d\d)?)\s*$"
_DAY_AND_MONTH = r"^\s*\d\d?(?P<mark>[/.-])\d\d?[/.-]\d\d"
_SHAPE = r"\p{Nd}.*\P{Nd}.*\p{Nd}{2}|\p{Nd}{4}\P{Nd}+\p{Nd}|\pL.*\p{Nd}{4}|\pL{3}-\d\d$"
_COMPACT = r"^\s*(19|20)\d\d[01]\d[0-3]\d(\.0+)?\s*$"
_COMPACT_GAP = r"^\s*(0+|9999\d{4})(\.0+)?\s*$"
_IN_DIGITS = re.compile(r"\d+([-/. ]) ?\d+\1 ?\d+\.?|\d{4}-\d\d|\d\d/\d{4}")
_PUNCTUATION = re.compile(r"[\w\s,./'-]+")


def looks_like_dates(cells: Cells) -> bool:
    """Return whether most of a sample of the cells are dates.

    A quick look at their shape spares most text columns the parsing.
    """
    sample = sample_of(cells)
    if sample.empty or matches(sample, _SHAPE).mean() <= 0.5:
        return False
    return any(np.isfinite(days).mean() > 0.5 for days in read_dates(sample).values())


def are_compact_dates(cells: Cells) -> bool:
    """Return whether every cell is a real day such as 19970101, unless it marks a gap."""
    if cells.empty or not matches(sample_of(cells), _COMPACT).any():
        return False
    distinct = as_cells(cells.unique())
    is_gap = find_gaps(distinct) | matches(distinct, _COMPACT_GAP)
    if not matches(distinct[~is_gap], _COMPACT).all():
        return False
    return bool(np.isfinite(read_dates(distinct[~is_gap])[DateOrder.YEAR_FIRST]).all())


def read_dates(cells: Cells, last_year: int = LAST_YEAR) -> dict[DateOrder, Floats]:
    """Return, for each order, each cell's days since 1970, or NaN where it is no date.

    Times with a zone are moved to UTC. `last_year` is the latest year that two digits can stand
    for. If all the orders read every cell alike, they share one array.
    """
    positions, distinct = pd.factorize(cells)
    parts = extract(as_cells(distinct), _MOMENT)
    # In "Tuesday 05.01.21", what looks like a time is the date.
    is_cut = (parts["hour"] != "") & ~matches(parts["date"], r"\p{Nd}\P{Nd}.*\p{Nd}|\p{Nd}{4}")
    parts = {name: part.mask(is_cut, "") for name, part in parts.items()}
    parts["date"] = parts["date"].mask(is_cut, as_cells(distinct).str.strip().str[:50])
    zone_minutes = 60 * digits_or_zero(parts["hours"]) + digits_or_zero(parts["minutes"])
    seconds = clock_seconds(parts) - 60 * np.where(
        parts["sign"] == "-", -zone_minutes, zone_minutes
    )
    for name, limit in (("hour", 25), ("minute", 60), ("second", 61)):
        seconds[digits_or_zero(parts[name]) >= limit] = np.nan

    day_of_moment, spellings = pd.factorize(parts["date"])
    dates = [in_ascii(spelling).casefold() for spelling in spellings.tolist()]
    calendar = find_calendar(word for date in dates for word in WORD.findall(date))
    days_by_spelling = [_days(date, calendar, last_year) for date in dates]
    days = np.array(days_by_spelling).reshape(-1, len(DateOrder))
    moments = (days[day_of_moment] * SECONDS_PER_DAY + seconds[:, None]) / SECONDS_PER_DAY
    if (moments == moments[:, :1]).all():
        return dict.fromkeys(DateOrder, moments[:, 0].take(positions))
    return {order: moments[:, position].take(positions) for position, order in enumerate(DateOrder)}


def read_iso_date(text: str) -> float:
    """Read a date that the user typed with its year first. Any other text gives NaN."""
    if not re.match(r"\s*\d{4}(\D|\d{4}\s*$)", text):
        return np.nan
    return float(read_dates(as_cells([text]))[DateOrder.YEAR_FIRST][0])


def clock_seconds(parts: Mapping[str, Cells]) -> Floats:
    """Return the seconds since midnight, from a pattern's groups hour, minute, second and half."""
    hour, minute, second = (digits_or_zero(parts[name]) for name in ("hour", "minute", "second"))
    half = parts["half"].str.lower()
    hour = np.where(half == "", hour, hour % 12 + 12 * (half == "p"))
    return np.asarray(60 * (60 * hour + minute) + second)


def digits_or_zero(cells: Cells) -> Floats:
    """Read cells of digits as numbers, with 0 for an empty cell."""
    return np.asarray(cells.replace("", "0").str.replace(",", ".").astype(float))


def has_zone(cells: Cells) -> Bools:
    """Mark the cells whose time ends in a zone, such as Z or +01:00."""
    return matches(cells, _ZONE) & matches(cells, r"[\sT:]\d\d?[:.]\d\d")


def day_separator(cells: Cells) -> str:
    """Return the mark between day and month in a sample of the cells, or "" if none has one."""
    return str(max(extract(sample_of(cells), _DAY_AND_MONTH)["mark"], default=""))


def find_last_year(name: str, cells: Cells, order: DateOrder, days: Floats) -> int:
    """Return the latest year that two digits should stand for in the column called `name`.

    `days` are the cells as they were read in this order with the default, `LAST_YEAR`.
    """
    if np.isnan(days).all():
        return LAST_YEAR
    years = _years(days)
    now = datetime.date.today().year
    if years[-1] > now:
        past = _years(read_dates(cells, now)[order])
        is_closer = np.ptp(past) < np.ptp(years) or years[0] > now + 10
        if is_closer or _BIRTH.search(name):
            years = past
    oldest = years[years >= _OLDEST_BIRTH].min(initial=now)
    if oldest > LAST_YEAR - 100:
        return LAST_YEAR
    return int(max(now, min(years[-1] + oldest + 100, 2 * oldest + 198) // 2))


def _years(days: Floats) -> Ints:
    """Return the distinct years of these days, in rising order."""
    moments = np.floor(days[~np.isnan(days)]).astype("datetime64[D]")
    return np.unique(moments.astype("datetime64[Y]").astype(np.int64)) + 1970


def iso_date(days: float) -> str:
    """Spell days since 1970 as an ISO date, with the time unless that is midnight."""
    moment = np.datetime64(round(days * SECONDS_PER_DAY), "s")
    return str(moment).removesuffix("T00:00:00")


def _days(text: str, calendar: dict[str, int], last_year: int) -> list[float]:
    """Return one date's days since 1970 for each `DateOrder`, or NaN where it does not fit.

    A bare number gets here only in a column that is known to hold dates.
    """
    if re.fullmatch(r"[1-7][0-9]{4}([.,][0-9]+)?", text):  # as a spreadsheet counts days
        return [float(text.replace(",", ".")) - SERIAL_OF_1970] * len(DateOrder)
    text = re.sub(r"^([12][0-9]{3})([0-9]{2})([0-9]{2})(\.0+)?$", r"\1-\2-\3", text)
    words = WORD.findall(text)
    numbers = re.findall("[0-9]+", text)
    shape = _PUNCTUATION if words else _IN_DIGITS
    if not (shape.fullmatch(text) and all(word in calendar for word in words)):
        return [np.nan] * len(DateOrder)
    # Take the last month, since a weekday can be spelled like one: mar is also a Tuesday.
    months = [str(calendar[word]) for word in words if calendar[word]][-1:]
    # Excel writes a month and its year as Mar-98.
    if months and re.fullmatch(r"\w+\.?-\d\d", text) and len(numbers) == 1:
        return [_count_days(numbers[0], months[0], "1", last_year)] * len(DateOrder)
    return [_count_days(*_arrange(numbers, months, order), last_year) for order in DateOrder]


def _arrange(numbers: list[str], months: list[str], order: DateOrder) -> tuple[str, str, str]:
    """Return a date's year, month and day, or empty texts if its parts fit no arrangement.

    `months` holds the number of a month that was named in words. A month without a day stands for
    its first day.
    """
    year_leads = bool(numbers) and (
        len(numbers[0]) == 4 or (order is DateOrder.YEAR_FIRST and len(numbers[-1]) < 4)
    )
    match (numbers if year_leads else numbers[::-1]), months:
        case [year, day], [month]:
            return year, month, day
        case [year], [month] if len(year) == 4:
            return year, month, "1"
        case [year, month], [] if len(year) == 4:
            return year, month, "1"
        case [year, day, month], [] if order is DateOrder.MONTH_FIRST and not year_leads:
            return year, month, day
        case [year, month, day], []:
            return year, month, day
    return "", "", ""


def _count_days(year: str, month: str, day: str, last_year: int) -> float:
    """Return the days from 1970 to this date, or NaN if there is no such date."""
    if len(year) in (2, 4) and len(month) <= 2 and len(day) <= 2:
        full_year = int(year)
        if len(year) == 2:
            full_year = last_year - (last_year - full_year) % 100
        with suppress(ValueError):
            return datetime.date(full_year, int(month), int(day)).toordinal() - _EPOCH
    return np.nan
