"""Finding the table among the titles, notes and blanks that people put around it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from csdesk.engine.data.formats.grid import Grid
from csdesk.engine.data.formats.limits import check_shape
from csdesk.engine.data.labels import is_gap, label_key
from csdesk.engine.data.options import NO_HEADER
from csdesk.engine.findings import Finding, InputError, Severity
from csdesk.engine.wording import count, figure, quote

SAMPLE_RECORDS = 200

_FIGURE = re.compile(
    r"[\W_]*(?:[^\W\d]{1,3} )?\d[\d\W]*(?:[eE][+-]?\d+|T[\d\W]+Z?| [^\W\d]{1,3}\W*)?"
)
_MOST_NOTES = 10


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

    known, findings = set(map(label_key, expected)), []
    named = max(sample, key=lambda each: len(known & set(map(label_key, each.cells))))
    is_named = line is None and 2 * len(known & set(map(label_key, named.cells))) > len(known)
    first = sample.index(named) if is_named else _skip_titles(sample)
    if first:
        message = f"Skipped {count(first, 'title line')} above the table in {name}."
        findings.append(Finding("title_rows", Severity.NOTE, message))
    is_header = is_named or line is None
    had_none = bool(expected) and all(re.fullmatch(r"column_\d+", each) for each in expected)
    if (
        not is_named
        and is_header
        and (had_none if expected else _looks_like_data(sample[first], sample[first + 1 :]))
    ):
        message = (
            f"{name} seems to have no header, so its first line was read as data and its columns "
            "were numbered. If that is wrong, set the header line (--header)."
        )
        findings.append(Finding("no_header", Severity.WARNING, message))
        is_header = False
    return Top(sample[first], is_header, tuple(findings))


def tidy_rows(grid: Grid, name: str, keep_all: bool, is_last: bool = True) -> Grid:
    """Drop blank rows, and usually repeats of the header and notes at the foot."""
    body = _without(grid.body, _rows_equal_to(grid.body, [""] * len(grid.header)))
    if keep_all:
        return replace(grid, body=body)
    repeats = _rows_equal_to(body, grid.header) if any(grid.header) else body.index[:0]
    body = _without(body, repeats)
    notes = _count_notes(body) if is_last else 0
    dropped = {
        "repeated_header": (len(repeats), "that repeat the header"),
        "footer_rows": (
            notes,
            f"of notes at the foot, such as {quote(''.join(body.iloc[-1]) if notes else '')}",
        ),
    }
    findings = (
        Finding(code, Severity.NOTE, f"Left out {count(rows, 'row')} of {name} {what}.")
        for code, (rows, what) in dropped.items()
        if rows
    )
    return replace(grid, body=body.iloc[: len(body) - notes], findings=(*grid.findings, *findings))


def without_blank_columns(grid: Grid) -> Grid:
    """Drop the nameless empty columns that spreadsheets leave around a table."""
    kept = [
        at
        for at, title in enumerate(grid.header)
        if title or (grid.body[at].str.strip() != "").any()
    ]
    return replace(
        grid,
        header=[grid.header[at] for at in kept],
        body=grid.body[kept].set_axis(range(len(kept)), axis="columns"),
        declared={now: grid.declared[at] for now, at in enumerate(kept) if at in grid.declared},
    )


def is_note(text: str, cells: int = 1) -> bool:
    return cells == 1 and bool(re.search(r"[^\W\d].*[ :]|^[#*(`=_-]\D", text[:200]))


def _is_figure(cell: str) -> bool:
    """Roughly, a number or a date in any spelling."""
    return len(cell) < 50 and bool(_FIGURE.fullmatch(cell.strip()))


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
    return all(each.filled < header.filled for each in above) and len(above) <= _MOST_NOTES


def _looks_like_data(first: Record, rest: list[Record]) -> bool:
    """Each column votes on whether its first cell is like the others."""
    cells, votes = [cell.strip() for cell in first.cells], 0
    whole = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 5]
    counts_up = all(after == before + 1 for before, after in pairwise(whole))
    are_titles = len(whole) >= 2 + (whole[:1] < [1900]) and counts_up  # years, or positions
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


def _rows_equal_to(body: pd.DataFrame, cells: list[str]) -> pd.Index:
    rows = body.index
    for position, cell in enumerate(cells):
        own = body[position] if len(rows) == len(body) else body[position].iloc[rows]
        rows = rows[(own.str.strip() == cell).to_numpy()]
        if not len(rows):
            break
    return rows


def _without(body: pd.DataFrame, rows: pd.Index) -> pd.DataFrame:
    return body.drop(index=rows).reset_index(drop=True) if len(rows) else body


def _count_notes(body: pd.DataFrame) -> int:
    """Last rows that hold just a phrase, in a table whose other rows hold more."""
    tail = np.strings.strip(body.iloc[-2 * _MOST_NOTES :].to_numpy(dtype=np.dtypes.StringDType()))
    is_lone, notes = (tail != "").sum(axis=1) == 1, 0
    for cells, lone in zip(tail[::-1].tolist(), is_lone[::-1], strict=True):
        text = "".join(cells)
        is_first = next(
            bool(cell) for cell, used in zip(cells, (tail != "").any(axis=0), strict=True) if used
        )
        if not (lone and is_first and is_note(text)):
            break
        notes += 1
    return notes if notes < len(tail) and not is_lone[: len(tail) - notes].any() else 0
