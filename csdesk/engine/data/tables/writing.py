"""Writing a table piece by piece, as CSV, XLSX or Parquet. Text stays text in all of them."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa

from csdesk.engine.base.files import write_atomically
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner, row_blocks
from csdesk.engine.data.tables.guarding import guard
from csdesk.engine.data.tables.workbook_writing import SheetStyle, write_workbook

_OTHER_FORMATS = {".xls", ".xlsm", ".ods", ".gz", ".zip", ".json", ".arff", ".pdf"}

Frames = Iterator[pd.DataFrame]


def write_table(
    frames: Iterable[pd.DataFrame],
    path: Path,
    runner: Runner,
    style: SheetStyle | None = None,
    for_excel: bool = False,
) -> None:
    """The name's ending gives the format. A CSV file for Excel says that it is UTF-8."""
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
        guarded = frame.apply(lambda cells: guard(cells) if cells.dtype == "str" else cells)
        guarded.columns = pd.Index(guard(pd.Series(frame.columns, dtype="str")))
        for block in row_blocks(len(frame)):
            runner.stop_if_cancelled()
            is_first = file.tell() == 0
            # With this line ending, a lone carriage return in a cell is quoted too.
            text = guarded.iloc[block].to_csv(index=False, header=is_first, lineterminator="\r\n")
            file.write(text.encode(encoding if is_first else "utf-8"))


def _write_parquet(frames: Frames, file: BinaryIO) -> None:
    import pyarrow.parquet

    tables = (pa.Table.from_pandas(frame, preserve_index=False) for frame in frames)
    first = next(tables)
    with pyarrow.parquet.ParquetWriter(file, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)
