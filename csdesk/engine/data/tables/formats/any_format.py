"""A grid from whatever the user opens, whole or in pieces."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from csdesk.engine.base.findings import Finding, Severity
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import quote
from csdesk.engine.data.tables.formats.arff import is_arff, parse_arff
from csdesk.engine.data.tables.formats.delimited import parse_grid, parse_pieces
from csdesk.engine.data.tables.formats.grid import Grid
from csdesk.engine.data.tables.formats.limits import check_shape
from csdesk.engine.data.tables.formats.parquet import parquet_bytes, parquet_pieces, read_parquet
from csdesk.engine.data.tables.formats.source import (
    Format,
    OpenFile,
    Pasted,
    open_source,
    report_choice,
)
from csdesk.engine.data.tables.formats.statistics_packages import read_statistics_file
from csdesk.engine.data.tables.formats.text import Decoder
from csdesk.engine.data.tables.formats.workbook import read_workbook
from csdesk.engine.data.tables.labels import label_key
from csdesk.engine.data.tables.options import Reading
from csdesk.engine.data.tables.table import ColumnSpec


def read_grid(
    origin: Path | Pasted,
    reading: Reading,
    expected: Sequence[str],
    runner: Runner,
    like: Sequence[ColumnSpec] = (),
) -> Grid:
    """Read a whole file of any format into a grid.

    `expected` are names to look for in its header, and `like` are the columns of training.
    """
    with open_source(origin, reading.sheet) as source:
        if source.format is Format.WORKBOOK:
            grid = read_workbook(source, reading, expected, runner)
        elif source.format is Format.PARQUET:
            grid = read_parquet(source)
        elif source.format is not Format.TEXT:
            types = {label_key(spec.name): spec.type for spec in like}
            grid = read_statistics_file(source, reading.encoding, types)
        else:
            decoder = Decoder(source, reading.encoding, runner, _code_page(like))
            text = decoder.read()
            if is_arff(text):
                grid = parse_arff(text, source.name, runner)
            else:
                grid = parse_grid(text, source.name, reading, expected, runner)
            grid = _note_encoding(grid, decoder)
        check_shape(source.name, rows=len(grid.body))
        grid = _split_lines(grid, source.name, reading, expected, runner)
        return _note_member(grid, source, reading)


def read_grid_pieces(
    path: Path, size: int, reading: Reading, like: Sequence[ColumnSpec], runner: Runner
) -> Iterator[tuple[Grid, bool]]:
    """Yield grids from about `size` bytes each, with whether a row of totals might end the grid.

    The file must be one that `has_pieces`.
    """
    with open_source(path, reading.sheet) as source:
        if source.format is Format.PARQUET:
            for grid, done in parquet_pieces(source, size):
                runner.report(f"Reading {source.name}", done)
                yield _note_member(grid, source, reading), False
            return
        decoder = Decoder(source, reading.encoding, runner, _code_page(like))
        blocks = decoder.blocks(size)
        expected = [spec.name for spec in like]
        for grid, is_last in parse_pieces(blocks, source.name, reading, expected, runner):
            yield _note_member(_note_encoding(grid, decoder), source, reading), is_last


def has_pieces(path: Path, size: int, reading: Reading) -> bool:
    """Return whether a file unpacks to over `size` bytes and can be read piece by piece."""
    if not path.is_file():  # a pipe can be read only once
        return False
    with open_source(path, reading.sheet) as source:
        if source.format is not Format.TEXT:
            return source.format is Format.PARQUET and parquet_bytes(source) > size
        head = source.file.read(size + 1)
        return len(head) > size and not is_arff(head)


def _code_page(like: Sequence[ColumnSpec]) -> str:
    """Return the code page of the training file, or "" if it had none."""
    return next((spec.code_page for spec in like if spec.code_page), "")


def _split_lines(
    grid: Grid, name: str, reading: Reading, expected: Sequence[str], runner: Runner
) -> Grid:
    """Split a grid's only column if it holds whole lines of a CSV file, or else return the grid.

    A spreadsheet that expected another separator puts each line in one cell.
    """
    if len(grid.header) != 1 or not re.search("[,;|\t]", grid.header[0]) or grid.body.empty:
        return grid
    if reading.separator and grid.separator:
        return grid
    text = "\n".join([*grid.header, *grid.body[0]]).encode()
    lines = parse_grid(text, name, replace(reading, header=None), expected, runner)
    if len(lines.header) == 1 or any(finding.code == "short_rows" for finding in lines.findings):
        return grid
    message = (
        f"{name} has whole lines in one column. They were split at each "
        f"{quote(lines.separator or '')}."
    )
    findings = (*grid.findings, Finding("split_lines", Severity.NOTE, message), *lines.findings)
    detected = replace(grid.detected, separator=lines.separator)
    return replace(lines, detected=detected, findings=findings, sheets=grid.sheets)


def _note_encoding(grid: Grid, decoder: Decoder) -> Grid:
    """Add the decoder's encoding and findings to a grid."""
    detected = replace(grid.detected, encoding=decoder.encoding)
    return replace(grid, detected=detected, findings=(*decoder.findings, *grid.findings))


def _note_member(grid: Grid, source: OpenFile, reading: Reading) -> Grid:
    """Record which of an archive's several files was read, with a warning unless it was chosen."""
    if len(source.members) < 2:
        return grid
    findings = () if reading.sheet else (report_choice(source.name, source.members),)
    detected = replace(grid.detected, sheet=source.members[0])
    return replace(
        grid, detected=detected, findings=findings + grid.findings, sheets=source.members
    )
