"""Dates and times, held as days since 1970."""

from itertools import product

import numpy as np
import pandas as pd

from csdesk.engine.arrays import Floats

DAY_FIRST = "day/month"
MONTH_FIRST = "month/day"

_SECONDS_PER_DAY = 86_400
_SHAPE = r"[0-9]{1,4}[-/. ]+\w{1,9}[-/. ]+[0-9]{1,4}([ T].*)?|[A-Za-z]{3,9} [0-9]{1,2},? [0-9]{4}.*"
_CLEAR_DATES = ("%d %b %Y", "%d %B %Y", "%d %b %y", "%b %d %Y", "%B %d %Y")
_DATES = {
    DAY_FIRST: ("%d %m %Y", "%d %m %y", "%Y %m %d", *_CLEAR_DATES),
    MONTH_FIRST: ("%m %d %Y", "%m %d %y", "%Y %m %d", *_CLEAR_DATES),
}
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")


def looks_like_dates(cells: "pd.Series[str]") -> bool:
    """A quick look that spares most text columns the parsing."""
    return bool(cells.str.strip().str.fullmatch(_SHAPE).mean() > 0.5)


def read_dates(cells: "pd.Series[str]", order: str) -> Floats:
    """Each cell's moment, or NaN where it is not a date. Times with a zone are moved to UTC."""
    positions, distinct = pd.factorize(cells)
    text = pd.Series(distinct, dtype="str").str.strip()
    days = _parse(text.where(text.str.match("[0-9]{4}-[0-9]{2}-[0-9]{2}")), "ISO8601")
    spaced = text.str.replace("[-/., ]+", " ", regex=True)
    for time, date in product(_TIMES, _DATES[order]):
        unread = np.isnan(days) & text.str.fullmatch(_SHAPE).to_numpy()
        if not unread.any():
            break
        days[unread] = _parse(spaced[unread], date + time)
    return days[positions]


def iso_date(days: float) -> str:
    moment = np.datetime64(round(days * _SECONDS_PER_DAY), "s")
    return str(moment).removesuffix("T00:00:00")


def _parse(text: "pd.Series[str]", form: str) -> Floats:
    moments = pd.to_datetime(text, format=form, errors="coerce", utc=True).dt.as_unit("ms")
    since_1970 = moments.dt.tz_localize(None).to_numpy() - np.datetime64(0, "ms")
    return np.array(since_1970 / np.timedelta64(1, "D"), dtype=np.float64)
