"""Writing a table piece by piece, as CSV, XLSX or Parquet. Text stays text in all of them."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from csdesk.engine.base.files import write_atomically
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner, row_blocks
from csdesk.engine.data.tables.cells import Cells, arrow, as_cells, matches, may_hold
from csdesk.engine.data.tables.guarding import guard
from csdesk.engine.data.tables.numbers import spell_numbers
from csdesk.engine.data.tables.workbook_writing import SheetStyle, write_workbook

_OTHER_FORMATS = {".xls", ".xlsm", ".ods", ".gz", ".zip", ".json", ".arff", ".pdf"}

_ROWS_AT_ONCE = 30_000

Frames = Iterator[pd.DataFrame]


def write_table(
    frames: Iterable[pd.DataFrame],
    path: Path,
    runner: Runner,
    style: SheetStyle | None = None,
    for_excel: bool = False,
) -> None:
    """Write frames with the same columns to one file, in the format that its suffix names.

    `style` is only for a workbook. With `for_excel`, a CSV file starts with a mark that says that
    it is UTF-8.
    """
    suffix = path.suffix.lower()
    if suffix in _OTHER_FORMATS:
        raise InputError(f"csdesk writes tables as .csv, .xlsx or .parquet, not {suffix}.")
    with write_atomically(path) as file:
        if suffix == ".xlsx":
            write_workbook(iter(frames), file, runner, style)
        elif suffix == ".parquet":
            _write_parquet(iter(frames), file)
        else:
            _write_csv(iter(frames), file, runner, "utf-8-sig" if for_excel else "utf-8")


def _write_csv(frames: Frames, file: BinaryIO, runner: Runner, encoding: str) -> None:
    for frame in frames:
        if file.tell() == 0:
            titles = _quoted(as_cells(list(map(str, frame.columns))))
            file.write(f"{','.join(titles.to_pylist())}\r\n".encode(encoding))
        blocks = row_blocks(len(frame), _ROWS_AT_ONCE)
        file.writelines(runner.quietly().map("", _lines, [frame.iloc[block] for block in blocks]))


def _lines(frame: pd.DataFrame) -> Any:
    """Return a buffer with the frame's CSV lines, as pandas writes them but ten times faster."""
    fields = [_fields(cells) for _, cells in frame.items()]
    comma, end, nothing = (pa.scalar(text, pa.large_string()) for text in (",", "\r\n", ""))
    fields[-1] = pc.binary_join_element_wise(fields[-1], end, nothing)
    lines = pa.chunked_array(pc.binary_join_element_wise(*fields, comma)).combine_chunks()
    ends = np.frombuffer(lines.buffers()[1], np.int64)[lines.offset :]
    return lines.buffers()[2][ends[0] : ends[len(lines)]]


def _fields(cells: "pd.Series[Any]") -> Any:
    """Return a column's CSV fields as Arrow texts."""
    if cells.dtype == pd.Float64Dtype():  # a computed column, in which 3 need not be 3.0
        return spell_numbers(cells.to_numpy(np.float64, na_value=np.nan))
    if cells.dtype != np.float64:
        return _quoted(as_cells(cells.astype("str").fillna("").array))
    values = cells.to_numpy()
    texts = as_cells(pa.array(values).cast(pa.large_string()))
    # Elsewhere, Arrow spells a number otherwise than Python.
    is_alike = (np.abs(values) >= 1e-4) & (np.abs(values) < 1e10) & (values != np.floor(values))
    others = ["" if math.isnan(value) else repr(value) for value in values[~is_alike].tolist()]
    texts[~is_alike] = as_cells(others).array
    return arrow(texts)


def _quoted(cells: Cells) -> Any:
    """Return Arrow texts that are guarded against running as formulas, and quoted where needed."""
    cells = guard(cells)
    if may_hold(cells, b',"\r\n'):
        cells = cells.mask(matches(cells, '[,"\r\n]'), '"' + cells.str.replace('"', '""') + '"')
    return arrow(cells)


def _write_parquet(frames: Frames, file: BinaryIO) -> None:
    import pyarrow.parquet

    tables = (pa.Table.from_pandas(frame, preserve_index=False) for frame in frames)
    first = next(tables)
    with pyarrow.parquet.ParquetWriter(file, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)
