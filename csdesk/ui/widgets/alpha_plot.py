"""Each tree's sequence of alphas."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg

from csdesk.engine.base.arrays import Floats, Ints
from csdesk.ui.theme import current_theme, tint
from csdesk.ui.widgets.plot import Plot, curve, legend_entry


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
