"""The split and the features of a format 1 project, which did not store them.

This is a frozen copy of what version 0.1 did on opening one. Do not make it follow `data/`.
"""

import zlib
from collections.abc import Iterator

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats, Ints
from csdesk.engine.data.choices import DataChoices
from csdesk.engine.data.dataset import Layout
from csdesk.engine.data.encoding import Feature
from csdesk.engine.data.recipe.formula import spell_column
from csdesk.engine.data.recipe.recipe import Computed
from csdesk.engine.data.roles import Role
from csdesk.engine.data.split import SplitMethod
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Column, ColumnSpec
from csdesk.engine.storage.archive import as_member
from csdesk.engine.storage.validation import require

# For each part of a date, its function and its words, and its scale, shift and period.
_CYCLES = {
    ("weekday", "weekday, 0 is Monday"): (1, 3, 7),
    ("season", "day of the year"): (1, 0, 365.25),
    ("hour", "hour"): (24, 1e-6, 24),
}


def first_layout(data: DataChoices, checksum: int) -> Layout:
    """Make the layout of a format 1 project again.

    Raise ValueError unless its training rows have the stored checksum.
    """
    table = data.table
    roles = data.roles
    plan = data.plan
    target = table.column(roles.column(Role.TARGET) or "")
    ranks, classes = _ranked(target)
    weight = roles.column(Role.WEIGHT)
    rows = np.flatnonzero(~np.isnan(ranks) & (table.numbers(weight) > 0 if weight else True))
    method = SplitMethod.FILE if plan.test_table else SplitMethod.NONE
    is_test = np.zeros(len(rows), bool)
    if plan.test_share and not plan.test_table:
        method, is_test = _split(data, rows, ranks[rows].astype(np.int64))
    train = rows[~is_test]
    require(zlib.crc32(as_member(train, "<i8")) == checksum, "its forest was grown on other rows")
    features: list[Feature] = []
    parts: list[Computed] = []
    for column in map(table.column, roles.columns(Role.FEATURE)):
        features.append(_feature(column, train))
        for part in _parts(column, train):
            parts.append(part)
            features.append(
                Feature(ColumnSpec(part.name, ColumnType.NUMBER, ".", part_of=column.name))
            )
    return Layout(classes, tuple(features), method, train, rows[is_test], tuple(parts))


def _ranked(column: Column) -> tuple[Floats, tuple[str, ...]]:
    """Return each row's position among the sorted distinct values, and those values' labels."""
    values = column.values
    if column.type is ColumnType.CATEGORY:
        ranks: Floats = np.append(np.argsort(np.argsort(np.array(column.levels, object))), np.nan)
        return ranks[np.nan_to_num(values, nan=-1).astype(np.int64)], tuple(sorted(column.levels))
    distinct = column.distinct_values()
    ranks = np.where(np.isnan(values), np.nan, np.searchsorted(distinct, values))
    return ranks, tuple(map(column.label, distinct))


def _split(data: DataChoices, rows: Ints, codes: Ints) -> tuple[SplitMethod, Bools]:
    """Return the method of splitting, and which of the rows are test rows."""
    from sklearn.model_selection import train_test_split  # slow to import

    table = data.table
    share = data.plan.test_share
    seed = data.plan.seed
    if time := data.roles.column(Role.TIME):
        method = SplitMethod.TIME
        keys = np.nan_to_num(table.column(time).values[rows], nan=-np.inf)
    elif group := data.roles.column(Role.GROUP):
        groups = np.unique(_ranked(table.column(group))[0], return_inverse=True, equal_nan=False)[1]
        names, positions = np.unique(groups[rows], return_inverse=True)
        order = np.random.default_rng(seed).permutation(len(names))
        method = SplitMethod.GROUP
        keys = order[positions].astype(np.float64)
    else:
        stratifiable = np.flatnonzero(np.bincount(codes)[codes] > 1)
        _, test = train_test_split(
            stratifiable, test_size=share, stratify=codes[stratifiable], random_state=seed
        )
        return SplitMethod.STRATIFIED, np.isin(np.arange(len(rows)), test)
    distinct, counts = np.unique(keys, return_counts=True)
    above = len(keys) - np.cumsum(counts)[:-1]
    return method, keys > distinct[np.abs(above - share * len(keys)).argmin()]


def _feature(column: Column, rows: Ints) -> Feature:
    """Return a column as a feature, with the commonest labels of these rows as its levels."""
    levels: tuple[str, ...] = ()
    if column.type is ColumnType.CATEGORY:
        ranks, labels = _ranked(column)
        counts = np.bincount(ranks[rows][~np.isnan(ranks[rows])].astype(np.int64))
        commonest = np.sort(np.argsort(-counts, kind="stable")[:10_000])
        levels = tuple(labels[at] for at in commonest if counts[at])
    return Feature(column.spec, levels)


def _parts(column: Column, rows: Ints) -> Iterator[Computed]:
    """Yield the parts of a date, such as its weekday, that vary and recur in these rows."""
    if column.type is ColumnType.DATE and len(days := np.unique(column.values[rows])[:-1]):
        for (function, words), (scale, shift, period) in _CYCLES.items():
            varies = np.ptp(np.floor(days * scale + shift) % period) >= 1
            if varies and np.ptp(days) * scale > 1.5 * period:
                formula = f"{function}({spell_column(column.name)})"
                yield Computed(f"{column.name} ({words})", formula, column.name)
