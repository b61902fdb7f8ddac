"""Curves against a forest's size, with a marker that moves along one of them.

The marker rests at numbered stops. Each curve that it can follow is a track: a range of those.
The horizontal axis is logarithmic, and every position on it is given as a logarithm.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent

from csdesk.engine.base.arrays import Floats, Ints
from csdesk.ui.theme import current_theme, tint
from csdesk.ui.widgets.plot import Plot, curve, legend_entry

_GLYPHS = {"star": "★", "t1": "▲", "s": "■", "o": "●", "d": "◆"}
_KEY_PRESSES_ACROSS = 100
_ZOOM_KEYS = {Qt.Key.Key_Plus: 0.7, Qt.Key.Key_Equal: 0.7, Qt.Key.Key_Minus: 1 / 0.7}
_MOST_ZOOM = 1000


class PathPlot(Plot):
    previewed = Signal(int)  # the stop under the marker while it moves
    chosen = Signal(int)
    zoomed = Signal(bool)

    def __init__(self) -> None:
        super().__init__("Pruning path")
        theme = current_theme()
        self._positions, self._values, self._tracks = np.zeros(1), np.zeros(1), [range(1)]
        self._step, self._keyed = 0, False
        self.getAxis("bottom").setLogMode(True)
        self.setMouseEnabled(x=True, y=True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.curve = curve(theme.accent)
        self._kept = pg.ScatterPlotItem(brush=None, pen=pg.mkPen(theme.warning, width=2), size=20)
        self._kept.setZValue(3)
        self.marker = self.make_marker()
        self.marker.sigDragged.connect(lambda: self.previewed.emit(self._step_under_marker()))
        self.marker.sigPositionChangeFinished.connect(
            lambda: self.chosen.emit(self._step_under_marker())
        )
        self.scene().sigMouseClicked.connect(self._on_click)
        self.getViewBox().sigRangeChangedManually.connect(lambda: self.zoomed.emit(True))

    def show_path(self, positions: Floats, values: Floats, spread: Floats, name: str) -> None:
        """Start a new picture with the first track."""
        theme, self._positions, self._values = current_theme(), positions, values
        self._tracks, self._step = [range(len(positions))], 0
        self.clear_all()
        edges = (pg.PlotCurveItem(positions, values + side * spread) for side in (-1, 1))
        self.addItem(pg.FillBetweenItem(*edges, brush=tint(theme.accent)))
        self.curve.setData(positions, values)
        self.addItem(self.curve)
        self.addItem(self.marker, ignoreBounds=True)
        self.addItem(self._kept)
        width = max(float(np.ptp(positions)), 1.0)
        self.setLimits(
            xMin=positions.min() - 3 * width,
            xMax=positions.max() + 3 * width,
            minXRange=width / _MOST_ZOOM,
        )
        self.add_to_legend(name, theme.accent, "━")
        self.add_line(values[0], 0, "its full size", theme.muted)

    def add_track(
        self, positions: Floats, values: Floats, name: str, colour: str, joined: bool
    ) -> None:
        """Its stops are numbered on from those before."""
        first = len(self._positions)
        self._tracks.append(range(first, first + len(positions)))
        self._positions = np.append(self._positions, positions)
        self._values = np.append(self._values, values)
        if joined:
            self.addItem(curve(colour, 2, positions, values))
        symbol = "o" if joined else "d"
        self.addItem(
            pg.ScatterPlotItem(positions, values, symbol=symbol, size=9, pen=None, brush=colour)
        )
        self.add_to_legend(name, colour, _GLYPHS[symbol])

    def add_mark(self, position: float, value: float, name: str, symbol: str) -> None:
        theme = current_theme()
        size = {"star": 17, "s": 10}.get(symbol, 13)
        mark = pg.ScatterPlotItem([position], [value], symbol=symbol, size=size)
        mark.setBrush(theme.text)
        mark.setPen(theme.panel)
        mark.setZValue(2)
        self.addItem(mark)
        self.add_to_legend(name, theme.text, _GLYPHS[symbol])

    def show_kept(self, step: int, place: tuple[float, float] | None) -> None:
        """The marker stands at the step. What is kept may lie off the curve."""
        self._step = step
        self._kept.setData(pos=[place] if place else [])
        if not self.marker.moving:
            along = self._positions[self._track]
            self.marker.setBounds((along.min(), along.max()))
            self.marker.setValue(self._positions[step])

    def reset_zoom(self) -> None:
        self.enableAutoRange()
        self.zoomed.emit(False)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        finely = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        if key in _ZOOM_KEYS:
            self.getViewBox().scaleBy(
                [_ZOOM_KEYS[key]] * 2, (self.marker.value(), self._values[self._step])
            )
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

    @property
    def _track(self) -> range:
        return next(track for track in self._tracks if self._step in track)

    def _step_for_key(self, key: Qt.Key, finely: bool) -> int | None:
        track, here = self._track, self._positions[self._step]
        along = self._positions[track]
        if key in (Qt.Key.Key_Home, Qt.Key.Key_End):
            return track[along.argmax() if key == Qt.Key.Key_End else along.argmin()]
        if key in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            other = self._tracks.index(track) + (1 if key == Qt.Key.Key_Down else -1)
            return self._step_at(here, self._tracks[other % len(self._tracks)])
        if key not in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            return None
        ahead = (along - here) * (1 if key == Qt.Key.Key_Right else -1)
        stride = 0 if finely else np.ptp(self.viewRange()[0]) / _KEY_PRESSES_ACROSS
        beyond = np.flatnonzero(ahead > 0)
        return track[beyond[np.abs(ahead[beyond] - stride).argmin()]] if len(beyond) else self._step

    def _step_at(self, position: float, track: range) -> int:
        return track[np.abs(self._positions[track] - position).argmin()]

    def _step_under_marker(self) -> int:
        return self._step_at(self.marker.value(), self._track)

    def _on_click(self, event: Any) -> None:
        """At that size, on the track that is nearest on the screen."""
        view = self.getViewBox()
        is_inside = view.sceneBoundingRect().contains(event.scenePos())
        if is_inside and event.button() == Qt.MouseButton.LeftButton:
            click, (across, up) = view.mapSceneToView(event.scenePos()), view.viewPixelSize()
            pixels = np.hypot(
                (self._positions - click.x()) / across, (self._values - click.y()) / up
            )
            stops = (self._step_at(click.x(), track) for track in self._tracks)
            self.chosen.emit(min(stops, key=pixels.__getitem__))


class AlphaPlot(Plot):
    """Both axes are logarithmic. Alphas are given as their positions."""

    def __init__(self) -> None:
        super().__init__("Each tree's alphas")
        for side in ("left", "bottom"):
            self.getAxis(side).setLogMode(True)
        self.title_axes("Leaves left in the tree", "Alpha")
        self.level = pg.InfiniteLine(angle=0, pen=pg.mkPen(current_theme().warning, width=2))

    def draw(self, sequences: Sequence[tuple[Floats, Ints]]) -> None:
        theme = current_theme()
        self.clear_all()
        # One item with gaps, since adding a hundred would stall the window.
        across = np.concatenate([np.append(np.log10(leaves), np.nan) for _, leaves in sequences])
        up = np.concatenate([np.append(positions, np.nan) for positions, _ in sequences])
        colour = tint(theme.accent, max(0.25, 1 / len(sequences)))
        self.addItem(curve(colour, 1, across, up, connect="finite"))
        self.addItem(self.level)

    def show_level(self, position: float | None) -> None:
        theme = current_theme()
        entries = [legend_entry("a tree", theme.accent, "━")]
        self.level.setVisible(position is not None)
        if position is not None:
            self.level.setValue(position)
            entries.append(legend_entry("the chosen alpha", theme.warning, "━"))
        self.legend.setText(" &nbsp; ".join(entries))
