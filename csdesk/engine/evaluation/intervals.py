"""How far a saving, a share or a mean might be off."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats, Ints
from csdesk.engine.costs.rule import UNDECIDED
from csdesk.engine.data.dataset import Cases
from csdesk.engine.evaluation.assessment import Assessment
from csdesk.engine.model.limits import LimitKind

CONFIDENCE = 0.95
_RESAMPLES = 1000
# Rows, or groups, are dealt at random into bundles, and those are resampled. That is as valid, and
# the time does not grow with the table.
_MOST_BUNDLES = 400
_FEWEST_RESAMPLED = 20
_FEWEST_EVENTS = 5
_FARTHEST = 20  # standard errors. A resample without any large loss has next to no spread
_MANY_EVENTS, _SKEWED = 200, 0.5
_FEW_GROUPS_CONFIDENCE = 0.985
_LEAST_SHORTFALL = 0.4  # standard errors
_TINY = 1e-12

Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)

Interval = tuple[float, float]


@dataclass(frozen=True)
class Share:
    """A weighted share of some cases, with Wilson's interval."""

    value: float
    low: float
    high: float


def share_of(is_part: Bools, weights: Floats, units: Ints | None = None) -> Share | None:
    """Measure a weighted share, or return None for no cases. Rows of one unit err together."""
    if not weights.any():
        return None
    value = min(1.0, float(weights[is_part].sum() / weights.sum()))
    size = effective_rows(weights)
    if units is not None:
        size = min(size, _effective_units(np.where(is_part, 1 - value, -value), weights, units))
    spread = Z**2 / size
    middle = (value + spread / 2) / (1 + spread)
    reach = math.sqrt(spread * value * (1 - value) + spread**2 / 4) / (1 + spread)
    return Share(value, max(0.0, min(value, middle - reach)), min(1.0, max(value, middle + reach)))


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


def _student(units: int, confidence: float) -> float:
    from scipy.special import stdtrit  # slow to import

    return float(stdtrit(units - 1, (1 + confidence) / 2))


def effective_rows(weights: Floats) -> float:
    """So many unweighted rows would say as much (Kish)."""
    return float(weights.sum() ** 2 / ((weights**2).sum() or 1))


def mean_and_error(values: Floats, cases: Cases) -> tuple[float, float]:
    """The weighted mean and its standard error. The rows of one group err together."""
    shares = cases.weights / cases.weights.sum()
    mean = float(np.einsum("n,n->", values, shares))
    return mean, float(np.linalg.norm(np.bincount(cases.sampling_units, shares * (values - mean))))


