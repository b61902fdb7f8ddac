"""What every format is read into."""

import datetime
from dataclasses import dataclass, field

import pandas as pd

from csdesk.engine.base.findings import Finding
from csdesk.engine.data.tables.names import NO_NAMES, Names
from csdesk.engine.data.tables.options import DETECT, ColumnType, Reading


@dataclass(frozen=True, eq=False)
class Grid:
    """A header and columns of cell text that have no types yet, with what reading them found."""

    header: list[str]  # all empty if the file has none
    body: pd.DataFrame  # text, with columns numbered from 0
    detected: Reading = DETECT
    findings: tuple[Finding, ...] = ()
    sheets: tuple[str, ...] = ()
    # What the format itself says of some columns. Such numbers have a decimal point.
    declared: dict[int, ColumnType] = field(default_factory=dict)
    titles: str = ""  # the text above the table
    names: Names = NO_NAMES  # the format's own descriptions of columns and codes

    @property
    def separator(self) -> str | None:
        """Return the separator of cells, or None if the grid is not from delimited text."""
        return self.detected.separator


def text_frame(rows: list[list[str]], width: int) -> pd.DataFrame:
    """Make a frame of text from rows, with its columns numbered from 0."""
    return pd.DataFrame(rows, columns=range(width), dtype="str")


def cell_text(cell: object) -> str:
    """Spell a typed value as a spreadsheet shows it."""
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(round(abs(cell.total_seconds())), 60)
        sign = "-" if cell.days < 0 else ""
        return f"{sign}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(cell)
