"""Writing a table piece by piece, as CSV, XLSX or Parquet. Text stays text in all of them."""

import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa

from csdesk.engine.base.files import write_atomically
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner, row_blocks
from csdesk.engine.base.wording import figure
from csdesk.engine.data.tables.guarding import guard

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_LENGTH = 1_048_576, 16_384, 32_767
# What a spreadsheet shows as it was written: no leading zero, and no more digits than it keeps.
_PLAIN_NUMBER = re.compile(r"-?(?=.{1,15}$)(0|[1-9][0-9]*)(\.[0-9]+)?")
_OTHER_FORMATS = {".xls", ".xlsm", ".ods", ".gz", ".zip", ".json", ".arff", ".pdf"}

Frames = Iterator[pd.DataFrame]


def write_table(frames: Iterable[pd.DataFrame], path: Path, runner: Runner) -> None:
    """The name's ending gives the format."""
    suffix = path.suffix.lower()
    if suffix in _OTHER_FORMATS:
        raise InputError(f"csdesk writes tables as .csv, .xlsx or .parquet, not {suffix}.")
    with write_atomically(path) as file:
        _WRITERS.get(suffix, _write_csv)(iter(frames), file, runner)


def _write_csv(frames: Frames, file: BinaryIO, runner: Runner) -> None:
    for frame in frames:
        guarded = frame.apply(lambda cells: guard(cells) if cells.dtype == "str" else cells)
        guarded.columns = pd.Index(guard(pd.Series(frame.columns, dtype="str")))
        for block in row_blocks(len(frame)):
            runner.stop_if_cancelled()
            # With this line ending, a lone carriage return in a cell is quoted too.
            text = guarded.iloc[block].to_csv(
                index=False, header=file.tell() == 0, lineterminator="\r\n"
            )
            file.write(text.encode())


def _write_parquet(frames: Frames, file: BinaryIO, _: Runner) -> None:
    import pyarrow.parquet

    tables = (pa.Table.from_pandas(frame, preserve_index=False) for frame in frames)
    first = next(tables)
    with pyarrow.parquet.ParquetWriter(file, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _write_xlsx(frames: Frames, file: BinaryIO, runner: Runner) -> None:
    import xlsxwriter

    first = next(frames)
    with (
        tempfile.TemporaryDirectory() as scratch,
        xlsxwriter.Workbook(
            file, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        ) as book,
    ):
        sheet, written = book.add_worksheet(), 1
        sheet.freeze_panes(1, 0)
        for position, name in enumerate(first.columns):
            sheet.write_string(0, position, name, book.add_format({"bold": True}))
        for frame in chain([first], frames):
            if written + len(frame) > _SHEET_ROWS or frame.shape[1] > _SHEET_COLUMNS:
                raise InputError(
                    f"A worksheet holds {figure(_SHEET_ROWS - 1)} rows of "
                    f"{figure(_SHEET_COLUMNS)} columns. Write this table as .csv or .parquet."
                )
            for row, cells in enumerate(frame.itertuples(index=False, name=None), start=written):
                runner.stop_if_cancelled()
                for position, cell in enumerate(cells):
                    _write_cell(sheet, row, position, cell)
            written += len(frame)


def _write_cell(sheet: Any, row: int, position: int, cell: str | float) -> None:
    if isinstance(cell, str) and not _PLAIN_NUMBER.fullmatch(cell):
        if len(cell) > _CELL_LENGTH:
            raise InputError(
                f"Row {figure(row)} has a text too long for a worksheet. Write a .csv file."
            )
        if cell:
            sheet.write_string(row, position, cell)
    elif not pd.isna(cell):
        sheet.write_number(row, position, float(cell))


_WRITERS: dict[str, Callable[[Frames, BinaryIO, Runner], None]] = {
    ".xlsx": _write_xlsx,
    ".parquet": _write_parquet,
}
