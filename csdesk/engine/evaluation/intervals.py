"""How far a saving, a share or a mean might be off."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats
from csdesk.engine.data.dataset import Cases
from csdesk.engine.evaluation.assessment import Assessment

CONFIDENCE = 0.95
_RESAMPLES = 1000
# Rows, or groups, are dealt at random into bundles, and those are resampled. That is as valid, and
# the time does not grow with the table.
_MOST_BUNDLES = 400

Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)

Interval = tuple[float, float]


@dataclass(frozen=True)
class Share:
    """A weighted share of some cases, with Wilson's interval."""

    value: float
    low: float
    high: float


def share_of(is_part: Bools, weights: Floats) -> Share | None:
    """None for no cases."""
    if not weights.any():
        return None
    value = min(1.0, float(weights[is_part].sum() / weights.sum()))
    spread = Z**2 / effective_rows(weights)
    middle = (value + spread / 2) / (1 + spread)
    reach = math.sqrt(spread * value * (1 - value) + spread**2 / 4) / (1 + spread)
    return Share(value, max(0.0, min(value, middle - reach)), min(1.0, max(value, middle + reach)))


def effective_rows(weights: Floats) -> float:
    """So many unweighted rows would say as much (Kish)."""
    return float(weights.sum() ** 2 / ((weights**2).sum() or 1))


def mean_and_error(values: Floats, cases: Cases) -> tuple[float, float]:
    """The weighted mean and its standard error. The rows of one group err together."""
    shares = cases.weights / cases.weights.sum()
    mean = float(np.einsum("n,n->", values, shares))
    return mean, float(np.linalg.norm(np.bincount(cases.sampling_units, shares * (values - mean))))


class Bootstrap:
    def __init__(self, assessment: Assessment) -> None:
        cases, self._shares = assessment.cases, assessment.shares
        random = np.random.default_rng(0)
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
        self._times = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape) * 1.0
        weights = self._sums(self._shares)
        totals = np.einsum("rb,bs->rs", self._times, weights)
        self._usable = (totals > 0).all(axis=1)
        self._factors = weights.sum(axis=0) / totals[self._usable]

    def saving(
        self, spent: Floats, baselines: Iterable[Floats], among: Bools | None = None
    ) -> Interval | None:
        """The interval of the saving per case, against the cheapest baseline of each resample."""
        if self._bundles < 2 or not self._usable.any():
            return None
        counted = 1.0 if among is None else among
        savings = np.min([self._means((each - spent) * counted) for each in baselines], axis=0)
        if among is not None:
            shares = self._means(among.astype(np.float64))
            savings = savings[shares > 0] / shares[shares > 0]
        low, high = np.quantile(savings, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
        return float(low), float(high)

    def mean(self, values: Floats, among: Bools | None = None) -> Interval | None:
        return self.saving(np.zeros(len(values)), [values], among)

    def _means(self, values: Floats) -> Floats:
        sums = np.einsum("rb,bs->rs", self._times, self._sums(values * self._shares))
        return np.asarray((sums[self._usable] * self._factors).sum(axis=1))

    def _sums(self, values: Floats) -> Floats:
        sums = np.bincount(self._cells, values, self._bundles * self._strata)
        return np.asarray(sums.reshape(self._bundles, self._strata), dtype=np.float64)
