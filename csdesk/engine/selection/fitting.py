"""From a choice of pruning to a calibrated forest, with its predictions for rows it never saw."""

from dataclasses import dataclass

import numpy as np

from csdesk.engine.base.arrays import Bools
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.forest.flat import Forest
from csdesk.engine.forest.grow import GrownForest
from csdesk.engine.forest.predict import predict
from csdesk.engine.model.calibration import Calibrate, Calibration, calibrated, fit_calibration
from csdesk.engine.model.predictions import Predictions, Source
from csdesk.engine.pruning.compaction.compactor import Compacted
from csdesk.engine.pruning.cut import keep_splits
from csdesk.engine.pruning.methods import Cut, remaining_splits


@dataclass(frozen=True, eq=False)
class Fitted:
    forest: Forest
    calibration: Calibration
    remaining: Bools  # the splits of the full forest that it keeps
    unpruned_leaves: int
    validation: Predictions  # of training rows, by trees that did not learn from them
    test: Predictions | None

    @property
    def judged(self) -> Predictions:
        """Those that its figures come from."""
        return self.test or self.validation


@dataclass(frozen=True, eq=False)
class CompactCut:
    """A point of the frontier, with what its stand-ins predicted before any calibration."""

    compacted: Compacted
    held_out: Predictions


def prune(
    dataset: Dataset,
    grown: GrownForest,
    cut: Cut | CompactCut,
    calibrate: Calibrate,
    rule: CostRule | None,
    runner: Runner,
) -> Fitted:
    """A candidate, or a cut that is on the path, needs no rule."""
    if isinstance(cut, CompactCut):
        forest, unseen = cut.compacted.forest, cut.held_out
        remaining = np.zeros(len(grown.forest.alphas), np.bool_)
        remaining[cut.compacted.origins] = ~forest.is_leaf
    else:
        check_cut(cut, calibrate, grown.folds is not None, grown.forest.smoothing > 0, rule)
        remaining, judges = remaining_splits(grown, dataset.train, cut, rule, runner)
        forest = keep_splits(grown.forest, remaining)
        judge = keep_splits(grown.judge.forest, judges) if grown.folds else forest
        votes = predict(judge, dataset.train.matrix, runner, grown.judge.out_of_bag)
        source = Source.CROSS_VALIDATED if grown.folds else Source.OUT_OF_BAG
        unseen = Predictions(dataset.train, source, votes)

    method = usual_calibration(calibrate, forest.scores is not None or grown.folds is not None)
    calibration, test = fit_calibration(method, unseen.probabilities, unseen.cases), None
    if dataset.test:
        votes = predict(forest, dataset.test.matrix, runner)
        test = Predictions(dataset.test, Source.TEST, calibrated(votes, calibration))
    validation = unseen.having(calibrated(unseen.probabilities, calibration))
    return Fitted(forest, calibration, remaining, grown.forest.leaves, validation, test)


def usual_calibration(calibrate: Calibrate, speaks_for_itself: bool) -> Calibrate:
    """Refitted leaves are calibrated already, and a single tree is there to be read as it is."""
    if calibrate is not Calibrate.AUTO:
        return calibrate
    return Calibrate.NONE if speaks_for_itself else Calibrate.SIGMOID


def check_cut(
    cut: Cut, calibrate: Calibrate, is_single_tree: bool, smoothed: bool, rule: CostRule | None
) -> None:
    cut.check(is_single_tree, smoothed, rule)
    if cut.collapse and calibrate not in (Calibrate.AUTO, Calibrate.NONE):
        raise InputError("A collapsed tree cannot be calibrated: its decisions would change.")
