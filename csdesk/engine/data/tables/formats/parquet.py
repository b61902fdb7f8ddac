"""Parquet files."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from csdesk.engine.base.findings import InputError
from csdesk.engine.data.tables.formats.grid import Grid, cell_text
from csdesk.engine.data.tables.formats.limits import check_bytes, check_shape
from csdesk.engine.data.tables.formats.source import OpenFile
from csdesk.engine.data.tables.options import ColumnType

_BYTES_PER_CELL = 12


def read_parquet(source: OpenFile) -> Grid:
    with _open(source) as file:
        check_shape(source.name, file.metadata.num_rows, len(file.schema_arrow))
        check_bytes(source.name, _unpacked_bytes(file))
        return _to_grid(file.read())


def parquet_pieces(source: OpenFile, size: int) -> Iterator[tuple[Grid, float]]:
    """Yield grids of about `size` bytes, each with the share of the file read so far."""
    with _open(source) as file:
        rows = file.metadata.num_rows
        done = 0
        for batch in file.iter_batches(max(1, size * rows // _unpacked_bytes(file))):
            done += len(batch)
            yield _to_grid(batch), done / rows


def parquet_bytes(source: OpenFile) -> int:
    """Estimate how many bytes the file's cells take when unpacked."""
    with _open(source) as file:
        return _unpacked_bytes(file)


@contextmanager
def _open(source: OpenFile) -> Iterator[Any]:
    """Yield the source as a `ParquetFile`. Damage that shows while reading raises `InputError`."""
    import pyarrow.parquet

    try:
        yield pyarrow.parquet.ParquetFile(
            source.seekable_file(),
            coerce_int96_timestamp_unit="ms",  # nanoseconds end in the year 2262
        )
    except (pa.ArrowException, OSError, UnicodeError):
        raise InputError(f"{source.name} is a damaged or incomplete Parquet file.") from None


def _unpacked_bytes(file: Any) -> int:
    return int(_BYTES_PER_CELL * file.metadata.num_rows * len(file.schema_arrow))


def _to_grid(table: Any) -> Grid:
    """Make a grid of an Arrow table. Columns of floats and decimals are declared as numbers."""
    # pandas stores a nameless index in a column of its own.
    kept = [
        position
        for position, name in enumerate(table.column_names)
        if not name.startswith("__index_level_")
    ]
    table = table.select(kept)
    body = pa.table(list(map(_text, table.columns)), names=list(map(str, kept))).to_pandas()
    declared = {
        position: ColumnType.NUMBER
        for position, kind in enumerate(table.schema.types)
        if pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    }
    return Grid(
        table.column_names, body.set_axis(range(len(kept)), axis="columns"), declared=declared
    )


def _text(column: Any) -> Any:
    """Spell an Arrow column of any type as text, with empty text for nulls."""
    if pa.types.is_timestamp(column.type):
        text = column.cast(pa.timestamp("ms"), safe=False).cast(pa.string())  # in UTC
        column = pc.binary_join_element_wise(text, "Z" if column.type.tz else "", "")
    if pa.types.is_duration(column.type):
        spans = column.cast(pa.duration("ms"), safe=False).to_pylist()
        return pa.array(
            ("" if span is None else cell_text(span) for span in spans), pa.large_string()
        )
    try:
        text = column.cast(pa.large_string()).fill_null("")
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):  # lists, records and raw bytes
        return pa.array(map(_spell_nested, column), pa.large_string())
    if pa.types.is_float64(column.type):
        # One gap makes doubles of identifiers, which Arrow then spells as 4.0001234007e+10.
        is_whole = pc.and_(pc.equal(column, pc.floor(column)), pc.less(pc.abs(column), 2.0**53))
        whole = pc.if_else(is_whole, column, None).cast(pa.int64()).cast(pa.large_string())
        return pc.coalesce(whole, text)
    return text


def _spell_nested(cell: Any) -> str:
    """Spell a list, a record or raw bytes as Python prints it."""
    try:
        return str(cell.as_py()) if cell.is_valid else ""
    except (OverflowError, ValueError):  # it holds a date beyond Python's calendar
        return "?"
