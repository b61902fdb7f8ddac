"""A new model from a check: the same forest, with new chances or with the measured effects."""

from dataclasses import replace

import numpy as np

from csdesk.engine.analysis.card import fingerprint, with_evidence
from csdesk.engine.analysis.policy import learn_threshold
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import listing
from csdesk.engine.costs.effects import adopt_effects, measure_effects
from csdesk.engine.evaluation.applied_rule import describe_applied_rule, find_applied_rule
from csdesk.engine.evaluation.assessment import assess
from csdesk.engine.evaluation.card import ModelCard
from csdesk.engine.evaluation.doubts import find_doubts
from csdesk.engine.evaluation.summary import summarise
from csdesk.engine.forest.predict import predict
from csdesk.engine.model.allocation.solve import find_cutoffs
from csdesk.engine.model.calibration import Calibrate, calibrated, fit_calibration
from csdesk.engine.model.model import Model
from csdesk.engine.model.predictions import PredictedRows, Predictions
from csdesk.engine.monitoring.check import Check
from csdesk.engine.monitoring.diagnosis import cross_calibrate
from csdesk.engine.storage.model_file import SavedModel


def recalibrate(check: Check, runner: Runner) -> SavedModel:
    """Return the checked model with its chances calibrated anew on the check's cases.

    In the figures of its card, each case has a calibration that was fitted without it.
    """
    assessment = check.require_outcomes("Recalibrating")
    saved = check.saved
    cases = assessment.predictions.cases
    old_predictor = saved.model.predictor
    old_policy = saved.model.policy
    if (
        len(np.unique(cases.outcomes)) < len(old_predictor.classes)
        or check.diagnosis.verdict is None
    ):
        raise InputError(
            "Recalibrating needs more outcomes, and some of each of "
            f"{listing(old_predictor.classes)}."
        )
    raw = Predictions(
        cases, PredictedRows.RECALIBRATION, predict(old_predictor.forest, cases.matrix, runner)
    )
    unseen = cross_calibrate(raw)
    # The new chances are for the real class shares already, and so the profiles must be too.
    factors = (
        old_policy.population.factors
        if old_policy.population
        else np.ones(len(old_predictor.classes))
    )
    profiles = tuple(
        replace(profile, shares=tuple(map(tuple, (factors[:, None] * profile.shares).tolist())))
        for profile in old_predictor.profiles
    )
    predictor = replace(
        old_predictor,
        calibration=fit_calibration(Calibrate.SIGMOID, raw.probabilities, cases),
        profiles=profiles,
    )
    model = replace(saved.model, predictor=predictor, policy=replace(old_policy, population=None))
    sample = raw.with_probabilities(calibrated(raw.probabilities, predictor.calibration))
    return _with_fact(_renewed(check, model, sample, unseen, runner), "Recalibrated on", check)


def _renewed(
    check: Check, model: Model, sample: Predictions, unseen: Predictions, runner: Runner
) -> SavedModel:
    """Return a changed model ready to save, with a new threshold, cut-offs and card.

    The cut-offs are set on `sample`, the model's own chances. An empirical threshold and the card
    go by `unseen`, chances that were not fitted to their cases.
    """
    assessment = check.require_outcomes("Renewing")
    saved = check.saved
    policy = learn_threshold(model.policy, unseen)
    batch = policy.batch or assessment.policy.batch
    if policy.limits:
        problem = assess(sample, replace(policy, batch=batch)).problem
        policy = replace(policy, cutoffs=find_cutoffs(problem))
    model = replace(model, policy=policy)
    judged = assess(unseen, replace(policy, batch=batch))
    evaluation = summarise(judged, check.scenario)
    doubts = tuple(doubt.message_without_options for doubt in find_doubts(judged, evaluation))
    positive = model.predictor.classes[policy.rule.class_priority[0]]
    outcome = saved.card.applied.outcome if saved.card.applied else positive
    applied = find_applied_rule(judged, outcome)
    card = ModelCard(
        evaluation,
        saved.card.unpruned_leaves,
        doubts,
        describe_applied_rule(policy, applied),
        applied=applied,
        warnings=saved.card.warnings,
        facts=saved.card.facts,
        effects=saved.card.effects,
    )
    card = with_evidence(card, model, judged, check.scenario, check.protected, runner)
    template = saved.template
    if template:
        template = replace(template, costs=template.costs and model.costs)
    return SavedModel(model, card, template)


def adopt_measured(check: Check, runner: Runner) -> SavedModel:
    """Return the model with the measured effects in place of those that it assumed."""
    if not any(effect.measured is not None for effect in check.trial.effects) or check.selection:
        raise InputError(
            f"No effect was measured, so there is none to adopt. {check.selection}".strip()
        )
    seen = check.require_outcomes("Adopting an effect").predictions
    model = check.model
    policy = model.policy.with_costs(adopt_effects(model.costs, check.trial.effects))
    chances = model.predictor.predict(seen.cases.matrix, runner)
    unseen = Predictions(seen.cases, PredictedRows.TEST, chances)
    renewed = _renewed(check, replace(model, policy=policy), unseen, unseen, runner)
    stated_effects = measure_effects(policy.rule.table, None)
    effects = tuple(
        replace(effect, assumed=stated.assumed)
        for effect, stated in zip(check.trial.effects, stated_effects, strict=True)
    )
    card = replace(renewed.card, effects=effects)
    return _with_fact(replace(renewed, card=card), "Effect measured on", check)


def _with_fact(saved: SavedModel, name: str, check: Check) -> SavedModel:
    """Record the checked file and its fingerprint among the card's facts, under `name`."""
    table = check.records.table
    facts = saved.card.facts | {name: f"{table.name}, {fingerprint(table)}"}
    return replace(saved, card=replace(saved.card, facts=facts))
