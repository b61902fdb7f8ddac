"""A curve against a forest's size, with a marker that rests at its numbered points.

The horizontal axis is logarithmic, and every position on it is given as a logarithm.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QKeyEvent

from csdesk.engine.base.arrays import Floats, Ints
from csdesk.ui.theme import current_theme, tint
from csdesk.ui.widgets.plot import Plot, curve, legend_entry, pen

_GLYPHS = {"star": "★", "t1": "▲", "s": "■"}
_KEY_PRESSES_ACROSS = 100
_ZOOM_KEYS = {Qt.Key.Key_Plus: 0.7, Qt.Key.Key_Equal: 0.7, Qt.Key.Key_Minus: 1 / 0.7}
_MOST_ZOOM = 1000
_AXIS_WIDTH = 70


class PathPlot(Plot):
    """A curve whose points, or steps, are chosen by a click, by dragging or with the keys.

    A step is an index into the arrays that `show_path` was given.
    """

    previewed = Signal(int)  # the step under the marker while it moves
    chosen = Signal(int)  # the step that the user settled on
    zoomed = Signal(bool)  # whether the user's zoom is now in force

    def __init__(self, name: str) -> None:
        super().__init__(name)
        theme = current_theme()
        self._positions = np.zeros(1)
        self._values = np.zeros(1)
        self._step = 0
        self._is_moved_by_key = False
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

    def show_path(self, positions: Floats, values: Floats, spread: Floats) -> None:
        """Replace the plot with a curve, in a band that reaches `spread` above and below it."""
        theme = current_theme()
        self._positions = positions
        self._values = values
        self._step = 0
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

    def add_mark(self, position: float, value: float, name: str, symbol: str) -> None:
        """Mark a point and name it in the legend. `symbol` is pyqtgraph's "star", "t1" or "s"."""
        theme = current_theme()
        size = {"star": 17, "s": 10}.get(symbol, 13)
        mark = pg.ScatterPlotItem([position], [value], symbol=symbol, size=size)
        mark.setBrush(theme.text)
        mark.setPen(theme.panel)
        mark.setZValue(2)
        self.addItem(mark)
        self.add_to_legend(name, theme.text, _GLYPHS[symbol])

    def show_kept(self, step: int, place: tuple[float, float] | None) -> None:
        """Put the marker at a step, and ring the kept forest's position and value.

        That `place` may lie off the curve. With None, nothing is ringed.
        """
        self._step = step
        self._kept.setData(pos=[place] if place else [])
        if not self.marker.moving:
            self.marker.setBounds((self._positions.min(), self._positions.max()))
            self.marker.setValue(self._positions[step])

    def reset_zoom(self) -> None:
        self.enableAutoRange()
        self.zoomed.emit(False)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Zoom with +, - and 0, or preview a step. It is chosen when the key is released."""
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
            self._is_moved_by_key = True
            self.previewed.emit(step)
        else:
            event.ignore()

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        """Choose the step that the keys have moved to."""
        if self._is_moved_by_key and not event.isAutoRepeat():
            self._is_moved_by_key = False
            self.chosen.emit(self._step)

    def _step_for_key(self, key: Qt.Key, finely: bool) -> int | None:
        """Return the step that an arrow, Home or End leads to, or None for any other key.

        An arrow moves a fixed share of the visible range, or with `finely` to the very next step.
        """
        positions = self._positions
        here = self._positions[self._step]
        if key in (Qt.Key.Key_Home, Qt.Key.Key_End):
            return int(positions.argmax() if key == Qt.Key.Key_End else positions.argmin())
        if key not in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            return None
        ahead = (positions - here) * (1 if key == Qt.Key.Key_Right else -1)
        stride = 0 if finely else np.ptp(self.viewRange()[0]) / _KEY_PRESSES_ACROSS
        beyond = np.flatnonzero(ahead > 0)
        if not len(beyond):
            return self._step
        return int(beyond[np.abs(ahead[beyond] - stride).argmin()])

    def _step_at(self, position: float) -> int:
        """Return the step that is nearest to a position on the horizontal axis."""
        return int(np.abs(self._positions - position).argmin())

    def _step_under_mouse(self, place: QPointF) -> int | None:
        """Return the step nearest to a point of the scene, or None if that is outside the axes."""
        view = self.getViewBox()
        is_inside = view.sceneBoundingRect().contains(place)
        return self._step_at(view.mapSceneToView(place).x()) if is_inside else None

    def _step_under_marker(self) -> int:
        return self._step_at(self.marker.value())

    def _on_click(self, event: Any) -> None:
        step = self._step_under_mouse(event.scenePos())
        if step is not None and event.button() == Qt.MouseButton.LeftButton:
            self.chosen.emit(step)


class SizePlot(PathPlot):
    """A few sizes against the full forest. Its lines carry their own labels, and it has no zoom."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        theme = current_theme()
        self.setMouseEnabled(x=False, y=False)
        self.getAxis("left").setWidth(_AXIS_WIDTH)  # so that stacked plots line up
        self._notes: Sequence[str] = ()
        self._noise = 0.0  # the band's usual half width
        self.note = pg.TextItem(color=theme.text, border=theme.line, fill=theme.page)
        self.note.setZValue(4)
        self.scene().sigMouseMoved.connect(self._hover)

    def show_sizes(
        self, leaves: Ints, values: Floats, noise: Floats, full: str, notes: Sequence[str]
    ) -> None:
        """Replace the plot with a value for each size, in a band of its noise.

        The last size is the full forest, whose level is a line labelled `full`. Each size has a
        note, which is shown under the mouse.
        """
        theme = current_theme()
        positions = np.log10(leaves)
        self._notes = notes
        self.show_path(positions, values, noise)
        self._noise = float(np.median(noise))
        self.curve.setPen(pen(theme.accent, 2))
        self.addItem(pg.ScatterPlotItem(positions, values, size=7, pen=None, brush=theme.accent))
        dashes = pen(theme.muted, 1.5, style=Qt.PenStyle.DashLine)
        # At the line's right end, on the side that the curve does not come from.
        anchor = 1, int(values[-3:].mean() <= values[-1])
        label_options = {"position": 1.0, "color": theme.text, "anchors": [anchor, anchor]}
        self.addItem(
            pg.InfiniteLine(
                values[-1], 0, dashes, label=_escape_braces(full), labelOpts=label_options
            )
        )
        self.addItem(self.note, ignoreBounds=True)
        self.note.hide()

    def show_kept(self, step: int, place: tuple[float, float] | None) -> None:
        """Mark the kept size, and fit the axes to the values that matter.

        The smallest forests may fall off the plot, so that the gaps among the others can be seen.
        """
        super().show_kept(step, place)
        values = self._values
        top = self._values.max()
        low = max(values.min(), top - 2 * (top - np.quantile(values, 0.25)))
        low = min(low, values[-1], values[step]) - self._noise
        top = top + self._noise
        room = (top - low) or 1.0
        self.setRange(yRange=(low - 0.1 * room, top + 0.15 * room), padding=0)
        self.setXRange(self._positions[0], self._positions[-1], padding=0.05)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Take the keys that move between sizes, but not those that zoom."""
        if event.key() not in (*_ZOOM_KEYS, Qt.Key.Key_0):
            super().keyPressEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        self.note.hide()
        super().leaveEvent(event)

    def _hover(self, place: QPointF) -> None:
        """Show the note of the size under the mouse, on the side towards the plot's middle."""
        step = self._step_under_mouse(place)
        self.note.setVisible(step is not None and bool(self._notes))
        if step is not None and self._notes:
            (left, right), (low, high) = self.viewRange()
            x = self._positions[step]
            y = max(self._values[step], low)
            self.note.setText(self._notes[step])
            anchor_x = 1.1 if 2 * x > left + right else -0.1
            anchor_y = 1.1 if 2 * y < low + high else -0.1
            self.note.setAnchor((anchor_x, anchor_y))
            self.note.setPos(x, y)


