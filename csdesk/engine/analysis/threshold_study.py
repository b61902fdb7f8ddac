"""All that the Threshold tab shows of one outcome."""

from dataclasses import dataclass

import numpy as np

from csdesk.engine.analysis.reliability import Band, band_around, reliability_bands
from csdesk.engine.analysis.run import Run
from csdesk.engine.analysis.thresholds import (
    Sweep,
    operating_point,
    sweep_thresholds,
    theoretical_thresholds,
)
from csdesk.engine.base.runner import Runner
from csdesk.engine.evaluation.assessment import assess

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


def study_thresholds(run: Run, positive: int, _: Runner) -> ThresholdStudy:
    assessment = run.assessment
    unseen = assess(run.fitted.validation, run.model.policy.without_limit())
    switches = theoretical_thresholds(assessment, positive)
    p_star = near_p_star = empirical = None
    # Among many outcomes a case has a few serious rivals, so no one switch describes it.
    if len(switches) and len(run.model.predictor.classes) <= _MOST_CLASSES_TO_SWITCH:
        low, middle, high = np.quantile(switches, [0.1, 0.5, 0.9]).tolist()
        p_star = low, middle, high
        near_p_star = band_around(assessment, positive, middle)
    if len(unseen.shares):
        empirical = sweep_thresholds(unseen, positive).cheapest_threshold
    return ThresholdStudy(
        sweep_thresholds(assessment, positive),
        assessment.cost(assessment.actions),
        operating_point(assessment, positive),
        p_star,
        empirical,
        reliability_bands(assessment, positive),
        near_p_star,
    )
