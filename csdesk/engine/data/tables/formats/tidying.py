"""Dropping what is in a table but no part of it: blanks, repeated headers and notes."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from csdesk.engine.base.findings import Finding, Severity
from csdesk.engine.base.wording import count, quote
from csdesk.engine.data.tables.cells import matches
from csdesk.engine.data.tables.formats.grid import Grid
from csdesk.engine.data.tables.labels import is_gap

_MOST_NOTES = 10
_FIRST_GAP_WITHIN = 100  # rows


def tidy_rows(grid: Grid, name: str, keep_all: bool, is_last: bool = True) -> Grid:
    """Drop blank rows, and usually repeats of the header and notes at the foot."""
    body = _without(grid.body, _rows_equal_to(grid.body, [""] * len(grid.header)))
    if keep_all:
        return replace(grid, body=body)
    repeats = _rows_equal_to(body, grid.header) if any(grid.header) else body.index[:0]
    body = _without(body, repeats)
    notes = _count_notes(body) if is_last else 0
    findings = list(grid.findings)
    if len(repeats):
        message = f"Left out {count(len(repeats), 'row')} of {name} that repeat the header."
        findings.append(Finding("repeated_header", Severity.NOTE, message))
    if notes:
        last = quote("".join(body.iloc[-1]))
        message = f"Left out {count(notes, 'row')} of {name} of notes at the foot, such as {last}."
        findings.append(Finding("footer_rows", Severity.NOTE, message))
    return replace(grid, body=body.iloc[: len(body) - notes], findings=tuple(findings))


def fill_down(grid: Grid, name: str) -> Grid:
    """A report names each group only in its first row, in the first columns."""
    body, starts = grid.body, None
    for at in range(len(grid.header) - 1):
        if is_gap(body[at].iat[0]) or not (body[at].iloc[:_FIRST_GAP_WITHIN] == "").any():
            break
        is_filled = (body[at].str.strip() != "").to_numpy()
        labels = body[at][is_filled]
        if starts is None:
            is_group = labels.is_unique and is_filled.mean() <= 0.5
        else:
            is_group = bool(is_filled[starts].all() and is_filled.mean() <= 0.6)
        if not is_group or len(labels) < 2 or not matches(labels, r"\pL").all():
            break
        body, starts = body.copy(), is_filled
        body[at] = body[at].where(is_filled).ffill()
    if starts is None:
        return grid
    message = (
        f"{name} names each group only once, so its labels were filled down. If the gaps are "
        "missing values, keep all the rows as they are (--keep-all-rows)."
    )
    return replace(
        grid, body=body, findings=(*grid.findings, Finding("filled_down", Severity.NOTE, message))
    )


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
    is_filled = tail != ""
    is_lone = is_filled.sum(axis=1) == 1
    first_column = is_filled.any(axis=0).argmax()
    notes = 0
    for cells, lone in zip(tail[::-1].tolist(), is_lone[::-1], strict=True):
        if not (lone and is_note(cells[first_column])):
            break
        notes += 1
    return notes if notes < len(tail) and not is_lone[: len(tail) - notes].any() else 0
