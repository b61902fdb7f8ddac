"""A table inside a project, as its cells' text and how each column was read."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from csdesk.engine.base.findings import Finding, Severity
from csdesk.engine.base.runner import Runner
from csdesk.engine.data.tables.cells import arrow, as_cells
from csdesk.engine.data.tables.columns import Clues, read_column
from csdesk.engine.data.tables.formats.source import Pasted
from csdesk.engine.data.tables.options import ColumnType, DateOrder, Reading
from csdesk.engine.data.tables.table import Column, ColumnSpec, Table
from csdesk.engine.storage import schema
from csdesk.engine.storage.archive import Members, as_member, convert
from csdesk.engine.storage.validation import check_specs


def pack_table(table: Table, folder: str, members: Members) -> schema.Table:
    """The table's entry in the document. Its cells are added to the members."""
    if isinstance(table.origin, Pasted):
        members[f"{folder}/pasted"] = table.origin.content
    for at, column in enumerate(table.columns):
        text = pa.concat_arrays(arrow(column.cells).chunks)
        ends = np.frombuffer(text.buffers()[1], np.int64)[: len(text) + 1]
        members[f"{folder}/{at}/lengths"] = as_member(np.diff(ends), "<u4")
        members[f"{folder}/{at}/text"] = memoryview(text.buffers()[2][: ends[-1]]).cast("B")
    path = table.path and str(table.path.absolute())
    return convert(vars(table) | {"path": path, "columns": table.specs}, schema.Table)


def unpack_table(entry: schema.Table, members: Members, folder: str, runner: Runner) -> Table:
    reading, specs = convert(entry.reading, Reading), convert(entry.columns, list[ColumnSpec])
    check_specs(specs)

    def read(at: int) -> Column:
        spec, lengths = specs[at], np.frombuffer(members[f"{folder}/{at}/lengths"], "<u4")
        ends = np.append(0, lengths.cumsum(dtype=np.int64))
        text = pa.LargeStringArray.from_buffers(
            len(lengths), pa.py_buffer(ends), pa.py_buffer(members[f"{folder}/{at}/text"])
        )
        text.validate(full=True)
        dates = DateOrder(spec.notation) if spec.type is ColumnType.DATE else None
        clues = Clues(spec.notation, spec, reading=replace(reading, dates=dates))
        column, _ = read_column(spec.name, as_cells(text), clues)
        return column

    columns = tuple(runner.map("Opening the table", read, range(len(specs))))
    lengths = {len(each.values) for each in columns}
    if len(lengths) != 1 or 0 in lengths or len({each.name for each in specs}) != len(specs):
        raise ValueError("its columns do not make a table.")
    pasted = members.get(f"{folder}/pasted")
    origin = (
        Path(entry.path) if entry.path else Pasted(entry.name, bytes(pasted)) if pasted else None
    )
    findings = tuple(
        Finding(each.code, Severity(each.severity), each.message, each.columns)
        for each in entry.findings
    )
    detected = convert(entry.detected, Reading)
    return Table(entry.name, columns, findings, origin, reading, detected, entry.sheets)
