"""The whole procedure, repeated so that every row is a test row once."""

from dataclasses import replace

import numpy as np

from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.folds import fold_dataset, hold_out
from csdesk.engine.evaluation.summary import Evaluation, evaluate
from csdesk.engine.model.limits import LimitKind
from csdesk.engine.model.predictions import Predictions, Source
from csdesk.engine.model.scenario import Scenario
from csdesk.engine.selection.options import Recipe


def cross_validate(
    whole: Dataset, recipe: Recipe, rule: CostRule, conditions: Scenario, runner: Runner
) -> Evaluation:
    """Over the training rows of a dataset that sets none aside. It chooses nothing.

    A limit in cases is left out: it is for a batch, and this one is larger than the test rows.
    """
    folds = hold_out(whole, recipe.settings.seed)
    probabilities = np.full((len(whole.train.rows), len(whole.classes)), np.nan)
    for done, (learn, judge) in enumerate(folds):
        runner.report("Cross-validating", done / len(folds))
        pruned = recipe.follow(fold_dataset(whole, learn, judge), rule, runner.quietly())
        probabilities[judge] = pruned.judged.probabilities
    if conditions.limit and conditions.limit.kind is LimitKind.CASES:
        conditions = replace(conditions, limit=None)
    predictions = Predictions(whole.train, Source.CROSS_VALIDATED, probabilities)
    return evaluate(conditions.carry(whole, predictions), rule, conditions.limit_for(rule))
