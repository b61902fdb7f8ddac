"""Rows that are not separate cases: those of one customer, and copies."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from csdesk.engine.base.arrays import Floats, Hashes, Ints
from csdesk.engine.base.findings import Finding, Severity
from csdesk.engine.base.runner import row_blocks
from csdesk.engine.base.wording import figure, percent
from csdesk.engine.data.roles import Role, Roles
from csdesk.engine.data.tables.labels import is_named_as_key, names_people
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Column, Made, Table

_FEWEST_ENTITIES = 20
_MOST_ROWS_AN_ENTITY = 100  # on average. A label with more is a kind of case, such as a branch
_FEW_ROWS_AN_ENTITY = 20
_FEWEST_REPEATS = 0.01  # as a share of the rows, or for copies of some class
_ROWS_COMPARED = 50_000
_MANY_VALUES = 10
_FEWEST_EXPECTED_CONFLICTS = 5
_MOST_CONFLICTS = 0.25  # of those that separate cases would have
_ROWS_IN_CACHE = 8192
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def find_entity(table: Table, roles: Roles, rows: Ints, outcomes: Ints) -> str | None:
    """Find the column that names each row's customer or object, where some have several rows.

    Return None if there is no such column.
    """
    features = [table.column(name) for name in roles.columns(Role.FEATURE)]

    def may_be_key(column: Column) -> bool:
        role = roles[column.name]
        if role is Role.FEATURE and len(features) == 1:
            return False
        is_open = role in (Role.FEATURE, Role.IGNORED, Role.IDENTIFIER)
        is_code = column.type is ColumnType.NUMBER and is_named_as_key(column.name)
        is_code &= column.made is Made.IN_FILE
        return is_open and (is_code or len(column.levels) >= _FEWEST_ENTITIES)

    sizes = {
        column.name: _count_entities(column, features, rows, outcomes)
        for column in filter(may_be_key, table.shown_columns)
    }
    found = (name for name in sizes if sizes[name])
    return max(found, key=lambda name: (names_people(name), sizes[name]), default=None)


def _count_entities(column: Column, features: Sequence[Column], rows: Ints, outcomes: Ints) -> int:
    """Count the customers or objects that a column names, or return 0 if it is no such column."""
    codes, distinct = pd.factorize(column.values[rows])
    filled = int((codes >= 0).sum())
    is_whole = (distinct % 1 == 0).sum() > 0.9 * len(distinct)
    if not (is_whole and _FEWEST_ENTITIES <= len(distinct) <= (1 - _FEWEST_REPEATS) * filled):
        return 0
    rows_per_entity = filled / len(distinct)
    is_named = is_named_as_key(column.name)
    if is_named and (rows_per_entity <= _MOST_ROWS_AN_ENTITY or names_people(column.name)):
        return len(distinct)
    if not is_named and rows_per_entity > _MOST_ROWS_AN_ENTITY:
        return 0
    first, second = _pairs(np.where(codes % (filled // _ROWS_COMPARED + 1) == 0, codes, -1))
    expected = _chance_of_conflict(outcomes)[outcomes[first]].sum()
    if expected < 4 * _FEWEST_EXPECTED_CONFLICTS:
        return 0
    conflict_ratio = (outcomes[first] != outcomes[second]).sum() / expected

    def is_a_trait(other: Column) -> bool:
        """Whether it stays the same within a label, as a customer's age does."""
        values = other.values[rows[first]]
        is_same = (values == other.values[rows[second]]).mean() > 0.9
        return bool(is_same and not other.levels and len(pd.unique(values)) > _MANY_VALUES)

    shares_outcomes = rows_per_entity <= _FEW_ROWS_AN_ENTITY and conflict_ratio < _MOST_CONFLICTS
    others = (other for other in features if other is not column)
    is_entity = shares_outcomes or (conflict_ratio < 0.75 and any(map(is_a_trait, others)))
    return len(distinct) if is_entity else 0


def _pairs(codes: Ints) -> tuple[Ints, Ints]:
    """Pair each row with the next one that has its code, and return the two sides of the pairs.

    A negative code has no partner.
    """
    rows = np.flatnonzero(codes >= 0)
    rows = rows[np.argsort(codes[rows], kind="stable")]
    is_pair = np.diff(codes[rows]) == 0
    return rows[:-1][is_pair], rows[1:][is_pair]


def _chance_of_conflict(outcomes: Ints) -> Floats:
    """Return for each class the chance that an unrelated row is of another class."""
    return np.asarray(1 - np.bincount(outcomes) / len(outcomes))


def hash_rows(columns: Sequence[Floats]) -> Hashes:
    """Hash each row by the bits of its values in these columns."""
    hashes = np.zeros(len(columns[0]), np.uint64)
    for rows in row_blocks(len(hashes), _ROWS_IN_CACHE):
        block = hashes[rows]
        for values in columns:
            block += values[rows].view(np.uint64)
            block ^= block >> np.uint64(32)
            block *= _MIXER
    return hashes


def number_copies(table: Table, columns: Sequence[str]) -> Ints:
    """Give each row a number, which it shares with the rows that are equal in these columns."""
    return np.asarray(pd.factorize(hash_rows([table.column(name).values for name in columns]))[0])


def are_copies(numbers: Ints, outcomes: Ints) -> bool:
    """Whether rows that share a number are one case, and not separate cases that look alike.

    Separate cases often differ in their outcomes. Copies hardly ever do.
    """
    is_repeated = np.bincount(numbers)[numbers] > 1
    first, second = _pairs(np.where(is_repeated, numbers, -1))
    sizes = np.bincount(outcomes)
    is_many = (np.bincount(outcomes[first], minlength=len(sizes)) > _FEWEST_REPEATS * sizes).any()
    expected = _chance_of_conflict(outcomes)[outcomes[first]].sum()
    conflicts = (outcomes[first] != outcomes[second]).sum()
    is_plain = expected >= _FEWEST_EXPECTED_CONFLICTS and conflicts <= _MOST_CONFLICTS * expected
    return bool(is_many and is_plain)


def repeat_beyond_chance(table: Table, columns: Sequence[str], rows: Ints, numbers: Ints) -> bool:
    """Whether these rows repeat clearly more often than they do with each column shuffled."""
    random = np.random.default_rng(0)
    shuffled = hash_rows(
        [random.choice(table.column(name).values[rows], len(rows)) for name in columns]
    )
    by_chance = len(rows) - len(pd.unique(shuffled))
    return bool(len(rows) - len(pd.unique(numbers)) > 1.5 * by_chance)


def join_groups(first: Ints, second: Ints) -> Ints:
    """Number the rows so that those which share a number in either grouping share one."""
    from scipy.sparse import coo_array  # slow to import
    from scipy.sparse.csgraph import connected_components

    offset = first.max() + 1
    size = offset + second.max() + 1
    links = coo_array((np.ones(len(first), np.bool_), (first, second + offset)), (size, size))
    return np.asarray(connected_components(links, directed=False)[1][first], np.int64)


def count_duplicates(table: Table) -> Iterator[Finding]:
    """Note how many rows equal an earlier one in every column."""
    if repeats := table.rows - 1 - int(number_copies(table, table.names).max()):
        message = (
            f"Repeats of an earlier row: {figure(repeats)} ({percent(repeats / table.rows)}). "
            "If they prove to be copies, training keeps each case on one side of the test."
        )
        yield Finding("duplicate_rows", Severity.NOTE, message)
