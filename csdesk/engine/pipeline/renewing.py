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
from csdesk.engine.model.predictions import Predictions, Source
from csdesk.engine.monitoring.check import Check
from csdesk.engine.monitoring.diagnosis import cross_calibrate
from csdesk.engine.storage.model_file import SavedModel


def recalibrate(check: Check, runner: Runner) -> SavedModel:
    """The card's figures are for each case under a calibration that was fitted without it."""
    assessment, saved = check.require_outcomes("Recalibrating"), check.saved
    cases, own, old = assessment.predictions.cases, saved.model.predictor, saved.model.policy
    if len(np.unique(cases.outcomes)) < len(own.classes) or check.diagnosis.verdict is None:
        raise InputError(
            f"Recalibrating needs more outcomes, and some of each of {listing(own.classes)}."
        )
    raw = Predictions(cases, Source.RECALIBRATION, predict(own.forest, cases.matrix, runner))
    unseen = cross_calibrate(raw)
    # The new chances are for the real class shares already, and so the profiles must be too.
    factors = old.population.factors if old.population else np.ones(len(own.classes))
    profiles = tuple(
        replace(each, shares=tuple(map(tuple, (factors[:, None] * each.shares).tolist())))
        for each in own.profiles
    )
    predictor = replace(
        own,
        calibration=fit_calibration(Calibrate.SIGMOID, raw.probabilities, cases),
        profiles=profiles,
    )
    model = replace(saved.model, predictor=predictor, policy=replace(old, population=None))
    sample = raw.having(calibrated(raw.probabilities, predictor.calibration))
    return _with_fact(_renewed(check, model, sample, unseen, runner), "Recalibrated on", check)


def _renewed(
    check: Check, model: Model, sample: Predictions, unseen: Predictions, runner: Runner
) -> SavedModel:
    """Settle a changed model's cut-offs on its own chances, and its card on unseen ones."""
    assessment, saved = check.require_outcomes("Renewing"), check.saved
    policy = learn_threshold(model.policy, unseen)
    batch = policy.batch or assessment.policy.batch
    if policy.limits:
        policy = replace(
            policy,
            cutoffs=find_cutoffs(assess(sample, replace(policy, batch=batch)).problem),
        )
    model, judged = (
        replace(model, policy=policy),
        assess(unseen, replace(policy, batch=batch)),
    )
    evaluation = summarise(judged, check.scenario)
    doubts = tuple(each.message_without_options for each in find_doubts(judged, evaluation))
    positive = model.predictor.classes[policy.rule.class_priority[0]]
    applied = find_applied_rule(
        judged, saved.card.applied.outcome if saved.card.applied else positive
    )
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
    return SavedModel(
        model,
        card,
        saved.template and replace(saved.template, costs=saved.template.costs and model.costs),
    )


def adopt_measured(check: Check, runner: Runner) -> SavedModel:
    """Return the model with the measured effects in place of those that it assumed."""
    if not any(effect.measured is not None for effect in check.trial.effects) or check.selection:
        raise InputError(
            f"No effect was measured, so there is none to adopt. {check.selection}".strip()
        )
    seen, model = check.require_outcomes("Adopting an effect").predictions, check.model
    policy = model.policy.with_costs(adopt_effects(model.costs, check.trial.effects))
    chances = model.predictor.predict(seen.cases.matrix, runner)
    unseen = Predictions(seen.cases, Source.TEST, chances)
    renewed = _renewed(check, replace(model, policy=policy), unseen, unseen, runner)
    effects = tuple(
        replace(effect, assumed=stated.assumed)
        for effect, stated in zip(
            check.trial.effects, measure_effects(policy.rule.table, None), strict=True
        )
    )
    return _with_fact(
        replace(renewed, card=replace(renewed.card, effects=effects)), "Effect measured on", check
    )


def _with_fact(saved: SavedModel, name: str, check: Check) -> SavedModel:
    table = check.records.table
    facts = saved.card.facts | {name: f"{table.name}, {fingerprint(table)}"}
    return replace(saved, card=replace(saved.card, facts=facts))
