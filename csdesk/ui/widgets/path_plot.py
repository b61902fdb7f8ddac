"""Curves against a forest's size, with a marker that moves along one of them.

The horizontal axis is logarithmic, and every position on it is given as a logarithm.
"""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent

from csdesk.engine.arrays import Floats
from csdesk.ui.theme import current_theme, tint
from csdesk.ui.widgets.plot import LogAxis, Plot

_GLYPHS = {"star": "★", "t1": "▲", "s": "■"}
_KEY_PRESSES_ACROSS = 100
_ZOOM_KEYS = {Qt.Key.Key_Plus: 0.7, Qt.Key.Key_Equal: 0.7, Qt.Key.Key_Minus: 1 / 0.7}
_MOST_ZOOM = 1000


class PathPlot(Plot):
    previewed = Signal(int)  # the step under the marker while it moves
    chosen = Signal(int)
    zoomed = Signal(bool)

    def __init__(self) -> None:
        super().__init__("Pruning path", axisItems={"bottom": LogAxis("bottom")})
        theme = current_theme()
        self._positions, self._step, self._keyed = np.zeros(1), 0, False
        self.getAxis("bottom").setLogMode(True)
        self.setMouseEnabled(x=True, y=True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        # A wider pen would take seconds to draw a noisy curve.
        self.curve = pg.PlotCurveItem(pen=pg.mkPen(theme.accent), antialias=True)
        self._kept = pg.ScatterPlotItem(brush=None, pen=pg.mkPen(theme.warning, width=2), size=20)
        self._kept.setZValue(3)
        self.marker = pg.InfiniteLine(
            movable=True,
            pen=pg.mkPen(theme.warning, width=2),
            hoverPen=pg.mkPen(theme.warning, width=4),
        )
        self.marker.addMarker("<|>", position=0.96, size=14)
        self.marker.setCursor(Qt.CursorShape.SizeHorCursor)
        self.marker.setZValue(1)
        self.marker.sigDragged.connect(lambda: self.previewed.emit(self._step_under_marker()))
        self.marker.sigPositionChangeFinished.connect(
            lambda: self.chosen.emit(self._step_under_marker())
        )
        self.scene().sigMouseClicked.connect(self._on_click)
        self.getViewBox().sigRangeChangedManually.connect(lambda: self.zoomed.emit(True))

    def show_path(self, positions: Floats, values: Floats, spread: Floats, name: str) -> None:
        """Start a new picture with the curve that the marker follows."""
        theme, self._positions = current_theme(), positions
        self.clear_all()
        edges = (pg.PlotCurveItem(positions, values + side * spread) for side in (-1, 1))
        self.addItem(pg.FillBetweenItem(*edges, brush=tint(theme.accent)))
        self.curve.setData(positions, values)
        self.addItem(self.curve)
        full = pg.InfiniteLine(values[0], 0, pg.mkPen(theme.muted, style=Qt.PenStyle.DashLine))
        self.marker.setBounds((positions.min(), positions.max()))
        for item in (full, self.marker):
            self.addItem(item, ignoreBounds=True)
        self.addItem(self._kept)
        width = max(float(np.ptp(positions)), 1.0)
        self.setLimits(
            xMin=positions.min() - 3 * width,
            xMax=positions.max() + 3 * width,
            minXRange=width / _MOST_ZOOM,
        )
        self.add_to_legend(name, theme.accent, "━")
        self.add_to_legend("unpruned", theme.muted, "╍")

    def add_curve(self, positions: Floats, values: Floats, name: str, colour: str) -> None:
        self.addItem(pg.PlotCurveItem(positions, values, pen=pg.mkPen(colour), antialias=True))
        self.add_to_legend(name, colour, "━")

    def add_mark(self, position: float, value: float, name: str, symbol: str) -> None:
        theme = current_theme()
        size = {"star": 17, "s": 10}.get(symbol, 13)
        mark = pg.ScatterPlotItem([position], [value], symbol=symbol, size=size)
        mark.setBrush(theme.text)
        mark.setPen(theme.panel)
        mark.setZValue(2)
        self.addItem(mark)
        self.add_to_legend(name, theme.text, _GLYPHS[symbol])

    def show_kept(self, step: int, place: tuple[float, float]) -> None:
        """The marker stands at the step. What is kept may lie off the curve."""
        self._step = step
        self._kept.setData(pos=[place])
        if not self.marker.moving:
            self.marker.setValue(self._positions[step])

    def reset_zoom(self) -> None:
        self.enableAutoRange()
        self.zoomed.emit(False)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        finely = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        if key in _ZOOM_KEYS:
            centre = self._kept.getData()
            self.getViewBox().scaleBy([_ZOOM_KEYS[key]] * 2, (centre[0][0], centre[1][0]))
            self.zoomed.emit(True)
        elif key == Qt.Key.Key_0:
            self.reset_zoom()
        elif (step := self._step_for_key(key, finely)) is not None:
            self._keyed = True
            self.previewed.emit(step)
        else:
            event.ignore()

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if self._keyed and not event.isAutoRepeat():
            self._keyed = False
            self.chosen.emit(self._step)

    def _step_for_key(self, key: Qt.Key, finely: bool) -> int | None:
        if key in (Qt.Key.Key_Home, Qt.Key.Key_End):
            ends = self._positions.argmin(), self._positions.argmax()
            return int(ends[key == Qt.Key.Key_End])
        if key not in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            return None
        direction = 1 if key == Qt.Key.Key_Right else -1
        ahead = direction * (self._positions - self._positions[self._step])
        stride = 0 if finely else np.ptp(self.viewRange()[0]) / _KEY_PRESSES_ACROSS
        beyond = np.flatnonzero(ahead > 0)
        return int(beyond[np.abs(ahead[beyond] - stride).argmin()]) if len(beyond) else self._step

    def _step_at(self, position: float) -> int:
        return int(np.abs(self._positions - position).argmin())

    def _step_under_marker(self) -> int:
        return self._step_at(self.marker.value())

    def _on_click(self, event: Any) -> None:
        view = self.getViewBox()
        is_inside = view.sceneBoundingRect().contains(event.scenePos())
        if is_inside and event.button() == Qt.MouseButton.LeftButton:
            self.chosen.emit(self._step_at(view.mapSceneToView(event.scenePos()).x()))
