"""Findings about the test rows: how they were chosen, and what they cannot support."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats, Hashes, Ints
from csdesk.engine.base.findings import Finding, Fix, Severity
from csdesk.engine.base.wording import count, figure, listing, percent, quote
from csdesk.engine.data.dataset import Cases
from csdesk.engine.data.precautions import Precautions
from csdesk.engine.data.repeats import hash_rows
from csdesk.engine.data.split import RANDOM_SPLIT, Precaution, SplitMethod, SplitPlan
from csdesk.engine.data.timing import Maturity

CHOSEN_SPLIT = "chosen_split"
IMMATURE = "recent_outcomes"
SHARED_ROWS = "test_rows_in_training"
_NOT_LATEST = "not_latest_rows"
UNFIT_TEST_ROWS = SHARED_ROWS, IMMATURE, _NOT_LATEST, "uneven_split", "class_not_in_test"
_MANY_SHARED = 0.1
_NOISE = 4  # standard deviations
_FAR = 1.5  # times the share that was asked for
_ROWS_SHUFFLED = 5000
_plan_fix = partial(Fix, changes_plan=True)


def report_split(
    precautions: Precautions, trained: int, tested: int, unused: int
) -> Iterator[Finding]:
    """Say how the test rows were chosen, unless at random."""
    if how := describe_precautions(precautions):
        message = f"{figure(tested)} rows test the model, and {figure(trained)} train it. {how}"
        if unused:
            message += f", which leaves {count(unused, 'row')} unused"
        fix = _plan_fix("Draw them at random", partial(SplitPlan.waiving, precautions=RANDOM_SPLIT))
        yield Finding(CHOSEN_SPLIT, Severity.NOTE, f"{message} (--random-split).", fixes=(fix,))


def report_random_split(date: str) -> Finding:
    """Note that the user asked not to test on the latest rows by this date column."""
    message = (
        f"The test rows are not the latest by {quote(date)}, as you asked. New cases will be, so "
        "they may save less."
    )
    undo = partial(SplitPlan.waiving, precautions=RANDOM_SPLIT, is_waived=False)
    return Finding(
        _NOT_LATEST, Severity.NOTE, message, fixes=(_plan_fix("Test on the latest", undo),)
    )


def describe_precautions(precautions: Precautions) -> str:
    """Say what the split respects, in a sentence without its full stop, or return ""."""
    together = []
    if precautions.group:
        together.append(f"rows with the same {quote(precautions.group)}")
    if precautions.compared:
        together.append("copies of a case")
    clauses = []
    if precautions.time:
        clauses.append(f"the test rows are the latest by {quote(precautions.time)}")
    if together:
        clauses.append(f"{' and '.join(together)} stay on one side")
    text = ", and ".join(clauses)
    return text[:1].upper() + text[1:]


def report_maturity(
    maturity: Maturity | None, complete_until: str, days: Floats
) -> Iterator[Finding]:
    """Say which recent cases are left out, or offer to leave them out.

    `days` are the dates of all the cases.
    """
    if not (until := complete_until or (maturity and maturity.complete_until)):
        return
    later = f"{figure(count_after(days, until))} of the {count(len(days), 'case')}"
    reason = maturity.reason if maturity and maturity.complete_until == until else ""
    keep = partial(SplitPlan.waiving, precautions={Precaution.MATURITY})
    if complete_until:
        message = f"Left out {later}: those after {until} (--all-complete). {reason}"
        yield Finding(
            IMMATURE, Severity.NOTE, message.strip(), fixes=(_plan_fix("Use them", keep),)
        )
    else:
        message = (
            f"The outcomes after {until} may be incomplete, but the evidence is too weak to leave "
            f"those cases out unasked (--complete-until). {reason}"
        )
        leave = _plan_fix(f"Leave out {later}", partial(replace, complete_until=until))
        yield Finding(
            IMMATURE, Severity.WARNING, message, fixes=(leave, _plan_fix("They are complete", keep))
        )


def count_after(days: Floats, until: str) -> int:
    """Count the dates that fall on a later day than `until`. An empty `until` sets no limit."""
    return int((np.floor(days) > np.datetime64(until or "9999", "D").astype(np.int64)).sum())


def find_shared_rows(train: Cases, test: Cases, is_second_file: bool) -> Bools:
    """Mark the test rows that equal a training row, if more do than few values would explain."""
    known = np.sort(hash_rows([*train.matrix.T, train.outcomes.astype(np.float64)]))
    columns = [*test.matrix.T, test.outcomes.astype(np.float64)]

    def found(hashes: Hashes) -> Bools:
        return np.asarray(known[np.searchsorted(known, hashes).clip(0, len(known) - 1)] == hashes)

    shared = found(hash_rows(columns))
    if not shared.any():
        return shared
    random = np.random.default_rng(0)
    shuffled = [random.choice(values, _ROWS_SHUFFLED) for values in columns]
    by_chance = found(hash_rows(shuffled)).mean()
    is_suspect = shared.mean() > _MANY_SHARED + 10 * by_chance
    if is_second_file:  # new cases would repeat the training rows as often as those do each other
        twins = known[1:] == known[:-1]
        usual = (np.append(twins, False) | np.append(False, twins)).mean() * len(shared)
        is_suspect |= shared.sum() > usual + _NOISE * math.sqrt(usual)
    return np.asarray(shared & is_suspect)


def report_shared_rows(is_shared: Bools, are_left_out: bool) -> Iterator[Finding]:
    """Say how many test rows equal a training row: a note if left out, and else a warning."""
    if not is_shared.any():
        return
    message = (
        f"{figure(is_shared.sum())} of the {count(len(is_shared), 'test row')} also appear among "
        "the training rows, with the same features and outcome. The model has seen their "
        "answers, so "
    )
    if are_left_out:
        yield Finding("copies_left_out", Severity.NOTE, f"{message}they are left out of the test.")
    else:
        yield Finding(SHARED_ROWS, Severity.WARNING, f"{message}the saving is likely too high.")


def check_share(method: SplitMethod, asked: float, share: float) -> Iterator[Finding]:
    """Warn if the test rows' share is far from the one asked for.

    That can happen because the rows of one time or one group stay together.
    """
    kind = {SplitMethod.TIME: "time", SplitMethod.GROUP: "group"}.get(method)
    if kind and not asked / _FAR <= share <= asked * _FAR:
        if share > asked:
            consequence = "that of a model with few rows to learn from."
        else:
            consequence = "measured on few rows."
        message = (
            f"The test rows are {percent(share)} of the table, not the {percent(asked)} that was "
            f"asked for, because rows of the same {kind} stay together. The saving is {consequence}"
        )
        yield Finding("uneven_split", Severity.WARNING, message)


def check_test_classes(outcomes: Ints, classes: tuple[str, ...]) -> Iterator[Finding]:
    """Warn of classes that have no test row."""
    sizes = np.bincount(outcomes, minlength=len(classes))
    if absent := [name for name, size in zip(classes, sizes, strict=True) if not size]:
        message = (
            f"No test row is {listing(absent)}, so the saving leaves out what such cases cost, "
            "whatever their real share is."
        )
        yield Finding("class_not_in_test", Severity.WARNING, message)
