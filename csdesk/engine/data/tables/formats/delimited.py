"""From delimited text to a header and columns of untouched cell text."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from csdesk.engine.base.findings import Finding, InputError, Severity
from csdesk.engine.base.runner import Runner, row_blocks
from csdesk.engine.base.wording import count, figure, quote
from csdesk.engine.data.tables.formats.grid import Grid, text_frame
from csdesk.engine.data.tables.formats.layout import SAMPLE_RECORDS, Record, Top, find_top
from csdesk.engine.data.tables.formats.limits import LONGEST_CELL
from csdesk.engine.data.tables.formats.tidying import is_note, tidy_rows, without_blank_columns
from csdesk.engine.data.tables.options import DETECT, Reading

# The comma is last so that it loses ties: it is also a decimal mark.
_SEPARATORS = "\t;|,"
_RARE_SEPARATORS = "~^: "
_EXCEL_HINT = re.compile(rb'"?sep=([ !#-~\t])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_ESCAPED_QUOTE = re.compile(rb'\\"(?:[^,;\t|\r\n"]|"(?:[,;\t|\r\n]|$))')
_DOUBLED_QUOTE = re.compile(rb'(?<![\\,;\t|\r\n"])""|(?<!\\)""[^,;\t|\r\n]')
_LINE_END = re.compile(rb"\r\n|\r|\n")
_SAMPLE_BYTES = 4_000_000
_RECORDS_AT_ONCE = 20_000
_ARROW_BLOCK = 4_000_000


class _Layout(NamedTuple):
    """A text's name for messages, its separator, and where its table starts."""

    name: str
    separator: str
    top: Top
    lines_before: int = 0  # in earlier pieces of the file


def parse_grid(
    text: bytes,
    name: str,
    reading: Reading = DETECT,
    expected: Sequence[str] = (),
    runner: Runner | None = None,
) -> Grid:
    """Parse delimited UTF-8 text into a grid, without blank rows and columns.

    `name` is what messages call the text, and `expected` are the names to look for in its header.
    """
    text, layout = _find_layout(_with_doubled_quotes(text), name, reading, expected)
    grid = _parse(text, layout, runner or Runner())
    return without_blank_columns(tidy_rows(grid, name, reading.keep_all_rows))


def parse_pieces(
    blocks: Iterator[bytes], name: str, reading: Reading, expected: Sequence[str], runner: Runner
) -> Iterator[tuple[Grid, bool]]:
    """Yield grids of whole records from the blocks of one text, each with whether it is the last.

    A nameless column is kept even if it is empty, since a later piece may fill it.
    """
    blocks = map(_with_doubled_quotes, blocks)
    text, layout = _find_layout(next(blocks), name, reading, expected)
    title_line = io.StringIO()
    top = layout.top
    if top.is_header:
        csv.writer(title_line, delimiter=layout.separator).writerow(top.record.cells)
    title = title_line.getvalue().encode()
    # Looking a block ahead keeps the last piece from being a lone row of totals.
    waiting = next(blocks, b"")
    for block in blocks:
        end = _start_of_last_record(text, layout)
        whole = text[:end]
        rest = text[end:]
        grid = tidy_rows(_parse(whole, layout, runner), name, reading.keep_all_rows, is_last=False)
        if not grid.body.empty:
            yield grid, False
            lines = layout.lines_before + _count_lines(whole) - _count_lines(title)
            new_top = Top(Record(1, top.record.cells), top.is_header)
            layout = layout._replace(top=new_top, lines_before=lines)
            text = title + rest
        text += waiting
        waiting = block
    yield tidy_rows(_parse(text + waiting, layout, runner), name, reading.keep_all_rows), True


def _count_lines(text: bytes) -> int:
    return text.count(b"\n") + text.count(b"\r") - text.count(b"\r\n")


