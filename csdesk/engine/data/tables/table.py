"""A table whose columns have types, and still hold the user's own cell text."""

import difflib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from csdesk.engine.base.arrays import Bools, Floats, Ints
from csdesk.engine.base.findings import Finding, InputError
from csdesk.engine.base.wording import listing, quote, with_marks
from csdesk.engine.data.tables.cells import Cells, as_cells
from csdesk.engine.data.tables.dates import (
    LAST_YEAR,
    SECONDS_PER_DAY,
    iso_date,
    read_dates,
    read_iso_date,
)
from csdesk.engine.data.tables.formats.source import Pasted
from csdesk.engine.data.tables.labels import find_label, match_texts, unique_name
from csdesk.engine.data.tables.names import NO_NAMES, Names
from csdesk.engine.data.tables.numbers import read_numbers, spell_number, spell_numbers
from csdesk.engine.data.tables.options import (
    DETECT,
    ENCODING_GUESSED,
    ColumnType,
    DateOrder,
    Reading,
)

_ROWS_FOR_THE_MIDDLE = 5000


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
    part_of: str = ""  # the date column that this is a part of, such as its weekday
    # The habits of the training file, by which later files are read and exports are checked.
    forms: tuple[str, ...] = field(default=(), compare=False)  # as in 9,999.99-, if not plain
    has_times: bool = field(default=False, compare=False)  # most dates have a time of day
    code_page: str = field(default="", compare=False)  # if the file was not in Unicode
    is_filled_down: bool = field(default=False, compare=False)

    @property
    def missing_values(self) -> Floats:
        """Return the markers of a missing value that are numbers or dates, as values."""
        if self.type is ColumnType.CATEGORY or not self.missing:
            return np.empty(0)
        markers = as_cells(list(self.missing))
        if self.type is ColumnType.DATE:
            values = read_dates(markers, self.last_year)[DateOrder(self.notation)]
        else:
            values = read_numbers(markers, ".")
            values = np.where(np.isnan(values), read_numbers(markers, ","), values)
        return values[~np.isnan(values)]


class Made(Enum):
    """Where a column comes from."""

    IN_FILE = auto()
    BY_HISTORY = auto()
    BY_FORMULA = auto()


