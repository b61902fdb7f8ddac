"""Reading a table piece by piece, for files that need not fit in memory."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from csdesk.engine.data.delimited import parse_pieces
from csdesk.engine.data.reading import read_table, type_grid
from csdesk.engine.data.table import ColumnSpec, Table
from csdesk.engine.data.text import stream_utf8, unpacks_to_over
from csdesk.engine.data.total_row import ColumnSums, add_up
from csdesk.engine.findings import Finding
from csdesk.engine.runner import Runner
from csdesk.engine.wording import quote

PIECE_BYTES = 16_000_000


def is_one_piece(path: Path) -> bool:
    return not unpacks_to_over(path, 2 * PIECE_BYTES)


def read_pieces(path: Path, runner: Runner, like: Sequence[ColumnSpec]) -> Iterator[Table]:
    """Tables with the same columns. A finding comes only with the first piece that has it."""
    if is_one_piece(path):
        yield read_table(path, runner, like)
        return

    findings: list[Finding] = []
    told: set[tuple[str, tuple[str, ...]]] = set()
    sums, rows = ColumnSums(), 0
    blocks = stream_utf8(path, PIECE_BYTES, findings, runner)
    for grid, is_last in parse_pieces(blocks, quote(path.name)):
        table = type_grid(path.name, grid, runner.quietly(), like, sums, is_last)
        new = [
            each for each in (*findings, *table.findings) if (each.code, each.columns) not in told
        ]
        told |= {(each.code, each.columns) for each in new}
        where = f"Among rows {rows + 1:,} to {rows + table.rows:,}, and perhaps later: "
        placed = (
            replace(each, message=where + each.message) if each.columns else each for each in new
        )
        yield replace(table, findings=tuple(placed))
        # What one piece proves about decimal marks and dates holds for the next.
        like = [table.column(spec.name).spec for spec in like]
        sums, rows = add_up(table.columns, sums), rows + table.rows
