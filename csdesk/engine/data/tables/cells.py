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

SAMPLE_CELLS = 240
_SAMPLE_RUNS = 4


def arrow(cells: Cells) -> Any:
    found = pa.array(cells.array)
    return found if isinstance(found, pa.ChunkedArray) else pa.chunked_array([found])


def as_cells(texts: Any) -> Cells:
    return pd.Series(pd.array(texts, dtype="str"))


def sample_of(cells: Cells) -> Cells:
    """A few runs from the first row to the last, which are far quicker to take than single rows."""
    if len(cells) <= SAMPLE_CELLS:
        return cells
    whole = arrow(cells)
    run = SAMPLE_CELLS // _SAMPLE_RUNS
    starts = np.linspace(0, len(cells) - run, _SAMPLE_RUNS, dtype=int)
    return as_cells(
        pa.concat_arrays([part for at in starts for part in whole.slice(at, run).chunks])
    )


def matches(cells: Cells, pattern: str) -> Bools:
    """Anywhere in the cell."""
    return np.array(pc.match_substring_regex(arrow(cells), pattern), dtype=np.bool_)


def extract(cells: Cells, pattern: str) -> dict[str, Cells]:
    """What each named group matches in each cell, or else empty text."""
    parts = pc.extract_regex(arrow(cells), pattern)
    return {
        each.name: as_cells(pc.struct_field(parts, each.name).fill_null("")) for each in parts.type
    }


def rewrite(cells: Cells, pattern: str, replacement: str) -> Cells:
    return as_cells(pc.replace_substring_regex(arrow(cells), pattern, replacement))


def may_hold(cells: Cells, characters: bytes) -> bool:
    """False only if no cell has any of them."""
    buffers = (chunk.buffers()[2] for chunk in arrow(cells).chunks)
    return any(
        each in text
        for text in (bytes(buffer) for buffer in buffers if buffer)
        for each in characters
    )
