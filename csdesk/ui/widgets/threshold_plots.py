"""Plots over the probability of one outcome."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Signal

from csdesk.engine.analysis.reliability import ChanceBand
from csdesk.engine.analysis.thresholds import ThresholdStudy
from csdesk.engine.base.arrays import Floats
from csdesk.engine.base.wording import figure, percent
from csdesk.engine.costs.table import CostTable
from csdesk.ui.theme import current_theme, series_colour, tint
from csdesk.ui.widgets.plot import Plot

_POINTS_DRAWN = 400
_LEAST_CHANCE = 1e-5
_TICKS = (1e-5, 1e-4, 0.001, 0.01, 0.05, 0.2, 0.5, 0.8, 0.95, 0.99, 0.999, 0.9999)


class _ChancePlot(Plot):
    """A plot whose chances are placed by their log odds.

    That spreads out the small chances, where thresholds often lie.
    """

    def label_chances(self, side: str) -> None:
        """Label the "bottom" or the "left" axis with chances in per cent."""
        self.getAxis(side).setTicks(
            [[(_log_odds(chance), f"{figure(100 * chance, 'g')}%") for chance in _TICKS]]
        )

    def mark_p_star(self, study: ThresholdStudy) -> None:
        """Mark the costs' switch point, if any, and shade its range if it varies by case."""
        if study.p_star is None:
            return
        low, middle, high = study.p_star
        colour = current_theme().good
        name = f"{percent(middle)}, the switch point of the costs"
        if percent(low) != percent(high):
            ends = _log_odds(low), _log_odds(high)
            region = pg.LinearRegionItem(
                ends, brush=tint(colour), pen=pg.mkPen(None), movable=False
            )
            self.addItem(region, ignoreBounds=True)
            name = f"the switch point, by case: mostly {percent(low)} to {percent(high)}"
        self.add_line(_log_odds(middle), 90, name, colour)


class CostPlot(_ChancePlot):
    """The cost per case at each threshold, with a marker that the user drags to try one."""

    dragged = Signal(float)  # the chance under the marker

    def __init__(self) -> None:
        super().__init__("Cost against threshold")
        self.label_chances("bottom")
        self.marker = self.make_marker()
        self.marker.sigDragged.connect(
            lambda: self.dragged.emit(1 / (1 + np.exp(-self.marker.value())))
        )

    def draw(self, study: ThresholdStudy, costs: CostTable, outcome: str) -> None:
        """Add the study's curve and lines to the plot, without clearing it."""
        sweep = study.sweep
        theme = current_theme()
        sign = costs.accounting.sign
        marked = [sweep.lowest[0], sweep.lowest[-2], 0.5, *(study.p_star or ())]
        positions = np.linspace(
            _log_odds(min(marked)) - 0.3, _log_odds(max(marked)) + 0.3, _POINTS_DRAWN
        )
        values = sweep.costs[np.searchsorted(sweep.lowest, 1 / (1 + np.exp(-positions)))]
        self.add_curve(positions, sign * values, "one threshold for all", theme.accent)
        self.add_line(sign * study.cost, 0, "these decisions", theme.muted)
        self.mark_p_star(study)
        if study.empirical is not None:
            name = f"{percent(study.empirical)}, the best on training rows"
            self.add_line(_log_odds(study.empirical), 90, name, series_colour(3))
        self.marker.setBounds(positions[[0, -1]])
        self.addItem(self.marker, ignoreBounds=True)
        self.title_axes(
            f"Threshold on the chance of {outcome}",
            f"{costs.accounting.word.capitalize()} per case",
        )
        # Treating everyone alike can cost so much that it would flatten the part that matters.
        least = min(values.min(), study.cost)
        rival = max(values[[0, -1]].min(), study.cost)
        ceiling = least + 3 * (rival - least) if rival > least else np.inf
        top = min(max(values.max(), rival), ceiling)
        self.setRange(xRange=positions[[0, -1]], yRange=sorted((sign * least, sign * top)))

    def show_threshold(self, threshold: float) -> None:
        """Move the marker to this chance, unless it is being dragged."""
        if not self.marker.moving:
            self.marker.setValue(_log_odds(threshold))


