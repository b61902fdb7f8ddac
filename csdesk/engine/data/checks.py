"""Warnings about a table that would give a misleading model."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from csdesk.engine.base.arrays import Floats, Hashes, Ints
from csdesk.engine.base.findings import Finding, Fix, Severity
from csdesk.engine.base.runner import row_blocks
from csdesk.engine.base.wording import count, figure, listing, percent, quote
from csdesk.engine.data.giveaways import comparable_values, find_giveaway, tells_the_outcome
from csdesk.engine.data.roles import Role, Roles
from csdesk.engine.data.tables.labels import is_named_as_identifier
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Column, Table

TARGET_LEAK = "target_leak"
EVEN_CLASSES = "even_classes"

_ROWS_CHECKED = 10_000
_FEWEST_OF_A_CLASS = 10
_EVEN_FROM = 100  # rows of a class, below which a tie can well be luck
_MANY_VALUES = 20
_MANY_DUPLICATES = 0.01
_ROWS_IN_CACHE = 8192
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def check_training(
    table: Table, roles: Roles, rows: Ints, outcomes: Ints, classes: tuple[str, ...]
) -> Iterator[Finding]:
    """`rows` are the training rows, with these outcomes. Each fix takes the roles."""
    target = table.column(roles.column(Role.TARGET) or "")
    yield from _check_classes(target, outcomes, classes)
    random = np.random.default_rng(0)
    sample = random.choice(len(rows), min(len(rows), _ROWS_CHECKED), replace=False)
    rows, outcomes = rows[sample], outcomes[sample]
    for column in (each for each in table.columns if roles[each.name] is Role.FEATURE):
        values = column.values[rows]
        if pattern := _giveaway(column, rows, outcomes, classes):
            yield _report_leak(column.name, target.name, pattern)
        elif not roles.column(Role.GROUP) and _repeats_an_entity(column, values, outcomes):
            yield _report_entity(column.name)
    yield from find_duplicates(table)


def hash_rows(columns: Sequence[Floats]) -> Hashes:
    hashes = np.zeros(len(columns[0]), np.uint64)
    for rows in row_blocks(len(hashes), _ROWS_IN_CACHE):
        own = hashes[rows]
        for values in columns:
            own += values[rows].view(np.uint64)
            own ^= own >> np.uint64(32)
            own *= _MIXER
    return hashes


def find_duplicates(table: Table) -> Iterator[Finding]:
    hashes = hash_rows([column.values for column in table.columns])
    hashes.sort()
    if repeats := int((hashes[1:] == hashes[:-1]).sum()):
        share = repeats / table.rows
        message = (
            f"Exact repeats of an earlier row: {figure(repeats)} ({percent(share)}). They are "
            "kept. If they are copies and not separate cases, they flatter the result, and are "
            "best removed from the file."
        )
        severity = Severity.WARNING if share >= _MANY_DUPLICATES else Severity.NOTE
        yield Finding("duplicate_rows", severity, message)


def _check_classes(target: Column, outcomes: Ints, classes: tuple[str, ...]) -> Iterator[Finding]:
    sizes = np.bincount(outcomes, minlength=len(classes))
    rare = [
        name for name, size in zip(classes, sizes, strict=True) if 0 < size < _FEWEST_OF_A_CLASS
    ]
    has_fractions = target.type is ColumnType.NUMBER and (target.distinct_values() % 1).any()
    most_classes = _MANY_VALUES // 2 if has_fractions else _MANY_VALUES
    if target.type is not ColumnType.CATEGORY and len(classes) > most_classes:
        message = (
            f"The target {quote(target.name)} has {len(classes)} values and looks continuous. Each "
            "will be a class of its own, in no order. An outcome by a rule would do better (--add)."
        )
        yield Finding("continuous_target", Severity.WARNING, message, (target.name,))
    elif rare:
        message = (
            f"Very rare, with under {count(_FEWEST_OF_A_CLASS, 'training row')}: {listing(rare)}. "
            "Those chances will be unreliable."
        )
        yield Finding("rare_classes", Severity.WARNING, message, (target.name,))
    elif sizes.min() >= _EVEN_FROM and np.ptp(sizes) <= 1 + sizes.min() / 1000:
        message = (
            "The classes are equally common, as in a sample that was drawn to be so. If they are "
            "not in reality, state the real shares in the Decide step (--base-rate), or the "
            "chances and the saving will be far off."
        )
        yield Finding(EVEN_CLASSES, Severity.NOTE, message, (target.name,))


def _giveaway(column: Column, rows: Ints, outcomes: Ints, classes: tuple[str, ...]) -> str | None:
    if pattern := find_giveaway(comparable_values(column, rows), outcomes, classes):
        return pattern
    if tells_the_outcome(column.values[rows], outcomes):
        return "enough by itself to tell nearly every row's outcome"
    return None


def _repeats_an_entity(column: Column, values: Floats, outcomes: Ints) -> bool:
    """Many values that recur, in a column that is named as a key or whose rows go together."""
    is_key = is_named_as_identifier(column.name)
    if not (column.levels or (is_key and column.type is ColumnType.NUMBER)):
        return False
    distinct = len(column.levels) or len(column.distinct_values())
    filled = len(column.values) - column.missing
    if not max(_MANY_VALUES, 0 if is_key else filled / 100) <= distinct <= 0.9 * filled:
        return False
    order = np.argsort(values, kind="stable")
    pairs = np.diff(values[order]) == 0
    chance = ((np.bincount(outcomes) / len(outcomes)) ** 2).sum()
    alike = (np.diff(outcomes[order]) == 0)[pairs].sum() / max(pairs.sum(), 1)
    return bool(is_key or (pairs.sum() >= 100 and alike - chance > (1 - chance) / 4))


def _report_leak(column: str, target: str, pattern: str) -> Finding:
    message = (
        f"{quote(column)} gives away {quote(target)}: it is {pattern}. If it is known "
        "only afterwards, leave it out, or the result will be far too good."
    )
    fix = Fix(
        f"Do not use {quote(column)}", partial(Roles.assign, column=column, role=Role.IGNORED)
    )
    return Finding(TARGET_LEAK, Severity.WARNING, message, (column,), fixes=(fix,))


def _report_entity(column: str) -> Finding:
    message = (
        f"Many rows share a value of {quote(column)}. If those are one customer or object, "
        "keep them together (--group), or pruning and testing will be too optimistic."
    )
    fix = Fix("Keep them together", partial(Roles.assign, column=column, role=Role.GROUP))
    return Finding("repeated_entity", Severity.WARNING, message, (column,), fixes=(fix,))
