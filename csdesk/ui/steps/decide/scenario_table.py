"""The present settings and the named scenarios, side by side."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QLineEdit, QTableWidget, QTableWidgetItem, QWidget

from csdesk.engine.analysis.run import Run
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import amount, figure, percent, quote, roughly
from csdesk.engine.costs.exchange.notation import as_typed, standardise_typed
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.formula import try_formula
from csdesk.engine.evaluation.summary import Spending
from csdesk.engine.model.limits import describe_limits
from csdesk.engine.model.scenario import NamedScenario
from csdesk.ui.state.project import State
from csdesk.ui.theme import current_theme, tint
from csdesk.ui.widgets.basics import STRETCH, button, column, label, row

_MOST_ACTIONS = 4
_HINT = (
    "A scenario keeps the assumptions, real shares and limits under a name. Double-click its "
    "figures to change them. For other limits, use it, change them, and keep it again."
)
Edit = Callable[[NamedScenario, str], NamedScenario]


class _Line(NamedTuple):
    title: str
    text: Callable[[NamedScenario, Spending | None], str]
    edit: Edit | None = None


class ScenarioTable(QWidget):
    edited = Signal(object)  # changes to the scenario
    refused = Signal(str)

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._lines: list[_Line] = []
        self.name = QLineEdit(placeholderText="A name, such as recession", maxLength=40)
        self.name.setAccessibleName("The scenario's name")
        self.name.setMinimumWidth(220)
        self.name.returnPressed.connect(self._keep)
        self.keep_button = button("Keep the present settings", self._keep)
        self.use_button, self.remove_button = (
            button("Use it", self._use),
            button("Remove it", self._remove),
        )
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
        self.table.currentCellChanged.connect(lambda *_: self._enable())
        self.hint = label(_HINT, "muted")
        controls = row(self.name, self.keep_button, STRETCH, self.use_button, self.remove_button)
        self.setLayout(column(self.table, controls, self.hint, spacing=6))

    def show_results(self, run: Run, results: Sequence[Spending | str]) -> None:
        scenario, spending = run.spec.scenario, run.card.evaluation.spending
        assert spending
        columns = [scenario.as_named("Now", run.model.costs), *scenario.named]
        self._lines = list(_lines(run, spending))
        with QSignalBlocker(self.table):
            self.table.setRowCount(len(self._lines))
            self.table.setColumnCount(len(columns))
            self.table.setHorizontalHeaderLabels([each.name for each in columns])
            self.table.setVerticalHeaderLabels([each.title for each in self._lines])
            for position, (named, result) in enumerate(
                zip(columns, [spending, *results], strict=True)
            ):
                for at, line in enumerate(self._lines):
                    text = line.text(named, None if isinstance(result, str) else result)
                    item = QTableWidgetItem(result if isinstance(result, str) and not at else text)
                    item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
                    if not (position and line.edit):
                        item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsEditable)
                    if not at:
                        item.setBackground(tint(current_theme().accent))
                    self.table.setItem(at, position, item)
        self.table.resizeRowsToContents()
        self._enable()

    def _selected(self) -> NamedScenario | None:
        named, at = self._state.scenario.named, self.table.currentColumn() - 1
        return named[at] if 0 <= at < len(named) else None

    def _enable(self) -> None:
        for control in (self.use_button, self.remove_button):
            control.setEnabled(self._selected() is not None)

    def _keep(self) -> None:
        scenario, costs, selected = self._state.scenario, self._state.costs, self._selected()
        name = self.name.text().strip() or (selected.name if selected else "")
        if not name:
            self.refused.emit("Type a name for the scenario first.")
        elif costs:
            self.name.clear()
            self._put(scenario.as_named(name, costs))

    def _put(self, named: NamedScenario) -> None:
        """It takes the place of the scenario with its name."""
        by_name = {each.name: each for each in (*self._state.scenario.named, named)}
        self.edited.emit({"named": tuple(by_name.values())})

    def _use(self) -> None:
        if (named := self._selected()) and self._state.costs:
            own = {"base_rates": named.base_rates, "limits": named.limits, "batch": named.batch}
            self.edited.emit(own | {"costs": named.costs(self._state.costs)})

    def _remove(self) -> None:
        kept = tuple(each for each in self._state.scenario.named if each is not self._selected())
        self.edited.emit({"named": kept})

    def _edit(self, item: QTableWidgetItem) -> None:
        named, edit = self._state.scenario.named, self._lines[item.row()].edit
        if edit and 0 < item.column() <= len(named):
            try:
                self._put(edit(named[item.column() - 1], standardise_typed(item.text())))
            except InputError as error:
                self.refused.emit(str(error))


def _lines(run: Run, spending: Spending) -> Iterator[_Line]:
    costs, volume = run.model.costs, spending.volume

    def result(title: str, spell: Callable[[Spending], str]) -> _Line:
        return _Line(title, lambda _, own: spell(own) if own else "")

    def saved(own: Spending) -> str:
        spell, scale = (roughly, volume) if volume else (amount, 1)
        ends = " to ".join(spell(scale * end) for end in own.against.interval or ())
        return spell(scale * own.against.saved, costs.unit) + (f" ({ends})" if ends else "")

    def share(action: int, own: Spending) -> str:
        return percent(sum(own.counts[action]) / own.weight)

    yield result("Saved a year" if volume else "Saved per case", saved)
    yield result(f"{costs.accounting.capitalize()} per case", lambda own: costs.shown(own.cost))
    for at, action in enumerate(costs.actions if len(costs.actions) <= _MOST_ACTIONS else ()):
        yield result(f"Given {quote(action)}", partial(share, at))
    for name in costs.assumptions:
        yield _Line(name, partial(_assumed, costs, name), partial(_assume, name))
    classes = run.dataset.rarest_first
    for name in classes[: 1 if len(classes) == 2 else None]:
        yield _Line(f"Real share of {quote(name)}", partial(_rate, name), partial(_set_rate, name))
    yield _Line(
        "Limits", lambda named, _: describe_limits(named.limits, named.batch, costs.unit) or "none"
    )


def _assumed(costs: CostTable, name: str, named: NamedScenario, _: object) -> str:
    return as_typed(named.costs(costs).assumptions[name])


def _assume(name: str, named: NamedScenario, text: str) -> NamedScenario:
    return replace(named, assumptions={**named.assumptions, name: text})


def _rate(name: str, named: NamedScenario, _: object) -> str:
    rate = dict(named.base_rates).get(name)
    return f"{figure(100 * rate, 'g')}%" if rate else "as in the table"


def _set_rate(name: str, named: NamedScenario, text: str) -> NamedScenario:
    """An empty cell goes back to the table's share."""
    rates = {each: rate for each, rate in named.base_rates if each != name}
    if text:
        formula = try_formula(text)
        if not (formula and formula.constant and 0 < formula.constant < 1):
            raise InputError(
                f"A real share is above 0% and below 100%, such as 5%, not {quote(text)}."
            )
        rates[name] = formula.constant
    return replace(named, base_rates=tuple(rates.items()))
