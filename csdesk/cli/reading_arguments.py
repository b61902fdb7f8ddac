"""The options that settle how a table is read."""

import argparse
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from csdesk.engine.data.tables.options import Reading
    from csdesk.engine.scoring.opening import CaseFiles

_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "bar": "|", "space": " "}
_DECIMAL_MARKS = {"point": ".", "comma": ",", ".": ".", ",": ","}
_DATE_ORDERS = {"dmy": "day/month", "mdy": "month/day", "ymd": "year/month/day"}
_TYPES = ("number", "category", "date")


def add_reading_options(command: argparse.ArgumentParser) -> None:
    """Add the options that override what is detected about a table."""
    add = command.add_argument_group("reading the table (by default all is detected)").add_argument
    add("--sheet", metavar="NAME", help="of a workbook, or a file in a zip archive")
    add("--encoding", metavar="NAME", help="such as utf-8 or cp1250")
    add("--separator", metavar="CHAR", help="or comma, semicolon, tab, bar or space")
    add("--header", metavar="LINE", type=_header_line, help="its number from 1, or none")
    add("--keep-all-rows", action="store_true", help="even totals, notes and rows of units")
    add("--decimal", choices=_DECIMAL_MARKS, metavar="point|comma", help="the decimal mark")
    add("--dates", choices=_DATE_ORDERS, help="the order of day, month and year")
    add("--exact-labels", action="store_true", help="keep Yes and yes apart")
    add("--loose-labels", action="store_true", help="merge labels that differ only by punctuation")
    for option, purpose in (
        ("--missing", "also means a missing value"),
        ("--not-missing", "is a real label"),
    ):
        add(option, metavar="TEXT", action="append", default=[], help=purpose)
    add(
        "--type",
        metavar="COL=TYPE",
        type=_column_type,
        action="append",
        default=[],
        help=" or ".join(_TYPES),
    )


def reading_of(options: argparse.Namespace) -> "Reading":
    """Return how to read a table, according to the parsed options."""
    from csdesk.engine.data.tables.options import ColumnType, DateOrder, Reading

    return Reading(
        options.sheet,
        options.encoding,
        _SEPARATORS.get(options.separator, options.separator),
        options.header,
        options.keep_all_rows,
        _DECIMAL_MARKS.get(options.decimal),
        DateOrder(_DATE_ORDERS[options.dates]) if options.dates else None,
        tuple(options.missing),
        tuple(options.not_missing),
        options.exact_labels,
        tuple((name, ColumnType(kind)) for name, kind in options.type),
        options.loose_labels,
    )


def history_reading_of(options: argparse.Namespace, cases: Path) -> "Reading":
    """Return how to read the history: like the cases, apart from the layout of their file."""
    reading = reading_of(options)
    if is_same_file(options.history, cases) and options.history_sheet in (None, options.sheet):
        return reading
    return replace(reading, sheet=options.history_sheet, header=None, types=())


def case_files_of(options: argparse.Namespace, cases: Path) -> "CaseFiles":
    """Return the file of cases and its history, with how to read each."""
    from csdesk.engine.scoring.opening import CaseFiles

    history_reading = history_reading_of(options, cases)
    return CaseFiles(cases, reading_of(options), options.history, history_reading, options.as_of)


def is_same_file(one: Path | None, other: Path) -> bool:
    return one is not None and one.resolve() == other.resolve()


def _header_line(text: str) -> int:
    """Parse `--header` as a line number from 1, or as 0 for "none"."""
    with suppress(ValueError):
        if (line := 0 if text == "none" else int(text)) >= 0:
            return line
    raise argparse.ArgumentTypeError(f"needs a line number or none, not {text!r}")


def _column_type(text: str) -> tuple[str, str]:
    name, _, kind = text.rpartition("=")
    if not name or kind not in _TYPES:
        raise argparse.ArgumentTypeError(
            f"needs a column, = and {' or '.join(_TYPES)}, not {text!r}"
        )
    return name, kind
