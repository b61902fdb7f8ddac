"""What a policy learns from training rows: an empirical threshold, cut-offs, usual amounts."""

from dataclasses import replace

import numpy as np

from csdesk.engine.analysis.thresholds import sweep_thresholds
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.encoding import span_of
from csdesk.engine.data.recipe.formula import key_of
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.evaluation.assessment import assess
from csdesk.engine.model.allocation.solve import find_cutoffs
from csdesk.engine.model.policy import Policy
from csdesk.engine.model.predictions import Predictions
from csdesk.engine.selection.fitting import Fitted

_MOST_ROWS = 50_000
_ROWS_FOR_A_LEAF = 10
_ROWS_FOR_DECILES = 5000


def learn_threshold(policy: Policy, validation: Predictions) -> Policy:
    """Return the policy with its threshold set to the cheapest on the validation rows.

    A policy whose threshold is not empirical, or that has none, is returned as it is.
    """
    if not (policy.threshold and policy.threshold.is_empirical):
        return policy
    unseen = assess(validation, policy.by_costs_alone())
    if not len(unseen.shares):
        raise InputError("No training row is left to learn a threshold from. Grow more trees.")
    sweep = sweep_thresholds(unseen, policy.rule.table.outcomes.index(policy.threshold.outcome))
    chance = min(sweep.cheapest_threshold, 1.0)
    return replace(policy, threshold=replace(policy.threshold, chance=chance))


def learn_cutoffs(policy: Policy, dataset: Dataset, fitted: Fitted, runner: Runner) -> Policy:
    """Return the policy with the cut-offs at which training rows just keep to its limits."""
    if not policy.limits:
        return policy
    # With no batch stated, a count is for as many cases as the result is measured on.
    batch = policy.batch or len(fitted.reported_predictions.cases.rows)
    sample = _like_new_cases(dataset, fitted, runner)
    judged = assess(sample, replace(policy, batch=batch))
    case_costs = judged.case_costs._replace(turns=policy.turns(judged.predictions.cases.matrix))
    problem = judged.policy.spread_problem(case_costs, judged.predictions.cases.weights)
    return replace(policy, cutoffs=find_cutoffs(problem)) if len(problem.sizes) else policy


def learn_deciles(policy: Policy, dataset: Dataset) -> Policy:
    """Return the policy with the training deciles and ranges of the numbers that it reads."""
    rows = len(dataset.train.rows)
    sample = dataset.train.select(np.arange(0, rows, rows // _ROWS_FOR_DECILES + 1))
    values = policy.rule.known_of(sample)
    numbers = filter(policy.rule.table.is_number, policy.variables)
    known = {key_of(variable): values(variable) for variable in numbers}
    deciles = {
        key: tuple(np.nanquantile(amounts, np.arange(1, 10) / 10, method="lower").tolist())
        for key, amounts in known.items()
        if not np.isnan(amounts).all()
    }
    train = dataset.train
    spans = {
        spec.name: span
        for spec in policy.columns
        if spec.type is not ColumnType.CATEGORY
        and (span := span_of(train.table.column(spec.name).values[train.rows]))
    }
    return replace(policy, deciles=deciles, spans=spans)


def _like_new_cases(dataset: Dataset, fitted: Fitted, runner: Runner) -> Predictions:
    """Return training rows with chances that are spread as those of new cases will be.

    A large forest is too sure of its own rows, which therefore get their validation chances. A
    small or refitted one is not, and its chances are spread otherwise than other trees' are.
    """
    validation = fitted.validation
    forest = fitted.predictor.forest
    if not forest.is_refitted and forest.leaves * _ROWS_FOR_A_LEAF > len(dataset.train.rows):
        return validation
    rows = np.random.default_rng(0).permutation(len(dataset.train.rows))[:_MOST_ROWS]
    cases = dataset.train.select(np.sort(rows))
    return Predictions(cases, validation.source, fitted.predictor.predict(cases.matrix, runner))
