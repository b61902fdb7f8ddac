"""How the chance of a class moves with one feature while the others stay (partial dependence)."""

from dataclasses import dataclass

import numpy as np

from csdesk.engine.base.arrays import Floats
from csdesk.engine.base.runner import Runner
from csdesk.engine.data.dataset import Cases
from csdesk.engine.data.encoding import Feature
from csdesk.engine.model.model import Model

_MOST_CASES = 400
_MOST_POINTS = 40
_MOST_LEVELS = 10
_TAIL = 0.01  # of the values at each end, which would squeeze the rest of a plot


@dataclass(frozen=True, eq=False)
class PartialDependence:
    """The chances of some training cases if all of them had each value in turn."""

    feature: Feature
    values: Floats
    mean: Floats
    low: Floats  # a tenth of the cases lie below this, and a tenth above `high`
    high: Floats
    shares: Floats  # of the training cases that are nearest to each value
    if_missing: float | None  # the mean, if some training case lacks a value


def trace_effect(
    model: Model, train: Cases, position: int, outcome: int, runner: Runner
) -> PartialDependence:
    """Work out the chance of `outcome` as the feature at `position` runs through its values."""
    feature = model.predictor.features[position]
    column = train.matrix[:, position]
    policy = model.policy
    known = column[~np.isnan(column)]
    values, shares = _values_to_try(feature, known)
    weights = (policy.population.reweight(train) if policy.population else train).weights
    drawn = np.random.default_rng(0).choice(len(weights), _MOST_CASES, p=weights / weights.sum())

    def chances_at(value: float) -> Floats:
        matrix = train.matrix[drawn]
        matrix[:, position] = value
        return policy.adjust(model.predictor.predict(matrix, runner.quietly()))[:, outcome]

    chances = np.array(list(runner.map("Varying the column", chances_at, [*values, np.nan])))
    low, high = np.quantile(chances[:-1], [0.1, 0.9], axis=1) if len(values) else (values, values)
    if_missing = float(chances[-1].mean()) if len(known) < len(column) else None
    return PartialDependence(
        feature=feature,
        values=values,
        mean=chances[:-1].mean(axis=1),
        low=low,
        high=high,
        shares=shares,
        if_missing=if_missing,
    )


def _values_to_try(feature: Feature, known: Floats) -> tuple[Floats, Floats]:
    """Return the values at which to try a feature, and the share of the known ones at each."""
    distinct, counts = np.unique(known, return_counts=True)
    if feature.levels or not len(known):
        commonest = np.argsort(-counts, kind="stable")[:_MOST_LEVELS]
        return distinct[commonest], counts[commonest] / max(len(known), 1)
    least, most = np.quantile(known, [_TAIL, 1 - _TAIL], method="nearest")
    values = distinct[(distinct >= least) & (distinct <= most)] if least < most else distinct
    if len(values) > _MOST_POINTS:
        values = np.linspace(values[0], values[-1], _MOST_POINTS)
    nearest = np.searchsorted((values[1:] + values[:-1]) / 2, known)
    return values, np.bincount(nearest, minlength=len(values)) / len(known)
