"""The rule as it is applied, drawn over the spread of the chances."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy

from csdesk.engine.base.wording import percent
from csdesk.engine.evaluation.applied_rule import AppliedRule
from csdesk.engine.report.charts import bands_to_draw, label_actions
from csdesk.ui.theme import current_theme, series_colour, tint
from csdesk.ui.widgets.plot import Plot, pen

_HEADROOM = 1.35  # for the switches' labels
_NEAR_THE_EDGE = 0.85


class RulePlot(Plot):
    """A histogram of the cases' chances, over the bands in which each action is taken.

    Each band has its action's colour behind it, and so has each case in the bars.
    """

    def __init__(self) -> None:
        super().__init__("The rule over the spread of the chances")
        self.hideAxis("left")
        self.showGrid(x=False, y=False)
        self.getPlotItem().setContentsMargins(14, 4, 24, 2)
        self.setMinimumHeight(80)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)

    def draw(self, applied: AppliedRule, actions: Sequence[str]) -> None:
        """Replace the plot with this rule. `actions` are all the actions, in the costs' order."""
        self.clear_all()
        theme = current_theme()
        colours = {action: series_colour(row) for row, action in enumerate(actions)}
        spread = np.array(applied.spread)
        edges = np.linspace(0, 100 * applied.top, spread.shape[1] + 1)
        tallest = _HEADROOM * (spread.sum(axis=0).max() or 1)
        no_pen = pg.mkPen(None)

        for order, band in enumerate(bands_to_draw(applied)):
            ends = 100 * band.start, 100 * min(band.end, applied.top)
            backdrop = tint(colours[band.action], 0.13)
            self.addItem(pg.LinearRegionItem(ends, brush=backdrop, pen=no_pen, movable=False))
            if order:
                is_last = order == len(applied.bands) - 1
                anchor = (0, 0) if is_last and band.start < _NEAR_THE_EDGE * applied.top else (1, 0)
                switch = pg.InfiniteLine(ends[0], pen=pen(theme.text, style=Qt.PenStyle.DashLine))
                switch.setZValue(1)
                self.addItem(switch)
                figure = pg.TextItem(percent(band.start), theme.text, anchor=anchor)
                figure.setPos(ends[0], tallest)
                self.addItem(figure)
        for action, text in label_actions(applied).items():
            self.add_to_legend(text, colours[action])

        bottoms = spread.cumsum(axis=0) - spread
        for action, heights, bottom in zip(actions, spread, bottoms, strict=True):
            bars = {"x0": edges[:-1], "width": 0.9 * edges[1], "y0": bottom, "height": heights}
            self.addItem(pg.BarGraphItem(**bars, brush=colours[action], pen=no_pen))
        ticks = np.linspace(0, applied.top, 5)
        # The last bin also holds any cases above the top.
        labels = [
            percent(tick) + ("+" if tick == applied.top < 1 else "") for tick in ticks.tolist()
        ]
        self.getAxis("bottom").setTicks([list(zip(100 * ticks, labels, strict=True))])
        self.setRange(xRange=(0, edges[-1]), yRange=(0, tallest), padding=0)
