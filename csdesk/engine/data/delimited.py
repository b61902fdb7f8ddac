"""From delimited text to a header and columns of untouched cell text."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from csdesk.engine.data.text import read_utf8
from csdesk.engine.findings import Finding, InputError, Severity
from csdesk.engine.wording import count, quote

# The comma is last so that it loses ties: it is also a decimal mark.
_SEPARATORS = "\t;|,"
_EXCEL_HINT = re.compile(rb'"?sep=([ -~\t])"?\r?\n', re.IGNORECASE)
_LINE_END = re.compile(rb"\r\n|\r|\n")
_SAMPLE_RECORDS = 200


@dataclass(frozen=True, eq=False)
class Grid:
    header: list[str]
    body: pd.DataFrame  # text, with columns numbered from 0
    separator: str
    findings: list[Finding]


class _Record(NamedTuple):
    line: int  # where it starts, counted from 1
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


class _Layout(NamedTuple):
    separator: str
    header: _Record
    lines_before: int = 0  # in earlier pieces of the file


def read_grid(path: Path) -> Grid:
    text, findings = read_utf8(path)
    return parse_grid(text, quote(path.name), findings)


def parse_grid(text: bytes, name: str, findings: list[Finding]) -> Grid:
    """`name` is what messages call the text, and `findings` what is known about it so far."""
    text, layout = _find_layout(text, name, findings)
    grid = _parse(text, layout, name, findings)
    return _without_blank_columns(grid)


def parse_pieces(blocks: Iterator[bytes], name: str) -> Iterator[tuple[Grid, bool]]:
    """A grid for each block of one text, and whether it is the last.

    A nameless column is kept even if it is empty, since a later piece may fill it.
    """
    findings: list[Finding] = []
    text, layout = _find_layout(next(blocks), name, findings)
    title_line = io.StringIO()
    csv.writer(title_line, delimiter=layout.separator).writerow(layout.header.cells)
    title = title_line.getvalue().encode()
    # Looking a block ahead keeps the last piece from being a lone row of totals.
    waiting = next(blocks, b"")
    for block in blocks:
        end = _start_of_last_record(text, layout.separator, name)
        whole, rest = text[:end], text[end:]
        grid = _parse(whole, layout, name, findings)
        if not grid.body.empty:
            yield grid, False
            lines = layout.lines_before + _count_lines(whole) - _count_lines(title)
            layout = _Layout(layout.separator, _Record(1, layout.header.cells), lines)
            text, findings = title + rest, []
        text, waiting = text + waiting, block
    yield _parse(text + waiting, layout, name, findings), True


def _count_lines(text: bytes) -> int:
    return text.count(b"\n") + text.count(b"\r") - text.count(b"\r\n")


def _start_of_last_record(text: bytes, separator: str, name: str) -> int:
    """That record may be cut short."""
    if b'"' not in text:
        return max(text.rfind(b"\n"), text.rfind(b"\r", 0, -1)) + 1  # a last \r may be half a pair
    (last,) = deque(_records(text, separator, name, strict=False), maxlen=1)
    return _start_of_line(text, last.line)


def _start_of_line(text: bytes, line: int) -> int:
    return max((end.end() for end in islice(_LINE_END.finditer(text), line - 1)), default=0)


def _find_layout(text: bytes, name: str, findings: list[Finding]) -> tuple[bytes, _Layout]:
    if hint := _EXCEL_HINT.match(text):
        separator, text = hint[1].decode(), b"\n" + text[hint.end() :]
    else:
        separator = max(_SEPARATORS, key=lambda mark: _regularity(_sample(text, mark, name)))

    sample = _sample(text, separator, name)
    if not sample:
        raise InputError(f"{name} is empty.")
    header = _find_header(sample)
    if titles := sample.index(header):
        message = f"Skipped {count(titles, 'title line')} above the header of {name}."
        findings.append(Finding("title_rows", Severity.NOTE, message))
    return text, _Layout(separator, header)


def _parse(text: bytes, layout: _Layout, name: str, findings: list[Finding]) -> Grid:
    body = _parse_regular(text, layout.separator, layout.header)
    if body is None:
        body = _parse_irregular(text, layout, name, findings)
    blank_rows = body.index
    for position in range(body.shape[1]):
        blank_rows = blank_rows[body.loc[blank_rows, position].str.strip() == ""]
    if len(blank_rows):
        body = body.drop(index=blank_rows).reset_index(drop=True)
    return Grid([title.strip() for title in layout.header.cells], body, layout.separator, findings)


def _records(
    text: bytes, separator: str, name: str, *, strict: bool, lines_before: int = 0
) -> Iterator[_Record]:
    """The records that hold anything. If strict, a quotation mark left open is an error."""
    lines = io.TextIOWrapper(io.BytesIO(text), encoding="utf-8", newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = lines_before + 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield _Record(line, cells)
            line = lines_before + reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"Line {line:,} of {name} has a quotation mark that is not closed properly, "
            "or a cell that is far too long."
        ) from None


def _sample(text: bytes, separator: str, name: str) -> list[_Record]:
    return list(islice(_records(text, separator, name, strict=False), _SAMPLE_RECORDS))


def _regularity(sample: list[_Record]) -> float:
    """The share of records that a separator cuts into the same number of cells."""
    widths = Counter(len(record.cells) for record in sample if len(record.cells) > 1)
    return max(widths.values()) / len(sample) if widths else 0.0


def _find_header(sample: list[_Record]) -> _Record:
    """The first record that is nearly as full as a typical one; titles fill a cell or two."""
    typical = sorted(record.filled for record in sample)[len(sample) // 2]
    return next(record for record in sample if record.filled > typical / 2)


def _parse_regular(text: bytes, separator: str, header: _Record) -> pd.DataFrame | None:
    """The fast way, for text in which every record is as wide as the header."""
    # Arrow lets an open quotation mark swallow the rest, and misses one that follows a space.
    if text.count(b'"') % 2 or f'{separator} "'.encode() in text:
        return None
    start = _start_of_line(text, header.line)
    names = [str(position) for position in range(len(header.cells))]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(text)[start:]),
            pyarrow.csv.ReadOptions(column_names=names),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid:
        return None
    body: pd.DataFrame = table.slice(1).to_pandas()
    return body.set_axis(range(len(names)), axis="columns")


def _parse_irregular(
    text: bytes, layout: _Layout, name: str, findings: list[Finding]
) -> pd.DataFrame:
    separator, header, lines_before = layout
    width = len(header.cells)
    named = max(position for position, cell in enumerate(header.cells, start=1) if cell.strip())
    rows, short_lines = [], []
    for line, cells in _records(text, separator, name, strict=True, lines_before=lines_before):
        if line <= lines_before + header.line:
            continue
        if any(map(str.strip, cells[width:])):
            raise InputError(
                f"Line {line:,} of {name} has {len(cells)} cells, but the header has {width}. "
                f"A cell that holds {quote(separator)} must be in quotation marks."
            )
        if len(cells) < named:
            short_lines.append(line)
        rows.append(cells[:width] + [""] * (width - len(cells)))
    if short_lines:
        message = (
            f"{name} has {count(len(short_lines), 'line')} with fewer cells than the header, "
            f"first line {short_lines[0]:,}. The last cells were taken as missing."
        )
        findings.append(Finding("short_rows", Severity.WARNING, message))
    return pd.DataFrame(rows, columns=range(width), dtype="str")


def _without_blank_columns(grid: Grid) -> Grid:
    """Drop the nameless empty columns that spreadsheets leave around a table."""
    kept = [
        position
        for position, title in enumerate(grid.header)
        if title or (grid.body[position].str.strip() != "").any()
    ]
    body = grid.body[kept].set_axis(range(len(kept)), axis="columns")
    return Grid([grid.header[position] for position in kept], body, grid.separator, grid.findings)
