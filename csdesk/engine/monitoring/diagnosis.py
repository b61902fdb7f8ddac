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

_CLEAR_GAP = 2.7  # standard errors, so that all the tests together seldom raise a false alarm
_ODDS_THAT_MATTER = 1.2
_BRIER_THAT_MATTERS = 0.03
_RANKING_GONE = 0.5  # of what was promised
_FEWEST_ROWS = 30
_FEWEST_OF_THE_RARER = 5


class Verdict(StrEnum):
    """What to do with a model in use."""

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
    """The verdict on a model, or None if the cases cannot support one, and the reason."""

    verdict: Verdict | None
    reason: str
    rates: tuple[Rate, ...] = ()  # the rarest class first
    ranking: float | None = None
    promised_ranking: float | None = None


def diagnose(
    assessment: Assessment, card: ModelCard, promised_cost: float | None, training_rows: int
) -> Diagnosis:
    """Decide whether to keep, recalibrate or retrain a model, from how it did on newer cases.

    `promised_cost` is the cost per case in its test, or None if that does not apply to these cases.
    """
    cases = assessment.cases
    chances = assessment.probabilities
    happened = np.eye(chances.shape[1])[cases.outcomes]
    # The number of cases outside the commonest class, as observed or as expected.
    rarer = max(len(shares) - shares.sum(axis=0).max() for shares in (happened, chances))
    if len(chances) < _FEWEST_ROWS or rarer < _FEWEST_OF_THE_RARER:
        return Diagnosis(
            None, f"The outcomes of {count(len(chances), 'case')} are too few to judge by."
        )
    # The promise was itself measured on a sample, whose error is taken from its size.
    error_factor = math.sqrt(
        1 + effective_rows(cases.weights) / max(card.evaluation.effective_rows, 1)
    )
    rates = tuple(
        _compare_rate(assessment, at, training_rows) for at in assessment.rule.class_priority
    )
    ranking = ranking_power(chances, happened, cases.weights)
    promised = ranking_power(chances, chances, cases.weights)
    promised = min(promised, 1.0 if card.ranking is None else card.ranking)
    has_fallen = promised - ranking > _CLEAR_GAP * error_factor * _ranking_error(
        max(ranking, 0), cases
    )
    recalibrated = assess_adjusted(cross_calibrate(assessment.predictions), assessment.policy)
    spent = assessment.spent(assessment.actions)
    recalibrated_spent = recalibrated.spent(recalibrated.actions)

    def is_dearer(costs: Floats) -> bool:
        """Return whether the mean of these costs is clearly above the promised one."""
        mean, error = mean_and_error(costs, cases)
        return (
            promised_cost is not None and mean - promised_cost > _CLEAR_GAP * error_factor * error
        )

    def gains(values: Floats, least: float = 0) -> bool:
        """Return whether the mean of these values is clearly above 0, and above `least`."""
        mean, error = mean_and_error(values, cases)
        return mean > max(_CLEAR_GAP * error, least)

    briers = brier_scores(assessment.probabilities, cases)
    recalibrated_briers = brier_scores(recalibrated.probabilities, cases)
    least = _BRIER_THAT_MATTERS * mean_and_error(briers, cases)[0]
    verdict = Verdict.KEEP
    reason = "The chances still hold, and they order the cases as well as promised."
    if has_fallen and (ranking < _RANKING_GONE * promised or is_dearer(recalibrated_spent)):
        verdict = Verdict.RETRAIN
        reason = _describe_ranking(ranking, promised)
    elif off := next((rate for rate in rates if rate.is_off), None):
        verdict = Verdict.RECALIBRATE
        reason = (
            f"{quote(off.outcome)} happened in {percent(off.observed)} of the cases, where "
            f"the model said {percent(off.predicted)}. It can still tell the cases apart."
        )
    elif gains(briers - recalibrated_briers, least) or (
        is_dearer(spent) and gains(spent - recalibrated_spent)
    ):
        verdict = Verdict.RECALIBRATE
        reason = "The chances are right on average, but too bold or too timid."
    elif is_dearer(spent):
        reason = (
            "These cases cost more than those of the test, but the chances still hold for them."
        )
    elif has_fallen:
        reason = "It orders the cases a little less well than promised, but costs no more for that."
    return Diagnosis(verdict, reason, rates, ranking, promised)


def cross_calibrate(predictions: Predictions) -> Predictions:
    """Recalibrate each row's chances by a sigmoid that was fitted to the other folds."""
    cases = predictions.cases
    raw = predictions.probabilities
    chances = raw.copy()
    for is_training, is_held_out in random_folds(cases, seed=0):
        calibration = fit_calibration(
            Calibrate.SIGMOID, raw[is_training], cases.select(is_training)
        )
        chances[is_held_out] = calibrated(raw[is_held_out], calibration)
    return predictions.with_probabilities(chances)


def _compare_rate(assessment: Assessment, outcome: int, training_rows: int) -> Rate:
    """Compare an outcome's mean chance with how often it happened.

    The rate is off only if the gap is both beyond luck and large enough to matter.
    """
    cases = assessment.cases
    chances = assessment.probabilities[:, outcome]
    predicted = mean_and_error(chances, cases)[0]
    gap, error = mean_and_error((cases.outcomes == outcome) - chances, cases)
    variance = mean_and_error(chances * (1 - chances), cases)[0]
    # Where a class never happened, its own spread would say that there is no doubt.
    sample_variance = max(error**2, variance / effective_rows(cases.weights))
    observed = min(max(predicted + gap, 0.0), 1.0)
    classes = assessment.rule.table.outcomes
    critical_value = -NormalDist().inv_cdf(NormalDist().cdf(-_CLEAR_GAP) / (len(classes) - 1))
    odds = sorted([observed * (1 - predicted), predicted * (1 - observed)])
    is_off = (
        abs(gap) > critical_value * math.sqrt(sample_variance + variance / training_rows)
        and odds[1] > _ODDS_THAT_MATTER * odds[0]
    )
    return Rate(classes[outcome], predicted, observed, is_off)


def _ranking_error(ranking: float, cases: Cases) -> float:
    """Return the standard error of a ranking power, by Hanley and McNeil's formula.

    It is for the commonest class against the rest.
    """
    area = (1 + ranking) / 2
    is_common = cases.outcomes == np.bincount(cases.outcomes).argmax()
    common = max(effective_rows(cases.weights[is_common]), 1)
    rare = max(effective_rows(cases.weights[~is_common]), 1)
    rare_term = (rare - 1) * (area / (2 - area) - area**2)
    common_term = (common - 1) * (2 * area**2 / (1 + area) - area**2)
    spread = rare_term + common_term
    return 2 * math.sqrt(max(area * (1 - area) + spread, 0) / (common * rare))


def _describe_ranking(ranking: float, promised: float) -> str:
    if ranking <= 0:
        return "The cases with higher chances no longer turn out that way more often."
    return (
        f"It tells the cases apart only {percent(round(ranking / promised, 2))} as well "
        "as promised."
    )
