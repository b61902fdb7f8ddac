"""Reading a table piece by piece, for files that need not fit in memory."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import figure
from csdesk.engine.data.tables.formats.any_format import has_pieces, read_grid_pieces
from csdesk.engine.data.tables.options import DETECT, Reading
from csdesk.engine.data.tables.reading import read_table, type_grid
from csdesk.engine.data.tables.table import ColumnSpec, Table
from csdesk.engine.data.tables.total_row import ColumnSums, add_up

PIECE_BYTES = 16_000_000


def is_one_piece(path: Path, reading: Reading) -> bool:
    return not has_pieces(path, 2 * PIECE_BYTES, reading)


def read_pieces(
    path: Path, runner: Runner, like: Sequence[ColumnSpec], reading: Reading = DETECT
) -> Iterator[Table]:
    """Tables with the same columns. A finding comes only with the first piece that has it."""
    if is_one_piece(path, reading):
        yield read_table(path, runner, like, reading)
        return

    told: set[tuple[str, tuple[str, ...]]] = set()
    sums = ColumnSums()
    rows = 0
    names = [spec.name for spec in like]
    for grid, is_last in read_grid_pieces(path, PIECE_BYTES, reading, names, runner):
        earlier = sums if is_last else None  # only the last piece can end in totals
        table = type_grid(path.name, grid, like, reading, earlier, runner.quietly())
        new = [each for each in table.findings if (each.code, each.columns) not in told]
        told |= {(each.code, each.columns) for each in new}
        where = f"Among rows {figure(rows + 1)} to {figure(rows + table.rows)}, and perhaps later: "
        placed = (
            replace(each, message=where + each.message) if each.columns else each for each in new
        )
        yield replace(table, findings=tuple(placed))
        # What one piece proves about decimal marks and dates holds for the next.
        like = [table.column(spec.name).spec for spec in like]
        sums = add_up(table.columns, sums)
        rows += table.rows
