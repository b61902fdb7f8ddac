"""The Costs step."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QComboBox

from csdesk.engine.costs.editing import add_action, remove_action
from csdesk.engine.costs.table import Accounting
from csdesk.engine.findings import Finding, Severity
from csdesk.engine.wording import count
from csdesk.ui.file_actions import FileActions
from csdesk.ui.state import State
from csdesk.ui.steps.costs.grid import CostGrid
from csdesk.ui.steps.obstacles import before_dataset
from csdesk.ui.steps.step import Step, failure_of, status_of
from csdesk.ui.widgets.basics import STRETCH, button, card, column, label, page_title, row
from csdesk.ui.widgets.messages import Messages
from csdesk.ui.widgets.rail import Standing, Status

_NOTHING_ENTERED = Finding(
    "default_costs",
    Severity.NOTE,
    "For now every mistake costs 1. Type your own costs, and name the actions after what you do.",
)


class CostsStep(Step):
    title = "Costs"

    def __init__(self, state: State, files: FileActions) -> None:
        super().__init__(state, files)
        self.grid = CostGrid()
        self.grid.costs.edited.connect(state.set_costs)
        self.grid.costs.refused.connect(self._refuse)
        self.grid.selectionModel().currentChanged.connect(self._enable_removal)
        self.accounting = QComboBox()
        self.accounting.setAccessibleName("What the cells hold")
        self.accounting.addItems([f"{kind}s" for kind in Accounting])
        self.accounting.activated.connect(self._set_accounting)
        self.add_button = button("Add an action", self._add_action)
        self.remove_button = button("Remove the action", self._remove_action)
        self.open_button = button("Open a cost table…", files.ask_for_costs)
        self.rule_text = label(kind="lead")
        self._rule = card(
            column(label("The rule this implies", "muted"), self.rule_text, spacing=4)
        )
        self.messages = Messages(tallest=220)
        self.next_button = button("Next: train", self.finished.emit, kind="primary")

        hint = (
            "A cell is a number, or a formula over columns such as 0.02 * amount. "
            "Put a name with spaces in [square brackets]."
        )
        self.set_content(
            column(
                page_title("What does each action cost?", hint),
                self.grid,
                row(
                    self.add_button,
                    self.remove_button,
                    STRETCH,
                    label("The cells are", wrap=False),
                    self.accounting,
                ),
                self._rule,
                self.messages,
                STRETCH,
                row(self.open_button, STRETCH, self.next_button),
                spacing=12,
            )
        )

    def obstacle(self) -> str | None:
        return before_dataset(self.state)

    def show_state(self) -> None:
        costs, review = self.state.costs, self.state.review.value
        assert costs
        self.grid.show_costs(costs, self._findings())
        self.accounting.setCurrentIndex(list(Accounting).index(costs.accounting))
        self._enable_removal()
        # Greyed rather than emptied while the review runs, so that the page does not jump.
        self._rule.setEnabled(review is not None)
        self.messages.setEnabled(not self.state.review.running)
        if not self.state.review.running:
            self.rule_text.setText(review.summary if review else "")
            self._rule.setVisible(bool(review and review.rule))
            self.messages.show_findings(self._findings())

    def status(self) -> Status:
        costs = self.state.entered_costs
        if costs is None:
            return Status(Standing.TO_DO, "Each mistake costs 1" if self.state.costs else "")
        caption = count(len(costs.actions), "action")
        if self.state.review.running:
            return Status(Standing.WORKING, caption)
        return status_of(self._findings(), caption)

    def take_file(self, path: Path) -> None:
        self.files.open_costs(path)

    def _findings(self) -> list[Finding]:
        stage = self.state.review
        findings = list(stage.value.findings) if stage.value else failure_of(stage)
        return findings if self.state.entered_costs else [_NOTHING_ENTERED, *findings]

    def _enable_removal(self) -> None:
        self.remove_button.setEnabled(
            self.grid.currentIndex().isValid() and self.grid.costs.rowCount() > 2
        )

    def _add_action(self) -> None:
        self.state.set_costs(add_action(self.grid.costs.table))
        name = self.grid.costs.index(self.grid.costs.rowCount() - 1, 0)
        self.grid.setCurrentIndex(name)
        self.grid.edit(name)

    def _remove_action(self) -> None:
        self.state.set_costs(remove_action(self.grid.costs.table, self.grid.currentIndex().row()))

    def _set_accounting(self, item: int) -> None:
        self.state.set_costs(replace(self.grid.costs.table, accounting=list(Accounting)[item]))

    def _refuse(self, reason: str) -> None:
        self.files.reported.emit([Finding("bad_input", Severity.ERROR, reason)])
