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


class Band(NamedTuple):
    """Cases with similar probabilities."""

    cases: int
    predicted: float
    observed: float
    low: float  # Wilson's 95% interval
    high: float


def reliability_bands(assessment: Assessment, positive: int) -> list[Band]:
    """Bands of cases with similar chances. They are narrower where the outcome is in doubt."""
    assessment = assessment.left_alone
    order = np.argsort(assessment.probabilities[:, positive], kind="stable")
    chances = assessment.probabilities[order, positive]
    bands = _bands(assessment)
    doubt = chances * (1 - chances)
    mass = np.cumsum(2 * doubt + doubt.mean() + 1e-12)
    ends = np.searchsorted(mass, mass[-1] * np.arange(1, bands) / bands)
    # Cases with one chance stay together, or the same promise would be judged on chance samples.
    ends = np.searchsorted(chances, chances[ends] - TIE_TOLERANCE)
    return [_band(assessment, positive, rows) for rows in np.split(order, ends) if len(rows)]


def band_around(assessment: Assessment, positive: int, threshold: float) -> Band:
    """The band of the cases nearest to a threshold, whose decisions an error would change."""
    assessment = assessment.left_alone
    chances = assessment.probabilities[:, positive]
    distances = np.abs(np.arcsin(np.sqrt(chances.clip(0, 1))) - np.arcsin(np.sqrt(threshold)))
    cases = max(_FEWEST_CASES, len(chances) // (2 * _MOST_BANDS))
    farthest = np.sort(distances)[:cases][-1]
    return _band(assessment, positive, np.flatnonzero(distances <= farthest + TIE_TOLERANCE))


def _bands(assessment: Assessment) -> int:
    return int(np.clip(len(assessment.shares) // _FEWEST_CASES, 1, _MOST_BANDS))


def _band(assessment: Assessment, positive: int, rows: Ints) -> Band:
    weights = assessment.shares[rows] / assessment.shares[rows].sum()
    predicted = float((weights * assessment.probabilities[rows, positive]).sum())
    observed = share_of(
        assessment.cases.outcomes[rows] == positive, weights, assessment.cases.sampling_units[rows]
    )
    assert observed
    return Band(len(rows), predicted, *astuple(observed))


def ranking_power(probabilities: Floats, outcomes: Floats, weights: Floats) -> float:
    """How well the chances order the cases: 0 for not at all, and 1 for perfectly.

    It is twice the area under the ROC curve less 1, averaged over the classes by their size. The
    outcomes are 0 or 1 by class. The chances in their place give the power that they promise.
    """
    total = size = 0.0
    for chances, happened in zip(probabilities.T, outcomes.T, strict=True):
        places = np.unique(chances, return_inverse=True)[1]
        own, others = (np.bincount(places, weights * each) for each in (happened, 1 - happened))
        if own.any() and others.any():
            total += own @ (2 * others.cumsum() - others - others.sum()) / others.sum()
            size += own.sum()
    return float(total / (size or 1))
