"""What does it save? Against simpler rules, in which parts of the cases, and at other limits."""

from functools import partial

from PySide6.QtWidgets import QStackedWidget

from csdesk.engine.analysis.run import Run
from csdesk.engine.analysis.scenarios import LimitCurve, vary_limit
from csdesk.engine.analysis.segments import Segment, split_result
from csdesk.engine.evaluation.verdict import name_baseline, name_period
from csdesk.engine.model.limits import LimitKind
from csdesk.engine.report.charts import baseline_bars
from csdesk.ui.files.actions import FileActions
from csdesk.ui.stage import Stage
from csdesk.ui.state.project import State
from csdesk.ui.steps.decide.result_tables import Figures, against_baselines, by_outcome, by_segment
from csdesk.ui.steps.decide.view import View
from csdesk.ui.theme import current_theme
from csdesk.ui.widgets.bar_plots import BarPlot
from csdesk.ui.widgets.basics import (
    STRETCH,
    column,
    combo_box,
    from_the_top,
    label,
    offer,
    panel,
    row,
)
from csdesk.ui.widgets.conditions import offer_columns
from csdesk.ui.widgets.plot import Plot
from csdesk.ui.widgets.tables import FiguresTable

_CHART = "The saving against other ways to decide"
_FIGURES = "The same in figures"
_BY_OUTCOME = "The cases by action and outcome"
_BY_COLUMN = "The saving by a column"
_BY_LIMIT = "The saving as a limit changes"
_AXES = {
    LimitKind.CASES: "Most cases in a batch",
    LimitKind.SHARE: "Greatest share of the cases, in %",
    LimitKind.BUDGET: "Budget for a batch",
    LimitKind.RECALL: "Least share of the outcome, in %",
}


class SavingPage(View):
    def __init__(self, state: State, files: FileActions) -> None:
        super().__init__(state, files)
        self._segments: Stage[list[Segment]] = self.add_stage(self._show_table)
        self._curve: Stage[LimitCurve] = self.add_stage(self._draw_limit)
        self.view = combo_box("What to show", [_CHART], self._follow_view)
        self.view.setMaximumWidth(360)
        self.subject = combo_box("The column or the limit", [], self._follow_view)
        self.chart, self.limit_plot = BarPlot(_CHART, 300), Plot(_BY_LIMIT)
        self.table = FiguresTable("The result in figures")
        self._pages = QStackedWidget()
        self._pages.addWidget(panel(from_the_top(self.chart, self.chart.legend)))
        self._pages.addWidget(panel(column(self.limit_plot, self.limit_plot.legend, spacing=4)))
        self._pages.addWidget(panel(column(self.table, STRETCH)))
        controls = row(label("Show", wrap=False), self.view, self.subject, STRETCH)
        self.subject.hide()
        self.setLayout(column(8, controls, self._pages, spacing=6))

    def follow_result(self) -> None:
        if self.result:
            views = [_CHART, _FIGURES, _BY_OUTCOME]
            if self.run:
                views += [_BY_COLUMN, *[_BY_LIMIT] * bool(self.run.model.policy.limits)]
            offer(self.view, views)
        self._follow_view()

    def _follow_view(self) -> None:
        run, view = self.run, self.view.currentText()
        self._pages.setCurrentIndex({_CHART: 0, _BY_LIMIT: 1}.get(view, 2))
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
                [each.describe(run.model.costs.unit) for each in run.model.policy.limits],
            )
            curve = partial(vary_limit, run.assessment, run.scenario, self.subject.currentIndex())
        self._segments.follow(segments)
        self._curve.follow(curve)
        self._draw_chart()
        self._show_table()

    def _draw_chart(self) -> None:
        result, theme = self.result, current_theme()
        if not (result and (spending := result.card.evaluation.spending)):
            self.chart.draw([])
            return
        bars = baseline_bars(spending, result.model.costs)
        self.chart.draw(bars, f"What these decisions save {name_period(spending)} against each")
        self.chart.add_to_legend(
            "the headline's baseline", theme.accent if bars[0].value >= 0 else theme.error
        )
        self.chart.add_to_legend("other ways to decide", theme.muted)
        self.chart.add_to_legend("95% interval", theme.text, "├┤")

    def _show_table(self) -> None:
        result, view = self.result, self.view.currentText()
        figures: Figures = [], []
        if result and (spending := result.card.evaluation.spending):
            if self._segments.value:
                figures = by_segment(self._segments.value, result.model.costs)
            elif tabulate := {_FIGURES: against_baselines, _BY_OUTCOME: by_outcome}.get(view):
                figures = tabulate(spending, result.model.costs)
        self.table.fill(*figures)

    def _draw_limit(self) -> None:
        curve, plot, theme = self._curve.value, self.limit_plot, current_theme()
        plot.clear_all()
        if curve and self.run:
            limit, spending = curve.limit, self.run.spending
            scale, saved = (
                1 if limit.is_per_batch else 100,
                curve.saved * (spending.decided_a_year or 1),
            )
            plot.add_curve(
                scale * curve.amounts, saved, f"against {name_baseline(spending)}", theme.accent
            )
            plot.add_line(scale * limit.amount, 90, "your limit", theme.warning)
            plot.title_axes(_AXES[limit.kind], f"Saved {name_period(spending)}")


def _other_columns(run: Run) -> list[str]:
    features = set(run.dataset.feature_columns)
    shown = run.assessment.cases.table.shown_columns
    return [column.name for column in shown if column.name not in features]
