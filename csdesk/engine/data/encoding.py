"""From typed columns to the matrix that trees split on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats, Ints
from csdesk.engine.base.runner import row_blocks
from csdesk.engine.data.tables.cells import as_cells
from csdesk.engine.data.tables.labels import find_spellings, match_levels
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Column, ColumnSpec, Table

# Bounds the size of a forest's category sets. Rarer levels are pooled.
MOST_LEVELS = 10_000
# In free text, the labels with fewer training rows are pooled. They may be people's names.
FEWEST_ROWS_OF_A_LABEL = 5
DISTANCE = "(days before "  # in the name of a feature that is one date less another
RARE = "(rare)"
_FEW_RARE_LABELS = 12

Span = tuple[float, float]


@dataclass(frozen=True)
class Feature:
    """A column that the trees split on, with what training learned about how to encode it."""

    spec: ColumnSpec
    levels: tuple[str, ...] = ()
    spellings: tuple[str, ...] = ()  # other ways in which the table spelled the levels
    span: Span | None = None  # the least and the greatest number or date in the training rows
    pools_rare: bool = False  # if so, the last level stands for all other labels

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def column(self) -> str:
        """The column that people know it by. The parts of a date go with that date."""
        return self.spec.part_of or self.spec.name

    @property
    def is_moment(self) -> bool:
        """Whether it is a date as it stands, and not a part of one."""
        return self.spec.type is ColumnType.DATE

    @property
    def is_of_the_calendar(self) -> bool:
        """Whether it is a date or a part of one, other than its distance from another date."""
        return self.is_moment or (bool(self.spec.part_of) and DISTANCE not in self.spec.name)

    @property
    def flag(self) -> str:
        """The text that flags a row whose cell has to be treated as missing.

        It is empty if rare labels are pooled, since every label then has a level.
        """
        if self.pools_rare:
            return ""
        fault = "unseen" if self.spec.type is ColumnType.CATEGORY else "unreadable"
        return f"{fault} {self.spec.type} in {self.spec.name}"

    def encode(self, table: Table) -> tuple[Floats, Bools]:
        """Return each row's value, and a mask of the cells that had to be treated as missing.

        The value of a label is its position in `levels`.
        """
        column = table.column(self.spec.name)
        if self.spec.type is not ColumnType.CATEGORY:
            return column.values, column.unreadable
        # By its cells, since a label that this file alone would take for missing may be a level.
        spellings = find_spellings(column.cells)
        codes, unseen = match_levels(spellings, self.levels, self.spec.notation)
        unseen &= ~np.isnan(column.values)
        if self.pools_rare:
            return np.where(unseen, len(self.levels) - 1.0, codes), np.zeros_like(unseen)
        return codes, unseen


@dataclass(frozen=True, eq=False)
class Encoded:
    """A matrix of features, with the flags for the cells that could not be encoded."""

    matrix: Floats  # rows by features, NaN where missing
    flags: dict[str, Bools]  # what was wrong, and in which rows


def learn_features(table: Table, names: Sequence[str], rows: Ints) -> tuple[Feature, ...]:
    """Describe the named columns as the given rows show them."""
    features = []
    for column in map(table.column, names):
        levels, pools_rare = _levels_seen(column, rows)
        span = None if column.type is ColumnType.CATEGORY else span_of(column.values[rows])
        spellings = spellings_seen(column, levels)
        features.append(Feature(column.spec, levels, spellings, span, pools_rare))
    return tuple(features)


def span_of(values: Floats) -> Span | None:
    """Return the least and the greatest value, or None if all are missing."""
    least = float(np.fmin.reduce(values, initial=np.nan))
    most = float(np.fmax.reduce(values, initial=np.nan))
    return None if np.isnan(least) else (least, most)


def encode(table: Table, features: Sequence[Feature], rows: Ints | None = None) -> Encoded:
    """Encode a table that was read with the features' specs, or these rows of it in this order."""
    columns = []
    flags = {}
    for feature in features:
        values, is_flagged = feature.encode(table)
        columns.append(values)
        if is_flagged.any():
            flags[feature.flag] = is_flagged if rows is None else is_flagged[rows]
    matrix = np.empty((table.rows if rows is None else len(rows), len(features)))
    for block in row_blocks(len(matrix)):  # a block stays in the cache while its columns are filled
        table_rows = block if rows is None else rows[block]
        for position, values in enumerate(columns):
            matrix[block, position] = values[table_rows]
    return Encoded(matrix, flags)


def _levels_seen(column: Column, rows: Ints) -> tuple[tuple[str, ...], bool]:
    """List a column's levels in these rows, and say whether the last one pools the rare labels."""
    if column.type is not ColumnType.CATEGORY:
        return (), False
    values = column.values[rows]
    codes, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    is_rare = counts < FEWEST_ROWS_OF_A_LABEL
    if is_rare.sum() <= _FEW_RARE_LABELS and len(codes) <= MOST_LEVELS:
        return tuple(map(column.label, codes[counts > 1])), False  # one row's label may be a name
    commonest = np.argsort(-counts, kind="stable")[: min(MOST_LEVELS - 1, (~is_rare).sum())]
    labels = map(column.label, np.sort(codes[commonest]))
    return (*(label for label in labels if label != RARE), RARE), True


def spellings_seen(column: Column, levels: tuple[str, ...]) -> tuple[str, ...]:
    """List the other ways in which the column spells these levels."""
    if not levels:
        return ()
    others = as_cells(sorted(set(column.cells.unique()) - set(levels)))
    codes, _ = match_levels(find_spellings(others), levels, column.spec.notation)
    return tuple(others[~np.isnan(codes)][:MOST_LEVELS])
