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
from csdesk.engine.data.tables.formats.source import Source, find_sheet, report_choice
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
    source: Source, reading: Reading, expected: Sequence[str], runner: Runner
) -> Grid:
    """With no sheet named, the one with the expected columns, or else the fullest."""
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
    cells = (cell for row in rows[:SAMPLE_RECORDS] for cell in row)
    return {label_key(cell) for cell in cells if isinstance(cell, str)}


def _filled(row: list[Any]) -> int:
    return len(row) - row.count("")


def _holds_a_table(rows: Rows) -> bool:
    return sum(_filled(row) > 1 for row in rows) > 2


def _load(
    source: Source, wanted: str | None, runner: Runner
) -> tuple[tuple[str, ...], dict[str, Rows]]:
    """All the sheets' names, and the cells of the wanted or the visible ones."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    file, sheets = _without_far_cells(source.seekable_file(), source.name), {}
    try:
        with CalamineWorkbook.from_filelike(file) as book:
            names = tuple(book.sheet_names)
            visible = [
                each.name
                for each in book.sheets_metadata
                if each.visible == SheetVisibleEnum.Visible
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
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), ()
    rows: Rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in merged:
        if left == right and top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return rows


def _without_far_cells(file: IO[bytes], name: str) -> IO[bytes]:
    """The reader makes room for a sheet's whole extent, so distant cells are moved nearer.

    Writing the archive anew also mends one whose headers disagree.
    """
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            parts = archive.infolist()
            check_bytes(name, sum(each.file_size for each in parts))
            sparse = [each for each in parts if _is_sparse(archive, each)]
            if sparse or any(_has_two_times(file, part) for part in parts):
                file = io.BytesIO()
                with zipfile.ZipFile(file, "w") as copy:
                    for part in parts:
                        own = archive.read(part)
                        copy.writestr(
                            part.filename, _close_gaps(own, name) if part in sparse else own
                        )
    file.seek(0)
    return file


def _has_two_times(file: IO[bytes], part: zipfile.ZipInfo) -> bool:
    """Whether a part's own header disagrees with the archive's list, which the reader refuses."""
    year, month, day, hour, minute, second = part.date_time
    listed = hour << 11 | minute << 5 | second // 2, (year - 1980) << 9 | month << 5 | day
    file.seek(part.header_offset + 10)
    return file.read(4) != struct.pack("<2H", *listed)


def _is_sparse(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> bool:
    if "worksheets" not in part.filename:
        return False
    with archive.open(part) as sheet:
        extent = _EXTENT.search(sheet.read(4000))
    cells = _column_number(extent[1]) * int(extent[2]) if extent else 0
    return cells > max(_SMALL_EXTENT, part.file_size / _BYTES_PER_CELL)


def _close_gaps(sheet: bytes, name: str) -> bytes:
    from xlsxwriter.utility import xl_col_to_name

    def nearer(numbers: Iterable[int], widest: int) -> dict[int, int]:
        used = sorted({0, *numbers})
        return dict(
            zip(used, np.diff(used, prepend=0).clip(0, widest).cumsum().tolist(), strict=True)
        )

    def move(place: re.Match[bytes]) -> bytes:
        letters = xl_col_to_name(columns[_column_number(place[2])] - 1) if place[2] else ""
        return place[1] + f"{letters}{rows[int(place[3])]}".encode()

    places = _PLACE.findall(sheet)
    columns = nearer(map(_column_number, {each[1] for each in places}), _WIDEST_GAPS[0])
    rows = nearer((int(each[2]) for each in places), _WIDEST_GAPS[1])
    check_bytes(name, _BYTES_PER_CELL * max(columns.values()) * max(rows.values()))
    return _PLACE.sub(move, sheet)


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)


def _to_grid(rows: Rows, name: str, reading: Reading, expected: Sequence[str]) -> Grid:
    texts = [list(map(cell_text, row)) for row in rows]
    records = (Record(line, cells) for line, cells in enumerate(texts, start=1))
    sample = list(islice((each for each in records if each.filled), SAMPLE_RECORDS))
    top = find_top(sample, name, reading, expected)
    first = top.record.line - 1 + top.is_header
    with_fractions = {
        at: ColumnType.NUMBER
        for at in range(len(top.header))
        if any(isinstance(row[at], float) and row[at] % 1 for row in rows[first:])
    }
    body = text_frame(texts[first:], len(top.header))
    detected = Reading(header=top.header_line)
    grid = Grid(
        top.header, body, detected, top.findings, declared=with_fractions, titles=top.titles
    )
    return without_blank_columns(tidy_rows(grid, name, reading.keep_all_rows))
