"""The guesses of reading a file, each of which the user can settle."""

import codecs
from dataclasses import dataclass
from enum import StrEnum

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import quote

NO_HEADER = 0


class ColumnType(StrEnum):
    NUMBER = "number"
    CATEGORY = "category"
    DATE = "date"


class DateOrder(StrEnum):
    """A year of four digits is recognised wherever it stands."""

    DAY_FIRST = "day/month"
    MONTH_FIRST = "month/day"
    YEAR_FIRST = "year/month/day"


@dataclass(frozen=True)
class Reading:
    """None leaves it to detection."""

    sheet: str | None = None  # or a file in a zip archive
    encoding: str | None = None
    separator: str | None = None
    header: int | None = None  # its line from 1, or NO_HEADER
    keep_all_rows: bool = False  # even totals, notes at the foot and repeats of the header
    decimal: str | None = None
    dates: DateOrder | None = None
    missing: tuple[str, ...] = ()  # further markers of a missing value
    not_missing: tuple[str, ...] = ()  # usual markers that are labels here
    exact_labels: bool = False  # spellings that differ in case or spacing stay apart
    types: tuple[tuple[str, ColumnType], ...] = ()

    def __post_init__(self) -> None:
        mark = self.separator
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0'):
            raise InputError(f"A separator is one plain character, not {quote(mark)}.")
        try:
            "".encode(codecs.lookup(self.encoding or "utf-8").name)
        except (LookupError, ValueError):
            raise InputError(f"There is no encoding {quote(self.encoding or '')}.") from None


DETECT = Reading()
