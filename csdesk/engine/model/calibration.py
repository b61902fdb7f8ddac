"""Correcting a forest's probabilities, from rows whose predictions did not learn from them."""

from dataclasses import dataclass
from enum import StrEnum
from typing import ClassVar

import numpy as np

from csdesk.engine.base.arrays import Floats, Ints
from csdesk.engine.base.optimising import minimise
from csdesk.engine.data.dataset import Cases
from csdesk.engine.forest.predict import softmax

_FLOORS = np.log(1e-5), 0.0  # the bounds on the logarithm of a sigmoid's floor
_FIRST_FLOOR = np.log(0.02)
_STEPS = 60
_TOLERANCE = 1e-7


class Calibrate(StrEnum):
    """The method of calibration that the user asks for."""

    AUTO = "auto"
    NONE = "none"
    SIGMOID = "sigmoid"
    ISOTONIC = "isotonic"

    def resolved(self, is_needed: bool) -> "Calibrate":
        """Return the method to fit. AUTO is a sigmoid if `is_needed`, and otherwise none."""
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
    """A rising line through knots for each class, whose results are scaled to add up to 1.

    With two classes, only the second has a line.
    """

    method: ClassVar = "isotonic"
    inputs: tuple[tuple[float, ...], ...]
    outputs: tuple[tuple[float, ...], ...]

    def apply(self, probabilities: Floats) -> Floats:
        columns = zip(probabilities.T[-len(self.inputs) :], self.inputs, self.outputs, strict=True)
        mapped = np.column_stack(
            [np.interp(chances, inputs, outputs) for chances, inputs, outputs in columns]
        )
        if len(self.inputs) == 1:
            return np.hstack([1 - mapped, mapped])
        mapped = np.where(mapped.any(axis=1, keepdims=True), mapped, probabilities)
        return np.asarray(mapped / mapped.sum(axis=1, keepdims=True))


Calibration = Sigmoid | Isotonic | None


def calibrated(probabilities: Floats, calibration: Calibration) -> Floats:
    """Return the probabilities as the calibration corrects them. A row that has none stays NaN."""
    if calibration is None:
        return probabilities
    return np.where(np.isnan(probabilities), np.nan, calibration.apply(probabilities))


def fit_calibration(method: Calibrate, probabilities: Floats, cases: Cases) -> Calibration:
    """Fit a calibration to the rows that have probabilities.

    It is None if the method is NONE, or if those rows have fewer than two classes.
    """
    known = ~np.isnan(probabilities[:, 0])
    outcomes = cases.outcomes[known]
    weights = cases.weights[known]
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
    targets = weights * np.where(happened, 1 - doubt, doubt * _shares_of_doubt(outcomes, classes))

    def objective(parameters: Floats) -> tuple[float, Floats]:
        """Return the loss and its gradient.

        The logarithms are scaled to run from 0 to 1, which keeps the rise apart from the floor.
        """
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


def _shares_of_doubt(outcomes: Ints, classes: int) -> Floats:
    """Return each class's share of a row's doubt, by how common it is: classes by rows.

    The entry for a row's true class has no meaning.
    """
    counts = np.bincount(outcomes, minlength=classes)
    return np.asarray(counts[:, None] / (len(outcomes) - counts[outcomes]))


def _fit_isotonic(probabilities: Floats, outcomes: Ints, weights: Floats) -> Isotonic:
    from sklearn.isotonic import IsotonicRegression  # slow to import

    classes = probabilities.shape[1]
    # Between knots that are a rounding error apart, engines would disagree.
    probabilities = probabilities.round(6)
    lines = [
        IsotonicRegression(y_min=0, y_max=1).fit(
            probabilities[:, column], outcomes == column, weights
        )
        for column in ([1] if classes == 2 else range(classes))
    ]
    return Isotonic(
        tuple(tuple(line.X_thresholds_.tolist()) for line in lines),
        tuple(tuple(line.y_thresholds_.tolist()) for line in lines),
    )
