"""Warnings about a table that would give a misleading model."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from csdesk.engine.arrays import Floats, Ints
from csdesk.engine.data.giveaways import find_giveaway, tells_the_outcome
from csdesk.engine.data.options import ColumnType
from csdesk.engine.data.roles import Role, Roles, is_named_as_identifier
from csdesk.engine.data.table import Column, Table
from csdesk.engine.findings import Finding, Fix, Severity
from csdesk.engine.runner import row_blocks
from csdesk.engine.wording import count, figure, listing, percent, quote

_ROWS_CHECKED = 10_000
_FEWEST_OF_A_CLASS = 10
_MANY_VALUES = 20
_MANY_DUPLICATES = 0.01
_ROWS_IN_CACHE = 32_768
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def check_training(
    table: Table, roles: Roles, rows: Ints, outcomes: Ints, classes: tuple[str, ...]
) -> Iterator[Finding]:
    """`rows` are the training rows, with these outcomes. Each fix takes the roles."""
    target = table.column(roles.column(Role.TARGET) or "")
    yield from _check_classes(target, outcomes, classes)
    sample = np.random.default_rng(0).choice(
        len(rows), min(len(rows), _ROWS_CHECKED), replace=False
    )
    for column in (each for each in table.columns if roles[each.name] is Role.FEATURE):
        name, values = column.name, column.values[rows[sample]]
        if pattern := _giveaway(column, values, outcomes[sample], classes):
            message = (
                f"{quote(name)} gives away {quote(target.name)}: it is {pattern}. If it is known "
                "only afterwards, ignore it, or the result will be far too good."
            )
            yield Finding(
                "target_leak",
                Severity.WARNING,
                message,
                (name,),
                fixes=(_give_role(name, Role.IGNORED, "Ignore it"),),
            )
        elif not roles.column(Role.GROUP) and _repeats_an_entity(column, values, outcomes[sample]):
            message = (
                f"Many rows share a value of {quote(name)}. If those are one customer or object, "
                "keep them together (--group), or pruning and testing will be too optimistic."
            )
            yield Finding(
                "repeated_entity",
                Severity.WARNING,
                message,
                (name,),
                fixes=(_give_role(name, Role.GROUP, "Keep them together"),),
            )
    yield from find_duplicates(table)


def find_duplicates(table: Table) -> Iterator[Finding]:
    hashes = np.zeros(table.rows, np.uint64)
    for rows in row_blocks(table.rows, _ROWS_IN_CACHE):
        own = hashes[rows]
        for column in table.columns:
            own += column.values[rows].view(np.uint64)
            own ^= own >> np.uint64(32)
            own *= _MIXER
    hashes.sort()
    if repeats := int((hashes[1:] == hashes[:-1]).sum()):
        share = repeats / table.rows
        message = (
            f"Exact repeats of an earlier row: {figure(repeats)} ({percent(share)}). They are "
            "kept. If they are copies and not separate cases, they flatter the result."
        )
        yield Finding(
            "duplicate_rows",
            Severity.WARNING if share >= _MANY_DUPLICATES else Severity.NOTE,
            message,
        )


def _check_classes(target: Column, outcomes: Ints, classes: tuple[str, ...]) -> Iterator[Finding]:
    sizes = np.bincount(outcomes, minlength=len(classes))
    has_fractions = target.type is ColumnType.NUMBER and (target.distinct_values() % 1).any()
    if target.type is not ColumnType.CATEGORY and len(classes) > _MANY_VALUES // (
        1 + has_fractions
    ):
        message = (
            f"The target {quote(target.name)} has {len(classes)} values and looks continuous. Each "
            "will be a class of its own, in no order. A column of a few bands would do better."
        )
        yield Finding("continuous_target", Severity.WARNING, message, (target.name,))
    elif rare := [
        name for name, size in zip(classes, sizes, strict=True) if 0 < size < _FEWEST_OF_A_CLASS
    ]:
        message = (
            f"Very rare, with under {count(_FEWEST_OF_A_CLASS, 'training row')}: {listing(rare)}. "
            "Those chances will be unreliable."
        )
        yield Finding("rare_classes", Severity.WARNING, message, (target.name,))


def _giveaway(
    column: Column, values: Floats, outcomes: Ints, classes: tuple[str, ...]
) -> str | None:
    as_numbers = (
        values
        if column.type is ColumnType.NUMBER
        else np.where(np.isnan(values), np.nan, np.arange(len(values)) + 1.0)
    )
    if pattern := find_giveaway(as_numbers, outcomes, classes):
        return pattern
    return (
        "enough by itself to tell nearly every row's outcome"
        if tells_the_outcome(values, outcomes)
        else None
    )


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


def _give_role(column: str, role: Role, label: str) -> Fix:
    return Fix(label, partial(Roles.assign, column=column, role=role))
