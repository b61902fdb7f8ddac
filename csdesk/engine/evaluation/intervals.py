"""How far a saving, a share or a mean might be off."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats, Ints
from csdesk.engine.base.confidence import CONFIDENCE, Interval, Z
from csdesk.engine.costs.rule import UNDECIDED
from csdesk.engine.data.dataset import Cases
from csdesk.engine.evaluation.assessment import Assessment
from csdesk.engine.model.limits import LimitKind

_RESAMPLES = 1000
# Rows, or groups, are dealt at random into bundles, and those are resampled. That is as valid, and
# the time does not grow with the table.
_MOST_BUNDLES = 400
_FEWEST_RESAMPLED = 20
_FEWEST_EVENTS = 5
_LARGEST_PIVOT = 20  # standard errors. A resample without any large loss has next to no spread
_MANY_EVENTS = 200  # beyond which the sample is taken to show its large losses
_SKEWED = 0.5  # the skewness beyond which an interval is stretched
_FEW_GROUPS_CONFIDENCE = 0.985
_LEAST_SHORTFALL = 0.4  # standard errors
_TINY = 1e-12


@dataclass(frozen=True)
class Share:
    """A weighted share of some cases, with Wilson's interval."""

    value: float
    low: float
    high: float


def share_of(is_part: Bools, weights: Floats, units: Ints | None = None) -> Share | None:
    """Return the weighted share of the cases in `is_part`, or None if nothing has weight.

    `units` numbers each case's group. The interval allows for the rows of a group erring together.
    """
    if not weights.any():
        return None
    value = min(1.0, float(weights[is_part].sum() / weights.sum()))
    size = effective_rows(weights)
    if units is not None:
        deviations = np.where(is_part, 1 - value, -value)
        size = min(size, _effective_units(deviations, weights, units))
    spread = Z**2 / size
    middle = (value + spread / 2) / (1 + spread)
    half_width = math.sqrt(spread * value * (1 - value) + spread**2 / 4) / (1 + spread)
    low = max(0.0, min(value, middle - half_width))
    high = min(1.0, max(value, middle + half_width))
    return Share(value, low, high)


def _effective_units(deviations: Floats, weights: Floats, units: Ints) -> float:
    """Count the separate cases that would say as much about a share (Korn and Graubard 1998)."""
    totals = np.bincount(units, weights).astype(np.float64)
    count = int(np.count_nonzero(totals))
    if count == np.count_nonzero(weights):
        return math.inf
    variance = (np.bincount(units, weights * deviations) ** 2).sum() / weights.sum() ** 2
    if count < 2 or variance < _TINY:
        return effective_rows(totals)
    size = np.average(deviations**2, weights=weights) / variance * (count - 1) / count
    return float(size)


def _count_events(outcomes: Ints) -> int:
    """Count the cases outside the commonest outcome."""
    return len(outcomes) - int(np.bincount(outcomes, minlength=1).max())


def _student_quantile(units: int, confidence: float) -> float:
    """Return the two-sided critical value of Student's t for a mean of so many units."""
    from scipy.special import stdtrit  # slow to import

    return float(stdtrit(units - 1, (1 + confidence) / 2))


def effective_rows(weights: Floats) -> float:
    """Return the number of unweighted rows that would be as precise as these (Kish)."""
    return float(weights.sum() ** 2 / ((weights**2).sum() or 1))


def mean_and_error(values: Floats, cases: Cases) -> tuple[float, float]:
    """Return the weighted mean and its standard error. The rows of one group err together."""
    shares = cases.weights / cases.weights.sum()
    mean = float(np.einsum("n,n->", values, shares))
    deviation_by_unit = np.bincount(cases.sampling_units, shares * (values - mean))
    return mean, float(np.linalg.norm(deviation_by_unit))


