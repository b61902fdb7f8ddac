"""Writing a table as an Excel workbook, plain or styled to be read by people."""

import math
import re
import tempfile
import textwrap
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import chain
from typing import Any, BinaryIO

import pandas as pd

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import decimals_for, figure, is_currency, percent_decimals

# Excel's limits.
_SHEET_ROWS = 1_048_576
_SHEET_COLUMNS = 16_384
_CELL_LENGTH = 32_767
# What a spreadsheet shows as it was written: no leading zero, no more digits than it keeps, and no
# whole number that it would turn into 4.9E+11.
_PLAIN_NUMBER = re.compile(r"-?(?=.{1,15}$)(0|[1-9][0-9]{0,10})(\.[0-9]+)?")
_CODE = re.compile(r"0?\d+|[\w.]*[^\W\deE][\w.]*")
_ROWS_MEASURED = 2000
# Widths are in characters.
_WIDEST = 70
_FILTER_BUTTON = 4
_MARGIN = 4
_SENTENCE_WIDTH = 21
_HEADER_LINE = 10
_SUMMARY_WIDTHS = 28, 16, 16, 22, 30
_LINE_HEIGHT = 15  # points
HEADER_STYLE = {"bold": True, "bg_color": "#e8edf4", "bottom": 1}
# The indent keeps a number clear of the filter button and of the next column.
_FIGURE = {"align": "right", "indent": 2, "valign": "top"}


@dataclass(frozen=True)
class SummarySheet:
    """A sheet with a few figures, and notes below them."""

    title: str
    figures: pd.DataFrame
    notes: Sequence[tuple[str, str]]  # each with its heading


@dataclass(frozen=True)
class SheetStyle:
    """How to style a sheet for people, with filters, fitting widths and a summary after it."""

    name: str
    frozen_columns: int
    units: Mapping[str, str]  # by column: "%" for a share, or else the unit of its sums
    printed_columns: int  # the first so many, as more would make the type too small
    wrapped: Collection[str]  # columns of sentences
    summarise: Callable[[], SummarySheet]  # called once all the rows are written


@contextmanager
def new_workbook(file: BinaryIO) -> Iterator[Any]:
    """Yield an XlsxWriter workbook, and save it to the file afterwards.

    Its rows must be written in order. A full disk raises `OSError`.
    """
    import xlsxwriter

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        book = xlsxwriter.Workbook(
            file, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        )
        try:
            yield book
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
        finally:
            for sheet in book.worksheets():
                with suppress(OSError):
                    sheet.row_data_fh.close()


def write_workbook(
    frames: Iterator[pd.DataFrame], file: BinaryIO, runner: Runner, style: SheetStyle | None
) -> None:
    """Write the frames one below the other on one sheet. With a style, add a sheet of summary."""
    first = next(frames)
    with new_workbook(file) as book:
        sheet = book.add_worksheet(style and style.name)
        written = 1  # rows, with the header
        sheet.freeze_panes(1, style.frozen_columns if style else 0)
        formats = _formats(book, first, style.units) if style else [None] * first.shape[1]
        _write_header(book, sheet, 0, first, formats)
        if style:
            _lay_out_columns(book, sheet, first, style)
        for frame in chain([first], frames):
            if written + len(frame) > _SHEET_ROWS or frame.shape[1] > _SHEET_COLUMNS:
                raise InputError(
                    f"A worksheet holds {figure(_SHEET_ROWS - 1)} rows of "
                    f"{figure(_SHEET_COLUMNS)} columns. Write this table as .csv or .parquet."
                )
            wrapped = [
                position
                for position, name in enumerate(frame.columns)
                if style and name in style.wrapped
            ]
            _write_rows(book, sheet, written, frame, formats, runner, wrapped)
            written += len(frame)
        if style:
            sheet.autofilter(0, 0, written - 1, first.shape[1] - 1)
            sheet.repeat_rows(0)
            _fit_to_paper(sheet)
            sheet.print_area(0, 0, written - 1, style.printed_columns - 1)
            sheet.hide_gridlines(0)
            sheet.set_footer("&C&P / &N")
            _write_summary(book, style.summarise(), style.units, runner)


def _lay_out_columns(book: Any, sheet: Any, frame: pd.DataFrame, style: SheetStyle) -> None:
    """Give each column a width that fits, and let sentences run over a few lines."""
    plain = book.add_format({"valign": "top"})
    wrapping = book.add_format({"valign": "top", "text_wrap": True})
    widths = _widths(frame, style.units)
    for position, (name, width) in enumerate(zip(frame.columns, widths, strict=True)):
        if name in style.wrapped:
            sheet.set_column(position, position, min(width, _SENTENCE_WIDTH), wrapping)
        else:
            sheet.set_column(position, position, width, plain)


def _write_summary(
    book: Any, summary: SummarySheet, units: Mapping[str, str], runner: Runner
) -> None:
    sheet = book.add_worksheet("Summary")
    figures = summary.figures
    sheet.hide_gridlines(2)
    _fit_to_paper(sheet)
    widths = list(_SUMMARY_WIDTHS)
    for position, width in enumerate(_widths(figures, units)):
        widths[position] = max(widths[position], width)
    for position, width in enumerate(widths):
        sheet.set_column(position, position, width)
    sheet.write_string(0, 0, summary.title, book.add_format({"bold": True, "font_size": 14}))
    formats = _formats(book, figures, units)
    _write_header(book, sheet, 2, figures, formats)
    _write_rows(book, sheet, 3, figures, formats, runner)
    bold = book.add_format({"bold": True, "valign": "top"})
    wrapped = book.add_format({"text_wrap": True, "valign": "top"})
    for row, (heading, text) in enumerate(summary.notes, start=4 + len(figures)):
        # Spreadsheets do not fit the height of merged cells.
        sheet.set_row(row, _LINE_HEIGHT * math.ceil(1.1 * len(text) / sum(widths[1:])) + 8)
        sheet.write_string(row, 0, heading, bold)
        sheet.merge_range(row, 1, row, len(widths) - 1, "", wrapped)
        sheet.write_string(row, 1, text, wrapped)


