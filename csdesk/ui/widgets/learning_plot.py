"""The out-of-bag error against the number of trees."""

import numpy as np

from csdesk.ui.theme import current_theme
from csdesk.ui.widgets.plot import Plot, pen


class LearningPlot(Plot):
    def __init__(self) -> None:
        super().__init__("Out-of-bag error against the number of trees")
        self.title_axes("Trees", "Out-of-bag error in %")
        self.curve = self.plot(pen=pen(current_theme().accent), antialias=True)

    def draw(self, errors: list[float], trees: int) -> None:
        self.curve.setData(np.arange(1, len(errors) + 1), 100 * np.array(errors), connect="finite")
        self.setXRange(0, trees)
