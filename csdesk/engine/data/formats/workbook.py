"""Excel and OpenDocument workbooks."""

import datetime
import re
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import IO, Any

from csdesk.engine.data.formats.grid import Grid, text_frame
from csdesk.engine.data.formats.layout import (
    SAMPLE_RECORDS,
    Record,
    find_top,
    tidy_rows,
    without_blank_columns,
)
from csdesk.engine.data.formats.limits import check_bytes
from csdesk.engine.data.formats.source import Source, find_sheet, report_choice
from csdesk.engine.data.labels import label_key
from csdesk.engine.data.options import ColumnType, Reading
from csdesk.engine.findings import InputError
from csdesk.engine.runner import Runner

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

    def rank(sheet: str) -> tuple[int, int]:
        rows = sheets[sheet]
        words = {
            label_key(cell)
            for row in rows[:SAMPLE_RECORDS]
            for cell in row
            if isinstance(cell, str)
        }
        return len(known & words), sum(len(row) - row.count("") for row in rows)

    tables = [
        name
        for name, rows in sheets.items()
        if sum(len(row) - row.count("") > 1 for row in rows) > 2
    ]
    chosen = max(sheets, key=rank)
    others = [name for name in tables if name != chosen and rank(name)[0] == rank(chosen)[0]]
    grid = _to_grid(sheets[chosen], source.name, reading, expected)
    findings = (report_choice(source.name, [chosen, *others]),) if others else ()
    return replace(
        grid,
        detected=replace(grid.detected, sheet=chosen),
        findings=findings + grid.findings,
        sheets=names,
    )


def _load(
    source: Source, wanted: str | None, runner: Runner
) -> tuple[tuple[str, ...], dict[str, Rows]]:
    """All the sheets' names, and the cells of the wanted or the visible ones."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    file, sheets = source.seekable_file(), {}
    _check_size(file, source.name)
    try:
        with CalamineWorkbook.from_filelike(file) as book:
            names = tuple(book.sheet_names)
            visible = [
                each.name
                for each in book.sheets_metadata
                if each.visible == SheetVisibleEnum.Visible
            ]
            for done, name in enumerate(
                [find_sheet(wanted, names, source.name)] if wanted else visible
            ):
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
                    if extent := _EXTENT.search(sheet.read(4000)):
                        columns = sum(
                            (letter - 64) * 26**at for at, letter in enumerate(extent[1][::-1])
                        )
                        check_bytes(name, _BYTES_PER_CELL * columns * int(extent[2]))
    file.seek(0)


def _to_grid(rows: Rows, name: str, reading: Reading, expected: Sequence[str]) -> Grid:
    texts = [list(map(_text, row)) for row in rows]
    records = (Record(line, cells) for line, cells in enumerate(texts, start=1))
    top = find_top(
        list(islice((each for each in records if each.filled), SAMPLE_RECORDS)),
        name,
        reading.header,
        expected,
    )
    first = top.record.line - 1 + top.is_header
    grid = Grid(
        top.header,
        text_frame(texts[first:], len(top.header)),
        Reading(header=top.header_line),
        top.findings,
        declared={
            at: ColumnType.NUMBER
            for at in range(len(top.header))
            if any(isinstance(row[at], float) and row[at] % 1 for row in rows[first:])
        },
    )
    return without_blank_columns(tidy_rows(grid, name, reading.keep_all_rows))


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
