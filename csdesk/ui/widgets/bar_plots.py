"""Plots with a level bar for each of a few names, the first on top."""

import html
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor

from csdesk.engine.base.arrays import Floats
from csdesk.engine.report.charts import Bar
from csdesk.ui.theme import current_theme, series_colour, tint
from csdesk.ui.widgets.plot import Plot, pen

_TALLEST_ROW, _SCALE_HEIGHT = 110, 80  # pixels, so that a lone bar does not fill the page
_THICKNESS = 0.55


class _RowsPlot(Plot):
    fills_its_place = False

    def __init__(self, name: str, longest_name: int = 260) -> None:
        super().__init__(name)
        self._longest_name = longest_name  # pixels
        self.invertY()
        self.showGrid(x=True, y=False, alpha=0.12)
        self.clear_all()

    def clear_all(self) -> None:
        super().clear_all()
        for side in ("left", "right"):
            self.hideAxis(side)

    def name_rows(self, side: str, names: Sequence[str]) -> None:
        metrics, axis = self.fontMetrics(), self.getAxis(side)
        lines = [self._wrap(each) for each in names]
        self.showAxis(side)
        axis.setGrid(False)
        axis.setStyle(tickLength=0, tickTextOffset=8)
        axis.setPen(pg.mkPen(None))
        axis.setTextPen(current_theme().text)
        axis.setTicks([[(at, "\n".join(each)) for at, each in enumerate(lines)]])
        widths = (metrics.horizontalAdvance(line) for each in lines for line in each)
        axis.setWidth(14 + max(widths, default=0))
        self.setYRange(-0.6, len(names) - 0.4, padding=0)
        if not self.fills_its_place:
            self.setMaximumHeight(_SCALE_HEIGHT + _TALLEST_ROW * len(names))

    def add_bars(self, starts: Floats | float, ends: Floats, **colours: object) -> None:
        low, high, rows = np.minimum(starts, ends), np.maximum(starts, ends), np.arange(len(ends))
        self.addItem(
            pg.BarGraphItem(
                x0=low, x1=high, y=rows, height=_THICKNESS, pen=pg.mkPen(None), **colours
            )
        )

    def _wrap(self, name: str) -> list[str]:
        """On one line or two, and cut short in the middle if those are not enough."""
        metrics, words = self.fontMetrics(), name.split()
        room = max(self._longest_name, self.width() // 3)
        fitting = len(words)
        while fitting > 1 and metrics.horizontalAdvance(" ".join(words[:fitting])) > room:
            fitting -= 1
        lines = filter(None, map(" ".join, (words[:fitting], words[fitting:])))
        return [metrics.elidedText(each, Qt.TextElideMode.ElideMiddle, room) for each in lines]


class BarPlot(_RowsPlot):
    """Each bar has its name on the left, and on the right its value in words."""

    bars: Sequence[Bar] = ()

    def draw(self, bars: Sequence[Bar], bottom: str = "", negative: str | None = None) -> None:
        """With no title for it there is no scale. A main bar below 0 has the colour of an error."""
        self.clear_all()
        self.bars, theme = bars, current_theme()
        self.showAxis("bottom", bool(bottom and bars))
        if not bars:
            return

        def colour_of(bar: Bar) -> QColor:
            own = theme.accent if bar.value >= 0 else negative or theme.error
            # Pale enough for an interval to show on it.
            return tint(own, 0.6 if bar.interval else 1) if bar.is_main else tint(theme.muted, 0.4)

        self.add_bars(
            0.0, np.array([each.value for each in bars]), brushes=list(map(colour_of, bars))
        )
        self.addItem(pg.InfiniteLine(0, 90, pen(theme.muted)), ignoreBounds=True)
        reach = [0.0, *(each.value for each in bars)]
        for at, bar in enumerate(bars):
            if bar.interval:
                (low, high), place = bar.interval, {"x": np.array([0.0]), "y": np.array([at])}
                self.addItem(
                    pg.ErrorBarItem(
                        **place, left=-low, right=high, beam=0.2, pen=pen(theme.text, 1.5)
                    )
                )
                reach += bar.interval
        self.setXRange(min(reach), max(reach) or float(not min(reach)), padding=0.03)
        if any(each.text for each in bars):
            self.name_rows("right", [each.text for each in bars])
        self.name_rows("left", [each.name for each in bars])
        self.setLabel("bottom", html.escape(bottom))
        self.showAxis("bottom", bool(bottom))


class SwingPlot(_RowsPlot):
    """How far each figure moves a result."""

    chosen = Signal(int)  # the position of a bar that was clicked

    def __init__(self) -> None:
        super().__init__("How far each figure moves the saving")
        self._bars = 0
        self.scene().sigMouseClicked.connect(self._click)

    def draw(
        self, names: Sequence[str], stated: float, ends: Mapping[str, Floats], bottom: str
    ) -> None:
        """`ends` has each bar's end, by the name of the change."""
        self._bars = len(names)
        for at, (change, own) in enumerate(ends.items()):
            self.add_bars(stated, own, brush=series_colour(at))
            self.add_to_legend(change, series_colour(at))
        self.add_line(stated, 90, "as stated", current_theme().muted)
        self.name_rows("left", names)
        self.setLabel("bottom", html.escape(bottom))

    def _click(self, event: Any) -> None:
        at = round(self.getViewBox().mapSceneToView(event.scenePos()).y())
        if 0 <= at < self._bars:
            self.chosen.emit(at)
