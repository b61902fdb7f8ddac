"""Whether outcomes happen as often as their probabilities say."""

from typing import NamedTuple

import numpy as np

from csdesk.engine.base.arrays import Ints
from csdesk.engine.evaluation.assessment import Assessment

_MOST_BANDS = 10
_FEWEST_CASES = 25
_Z = 1.96


class Band(NamedTuple):
    """Cases with similar probabilities."""

    cases: int
    predicted: float
    observed: float
    low: float  # Wilson's 95% interval
    high: float


def reliability_bands(assessment: Assessment, positive: int) -> list[Band]:
    """Bands of cases with similar chances. They are narrower where the outcome is in doubt."""
    order = np.argsort(assessment.probabilities[:, positive], kind="stable")
    chances = assessment.probabilities[order, positive]
    bands = _bands(assessment)
    doubt = chances * (1 - chances)
    mass = np.cumsum(2 * doubt + doubt.mean() + 1e-12)
    ends = np.searchsorted(mass, mass[-1] * np.arange(1, bands) / bands)
    return [_band(assessment, positive, rows) for rows in np.split(order, ends) if len(rows)]


def band_around(assessment: Assessment, positive: int, threshold: float) -> Band:
    """The band of the cases nearest to a threshold, whose decisions an error would change."""
    chances = assessment.probabilities[:, positive]
    distances = np.abs(np.arcsin(np.sqrt(chances.clip(0, 1))) - np.arcsin(np.sqrt(threshold)))
    cases = max(_FEWEST_CASES, len(chances) // (2 * _MOST_BANDS))
    return _band(assessment, positive, np.argsort(distances, kind="stable")[:cases])


def _bands(assessment: Assessment) -> int:
    return int(np.clip(len(assessment.shares) // _FEWEST_CASES, 1, _MOST_BANDS))


def _band(assessment: Assessment, positive: int, rows: Ints) -> Band:
    weights = assessment.shares[rows] / assessment.shares[rows].sum()
    predicted = float((weights * assessment.probabilities[rows, positive]).sum())
    observed = min(1.0, float(weights[assessment.cases.outcomes[rows] == positive].sum()))
    spread = _Z**2 * (weights**2).sum()
    middle = (observed + spread / 2) / (1 + spread)
    reach = np.sqrt(spread * observed * (1 - observed) + spread**2 / 4) / (1 + spread)
    return Band(len(rows), predicted, observed, float(middle - reach), float(middle + reach))
