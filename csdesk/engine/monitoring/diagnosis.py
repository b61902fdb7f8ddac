"""Whether to keep, recalibrate or retrain a model, allowing for luck both then and now."""

import math
from dataclasses import dataclass
from enum import StrEnum
from statistics import NormalDist

import numpy as np

from csdesk.engine.analysis.reliability import ranking_power
from csdesk.engine.base.arrays import Floats
from csdesk.engine.base.wording import count, percent, quote
from csdesk.engine.data.dataset import Cases
from csdesk.engine.data.folds import random_folds
from csdesk.engine.evaluation.assessment import Assessment, assess_adjusted
from csdesk.engine.evaluation.card import ModelCard
from csdesk.engine.evaluation.intervals import effective_rows, mean_and_error
from csdesk.engine.model.calibration import Calibrate, calibrated, fit_calibration
from csdesk.engine.model.predictions import Predictions, brier_scores

_CLEARLY = 2.7  # standard errors, so that all the tests together seldom raise a false alarm
_ODDS_THAT_MATTER = 1.2
_BRIER_THAT_MATTERS = 0.03
_RANKING_GONE = 0.5  # of what was promised
_FEWEST_ROWS = 30
_FEWEST_OF_THE_RARER = 5


class Verdict(StrEnum):
    KEEP = "keep"
    RECALIBRATE = "recalibrate"
    RETRAIN = "retrain"


@dataclass(frozen=True)
class Rate:
    """How often the model said that a class would happen, and how often it did."""

    outcome: str
    predicted: float
    observed: float
    is_off: bool


@dataclass(frozen=True)
class Diagnosis:
    verdict: Verdict | None
    reason: str
    rates: tuple[Rate, ...] = ()  # the rarest class first
    ranking: float | None = None
    promised_ranking: float | None = None


def diagnose(
    assessment: Assessment, card: ModelCard, promised_cost: float | None, training_rows: int
) -> Diagnosis:
    cases, chances = assessment.cases, assessment.probabilities
    happened = np.eye(chances.shape[1])[cases.outcomes]
    rarer = max(len(each) - each.sum(axis=0).max() for each in (happened, chances))
    if len(chances) < _FEWEST_ROWS or rarer < _FEWEST_OF_THE_RARER:
        return Diagnosis(
            None, f"The outcomes of {count(len(chances), 'case')} are too few to judge by."
        )
    # The promise was itself measured on a sample, whose error is taken from its size.
    both = math.sqrt(1 + effective_rows(cases.weights) / max(card.evaluation.effective_rows, 1))
    rates = tuple(_rate(assessment, at, training_rows) for at in assessment.rule.class_priority)
    ranking, promised = (
        ranking_power(chances, each, cases.weights) for each in (happened, chances)
    )
    promised = min(promised, 1.0 if card.ranking is None else card.ranking)
    has_fallen = promised - ranking > _CLEARLY * both * _ranking_error(max(ranking, 0), cases)
    mended = assess_adjusted(cross_calibrate(assessment.predictions), assessment.policy)
    spent, mended_spent = (each.spent(each.actions) for each in (assessment, mended))

    def is_dearer(costs: Floats) -> bool:
        mean, error = mean_and_error(costs, cases)
        return promised_cost is not None and mean - promised_cost > _CLEARLY * both * error

    def gains(values: Floats, least: float = 0) -> bool:
        mean, error = mean_and_error(values, cases)
        return mean > max(_CLEARLY * error, least)

    briers, mended_briers = (
        brier_scores(each.probabilities, cases) for each in (assessment, mended)
    )
    least = _BRIER_THAT_MATTERS * mean_and_error(briers, cases)[0]
    verdict, reason = (
        Verdict.KEEP,
        "The chances still hold, and they order the cases as well as promised.",
    )
    if has_fallen and (ranking < _RANKING_GONE * promised or is_dearer(mended_spent)):
        verdict, reason = Verdict.RETRAIN, _describe_ranking(ranking, promised)
    elif off := next((each for each in rates if each.is_off), None):
        verdict, reason = (
            Verdict.RECALIBRATE,
            (
                f"{quote(off.outcome)} happened in {percent(off.observed)} of the cases, where "
                "the model said "
                f"{percent(off.predicted)}. It can still tell the cases apart."
            ),
        )
    elif gains(briers - mended_briers, least) or (is_dearer(spent) and gains(spent - mended_spent)):
        verdict, reason = (
            Verdict.RECALIBRATE,
            "The chances are right on average, but too bold or too timid.",
        )
    elif is_dearer(spent):
        reason = (
            "These cases cost more than those of the test, but the chances still hold for them."
        )
    elif has_fallen:
        reason = "It orders the cases a little less well than promised, but costs no more for that."
    return Diagnosis(verdict, reason, rates, ranking, promised)


def cross_calibrate(predictions: Predictions) -> Predictions:
    """Each row's chances as a sigmoid that was fitted to the other folds gives them."""
    cases, raw = predictions.cases, predictions.probabilities
    chances = raw.copy()
    for learn, judge in random_folds(cases, seed=0):
        chances[judge] = calibrated(
            raw[judge], fit_calibration(Calibrate.SIGMOID, raw[learn], cases.select(learn))
        )
    return predictions.having(chances)


def _rate(assessment: Assessment, outcome: int, training_rows: int) -> Rate:
    cases, chances = assessment.cases, assessment.probabilities[:, outcome]
    predicted = mean_and_error(chances, cases)[0]
    gap, error = mean_and_error((cases.outcomes == outcome) - chances, cases)
    variance = mean_and_error(chances * (1 - chances), cases)[0]
    # Where a class never happened, its own spread would say that there is no doubt.
    now = max(error**2, variance / effective_rows(cases.weights))
    observed, classes = min(max(predicted + gap, 0.0), 1.0), assessment.rule.table.outcomes
    clearly = -NormalDist().inv_cdf(NormalDist().cdf(-_CLEARLY) / (len(classes) - 1))
    odds = sorted([observed * (1 - predicted), predicted * (1 - observed)])
    is_off = (
        abs(gap) > clearly * math.sqrt(now + variance / training_rows)
        and odds[1] > _ODDS_THAT_MATTER * odds[0]
    )
    return Rate(classes[outcome], predicted, observed, is_off)


def _ranking_error(ranking: float, cases: Cases) -> float:
    """Hanley and McNeil's, for the commonest class against the rest."""
    area = (1 + ranking) / 2
    is_common = cases.outcomes == np.bincount(cases.outcomes).argmax()
    common, rare = (max(effective_rows(cases.weights[each]), 1) for each in (is_common, ~is_common))
    spread = (rare - 1) * (area / (2 - area) - area**2) + (common - 1) * (
        2 * area**2 / (1 + area) - area**2
    )
    return 2 * math.sqrt(max(area * (1 - area) + spread, 0) / (common * rare))


def _describe_ranking(ranking: float, promised: float) -> str:
    if ranking <= 0:
        return "The cases with higher chances no longer turn out that way more often."
    return (
        f"It tells the cases apart only {percent(round(ranking / promised, 2))} as well "
        "as promised."
    )
