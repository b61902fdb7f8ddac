"""All that the Threshold tab shows of one outcome."""

from dataclasses import dataclass

import numpy as np

from csdesk.engine.evidence.reliability import Band, band_around, reliability_bands
from csdesk.engine.evidence.thresholds import (
    Sweep,
    operating_point,
    sweep_thresholds,
    theoretical_thresholds,
)
from csdesk.engine.evidence.trial import Trial
from csdesk.engine.runner import Runner

_MOST_CLASSES_TO_SWITCH = 3


@dataclass(frozen=True, eq=False)
class ThresholdStudy:
    sweep: Sweep
    cost: float  # of the decisions themselves
    operating_point: tuple[float, float, float]
    p_star: tuple[float, float, float] | None  # its first decile, median and last over the cases
    empirical: float | None  # the cheapest on training rows
    bands: list[Band]
    near_p_star: Band | None


def study_thresholds(trial: Trial, positive: int, _: Runner) -> ThresholdStudy:
    ledger = trial.ledger
    unseen = trial.validation_ledger()
    switches = theoretical_thresholds(ledger, positive)
    p_star = near_p_star = empirical = None
    # Among many outcomes a case has a few serious rivals, so no one switch describes it.
    if len(switches) and len(trial.model.classes) <= _MOST_CLASSES_TO_SWITCH:
        low, middle, high = np.quantile(switches, [0.1, 0.5, 0.9]).tolist()
        p_star = low, middle, high
        near_p_star = band_around(ledger, positive, middle)
    if len(unseen.shares):
        empirical = sweep_thresholds(unseen, positive).cheapest_threshold
    return ThresholdStudy(
        sweep_thresholds(ledger, positive),
        ledger.cost(ledger.actions),
        operating_point(ledger, positive),
        p_star,
        empirical,
        reliability_bands(ledger, positive),
        near_p_star,
    )
