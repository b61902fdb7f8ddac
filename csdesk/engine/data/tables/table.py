"""A table whose columns have types, and still hold the user's own cell text."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from csdesk.engine.base.arrays import Bools, Floats, Ints
from csdesk.engine.base.findings import Finding, InputError
from csdesk.engine.base.wording import listing, quote, with_marks
from csdesk.engine.data.tables.cells import Cells, as_cells
from csdesk.engine.data.tables.dates import LAST_YEAR, iso_date, read_dates
from csdesk.engine.data.tables.formats.source import Pasted
from csdesk.engine.data.tables.labels import find_label
from csdesk.engine.data.tables.numbers import read_numbers, spell_number
from csdesk.engine.data.tables.options import DETECT, ColumnType, DateOrder, Reading


@dataclass(frozen=True)
class ColumnSpec:
    """How a column was read, so that the same column of another file can be read alike."""

    name: str
    type: ColumnType
    notation: str = ""  # a number's decimal mark, a date's order, or EXACT or LOOSE for labels
    missing: tuple[str, ...] = ()  # further markers of a missing value
    # What stood beside the digits: "" for nothing, "%", "$", "kg", CLOCK, TRUTH or ZONED.
    # There are none for labels, and in a file from a release that did not record them.
    units: tuple[str, ...] = ()
    separator: str = ""  # between thousands, or between a day and its month, if any had one
    last_year: int = LAST_YEAR  # the latest that two digits can stand for

    @property
    def missing_values(self) -> Floats:
        """The markers that are numbers or dates, as the column's values would hold them."""
        if self.type is ColumnType.CATEGORY or not self.missing:
            return np.empty(0)
        markers = as_cells(list(self.missing))
        if self.type is ColumnType.DATE:
            values = read_dates(markers, self.last_year)[DateOrder(self.notation)]
        else:
            values = read_numbers(markers, ".")
            values = np.where(np.isnan(values), read_numbers(markers, ","), values)
        return values[~np.isnan(values)]


@dataclass(frozen=True, eq=False)
class Column:
    spec: ColumnSpec
    cells: Cells
    values: Floats  # the number, the days since 1970 or the position in `levels`; NaN if missing
    unreadable: Bools  # missing although the cell says something
    levels: tuple[str, ...] = ()
    other_spellings: tuple[str, ...] = ()  # which were merged into a level, or taken for missing

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def type(self) -> ColumnType:
        return self.spec.type

    @cached_property
    def missing(self) -> int:
        return int(np.isnan(self.values).sum())

    @cached_property
    def extremes(self) -> tuple[float, float]:
        """NaN if it has no value."""
        return float(np.fmin.reduce(self.values)), float(np.fmax.reduce(self.values))

    def distinct_values(self) -> Floats:
        return np.unique(self.values[~np.isnan(self.values)])

    def label(self, value: float) -> str:
        """A value as text, the same however the file spelled it."""
        if self.type is ColumnType.CATEGORY:
            return self.levels[int(value)]
        return iso_date(value) if self.type is ColumnType.DATE else spell_number(value)

    def shown(self, value: float) -> str:
        """A value for people, with their decimal mark."""
        return (
            with_marks(self.label(value)) if self.type is ColumnType.NUMBER else self.label(value)
        )


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    columns: tuple[Column, ...]
    findings: tuple[Finding, ...] = ()
    origin: Path | Pasted | None = None
    reading: Reading = DETECT  # as it was asked for
    detected: Reading = DETECT
    sheets: tuple[str, ...] = ()
    repeated: tuple[str, ...] = ()  # names that the file gave to several columns

    @property
    def path(self) -> Path | None:
        return self.origin if isinstance(self.origin, Path) else None

    @property
    def rows(self) -> int:
        return len(self.columns[0].values)

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def specs(self) -> list[ColumnSpec]:
        return [column.spec for column in self.columns]

    def column(self, name: str) -> Column:
        return self.columns[find_column(name, self.names, self.name)]

    def numbers(self, name: str) -> Floats:
        column = self.column(name)
        if column.type is not ColumnType.NUMBER:
            raise InputError(f"The column {quote(column.name)} does not hold numbers.")
        return column.values

    def take(self, rows: Ints) -> "Table":
        """These rows, in this order."""
        columns = (
            replace(
                each,
                cells=each.cells.take(rows).reset_index(drop=True),
                values=each.values[rows],
                unreadable=each.unreadable[rows],
            )
            for each in self.columns
        )
        return replace(self, columns=tuple(columns))

    def without_number_text(self) -> "Table":
        """For work that shows and writes no cell: that text takes more memory than all the rest."""
        nothing = pd.Series([], dtype="str")
        columns = (
            each if each.type is ColumnType.CATEGORY else replace(each, cells=nothing)
            for each in self.columns
        )
        return replace(self, columns=tuple(columns))

    def require(self, needed: Sequence[str]) -> None:
        names = self.names
        if absent := [name for name in needed if not find_label(name, names)]:
            columns = "column" if len(absent) == 1 else "columns"
            raise InputError(
                f"{quote(self.name)} lacks the {columns} {listing(absent)}, which the model needs."
            )
        if twice := [name for name in needed if find_label(name, self.repeated)]:
            raise InputError(
                f"{quote(self.name)} has more than one column called {listing(twice)}, so it is "
                "unclear which the model should read. Rename or remove the others."
            )


def find_column(name: str, names: list[str], table: str) -> int:
    if found := find_label(name, names):
        return names.index(found)
    similar = [each for each in names if each.casefold().startswith(name.casefold())]
    similar += difflib.get_close_matches(name, names, n=1)
    hint = f"Did you mean {quote(similar[0])}?" if similar else f"It has {listing(names)}."
    raise InputError(f"{quote(table)} has no column {quote(name)}. {hint}")
