"""A measure of the forest against its size, with a marker to drag."""

import math
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal

from csdesk.engine.arrays import Floats
from csdesk.engine.pruning.path import PruningPath
from csdesk.ui.theme import current_theme
from csdesk.ui.widgets.plot import LogAxis, Plot


class PathPlot(Plot):
    previewed = Signal(int)  # the step under the marker while it moves
    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__("Pruning path", axisItems={"bottom": LogAxis("bottom")})
        theme = current_theme()
        self._path: PruningPath | None = None
        self._values: Floats | None = None
        self.setLogMode(x=True)
        # A wider pen would take seconds to draw a noisy curve.
        self.curve = self.plot(pen=pg.mkPen(theme.accent, width=1), antialias=True)
        self._point = self.plot(symbolBrush=theme.warning, symbolPen=theme.panel, symbolSize=11)
        self._full = pg.InfiniteLine(
            angle=0,
            pen=pg.mkPen(theme.muted, style=Qt.PenStyle.DashLine),
            label="full forest",
            labelOpts={"color": theme.muted, "position": 0.06},
        )
        self.marker = pg.InfiniteLine(
            movable=True,
            pen=pg.mkPen(theme.warning, width=2),
            hoverPen=pg.mkPen(theme.warning, width=4),
        )
        self.marker.addMarker("<|>", position=0.96, size=14)
        self.marker.setCursor(Qt.CursorShape.SizeHorCursor)
        self.addItem(self._full, ignoreBounds=True)
        self.addItem(self.marker, ignoreBounds=True)
        self.marker.sigDragged.connect(self._on_drag)
        self.marker.sigPositionChangeFinished.connect(self._on_release)
        self.scene().sigMouseClicked.connect(self._on_click)

    def show_path(self, path: PruningPath, values: Floats, title: str) -> None:
        self._path, self._values = path, values
        self.curve.setData(path.leaves, values)
        self.title_axes("Leaves in the forest", title)
        self._full.setValue(values[0])
        # On a log axis, a line's position is the logarithm.
        self.marker.setBounds((math.log10(path.leaves[-1]), math.log10(path.leaves[0])))

    def show_step(self, step: int) -> None:
        if self._path and self._values is not None:
            self._point.setData(self._path.leaves[[step]], self._values[[step]])
            if not self.marker.moving:
                self.marker.setValue(math.log10(self._path.leaves[step]))

    def _step_at(self, position: float) -> int:
        assert self._path
        return self._path.nearest_step(10**position)

    def _on_drag(self) -> None:
        self.previewed.emit(self._step_at(self.marker.value()))

    def _on_release(self) -> None:
        self.chosen.emit(self._step_at(self.marker.value()))

    def _on_click(self, event: Any) -> None:
        view = self.getViewBox()
        is_inside = view.sceneBoundingRect().contains(event.scenePos())
        if self._path and is_inside and event.button() == Qt.MouseButton.LeftButton:
            self.chosen.emit(self._step_at(view.mapSceneToView(event.scenePos()).x()))
