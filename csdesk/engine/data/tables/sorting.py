"""Sorting a table that comes in pieces and need not fit in memory."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from csdesk.engine.base.arrays import Floats, Ints
from csdesk.engine.base.runner import Runner, row_blocks

_ROWS_IN_A_BATCH = 512  # the fewest that are read back at once


def sort_pieces(
    pieces: Iterable[tuple[pd.DataFrame, Sequence[Floats]]], runner: Runner
) -> Iterator[pd.DataFrame]:
    """Yield the rows of all the pieces again as frames, sorted by rising keys.

    A piece is a frame with its keys, of which the last decides first. Each piece is sorted into a
    temporary file. Only the keys stay in memory, and any run of the final order is then one run of
    rows from each file.
    """
    with tempfile.TemporaryDirectory() as folder:
        files: list[str] = []
        sorted_keys = []
        for frame, keys in pieces:
            order = np.lexsort(keys)
            rows = pa.Table.from_pandas(frame, preserve_index=False).take(order)
            files.append(str(Path(folder, str(len(files)))))
            with pa.ipc.new_file(files[-1], rows.schema) as writer:
                writer.write_table(rows.combine_chunks(), _ROWS_IN_A_BATCH)
            sorted_keys.append(np.array(keys)[:, order])
        lengths = [piece_keys.shape[1] for piece_keys in sorted_keys]
        starts = np.cumsum([0, *lengths])
        order = np.lexsort(np.hstack(sorted_keys))
        for block in row_blocks(len(order), max(lengths)):
            runner.report("Writing in order", block.start / len(order))
            yield _gather(files, starts, order[block])


def _gather(files: list[str], starts: Ints, rows: Ints) -> pd.DataFrame:
    """Read these rows in this order. They are numbered through all the files, from `starts`."""
    ascending = np.sort(rows)
    by_file = np.split(ascending, np.searchsorted(ascending, starts[1:-1]))
    runs = [
        _read_run(file, int(file_rows[0] - start), len(file_rows))
        for file, start, file_rows in zip(files, starts, by_file, strict=False)
        if len(file_rows)
    ]
    frame: pd.DataFrame = pa.concat_tables(runs).take(np.searchsorted(ascending, rows)).to_pandas()
    return frame


def _read_run(file: str, first: int, rows: int) -> Any:
    """Read so many consecutive rows of a file as an Arrow table, starting with row `first`."""
    with pa.OSFile(file) as source:
        wanted = range(first // _ROWS_IN_A_BATCH, (first + rows - 1) // _ROWS_IN_A_BATCH + 1)
        batches = map(pa.ipc.open_file(source).get_batch, wanted)
        return pa.Table.from_batches(batches).slice(first % _ROWS_IN_A_BATCH, rows)
