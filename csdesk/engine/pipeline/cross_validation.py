"""The whole pipeline, repeated so that every row is a test row once."""

from dataclasses import replace

import numpy as np

from csdesk.engine.analysis.run import Run
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.amounts import learn_amounts
from csdesk.engine.data.folds import fold_dataset, hold_out
from csdesk.engine.data.preparing import prepare_dataset
from csdesk.engine.evaluation.assessment import Assessment, assess_adjusted
from csdesk.engine.evaluation.summary import Evaluation, summarise
from csdesk.engine.model.policy import CaseCosts, Policy, join_case_costs
from csdesk.engine.model.predictions import PredictedRows, Predictions
from csdesk.engine.pipeline.stages import Immediate, Ready, prepare, review, wire


def cross_validate(run: Run, runner: Runner) -> Evaluation:
    """Make a model like the run's on each fold of its table, and judge them together.

    Each fold learns its own amounts and threshold. The limits span the rows of all the folds.
    """
    spec = run.spec
    rule = run.model.policy.rule
    if run.dataset.campaign_sides:
        raise InputError("A past campaign is judged against its control group, and not by folds.")
    plan = replace(spec.data.plan, test_share=0, test_table=None)
    whole = prepare_dataset(spec.data.table, run.dataset.roles, plan, spec.data.shaping)
    folds = hold_out(whole, spec.options.growing.seed)
    scenario = replace(run.scenario, batch=spec.scenario.batch or run.card.evaluation.rows)
    fold_spec = replace(spec, scenario=replace(scenario, today=None, baseline=None))
    folds_as_adopted = []
    folds_without_threshold = []
    for done, (is_training, is_test) in enumerate(folds):
        runner.report("Cross-validating", done / len(folds))
        dataset = fold_dataset(whole, is_training, is_test)
        fold_rule = replace(rule, amounts=learn_amounts(rule.table, dataset, runner.quietly()))
        ready: Ready = {prepare: dataset, review: replace(run.review, rule=fold_rule)}
        fold = wire(fold_spec, Immediate(runner.quietly(), ready)).assessment
        folds_as_adopted.append(fold.case_costs)
        folds_without_threshold.append(fold.under(replace(fold.policy, threshold=None)).case_costs)

    policy = scenario.policy(whole, rule)
    rows = np.concatenate([np.flatnonzero(is_test) for _, is_test in folds])
    cases = whole.train.select(np.sort(rows))
    cases = policy.population.reweight(cases) if policy.population else cases

    def assess_together(parts: list[CaseCosts], joint_policy: Policy) -> Assessment:
        case_costs = join_case_costs(parts).take(np.argsort(rows))
        predictions = Predictions(cases, PredictedRows.CROSS_VALIDATED, case_costs.probabilities)
        return assess_adjusted(predictions, joint_policy, case_costs)

    assessment = assess_together(folds_as_adopted, policy)
    without_threshold = None
    if policy.threshold:
        without_threshold = assess_together(
            folds_without_threshold, replace(policy, threshold=None)
        )
    return summarise(assessment, scenario, without_threshold)
