"""Finding where a table starts under its titles, and whether it has a header."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from csdesk.engine.base.findings import Finding, InputError, Severity
from csdesk.engine.base.wording import count, figure, quote
from csdesk.engine.data.tables.formats.limits import check_shape
from csdesk.engine.data.tables.labels import is_gap, label_key
from csdesk.engine.data.tables.options import NO_HEADER, Reading

SAMPLE_RECORDS = 200

_FIGURE = re.compile(
    r"[\W_]*(?:[^\W\d]{1,3} )?\d[\d\W]*(?:[eE][+-]?\d+|T[\d\W]+Z?| [^\W\d]{1,3}\W*)?"
)
_MOST_TITLES = 10
_MOST_HEADINGS = 4
_RULE = re.compile(r"[\s|+:]*[-=_─]{2,}[-=_─\s|+:]*")


class Record(NamedTuple):
    """One row of a file, which may run over several lines."""

    line: int  # where it starts, counted from 1
    cells: list[str]

    @property
    def filled(self) -> int:
        """Return how many cells are not blank."""
        return sum(bool(cell.strip()) for cell in self.cells)


class Top(NamedTuple):
    """Where a table starts, and whether that record is a header.

    For a heading of several rows, `record` has the joined names and the line of the last such row.
    """

    record: Record
    is_header: bool
    findings: tuple[Finding, ...] = ()
    titles: str = ""  # the text above the table
    first_line: int = 0  # of a heading of several rows

    @property
    def header(self) -> list[str]:
        """Return the columns' titles, which are all empty if there is no header."""
        return [cell.strip() if self.is_header else "" for cell in self.record.cells]

    @property
    def header_line(self) -> int:
        """Return the line on which the header starts, or `NO_HEADER`."""
        return (self.first_line or self.record.line) if self.is_header else NO_HEADER


def find_top(sample: list[Record], name: str, reading: Reading, expected: Sequence[str]) -> Top:
    """Find where a table starts under its titles, and join the rows of its heading.

    `sample` has the first records that hold anything, and `expected` are names to look for.
    """
    top = _find_first(sample, name, reading.header, expected)
    if reading.keep_all_rows or not top.is_header:
        return top
    below = [record for record in sample if record.line > top.record.line]
    rows = below[: _count_headings(below)]
    if not rows:
        return top
    example = quote(next(cell for cell in rows[0].cells if cell.strip()))
    message = (
        f"Took {count(len(rows), 'more row')} of {name} for heading, starting with {example}. If "
        "those are cases, keep all the rows (--keep-all-rows)."
    )
    findings = (*top.findings, Finding("heading_rows", Severity.NOTE, message))
    names = Record(rows[-1].line, _join_names(top.header, rows[0].cells))
    return Top(names, True, findings, top.titles, top.record.line)


def _count_headings(records: list[Record]) -> int:
    """Count the further rows of heading among the records below the header.

    Those are rules, and records in which no cell is of a kind that its column has further down.
    """
    pairs = zip(*(record.cells for record in records[:2]), strict=False)
    if len(records) > 1 and any(all(map(_is_figure, pair)) for pair in pairs):
        return 0  # the usual case, which spares looking at the rest
    kinds = [[_kind(cell) for cell in record.cells] for record in records]
    for position, row_kinds in enumerate(kinds[:_MOST_HEADINGS]):
        if _RULE.fullmatch(" ".join(records[position].cells).replace(" ", "")):
            continue
        below = [
            [row[column] for row in kinds[position + 1 :] if column < len(row) and row[column]]
            for column in range(len(row_kinds))
        ]
        filled = [(kind, others) for kind, others in zip(row_kinds, below, strict=True) if kind]
        odd_cells = sum(0 < 2 * len(set(others)) <= len(others) for _, others in filled)
        is_clear = odd_cells > 1 or (
            odd_cells == 1 and (position > 0 or len(filled) < len(row_kinds) / 2 + 0.5)
        )
        over_figures = [
            kind for kind, others in zip(row_kinds, below, strict=True) if "9" in others
        ]
        is_clear &= position > 0 or not over_figures or any(over_figures)
        if not is_clear or any(kind in others for kind, others in filled):
            return position
    return min(len(kinds), _MOST_HEADINGS)


def _kind(cell: str) -> str:
    """Return a key that is equal for cells of one kind, or "" for a gap.

    All figures are of the kind "9", and codes of one shape share a kind. A label is its own kind.
    """
    if is_gap(cell):
        return ""
    if _is_figure(cell):
        return "9"
    shape = re.sub(r"\d+", "9", cell.strip().casefold())
    return re.sub(r"[^\W\d]+", "a", shape) if "9" in shape else shape


