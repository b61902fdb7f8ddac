"""Reading a table piece by piece, for files that need not fit in memory."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import figure
from csdesk.engine.data.tables.columns import proven_date_order
from csdesk.engine.data.tables.formats.any_format import has_pieces, read_grid_pieces
from csdesk.engine.data.tables.labels import find_label
from csdesk.engine.data.tables.options import DETECT, ColumnType, Reading
from csdesk.engine.data.tables.reading import read_table, type_grid
from csdesk.engine.data.tables.table import ColumnSpec, Table
from csdesk.engine.data.tables.total_row import ColumnSums, add_up
from csdesk.engine.data.tables.typed_grid import type_columns

PIECE_BYTES = 16_000_000


def is_one_piece(path: Path, reading: Reading) -> bool:
    """Return whether a file is read whole, because it is small or cannot be read in pieces."""
    return not has_pieces(path, 2 * PIECE_BYTES, reading)


def read_pieces(
    path: Path, runner: Runner, like: Sequence[ColumnSpec], reading: Reading = DETECT
) -> Iterator[Table]:
    """Yield a file's rows as tables with the same columns.

    A finding comes only with the first piece that has it.
    """
    if is_one_piece(path, reading):
        yield read_table(path, runner, like, reading)
        return

    reported: set[tuple[str, tuple[str, ...]]] = set()
    sums = ColumnSums()
    rows = 0
    reading = _settle(path, like, reading, runner)
    for grid, is_last in read_grid_pieces(path, PIECE_BYTES, reading, like, runner):
        earlier = sums if is_last else None  # only the last piece can end in totals
        table = type_grid(path.name, grid, like, reading, earlier, runner.quietly())
        new = [
            finding for finding in table.findings if (finding.code, finding.columns) not in reported
        ]
        reported |= {(finding.code, finding.columns) for finding in new}
        where = f"Among rows {figure(rows + 1)} to {figure(rows + table.rows)}, and perhaps later: "
        placed = (
            replace(finding, message=where + finding.message) if finding.columns else finding
            for finding in new
        )
        yield replace(table, findings=tuple(placed))
        # What one piece proves about decimal marks and dates holds for the next.
        like = [table.column(spec.name).spec if table.has(spec.name) else spec for spec in like]
        sums = add_up(table.columns, sums)
        rows += table.rows


def _settle(path: Path, like: Sequence[ColumnSpec], reading: Reading, runner: Runner) -> Reading:
    """Return the reading with the file's order of dates and its decimal mark filled in.

    It reads ahead only until a piece shows them, or leaves no doubt about the columns in `like`.
    """
    names = [spec.name for spec in like]
    settled = reading
    was_doubted = False
    for grid, _ in read_grid_pieces(path, PIECE_BYTES, reading, like, runner):
        table = type_columns(path.name, grid, like, settled, runner.quietly())
        dates = [column for column in table.columns if column.type is ColumnType.DATE]
        orders = set(filter(None, map(proven_date_order, dates)))
        if len(orders) == 1:
            settled = replace(settled, dates=settled.dates or next(iter(orders)))
        needed = [column for column in dates if find_label(column.name, names)]
        is_order_open = not orders and any(
            column.spec.separator or column.missing == table.rows for column in needed
        )
        doubted = (
            finding.columns[0] for finding in table.findings if finding.code == "ambiguous_numbers"
        )
        if any(find_label(name, names) for name in doubted):
            was_doubted = True
        elif was_doubted:
            settled = replace(settled, decimal=table.detected.decimal)
            was_doubted = False
        if not (was_doubted or (is_order_open and not settled.dates)):
            break
    return settled
