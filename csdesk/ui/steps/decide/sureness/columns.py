"""What each column is worth, as bars."""

from functools import partial
from itertools import islice

from csdesk.engine.analysis.importance import price_columns
from csdesk.engine.report.charts import worth_bars
from csdesk.ui.files.actions import FileActions
from csdesk.ui.stage import Stage
from csdesk.ui.state.project import State
from csdesk.ui.steps.decide.view import View
from csdesk.ui.theme import current_theme
from csdesk.ui.widgets.bar_plots import BarPlot
from csdesk.ui.widgets.basics import from_the_top, label

_MOST_BARS = 10


class ColumnsView(View):
    def __init__(self, state: State, files: FileActions) -> None:
        super().__init__(state, files)
        self._worth: Stage[dict[str, float]] = self.add_stage(self._draw)
        self.chart = BarPlot("What each column is worth")
        caution = label("Columns that can stand in for each other all look cheap.", "muted")
        self.setLayout(from_the_top(self.chart, caution))

    def follow_result(self) -> None:
        run = self.run
        self._worth.follow(partial(price_columns, run.model, run.assessment) if run else None)

    def _draw(self) -> None:
        rises = dict(islice((self._worth.value or {}).items(), _MOST_BARS))
        bars = worth_bars(rises, self.run.model.costs.unit if self.run else "")
        self.chart.draw(
            bars,
            "What each case would cost more if the column were scrambled",
            current_theme().muted,
        )
