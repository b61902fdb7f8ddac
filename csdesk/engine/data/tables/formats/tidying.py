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
    """Drop blank rows, and unless `keep_all`, also repeats of the header and notes at the foot.

    Only the last piece of a file has a foot.
    """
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
    """Fill labels down the first columns, where a report names each group only in its first row.

    Return the very same grid if there is nothing to fill.
    """
    body = grid.body
    starts = None  # marks the first row of each group in the column that was filled last
    for position in range(len(grid.header) - 1):
        if (
            is_gap(body[position].iat[0])
            or not (body[position].iloc[:_FIRST_GAP_WITHIN] == "").any()
        ):
            break
        is_filled = (body[position].str.strip() != "").to_numpy()
        labels = body[position][is_filled]
        if starts is None:
            is_group = labels.is_unique and is_filled.mean() <= 0.5
        else:
            is_group = bool(is_filled[starts].all() and is_filled.mean() <= 0.6)
        if not is_group or len(labels) < 2 or not matches(labels, r"\pL").all():
            break
        body = body.copy()
        starts = is_filled
        body[position] = body[position].where(is_filled).ffill()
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
        position
        for position, title in enumerate(grid.header)
        if title or (grid.body[position].str.strip() != "").any()
    ]
    return replace(
        grid,
        header=[grid.header[position] for position in kept],
        body=grid.body[kept].set_axis(range(len(kept)), axis="columns"),
        declared={
            new_position: grid.declared[position]
            for new_position, position in enumerate(kept)
            if position in grid.declared
        },
    )


def is_note(text: str, cells: int = 1) -> bool:
    """Return whether a row with this text, in so many cells, looks like a note and not a case."""
    return cells == 1 and bool(re.search(r"[^\W\d].*[ :]|^[#*(`=_-]\D", text[:200]))


def _rows_equal_to(body: pd.DataFrame, cells: list[str]) -> pd.Index:
    """Return the positions of the rows that hold these cells, apart from spaces around them."""
    rows = body.index
    for position, cell in enumerate(cells):
        column = body[position] if len(rows) == len(body) else body[position].iloc[rows]
        rows = rows[(column.str.strip() == cell).to_numpy()]
        if not len(rows):
            break
    return rows


def _without(body: pd.DataFrame, rows: pd.Index) -> pd.DataFrame:
    """Drop these rows, and number the others anew."""
    return body.drop(index=rows).reset_index(drop=True) if len(rows) else body


def _count_notes(body: pd.DataFrame) -> int:
    """Count the last rows that hold just a phrase, in a table whose other rows hold more."""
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
