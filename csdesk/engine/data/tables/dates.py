"""Dates and times, held as days since 1970."""

import datetime
import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute

from csdesk.engine.base.arrays import Floats
from csdesk.engine.data.tables.calendars import WORD, find_calendar
from csdesk.engine.data.tables.cells import Cells, matches, sample_of
from csdesk.engine.data.tables.numbers import in_ascii
from csdesk.engine.data.tables.options import DateOrder

SECONDS_PER_DAY = 86_400
_EPOCH = datetime.date(1970, 1, 1).toordinal()
_SPREADSHEET_EPOCH = 25_569
_FIRST_OLD_YEAR = 69  # 68 is 2068, as POSIX has it
_MOMENT = (
    r"(?i)^\s*(?P<date>.{5,50}?)(?:[\sT,]+(?:at |um |à )?(?P<hour>\d\d?):(?P<minute>\d\d)"
    r"(?::(?P<second>\d\d(?:\.\d+)?))?[\s\x{202f}]*(?:(?P<half>[ap])\.? ?m\.?|uhr)?"
    r"\s*(?:z|utc|gmt)?(?:(?P<sign>[+-])(?P<hours>\d\d):?(?P<minutes>\d\d)?)?)?\s*$"
)
_SHAPE = r"\p{Nd}.*\P{Nd}.*\p{Nd}{2}|\p{Nd}{4}\P{Nd}+\p{Nd}|\pL.*\p{Nd}{4}"
_IN_DIGITS = re.compile(r"\d+([-/. ]) ?\d+\1 ?\d+\.?|\d{4}-\d\d|\d\d/\d{4}")
_PUNCTUATION = re.compile(r"[\w\s,./'-]+")


def looks_like_dates(cells: Cells) -> bool:
    """A quick look that spares most text columns the parsing."""
    sample = sample_of(cells)
    if sample.empty or matches(sample, _SHAPE).mean() <= 0.5:
        return False
    return any(np.isfinite(days).mean() > 0.5 for days in read_dates(sample).values())


def read_dates(cells: Cells) -> dict[DateOrder, Floats]:
    """Each cell's moment in each order, or NaN where it has none. Zones are moved to UTC."""
    positions, distinct = pd.factorize(cells)
    parts = pyarrow.compute.extract_regex(pa.array(distinct.array), _MOMENT)

    def text(name: str) -> Cells:
        return pd.Series(pyarrow.compute.struct_field(parts, name).fill_null(""), dtype="str")

    def number(name: str) -> Floats:
        return np.asarray(text(name).replace("", "0").astype(float))

    hour, minute, second = map(number, ("hour", "minute", "second"))
    half = text("half").str.lower()
    hour = np.where(half == "", hour, hour % 12 + 12 * (half == "p"))
    zone = np.where(text("sign") == "-", -1, 1) * (60 * number("hours") + number("minutes"))
    is_a_time = (hour <= 24) & (minute < 60) & (second < 61)
    seconds = np.where(is_a_time, 60 * (60 * hour + minute - zone) + second, np.nan)

    day_of_moment, spellings = pd.factorize(text("date"))
    dates = [in_ascii(each).casefold() for each in spellings.tolist()]
    calendar = find_calendar(word for each in dates for word in WORD.findall(each))
    days = np.array([_days(each, calendar) for each in dates]).reshape(-1, len(DateOrder))
    moments = (days[day_of_moment] * SECONDS_PER_DAY + seconds[:, None]) / SECONDS_PER_DAY
    if (moments == moments[:, :1]).all():
        return dict.fromkeys(DateOrder, moments[:, 0].take(positions))
    return {order: moments[:, at].take(positions) for at, order in enumerate(DateOrder)}


def iso_date(days: float) -> str:
    moment = np.datetime64(round(days * SECONDS_PER_DAY), "s")
    return str(moment).removesuffix("T00:00:00")


def _days(text: str, calendar: dict[str, int]) -> list[float]:
    """In each order. A bare number gets here only in a column that is known to hold dates."""
    if re.fullmatch(r"[1-7][0-9]{4}([.,][0-9]+)?", text):  # as a spreadsheet counts days
        return [float(text.replace(",", ".")) - _SPREADSHEET_EPOCH] * len(DateOrder)
    text = re.sub("^([12][0-9]{3})([0-9]{2})([0-9]{2})$", r"\1-\2-\3", text)
    words = WORD.findall(text)
    numbers = re.findall("[0-9]+", text)
    shape = _PUNCTUATION if words else _IN_DIGITS
    if not (shape.fullmatch(text) and all(word in calendar for word in words)):
        return [np.nan] * len(DateOrder)
    # The last, since a weekday can be spelled as a month is: mar is also a Tuesday.
    months = [str(calendar[word]) for word in words if calendar[word]][-1:]
    return [_count_days(*_arrange(numbers, months, order)) for order in DateOrder]


def _arrange(numbers: list[str], months: list[str], order: DateOrder) -> tuple[str, str, str]:
    """The year, month and day. A month alone stands for its first day."""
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


def _count_days(year: str, month: str, day: str) -> float:
    if len(year) in (2, 4) and len(month) <= 2 and len(day) <= 2:
        full_year = int(year)
        if len(year) == 2:
            full_year += 1900 if full_year >= _FIRST_OLD_YEAR else 2000
        with suppress(ValueError):
            return datetime.date(full_year, int(month), int(day)).toordinal() - _EPOCH
    return np.nan
