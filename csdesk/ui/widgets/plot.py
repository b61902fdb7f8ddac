"""The look that all plots share."""

import html
import math

import pyqtgraph as pg

from csdesk.ui.theme import current_theme


class Plot(pg.PlotWidget):  # type: ignore[misc]
    def __init__(self, name: str, **options: object) -> None:
        theme = current_theme()
        # The context menu offers an SVG exporter that fails on recent versions of Qt.
        super().__init__(background=theme.panel, enableMenu=False, **options)
        self.setAccessibleName(name)
        self.setStyleSheet(f"border: 1px solid {theme.line};")
        self.setMouseEnabled(x=False, y=False)
        self.hideButtons()
        self.showGrid(x=True, y=True, alpha=0.12)
        self.getPlotItem().setContentsMargins(8, 14, 24, 8)
        for side in ("left", "bottom"):
            axis = self.getAxis(side)
            axis.enableAutoSIPrefix(False)  # else a cost of 0.4 is labelled 400
            axis.setPen(theme.muted)
            axis.setTextPen(theme.muted)
            axis.setStyle(maxTickLevel=1, hideOverlappingLabels=False)

    def title_axes(self, bottom: str, left: str) -> None:
        self.setLabel("bottom", html.escape(bottom))
        self.setLabel("left", html.escape(left))


class LogAxis(pg.AxisItem):  # type: ignore[misc]
    """In log mode it reads 1,000, 3,000, 10,000 rather than in powers of ten."""

    def logTickValues(self, low: float, high: float, *_: object) -> list[tuple[None, list[float]]]:
        multiples = (1,) if high - low > 4 else (1, 3) if high - low > 1 else range(1, 10)
        powers = range(math.floor(low), math.ceil(high) + 1)
        ticks = (power + math.log10(multiple) for power in powers for multiple in multiples)
        return [(None, [tick for tick in ticks if low <= tick <= high])]

    def logTickStrings(self, values: list[float], *_: object) -> list[str]:
        return [f"{10**value:{',.0f' if value >= 0 else 'g'}}" for value in values]
