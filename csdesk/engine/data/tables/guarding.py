"""Keeping a spreadsheet from running the text in a CSV file as a formula."""

import numpy as np
import pyarrow.compute as pc

from csdesk.engine.data.tables.cells import Cells, arrow, matches, may_hold, rewrite
from csdesk.engine.data.tables.numbers import read_numbers, read_plain

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def guard(cells: Cells) -> Cells:
    """Put an apostrophe before text, but not numbers, that starts as a formula does."""
    risky = matches(cells, r"^[=+@\t\r-]")
    # A column of plain numbers is safe. Looking for an n rules out -inf and -nan.
    if risky.any() and read_plain(cells) is not None and not may_hold(cells, b"nN"):
        return cells
    if risky.any():
        for decimal_mark in ".,":
            risky[risky] = np.isnan(read_numbers(cells[risky], decimal_mark))
    return cells.mask(risky, "'" + cells) if risky.any() else cells


def unguard_cells(cells: Cells) -> Cells:
    """Remove the apostrophes that `guard` puts before text."""
    if not pc.any(pc.starts_with(arrow(cells), "'")).as_py():
        return cells
    return rewrite(cells, r"^'([=+@\t\r-])", r"\1")


def unguard(cell: str) -> str:
    """Remove the apostrophe that `guard` puts before text, from one cell."""
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS) else cell
