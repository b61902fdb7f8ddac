"""Forests of every size, judged on the same held-out training rows.

Out-of-bag scores flatter the forests that those rows pruned, and compaction has none. So each fold
grows a forest of its own, and repeats each candidate's pruning and calibration without the rows
that judge it. A large table's forest has left some rows out, and stands in for itself. No cost
table plays a part, unless cost ranks the branches.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats
from csdesk.engine.base.memory import trim_heap
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.rule import CostRule, error_rule
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.folds import FOLDS, fold_dataset, hold_out, reserved_rows
from csdesk.engine.forest.file_size import estimate_bytes
from csdesk.engine.forest.flat import Forest
from csdesk.engine.forest.grow import GrownForest, grow_forest
from csdesk.engine.forest.predict import predict
from csdesk.engine.forest.settings import ForestSettings
from csdesk.engine.forest.walks import node_depths
from csdesk.engine.model.calibration import Calibrate, calibrated, fit_calibration
from csdesk.engine.model.predictions import PredictedRows, Predictions
from csdesk.engine.pruning.compaction.compactor import MOST_LEAVES, Compacted, TreeSource
from csdesk.engine.pruning.cut import keep_splits
from csdesk.engine.pruning.directions import (
    Direction,
    enforce_directions,
    find_signs,
    fit_directions,
)
from csdesk.engine.pruning.methods import Cut, rank_branches, remaining_splits
from csdesk.engine.pruning.risks import Risk
from csdesk.engine.selection.distillation import is_for_boosting
from csdesk.engine.selection.frontier import Training, round_sizes, trace_frontier
from csdesk.engine.selection.options import Family

_CHANCES_TO_JUDGE = 20_000  # rows times classes, which is what a fold's time goes with
_ROWS_FOR_THIRDS = 500  # three folds take half the time of five, but need rows to spare
_MOST_ROWS_TO_CALIBRATE = 20_000  # in a fold, where there are several forests to calibrate
_CUTS_PER_GROWING = 4  # in time
_SHARE_OF_FOLDS = 0.2  # of the time
_TASK = "Comparing the sizes"


@dataclass(frozen=True)
class Search:
    """The options that a survey depends on. Its folds make their forests in the same way."""

    growing: ForestSettings
    risk: Risk = Risk.GINI
    calibrate: Calibrate = Calibrate.AUTO
    budget: int | None = None  # one more size to try
    directions: tuple[Direction, ...] = ()


@dataclass(frozen=True, eq=False)
class CompactCut:
    """A compact forest or a tree of rules, with what its stand-ins predicted, uncalibrated."""

    compacted: Compacted
    held_out: Predictions


@dataclass(frozen=True, eq=False)
class Candidate:
    """One forest that could be kept, with its size and its chances for held-out rows."""

    cut: Cut | CompactCut
    leaves: int
    depth: int
    bytes: int
    held_out: Predictions  # calibrated as the model would be

    @property
    def family(self) -> Family:
        return Family.COMPACT if isinstance(self.cut, CompactCut) else Family.PRUNED

    @cached_property
    def accuracy(self) -> float:
        """The share of the held-out rows whose most probable class is the right one."""
        cases = self.held_out.cases
        is_right = self.held_out.probabilities.argmax(axis=1) == cases.outcomes
        return float(np.average(is_right, weights=cases.weights))

    @property
    def source(self) -> TreeSource:
        return self.cut.compacted.source if isinstance(self.cut, CompactCut) else TreeSource.FOREST


@dataclass(frozen=True, eq=False)
class Survey:
    """All the candidates that were compared. The first is the full forest."""

    candidates: list[Candidate]  # the pruned ones from large to small, then the compact ones


def survey_sizes(
    dataset: Dataset, grown: GrownForest, search: Search, rule: CostRule | None, runner: Runner
) -> Survey:
    """Make and score the candidates of a ranked forest. Only cost risk needs a rule."""
    rule = rule or error_rule(dataset)
    search = replace(search, directions=fit_directions(search.directions, dataset)[0])
    folds = survey_folds(dataset, search.growing.seed)
    cases = dataset.train.select(np.concatenate([np.flatnonzero(judge) for _, judge in folds]))
    cuts = [Cut(alpha=alpha) for alpha in _alphas(grown.forest, search.budget)]
    steps = len(folds) * (len(cuts) + _CUTS_PER_GROWING)
    advance = runner.counter(_TASK, steps / _SHARE_OF_FOLDS)

    def report(done: float) -> None:
        runner.report(_TASK, _SHARE_OF_FOLDS + (1 - _SHARE_OF_FOLDS) * done)

    reserved = reserved_rows(dataset.train, search.growing.seed)
    is_own_stand_in = reserved is not None and not grown.counts[reserved].any()
    candidates = []
    trainings = []
    with runner.keeping_threads() as quiet:
        for learn, judge in folds:
            if is_own_stand_in:
                trainings.append(Training(replace(dataset, test=cases), grown, learn))
            else:
                trainings.append(
                    _grow_stand_in(
                        fold_dataset(dataset, learn, judge), grown.forest, search, rule, quiet
                    )
                )
            advance(_CUTS_PER_GROWING)
        for cut in cuts:
            forest = _cut(Training(dataset, grown), cut, rule, quiet)
            forests = (
                forest if is_own_stand_in else _cut(fold, cut, rule, quiet) for fold in trainings
            )
            parts = [
                _predict_held_out(*pair, search, quiet)
                for pair in zip(trainings, forests, strict=True)
            ]
            held_out = Predictions(cases, PredictedRows.HELD_OUT, np.concatenate(parts))
            candidates.append(make_candidate(cut, forest, held_out, dataset))
            runner.preview(tuple(candidates))
            advance(len(folds))
            del forest, forests
            trim_heap()

        whole = None if is_own_stand_in else Training(dataset, grown)
        settings = search.growing
        signs = find_signs(search.directions, dataset)
        frontier = trace_frontier(whole, trainings, settings, search.budget, signs, report, quiet)
        for compacted, probabilities in frontier:
            raw = Predictions(cases, PredictedRows.HELD_OUT, probabilities)
            held_out = _cross_calibrated(raw, search.calibrate.resolved(is_needed=False))
            cut_down = CompactCut(compacted, raw)
            candidates.append(make_candidate(cut_down, compacted.forest, held_out, dataset))
            runner.preview(tuple(candidates))
    return Survey(candidates)


def survey_folds(dataset: Dataset, seed: int, wants_all: bool = False) -> list[tuple[Bools, Bools]]:
    """Return each fold's rows to learn from and to judge on: enough folds to judge by, or all."""
    if (reserved := reserved_rows(dataset.train, seed)) is not None:
        return [(~reserved, reserved)]
    rows_wanted = None if wants_all else _CHANCES_TO_JUDGE // len(dataset.classes)
    in_thirds = is_for_boosting(dataset) and len(dataset.train.rows) >= _ROWS_FOR_THIRDS
    return hold_out(dataset, seed, rows_wanted, 3 if in_thirds else FOLDS)