def _fit_to_paper(sheet: Any) -> None:
    """Make a sheet print in landscape, one page wide."""
    sheet.set_landscape()
    sheet.set_margins(0.4, 0.4, 0.5, 0.6)
    sheet.fit_to_pages(1, 0)


def _formats(book: Any, frame: pd.DataFrame, units: Mapping[str, str]) -> list[Any]:
    """Return, for each column, the format of its numbers, or None if it holds text."""

    def format_of(name: str, cells: "pd.Series[Any]") -> Any:
        if name in units:
            return book.add_format(_FIGURE | {"num_format": _number_format(cells, units[name])})
        filled = [cell for cell in cells if cell != ""]
        return book.add_format(_FIGURE) if filled and not any(map(_is_text, filled)) else None

    return [format_of(str(name), cells) for name, cells in frame.iloc[_sample(frame)].items()]


def _is_text(cell: object) -> bool:
    """Return whether a cell is text that must not be written as a number."""
    return isinstance(cell, str) and not _PLAIN_NUMBER.fullmatch(cell)


def _holds_codes(cells: "pd.Series[Any]") -> bool:
    """Return whether a column has codes such as 4.2a or 007, so that its 4.10 is a code too."""
    if not isinstance(cells.dtype, pd.StringDtype):
        return False
    figures = (cell for cell in cells.dropna().unique() if any(map(str.isdigit, cell)))
    return any(_is_text(cell) and _CODE.fullmatch(cell) for cell in figures)


def _number_format(values: Iterable[float], unit: str) -> str:
    """Return Excel's format code for these values in this unit."""
    if unit == "%":
        return f"0.{'0' * percent_decimals(values)}%"
    digits = f"#,##0.{'0' * decimals_for(values, unit)}".rstrip(".")
    literal = '"' + unit.replace('"', "'") + '"'
    if is_currency(unit):
        return f"{literal}{digits};-{literal}{digits}"
    return f"{digits} {literal}" if unit else digits


def _sample(frame: pd.DataFrame) -> slice:
    """Return a slice of evenly spaced rows, few enough to be measured."""
    return slice(None, None, len(frame) // _ROWS_MEASURED + 1)


def _widths(frame: pd.DataFrame, units: Mapping[str, str]) -> Iterator[int]:
    """Yield a width in characters for each column, which fits its cells and its wrapped heading."""
    for name, cells in frame.iloc[_sample(frame)].items():
        unit = units.get(str(name))
        texts = map(str, cells) if unit is None else (f"{value:,.3f}{unit}" for value in cells)
        longest = max(map(len, texts), default=0) + _MARGIN
        heading_lines = textwrap.wrap(str(name), _HEADER_LINE, break_long_words=False)
        heading = max(map(len, heading_lines), default=0)
        yield min(_WIDEST, max(longest, math.ceil(1.1 * heading) + _FILTER_BUTTON))


def _write_header(book: Any, sheet: Any, row: int, frame: pd.DataFrame, formats: list[Any]) -> None:
    for position, name in enumerate(frame.columns):
        style = HEADER_STYLE | _FIGURE if formats[position] else HEADER_STYLE
        sheet.write_string(row, position, name, book.add_format(style | {"text_wrap": True}))


@lru_cache(maxsize=10_000)
def _count_lines(text: str) -> int:
    """Return how many lines a text takes in a column of sentences."""
    return len(textwrap.wrap(text, _SENTENCE_WIDTH)) or 1


def _write_rows(
    book: Any,
    sheet: Any,
    first: int,
    frame: pd.DataFrame,
    formats: list[Any],
    runner: Runner,
    wrapped: Sequence[int] = (),
) -> None:
    """Write a frame's rows, starting at the sheet's row `first`.

    `wrapped` has the positions of the columns of sentences, which set each row's height.
    """
    are_codes = [_holds_codes(cells) for _, cells in frame.items()]

    @cache
    def with_decimals(decimals: int) -> Any:
        return book.add_format(_FIGURE | {"num_format": f"0.{'0' * decimals}"})

    for row, cells in enumerate(frame.itertuples(index=False, name=None), start=first):
        runner.stop_if_cancelled()
        if wrapped:  # not every spreadsheet fits a row's height to its text
            lines = max(_count_lines(cells[position]) for position in wrapped)
            sheet.set_row(row, _LINE_HEIGHT * lines)
        for position, cell in enumerate(cells):
            if _is_text(cell) or (are_codes[position] and isinstance(cell, str)):
                if len(cell) > _CELL_LENGTH:
                    raise InputError(
                        f"Row {figure(row)} has a text too long for a worksheet. Write a .csv file."
                    )
                if cell:
                    sheet.write_string(row, position, cell)
            elif not pd.isna(cell):
                cell_format = formats[position]
                if isinstance(cell, str) and "." in cell and cell.endswith("0"):  # 4.10 is not 4.1
                    cell_format = with_decimals(len(cell.partition(".")[2]))
                sheet.write_number(row, position, float(cell), cell_format)
