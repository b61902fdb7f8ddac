"""Excel and OpenDocument workbooks."""

import io
import re
import struct
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce
from itertools import islice
from typing import IO, Any

import numpy as np

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.data.tables.formats.grid import Grid, cell_text, text_frame
from csdesk.engine.data.tables.formats.layout import SAMPLE_RECORDS, Record, find_top
from csdesk.engine.data.tables.formats.limits import check_bytes
from csdesk.engine.data.tables.formats.source import OpenFile, find_sheet, report_choice
from csdesk.engine.data.tables.formats.tidying import tidy_rows, without_blank_columns
from csdesk.engine.data.tables.labels import label_key
from csdesk.engine.data.tables.options import ColumnType, Reading

Rows = list[list[Any]]

_EXTENT = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')
_PLACE = re.compile(rb'(<(?:row|c)\b[^>]*?\br=")([A-Z]*)(\d+)')
_WIDEST_GAPS = 20, 200  # in columns and rows. No table has wider ones inside it
_SMALL_EXTENT = 1_000_000
_BYTES_PER_CELL = 16


def read_workbook(
    source: OpenFile, reading: Reading, expected: Sequence[str], runner: Runner
) -> Grid:
    """Read one sheet of a workbook into a grid.

    With no sheet named, it takes the one with the most expected columns, or else the fullest.
    """
    wanted = None if len(source.members) > 1 else reading.sheet
    names, sheets = _load(source, wanted, runner)
    known = set(map(label_key, expected))

    names_found = {name: len(known & _words(rows)) for name, rows in sheets.items()}
    chosen = max(sheets, key=lambda name: (names_found[name], sum(map(_filled, sheets[name]))))
    others = [
        name
        for name, rows in sheets.items()
        if name != chosen and names_found[name] == names_found[chosen] and _holds_a_table(rows)
    ]
    grid = _to_grid(sheets[chosen], source.name, reading, expected)
    findings = (report_choice(source.name, [chosen, *others]),) if others else ()
    return replace(
        grid,
        detected=replace(grid.detected, sheet=chosen),
        findings=findings + grid.findings,
        sheets=names,
    )


def _words(rows: Rows) -> set[str]:
    """Return the keys of all the texts in a sheet's first rows."""
    cells = (cell for row in rows[:SAMPLE_RECORDS] for cell in row)
    return {label_key(cell) for cell in cells if isinstance(cell, str)}


def _filled(row: list[Any]) -> int:
    """Count the cells of a row that are not empty."""
    return len(row) - row.count("")


def _holds_a_table(rows: Rows) -> bool:
    """Return whether at least three rows fill more than one cell."""
    return sum(_filled(row) > 1 for row in rows) > 2


def _load(
    source: OpenFile, wanted: str | None, runner: Runner
) -> tuple[tuple[str, ...], dict[str, Rows]]:
    """Return all the sheets' names, and by name the cells of the wanted or the visible ones."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    file = _without_far_cells(source.seekable_file(), source.name)
    sheets = {}
    try:
        with CalamineWorkbook.from_filelike(file) as book:
            names = tuple(book.sheet_names)
            visible = [
                sheet.name
                for sheet in book.sheets_metadata
                if sheet.visible == SheetVisibleEnum.Visible
            ]
            to_read = [find_sheet(wanted, names, source.name)] if wanted else visible
            for done, name in enumerate(to_read):
                runner.report(f"Reading {source.name}", done / len(names))
                sheets[name] = _cells(book, name)
    except BaseException as error:
        # A panic in the reader's Rust code arrives as a class that cannot be imported.
        if not isinstance(error, CalamineError) and type(error).__name__ != "PanicException":
            raise
        raise InputError(
            f"{source.name} is no workbook, or is damaged, or has a password."
        ) from None
    if not sheets:
        raise InputError(f"{source.name} is empty.")
    return names, sheets


def _cells(book: Any, name: str) -> Rows:
    """Return a sheet's cells. A value that is merged down belongs to each of its rows."""
    from python_calamine import MergedCellsNotSupported

    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges or ()
    except MergedCellsNotSupported:  # in OpenDocument
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        merged = ()
    rows: Rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in merged:
        if left == right and top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return rows


