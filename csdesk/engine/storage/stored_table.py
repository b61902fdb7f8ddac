"""A table inside a project, as its cells' text and how each column was read."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from csdesk.engine.data.cells import arrow, as_cells
from csdesk.engine.data.columns import Clues, read_column
from csdesk.engine.data.formats.source import Pasted
from csdesk.engine.data.options import ColumnType, DateOrder, Reading
from csdesk.engine.data.table import Column, ColumnSpec, Table
from csdesk.engine.findings import Finding
from csdesk.engine.runner import Runner
from csdesk.engine.storage.archive import Members
from csdesk.engine.storage.documents import restore
from csdesk.engine.storage.model_checks import check_specs


def pack_table(table: Table, folder: str) -> tuple[dict[str, object], Members]:
    members = {f"{folder}/pasted": table.origin.content} if isinstance(table.origin, Pasted) else {}
    for at, column in enumerate(table.columns):
        text = pa.concat_arrays(arrow(column.cells).chunks)
        ends = np.frombuffer(text.buffers()[1], np.int64)[: len(text) + 1]
        members[f"{folder}/{at}/lengths"] = np.diff(ends).astype("<u4").tobytes()
        members[f"{folder}/{at}/text"] = bytes(text.buffers()[2][: ends[-1]])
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
        spec, ends = (
            specs[at],
            np.append(
                0, np.frombuffer(members[f"{folder}/{at}/lengths"], "<u4").cumsum(dtype=np.int64)
            ),
        )
        text = pa.LargeStringArray.from_buffers(
            len(ends) - 1, pa.py_buffer(ends), pa.py_buffer(members[f"{folder}/{at}/text"])
        )
        text.validate(full=True)
        settled = replace(
            reading, dates=DateOrder(spec.notation) if spec.type is ColumnType.DATE else None
        )
        return read_column(spec.name, as_cells(text), Clues(spec.notation, spec, reading=settled))[
            0
        ]

    columns = tuple(runner.map("Opening the table", read, range(len(specs))))
    lengths = {len(each.values) for each in columns}
    if len(lengths) != 1 or 0 in lengths or len({each.name for each in specs}) != len(specs):
        raise ValueError("its columns do not make a table.")
    path, pasted = restore(str | None, entry["path"]), members.get(f"{folder}/pasted")
    return Table(
        name,
        columns,
        tuple(restore(Finding, each | {"fixes": []}) for each in entry["findings"]),
        Path(path) if path else Pasted(name, pasted) if pasted else None,
        reading,
        restore(Reading, entry["detected"]),
        restore(tuple[str, ...], entry["sheets"]),
    )
