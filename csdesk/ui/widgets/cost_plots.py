"""Pictures of what a cost table implies. Chances are drawn in per cent."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPolygonF
from PySide6.QtWidgets import QGraphicsPolygonItem

from csdesk.engine.base.wording import percent, quote
from csdesk.engine.costs.amounts import AmountFit
from csdesk.engine.costs.implications import Implications, SwitchCurves, SwitchHistogram
from csdesk.ui.theme import current_theme, series_colour, tint
from csdesk.ui.widgets.plot import Plot, pen

_TRIANGLE = np.array([[0.0, 0.0], [1.0, 0.0], [0.5, 0.866]])
_CORNER_ANCHORS = ((0.5, 0), (0.5, 0), (0.5, 1))
_SPAN_FOR_LOG_AXIS = 100


class _ActionsPlot(Plot):
    """A plot in which each action keeps its colour from one picture to the next."""

    def begin(self, implied: Implications) -> dict[str, str]:
        """Clear the plot, and return each action's colour by its name."""
        self.clear_all()
        return {name: series_colour(row) for row, name in enumerate(implied.rule.table.actions)}


class ExpectedCostPlot(_ActionsPlot):
    """Each action's expected cost against the chance, drawn heavily where it is the best."""

    def __init__(self) -> None:
        super().__init__("Expected cost against probability")

    def draw(self, implied: Implications) -> None:
        table = implied.rule.table
        theme = current_theme()
        colours = self.begin(implied)
        positive = table.outcomes.index(implied.positive)
        ends = table.accounting.sign * implied.typical[:, [1 - positive, positive]]
        for action, line in zip(table.actions, ends, strict=True):
            self.plot([0, 100], line, pen=pen(colours[action]), antialias=True)
            self.add_to_legend(action, colours[action])
        for order, band in enumerate(implied.bands):
            span = np.array([band.start, band.end])
            line = np.interp(span, [0, 1], ends[table.actions.index(band.action)])
            self.plot(100 * span, line, pen=pen(colours[band.action], 4), antialias=True)
            if order:
                height = 0.92 - 0.1 * ((order - 1) % 3)  # so that close switches stay legible
                self.addItem(
                    pg.InfiniteLine(
                        100 * band.start,
                        pen=pg.mkPen(theme.muted, style=Qt.PenStyle.DashLine),
                        label=percent(band.start),
                        labelOpts={"color": theme.text, "position": height},
                    )
                )
        unit = f" ({table.unit})" if table.unit else ""
        self.title_axes(
            f"Chance of {quote(implied.positive)} in %", f"Expected {table.accounting.word}{unit}"
        )


class SwitchCurvePlot(_ActionsPlot):
    """The chance from which each action is chosen, against the column that the costs read."""

    def __init__(self) -> None:
        super().__init__("Switch point against a column")

    def draw(self, implied: Implications, curves: SwitchCurves) -> None:
        colours = self.begin(implied)
        values = curves.values
        above_zero = values[values > 0]
        is_wide = values[0] >= 0 and values[-1] > _SPAN_FOR_LOG_AXIS * above_zero[0]
        self.setLogMode(x=bool(is_wide))
        for action, switches in curves.switches.items():
            stroke = pen(colours[action], 2)
            self.plot(values, 100 * switches, pen=stroke, connect="finite", antialias=True)
            self.add_to_legend(f"{action} above this line", colours[action])
        self.title_axes(curves.column, f"Chance of {quote(implied.positive)} in %")


class SwitchHistogramPlot(_ActionsPlot):
    """How the chance from which each action is chosen is spread over the cases."""

    def __init__(self) -> None:
        super().__init__("Distribution of the switch point")

    def draw(self, implied: Implications, histogram: SwitchHistogram) -> None:
        colours = self.begin(implied)
        for action, shares in histogram.shares.items():
            colour = colours[action]
            self.plot(
                100 * histogram.edges,
                100 * shares,
                stepMode="center",
                fillLevel=0,
                pen=colour,
                brush=tint(colour, 0.4),
            )
            self.add_to_legend(f"switch to {action}", colour)
        self.title_axes(f"Chance of {quote(implied.positive)} at the switch, in %", "Rows in %")


class RegionsPlot(_ActionsPlot):
    """A triangle of the chances of three outcomes, coloured by the best action.

    Each corner is certainty of one outcome, and the middle is complete doubt.
    """

    def __init__(self) -> None:
        super().__init__("Where each action is best")
        self.hideAxis("left")
        self.hideAxis("bottom")
        self.setAspectLocked()

    def draw(self, implied: Implications) -> None:
        colours = self.begin(implied)
        theme = current_theme()
        for action, corners in implied.regions.items():
            region = QGraphicsPolygonItem(
                QPolygonF([QPointF(*point) for point in corners @ _TRIANGLE])
            )
            region.setBrush(tint(colours[action], 0.6))
            region.setPen(pg.mkPen(theme.panel))
            self.addItem(region)
            self.add_to_legend(action, colours[action])
        outcomes = implied.rule.table.outcomes
        for outcome, corner, anchor in zip(outcomes, _TRIANGLE, _CORNER_ANCHORS, strict=True):
            text = pg.TextItem(f"surely {quote(outcome)}", theme.text, anchor=anchor)
            text.setPos(*corner)
            self.addItem(text)
        self.setRange(xRange=(0, 1), yRange=(-0.12, 1))


class AmountsPlot(Plot):
    """The mean real amount against the mean estimate, for bands of similar cases."""

    def __init__(self) -> None:
        super().__init__("Estimated against real amounts")

    def draw(self, fits: Sequence[AmountFit]) -> None:
        self.clear_all()
        means = [mean for fit in fits for mean in (*fit.estimated_by_band, *fit.real_by_band)]
        ends = np.array([min(means), max(means)])
        for series, fit in enumerate(fits):
            name = f"{fit.amount.column} when {quote(fit.amount.outcome)}, similar cases"
            bands = np.array(fit.estimated_by_band), np.array(fit.real_by_band)
            self.add_points(*bands, name, series_colour(series))
        self.add_curve(ends, ends, "as estimated", current_theme().muted)
        self.title_axes("Estimated amount", "Real amount")
