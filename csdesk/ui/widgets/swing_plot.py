"""Bars that show how far each figure moves a result, the greatest on top."""

import html
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal

from csdesk.engine.base.arrays import Floats
from csdesk.ui.theme import current_theme, series_colour
from csdesk.ui.widgets.plot import Plot

_LONGEST_NAME = 230  # pixels


class SwingPlot(Plot):
    chosen = Signal(int)  # the position of a bar that was clicked

    def __init__(self) -> None:
        super().__init__("How far each figure moves the saving")
        self._bars = 0
        self.invertY()
        self.showGrid(x=True, y=False, alpha=0.12)
        self.scene().sigMouseClicked.connect(self._click)

    def draw(
        self, names: Sequence[str], stated: float, ends: Mapping[str, Floats], bottom: str
    ) -> None:
        """`ends` has each bar's end, by the name of the change."""
        self._bars, places = len(names), np.arange(len(names))
        for at, (change, own) in enumerate(ends.items()):
            colour = series_colour(at)
            bars = pg.BarGraphItem(
                x0=np.minimum(own, stated),
                x1=np.maximum(own, stated),
                y=places,
                height=0.6,
                brush=colour,
                pen=None,
            )
            self.addItem(bars)
            self.add_to_legend(change, colour)
        self.add_line(stated, 90, "as stated", current_theme().muted)
        metrics, axis = self.fontMetrics(), self.getAxis("left")
        short = [
            metrics.elidedText(each, Qt.TextElideMode.ElideMiddle, _LONGEST_NAME) for each in names
        ]
        axis.setTicks([list(enumerate(short))])
        axis.setWidth(12 + max(map(metrics.horizontalAdvance, short)))
        self.setYRange(-0.6, max(len(names), 5) - 0.4, padding=0)
        self.setLabel("bottom", html.escape(bottom))

    def _click(self, event: Any) -> None:
        at = round(self.getViewBox().mapSceneToView(event.scenePos()).y())
        if 0 <= at < self._bars:
            self.chosen.emit(at)
