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
from csdesk.engine.selection.distillation import ROWS_TO_DISTIL, Teacher, is_for_boosting
from csdesk.engine.selection.pupils import SPREAD, grow_pupils

_SIZES = (
    *(10, 20, 50, 100, 200, 500, 1_000, 2_000, 4_000, 8_000, 16_000),
    *(50_000, 100_000, 200_000),  # beyond any compact forest, and so for pruning alone
)
_LARGEST_SHARE = 0.65  # of a size, for another to be noticeably smaller and worth trying
_SHARE_OF_THE_START = 0.6  # of the time, before the first size is known
_SPREADS = 2.0 ** np.arange(-1, 7)
_MOST_ROWS_OF_A_CLASS = 250_000
_CLEAR_GAP = 2  # standard errors by which a teacher must be worse to be passed over
_DISTILLED_SPREAD_FACTOR = 3  # as made-up rows then do much of the penalty's work


class Training(NamedTuple):
    """A ranked forest and the dataset. In a fold, the held-out rows are the test rows."""

    dataset: Dataset
    grown: GrownForest
    learn: Bools | None = None  # of the training rows, if the held-out ones are among them


def round_sizes(below: int, budget: int | None) -> list[int]:
    """Return the leaf counts to try below a size, largest first, with any budget among them."""
    sizes = {size for size in _SIZES if size < _LARGEST_SHARE * below} | {budget or below}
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
    """Yield compact forests, largest first, each with chances for the held-out rows.

    Those chances come from the folds' own forests of that size, which stand in for it. Without
    `whole`, the forests of the only fold are yielded.
    """
    trainings = [*folds, *filter(None, [whole])]
    held_out = [fold.dataset.test for fold in folds if fold.dataset.test]

    def report_start(done: float) -> None:
        report(_SHARE_OF_THE_START * done)

    if whole and is_for_boosting(whole.dataset):
        rows = whole.dataset.train.rows
        masks = [
            (np.isin(rows, fold.dataset.train.rows), np.isin(rows, cases.rows))
            for fold, cases in zip(folds, held_out, strict=True)
        ]
        datasets = [training.dataset for training in trainings]
        forests = [training.grown.forest for training in trainings]
        compactors = grow_pupils(
            datasets, forests, masks, settings, budget, signs, report_start, runner
        )
        spread = SPREAD
    else:
        compactors, spread = _refit_tops(trainings, held_out, settings, signs, report_start, runner)

    def refit_within(size: int, compactor: Compactor) -> None:
        if size < compactor.leaves:
            compactor.shrink(size)
        compactor.refit(spread)

    largest = compactors[-1].leaves
    sizes = round_sizes(largest, budget)
    if not sizes or largest < _LARGEST_SHARE * trainings[-1].grown.forest.leaves:
        sizes.insert(0, largest)
    for done, size in enumerate(sizes):
        report(_SHARE_OF_THE_START + (1 - _SHARE_OF_THE_START) * done / len(sizes))
        _side_by_side(partial(refit_within, size), compactors[::-1], runner)
        stand_ins = zip(compactors[: len(folds)], held_out, strict=True)
        chances = [stand_in.predict(cases.matrix) for stand_in, cases in stand_ins]
        yield compactors[-1].result, np.concatenate(chances)


def _refit_tops(
    trainings: Sequence[Training],
    held_out: Sequence[Cases],
    settings: ForestSettings,
    signs: Ints | None,
    report: Callable[[float], None],
    runner: Runner,
) -> tuple[list[Compactor], float]:
    """Fit the tops of each forest's trees, and return them with the spread that suits them."""
    compactors = [
        Compactor(training.grown.forest, _examples(training, settings.seed), runner, signs)
        for training in trainings
    ]
    folds = len(held_out)
    stand_ins = compactors[:folds]
    spread = _choose_spread(stand_ins, held_out, lambda done: report(0.4 * done), runner)
    if len(trainings) > folds:
        compactors[-1].refit(spread)  # twice in all, as it starts from nothing

    def make_teacher(at: int) -> Teacher:
        compactors[at].refit(spread)
        return Teacher(*trainings[at][:2], compactors[at].result.forest, settings, runner)

    def teach(at: int) -> None:
        compactors[at].learn_from(teachers.pop(at).examples())
        compactors[at].refit(spread)

    if len(trainings[-1].dataset.train.rows) in ROWS_TO_DISTIL:
        teachers = dict(enumerate(_side_by_side(make_teacher, range(folds), runner)))
        report(0.6)
        gaps = _briers(list(teachers.values()), held_out) - _briers(stand_ins, held_out)
        if gaps.mean() < _CLEAR_GAP * gaps.std() / np.sqrt(len(gaps)):
            teachers[folds] = make_teacher(folds)
            spread *= _DISTILLED_SPREAD_FACTOR
            _side_by_side(teach, range(len(trainings)), runner)
    return compactors, spread


def _examples(training: Training, seed: int) -> Examples:
    """Return the rows that leaves are fitted to. Those that are left out have no weight.

    In a very large table, a common class says little more for having all its rows. So it is thinned
    at random, and the rows that stay count for more.
    """
    train = training.dataset.train
    examples = real_examples(train, len(training.dataset.classes))
    weights = examples.weights if training.learn is None else examples.weights * training.learn
    kept_shares = _MOST_ROWS_OF_A_CLASS / np.bincount(train.outcomes).clip(_MOST_ROWS_OF_A_CLASS)
    chance_to_stay = kept_shares[train.outcomes]
    stays = np.random.default_rng(seed).random(len(weights)) < chance_to_stay
    return examples._replace(weights=weights * stays / chance_to_stay)


def _side_by_side(
    work: Callable[[Item], Result], items: Sequence[Item], runner: Runner
) -> list[Result]:
    """Do the work for several items at once, since a third of a refit can use only one thread."""
    with one_blas_thread():
        return list(runner.quietly().map("Refitting", work, items))


def _choose_spread(
    stand_ins: Sequence[Compactor],
    held_out: Sequence[Cases],
    report: Callable[[float], None],
    runner: Runner,
) -> float:
    """Return the spread of scores, a priori, under which the refits predict best.

    The penalty is eased until the held-out score worsens, and a parabola finds the least between.
    """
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
    """Return the weighted Brier score of each held-out row, by its own fold's model."""
    pairs = zip(models, held_out, strict=True)
    return np.concatenate(
        [cases.weights * brier_scores(model.predict(cases.matrix), cases) for model, cases in pairs]
    )