class ReliabilityPlot(_ChancePlot):
    """How often an outcome happened against its predicted chance, for bands of similar cases."""

    def __init__(self) -> None:
        super().__init__("Reliability")
        self.label_chances("bottom")
        self.label_chances("left")

    def draw(self, study: ThresholdStudy, outcome: str) -> None:
        """Add the study's bands and its switch point to the plot, without clearing it."""
        self.draw_bands(study.bands, outcome, study.near_p_star, study.p_star or ())
        self.mark_p_star(study)

    def draw_bands(
        self,
        usual: list[ChanceBand],
        outcome: str,
        nearest: ChanceBand | None = None,
        marks: Sequence[float] = (),
    ) -> None:
        """Add the `usual` bands, and the diagonal on which calibrated ones would lie.

        `nearest` is the band around the switch point. The diagonal also reaches the chances in
        `marks`.
        """
        theme = current_theme()
        marked = [*(band.predicted for band in usual), *marks]
        ends = np.array([_log_odds(min(marked)) - 1, _log_odds(max(marked)) + 1])
        self.add_curve(ends, ends, "as promised", theme.muted)
        bands = [*usual, nearest] if nearest else usual
        bounds = [bound for band in bands for bound in (band.low, band.high)]
        extent = [*ends, *(_log_odds(bound) for bound in bounds if 1e-9 < bound < 1 - 1e-9)]
        edges = np.array([min(extent) - 0.5, max(extent) + 0.5])
        self._add_bands(usual, edges, "similar cases, with a 95% interval", theme.accent)
        if nearest:
            self._add_bands([nearest], edges, "those nearest to the switch point", theme.warning)
        self.title_axes(f"Predicted chance of {outcome}", "How often it happened")

    def _add_bands(self, bands: list[ChanceBand], edges: Floats, name: str, colour: str) -> None:
        """Draw each band as a point with its interval, kept within the two `edges`.

        Never and always have no log odds, and so are drawn at the edges.
        """
        chances = np.array(bands).T[1:]  # every field of a band but its number of cases
        predicted, observed, low, high = np.clip(np.vectorize(_log_odds)(chances), *edges)
        self.addItem(
            pg.ErrorBarItem(
                x=predicted,
                y=observed,
                top=high - observed,
                bottom=observed - low,
                pen=pg.mkPen(colour),
            )
        )
        self.add_points(predicted, observed, name, colour)


class RankingPlot(Plot):
    """One share of the cases against another as the threshold moves, as in a ROC curve."""

    def draw(
        self, x: Floats, y: Floats, point: tuple[float, float], bottom: str, left: str
    ) -> None:
        """Add the curve of the shares `x` and `y`, which fall from 1 to 0 as the threshold rises.

        `point` is where the actual decisions lie. `bottom` and `left` are the axes' titles.
        """
        theme = current_theme()
        diagonal = np.array([0.0, 100.0])
        # Only some points are drawn, spaced evenly along the curve.
        spaced = np.searchsorted(-(x + y), -np.linspace(0, 2, _POINTS_DRAWN))
        drawn = np.unique(spaced.clip(0, len(y) - 1))
        self.add_curve(100 * x[drawn], 100 * y[drawn], "at each threshold", theme.accent)
        self.add_curve(diagonal, diagonal, "by chance", theme.muted)
        self.add_points(
            np.array([100 * point[0]]), np.array([100 * point[1]]), "these decisions", theme.text
        )
        self.title_axes(bottom, left)


def _log_odds(chance: float) -> float:
    """Return the log odds of a chance, which is first kept a little away from 0 and 1."""
    chance = min(max(chance, _LEAST_CHANCE), 1 - _LEAST_CHANCE)
    return float(np.log(chance / (1 - chance)))