def _start_of_last_record(text: bytes, layout: _Layout) -> int:
    """Return the offset in bytes of the last record, which may be cut short."""
    if b'"' not in text:
        return max(text.rfind(b"\n"), text.rfind(b"\r", 0, -1)) + 1  # a last \r may be half a pair
    (last,) = deque(_records(text, layout.separator, layout.name, strict=False), maxlen=1)
    return _start_of_line(text, last.line)


def _start_of_line(text: bytes, line: int) -> int:
    """Return the offset in bytes of a line, which is counted from 1."""
    return max((end.end() for end in islice(_LINE_END.finditer(text), line - 1)), default=0)


def _find_layout(
    text: bytes, name: str, reading: Reading, expected: Sequence[str]
) -> tuple[bytes, _Layout]:
    """Find the separator and the header. Return the text without Excel's sep=, and its layout."""
    separator = reading.separator
    if hint := _EXCEL_HINT.match(text):
        separator = separator or hint[1].decode()
        text = text[hint.end() :]
    head = text[:_SAMPLE_BYTES].decode(errors="ignore").encode()

    def sample(mark: str) -> list[Record]:
        records = list(islice(_records(head, mark, name, strict=False), SAMPLE_RECORDS))
        is_cut_short = len(text) > _SAMPLE_BYTES and 1 < len(records) < SAMPLE_RECORDS
        return records[:-1] if is_cut_short else records

    def regularity(mark: str) -> float:
        try:
            return _regularity(sample(mark))
        except InputError:  # read with the wrong separator, a quotation mark can seem open
            return 0.0

    if separator is None:
        scores = {mark: regularity(mark) for mark in _SEPARATORS}
        if max(scores.values()) < 0.5:
            scores |= {
                mark: 0.9
                for mark in _RARE_SEPARATORS
                if regularity(mark) > 0.99 and len(sample(mark)) > 1
            }
        separator = max(scores, key=scores.__getitem__) if any(scores.values()) else ","
    records = sample(separator)
    if (
        (separator in " \t" or text.startswith(b'"'))
        and not reading.has_wide_rows
        and _has_row_names(records)
    ):
        records[0].cells.insert(0, "row id")
    top = find_top(records, name, reading, expected)
    if reading.has_wide_rows:
        widest = max(len(record.cells) for record in records)
        top.record.cells.extend([""] * (widest - len(top.record.cells)))
    return text, _Layout(name, separator, top)


def _has_row_names(records: list[Record]) -> bool:
    """Return whether each row starts with a name that has no column in the header, as R writes."""
    rows = [record.cells for record in records[1:]]
    is_one_more = len(rows) > 1 and {len(row) for row in rows} == {len(records[0].cells) + 1}
    return (
        is_one_more
        and any(row[-1].strip() for row in rows)
        and len({row[0] for row in rows}) == len(rows)
    )


def _with_doubled_quotes(text: bytes) -> bytes:
    """Turn escaped quotation marks into doubled ones, if the text escapes them throughout.

    Spark and MySQL put a backslash before a quotation mark, where CSV doubles it.
    """
    if (
        _occurrences(b'\\"', text)
        and _ESCAPED_QUOTE.search(text)
        and not _DOUBLED_QUOTE.search(text)
    ):
        return re.sub(rb'\\([\\"])', lambda found: found[1].replace(b'"', b'""'), text)
    return text


def _regularity(sample: list[Record]) -> float:
    """Return the share of records that have the commonest number of cells, if that is above one.

    A stray quotation mark lowers it slightly, so that a separator that cuts cleanly wins a tie.
    """
    widths = Counter(len(record.cells) for record in sample if len(record.cells) > 1)
    if not widths:
        return 0.0
    stray_quotes = sum(cell.count('"') == 1 for record in sample for cell in record.cells)
    if _has_row_names(sample) and len(sample[0].cells) > 1:
        share = 1.0
    else:
        share = max(widths.values()) / len(sample)
    return share - min(stray_quotes, 1) * 1e-3


