"""A new model from a check: the same forest with new chances, or a new forest made the same way."""

from dataclasses import replace

import numpy as np

from csdesk.engine.analysis.card import fingerprint, with_evidence
from csdesk.engine.analysis.policy import learn_threshold
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import listing
from csdesk.engine.data.choices import start_choices
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.evaluation.applied_rule import describe_applied_rule, find_applied_rule
from csdesk.engine.evaluation.assessment import assess
from csdesk.engine.evaluation.card import ModelCard
from csdesk.engine.evaluation.doubts import find_doubts
from csdesk.engine.evaluation.summary import summarise
from csdesk.engine.forest.predict import predict
from csdesk.engine.model.allocation.solve import find_cutoffs
from csdesk.engine.model.calibration import Calibrate, calibrated, fit_calibration
from csdesk.engine.model.predictions import Predictions, Source
from csdesk.engine.monitoring.check import Check, usable_shaping
from csdesk.engine.monitoring.diagnosis import cross_calibrate
from csdesk.engine.pipeline.like import roles_like
from csdesk.engine.pipeline.stages import Immediate, ask_first, package, wire
from csdesk.engine.selection.spec import Spec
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
    policy = learn_threshold(replace(old, population=None), unseen)
    if policy.limits:
        sample = raw.having(calibrated(raw.probabilities, predictor.calibration))
        policy = replace(
            policy,
            cutoffs=find_cutoffs(
                assess(sample, replace(policy, batch=assessment.policy.batch)).problem
            ),
        )
    model, judged = (
        replace(saved.model, predictor=predictor, policy=policy),
        assess(unseen, replace(policy, batch=assessment.policy.batch)),
    )
    evaluation, table = summarise(judged, check.scenario), check.records.table
    doubts = tuple(each.message_without_options for each in find_doubts(judged, evaluation))
    positive = own.classes[policy.rule.class_priority[0]]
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
        facts=saved.card.facts | {"Recalibrated on": f"{table.name}, {fingerprint(table)}"},
    )
    card = with_evidence(card, model, judged, check.scenario, check.protected, runner)
    return SavedModel(
        model,
        card,
        saved.template and replace(saved.template, costs=saved.template.costs and model.costs),
    )


def retrain(check: Check, runner: Runner) -> SavedModel:
    """On the checked cases alone, some of which are set aside to test it."""
    assessment, saved = check.require_outcomes("Retraining"), check.saved
    if (like := saved.template) is None:
        raise InputError(
            "This model does not say how its forest was grown, so it cannot be retrained."
        )
    data = start_choices(*check.records.for_training(like.recipe))
    table = data.table
    roles, _ = roles_like(like, data, {}, [name for name in like.roles if not table.has(name)])
    share = like.test_share or SplitPlan.test_share
    plan = SplitPlan(share, None, like.options.growing.seed, like.waived)
    scenario = replace(
        like.scenario,
        base_rates=like.scenario.base_rates if assessment.policy.population else (),
        today=check.scenario.today,
        baseline=check.scenario.baseline,
    )
    data = replace(data, roles=roles, plan=plan, shaping=usable_shaping(saved, table))
    costs = like.costs and saved.model.costs
    spec = Spec(data, costs, like.options, scenario, like.positive, like.names)
    call = Immediate(runner)
    ask_first(spec, call)
    run = wire(spec, call)
    run.model.policy.require(run.assessment.choice)
    return package(run, runner)
