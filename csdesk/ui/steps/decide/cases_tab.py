"""Each judged row with its decision, and beside them the reasons."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QCheckBox, QHeaderView, QLineEdit, QSplitter, QStackedWidget

from csdesk.engine.analysis.case_list import CaseList, filter_cases, list_cases
from csdesk.engine.analysis.explanation import price_columns
from csdesk.engine.analysis.run import Run
from csdesk.engine.base.arrays import Floats, Ints
from csdesk.engine.base.wording import amount, count, percent, quote
from csdesk.engine.costs.rule import UNDECIDED
from csdesk.ui.stage import Stage
from csdesk.ui.state.project import State
from csdesk.ui.steps.decide.case_panel import CasePanel
from csdesk.ui.steps.decide.tab import Tab
from csdesk.ui.widgets.basics import column, combo_box, label, offer, panel, row
from csdesk.ui.widgets.tables import RowsTable, TextColumn, own_column

_FEW_CLASSES = 3
_ANY = "Any decision"
_WORTH = (
    "What each case would cost more if the column were scrambled. Select a case for its reasons."
)


class CasesTab(Tab):
    title = "Cases"

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._listed: Stage[CaseList] = self.add_stage(self._show_list)
        self._filtered: Stage[Ints] = self.add_stage(self._show_filtered)
        self._worth: Stage[dict[str, float]] = self.add_stage(self._show_worth)
        self.table = RowsTable("The decision for each row", sortable=True)
        self.table.setSelectionBehavior(RowsTable.SelectionBehavior.SelectRows)
        self.table.selectionModel().selectionChanged.connect(lambda *_: self._show_selected())
        self.action = combo_box("Show the cases with this decision", [_ANY], self._follow_filter)
        self.mistakes = QCheckBox("Only mistakes")
        self.mistakes.toggled.connect(lambda _: self._follow_filter())
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.search.setAccessibleName("Search the cases")
        self.search.textChanged.connect(lambda _: self._follow_filter())
        self.tally = label(kind="muted", wrap=False)
        self.worth = RowsTable("What each column is worth")
        self.case = CasePanel(self.add_stage, self.table.clearSelection)

        self._side = QStackedWidget()
        self._side.addWidget(
            panel(
                column(
                    label("The columns that matter", "heading"),
                    label(_WORTH, "muted"),
                    self.worth,
                    spacing=4,
                )
            )
        )
        self._side.addWidget(self.case)
        filters = row(self.action, self.mistakes, self.search, self.tally)
        sides = QSplitter(childrenCollapsible=False, handleWidth=14)
        sides.addWidget(panel(column(filters, self.table, spacing=6)))
        sides.addWidget(self._side)
        sides.setSizes([600, 380])
        self.set_content(column(sides))

    def follow_run(self) -> None:
        run = self.run
        if run:
            offer(self.action, [_ANY, *run.model.costs.actions])
        self._listed.follow(partial(list_cases, run) if run else None)
        self._worth.follow(partial(price_columns, run.model, run.assessment) if run else None)

    def _show_list(self) -> None:
        listed, run = self._listed.value, self.run
        if listed and run:
            self.table.fill(_columns(listed, run), listed.cases.rows + 1)
        else:
            self.table.fill([], [])
        self._follow_filter()
        self._show_selected()

    def _follow_filter(self) -> None:
        listed, chosen = self._listed.value, self.action.currentIndex()
        wishes = (
            chosen - 1 if chosen > 0 else None,
            self.mistakes.isChecked(),
            self.search.text().strip(),
        )
        self._filtered.follow(partial(filter_cases, listed, *wishes) if listed else None)

    def _show_filtered(self) -> None:
        if (rows := self._filtered.value) is not None:
            self.table.show_only(rows)
            self._show_selected()
        self.tally.setText("" if rows is None else count(len(rows), "row"))

    def _show_selected(self) -> None:
        at, listed, run = self.table.selected_row(), self._listed.value, self.run
        if at is not None and listed and run:
            table, own = listed.cases.table, listed.cases.rows[at]
            cells = {
                each.name: str(table.column(each.name).cells.iat[own]) for each in run.model.columns
            }
            self.case.show_case(run.model, cells, int(listed.actions[at]))
        self._side.setCurrentIndex(int(at is not None))

    def _show_worth(self) -> None:
        rises, run = self._worth.value, self.run
        if rises is None or run is None:
            self.worth.fill([], [])
            return
        names = list(rises)
        texts = [amount(each, run.model.costs.unit) for each in rises.values()]
        self.worth.fill(
            [
                TextColumn("Column", names.__getitem__),
                TextColumn("Per case", texts.__getitem__, True),
            ],
            range(1, len(names) + 1),
        )
        self.worth.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)


def _columns(listed: CaseList, run: Run) -> list[TextColumn]:
    costs, cases = run.model.costs, listed.cases

    def decision(at: int) -> str:
        return (
            "(undecided)" if listed.actions[at] == UNDECIDED else costs.actions[listed.actions[at]]
        )

    def numbers(title: str, values: Floats, spell: Callable[[float], str]) -> TextColumn:
        return TextColumn(title, lambda at: spell(values[at]), is_number=True, keys=lambda: values)

    outcome, rule = cases.table.column(run.dataset.target), run.model.policy.rule
    shown = rule.class_priority[:1] if len(costs.outcomes) == 2 else range(len(costs.outcomes))
    money = partial(amount, unit=costs.unit)
    expected = costs.accounting.sign * listed.expected_costs
    details = [
        *(
            numbers(f"Chance of\n{quote(costs.outcomes[at])}", listed.probabilities[:, at], percent)
            for at in shown
        ),
        *(
            numbers(f"Expected {costs.accounting}\nof {quote(name)}", expected[:, at], money)
            for at, name in enumerate(costs.actions)
        ),
    ]
    details += (
        numbers(f"Estimated\n{each.amount.column}", each.estimate_cases(cases), amount)
        for each in rule.amounts
    )
    if len(shown) > _FEW_CLASSES:

        def likeliest(at: int) -> str:
            chances = listed.probabilities[at]
            return f"{costs.outcomes[chances.argmax()]}: {percent(chances.max())}"

        details.insert(0, TextColumn("Likeliest", likeliest))
    return [
        TextColumn("Decision", decision, highlighted=True, keys=lambda: listed.actions),
        numbers("Margin", listed.margins, money),
        own_column(outcome, cases.rows),
        *details,
        *(own_column(each, cases.rows) for each in cases.table.columns if each is not outcome),
    ]
