"""Finding where a table starts under its titles, and whether it has a header."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from csdesk.engine.base.findings import Finding, InputError, Severity
from csdesk.engine.base.wording import count, figure
from csdesk.engine.data.tables.formats.limits import check_shape
from csdesk.engine.data.tables.labels import is_gap, label_key
from csdesk.engine.data.tables.options import NO_HEADER

SAMPLE_RECORDS = 200

_FIGURE = re.compile(
    r"[\W_]*(?:[^\W\d]{1,3} )?\d[\d\W]*(?:[eE][+-]?\d+|T[\d\W]+Z?| [^\W\d]{1,3}\W*)?"
)
_MOST_TITLES = 10


class Record(NamedTuple):
    line: int  # where it starts, counted from 1
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


class Top(NamedTuple):
    """The table's first record."""

    record: Record
    is_header: bool
    findings: tuple[Finding, ...] = ()
    titles: str = ""

    @property
    def header(self) -> list[str]:
        return [cell.strip() if self.is_header else "" for cell in self.record.cells]

    @property
    def header_line(self) -> int:
        return self.record.line if self.is_header else NO_HEADER


def find_top(sample: list[Record], name: str, line: int | None, expected: Sequence[str]) -> Top:
    """The sample has the first records that hold anything. `expected` are names to look for."""
    if not sample:
        raise InputError(f"{name} is empty.")
    check_shape(name, columns=max(len(each.cells) for each in sample))
    if line:
        if not (found := [each for each in sample if each.line == line]):
            raise InputError(
                f"Line {figure(line)} of {name} is empty or too far down to be the header."
            )
        return Top(found[0], True)

    named = _find_names(sample, expected) if line is None else None
    first = _skip_titles(sample) if named is None else named
    findings = []
    if first:
        message = f"Skipped {count(first, 'title line')} above the table in {name}."
        findings.append(Finding("title_rows", Severity.NOTE, message))
    is_header = line is None
    if is_header and named is None and _lacks_header(sample[first:], expected):
        message = (
            f"{name} seems to have no header, so its first line was read as data and its columns "
            "were numbered. If that is wrong, set the header line (--header)."
        )
        findings.append(Finding("no_header", Severity.WARNING, message))
        is_header = False
    titles = " ".join(cell for each in sample[:first] for cell in each.cells)
    return Top(sample[first], is_header, tuple(findings), titles)


def _is_figure(cell: str) -> bool:
    """Roughly, a number or a date in any spelling."""
    return len(cell) < 50 and bool(_FIGURE.fullmatch(cell.strip()))


def _find_names(sample: list[Record], expected: Sequence[str]) -> int | None:
    """The record with the most of the expected names, if that is over half of them."""
    known = set(map(label_key, expected))
    found = [len(known & set(map(label_key, each.cells))) for each in sample]
    return found.index(max(found)) if 2 * max(found) > len(known) else None


def _lacks_header(records: list[Record], expected: Sequence[str]) -> bool:
    if expected:  # numbered names show that the training file had none
        return all(re.fullmatch(r"column_\d+", each) for each in expected)
    return _looks_like_data(records[0], records[1:])


def _skip_titles(sample: list[Record]) -> int:
    """Titles fill a cell or two, or else are followed by a fuller line of words."""
    typical = sorted(each.filled for each in sample)[len(sample) // 2]
    width = sorted(len(each.cells) for each in sample)[len(sample) // 2]
    first = next(at for at, each in enumerate(sample) if each.filled > typical / 2)
    if 2 * sum(any(map(_is_figure, each.cells)) for each in sample) < len(sample):
        return first
    for at, each in enumerate(sample[first:-1], start=first):
        is_words = not any(
            _is_figure(cell) or (cell.strip() and is_gap(cell)) for cell in each.cells
        )
        if is_words and each.filled >= typical and len(each.cells) >= width - 1:
            return at if _are_titles(sample[first:at], each) else first
    return first


def _are_titles(above: list[Record], header: Record) -> bool:
    return all(each.filled < header.filled for each in above) and len(above) <= _MOST_TITLES


def _looks_like_data(first: Record, rest: list[Record]) -> bool:
    """Each column votes on whether its first cell is like the others."""
    cells = [cell.strip() for cell in first.cells]
    votes = 0
    whole = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 5]
    counts_up = all(after == before + 1 for before, after in pairwise(whole))
    are_years = bool(whole) and whole[0] >= 1900
    are_titles = counts_up and len(whole) >= (2 if are_years else 3)  # or they are positions
    for at, cell in enumerate(cells):
        below = [
            each.cells[at].strip()
            for each in rest
            if at < len(each.cells) and each.cells != first.cells
        ]
        below = [each for each in below if not is_gap(each)]
        if is_gap(cell) or not below:
            continue
        if 2 * sum(map(_is_figure, below)) > len(below):
            votes += (not are_titles) if _is_figure(cell) else -len(cells)
        elif len(set(below)) <= len(below) / 2:
            votes += 1 if cell in below else -1
    return votes > 0
