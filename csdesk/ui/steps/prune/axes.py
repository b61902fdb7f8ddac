"""What the plots of the Prune step can show, and against what."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import partial
from typing import Any

import numpy as np

from csdesk.engine.base.arrays import Floats
from csdesk.engine.base.wording import amount, figure
from csdesk.engine.costs.table import CostTable
from csdesk.engine.pruning.alphas import LEAST_ALPHA
from csdesk.engine.pruning.losses import Loss
from csdesk.engine.selection.size_curve import EarlierPath, Point, SizeCurve

PANEL_WIDTH = 330
LOSS_NAMES = {Loss.BRIER: "forecast error", Loss.ERROR: "accuracy", Loss.COST: "cost"}


@dataclass(frozen=True)
class Measure:
    """A loss as the analyst knows it."""

    title: str
    loss: Loss
    spell: Callable[[float], str]
    factor: float = 1.0
    offset: float = 0.0

    @property
    def axis_title(self) -> str:
        return f"{self.title} ({'lower' if self.factor > 0 else 'higher'} is better)"

    def of(self, losses: dict[Loss, Any]) -> Any:
        return self.offset + self.factor * losses[self.loss]


def measures_for(costs: CostTable) -> list[Measure]:
    money, spell = (
        f"{costs.accounting.word.capitalize()} per case",
        partial(amount, unit=costs.unit),
    )
    return [
        Measure(money, Loss.COST, spell, costs.accounting.sign),
        Measure("Accuracy in %", Loss.ERROR, partial(figure, spec=".1f"), -100, 100),
        Measure("Forecast error", Loss.BRIER, partial(figure, spec=".4f")),
    ]


class Scale(Enum):
    """Positions are logarithms."""

    LEAVES = "leaves", "Leaves"
    BYTES = "file size", "File size in kB"
    ALPHA = "alpha", "Alpha (0 is drawn at the left end)"

    def __init__(self, label: str, axis_title: str) -> None:
        self.label, self.axis_title = label, axis_title

    def positions(self, explored: SizeCurve) -> Floats:
        if self is Scale.ALPHA:
            return alpha_positions(explored, explored.path.alphas)
        return np.log10(explored.path.leaves if self is Scale.LEAVES else explored.bytes / 1000)

    def earlier_positions(self, earlier: EarlierPath) -> Floats:
        if self is Scale.ALPHA:
            return _alpha_positions(np.array(earlier.alphas), np.array(earlier.alphas))
        return np.log10(earlier.leaves if self is Scale.LEAVES else np.array(earlier.bytes) / 1000)

    def position(self, explored: SizeCurve, point: Point) -> float:
        """A point that is not on the path has no one alpha, and is put with those of its size."""
        if self is Scale.ALPHA:
            return float(self.positions(explored)[explored.path.nearest_step(point.leaves)])
        return float(np.log10(point.leaves if self is Scale.LEAVES else point.bytes / 1000))


def alpha_positions(explored: SizeCurve, alphas: Floats | float) -> Floats:
    return _alpha_positions(explored.path.alphas, alphas)


def _alpha_positions(path: Floats, alphas: Floats | float) -> Floats:
    """Zero and next to nothing have no place on a logarithmic axis, so they go just before it."""
    least = path[path > LEAST_ALPHA].min(initial=1.0)
    return np.asarray(np.log10(np.where(alphas > 0, np.maximum(alphas, least / 1.5), least / 2)))