def _join_names(groups: list[str], parts: list[str]) -> list[str]:
    """Return the column names from two rows of heading: groups, and their parts below them.

    The parts are used only if the groups leave some column without a name of its own.
    """
    parts = [part.strip() for part in parts] + [""] * len(groups)
    lacking = (
        position
        for position, group in enumerate(groups)
        if position and (not group or groups.count(group) > 1)
    )
    if not any(parts[position] and not _RULE.fullmatch(parts[position]) for position in lacking):
        return groups
    names = []
    latest_group = ""
    for group, part in zip(groups, parts, strict=False):
        latest_group = group or latest_group
        prefix = latest_group if part and parts.count(part) > 1 else group
        names.append(" ".join(dict.fromkeys(filter(None, (prefix, part)))))
    return names


def _has_groups_above(above: Record, header: Record) -> bool:
    """Return whether the record above a header has groups that tell its repeated names apart."""
    names = [cell.strip() for cell in header.cells if cell.strip()]
    if above.line != header.line - 1 or above.filled < 2 or len(set(names)) == len(names):
        return False
    groups = [cell.strip() for cell in above.cells] + [""] * (len(header.cells) - len(above.cells))
    joined = list(filter(None, _join_names(groups, header.cells)))
    return len(set(joined)) == len(joined) >= len(names)


def _find_first(sample: list[Record], name: str, line: int | None, expected: Sequence[str]) -> Top:
    """Find the table's first record, and whether it is a header.

    `line` is the header's line as the user set it, `NO_HEADER`, or None to detect it.
    """
    if not sample:
        raise InputError(f"{name} is empty.")
    check_shape(name, columns=max(len(record.cells) for record in sample))
    if line:
        if not (found := [record for record in sample if record.line == line]):
            raise InputError(
                f"Line {figure(line)} of {name} is empty or too far down to be the header."
            )
        return Top(found[0], True)

    named = _find_names(sample, expected) if line is None else None
    first = _skip_titles(sample) if named is None else named
    if first and _has_groups_above(*sample[first - 1 : first + 1]):
        first -= 1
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
    titles = " ".join(cell for record in sample[:first] for cell in record.cells)
    return Top(sample[first], is_header, tuple(findings), titles)


def _is_figure(cell: str) -> bool:
    """Return whether a cell looks roughly like a number or a date, in any spelling."""
    return len(cell) < 50 and bool(_FIGURE.fullmatch(cell.strip()))


def _find_names(sample: list[Record], expected: Sequence[str]) -> int | None:
    """Return the position of the record with the most expected names, or None unless over half."""
    known = set(map(label_key, expected))
    found = [len(known & set(map(label_key, record.cells))) for record in sample]
    return found.index(max(found)) if 2 * max(found) > len(known) else None


def _lacks_header(records: list[Record], expected: Sequence[str]) -> bool:
    """Return whether the first record is data and not a header."""
    if expected:  # numbered names show that the training file had none
        return all(re.fullmatch(r"column_\d+", name) for name in expected)
    return _looks_like_data(records[0], records[1:])


def _skip_titles(sample: list[Record]) -> int:
    """Return the position in the sample of the first record that is not a title.

    Titles fill a cell or two, or else are followed by a fuller line of words.
    """
    typical = sorted(record.filled for record in sample)[len(sample) // 2]
    width = sorted(len(record.cells) for record in sample)[len(sample) // 2]
    first = next(position for position, record in enumerate(sample) if record.filled > typical / 2)
    if 2 * sum(any(map(_is_figure, record.cells)) for record in sample) < len(sample):
        return first
    for position, record in enumerate(sample[first:-1], start=first):
        is_words = not any(
            _is_figure(cell) or (cell.strip() and is_gap(cell)) for cell in record.cells
        )
        if is_words and record.filled >= typical and len(record.cells) >= width - 1:
            return position if _are_titles(sample[first:position], record) else first
    return first


def _are_titles(above: list[Record], header: Record) -> bool:
    """Return whether the records above a header are few, and all fill fewer cells than it does."""
    return all(record.filled < header.filled for record in above) and len(above) <= _MOST_TITLES


def _looks_like_data(first: Record, rest: list[Record]) -> bool:
    """Return whether the first record is like the rest. Each column has a vote on that."""
    cells = [cell.strip() for cell in first.cells]
    votes = 0
    whole = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 5]
    counts_up = all(after == before + 1 for before, after in pairwise(whole))
    are_years = bool(whole) and whole[0] >= 1900
    are_titles = counts_up and len(whole) >= (2 if are_years else 3)  # or they are positions
    for position, cell in enumerate(cells):
        below = [
            record.cells[position].strip()
            for record in rest
            if position < len(record.cells) and record.cells != first.cells
        ]
        below = [text for text in below if not is_gap(text)]
        if is_gap(cell) or not below:
            continue
        if 2 * sum(map(_is_figure, below)) > len(below):
            votes += (not are_titles) if _is_figure(cell) else -len(cells)
        elif len(set(below)) <= len(below) / 2:
            votes += 1 if cell in below else -1
    return votes > 0
