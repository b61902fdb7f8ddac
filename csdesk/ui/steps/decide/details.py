"""The figures behind the overview: by way to decide, by part of the cases, and at other limits."""

from functools import partial

import numpy as np
from PySide6.QtCore import Signal

from csdesk.engine.analysis.run import Run
from csdesk.engine.analysis.scenarios import LimitCurve, vary_limit
from csdesk.engine.analysis.segments import Segment, split_result
from csdesk.engine.evaluation.summary import Spending
from csdesk.engine.evaluation.verdict import name_baseline, name_period, name_policy
from csdesk.engine.model.limits import LimitKind
from csdesk.engine.report.charts import Bar
from csdesk.ui.files.actions import FileActions
from csdesk.ui.stage import Stage
from csdesk.ui.state.project import State
from csdesk.ui.steps.decide.result_tables import (
    Figures,
    by_outcome,
    by_policy,
    by_segment,
)
from csdesk.ui.steps.decide.view import View
from csdesk.ui.theme import current_theme
from csdesk.ui.widgets.bar_plots import BarPlot
from csdesk.ui.widgets.basics import (
    STRETCH,
    button,
    column,
    combo_box,
    label,
    offer,
    panel,
    row,
    stretching,
)
from csdesk.ui.widgets.conditions import offer_columns
from csdesk.ui.widgets.plot import Plot
from csdesk.ui.widgets.stack import Stack
from csdesk.ui.widgets.tables import FiguresTable

_FIGURES = "Each way to decide"
_BY_OUTCOME = "The cases by action and outcome"
_BY_COLUMN = "The gain by a column"
_BY_LIMIT = "The gain as a limit changes"
_MOST_BARS = 8
_AXES = {
    LimitKind.CASES: "Most cases in a batch",
    LimitKind.SHARE: "Greatest share of the cases, in %",
    LimitKind.BUDGET: "Budget for a batch",
    LimitKind.RECALL: "Least share of the outcome, in %",
}


class DetailsPage(View):
    """The tables and plots behind "More figures", of which the user picks one at a time."""

    left = Signal()

    def __init__(self, state: State, files: FileActions) -> None:
        super().__init__(state, files)
        self._segments: Stage[list[Segment]] = self.add_stage(self._show_table)
        self._curve: Stage[LimitCurve] = self.add_stage(self._draw_limit)
        self.view = combo_box("What to show", [_FIGURES], self._follow_view)
        self.view.setMaximumWidth(360)
        self.subject = combo_box("The column or the limit", [], self._follow_view)
        self.limit_plot = Plot(_BY_LIMIT)
        self.back_button = button("The overview", self.left.emit, "link", "back")
        self.table = FiguresTable("The result in figures")
        self.chart = BarPlot("The table's money as bars", 300)
        self._pages = Stack()
        self._pages.addWidget(panel(column(self.limit_plot, self.limit_plot.legend, spacing=4)))
        self._pages.addWidget(panel(stretching(column(self.table, self.chart, STRETCH), 0, 1000)))
        controls = row(
            self.back_button, 10, label("Show", wrap=False), self.view, self.subject, STRETCH
        )
        self.subject.hide()
        self.setLayout(column(8, controls, self._pages, spacing=6))

    def follow_result(self) -> None:
        if self.result:
            views = [_FIGURES, _BY_OUTCOME]
            if self.run:
                views.append(_BY_COLUMN)
                if self.run.model.policy.limits:
                    views.append(_BY_LIMIT)
            offer(self.view, views)
        self._follow_view()

    def _follow_view(self) -> None:
        """Turn to the chosen view, and start the work that it needs."""
        run = self.run
        view = self.view.currentText()
        self._pages.setCurrentIndex(int(view != _BY_LIMIT))
        self.subject.setVisible(view in (_BY_COLUMN, _BY_LIMIT))
        segments = curve = None
        if run and view == _BY_COLUMN:
            names = run.model.names
            offer_columns(self.subject, run.dataset.feature_columns + _other_columns(run), names)
            segments = partial(
                split_result, run.assessment, run.scenario, self.subject.currentData(), names
            )
        elif run and view == _BY_LIMIT:
            offer(
                self.subject,
                [limit.describe(run.model.costs.unit) for limit in run.model.policy.limits],
            )
            curve = partial(vary_limit, run.assessment, run.scenario, self.subject.currentIndex())
        self._segments.follow(segments)
        self._curve.follow(curve)
        self._show_table()

    def _show_table(self) -> None:
        result = self.result
        view = self.view.currentText()
        figures: Figures = [], []
        bars = list[Bar]()
        title = "Gain per case (further right is better)"
        if result and (spending := result.card.evaluation.spending):
            if self._segments.value:
                figures = by_segment(self._segments.value, result.model.costs)
                bars = [
                    Bar(segment.name, np.nan_to_num(segment.saved), "")
                    for segment in self._segments.value
                ]
            elif tabulate := {_FIGURES: by_policy, _BY_OUTCOME: by_outcome}.get(view):
                figures = tabulate(spending, result.model.costs)
                bars = _policy_bars(spending) if view == _FIGURES else []
        self.table.fill(*figures)
        self.chart.draw(bars[:_MOST_BARS], title)
        self.chart.setVisible(0 < len(bars) <= _MOST_BARS)

    def _draw_limit(self) -> None:
        """Plot the gain against the amount of the chosen limit."""
        curve = self._curve.value
        plot = self.limit_plot
        theme = current_theme()
        plot.clear_all()
        if curve and self.run:
            limit = curve.limit
            spending = self.run.spending
            scale = 1 if limit.is_per_batch else 100
            saved = curve.saved * (spending.decided_a_year or 1)
            plot.add_curve(
                scale * curve.amounts, saved, f"against {name_baseline(spending)}", theme.accent
            )
            plot.add_line(scale * limit.amount, 90, "your limit", theme.warning)
            plot.title_axes(_AXES[limit.kind], f"Gain {name_period(spending)}")


def _policy_bars(spending: Spending) -> list[Bar]:
    """Return a bar for each way to decide, the greatest gain first."""
    return [
        Bar(
            name_policy(result, spending),
            result.gain,
            "",
            result.interval,
            result is spending.proposed,
        )
        for result in sorted(spending.policies, key=lambda result: -result.gain)
    ]


def _other_columns(run: Run) -> list[str]:
    """Return the names of the shown columns that are not features."""
    features = set(run.dataset.feature_columns)
    shown = run.assessment.cases.table.shown_columns
    return [column.name for column in shown if column.name not in features]
