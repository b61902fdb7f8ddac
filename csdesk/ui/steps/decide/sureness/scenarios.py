"""The present settings and the named scenarios, side by side."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHeaderView, QLineEdit, QSizePolicy, QTableWidget, QTableWidgetItem

from csdesk.engine.analysis.run import Run
from csdesk.engine.analysis.scenarios import compare_scenarios, scenarios_to_show
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import figure, percent, quote, with_sign
from csdesk.engine.costs.exchange.notation import as_typed, standardise_typed
from csdesk.engine.costs.quantities import title_assumption
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.recipe.formula import try_formula
from csdesk.engine.evaluation.card import ScenarioResult
from csdesk.engine.evaluation.verdict import name_period, savings_like
from csdesk.engine.model.limits import describe_limits
from csdesk.engine.model.scenario import NamedScenario
from csdesk.engine.report.charts import Bar
from csdesk.engine.report.overview import scenario_table
from csdesk.ui.files.actions import FileActions
from csdesk.ui.stage import Stage
from csdesk.ui.state.project import State
from csdesk.ui.steps.decide.view import View
from csdesk.ui.theme import current_theme, tint
from csdesk.ui.widgets.bar_plots import BarPlot
from csdesk.ui.widgets.basics import STRETCH, button, column, label, row, stretching

_MOST_ACTIONS = 4
_HEIGHT_FOR_A_CHART = 650
_HINT = (
    "A new scenario starts as the present settings. Double-click its assumptions or its real share "
    "to change them. The rule as it stands keeps its switch and its limits. Retuned, it is set "
    "anew for the scenario."
)

Edit = Callable[[NamedScenario, str], NamedScenario]


class _Line(NamedTuple):
    """A row of the table of scenarios.

    `text` gives its cell for a scenario and that scenario's result, which is None if it failed.
    `edit` returns the scenario with a typed text applied, and is None for a read-only row.
    """

    title: str
    text: Callable[[NamedScenario, ScenarioResult | None], str]
    edit: Edit | None = None


class ScenariosView(View):
    """A table with a column for each scenario, in which scenarios are added, edited and used."""

    def __init__(self, state: State, files: FileActions) -> None:
        super().__init__(state, files)
        self._compared: Stage[list[ScenarioResult | str]] = self.add_stage(self._show_results)
        self._lines: list[_Line] = []
        self._shown: Sequence[NamedScenario] = ()  # csdesk's own, until the analyst has any
        self.name = QLineEdit(placeholderText="A name, such as recession", maxLength=40)
        self.name.setAccessibleName("The scenario's name")
        self.name.setMinimumWidth(220)
        self.name.returnPressed.connect(self._keep)
        self.keep_button = button("Add a scenario", self._keep)
        self.use_button = button("Use it", self._use)
        self.remove_button = button("Remove it", self._remove)
        self.table = QTableWidget()
        self.table.setAccessibleName("The scenarios")
        self.table.setTabKeyNavigation(False)
        self.table.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.table.horizontalHeader().sectionResized.connect(
            lambda *_: self.table.resizeRowsToContents()
        )
        self.table.setTextElideMode(Qt.TextElideMode.ElideNone)
        self.table.itemChanged.connect(self._edit)
        self.table.currentCellChanged.connect(lambda *_: self._enable_buttons())
        self.hint = label(_HINT, "muted")
        controls = row(self.name, self.keep_button, STRETCH, self.use_button, self.remove_button)
        self.chart = BarPlot("How each scenario changes the result", 300)
        self.chart.fills_its_place = True
        self.chart.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        parts = column(self.table, controls, self.hint, self.chart, spacing=6)
        self.setLayout(stretching(parts, 1, 0, 0, 1))

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Show the chart only if there is room for it."""
        self.chart.setVisible(self.height() >= _HEIGHT_FOR_A_CHART)

    def _draw(self, run: Run, results: Sequence[ScenarioResult | str]) -> None:
        """Draw how each scenario changes the result, with the rule as it stands and retuned."""
        spending = run.spending
        spell = savings_like([spending.proposed.gain], spending, run.model.costs.unit)
        bars = []
        for result in (result for result in results if not isinstance(result, str)):
            for how, policy_result in (
                ("as it stands", result.deployed),
                ("retuned", result.retuned),
            ):
                change = spending.proposed.cost - policy_result.cost
                text = with_sign(spell(change))
                bars.append(
                    Bar(
                        f"{result.name}, {how}",
                        change,
                        text,
                        None,
                        policy_result is result.deployed,
                    )
                )
        title = f"Change in the result {name_period(spending)} (further right is better)"
        scale = spending.decided_a_year or 1
        self.chart.draw(
            [bar._replace(value=scale * bar.value) for bar in bars], run.model.in_words(title)
        )

    def follow_result(self) -> None:
        run = self.run
        self._compared.follow(
            partial(compare_scenarios, run, scenarios_to_show(run)) if run else None
        )

    def _show_results(self) -> None:
        """Fill the table and the chart.

        A scenario that failed shows the reason in its first row.
        """
        run = self.run
        results = self._compared.value
        if not run or results is None:
            return
        scenario = run.spec.scenario
        spending = run.spending
        columns = [scenario.as_named("Now", run.model.costs), *scenarios_to_show(run)]
        now = ScenarioResult("Now", "", spending.proposed, spending.proposed)
        self._lines = list(_lines(run))
        self._shown = columns[1:]
        self._draw(run, results)
        with QSignalBlocker(self.table):
            self.table.setRowCount(len(self._lines))
            self.table.setColumnCount(len(columns))
            self.table.setHorizontalHeaderLabels([shown.name for shown in columns])
            self.table.setVerticalHeaderLabels(
                [run.model.in_words(line.title) for line in self._lines]
            )
            for column_index, (named, result) in enumerate(
                zip(columns, [now, *results], strict=True)
            ):
                for row_index, line in enumerate(self._lines):
                    text = line.text(named, None if isinstance(result, str) else result)
                    item = QTableWidgetItem(
                        result if isinstance(result, str) and row_index == 0 else text
                    )
                    item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
                    if column_index == 0 or not line.edit:
                        item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsEditable)
                    if row_index == 0:
                        item.setBackground(tint(current_theme().accent))
                    self.table.setItem(row_index, column_index, item)
        self.table.resizeRowsToContents()
        self._enable_buttons()

    def _refuse(self, reason: str) -> None:
        """Put the table's cells back as they were, and report the reason."""
        self._show_results()
        self.files.transfers.refuse(reason)

    def _selected(self) -> NamedScenario | None:
        """Return the scenario of the current column, or None for "Now" or for no column."""
        named = self._shown
        at = self.table.currentColumn() - 1
        return named[at] if 0 <= at < len(named) else None

    def _enable_buttons(self) -> None:
        self.use_button.setEnabled(self._selected() is not None)
        self.remove_button.setEnabled(self._selected() in self.state.scenario.named)

    def _keep(self) -> None:
        """Store the present settings as a scenario, under the typed name or the selected one's."""
        scenario = self.state.scenario
        costs = self.state.costs
        selected = self._selected()
        name = self.name.text().strip() or (selected.name if selected else "")
        if not name:
            self._refuse("Type a name for the scenario first.")
        elif costs:
            self.name.clear()
            self._put(scenario.as_named(name, costs))

    def _put(self, named: NamedScenario) -> None:
        """Store a scenario, in place of any that has its name."""
        by_name = {scenario.name: scenario for scenario in (*self.state.scenario.named, named)}
        self.change(named=tuple(by_name.values()))

    def _use(self) -> None:
        """Make the selected scenario's settings the present ones."""
        if (named := self._selected()) and self.state.costs:
            settings = {
                "base_rates": named.base_rates,
                "limits": named.limits,
                "batch": named.batch,
            }
            self.change(**settings, costs=named.costs(self.state.costs))

    def _remove(self) -> None:
        kept = tuple(named for named in self.state.scenario.named if named != self._selected())
        self.change(named=kept)

    def _edit(self, item: QTableWidgetItem) -> None:
        named = self._shown
        edit = self._lines[item.row()].edit
        if edit and 0 < item.column() <= len(named):
            try:
                self._put(edit(named[item.column() - 1], standardise_typed(item.text())))
            except InputError as error:
                self._refuse(str(error))


