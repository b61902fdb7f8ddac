"""The whole pipeline, repeated so that every row is a test row once."""

from dataclasses import replace

import numpy as np

from csdesk.engine.analysis.run import Run
from csdesk.engine.base.runner import Runner
from csdesk.engine.data.dataset import prepare_dataset
from csdesk.engine.data.folds import fold_dataset, hold_out
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.evaluation.assessment import assess
from csdesk.engine.evaluation.summary import Evaluation, summarise
from csdesk.engine.model.limits import LimitKind
from csdesk.engine.model.predictions import Predictions, Source
from csdesk.engine.pipeline.stages import Immediate, Ready, prepare, review, wire


def cross_validate(run: Run, runner: Runner) -> Evaluation:
    """Make a model like the run's on each fold of its table, and judge them together.

    A limit in cases is left out: it is for a batch, and this one is larger than the test rows.
    """
    spec, rule, scenario = run.spec, run.model.policy.rule, run.spec.scenario
    whole = prepare_dataset(spec.data.table, spec.data.roles, SplitPlan(0))
    folds = hold_out(whole, spec.options.growing.seed)
    chances = np.full((len(whole.train.rows), len(whole.classes)), np.nan)
    for done, (learn, judge) in enumerate(folds):
        runner.report("Cross-validating", done / len(folds))
        ready: Ready = {prepare: fold_dataset(whole, learn, judge), review: run.review}
        fold = wire(spec, Immediate(runner.quietly(), ready))
        chances[judge] = fold.assessment.predictions.probabilities
    if scenario.limit and scenario.limit.kind is LimitKind.CASES:
        scenario = replace(scenario, limit=None)
    predictions = Predictions(whole.train, Source.CROSS_VALIDATED, chances)
    return summarise(assess(predictions, scenario.policy(whole, rule), is_adjusted=True))
