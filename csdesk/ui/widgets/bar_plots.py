"""Plots with a horizontal bar for each of a few names, the first on top."""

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

_TALLEST_ROW = 110  # pixels, so that a lone bar does not fill the page
_SCALE_HEIGHT = 80  # pixels
_THICKNESS = 0.55


class _RowsPlot(Plot):
    """A plot with a row for each name. Unless it `fills_its_place`, its rows limit its height."""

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
        """Label the rows on the "left" or the "right", and fit the plot's height to them."""
        metrics = self.fontMetrics()
        axis = self.getAxis(side)
        wrapped = [self._wrap(name) for name in names]
        self.showAxis(side)
        axis.setGrid(False)
        axis.setStyle(tickLength=0, tickTextOffset=8)
        axis.setPen(pg.mkPen(None))
        axis.setTextPen(current_theme().text)
        axis.setTicks([[(row, "\n".join(lines)) for row, lines in enumerate(wrapped)]])
        widths = (metrics.horizontalAdvance(line) for lines in wrapped for line in lines)
        axis.setWidth(14 + max(widths, default=0))
        self.setYRange(-0.6, len(names) - 0.4, padding=0)
        if not self.fills_its_place:
            self.setMaximumHeight(_SCALE_HEIGHT + _TALLEST_ROW * len(names))

    def add_bars(self, starts: Floats | float, ends: Floats, **colours: object) -> None:
        """Add a bar to each row, from its start to its end. `colours` is a brush or brushes."""
        low = np.minimum(starts, ends)
        high = np.maximum(starts, ends)
        rows = np.arange(len(ends))
        self.addItem(
            pg.BarGraphItem(
                x0=low, x1=high, y=rows, height=_THICKNESS, pen=pg.mkPen(None), **colours
            )
        )

    def _wrap(self, name: str) -> list[str]:
        """Break a name into one line or two, cut short in the middle if those are not enough."""
        metrics = self.fontMetrics()
        words = name.split()
        room = max(self._longest_name, self.width() // 3)
        fitting = len(words)
        while fitting > 1 and metrics.horizontalAdvance(" ".join(words[:fitting])) > room:
            fitting -= 1
        lines = filter(None, map(" ".join, (words[:fitting], words[fitting:])))
        return [metrics.elidedText(line, Qt.TextElideMode.ElideMiddle, room) for line in lines]


class BarPlot(_RowsPlot):
    """Each bar has its name on the left, and on the right its value in words."""

    bars: Sequence[Bar] = ()

    def draw(self, bars: Sequence[Bar], bottom: str = "", negative: str | None = None) -> None:
        """Replace the plot with these bars.

        `bottom` is the title of the scale, which is hidden without one. A main bar below 0 has the
        colour `negative`, or by default that of an error.
        """
        self.clear_all()
        self.bars = bars
        theme = current_theme()
        self.showAxis("bottom", bool(bottom and bars))
        if not bars:
            return

        def colour_of(bar: Bar) -> QColor:
            colour = theme.accent if bar.value >= 0 else negative or theme.error
            # Pale enough for an interval to show on it.
            return (
                tint(colour, 0.6 if bar.interval else 1) if bar.is_main else tint(theme.muted, 0.4)
            )

        self.add_bars(
            0.0, np.array([bar.value for bar in bars]), brushes=list(map(colour_of, bars))
        )
        self.addItem(pg.InfiniteLine(0, 90, pen(theme.muted)), ignoreBounds=True)
        extent = [0.0, *(bar.value for bar in bars)]
        for row, bar in enumerate(bars):
            if bar.interval:
                low, high = bar.interval
                origin = {"x": np.array([0.0]), "y": np.array([row])}
                self.addItem(
                    pg.ErrorBarItem(
                        **origin, left=-low, right=high, beam=0.2, pen=pen(theme.text, 1.5)
                    )
                )
                extent += bar.interval
        # If every bar is 0, the scale runs to 1 so that it still has a width.
        right = max(extent) or (0.0 if min(extent) else 1.0)
        self.setXRange(min(extent), right, padding=0.03)
        if any(bar.text for bar in bars):
            self.name_rows("right", [bar.text for bar in bars])
        self.name_rows("left", [bar.name for bar in bars])
        self.setLabel("bottom", html.escape(bottom))
        self.showAxis("bottom", bool(bottom))


class SwingPlot(_RowsPlot):
    """Bars that show how far a change of each figure moves a result from its stated value."""

    chosen = Signal(int)  # the position of a bar that was clicked

    def __init__(self) -> None:
        super().__init__("How far each figure moves the saving")
        self._row_count = 0
        self.scene().sigMouseClicked.connect(self._click)

    def draw(
        self, names: Sequence[str], stated: float, ends: Mapping[str, Floats], bottom: str
    ) -> None:
        """Draw a row for each name, with bars that start at the `stated` result.

        `ends` gives, by the name of a change, the result in each row. `bottom` is the scale's
        title.
        """
        self._row_count = len(names)
        for series, (change, results) in enumerate(ends.items()):
            self.add_bars(stated, results, brush=series_colour(series))
            self.add_to_legend(change, series_colour(series))
        self.add_line(stated, 90, "as stated", current_theme().muted)
        self.name_rows("left", names)
        self.setLabel("bottom", html.escape(bottom))

    def _click(self, event: Any) -> None:
        row = round(self.getViewBox().mapSceneToView(event.scenePos()).y())
        if 0 <= row < self._row_count:
            self.chosen.emit(row)
