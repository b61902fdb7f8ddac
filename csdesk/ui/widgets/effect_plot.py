"""A chance against a column's values, over how common those are."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QColor

from csdesk.engine.analysis.effects import PartialDependence
from csdesk.engine.data.tables.dates import iso_date
from csdesk.ui.theme import current_theme, tint
from csdesk.ui.widgets.plot import Plot

_SPREAD_HEIGHT = 0.18  # of the plot


class EffectPlot(Plot):
    """An outcome's chance against one column, above bars of how common each value is."""

    def draw(self, effect: PartialDependence, outcome: str, title: str) -> None:
        """Add the effect to the plot, without clearing it. `title` names the column's axis."""
        theme = current_theme()
        values = effect.values
        top = 105 * float(max(effect.high.max(), effect.mean.max(), 1e-4))
        widths = 0.8 * np.diff(values).min() if len(values) > 1 else 0.8
        heights = _SPREAD_HEIGHT * top * effect.shares / effect.shares.max()
        grey = {"brush": tint(theme.muted, 0.35), "pen": pg.mkPen(None)}
        self.addItem(pg.BarGraphItem(x=values, height=heights, width=widths, **grey))
        edges = (pg.PlotCurveItem(values, 100 * edge) for edge in (effect.low, effect.high))
        self.addItem(pg.FillBetweenItem(*edges, brush=tint(theme.accent)))
        self.add_curve(values, 100 * effect.mean, "on average", theme.accent)
        self.add_to_legend(
            "for 8 cases in 10", tint(theme.accent, 0.3).name(QColor.NameFormat.HexArgb)
        )
        self.add_to_legend("how common each value is", theme.muted)
        days = values[:: len(values) // 4 + 1] if effect.feature.is_moment else None
        self.getAxis("bottom").setTicks(
            None if days is None else [[(day, iso_date(round(day))) for day in days]]
        )
        self.title_axes(title, f"Chance of {outcome}, in %")
        self.setRange(xRange=(values[0] - widths, values[-1] + widths), yRange=(0, top), padding=0)