class Bootstrap:
    """A studentised bootstrap, which follows the skew of rare large losses.

    Too few groups cannot be resampled, and get Student's t.
    """

    def __init__(self, assessment: Assessment) -> None:
        cases = assessment.cases
        self._shares = assessment.shares
        random = np.random.default_rng(0)
        self._outcomes = cases.outcomes
        units = cases.sampling_units
        count = int(units.max()) + 1
        self._bundles = min(count, _MOST_BUNDLES)
        bundles = units
        if count > self._bundles:
            bundles = random.integers(0, self._bundles, count)[units]
        # Where the class shares are known, each resample is weighted back to them.
        strata = (
            np.unique(cases.outcomes, return_inverse=True)[1] if assessment.policy.population else 0
        )
        self._strata = int(np.max(strata)) + 1
        self._cells = bundles * self._strata + strata
        drawn = random.integers(0, self._bundles, (_RESAMPLES, self._bundles))
        drawn += self._bundles * np.arange(_RESAMPLES)[:, None]
        times = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)
        times = np.vstack([np.ones(self._bundles), times])  # the sample itself comes first
        self._weights = self._sums(self._shares)
        totals = times @ self._weights
        is_usable = (totals > 0).all(axis=1)
        self._times = times[is_usable]
        self._totals = totals[is_usable]

    def saving(
        self, spent: Floats, baselines: Iterable[Floats], among: Bools | None = None
    ) -> Interval | None:
        """Return the interval of the saving per case, against each resample's cheapest baseline.

        `spent` and each baseline hold a cost for every counted case, and `among` marks the cases to
        compare. Return None if they are all in one group, or nearly all had one outcome.
        """
        shares = self._shares if among is None else self._shares * among
        counted = self._weights if among is None else self._sums(shares)
        events = _count_events(self._outcomes if among is None else self._outcomes[among])
        units = int(np.count_nonzero(counted.sum(axis=1)))
        if units < 2 or events < _FEWEST_EVENTS:
            return None
        sums = (self._sums((baseline - spent) * shares) for baseline in baselines)
        estimates = (self._estimate(saving_sums, counted) for saving_sums in sums)
        means, errors = map(np.array, zip(*estimates, strict=True))  # baselines by resamples
        cheapest = means.argmin(axis=0), np.arange(means.shape[1])
        saving, *resampled_savings = means[cheapest]
        error, *resampled_errors = errors[cheapest]
        # A few groups do not show their skew, with which Student's 95% holds only 87%.
        confidence = CONFIDENCE if units >= _FEWEST_RESAMPLED else _FEW_GROUPS_CONFIDENCE
        reach = _student_quantile(units, confidence) * math.sqrt(units / (units - 1))
        low, high = -reach, reach
        if units >= _FEWEST_RESAMPLED and error > _TINY * abs(saving):
            with np.errstate(all="ignore"):
                pivots = (saving - np.array(resampled_savings)) / np.array(resampled_errors)
            tails = [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]
            low, high = np.nanquantile(pivots.clip(-_LARGEST_PIVOT, _LARGEST_PIVOT), tails)
        return float(saving + min(low, -reach) * error), float(saving + max(high, reach) * error)

    def mean(self, values: Floats, among: Bools | None = None) -> Interval | None:
        """Return the interval of the values' weighted mean, or None if the cases are too few."""
        return self.saving(np.zeros(len(values)), [values], among)

    def _estimate(self, sums: Floats, counted: Floats) -> tuple[Floats, Floats]:
        """Return each resample's mean, and its standard error by linearising that ratio."""
        factors = self._totals[0] / self._totals
        numerators = self._times @ sums
        denominators = self._times @ counted
        with np.errstate(all="ignore"):  # a resample may have none of the counted cases
            factors = factors / (factors * denominators).sum(axis=1, keepdims=True)
            means = (factors * numerators).sum(axis=1, keepdims=True)
            of_strata = (numerators - means * denominators) / self._totals
            slopes = np.hstack([factors, -means * factors, -of_strata * factors])
            residuals = slopes @ np.hstack([sums, counted, self._weights]).T
        residuals *= residuals
        return means[:, 0], np.sqrt(np.einsum("rb,rb->r", self._times, residuals))

    def _sums(self, values: Floats) -> Floats:
        """Add up a value of each case, as bundles by strata."""
        sums = np.bincount(self._cells, values, self._bundles * self._strata)
        return np.asarray(sums.reshape(self._bundles, self._strata), dtype=np.float64)


