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
    """Return the HTML for a coloured glyph and its text. Only a long text may wrap."""
    words = html.escape(text).replace(" ", "&nbsp;" if len(text) < _LONG_ENTRY else " ")
    return f'<span style="color: {colour}">{glyph}</span>&nbsp;{words}'


def pen(colour: str | QColor, width: float = 1, **options: object) -> Any:
    """Make a pen whose width is scaled to the screen.

    Widths in pyqtgraph are in the screen's own pixels, which can be very small.
    """
    return pg.mkPen(
        colour, width=width * QGuiApplication.primaryScreen().devicePixelRatio(), **options
    )


def curve(colour: str | QColor, width: float = 1, *points: Floats, **options: object) -> Any:
    """Make a curve, through `points` if their x and y arrays are given.

    It is drawn piece by piece, since one wide and noisy path would take seconds.
    """
    item = pg.PlotCurveItem(*points, pen=pen(colour, width), antialias=True, **options)
    item.setSegmentedLineMode("on")
    return item


class Plot(pg.PlotWidget):  # type: ignore[misc]
    """A plot in the theme's colours. Its `legend` is a separate label, which the page lays out."""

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
        """Remove all that is drawn, and empty the legend."""
        self.getPlotItem().clear()
        self._entries = []
        self.legend.clear()

    def add_to_legend(self, text: str, colour: str, glyph: str = "■") -> None:
        self._entries.append(legend_entry(text, colour, glyph))
        self.legend.setText(" &nbsp; ".join(self._entries))

    def add_curve(self, x: Floats, y: Floats, name: str, colour: str) -> None:
        """Draw a curve through the points, and name it in the legend."""
        self.addItem(curve(colour, 2 if len(x) <= _FEW_POINTS else 1, x, y))
        self.add_to_legend(name, colour, "━")

    def add_points(self, x: Floats, y: Floats, name: str, colour: str) -> None:
        """Draw the points as dots, and name them in the legend."""
        self.addItem(pg.ScatterPlotItem(x, y, size=9, pen=None, brush=colour))
        self.add_to_legend(name, colour, "●")

    def add_line(self, position: float, angle: int, name: str, colour: str) -> None:
        """Draw a dashed line and name it in the legend. An angle of 0 is level, and 90 upright."""
        dashes = pen(colour, 1.5, style=Qt.PenStyle.DashLine)
        self.addItem(pg.InfiniteLine(position, angle, dashes), ignoreBounds=True)
        self.add_to_legend(name, colour, "╍")

    def make_marker(self) -> Any:
        """Make an upright line that the user can drag. The caller adds it to the plot."""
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
    """An axis whose numbers are in the user's notation.

    In log mode it reads 1,000, 3,000, 10,000, not in powers of ten.
    """

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if self.logMode:
            return [figure(10**value, ",.10g" if value >= 0 else "g") for value in values]
        if spacing >= 1e5 and any(abs(value) >= 1e6 for value in values):
            return list(map(amounts_to_step(step_of(spacing, 1)), values))
        decimals = max(0, math.ceil(-math.log10(spacing)))
        return [figure(value, f"z,.{decimals}f" if decimals < 7 else "g") for value in values]

    def logTickValues(self, low: float, high: float, *_: object) -> list[tuple[None, list[float]]]:
        """Place ticks at round numbers, with fewer to a power of ten as the range widens."""
        span = high - low
        if span < 0.6:  # zoomed in so far that even steps read better
            gap = self.tickSpacing(10**low, 10**high, 300)[0][0]
            steps = range(math.ceil(10**low / gap), math.floor(10**high / gap) + 1)
            return [(None, [math.log10(step * gap) for step in steps])]
        multiples: tuple[int, ...]
        if span > 3.5:
            multiples = (1,)
        elif span > 1.5:
            multiples = (1, 3)
        else:
            multiples = (1, 2, 5)
        powers = range(math.floor(low), math.ceil(high) + 1, 1 + int(span // 9))
        ticks = (power + math.log10(multiple) for power in powers for multiple in multiples)
        return [(None, [tick for tick in ticks if low <= tick <= high])]
