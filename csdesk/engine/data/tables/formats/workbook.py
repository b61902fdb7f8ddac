"""Excel and OpenDocument workbooks."""

import datetime
import re
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import IO, Any

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.data.tables.formats.grid import Grid, text_frame
from csdesk.engine.data.tables.formats.layout import SAMPLE_RECORDS, Record, find_top
from csdesk.engine.data.tables.formats.limits import check_bytes
from csdesk.engine.data.tables.formats.source import Source, find_sheet, report_choice
from csdesk.engine.data.tables.formats.tidying import tidy_rows, without_blank_columns
from csdesk.engine.data.tables.labels import label_key
from csdesk.engine.data.tables.options import ColumnType, Reading

Rows = list[list[Any]]

_EXTENT = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')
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

    file = source.seekable_file()
    sheets = {}
    _check_size(file, source.name)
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
                sheets[name] = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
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


def _check_size(file: IO[bytes], name: str) -> None:
    """The reader makes room for a sheet's whole extent, however few cells it holds."""
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            check_bytes(name, sum(each.file_size for each in archive.infolist()))
            for part in (each for each in archive.namelist() if each.startswith("xl/worksheets/")):
                with archive.open(part) as sheet:
                    check_bytes(name, _BYTES_PER_CELL * _cells_in_extent(sheet.read(4000)))
    file.seek(0)


def _cells_in_extent(head: bytes) -> int:
    if not (extent := _EXTENT.search(head)):
        return 0
    columns = 0
    for letter in extent[1]:
        columns = 26 * columns + letter - ord("A") + 1
    return columns * int(extent[2])


def _to_grid(rows: Rows, name: str, reading: Reading, expected: Sequence[str]) -> Grid:
    texts = [list(map(_text, row)) for row in rows]
    records = (Record(line, cells) for line, cells in enumerate(texts, start=1))
    sample = list(islice((each for each in records if each.filled), SAMPLE_RECORDS))
    top = find_top(sample, name, reading.header, expected)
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


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