def _without_far_cells(file: IO[bytes], name: str) -> IO[bytes]:
    """Return the workbook, or a copy of it in which distant cells are moved nearer.

    The reader makes room for a sheet's whole extent. Writing the archive anew also mends one whose
    headers disagree.
    """
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            parts = archive.infolist()
            check_bytes(name, sum(part.file_size for part in parts))
            sparse = [part for part in parts if _is_sparse(archive, part)]
            if sparse or any(_has_two_times(file, part) for part in parts):
                file = io.BytesIO()
                with zipfile.ZipFile(file, "w") as copy:
                    for part in parts:
                        content = archive.read(part)
                        if part in sparse:
                            content = _close_gaps(content, name)
                        copy.writestr(part.filename, content)
    file.seek(0)
    return file


def _has_two_times(file: IO[bytes], part: zipfile.ZipInfo) -> bool:
    """Return whether a part's header and the archive's list give it different times.

    The reader refuses such an archive.
    """
    year, month, day, hour, minute, second = part.date_time
    dos_time = hour << 11 | minute << 5 | second // 2
    dos_date = (year - 1980) << 9 | month << 5 | day
    file.seek(part.header_offset + 10)
    return file.read(4) != struct.pack("<2H", dos_time, dos_date)


def _is_sparse(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> bool:
    """Return whether a part is a sheet whose extent is far larger than its content can fill."""
    if "worksheets" not in part.filename:
        return False
    with archive.open(part) as sheet:
        extent = _EXTENT.search(sheet.read(4000))
    cells = _column_number(extent[1]) * int(extent[2]) if extent else 0
    return cells > max(_SMALL_EXTENT, part.file_size / _BYTES_PER_CELL)


def _close_gaps(sheet: bytes, name: str) -> bytes:
    """Rewrite a sheet's XML so that no gap between rows or columns exceeds `_WIDEST_GAPS`."""
    from xlsxwriter.utility import xl_col_to_name

    def nearer(numbers: Iterable[int], widest: int) -> dict[int, int]:
        used = sorted({0, *numbers})
        gaps = np.diff(used, prepend=0).clip(0, widest)
        return dict(zip(used, gaps.cumsum().tolist(), strict=True))

    def move(place: re.Match[bytes]) -> bytes:
        letters = xl_col_to_name(columns[_column_number(place[2])] - 1) if place[2] else ""
        return place[1] + f"{letters}{rows[int(place[3])]}".encode()

    places = _PLACE.findall(sheet)
    columns = nearer(map(_column_number, {place[1] for place in places}), _WIDEST_GAPS[0])
    rows = nearer((int(place[2]) for place in places), _WIDEST_GAPS[1])
    check_bytes(name, _BYTES_PER_CELL * max(columns.values()) * max(rows.values()))
    return _PLACE.sub(move, sheet)


def _column_number(letters: bytes) -> int:
    """Return the number of a column from its letters, with 1 for A."""
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)


def _to_grid(rows: Rows, name: str, reading: Reading, expected: Sequence[str]) -> Grid:
    """Make a grid of a sheet's cells. Columns that hold fractions are declared as numbers."""
    texts = [list(map(cell_text, row)) for row in rows]
    records = (Record(line, cells) for line, cells in enumerate(texts, start=1))
    sample = list(islice((record for record in records if record.filled), SAMPLE_RECORDS))
    top = find_top(sample, name, reading, expected)
    first = top.record.line - 1 + top.is_header
    with_fractions = {
        position: ColumnType.NUMBER
        for position in range(len(top.header))
        if any(isinstance(row[position], float) and row[position] % 1 for row in rows[first:])
    }
    body = text_frame(texts[first:], len(top.header))
    detected = Reading(header=top.header_line)
    grid = Grid(
        top.header, body, detected, top.findings, declared=with_fractions, titles=top.titles
    )
    return without_blank_columns(tidy_rows(grid, name, reading.keep_all_rows))