@dataclass(frozen=True, eq=False)
class Column:
    """One column of a table: how it was read, its cell text, and a number for each cell."""

    spec: ColumnSpec
    text: Cells | None  # None for a computed column, which is spelled out only if that is needed
    values: Floats  # the number, the days since 1970 or the position in `levels`; NaN if missing
    unreadable: Bools  # missing although the cell says something
    levels: tuple[str, ...] = ()
    other_spellings: tuple[str, ...] = ()  # which were merged into a level, or taken for missing
    made: Made = Made.IN_FILE

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def type(self) -> ColumnType:
        return self.spec.type

    @cached_property
    def cells(self) -> Cells:
        """Return the user's own text, or for a computed column its values spelled as text."""
        if self.text is not None:
            return self.text
        is_blank = np.isnan(self.values)
        if self.type is ColumnType.CATEGORY:
            codes = pa.array(np.nan_to_num(self.values).astype(np.int64), mask=is_blank)
            texts = pa.array(self.levels, pa.large_string()).take(codes)
        elif self.type is ColumnType.DATE:
            seconds = np.nan_to_num(self.values * SECONDS_PER_DAY).round().astype("datetime64[s]")
            texts = pa.array(seconds, mask=is_blank).cast(pa.string())
            texts = pc.replace_substring(texts, " 00:00:00", "")
        else:
            texts = spell_numbers(self.values)
        return as_cells(texts.cast(pa.large_string()).fill_null(""))

    @cached_property
    def missing(self) -> int:
        """Return how many values are missing."""
        return int(np.isnan(self.values).sum())

    @cached_property
    def extremes(self) -> tuple[float, float]:
        """Return the lowest and the highest value. Both are NaN if all values are missing."""
        return float(np.fmin.reduce(self.values)), float(np.fmax.reduce(self.values))

    @cached_property
    def middle(self) -> float:
        """Return a value near the median, from a sample of the rows, or NaN if all are missing."""
        sample = self.values[:: len(self.values) // _ROWS_FOR_THE_MIDDLE + 1]
        known = sample[~np.isnan(sample)]
        return float(np.quantile(known, 0.5, method="lower")) if len(known) else self.extremes[0]

    def distinct_values(self) -> Floats:
        """Return the distinct values in rising order, without NaN."""
        return np.unique(self.values[~np.isnan(self.values)])

    def label(self, value: float) -> str:
        """Return a value as text, which is the same however the file spelled it."""
        if self.type is ColumnType.CATEGORY:
            return self.levels[int(value)]
        return iso_date(value) if self.type is ColumnType.DATE else spell_number(value)

    def named_cells(self, names: Names) -> Cells:
        """Return the cells, with the analyst's name in place of each code that has one."""
        cells = self.cells
        for code, name in names.codes_of(self.name).items():
            cells = cells.mask(self.values == self.value_of(code), name)
        return cells

    def value_of(self, label: str) -> float:
        """Return the value that a label stands for, or NaN if none. It undoes `Column.label`."""
        if self.type is ColumnType.CATEGORY:
            return float(match_texts([label], self.levels, self.spec.notation)[0])
        if self.type is ColumnType.DATE:
            return read_iso_date(label)
        return float(read_numbers(as_cells([label]), ".")[0])

    def shown(self, value: float, names: Names = NO_NAMES) -> str:
        """Spell a value for people: by their name for it, or with their decimal mark."""
        label = self.label(value)
        if (name := names.code(self.name, label)) != label:
            return name
        return with_marks(label) if self.type is ColumnType.NUMBER else label


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of equal length, with where they came from and what reading them found."""

    name: str
    columns: tuple[Column, ...]
    findings: tuple[Finding, ...] = ()
    origin: Path | Pasted | None = None
    reading: Reading = DETECT  # as it was asked for
    detected: Reading = DETECT  # as the file was in fact read
    sheets: tuple[str, ...] = ()
    repeated: tuple[str, ...] = ()  # names that the file gave to several columns
    given_names: Names = NO_NAMES  # of columns and codes, as the file describes them

    @property
    def path(self) -> Path | None:
        """Return the table's file, or None if it was pasted or made in memory."""
        return self.origin if isinstance(self.origin, Path) else None

    @property
    def rows(self) -> int:
        """Return the number of rows."""
        return len(self.columns[0].values)

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def specs(self) -> list[ColumnSpec]:
        return [column.spec for column in self.columns]

    @property
    def shown_columns(self) -> list[Column]:
        """Return the columns without the parts of dates, which only the forest needs."""
        return [column for column in self.columns if not column.spec.part_of]

    def has(self, *names: str) -> bool:
        """Return whether all these columns exist. Case and spacing may differ."""
        return all(find_label(name, self.names) for name in names)

    def with_columns(self, added: Iterable[Column]) -> "Table":
        """Return the table with these columns appended.

        An existing column that has one of their names gets the suffix "_input".
        """
        new = list(added)
        names = [column.name for column in new]
        taken = [*self.names, *names]

        def rename_if_taken(column: Column) -> Column:
            if not find_label(column.name, names):
                return column
            name = unique_name(f"{column.name}_input", taken)
            return replace(column, spec=replace(column.spec, name=name))

        return replace(self, columns=(*map(rename_if_taken, self.columns), *new))

    def keeping(self, wanted: Callable[[Column], object]) -> "Table":
        """Return the table with only the wanted columns."""
        columns = tuple(filter(wanted, self.columns))
        return self if len(columns) == len(self.columns) else replace(self, columns=columns)

    def column(self, name: str) -> Column:
        """Return the column of this name, whatever its case and spacing, or raise `InputError`."""
        return self.columns[find_column(name, self.names, self.name, self._about_encoding)]

    @property
    def _about_encoding(self) -> str:
        """Return the note on a guessed encoding, or "". It may be why a column is not found."""
        return "".join(
            f" {finding.message}" for finding in self.findings if finding.code == ENCODING_GUESSED
        )

    def numbers(self, name: str) -> Floats:
        """Return a column's values. Raise `InputError` unless it holds numbers."""
        column = self.column(name)
        if column.type is not ColumnType.NUMBER:
            raise InputError(f"The column {quote(column.name)} does not hold numbers.")
        return column.values

    def take(self, rows: Ints) -> "Table":
        """Return a table of the rows at these positions, in this order."""
        columns = (
            replace(
                column,
                text=None if column.text is None else column.text.take(rows).reset_index(drop=True),
                values=column.values[rows],
                unreadable=column.unreadable[rows],
            )
            for column in self.columns
        )
        return replace(self, columns=tuple(columns))

    def without_number_text(self) -> "Table":
        """Return the table without the cell text of numbers and dates, unless they mix units.

        It is for work that shows and writes no cell: that text takes more memory than all the rest.
        """
        nothing = pd.Series([], dtype="str")
        columns = (
            column
            if column.type is ColumnType.CATEGORY or column.text is None or column.spec.units[1:]
            else replace(column, text=nothing)
            for column in self.columns
        )
        return replace(self, columns=tuple(columns))

    def require(self, needed: Sequence[str]) -> None:
        """Raise `InputError` if a needed column is absent, or if several columns have its name."""
        names = self.names
        if absent := [name for name in needed if not find_label(name, names)]:
            columns = "column" if len(absent) == 1 else "columns"
            raise InputError(
                f"{quote(self.name)} lacks the {columns} {listing(absent)}, which the model needs."
                f"{self._about_encoding}"
            )
        if twice := [name for name in needed if find_label(name, self.repeated)]:
            raise InputError(
                f"{quote(self.name)} has more than one column called {listing(twice)}, so it is "
                "unclear which the model should read. Rename or remove the others."
            )


def made_column(
    name: str,
    values: Floats,
    made: Made,
    kind: ColumnType = ColumnType.NUMBER,
    labels: Sequence[str] = (),
    part_of: str = "",
) -> Column:
    """Make a column of computed values. For labels, those are positions in `labels`."""
    levels: tuple[str, ...] = ()
    if kind is ColumnType.CATEGORY:
        is_blank = np.isnan(values)
        codes = np.where(is_blank, len(labels), values).astype(np.int64)
        used_codes = np.flatnonzero(np.bincount(codes[~is_blank])).tolist()
        levels = tuple(sorted(labels[code] for code in used_codes))
        position_of = {label: position for position, label in enumerate(levels)}
        values = np.array([position_of.get(label, np.nan) for label in (*labels, "")])[codes]
    notation = {ColumnType.NUMBER: ".", ColumnType.DATE: DateOrder.YEAR_FIRST.value}.get(kind, "")
    spec = ColumnSpec(name, kind, notation, part_of=part_of)
    return Column(spec, None, values, np.zeros(len(values), np.bool_), levels, made=made)


def find_column(name: str, names: list[str], table: str, note: str = "") -> int:
    """Return the position of a name in `names`, or raise an `InputError` that suggests another.

    `table` is the table's name for that message, and `note` is added to its end.
    """
    if found := find_label(name, names):
        return names.index(found)
    similar = [known for known in names if known.casefold().startswith(name.casefold())]
    similar += difflib.get_close_matches(name, names, n=1)
    hint = f"Did you mean {quote(similar[0])}?" if similar else f"It has {listing(names)}."
    raise InputError(f"{quote(table)} has no column {quote(name)}. {hint}{note}")