def _lines(run: Run) -> Iterator[_Line]:
    """Yield the table's rows: money, actions, assumptions, real shares and limits."""
    costs = run.model.costs
    spending = run.spending

    def result_line(title: str, spell: Callable[[ScenarioResult], str]) -> _Line:
        return _Line(title, lambda _, result: spell(result) if result else "")

    def cell(position: int, result: ScenarioResult) -> str:
        return scenario_table(run.model, run.card, [result])[-1][position]

    def share(action: int, result: ScenarioResult) -> str:
        shares = result.deployed.action_shares[action], result.retuned.action_shares[action]
        deployed, retuned = map(percent, shares)
        return deployed if deployed == retuned else f"{deployed} (retuned {retuned})"

    now = ScenarioResult("", "", spending.proposed, spending.proposed)
    *_, total, gain, retuned = scenario_table(run.model, run.card, [now])[0]
    yield result_line(f"{total}, as it stands", partial(cell, -3))
    yield result_line(f"{gain}, as it stands", partial(cell, -2))
    yield result_line(retuned, partial(cell, -1))
    for index, action in enumerate(costs.actions if len(costs.actions) <= _MOST_ACTIONS else ()):
        yield result_line(f"Get {quote(action)}", partial(share, index))
    for name in costs.assumptions:
        title = title_assumption(name, costs)
        yield _Line(title, partial(_assumed, costs, name), partial(_assume, name))
    classes = run.dataset.rarest_first
    for name in classes[: 1 if len(classes) == 2 else None]:
        yield _Line(f"Real share of {quote(name)}", partial(_rate, name), partial(_set_rate, name))
    yield _Line(
        "Limits", lambda named, _: describe_limits(named.limits, named.batch, costs.unit) or "none"
    )


def _assumed(costs: CostTable, name: str, named: NamedScenario, _: object) -> str:
    """Return the value that an assumption has in a scenario, as the user would type it."""
    return as_typed(named.costs(costs).assumptions[name])


def _assume(name: str, named: NamedScenario, text: str) -> NamedScenario:
    """Return the scenario with this text as the value of an assumption."""
    return replace(named, assumptions={**named.assumptions, name: text})


def _rate(name: str, named: NamedScenario, _: object) -> str:
    """Return an outcome's real share in a scenario, as text."""
    rate = dict(named.base_rates).get(name)
    return f"{figure(100 * rate, '.4g')}%" if rate else "as in the table"


def _set_rate(name: str, named: NamedScenario, text: str) -> NamedScenario:
    """Return the scenario with the typed real share for an outcome.

    Empty text goes back to the table's share.
    """
    rates = {outcome: rate for outcome, rate in named.base_rates if outcome != name}
    if text:
        formula = try_formula(text)
        if not (formula and formula.constant and 0 < formula.constant < 1):
            raise InputError(
                f"A real share is above 0% and below 100%, such as 5%, not {quote(text)}."
            )
        rates[name] = formula.constant
    return replace(named, base_rates=tuple(rates.items()))
