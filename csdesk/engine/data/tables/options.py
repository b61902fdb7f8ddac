"""The guesses of reading a file, each of which the user can settle."""

import codecs
from dataclasses import dataclass
from enum import StrEnum
from typing import ClassVar

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import quote

NO_HEADER = 0
ENCODING_GUESSED = "encoding_guessed"
ARFF_WEIGHT = "(row weight)"  # the column that holds the weights of an ARFF file
# The encodings that tables are usually saved in, for the window to offer.
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western (1252)",
    "mac_roman": "Western (Mac)",
    "cp850": "Western (DOS)",
    "cp1250": "Central European (1250)",
    "iso8859_2": "Central European (ISO)",
    "cp1251": "Cyrillic (1251)",
    "koi8_r": "Cyrillic (KOI8-R)",
    "cp1253": "Greek (1253)",
    "cp1254": "Turkish (1254)",
    "cp1255": "Hebrew (1255)",
    "cp1256": "Arabic (1256)",
    "cp1257": "Baltic (1257)",
    "cp874": "Thai (874)",
    "cp932": "Japanese (Shift JIS)",
    "euc_jp": "Japanese (EUC)",
    "gb18030": "Simplified Chinese (GB)",
    "cp950": "Traditional Chinese (Big5)",
    "cp949": "Korean (949)",
}


class ColumnType(StrEnum):
    NUMBER = "number"
    CATEGORY = "category"
    DATE = "date"


class DateOrder(StrEnum):
    """The order of a date's parts. A year of four digits is recognised wherever it stands."""

    DAY_FIRST = "day/month"
    MONTH_FIRST = "month/day"
    YEAR_FIRST = "year/month/day"


@dataclass(frozen=True)
class Reading:
    """The settings for reading a file. One that is None is left to detection."""

    sheet: str | None = None  # or a file in a zip archive
    encoding: str | None = None
    separator: str | None = None
    header: int | None = None  # its line from 1, or NO_HEADER
    keep_all_rows: bool = False  # even totals, notes and further rows of heading
    decimal: str | None = None
    dates: DateOrder | None = None
    missing: tuple[str, ...] = ()  # further markers of a missing value
    not_missing: tuple[str, ...] = ()  # usual markers that are labels here
    exact_labels: bool = False  # spellings that differ in case or spacing stay apart
    types: tuple[tuple[str, ColumnType], ...] = ()
    loose_labels: bool = False  # spellings that differ in punctuation are merged too
    has_wide_rows: ClassVar[bool] = False

    def __post_init__(self) -> None:
        mark = self.separator
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0'):
            raise InputError(f"A separator is one plain character, not {quote(mark)}.")
        try:
            "".encode(codecs.lookup(self.encoding or "utf-8").name)
        except (LookupError, ValueError):
            raise InputError(f"There is no encoding {quote(self.encoding or '')}.") from None


class WideReading(Reading):
    """The settings for a file whose rows may have more cells than its header, as in a cost file."""

    has_wide_rows = True


DETECT = Reading()
