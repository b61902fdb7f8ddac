"""A table inside a project, as its cells' text and how each column was read."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from csdesk.engine.base.findings import Finding
from csdesk.engine.base.runner import Runner
from csdesk.engine.data.tables.cells import arrow, as_cells
from csdesk.engine.data.tables.columns import Clues, read_column
from csdesk.engine.data.tables.formats.source import Pasted
from csdesk.engine.data.tables.options import ColumnType, DateOrder, Reading
from csdesk.engine.data.tables.table import Column, ColumnSpec, Table
from csdesk.engine.storage.archive import Members, as_member
from csdesk.engine.storage.documents import restore
from csdesk.engine.storage.model_checks import check_specs


def pack_table(table: Table, folder: str) -> tuple[dict[str, object], Members]:
    members: Members = {}
    if isinstance(table.origin, Pasted):
        members[f"{folder}/pasted"] = table.origin.content
    for at, column in enumerate(table.columns):
        text = pa.concat_arrays(arrow(column.cells).chunks)
        ends = np.frombuffer(text.buffers()[1], np.int64)[: len(text) + 1]
        members[f"{folder}/{at}/lengths"] = as_member(np.diff(ends), "<u4")
        members[f"{folder}/{at}/text"] = memoryview(text.buffers()[2][: ends[-1]]).cast("B")
    return {
        "name": table.name,
        "path": table.path and str(table.path.absolute()),
        "reading": asdict(table.reading),
        "detected": asdict(table.detected),
        "sheets": table.sheets,
        "columns": list(map(asdict, table.specs)),
        "findings": [asdict(replace(each, fixes=())) for each in table.findings],
    }, members


def unpack_table(entry: dict[str, Any], members: Members, folder: str, runner: Runner) -> Table:
    name, reading = restore(str, entry["name"]), restore(Reading, entry["reading"])
    specs: tuple[ColumnSpec, ...] = restore(tuple[ColumnSpec, ...], entry["columns"])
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
    path, pasted = restore(str | None, entry["path"]), members.get(f"{folder}/pasted")
    return Table(
        name,
        columns,
        tuple(restore(Finding, each | {"fixes": []}) for each in entry["findings"]),
        Path(path) if path else Pasted(name, bytes(pasted)) if pasted else None,
        reading,
        restore(Reading, entry["detected"]),
        restore(tuple[str, ...], entry["sheets"]),
    )
