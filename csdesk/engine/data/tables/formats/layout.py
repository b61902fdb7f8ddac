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
    line: int  # where it starts, counted from 1
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


class Top(NamedTuple):
    """The table's first record, or the names with the line of the last row of heading."""

    record: Record
    is_header: bool
    findings: tuple[Finding, ...] = ()
    titles: str = ""
    first_line: int = 0  # of a heading of several rows

    @property
    def header(self) -> list[str]:
        return [cell.strip() if self.is_header else "" for cell in self.record.cells]

    @property
    def header_line(self) -> int:
        return (self.first_line or self.record.line) if self.is_header else NO_HEADER


def find_top(sample: list[Record], name: str, reading: Reading, expected: Sequence[str]) -> Top:
    """The sample has the first records that hold anything. `expected` are names to look for."""
    top = _find_first(sample, name, reading.header, expected)
    if reading.keep_all_rows or not top.is_header:
        return top
    below = [each for each in sample if each.line > top.record.line]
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
    """The first records in which no cell is of a kind that its column has further down."""
    pairs = zip(*(each.cells for each in records[:2]), strict=False)
    if len(records) > 1 and any(all(map(_is_figure, pair)) for pair in pairs):
        return 0  # the usual case, which spares looking at the rest
    kinds = [[_kind(cell) for cell in each.cells] for each in records]
    for at, own in enumerate(kinds[:_MOST_HEADINGS]):
        if _RULE.fullmatch(" ".join(records[at].cells).replace(" ", "")):
            continue
        below = [
            [row[column] for row in kinds[at + 1 :] if column < len(row) and row[column]]
            for column in range(len(own))
        ]
        filled = [(kind, others) for kind, others in zip(own, below, strict=True) if kind]
        odd = sum(0 < 2 * len(set(others)) <= len(others) for _, others in filled)
        is_clear = odd > 1 or (odd == 1 and (at > 0 or len(filled) < len(own) / 2 + 0.5))
        over_figures = [kind for kind, others in zip(own, below, strict=True) if "9" in others]
        is_clear &= at > 0 or not over_figures or any(over_figures)
        if not is_clear or any(kind in others for kind, others in filled):
            return at
    return min(len(kinds), _MOST_HEADINGS)


def _kind(cell: str) -> str:
    """All figures are of one kind, and so are codes of one shape. A label is its own kind."""
    if is_gap(cell):
        return ""
    if _is_figure(cell):
        return "9"
    shape = re.sub(r"\d+", "9", cell.strip().casefold())
    return re.sub(r"[^\W\d]+", "a", shape) if "9" in shape else shape


def _join_names(groups: list[str], parts: list[str]) -> list[str]:
    """Where a row of groups leaves columns without a name of their own, their parts give one."""
    parts = [each.strip() for each in parts] + [""] * len(groups)
    lacking = (at for at, each in enumerate(groups) if at and (not each or groups.count(each) > 1))
    if not any(parts[at] and not _RULE.fullmatch(parts[at]) for at in lacking):
        return groups
    names, latest = [], ""
    for group, part in zip(groups, parts, strict=False):
        latest = group or latest
        prefix = latest if part and parts.count(part) > 1 else group
        names.append(" ".join(dict.fromkeys(filter(None, (prefix, part)))))
    return names


def _has_groups_above(above: Record, header: Record) -> bool:
    names = [each.strip() for each in header.cells if each.strip()]
    if above.line != header.line - 1 or above.filled < 2 or len(set(names)) == len(names):
        return False
    groups = [each.strip() for each in above.cells] + [""] * (len(header.cells) - len(above.cells))
    joined = list(filter(None, _join_names(groups, header.cells)))
    return len(set(joined)) == len(joined) >= len(names)


def _find_first(sample: list[Record], name: str, line: int | None, expected: Sequence[str]) -> Top:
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
    first -= bool(first and _has_groups_above(*sample[first - 1 : first + 1]))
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
