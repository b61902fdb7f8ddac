"""The look that all plots share."""

import html
import math
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication
from PySide6.QtWidgets import QFrame

from csdesk.engine.base.arrays import Floats
from csdesk.engine.base.wording import amounts_to_step, figure, step_of
from csdesk.ui.theme import current_theme
from csdesk.ui.widgets.basics import label

_FEW_POINTS = 410
_LONG_ENTRY = 45
_OVERHANG = 24  # pixels by which a label may pass the end of its axis


def legend_entry(text: str, colour: str, glyph: str = "■") -> str:
    """As HTML."""
    words = html.escape(text).replace(" ", "&nbsp;" if len(text) < _LONG_ENTRY else " ")
    return f'<span style="color: {colour}">{glyph}</span>&nbsp;{words}'


def pen(colour: str | QColor, width: float = 1, **options: object) -> Any:
    """pyqtgraph counts its widths in the screen's own pixels, which can be very small."""
    return pg.mkPen(
        colour, width=width * QGuiApplication.primaryScreen().devicePixelRatio(), **options
    )


def curve(colour: str | QColor, width: float = 1, *points: Floats, **options: object) -> Any:
    """Drawn piece by piece, since one wide and noisy path would take seconds."""
    item = pg.PlotCurveItem(*points, pen=pen(colour, width), antialias=True, **options)
    item.setSegmentedLineMode("on")
    return item


class Plot(pg.PlotWidget):  # type: ignore[misc]
    def __init__(self, name: str) -> None:
        theme = current_theme()
        axes = {side: _Axis(side) for side in ("left", "bottom")}
        # The context menu offers an SVG exporter that fails on recent versions of Qt.
        super().__init__(background=theme.panel, enableMenu=False, axisItems=axes)
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.StyledPanel)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMouseEnabled(x=False, y=False)
        self.hideButtons()
        self.showGrid(x=True, y=True, alpha=0.12)
        self.getPlotItem().setContentsMargins(8, 14, 24, 8)
        for axis in axes.values():
            axis.enableAutoSIPrefix(False)  # else a cost of 0.4 is labelled 400
            axis.setPen(theme.muted)
            axis.setTextPen(theme.muted)
            axis.setStyle(maxTickLevel=1, hideOverlappingLabels=_OVERHANG)
        # A label wraps long names, where pyqtgraph's legend would push the plot out of its frame.
        self.legend = label()
        self.legend.setTextFormat(Qt.TextFormat.RichText)
        self._entries: list[str] = []

    def clear_all(self) -> None:
        self.getPlotItem().clear()
        self._entries = []
        self.legend.clear()

    def add_to_legend(self, text: str, colour: str, glyph: str = "■") -> None:
        self._entries.append(legend_entry(text, colour, glyph))
        self.legend.setText(" &nbsp; ".join(self._entries))

    def add_curve(self, across: Floats, up: Floats, name: str, colour: str) -> None:
        self.addItem(curve(colour, 2 if len(across) <= _FEW_POINTS else 1, across, up))
        self.add_to_legend(name, colour, "━")

    def add_points(self, across: Floats, up: Floats, name: str, colour: str) -> None:
        self.addItem(pg.ScatterPlotItem(across, up, size=9, pen=None, brush=colour))
        self.add_to_legend(name, colour, "●")

    def add_line(self, position: float, angle: int, name: str, colour: str) -> None:
        dashes = pen(colour, 1.5, style=Qt.PenStyle.DashLine)
        self.addItem(pg.InfiniteLine(position, angle, dashes), ignoreBounds=True)
        self.add_to_legend(name, colour, "╍")

    def make_marker(self) -> Any:
        """An upright line to drag."""
        colour = current_theme().warning
        marker = pg.InfiniteLine(movable=True, pen=pen(colour, 2), hoverPen=pen(colour, 4))
        marker.addMarker("<|>", position=0.96, size=14)
        marker.setCursor(Qt.CursorShape.SizeHorCursor)
        marker.setZValue(1)
        return marker

    def title_axes(self, bottom: str, left: str) -> None:
        self.setLabel("bottom", html.escape(bottom))
        self.setLabel("left", html.escape(left))


class _Axis(pg.AxisItem):  # type: ignore[misc]
    """In the user's notation. In log mode it reads 1,000, 3,000, 10,000, not in powers of ten."""

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if self.logMode:
            return [figure(10**value, ",.10g" if value >= 0 else "g") for value in values]
        if spacing >= 1e5 and any(abs(value) >= 1e6 for value in values):
            return list(map(amounts_to_step(step_of(spacing, 1)), values))
        decimals = max(0, math.ceil(-math.log10(spacing)))
        return [figure(value, f"z,.{decimals}f" if decimals < 7 else "g") for value in values]

    def logTickValues(self, low: float, high: float, *_: object) -> list[tuple[None, list[float]]]:
        span = high - low
        if span < 0.6:  # zoomed in so far that even steps read better
            gap = self.tickSpacing(10**low, 10**high, 300)[0][0]
            steps = range(math.ceil(10**low / gap), math.floor(10**high / gap) + 1)
            return [(None, [math.log10(step * gap) for step in steps])]
        multiples = (1,) if span > 3.5 else (1, 3) if span > 1.5 else (1, 2, 5)
        powers = range(math.floor(low), math.ceil(high) + 1, 1 + int(span // 9))
        ticks = (power + math.log10(multiple) for power in powers for multiple in multiples)
        return [(None, [tick for tick in ticks if low <= tick <= high])]
