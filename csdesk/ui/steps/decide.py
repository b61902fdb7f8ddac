"""The Decide step: what do I do, and what does it save?"""

from pathlib import Path

from PySide6.QtWidgets import QSizePolicy, QTabWidget

from csdesk.engine.costs.rule import UNDECIDED
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.dataset import Cases
from csdesk.engine.data.table import Column, ColumnType
from csdesk.engine.decisions.evaluation import Spending
from csdesk.engine.decisions.verdict import describe_size, headline, provenance
from csdesk.engine.model import Decisions
from csdesk.engine.wording import amount, count, percent, quote
from csdesk.ui.file_actions import FileActions
from csdesk.ui.state import Result, State
from csdesk.ui.steps.obstacles import before_result
from csdesk.ui.steps.step import Step
from csdesk.ui.widgets.basics import STRETCH, button, column, label, panel, row
from csdesk.ui.widgets.rail import Standing, Status
from csdesk.ui.widgets.tables import FiguresTable, RowsTable, TextColumn


class DecideStep(Step):
    title = "Decide"

    def __init__(self, state: State, files: FileActions) -> None:
        super().__init__(state, files)
        self._shown: Result | None = None
        self.headline = label(kind="title")
        self.provenance = label(kind="muted")
        self.comparison = FiguresTable("Against simpler rules")
        self.comparison.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.confusion = FiguresTable("Actions by outcomes")
        self.cases = RowsTable("The decision for each test row")
        self.model_text = label(kind="muted")
        self.back_button = button("Back to my project", lambda: state.show_saved_model(None))
        self.save_button = button("Save the model…", files.ask_to_save_model)
        self.score_button = button("Decide new cases…", files.ask_to_score, kind="primary")

        self._evidence = panel(
            column(
                8,
                label("Against simpler rules", "heading"),
                self.comparison,
                8,
                label("What was decided, and how it turned out", "heading"),
                self.confusion,
                STRETCH,
                spacing=6,
            )
        )
        self.tabs = QTabWidget()
        self.tabs.addTab(self._evidence, "Result")
        self.tabs.addTab(self.cases, "Each test row")
        footer = row(self.model_text, self.back_button, self.save_button, self.score_button)
        footer.setStretch(0, 1)
        heading = column(self.headline, self.provenance, spacing=2)
        self.set_content(column(heading, self.tabs, footer, spacing=12))

    def obstacle(self) -> str | None:
        return None if self.state.opened else before_result(self.state)

    def show_state(self) -> None:
        result = self.state.shown_result
        assert result
        self.back_button.setVisible(bool(self.state.opened and self.state.data))
        for control in (self.save_button, self.score_button):
            control.setEnabled(not self.files.writing.running)
        if result is not self._shown:
            self._shown = result
            self._show_result(result)

    def status(self) -> Status:
        result = self.state.shown_result
        if result is None:
            return self.unfinished_status(self.state.result)
        # No test figure here: it would be in sight while the size is being chosen.
        return Status(Standing.DONE, result.path.name if result.path else "Ready")

    def take_file(self, path: Path) -> None:
        self.files.score(path)

    def _show_result(self, result: Result) -> None:
        model, dataset = result.model, self.state.dataset.value
        costs, spending = model.rule.table, model.evaluation.spending
        self.headline.setText(headline(model.evaluation, costs.unit))
        self.provenance.setText(provenance(model.evaluation))
        size = describe_size(model.forest, model.unpruned_leaves)
        self.model_text.setText(f"{result.path.name}: {size}." if result.path else f"{size}.")

        self.comparison.fill(*(_comparison(spending, costs) if spending else ([], [])))
        self.confusion.fill(*(_confusion(spending, costs) if spending else ([], [])))
        self.tabs.setTabVisible(1, result.test_decisions is not None)
        if result.test_decisions and dataset and dataset.test:
            columns = _case_columns(result.test_decisions, dataset.test, dataset.target)
            self.cases.fill(columns, (dataset.test.rows + 1).tolist())


def _comparison(spending: Spending, costs: CostTable) -> tuple[list[TextColumn], list[str]]:
    def figures(title: str, values: list[float | None], highlighted: bool = False) -> TextColumn:
        texts = ["" if value is None else amount(value, costs.unit) for value in values]
        return TextColumn(title, texts.__getitem__, is_number=True, highlighted=highlighted)

    half_cut = "Cutting at 0.5" if len(costs.outcomes) == 2 else "Acting on the likeliest class"
    rules = ["These decisions", f"{quote(spending.single_action)} for everyone", half_cut]
    per_case = [spending.cost, spending.single_action_cost, spending.half_cut_cost]
    saved = [spending.saved_per_case, spending.saved_against_half_cut]
    kind, sign = costs.accounting.capitalize(), costs.accounting.sign
    return [
        figures(f"{kind} per case", [sign * cost for cost in per_case]),
        figures(f"Total {kind.lower()}", [sign * spending.total(cost) for cost in per_case]),
        figures("You save per case", [None, *saved], highlighted=True),
        figures("You save in total", [None, *map(spending.total, saved)], highlighted=True),
    ], rules


def _confusion(spending: Spending, costs: CostTable) -> tuple[list[TextColumn], list[str]]:
    def outcome_column(outcome: int) -> TextColumn:
        def text(action: int) -> str:
            cases, total = spending.counts[action][outcome], spending.totals[action][outcome]
            money = f", {costs.accounting} {costs.shown(total)}"
            return count(cases, "case") + (money if cases else "")

        return TextColumn(f"Turned out {quote(costs.outcomes[outcome])}", text, is_number=True)

    return list(map(outcome_column, range(len(costs.outcomes)))), list(costs.actions)


def _case_columns(decisions: Decisions, cases: Cases, target: str) -> list[TextColumn]:
    costs = decisions.rule.table

    def decision(row: int) -> str:
        action = int(decisions.actions[row])
        return "(undecided)" if action == UNDECIDED else costs.actions[action]

    def chance(outcome: int) -> TextColumn:
        return TextColumn(
            f"Chance of {quote(costs.outcomes[outcome])}",
            lambda row: percent(decisions.probabilities[row, outcome]),
            is_number=True,
        )

    def own(source: Column) -> TextColumn:
        return TextColumn(
            source.name,
            lambda row: str(source.cells.iat[cases.rows[row]]),
            is_number=source.type is ColumnType.NUMBER,
        )

    outcome = cases.table.column(target)
    return [
        TextColumn("Decision", decision, highlighted=True),
        own(outcome),
        *map(chance, range(len(costs.outcomes))),
        *(own(source) for source in cases.table.columns if source is not outcome),
    ]
