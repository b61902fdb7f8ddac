"""Each tree's sequence of alphas."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg

from csdesk.engine.arrays import Floats, Ints
from csdesk.ui.theme import current_theme, tint
from csdesk.ui.widgets.plot import Plot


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
        pen = pg.mkPen(tint(theme.accent, max(0.25, 1 / len(sequences))))
        for positions, leaves in sequences:
            self.addItem(pg.PlotCurveItem(np.log10(leaves), positions, pen=pen, antialias=True))
        self.addItem(self.level)
        self.add_to_legend("a tree", theme.accent, "━")
        self.add_to_legend("the chosen alpha", theme.warning, "━")

    def show_level(self, position: float | None) -> None:
        self.level.setVisible(position is not None)
        if position is not None:
            self.level.setValue(position)