def _escape_braces(text: str) -> str:
    """Double the braces, since pyqtgraph takes a line's label for a format string."""
    return text.replace("{", "{{").replace("}", "}}")


class AlphaPlot(Plot):
    """Each tree's alphas against the leaves that it has left.

    Both axes are logarithmic, and alphas are given as their positions on the axis.
    """

    def __init__(self) -> None:
        super().__init__("Each tree's alphas")
        for side in ("left", "bottom"):
            self.getAxis(side).setLogMode(True)
        self.title_axes("Leaves left in the tree", "Alpha")
        self.level = pg.InfiniteLine(angle=0, pen=pg.mkPen(current_theme().warning, width=2))

    def draw(self, sequences: Sequence[tuple[Floats, Ints]]) -> None:
        """Draw a line for each tree, from its alphas' positions and its leaves at each of them."""
        theme = current_theme()
        self.clear_all()
        # One item with gaps, since adding a hundred would stall the window.
        x = np.concatenate([np.append(np.log10(leaves), np.nan) for _, leaves in sequences])
        y = np.concatenate([np.append(positions, np.nan) for positions, _ in sequences])
        colour = tint(theme.accent, max(0.25, 1 / len(sequences)))
        self.addItem(curve(colour, 1, x, y, connect="finite"))
        self.addItem(self.level)

    def show_level(self, position: float | None) -> None:
        """Draw the chosen alpha as a horizontal line at this position, or with None hide it."""
        theme = current_theme()
        entries = [legend_entry("a tree", theme.accent, "━")]
        self.level.setVisible(position is not None)
        if position is not None:
            self.level.setValue(position)
            entries.append(legend_entry("the chosen alpha", theme.warning, "━"))
        self.legend.setText(" &nbsp; ".join(entries))