def allow_for_unseen_losses(
    interval: Interval | None,
    saved: float,
    assessment: Assessment,
    baseline: Ints,
    actions: Ints | None = None,
) -> Interval | None:
    """Stretch an interval towards the rare large losses that these cases might have had.

    No resample holds a loss that did not happen, but the chances and the costs tell of it.
    """
    rows = np.flatnonzero(baseline != UNDECIDED)
    events = _count_events(assessment.cases.outcomes.take(rows))
    is_reweighted = assessment.policy.population or assessment.cases.campaign
    if not interval or is_reweighted or events > _MANY_EVENTS:
        return interval
    costs = assessment.costs
    chances = assessment.probabilities[rows]
    cost_rows = rows if len(costs) > 1 else 0
    actions = assessment.actions if actions is None else actions
    gaps = costs[cost_rows, baseline[rows]] - costs[cost_rows, actions[rows]]
    shares = assessment.shares[rows] / assessment.shares[rows].sum()
    deviations = (gaps - (chances * gaps).sum(axis=1, keepdims=True)) * shares[:, None]
    if not (scale := np.abs(deviations).max()):
        return interval
    variance, third_moment = ((chances * (deviations / scale) ** power).sum() for power in (2, 3))
    if not abs(third_moment) > _SKEWED * variance**1.5:
        return interval
    # Such a sum often falls short of its mean, but not by much (Cornish and Fisher).
    shortfall = max(Z - abs(third_moment) / variance**1.5 * (Z**2 - 1) / 6, _LEAST_SHORTFALL)
    end = saved + math.copysign(shortfall * scale * math.sqrt(variance), third_moment)
    return min(interval[0], end), max(interval[1], end)


def spent_within_limits(assessment: Assessment) -> Floats:
    """Return each case's cost, with what its use of a binding limit costs the other cases.

    The mean is the same. But a resample that has more cases to act on would have to turn some
    away, and with these costs it varies as if it did.
    """
    spent = assessment.spent(assessment.actions)
    choice = assessment.choice
    if not (binding := np.flatnonzero(choice.prices).tolist()):
        return spent
    problem = assessment.problem
    actions = assessment.actions
    is_counted = assessment.is_counted[choice.actions != UNDECIDED]
    priced = problem.priced(np.array(choice.prices)).costs[:, is_counted]
    uses = np.array([np.broadcast_to(problem.uses[at], problem.costs.shape) for at in binding])
    uses = uses[:, :, is_counted]
    cases = np.arange(len(actions))
    used = uses[:, actions, cases]

    # What a unit of a limit is really worth shows in the cases that nearly went the other way.
    gaps = np.abs(priced - priced[actions, cases])
    gaps[(uses == used[:, None]).all(axis=0)] = np.inf
    runners_up = gaps.argmin(axis=0)
    gaps = gaps.min(axis=0)
    most_using_a_limit = np.count_nonzero(used, axis=1).max()
    near_count = max(_FEWEST_RESAMPLED, min(most_using_a_limit, len(cases) // 4) // 2)
    widest_gap = np.quantile(gaps, min(1, near_count / len(gaps)), method="lower")
    near = np.flatnonzero(np.isfinite(gaps) & (gaps <= widest_gap))
    root_weights = np.sqrt(assessment.shares[near])
    freed = (used[:, near] - uses[:, runners_up[near], near]) * root_weights
    lost = (assessment.realised[runners_up[near], near] - spent[near]) * root_weights
    worth = np.linalg.lstsq(freed.T, lost, rcond=None)[0]

    for row, at in enumerate(binding):
        if problem.limits[at].kind is LimitKind.RECALL:  # its room grows with the expected cases
            used[row] += problem.limits[at].room * uses[row].sum(axis=0)
    charges = worth @ used
    return np.asarray(spent + charges - charges @ assessment.shares)
