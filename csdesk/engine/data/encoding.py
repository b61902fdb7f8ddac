"""From typed columns to the matrix that trees split on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from csdesk.engine.arrays import Bools, Floats, Ints
from csdesk.engine.data.labels import match_levels
from csdesk.engine.data.table import Column, ColumnSpec, ColumnType, Table

# Bounds the size of a forest's category sets. Rarer levels are treated as never seen.
MOST_LEVELS = 10_000


@dataclass(frozen=True)
class Feature:
    spec: ColumnSpec
    levels: tuple[str, ...] = ()

    def encode(self, table: Table) -> tuple[Floats, Bools]:
        """The values, and the rows whose cell had to be treated as missing."""
        column = table.column(self.spec.name)
        if self.spec.type is ColumnType.CATEGORY:
            return match_levels(column.cells, self.levels)
        return column.values, column.unreadable


@dataclass(frozen=True, eq=False)
class Encoded:
    matrix: Floats  # rows by features, NaN where missing
    flags: dict[str, Bools]  # what was wrong, and in which rows


def learn_features(table: Table, names: Sequence[str], rows: Ints) -> tuple[Feature, ...]:
    """Describe the named columns as the given rows show them."""
    columns = map(table.column, names)
    return tuple(Feature(column.spec, _levels_seen(column, rows)) for column in columns)


def encode(table: Table, features: Sequence[Feature]) -> Encoded:
    """The table must have been read with the features' specs."""
    matrix = np.empty((table.rows, len(features)))
    flags = {}
    for position, feature in enumerate(features):
        matrix[:, position], lost = feature.encode(table)
        if lost.any():
            fault = "unseen" if feature.spec.type is ColumnType.CATEGORY else "unreadable"
            flags[f"{fault} {feature.spec.type} in {feature.spec.name}"] = lost
    return Encoded(matrix, flags)


def _levels_seen(column: Column, rows: Ints) -> tuple[str, ...]:
    if column.type is not ColumnType.CATEGORY:
        return ()
    values = column.values[rows]
    codes, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    commonest = codes[np.argsort(-counts, kind="stable")[:MOST_LEVELS]]
    return tuple(column.label(code) for code in np.sort(commonest))
