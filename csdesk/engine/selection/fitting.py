"""From a chosen cut to a calibrated predictor, with its predictions for rows that it never saw."""

from dataclasses import dataclass

import numpy as np

from csdesk.engine.base.arrays import Bools
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.rule import CostRule, error_rule
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.forest.flat import Forest
from csdesk.engine.forest.grow import GrownForest
from csdesk.engine.forest.predict import predict
from csdesk.engine.model.calibration import Calibrate, Calibration, calibrated, fit_calibration
from csdesk.engine.model.model import Predictor
from csdesk.engine.model.predictions import PredictedRows, Predictions
from csdesk.engine.pruning.cut import keep_splits
from csdesk.engine.pruning.directions import Direction, enforce_directions, find_signs
from csdesk.engine.pruning.methods import Cut, remaining_splits
from csdesk.engine.selection.survey import CompactCut


@dataclass(frozen=True, eq=False)
class Fitted:
    """A finished predictor, with its chances for rows that it did not learn from."""

    predictor: Predictor
    remaining: Bools  # the splits of the full forest that it keeps
    validation: Predictions  # of training rows, by trees that did not learn from them
    test: Predictions | None

    @property
    def reported_predictions(self) -> Predictions:
        """The test predictions, or the validation predictions if there are no test rows."""
        return self.test or self.validation


def fit(
    dataset: Dataset,
    grown: GrownForest,
    cut: Cut | CompactCut,
    calibrate: Calibrate,
    directions: tuple[Direction, ...],
    rule: CostRule | None,
    runner: Runner,
) -> Fitted:
    """Cut the ranked forest and calibrate it. With no rule, every error costs 1."""
    if isinstance(cut, CompactCut):
        forest = cut.compacted.forest
        unseen = cut.held_out
        remaining = np.zeros(len(grown.forest.alphas), np.bool_)
        remaining[cut.compacted.origins] = ~forest.is_leaf[: len(cut.compacted.origins)]
    else:
        rule = rule or error_rule(dataset)
        signs = find_signs(directions, dataset)
        remaining, judges = remaining_splits(grown, dataset.train, cut, rule, runner)
        forest = enforce_directions(keep_splits(grown.forest, remaining), signs)
        judge = (
            enforce_directions(keep_splits(grown.judge.forest, judges), signs)
            if grown.folds
            else forest
        )
        cases, voters = grown.judging(dataset.train)
        source = PredictedRows.CROSS_VALIDATED if grown.folds else PredictedRows.OUT_OF_BAG
        unseen = Predictions(cases, source, predict(judge, cases.matrix, runner, voters))

    # Refitted leaves are calibrated already, and a single tree is there to be read as it is.
    method = calibrate.resolved(is_needed=isinstance(cut, Cut) and not grown.folds)
    calibration = fit_calibration(method, unseen.probabilities, unseen.cases)
    predictor = make_predictor(dataset, forest, calibration)
    test = None
    if tested := dataset.judged:
        test = Predictions(tested, PredictedRows.TEST, predictor.predict(tested.matrix, runner))
    validation = unseen.with_probabilities(calibrated(unseen.probabilities, calibration))
    return Fitted(predictor, remaining, validation, test)


def make_predictor(dataset: Dataset, forest: Forest, calibration: Calibration) -> Predictor:
    """Join a forest and its calibration to what the dataset knows about its columns."""
    return Predictor(
        target=dataset.target,
        classes=dataset.classes,
        features=dataset.features,
        forest=forest,
        calibration=calibration,
        profiles=dataset.profiles,
        training_rows=len(dataset.train.rows),
        shaping=dataset.shaping,
        recipe=dataset.recipe,
        sketch=dataset.sketch,
    )
