"""Quick work on a column of text.

Patterns go straight to Arrow's RE2. Through pandas, some would run in Python, fifty times slower.
"""

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from csdesk.engine.base.arrays import Bools

if TYPE_CHECKING:
    Cells: TypeAlias = pd.Series[str]
else:
    Cells = pd.Series

_MOST_FORMS = 24
_LONGEST_FORM = 60
SAMPLE_CELLS = 240
# Roughly the letters of all scripts, for a set in a pattern. \pL takes milliseconds to compile.
LETTERS = r"A-Za-zµ\x{c0}-\x{1fff}\x{2100}-\x{d7ff}"
_SAMPLE_RUNS = 4


def arrow(cells: Cells) -> Any:
    """Return the cells as a chunked Arrow array."""
    array = pa.array(cells.array)
    return array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])


def as_cells(texts: Any) -> Cells:
    """Make a series of text from a list or an array."""
    return pd.Series(pd.array(texts, dtype="str"))


def sample_of(cells: Cells) -> Cells:
    """Return at most `SAMPLE_CELLS` cells, in a few runs from the first row to the last.

    Runs are far quicker to take than single rows.
    """
    if len(cells) <= SAMPLE_CELLS:
        return cells
    whole = arrow(cells)
    run = SAMPLE_CELLS // _SAMPLE_RUNS
    starts = np.linspace(0, len(cells) - run, _SAMPLE_RUNS, dtype=int)
    return as_cells(
        pa.concat_arrays([part for start in starts for part in whole.slice(start, run).chunks])
    )


def matches(cells: Cells, pattern: str) -> Bools:
    """Mark the cells that hold a match of the pattern anywhere."""
    return np.array(pc.match_substring_regex(arrow(cells), pattern), dtype=np.bool_)


def extract(cells: Cells, pattern: str) -> dict[str, Cells]:
    """Return, for each named group, what it matches in each cell, or else empty text."""
    parts = pc.extract_regex(arrow(cells), pattern)
    return {
        group.name: as_cells(pc.struct_field(parts, group.name).fill_null(""))
        for group in parts.type
    }


def rewrite(cells: Cells, pattern: str, replacement: str) -> Cells:
    """Replace every match of the pattern in each cell."""
    return as_cells(pc.replace_substring_regex(arrow(cells), pattern, replacement))


def may_hold(cells: Cells, characters: bytes) -> bool:
    """Return whether any cell may hold one of these bytes. False means that surely none does."""
    return any(byte in text for text in map(_bytes_of, arrow(cells).chunks) for byte in characters)


def _bytes_of(chunk: Any) -> bytes:
    """Return the bytes of an Arrow chunk's own texts. A slice shares the buffer of the whole."""
    if not len(chunk) or not (buffers := chunk.buffers())[2]:
        return b""
    ends = np.frombuffer(buffers[1], np.int64 if pa.types.is_large_string(chunk.type) else np.int32)
    return bytes(buffers[2][ends[chunk.offset] : ends[chunk.offset + len(chunk)]])


def find_forms(cells: Cells) -> tuple[str, ...]:
    """List the ways in which cells are written, with 9 for every digit so that none is kept.

    Each kind of form has a place before any kind has a second, as another month's name would be.
    """
    forms = as_cells(rewrite(as_cells(cells.unique()), r"\p{Nd}", "9").unique())
    forms = forms[forms.str.len() <= _LONGEST_FORM]
    kinds = rewrite(rewrite(forms, "9+", "9"), r"\pL+", "a")
    rank_in_kind = forms.groupby(kinds).cumcount().sort_values(kind="stable")
    return tuple(sorted(forms[rank_in_kind.index[:_MOST_FORMS]]))
