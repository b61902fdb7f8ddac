"""Compact forests of falling size, each with what its stand-ins in the folds predict."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats, Ints
from csdesk.engine.base.optimising import one_blas_thread
from csdesk.engine.base.runner import Item, Result, Runner
from csdesk.engine.data.dataset import Cases, Dataset
from csdesk.engine.forest.grow import GrownForest
from csdesk.engine.forest.settings import ForestSettings
from csdesk.engine.model.predictions import brier_scores
from csdesk.engine.pruning.compaction.compactor import Compacted, Compactor, Examples, real_examples
from csdesk.engine.selection.distillation import ROWS_TO_DISTIL, Teacher

_SIZES = 10, 20, 50, 100, 200, 500, 1_000, 2_000, 4_000, 8_000, 16_000
_NOTICEABLY = 0.65
_SPREADS = 2.0 ** np.arange(-1, 7)
_CLEARLY = 2  # standard errors by which a teacher must be worse to be passed over
_FREEDOM_OF_A_PUPIL = 3  # times the spread, as made-up rows now do much of the penalty's work


class Training(NamedTuple):
    """A ranked forest and its rows. Those of a fold have its held-out rows as test rows."""

    dataset: Dataset
    grown: GrownForest
    learn: Bools | None = None  # of the training rows, if the held-out ones are among them


def round_sizes(below: int, budget: int | None) -> list[int]:
    """The sizes to try, from large to small, with the budget among them."""
    series = *_SIZES, *(digit * 10**power for power in range(4, 10) for digit in (5, 10, 20))
    sizes = {size for size in series if size < _NOTICEABLY * below} | {budget or below}
    return sorted((size for size in sizes if size < below), reverse=True)


def trace_frontier(
    whole: Training | None,
    folds: Sequence[Training],
    settings: ForestSettings,
    budget: int | None,
    signs: Ints | None,
    report: Callable[[float], None],
    runner: Runner,
) -> Iterator[tuple[Compacted, Floats]]:
    """With no whole, the one fold's forests are the models too."""
    trainings = [*folds, *filter(None, [whole])]
    held_out = [each.dataset.test for each in folds if each.dataset.test]
    compactors = [
        Compactor(each.grown.forest, _examples(each), runner, signs) for each in trainings
    ]
    stand_ins, (dataset, grown, _) = compactors[: len(folds)], trainings[-1]
    spread = _choose_spread(stand_ins, held_out, lambda done: report(0.2 * done), runner)
    if whole:
        compactors[-1].refit(spread)  # twice in all, as it starts from nothing

    def make_teacher(at: int) -> Teacher:
        compactors[at].refit(spread)
        return Teacher(*trainings[at][:2], compactors[at].result.forest, settings, runner)

    def teach(at: int) -> None:
        compactors[at].learn_from(teachers.pop(at).examples())
        compactors[at].refit(spread)

    def refit_within(size: int, compactor: Compactor) -> None:
        if size < largest:
            compactor.shrink(size)
        compactor.refit(spread)

    if len(dataset.train.rows) in ROWS_TO_DISTIL:
        teachers = dict(enumerate(_side_by_side(make_teacher, range(len(folds)), runner)))
        report(0.3)
        gaps = _briers(list(teachers.values()), held_out) - _briers(stand_ins, held_out)
        if gaps.mean() < _CLEARLY * gaps.std() / np.sqrt(len(gaps)):
            teachers[len(folds)] = make_teacher(len(folds))
            spread *= _FREEDOM_OF_A_PUPIL
            _side_by_side(teach, range(len(trainings)), runner)

    largest = compactors[-1].result.forest.leaves
    sizes = round_sizes(largest, budget)
    if not sizes or largest < _NOTICEABLY * grown.forest.leaves:
        sizes.insert(0, largest)
    for done, size in enumerate(sizes):
        report(0.5 + 0.5 * done / len(sizes))
        _side_by_side(partial(refit_within, size), compactors, runner)
        chances = [
            each.predict(cases.matrix) for each, cases in zip(stand_ins, held_out, strict=True)
        ]
        yield compactors[-1].result, np.concatenate(chances)


def _examples(training: Training) -> Examples:
    own = real_examples(training.dataset.train, len(training.dataset.classes))
    return own if training.learn is None else own._replace(weights=own.weights * training.learn)


def _side_by_side(
    work: Callable[[Item], Result], items: Sequence[Item], runner: Runner
) -> list[Result]:
    """A third of a refit runs on one thread, so the others work on another refit meanwhile."""
    with one_blas_thread():
        return list(runner.quietly().map("Refitting", work, items))


def _choose_spread(
    stand_ins: Sequence[Compactor],
    held_out: Sequence[Cases],
    report: Callable[[float], None],
    runner: Runner,
) -> float:
    """Ease the penalty until the held-out score worsens, then interpolate by a parabola."""
    losses: list[float] = []
    for spread in _SPREADS:
        _side_by_side(partial(Compactor.refit, spread=spread), stand_ins, runner)
        losses.append(_briers(stand_ins, held_out).sum())
        report(len(losses) / len(_SPREADS))
        if len(losses) > 1 and losses[-1] >= losses[-2]:
            break
    best = int(np.argmin(losses))
    if not 0 < best < len(losses) - 1:
        return float(_SPREADS[best])
    before, least, after = losses[best - 1 : best + 2]
    return float(_SPREADS[best] * 2 ** ((before - after) / (2 * (before - 2 * least + after))))


def _briers(models: Sequence[Compactor | Teacher], held_out: Sequence[Cases]) -> Floats:
    """Each held-out row's weighted score."""
    pairs = zip(models, held_out, strict=True)
    return np.concatenate(
        [cases.weights * brier_scores(model.predict(cases.matrix), cases) for model, cases in pairs]
    )
