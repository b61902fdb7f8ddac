"""Holding training rows out in turn, in the way that the test rows are set aside."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from csdesk.engine.base.arrays import Bools, Ints
from csdesk.engine.base.findings import InputError
from csdesk.engine.data.dataset import Cases, Dataset
from csdesk.engine.data.split import separate_groups

FOLDS = 5
LARGE = 400_000  # training rows, from which a sample of them is enough to judge by
_RESERVED = 20_000


def hold_out(
    dataset: Dataset, seed: int, rows_wanted: int | None = None, parts: int = FOLDS
) -> list[tuple[Bools, Bools]]:
    """Return each fold as two masks of the training cases: to learn from, and to judge on.

    With `rows_wanted`, there are only as many folds as it takes to judge that many rows. Groups
    stay together, and with a time column no fold learns from its own future.
    """
    folds = list(_by_time(dataset, seed))
    parts = FOLDS if folds else parts
    folds = folds or list(random_folds(dataset.train, seed, parts))
    rows = len(dataset.train.rows)
    needed = parts if rows_wanted is None else math.ceil(rows_wanted * parts / rows)
    if not folds:
        raise InputError("The training rows are all in one group, so none can be held out.")
    return folds[:needed]


def reserved_rows(cases: Cases, seed: int) -> Bools | None:
    """Mark a few rows of a large table for no tree to learn from, or return None for no rows.

    The forest itself can be judged on them, so no second one need be grown. With a time column
    there are none: they would be the latest, which the model needs most.
    """
    if len(cases.rows) < LARGE or cases.times is not None:
        return None
    units = cases.sampling_units
    draws = np.random.default_rng(seed).random(units.max() + 1)
    reserved = (draws < _RESERVED / len(units))[units]
    return reserved if _RESERVED / 2 < reserved.sum() < 2 * _RESERVED else None


def judging_sample(cases: Cases) -> Ints | slice:
    """Pick the cases on which to judge a forest's sizes out of bag: all, unless there are many."""
    rows = len(cases.rows)
    if rows < LARGE:
        return slice(None)
    return np.sort(np.random.default_rng(0).choice(rows, 2 * _RESERVED, replace=False))


def fold_dataset(dataset: Dataset, learn: Bools, judge: Bools) -> Dataset:
    """Return one fold as a dataset, with its held-out rows in place of the real test rows."""
    train = dataset.train.select(learn)
    test = dataset.train.select(judge)
    return replace(dataset, train=train, test=test, campaign_sides=None)


def _by_time(dataset: Dataset, seed: int) -> Iterator[tuple[Bools, Bools]]:
    """Yield folds that judge on the latest fifth of the rows, and then on the two before it.

    Each learns only from earlier rows, so still earlier fifths would leave too little to learn
    from. There are no folds without a time column.
    """
    if dataset.train.times is None:
        return
    times = dataset.train.times[dataset.train.rows]
    times = np.where(np.isnan(times), -np.inf, times)
    groups = None if dataset.train.groups is None else dataset.train.sampling_units
    ordered = np.sort(times)
    end = np.inf
    for part in range(FOLDS - 1, 1, -1):
        start = ordered[len(times) * part // FOLDS]
        if start == ordered[0]:
            start = ordered[ordered > start].min(initial=end)
        if start < end:
            learn, judge = separate_groups(
                times < start, (times >= start) & (times < end), groups, seed
            )
            if learn.any():
                yield learn, judge
            end = start


def random_folds(cases: Cases, seed: int, parts: int = FOLDS) -> Iterator[tuple[Bools, Bools]]:
    """Yield each random fold as two masks of the cases: to learn from, and to judge on.

    Groups, or else rows, are dealt out class by class.
    """
    units = cases.sampling_units
    classes = cases.outcomes[np.unique(units, return_index=True)[1]]
    order = np.lexsort((np.random.default_rng(seed).random(len(classes)), classes))
    fold_of_row = np.argsort(order)[units] % parts
    if len(classes) > 1:
        for fold in range(min(parts, len(classes))):
            yield fold_of_row != fold, fold_of_row == fold
