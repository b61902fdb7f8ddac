"""Deciding by a threshold on one outcome's probability, at every threshold (Elkan 4.1)."""

from dataclasses import dataclass

import numpy as np

from csdesk.engine.analysis.reliability import ChanceBand, band_around, reliability_bands
from csdesk.engine.analysis.run import Run
from csdesk.engine.base.arrays import Bools, Floats, Ints
from csdesk.engine.base.runner import Runner
from csdesk.engine.evaluation.assessment import Assessment, assess
from csdesk.engine.evaluation.hits import flagging_actions

_MOST_CLASSES_TO_SWITCH = 3


@dataclass(frozen=True, eq=False)
class Sweep:
    """The figures at each distinct threshold, from the action for all to the action for none."""

    thresholds: Floats  # midway between the probabilities on either side
    lowest: Floats  # of the probabilities that get the action
    costs: Floats
    share: Floats  # of all the cases, that get the action
    recall: Floats  # of those with the outcome
    false_alarms: Floats  # of those without

    def at(self, threshold: float) -> int:
        """Return the position in the arrays of the figures that hold at this threshold."""
        return int(np.searchsorted(self.lowest, threshold))

    @property
    def cheapest_threshold(self) -> float:
        return float(self.thresholds[self.costs.argmin()])

    @property
    def area_under_roc(self) -> float:
        return float(-np.trapezoid(self.recall, self.false_alarms))


def sweep_thresholds(assessment: Assessment, positive: int) -> Sweep:
    """Try each threshold: from it up the outcome's right action, and below it the best other."""
    action, others = _either_side(assessment, positive)
    # Rounded, or sums that differ in their last digit would make cuts that no threshold can.
    chances, ranks = np.unique(assessment.probabilities[:, positive].round(12), return_inverse=True)

    def from_each_up(values: Floats) -> Floats:
        """Return the weighted sum over the cases at or above each chance, and a last 0."""
        return np.append(np.bincount(ranks, values * assessment.shares)[::-1].cumsum()[::-1], 0.0)

    happened = 1.0 * (assessment.cases.outcomes == positive)
    caught = from_each_up(happened)
    alarms = from_each_up(1 - happened)
    return Sweep(
        np.concatenate([[0.0], (chances[1:] + chances[:-1]) / 2, [np.nextafter(1, 2)]]),
        np.append(chances, np.inf),
        assessment.cost(others)
        + from_each_up(assessment.realised[action] - assessment.spent(others)),
        caught + alarms,
        caught / (caught[0] or 1),
        alarms / (alarms[0] or 1),
    )


def threshold_actions(assessment: Assessment, positive: int, threshold: float) -> Ints:
    """Return each case's action: the right one for `positive` from the threshold up.

    Below the threshold, a case gets the best other action.
    """
    action, others = _either_side(assessment, positive)
    return np.where(assessment.probabilities[:, positive].round(12) >= threshold, action, others)


def operating_point(assessment: Assessment, positive: int) -> tuple[float, float, float]:
    """Return the share flagged, the recall and the false alarm rate of the actual decisions."""
    taken = flagging_actions(assessment, positive)[assessment.actions]
    happened = assessment.cases.outcomes == positive

    def share_taken(among: Bools) -> float:
        return float(assessment.shares[taken & among].sum() / (assessment.shares[among].sum() or 1))

    return share_taken(np.ones_like(happened)), share_taken(happened), share_taken(~happened)


def theoretical_thresholds(assessment: Assessment, positive: int) -> Floats:
    """Return Elkan's p*, the chance from which the outcome's right action is the best.

    Cases that have no such chance are left out. With more than two outcomes, the others share the
    rest of the chance as they do on average.
    """
    action = assessment.rule.right_actions[positive]
    costs = assessment.costs
    rest = np.bincount(assessment.cases.outcomes, assessment.shares, costs.shape[2]) + 1e-12
    rest[positive] = 0
    extra = costs[:, [action]] - costs  # against each action
    if_not = np.einsum("nak,k->na", extra, rest / rest.sum())
    if_so = extra[:, :, positive]
    with np.errstate(all="ignore"):
        switches = np.where(if_not > 0, if_not / (if_not - if_so), 0.0).max(axis=1)
    return np.asarray(switches[(if_so <= 0).all(axis=1) & (switches > 0) & (switches < 1)])


def _either_side(assessment: Assessment, positive: int) -> tuple[int, Ints]:
    """Return the action above a threshold, and each case's best other action for below it."""
    action = assessment.rule.right_actions[positive]
    return action, assessment.rule.choose(
        assessment.probabilities, assessment.costs, barred=action
    )[0]


@dataclass(frozen=True, eq=False)
class ThresholdStudy:
    """What every threshold would do, beside the actual decisions and the reliability bands."""

    sweep: Sweep
    cost: float  # of the decisions themselves
    operating_point: tuple[float, float, float]
    p_star: tuple[float, float, float] | None  # its first decile, median and last over the cases
    empirical: float | None  # the cheapest on training rows
    bands: list[ChanceBand]
    near_p_star: ChanceBand | None


def study_thresholds(run: Run, positive: int, _: Runner) -> ThresholdStudy:
    """Sweep the thresholds on the chance of `positive`, and find p* and the empirical one."""
    assessment = run.assessment
    unseen = assess(run.fitted.validation, run.model.policy.by_costs_alone())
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
        sweep=sweep_thresholds(assessment, positive),
        cost=assessment.cost(assessment.actions),
        operating_point=operating_point(assessment, positive),
        p_star=p_star,
        empirical=empirical,
        bands=reliability_bands(assessment, positive),
        near_p_star=near_p_star,
    )
