"""Findings about test rows that cannot support the figure that is measured on them."""

import math
from collections.abc import Iterator

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats, Hashes, Ints
from csdesk.engine.base.findings import Finding, Severity
from csdesk.engine.base.wording import count, figure, listing, percent
from csdesk.engine.data.checks import hash_rows
from csdesk.engine.data.split import SplitMethod

SHARED_ROWS = "test_rows_in_training"
UNFIT_TEST_ROWS = SHARED_ROWS, "uneven_split", "class_not_in_test"
_MANY_SHARED = 0.1
_NOISE = 4  # standard deviations
_FAR = 1.5  # times the share that was asked for
_ROWS_SHUFFLED = 5000


def check_shared_rows(
    train: Floats, outcomes: Ints, test: Floats, test_outcomes: Ints, is_second_file: bool
) -> Iterator[Finding]:
    """Whether more test rows equal a training row than a table with few values would explain."""
    known = np.sort(hash_rows([*train.T, outcomes.astype(np.float64)]))
    columns = [*test.T, test_outcomes.astype(np.float64)]

    def found(hashes: Hashes) -> Bools:
        return np.asarray(known[np.searchsorted(known, hashes).clip(0, len(known) - 1)] == hashes)

    shared = found(hash_rows(columns))
    if not shared.any():
        return
    random = np.random.default_rng(0)
    by_chance = found(hash_rows([random.choice(each, _ROWS_SHUFFLED) for each in columns])).mean()
    is_suspect = shared.mean() > _MANY_SHARED + 10 * by_chance
    if is_second_file:  # new cases would repeat the training rows as often as those do each other
        twins = known[1:] == known[:-1]
        usual = (np.append(twins, False) | np.append(False, twins)).mean() * len(shared)
        is_suspect |= shared.sum() > usual + _NOISE * math.sqrt(usual)
    if is_suspect:
        message = (
            f"{figure(shared.sum())} of the {count(len(shared), 'test row')} also appear among the "
            "training rows, with the same features and outcome. The model has seen their "
            "answers, so the saving is likely too high. Remove the copies from the data."
        )
        yield Finding(SHARED_ROWS, Severity.WARNING, message)


def check_share(method: SplitMethod, asked: float, share: float) -> Iterator[Finding]:
    """Rows of one time or one group stay together, so their share can be far from the one asked."""
    kind = {SplitMethod.TIME: "time", SplitMethod.GROUP: "group"}.get(method)
    if kind and not asked / _FAR <= share <= asked * _FAR:
        message = (
            f"The test rows are {percent(share)} of the table, not the {percent(asked)} that was "
            f"asked for, because rows of the same {kind} stay together. The saving is "
            + (
                "that of a model with few rows to learn from."
                if share > asked
                else "measured on few rows."
            )
        )
        yield Finding("uneven_split", Severity.WARNING, message)


def check_test_classes(outcomes: Ints, classes: tuple[str, ...]) -> Iterator[Finding]:
    sizes = np.bincount(outcomes, minlength=len(classes))
    if absent := [name for name, size in zip(classes, sizes, strict=True) if not size]:
        message = (
            f"No test row is {listing(absent)}, so the saving leaves out what such cases cost, "
            "whatever their real share is."
        )
        yield Finding("class_not_in_test", Severity.WARNING, message)