def _parse(text: bytes, layout: _Layout, runner: Runner) -> Grid:
    """Parse a text of known layout into a grid, with a warning if some lines are short."""
    body = _parse_regular(text, layout)
    findings = layout.top.findings
    if body is None:
        body, short_lines = _parse_irregular(text, layout, runner)
        if short_lines:
            message = (
                f"{layout.name} has {count(len(short_lines), 'line')} with fewer cells than the "
                f"header, first line {figure(short_lines[0])}. The last cells were taken as "
                "missing."
            )
            findings += (Finding("short_rows", Severity.WARNING, message),)
    detected = replace(DETECT, separator=layout.separator, header=layout.top.header_line)
    return Grid(layout.top.header, body, detected, findings, titles=layout.top.titles)


def _records(
    text: bytes, separator: str, name: str, *, strict: bool, lines_before: int = 0
) -> Iterator[Record]:
    """Yield the records that hold anything. If strict, a quotation mark left open is an error."""
    lines = io.TextIOWrapper(io.BytesIO(text), encoding="utf-8", newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = lines_before + 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield Record(line, cells)
            line = lines_before + reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"Line {figure(line)} of {name} has a quotation mark that is not closed properly, "
            f"or a cell of over {figure(LONGEST_CELL)} characters."
        ) from None


def _parse_regular(text: bytes, layout: _Layout) -> pd.DataFrame | None:
    """Parse the rows quickly with Arrow, or return None if they are ragged or oddly quoted.

    Text that is separated by spaces gives None too.
    """
    separator = layout.separator
    top = layout.top
    quotes = _occurrences(b'"', text)
    has_quotes = quotes > 0
    # Arrow lets an open quotation mark swallow the rest, and misses one that follows a space.
    has_odd_quotes = has_quotes and (quotes % 2 or _occurrences(f'{separator} "'.encode(), text))
    if separator == " " or has_odd_quotes:
        return None
    names = [str(position) for position in range(len(top.record.cells))]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(text)[_start_of_line(text, top.record.line) :]),
            pyarrow.csv.ReadOptions(column_names=names, block_size=_ARROW_BLOCK),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=has_quotes),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        return None
    body: pd.DataFrame = table.slice(int(top.is_header)).to_pandas()
    return body.set_axis(range(len(names)), axis="columns")


def _occurrences(mark: bytes, text: bytes) -> int:
    """Count a mark in a text, block by block, since one long search would hold up other threads."""
    blocks = row_blocks(len(text), _ARROW_BLOCK)
    spans = ((block.start, block.stop + len(mark) - 1) for block in blocks)
    return sum(text.count(mark, *span) for span in spans if text.find(mark, *span) >= 0)


def _parse_irregular(
    text: bytes, layout: _Layout, runner: Runner
) -> tuple[pd.DataFrame, list[int]]:
    """Parse ragged rows, and also return the numbers of the short lines."""
    name, separator, top, lines_before = layout
    width = len(top.record.cells)
    first_line = lines_before + top.record.line + top.is_header
    named_width = max(
        position for position, cell in enumerate(top.record.cells, start=1) if cell.strip()
    )
    records = (
        record
        for record in _records(text, separator, name, strict=True, lines_before=lines_before)
        if record.line >= first_line
    )
    frames = [text_frame([], width)]
    short_lines = []
    while batch := list(islice(records, _RECORDS_AT_ONCE)):
        runner.stop_if_cancelled()
        for line, cells in batch:
            if any(map(str.strip, cells[width:])):
                raise InputError(
                    f"Line {figure(line)} of {name} has {len(cells)} cells, but the header has "
                    f"{width}. A cell that holds {quote(separator)} must be in quotation marks. "
                    "Or set the separator or the header line (--separator, --header)."
                )
            if len(cells) < named_width and not is_note("".join(cells), len(cells)):
                short_lines.append(line)
            cells[:] = cells[:width] + [""] * (width - len(cells))
        frames.append(text_frame([record.cells for record in batch], width))
    return pd.concat(frames, ignore_index=True), short_lines
