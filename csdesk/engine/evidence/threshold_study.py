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
    ledger, unseen = trial.ledger, trial.validation_ledger()
    switches = theoretical_thresholds(ledger, positive)
    low, middle, high = np.quantile(switches, [0.1, 0.5, 0.9]) if len(switches) else (0, 0, 0)
    return ThresholdStudy(
        sweep_thresholds(ledger, positive),
        ledger.cost(ledger.actions),
        operating_point(ledger, positive),
        (float(low), float(middle), float(high)) if len(switches) else None,
        sweep_thresholds(unseen, positive).cheapest_threshold if len(unseen.shares) else None,
        reliability_bands(ledger, positive),
        band_around(ledger, positive, float(middle)) if len(switches) else None,
    )
