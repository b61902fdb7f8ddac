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
    """A loss as the analyst sees it: `offset + factor * loss`, which `spell` writes as text."""

    title: str
    loss: Loss
    spell: Callable[[float], str]
    factor: float = 1.0
    offset: float = 0.0

    @property
    def axis_title(self) -> str:
        """The title, with whether lower or higher is better."""
        return f"{self.title} ({'lower' if self.factor > 0 else 'higher'} is better)"

    def of(self, losses: dict[Loss, Any]) -> Any:
        """Pick this measure's loss, a number or an array, and convert it to the shown scale."""
        return self.offset + self.factor * losses[self.loss]


def measures_for(costs: CostTable) -> list[Measure]:
    """Return what a plot can show: the cost or profit, the accuracy and the forecast error."""
    money = f"{costs.accounting.word.capitalize()} per case"
    spell = partial(amount, unit=costs.unit)
    return [
        Measure(money, Loss.COST, spell, costs.accounting.sign),
        Measure("Accuracy in %", Loss.ERROR, partial(figure, spec=".1f"), -100, 100),
        Measure("Forecast error", Loss.BRIER, partial(figure, spec=".4f")),
    ]


class SizeAxis(Enum):
    """What the horizontal axis shows. Positions along it are base-10 logarithms."""

    LEAVES = "leaves", "Leaves"
    BYTES = "file size", "File size in kB"
    ALPHA = "alpha", "Alpha (0 is drawn at the left end)"

    def __init__(self, label: str, axis_title: str) -> None:
        self.label = label
        self.axis_title = axis_title

    def positions(self, explored: SizeCurve) -> Floats:
        """Return the position of each step of the path."""
        if self is SizeAxis.ALPHA:
            return alpha_positions(explored, explored.path.alphas)
        return np.log10(explored.path.leaves if self is SizeAxis.LEAVES else explored.bytes / 1000)

    def earlier_positions(self, earlier: EarlierPath) -> Floats:
        """Return the position of each step of an earlier run's path."""
        if self is SizeAxis.ALPHA:
            return _alpha_positions(np.array(earlier.alphas), np.array(earlier.alphas))
        return np.log10(
            earlier.leaves if self is SizeAxis.LEAVES else np.array(earlier.bytes) / 1000
        )

    def position(self, explored: SizeCurve, point: Point) -> float:
        """Return the position of one point.

        A point off the path has no single alpha, so it takes that of the step nearest in size.
        """
        if self is SizeAxis.ALPHA:
            return float(self.positions(explored)[explored.path.nearest_step(point.leaves)])
        return float(np.log10(point.leaves if self is SizeAxis.LEAVES else point.bytes / 1000))


def alpha_positions(explored: SizeCurve, alphas: Floats | float) -> Floats:
    """Return where these alphas lie on the alpha axis of the explored path."""
    return _alpha_positions(explored.path.alphas, alphas)


def _alpha_positions(path: Floats, alphas: Floats | float) -> Floats:
    """Return the logarithms of `alphas`, for an axis that spans the alphas in `path`.

    Zero and next to nothing have no place on a logarithmic axis, so they go just before its start.
    """
    least = path[path > LEAST_ALPHA].min(initial=1.0)
    return np.asarray(np.log10(np.where(alphas > 0, np.maximum(alphas, least / 1.5), least / 2)))
