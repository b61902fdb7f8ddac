"""The look that all plots share."""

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