class Bootstrap:
    """A studentised bootstrap, which follows the skew of rare large losses.

    Too few groups cannot be resampled, and get Student's t.
    """

    def __init__(self, assessment: Assessment) -> None:
        cases, self._shares = assessment.cases, assessment.shares
        random = np.random.default_rng(0)
        self._outcomes, units = cases.outcomes, cases.sampling_units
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
        self._times, self._totals = times[is_usable], totals[is_usable]

    def saving(
        self, spent: Floats, baselines: Iterable[Floats], among: Bools | None = None
    ) -> Interval | None:
        """Find the interval of the saving per case, against the cheapest baseline of each resample.

        There is none if nearly all the cases had one outcome.
        """
        shares = self._shares if among is None else self._shares * among
        counted = self._weights if among is None else self._sums(shares)
        events = _count_events(self._outcomes if among is None else self._outcomes[among])
        units = int(np.count_nonzero(counted.sum(axis=1)))
        if units < 2 or events < _FEWEST_EVENTS:
            return None
        sums = (self._sums((each - spent) * shares) for each in baselines)
        means, errors = map(
            np.array, zip(*(self._estimate(own, counted) for own in sums), strict=True)
        )
        cheapest = means.argmin(axis=0), np.arange(means.shape[1])
        (saving, *others), (error, *other_errors) = means[cheapest], errors[cheapest]
        # A few groups do not show their skew, with which Student's 95% holds only 87%.
        confidence = CONFIDENCE if units >= _FEWEST_RESAMPLED else _FEW_GROUPS_CONFIDENCE
        reach = _student(units, confidence) * math.sqrt(units / (units - 1))
        low, high = -reach, reach
        if units >= _FEWEST_RESAMPLED and error > _TINY * abs(saving):
            with np.errstate(all="ignore"):
                pivots = (saving - np.array(others)) / np.array(other_errors)
            tails = [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]
            low, high = np.nanquantile(pivots.clip(-_FARTHEST, _FARTHEST), tails)
        return float(saving + min(low, -reach) * error), float(saving + max(high, reach) * error)

    def mean(self, values: Floats, among: Bools | None = None) -> Interval | None:
        return self.saving(np.zeros(len(values)), [values], among)

    def _estimate(self, sums: Floats, counted: Floats) -> tuple[Floats, Floats]:
        """Return each resample's mean, and its standard error by linearising that ratio."""
        factors = self._totals[0] / self._totals
        tops, bottoms = self._times @ sums, self._times @ counted
        with np.errstate(all="ignore"):  # a resample may have none of the counted cases
            factors = factors / (factors * bottoms).sum(axis=1, keepdims=True)
            means = (factors * tops).sum(axis=1, keepdims=True)
            of_strata = (tops - means * bottoms) / self._totals
            slopes = np.hstack([factors, -means * factors, -of_strata * factors])
            residuals = slopes @ np.hstack([sums, counted, self._weights]).T
        residuals *= residuals
        return means[:, 0], np.sqrt(np.einsum("rb,rb->r", self._times, residuals))

    def _sums(self, values: Floats) -> Floats:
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
    costs, chances = assessment.costs, assessment.probabilities[rows]
    at = rows if len(costs) > 1 else 0
    actions = assessment.actions if actions is None else actions
    gaps = costs[at, baseline[rows]] - costs[at, actions[rows]]
    shares = assessment.shares[rows] / assessment.shares[rows].sum()
    deviations = (gaps - (chances * gaps).sum(axis=1, keepdims=True)) * shares[:, None]
    if not (unit := np.abs(deviations).max()):
        return interval
    variance, third = ((chances * (deviations / unit) ** power).sum() for power in (2, 3))
    if not abs(third) > _SKEWED * variance**1.5:
        return interval
    # Such a sum often falls short of its mean, but not by much (Cornish and Fisher).
    shortfall = max(Z - abs(third) / variance**1.5 * (Z**2 - 1) / 6, _LEAST_SHORTFALL)
    end = saved + math.copysign(shortfall * unit * math.sqrt(variance), third)
    return min(interval[0], end), max(interval[1], end)


def spent_within_limits(assessment: Assessment) -> Floats:
    """Return each case's cost, with what its use of a binding limit costs the other cases.

    The mean is the same. But a resample that has more cases to act on would have to turn some
    away, and with these costs it varies as if it did.
    """
    spent, choice = assessment.spent(assessment.actions), assessment.choice
    if not (binding := np.flatnonzero(choice.prices).tolist()):
        return spent
    problem, actions = assessment.problem, assessment.actions
    is_counted = assessment.is_counted[choice.actions != UNDECIDED]
    priced = problem.priced(np.array(choice.prices)).costs[:, is_counted]
    uses = np.array([np.broadcast_to(problem.uses[at], problem.costs.shape) for at in binding])
    uses, cases = uses[:, :, is_counted], np.arange(len(actions))
    own = uses[:, actions, cases]

    # What a unit of a limit is really worth shows in the cases that nearly went the other way.
    gaps = np.abs(priced - priced[actions, cases])
    gaps[(uses == own[:, None]).all(axis=0)] = np.inf
    rivals, gaps = gaps.argmin(axis=0), gaps.min(axis=0)
    moved = max(_FEWEST_RESAMPLED, min(np.count_nonzero(own, axis=1).max(), len(cases) // 4) // 2)
    near = np.flatnonzero(
        np.isfinite(gaps) & (gaps <= np.quantile(gaps, min(1, moved / len(gaps)), method="lower"))
    )
    roots = np.sqrt(assessment.shares[near])
    freed = (own[:, near] - uses[:, rivals[near], near]) * roots
    lost = (assessment.realised[rivals[near], near] - spent[near]) * roots
    worth = np.linalg.lstsq(freed.T, lost, rcond=None)[0]

    for row, at in enumerate(binding):
        if problem.limits[at].kind is LimitKind.RECALL:  # its room grows with the expected cases
            own[row] += problem.limits[at].room * uses[row].sum(axis=0)
    charges = worth @ own
    return np.asarray(spent + charges - charges @ assessment.shares)