def make_candidate(
    cut: Cut | CompactCut, forest: Forest, held_out: Predictions, dataset: Dataset
) -> Candidate:
    """Measure the leaves, the depth and the file size of a forest, and make it a candidate."""
    depth = int(node_depths(forest).max())
    size = estimate_bytes(forest, dataset.features)
    return Candidate(cut, forest.leaves, depth, size, held_out)


def _alphas(forest: Forest, budget: int | None) -> Sequence[float]:
    """Return zero, and the alphas that just meet the round sizes beyond any compact forest."""
    strongest = np.sort(forest.alphas[~forest.is_leaf])[::-1]
    sizes = [size for size in round_sizes(forest.leaves, budget) if size > MOST_LEAVES]
    met = [strongest[size - forest.trees] for size in sizes if size >= forest.trees]
    return np.unique([0.0, *met]).tolist()  # type: ignore[no-any-return]


def _grow_stand_in(
    fold: Dataset, whole: Forest, search: Search, rule: CostRule, runner: Runner
) -> Training:
    """Grow and rank a forest on a fold's rows, in the way that the whole forest was."""
    grown = grow_forest(fold, search.growing, runner)
    return Training(
        fold, rank_branches(grown, fold.train, search.risk, whole.smoothing > 0, rule, runner)
    )


def _cut(training: Training, cut: Cut, rule: CostRule, runner: Runner) -> Forest:
    remaining, _ = remaining_splits(training.grown, training.dataset.train, cut, rule, runner)
    # A copy even if nothing is cut, so that the chances which it keeps are freed with it.
    return replace(keep_splits(training.grown.forest, remaining))


def _predict_held_out(training: Training, forest: Forest, search: Search, runner: Runner) -> Floats:
    """Return a pruned forest's chances for its fold's held-out rows, calibrated out of bag."""
    fold, grown, learn = training
    assert fold.test
    drawn = np.random.default_rng(search.growing.seed).permutation(len(fold.train.rows))
    sample = np.sort((drawn if learn is None else drawn[learn[drawn]])[:_MOST_ROWS_TO_CALIBRATE])
    cases = fold.train.select(sample)
    forest = enforce_directions(forest, find_signs(search.directions, fold))
    votes = predict(forest, cases.matrix, runner, grown.counts[sample] == 0)
    calibration = fit_calibration(search.calibrate.resolved(is_needed=True), votes, cases)
    return calibrated(predict(forest, fold.test.matrix, runner), calibration)


def _cross_calibrated(raw: Predictions, method: Calibrate) -> Predictions:
    """Calibrate each half of the rows by the other, as refitted leaves have no out-of-bag rows."""
    if method is Calibrate.NONE:
        return raw
    probabilities = raw.probabilities.copy()
    is_odd = np.arange(len(raw.probabilities)) % 2 == 1
    for half in (is_odd, ~is_odd):
        calibration = fit_calibration(method, raw.probabilities[~half], raw.cases.select(~half))
        probabilities[half] = calibrated(raw.probabilities[half], calibration)
    return raw.with_probabilities(probabilities)
