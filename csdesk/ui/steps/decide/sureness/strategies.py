"""Elkan's ways of taking costs into account, tried on the user's own table."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QMenu

from csdesk.engine.analysis.learners import usual_learners
from csdesk.engine.analysis.rebalancing import (
    Balance,
    Rebalance,
    find_balance,
    rebalance,
    write_rebalanced,
)
from csdesk.engine.analysis.run import Run
from csdesk.engine.analysis.strategies import (
    THIS_MODEL,
    Comparison,
    RebalancingPlan,
    compare_strategies,
)
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.report.charts import Bar
from csdesk.ui.files.actions import FileActions
from csdesk.ui.files.choosers import TABLE_OUTPUTS, ask_for_output
from csdesk.ui.stage import Stage
from csdesk.ui.state.project import State
from csdesk.ui.steps.decide.view import View
from csdesk.ui.widgets.bar_plots import BarPlot
from csdesk.ui.widgets.basics import (
    STRETCH,
    button,
    column,
    combo_box,
    label,
    menu_button,
    panel,
    percent_box,
    row,
    show_value,
    stretching,
)
from csdesk.ui.widgets.conditions import offer_columns
from csdesk.ui.widgets.tables import FiguresTable, TextColumn

_SMALL_TABLE = 20_000  # training rows, up to which the comparison starts unasked
_HEIGHT_FOR_A_CHART = 650
_PURPOSE = (
    "Comparing grows simpler models on this table, and for two outcomes on rebalanced ones. On so "
    "many rows that takes a while."
)
_FIGURES = (
    "The gain per test row over the headline's baseline, with 95% intervals."
    " Limits and an adopted threshold are left aside, and only the other models are rebalanced."
)
_WAYS = {
    Rebalance.WEIGHTS: "With weights…",
    Rebalance.UNDERSAMPLING: "Undersampled…",
    Rebalance.STRATIFIED: "Undersampled within a column…",
    Rebalance.OVERSAMPLING: "Oversampled…",
}


class StrategiesView(View):
    """Compares the gain of each learner under each strategy, and saves rebalanced rows."""

    judged = Signal()

    def __init__(self, state: State, files: FileActions) -> None:
        super().__init__(state, files)
        self._comparison: Stage[Comparison] = self.add_stage(self._show_comparison)
        self._balance: Stage[Balance | str] = self.add_stage(self._show_balance)
        self.compare_button = button("Compare the strategies", self._compare)
        self.table = FiguresTable("The saving of each strategy")
        self.table.verticalHeader().setDefaultSectionSize(2 * self.fontMetrics().height() + 6)
        self.table.setWordWrap(True)
        self.caption = label(kind="muted")
        self.p0 = percent_box(
            "Where a rebalanced learner cuts", 1, self.follow_result, least=0.1, most=99.9
        )
        show_value(self.p0, 50)
        self.strata = combo_box("The column to stratify by", [], self.follow_result)
        self.factor = label()
        self.saving = QMenu(self)
        self._ways = {
            how: self.saving.addAction(text, partial(self._ask_to_save, how))
            for how, text in _WAYS.items()
        }

        controls = row(
            label("A rebalanced learner cuts at", wrap=False),
            self.p0,
            label("Sample evenly within", wrap=False),
            self.strata,
            STRETCH,
            menu_button("Save the rebalanced rows", self.saving),
        )
        self._rebalancing = panel(column(controls, self.factor, spacing=4))
        self.more_button = button("Rebalancing…", self._show_rebalancing, kind="link")
        self._rebalancing.hide()
        self._offer = panel(stretching(row(label(_PURPOSE), self.compare_button), 1))
        foot = stretching(row(self.caption, self.more_button), 1)
        self.chart = BarPlot("Each model with its best strategy", 300)
        parts = self._offer, self.table, foot, self.chart, STRETCH, self._rebalancing
        self.setLayout(stretching(column(*parts, spacing=6), 0, 0, 0, 1000))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._draw()

    def _draw(self) -> None:
        """Draw each learner's best strategy as a bar, if the page is tall enough for a chart."""
        comparison = self._comparison.value
        self.chart.setVisible(comparison is not None and self.height() >= _HEIGHT_FOR_A_CHART)
        entries = sorted(comparison.entries if comparison else (), key=lambda entry: entry.saved)
        best = {entry.learner: entry for entry in entries}
        bars = [
            Bar(
                f"{name}, {entry.strategy.lower()}",
                entry.saved,
                "",
                entry.interval,
                name == THIS_MODEL,
            )
            for name, entry in sorted(best.items(), key=lambda pair: -pair[1].saved)
        ]
        self.chart.draw(bars, "Gain per case with each model's best strategy")

    @property
    def verdict(self) -> str:
        """The comparison's conclusion in words, or "" until there is one."""
        comparison = self._comparison.value
        run = self.run
        return comparison.verdict(run.model.costs.unit) if comparison and run else ""

    def follow_result(self) -> None:
        """Drop the earlier comparison, and start a new one unasked if the table is small."""
        run = self.run
        self._comparison.clear()
        if run:
            offer_columns(
                self.strata, run.dataset.feature_columns, run.model.names, if_none="(none)"
            )
        self._ways[Rebalance.STRATIFIED].setEnabled(self._plan.strata is not None)
        self._balance.follow(partial(_find_balance, run, self._plan.p0) if run else None)
        if run and run.dataset.test and len(run.dataset.train.rows) <= _SMALL_TABLE:
            self._compare()

    @property
    def _plan(self) -> RebalancingPlan:
        """The rebalancing that the controls now ask for."""
        strata = self.strata.currentData() or None
        return RebalancingPlan(self.p0.value() / 100, strata, self.state.settings.seed)

    def _compare(self) -> None:
        if self.run:
            learners = usual_learners(self.state.settings)
            self._comparison.start(partial(compare_strategies, self.run, learners, self._plan))

    def _show_comparison(self) -> None:
        comparison = self._comparison.value
        run = self.run
        self._offer.setVisible(bool(run) and not (self._comparison.running or comparison))
        self.table.setVisible(comparison is not None)
        is_running = self._comparison.running
        self.caption.setText("Growing other models to compare with…" if is_running else "")
        self.judged.emit()
        self._draw()
        if comparison and run:
            unit = run.model.costs.unit
            strategies = comparison.strategies
            texts = {
                learner: [comparison.cell(learner, name, unit, "\n") for name in strategies]
                for learner in comparison.learners
            }
            columns = [
                TextColumn(name, cells.__getitem__, True, name == THIS_MODEL)
                for name, cells in texts.items()
            ]
            self.table.fill(columns, strategies)
            self.caption.setText(" ".join([_FIGURES, *comparison.left_out]))

    def _show_balance(self) -> None:
        """Say how the rows would be rebalanced, or hide those controls if they cannot be."""
        balance = self._balance.value
        run = self.run
        if isinstance(balance, str):
            self._rebalancing.hide()
        self.more_button.setVisible(isinstance(balance, Balance) and self._rebalancing.isHidden())
        self.factor.setText(
            balance.describe(run.dataset) if isinstance(balance, Balance) and run else ""
        )

    def _show_rebalancing(self) -> None:
        self._rebalancing.show()
        self.p0.setFocus()
        self.more_button.hide()

    def _ask_to_save(self, how: Rebalance) -> None:
        run = self.run
        balance = self._balance.value
        plan = self._plan
        if not (run and isinstance(balance, Balance)):
            return

        def save(path: Path, runner: Runner) -> None:
            write_rebalanced(
                rebalance(run.dataset.train, balance, how, plan.strata, plan.seed), path, runner
            )

        write = partial(self.files.transfers.write, "the rebalanced training rows", save)
        ask_for_output(
            self,
            "Save the rebalanced rows",
            TABLE_OUTPUTS,
            self.files.transfers.beside_the_data("_rebalanced.csv"),
            write,
        )


def _find_balance(run: Run, p0: float, _: Runner) -> Balance | str:
    """Return how to rebalance the rows for a learner that cuts at `p0`, or why that is impossible.

    The reason is returned and not raised, since it is no error.
    """
    try:
        return find_balance(run.dataset, run.model.policy.rule, run.model.policy.population, p0)
    except InputError as error:
        return str(error)
