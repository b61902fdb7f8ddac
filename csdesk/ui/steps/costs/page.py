"""The Costs step."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from itertools import pairwise
from pathlib import Path

from PySide6.QtCore import Qt

from csdesk.engine.base.findings import Finding, Fix, Severity
from csdesk.engine.base.wording import count
from csdesk.engine.costs.amounts import AmountFit
from csdesk.engine.costs.checks.validity import ACTED_UNMATCHED, NO_EFFECT
from csdesk.engine.costs.editing import transpose
from csdesk.engine.costs.effects import describe_assumed_effect
from csdesk.engine.costs.implications import Implications
from csdesk.engine.costs.interview import find_trade
from csdesk.engine.costs.sentences import describe_cell
from csdesk.engine.costs.table import CostTable, every_error_costs_one
from csdesk.engine.costs.trades import Trade
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.roles import Role, Roles
from csdesk.engine.data.tables.names import Names
from csdesk.ui.files.actions import FileActions
from csdesk.ui.state.project import State
from csdesk.ui.steps.costs.assumptions import Assumptions
from csdesk.ui.steps.costs.circumstances import CircumstancesForm
from csdesk.ui.steps.costs.effects import EffectsDialog
from csdesk.ui.steps.costs.exchange import CostExchange
from csdesk.ui.steps.costs.grid import CostGrid
from csdesk.ui.steps.costs.picture import Picture
from csdesk.ui.steps.costs.questions import QuestionsForm, TradeChooser, start_questions
from csdesk.ui.steps.costs.toolbars import EditingBar, ExchangeBar
from csdesk.ui.steps.step import Obstacle, Step, before_dataset, failure_of, status_of
from csdesk.ui.widgets.basics import (
    STRETCH,
    button,
    card,
    column,
    label,
    panel,
    row,
    scrolling,
    stretching,
)
from csdesk.ui.widgets.messages import Messages
from csdesk.ui.widgets.rail import Standing, Status

_NOTHING_ENTERED = Finding(
    "default_costs",
    Severity.NOTE,
    "For now every mistake costs 1. Say what you decide, or type your own costs into the table.",
)
_FORMS_WIDTH = 400
_SAY_WHAT_WAS_DONE = "Say what was done…"
_ABOUT_CELLS = (
    "A cell is a number, or a formula such as 2% * amount. For an amount that is known only "
    "afterwards, write expected(loss)."
)
_ABOUT_SPEND = (
    "What the action takes from a budget. It only counts against that, and is no further cost."
)
_ABOUT_CASHFLOW = "Tick an action after which no money changes hands, such as denying a loan."
_ABOUT_RIGHT_ACTIONS = (
    "What you would do if you knew the outcome. Automatic is the action of that name, else the "
    "cheapest."
)


class CostsStep(Step):
    """The page with the cost grid, the forms beside it, and the rule that the costs imply."""

    title = "Costs"
    help_topic = "costs.md"

    def __init__(self, state: State, files: FileActions) -> None:
        super().__init__(state, files)
        self.grid = CostGrid()
        self.assumptions = Assumptions()
        self.transfer = CostExchange(state, files.transfers, self.grid)
        self.editing = EditingBar(state, self.grid, self.assumptions)
        self.exchange = ExchangeBar(self.transfer)
        self.sentence = label()
        self.effect_text = label()
        self.effect_button = button("Change it, or measure it…", self.ask_for_effects, "link")
        self._effects = panel(stretching(row(self.effect_text, self.effect_button), 1))
        self.editing.wants_effects.connect(self.ask_for_effects)
        self.rule_text = label(kind="heading")
        self.messages = Messages(tallest=150, wording=state.in_words)
        self.picture = Picture()
        self.next_button = button("Next: train", self.finished.emit, kind="primary")
        for editor in (self.grid.costs, self.assumptions):
            editor.edited.connect(state.set_costs)
            editor.refused.connect(files.transfers.refuse)
        self.grid.drafted.connect(state.try_costs)
        self.grid.selectionModel().currentChanged.connect(self._explain_current_cell)
        self.messages.fix_chosen.connect(self._apply_fix)

        self.chooser = TradeChooser()
        self.chooser.chosen.connect(self._start_questions)
        self._is_choosing = False  # whether the user asked to see the chooser again
        self.questions: QuestionsForm | None = None
        self.ask_button = button("Answer questions instead", self._toggle_chooser, "link")
        self.circumstances = CircumstancesForm(state)
        self.circumstances.refused.connect(files.transfers.refuse)
        self._forms = column(self.chooser, self.assumptions, self.circumstances, spacing=14)
        forms = scrolling(column(self._forms, row(self.ask_button, STRETCH), STRETCH))
        forms.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        forms.setMinimumWidth(_FORMS_WIDTH)
        forms.setMaximumWidth(_FORMS_WIDTH + 160)

        self._rule = card(column(self.rule_text))
        self._implications = panel(
            stretching(
                column(self._rule, self.messages, self.picture, STRETCH, spacing=6), 0, 0, 1000
            )
        )
        right = column(
            self.editing, self.grid, self._effects, self.sentence, self._implications, spacing=6
        )
        sides = row(forms, stretching(right, 0, 0, 0, 0, 1), spacing=16)
        content = column(
            label("What does each action cost?", "title"),
            stretching(sides, 1, 2),
            row(self.exchange, STRETCH, self.next_button),
        )
        self.set_content(stretching(content, 0, 1))

    def obstacle(self) -> Obstacle | None:
        return before_dataset(self.state)

    def show_state(self) -> None:
        costs = self.state.costs
        dataset = self.state.dataset.value
        stage = self.state.review
        assert costs
        assert dataset
        if costs != self.grid.costs.table:
            self.files.transfers.reported.emit([])  # what was said about the earlier table is over
        self.grid.show_table(costs, dataset, self.state.names)
        self._show_forms(costs, dataset)
        self.editing.refresh()
        self._effects.setVisible(bool(costs.effects))
        self._explain_current_cell()
        # Disabled rather than emptied while the review runs, so that the page does not jump.
        self._implications.setEnabled(not stage.running)
        if stage.running:
            return
        review = stage.value
        findings = self._findings()
        self.grid.costs.rule = review.rule if review else None
        valued_table = review.rule.table if review and review.rule else costs
        about_effects = " ".join(
            describe_assumed_effect(effect, valued_table) for effect in valued_table.effects
        )
        self.effect_text.setText(self.state.in_words(about_effects))
        self.grid.costs.mark_cells(findings)
        self.messages.show_findings(findings)
        implied = review.implied if review else None
        self._rule.setVisible(implied is not None)
        self.picture.setVisible(implied is not None)
        if review and implied:
            scenario = self.state.scenario
            is_changed = bool(scenario.limits or scenario.threshold)
            opening = caveat = ""
            if is_changed:
                opening = "By the costs alone: "
                caveat = " The Decide step shows how your limit or threshold changes this."
            self.rule_text.setText(self.state.in_words(f"{opening}{review.summary}{caveat}"))
            self.picture.draw(*_named(implied, review.amounts, self.state.names))

    def status(self) -> Status:
        costs = self.state.costs
        if costs is None or self._is_untouched():
            return Status(Standing.TO_DO, "Each mistake costs 1" if costs else "")
        caption = count(len(costs.actions), "action")
        if self.state.review.running:
            return Status(Standing.WORKING, caption)
        if self._count_unanswered():
            return Status(Standing.TO_DO, f"{count(self._count_unanswered(), 'question')} open")
        return status_of(self._findings(), caption)

    def take_file(self, path: Path) -> None:
        """Open a dropped file as the cost table."""
        self.transfer.open(path)

    def ask_for_effects(self) -> None:
        """Open the dialog for the actions' effects, if the costs fit the dataset's classes."""
        costs = self.state.costs
        dataset = self.state.dataset.value
        if costs and dataset and costs.fits(dataset.classes):
            EffectsDialog(self.window(), self.state, costs, dataset).open()

    def _show_forms(self, costs: CostTable, dataset: Dataset) -> None:
        """Show the choice of questions, the questions that made the table, or its assumptions."""
        has_two_classes = len(dataset.classes) == 2
        trade = find_trade(costs)
        is_choosing = has_two_classes and (self._is_choosing or self._is_untouched())
        if self.questions and self.questions.trade is not trade:
            self.questions.hide()
            self.questions.deleteLater()
            self.questions = None
        if trade and not self.questions:
            self.questions = QuestionsForm(self.state, trade)
            self.questions.refused.connect(self.files.transfers.refuse)
            self.questions.left.connect(self._toggle_chooser)
            self._forms.insertWidget(1, self.questions)
            stops = self.questions.outcome, *self.questions.fields.values()
            for earlier, later in pairwise([self.chooser, *stops, *self.circumstances.fields]):
                self.setTabOrder(earlier, later)
        if self.questions:
            self.questions.show_table(costs, dataset)
            self.questions.setVisible(not is_choosing)
        self.chooser.setVisible(is_choosing)
        self.ask_button.setVisible(
            has_two_classes and (self._is_choosing or not (trade or is_choosing))
        )
        self.ask_button.setText(
            "Keep the present table" if is_choosing else "Answer questions instead"
        )
        self.assumptions.show_table(costs)
        self.circumstances.show_table(costs, dataset)
        self.circumstances.setVisible(not is_choosing)

    def _toggle_chooser(self) -> None:
        """Show or hide the choice among the kinds of decision."""
        self._is_choosing = not self._is_choosing
        self.refresh()

    def _start_questions(self, trade: Trade) -> None:
        self._is_choosing = False
        self.grid.abandon_typing()
        start_questions(self.state, trade)

    def _count_unanswered(self) -> int:
        """Count the questions that have no answer yet."""
        costs = self.state.costs
        if costs and find_trade(costs):
            return sum(not text for text in costs.assumptions.values())
        return 0

    def _is_untouched(self) -> bool:
        """Return whether the costs are still the default, in which every mistake costs 1."""
        costs = self.state.draft_costs or self.state.costs
        return costs is not None and costs == every_error_costs_one(costs.outcomes)

    def _findings(self) -> list[Finding]:
        """Return the messages about the costs, or only a reminder while questions are open."""
        if open_questions := self._count_unanswered():
            message = f"Answer {count(open_questions, 'more question')}, and the rule appears here."
            return [Finding("open_questions", Severity.NOTE, message)]
        stage = self.state.review
        findings = list(stage.value.findings) if stage.value else failure_of(stage)
        fix = Fix(_SAY_WHAT_WAS_DONE, lambda table: table)
        findings = [
            replace(finding, fixes=(fix,))
            if finding.code in (NO_EFFECT, ACTED_UNMATCHED)
            else finding
            for finding in findings
        ]
        return [_NOTHING_ENTERED, *findings] if self._is_untouched() else findings

    def _explain_current_cell(self) -> None:
        """Say in a sentence what the current cell of the grid means."""
        model = self.grid.costs
        index = self.grid.currentIndex()
        dataset = self.state.dataset.value
        if model.is_cell(index) and dataset:
            table = self.state.draft_costs or model.table
            review = self.state.review.value
            action, outcome = index.row(), index.column() - 1
            if table.is_transposed(dataset.classes):
                table, action, outcome = transpose(table), outcome, action
            implied = review.implied if review else None
            sentence = describe_cell(table, action, outcome, dataset.target, implied)
            self.sentence.setText(self.state.in_words(sentence))
        elif model.is_spend(index):
            self.sentence.setText(_ABOUT_SPEND)
        elif model.is_cashflow_mark(index):
            self.sentence.setText(_ABOUT_CASHFLOW)
        else:
            is_last_row = index.row() == model.actions
            about_cells = "" if self.questions else _ABOUT_CELLS  # answers need no formulas
            self.sentence.setText(_ABOUT_RIGHT_ACTIONS if is_last_row else about_cells)

    def _apply_fix(self, fix: Fix) -> None:
        """Apply a finding's fix to the costs, and to the roles of the columns that it names."""
        if fix.label == _SAY_WHAT_WAS_DONE:
            self.ask_for_effects()
            return
        self.state.set_costs(fix.apply(self.state.draft_costs or self.state.costs))
        if (data := self.state.data) and (fix.afterwards or fix.knows):
            roles = data.roles
            for name in fix.afterwards:
                roles = roles.assign(name, Role.AFTERWARDS)
            self.state.set_roles(reduce(Roles.as_known, fix.knows, roles))


def _named(
    implied: Implications, fits: Sequence[AmountFit], names: Names
) -> tuple[Implications, list[AmountFit]]:
    """Return the implications and the fits with the analyst's names for their columns."""
    if curves := implied.curves:
        implied = replace(implied, curves=replace(curves, column=names.column(curves.column)))
    amounts = (replace(fit.amount, column=names.column(fit.amount.column)) for fit in fits)
    return implied, [replace(fit, amount=amount) for fit, amount in zip(fits, amounts, strict=True)]
