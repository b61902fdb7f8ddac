"""Whether outcomes happen as often as their probabilities say."""

from dataclasses import astuple
from typing import NamedTuple

import numpy as np

from csdesk.engine.base.arrays import Floats, Ints
from csdesk.engine.costs.rule import TIE_TOLERANCE
from csdesk.engine.evaluation.assessment import Assessment
from csdesk.engine.evaluation.intervals import share_of

_MOST_BANDS = 10
_FEWEST_CASES = 25


class ChanceBand(NamedTuple):
    """Cases with similar chances: their number, their mean chance and the share that happened."""

    cases: int
    predicted: float
    observed: float
    low: float  # Wilson's 95% interval
    high: float


def reliability_bands(assessment: Assessment, positive: int) -> list[ChanceBand]:
    """Group the cases into bands by their chance of `positive`, from the lowest up.

    The bands hold fewer cases where the outcome is in doubt.
    """
    assessment = assessment.left_alone
    order = np.argsort(assessment.probabilities[:, positive], kind="stable")
    chances = assessment.probabilities[order, positive]
    band_count = _count_bands(assessment)
    doubt = chances * (1 - chances)
    mass = np.cumsum(2 * doubt + doubt.mean() + 1e-12)
    ends = np.searchsorted(mass, mass[-1] * np.arange(1, band_count) / band_count)
    # Cases with one chance stay together, or the same promise would be judged on chance samples.
    ends = np.searchsorted(chances, chances[ends] - TIE_TOLERANCE)
    return [_band(assessment, positive, rows) for rows in np.split(order, ends) if len(rows)]


def band_around(assessment: Assessment, positive: int, threshold: float) -> ChanceBand:
    """Return the band of cases nearest to a threshold, where an error would change decisions."""
    assessment = assessment.left_alone
    chances = assessment.probabilities[:, positive]
    distances = np.abs(np.arcsin(np.sqrt(chances.clip(0, 1))) - np.arcsin(np.sqrt(threshold)))
    cases = max(_FEWEST_CASES, len(chances) // (2 * _MOST_BANDS))
    farthest = np.sort(distances)[:cases][-1]
    return _band(assessment, positive, np.flatnonzero(distances <= farthest + TIE_TOLERANCE))


def _count_bands(assessment: Assessment) -> int:
    return int(np.clip(len(assessment.shares) // _FEWEST_CASES, 1, _MOST_BANDS))


def _band(assessment: Assessment, positive: int, rows: Ints) -> ChanceBand:
    weights = assessment.shares[rows] / assessment.shares[rows].sum()
    predicted = float((weights * assessment.probabilities[rows, positive]).sum())
    observed = share_of(
        assessment.cases.outcomes[rows] == positive, weights, assessment.cases.sampling_units[rows]
    )
    assert observed
    return ChanceBand(len(rows), predicted, *astuple(observed))


def ranking_power(probabilities: Floats, outcomes: Floats, weights: Floats) -> float:
    """Measure how well the chances order the cases: 0 for not at all, and 1 for perfectly.

    It is twice the area under the ROC curve less 1, averaged over the classes by their size.
    `outcomes` is cases by classes, with 1 for what happened. Passing the chances in its place gives
    the power that they promise.
    """
    total = size = 0.0
    for chances, happened in zip(probabilities.T, outcomes.T, strict=True):
        places = np.unique(chances, return_inverse=True)[1]
        positives = np.bincount(places, weights * happened)
        negatives = np.bincount(places, weights * (1 - happened))
        if positives.any() and negatives.any():
            total += (
                positives @ (2 * negatives.cumsum() - negatives - negatives.sum()) / negatives.sum()
            )
            size += positives.sum()
    return float(total / (size or 1))
