"""Correcting a forest's probabilities, from rows whose predictions did not learn from them."""

from dataclasses import dataclass
from enum import StrEnum
from typing import ClassVar

import numpy as np

from csdesk.engine.base.arrays import Floats, Ints
from csdesk.engine.base.optimising import minimise
from csdesk.engine.data.dataset import Cases
from csdesk.engine.forest.predict import softmax

_FLOORS = np.log(1e-5), 0.0
_FIRST_FLOOR = np.log(0.02)
_STEPS = 60
_TOLERANCE = 1e-7


class Calibrate(StrEnum):
    AUTO = "auto"
    NONE = "none"
    SIGMOID = "sigmoid"
    ISOTONIC = "isotonic"

    def resolved(self, is_needed: bool) -> "Calibrate":
        """The method to fit. AUTO is a sigmoid where calibration is needed, and none elsewhere."""
        if self is not Calibrate.AUTO:
            return self
        return Calibrate.SIGMOID if is_needed else Calibrate.NONE


@dataclass(frozen=True)
class Sigmoid:
    """The softmax of `slope * log(p + floor) + offset`.

    For two classes it spans Platt's sigmoid of p, with a high floor, and that of p's log odds.
    """

    method: ClassVar = "sigmoid"
    slope: float
    floor: float
    offsets: tuple[float, ...]

    def apply(self, probabilities: Floats) -> Floats:
        return softmax(self.slope * np.log(probabilities + self.floor) + self.offsets)


@dataclass(frozen=True)
class Isotonic:
    """A rising line through knots for each class, then scaled to add up to 1.

    Two classes need only the second's.
    """

    method: ClassVar = "isotonic"
    inputs: tuple[tuple[float, ...], ...]
    outputs: tuple[tuple[float, ...], ...]

    def apply(self, probabilities: Floats) -> Floats:
        columns = zip(probabilities.T[-len(self.inputs) :], self.inputs, self.outputs, strict=True)
        mapped = np.column_stack([np.interp(*each) for each in columns])
        if len(self.inputs) == 1:
            return np.hstack([1 - mapped, mapped])
        mapped = np.where(mapped.any(axis=1, keepdims=True), mapped, probabilities)
        return np.asarray(mapped / mapped.sum(axis=1, keepdims=True))


Calibration = Sigmoid | Isotonic | None


def calibrated(probabilities: Floats, calibration: Calibration) -> Floats:
    """The corrected probabilities. A row that has none stays NaN."""
    if calibration is None:
        return probabilities
    return np.where(np.isnan(probabilities), np.nan, calibration.apply(probabilities))


def fit_calibration(method: Calibrate, probabilities: Floats, cases: Cases) -> Calibration:
    """Fit to the rows that have probabilities. One class alone gives nothing to fit."""
    known = ~np.isnan(probabilities[:, 0])
    outcomes, weights = cases.outcomes[known], cases.weights[known]
    if method is Calibrate.NONE or len(np.unique(outcomes)) < 2:
        return None
    fit = _fit_isotonic if method is Calibrate.ISOTONIC else _fit_sigmoid
    return fit(probabilities[known], outcomes, weights / weights.sum())


def _fit_sigmoid(probabilities: Floats, outcomes: Ints, weights: Floats) -> Sigmoid:
    # Classes by rows, so that sums over few classes are quick.
    chances = np.ascontiguousarray(probabilities.T)
    classes = probabilities.shape[1]
    # Platt's targets, which keep the slope finite where the classes do not overlap.
    doubt = 1 / (np.bincount(outcomes)[outcomes] + 2)
    happened = np.arange(classes)[:, None] == outcomes
    targets = weights * np.where(happened, 1 - doubt, doubt * _blame(outcomes, classes))

    def objective(parameters: Floats) -> tuple[float, Floats]:
        """The loss and its gradient. Logarithms run from 0 to 1, to part rise from floor."""
        rise = parameters[0]
        floor = np.exp(parameters[1])
        offsets = parameters[2:]
        span = np.log1p(1 / floor)
        ratios = chances / floor
        scaled = np.log1p(ratios) / span
        scores = rise * scaled + offsets[:, None]
        scores -= scores.max(axis=0)
        odds = np.exp(scores)
        totals = odds.sum(axis=0)
        errors = odds * (weights / totals) - targets
        by_rise = (errors * scaled).sum()
        by_floor = rise / span * (by_rise / (1 + floor) - (errors * ratios / (1 + ratios)).sum())
        loss = (weights * np.log(totals)).sum() - (targets * scores).sum()
        return loss, np.concatenate([[by_rise, by_floor], errors.sum(axis=1)])

    start = np.concatenate([[-_FIRST_FLOOR, _FIRST_FLOOR], np.zeros(classes)])
    bounds = [(0, None), _FLOORS, *[(None, None)] * classes]
    rise, log_floor, *offsets = minimise(objective, start, _STEPS, _TOLERANCE, bounds).tolist()
    floor = float(np.exp(log_floor))
    return Sigmoid(rise / float(np.log1p(1 / floor)), floor, tuple(offsets))


def _blame(outcomes: Ints, classes: int) -> Floats:
    """Classes by rows: each other class's share of a row's doubt, by how common it is."""
    counts = np.bincount(outcomes, minlength=classes)
    return np.asarray(counts[:, None] / (len(outcomes) - counts[outcomes]))


def _fit_isotonic(probabilities: Floats, outcomes: Ints, weights: Floats) -> Isotonic:
    from sklearn.isotonic import IsotonicRegression  # slow to import

    # Between knots that are a rounding error apart, engines would disagree.
    classes = probabilities.shape[1]
    probabilities = probabilities.round(6)
    lines = [
        IsotonicRegression(y_min=0, y_max=1).fit(probabilities[:, each], outcomes == each, weights)
        for each in ([1] if classes == 2 else range(classes))
    ]
    return Isotonic(
        tuple(tuple(line.X_thresholds_.tolist()) for line in lines),
        tuple(tuple(line.y_thresholds_.tolist()) for line in lines),
    )
