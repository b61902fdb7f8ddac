"""The list of questions, and the one that is open."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QColor, QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QFrame

from csdesk.engine.analysis import answers
from csdesk.engine.analysis.run import Run
from csdesk.engine.base.runner import Runner
from csdesk.ui.files.actions import FileActions
from csdesk.ui.stage import Stage
from csdesk.ui.state.project import State
from csdesk.ui.steps.decide.groups import GroupsView
from csdesk.ui.steps.decide.rivals import RivalView
from csdesk.ui.steps.decide.sureness.chances import HitsView, ReliabilityView, ThresholdView
from csdesk.ui.steps.decide.sureness.columns import ColumnsView
from csdesk.ui.steps.decide.sureness.luck import LuckView
from csdesk.ui.steps.decide.sureness.scenarios import ScenariosView
from csdesk.ui.steps.decide.sureness.shares import SharesView
from csdesk.ui.steps.decide.sureness.strategies import StrategiesView
from csdesk.ui.steps.decide.sureness.what_if import WhatIfView
from csdesk.ui.steps.decide.view import View
from csdesk.ui.theme import current_theme, tint
from csdesk.ui.widgets.basics import (
    STRETCH,
    button,
    column,
    label,
    panel,
    row,
    scrolling,
    stretching,
)
from csdesk.ui.widgets.stack import Stack

_QUESTION_WIDTH = 300
_WIDE = 1400  # on so wide a page, the evidence stands beside the questions
_LIST_WIDTH = 560


class QuestionRow(QFrame):
    """A row of the list: a question that opens its view when clicked, and its short answer."""

    def __init__(
        self,
        text: str,
        answer: Callable[[Run, Runner], str],
        view: View,
        on_open: Callable[["QuestionRow"], None],
    ) -> None:
        super().__init__()
        self.text = text
        self.find_answer = answer
        self.view = view
        self.stage: Stage[str] = Stage(self)
        self.answer = label()
        self.button = button(text, partial(on_open, self), kind="link")
        self.button.setFixedWidth(_QUESTION_WIDTH)
        self.button.setStyleSheet("text-align: left;")
        self.stage.changed.connect(self._show_answer)
        self.setProperty("kind", "line")
        self.setMinimumHeight(2 * self.fontMetrics().height() + 8)  # rows stay put as answers come
        self._parts = stretching(row(self.button, self.answer), 0, 1)
        self.setLayout(self._parts)

    def stack(self, is_stacked: bool) -> None:
        """Put the answer below the question, or else beside it."""
        directions = QBoxLayout.Direction
        self._parts.setDirection(directions.TopToBottom if is_stacked else directions.LeftToRight)
        self._parts.setSpacing(0 if is_stacked else 10)
        margin = 6 if is_stacked else 0
        self._parts.setContentsMargins(margin, margin, margin, margin)

    def mark(self, is_open: bool) -> None:
        """Highlight the row if `is_open`, or else clear its highlight."""
        pale = tint(current_theme().accent).name(QColor.NameFormat.HexArgb)
        self.setStyleSheet(f"QuestionRow {{ background: {pale}; }}" if is_open else "")

    def _show_answer(self) -> None:
        stage = self.stage
        self.answer.setText(stage.value or stage.error or ("Working…" if stage.running else ""))


class SurenessPage(View):
    """The questions and the evidence for the open one, side by side if there is room."""

    turned = Signal()

    def __init__(self, state: State, files: FileActions) -> None:
        super().__init__(state, files)
        self.luck = LuckView(state, files)
        self.what_if = WhatIfView(state, files)
        self.shares = SharesView(state, files)
        self.scenarios = ScenariosView(state, files)
        self.hits = HitsView(state, files)
        self.reliability = ReliabilityView(state, files)
        self.threshold = ThresholdView(state, files)
        self.columns = ColumnsView(state, files)
        self.strategies = StrategiesView(state, files)
        self.rivals = RivalView(state, files)
        self.groups = GroupsView(state, files)
        self.questions = [
            QuestionRow(text, answer, view, self.open)
            for text, answer, view in (
                ("Could it be luck?", answers.about_luck, self.luck),
                ("What if a cost is wrong?", answers.about_costs, self.what_if),
                ("Is an outcome rarer in reality?", answers.about_shares, self.shares),
                ("What if times change?", answers.about_scenarios, self.scenarios),
                ("How many does it catch?", answers.about_hits, self.hits),
                ("Can the chances be trusted?", answers.about_chances, self.reliability),
                ("Would another threshold do better?", answers.about_thresholds, self.threshold),
                ("Would another strategy do better?", answers.about_strategies, self.strategies),
                ("Which columns matter, and how?", answers.about_columns, self.columns),
                ("Is it better than what we have?", answers.about_rivals, self.rivals),
                ("Does it treat groups alike?", answers.about_groups, self.groups),
            )
        ]
        self.opened: QuestionRow | None = None
        self.back_button = button("All questions", partial(self.open, None), "link", "back")
        self._heading = label(kind="heading", wrap=False)
        self.answer = label()
        self._views = Stack()
        self._is_wide = False
        for question in self.questions:
            self._views.addWidget(question.view)
            question.stage.changed.connect(self._show_answer)
            if not question.view.applies_to(None):
                question.hide()
        self.strategies.judged.connect(self._show_answer)
        top = row(self.back_button, self._heading, STRETCH)
        self._list = scrolling(column(*self.questions, spacing=0))
        self._evidence = panel(
            stretching(column(top, self.answer, self._views, spacing=6), 0, 0, 1)
        )
        self.setLayout(column(6, row(self._list, self._evidence, spacing=20), spacing=0))
        self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Switch between the wide and the narrow layout.

        The wide one always has a question open.
        """
        if self._is_wide != (self.width() >= _WIDE):
            self._is_wide = not self._is_wide
            self.open(self.opened or (self.questions[1] if self._is_wide else None))

    def _arrange(self) -> None:
        """Show the list, the evidence or both, to suit the width and the open question."""
        self._list.setVisible(self._is_wide or not self.opened)
        self._list.setMinimumWidth(_LIST_WIDTH if self._is_wide else 0)
        self._list.setMaximumWidth(_LIST_WIDTH if self._is_wide else self.maximumWidth())
        self._evidence.setVisible(self.opened is not None)
        self.back_button.setVisible(not self._is_wide)
        for question in self.questions:
            question.stack(self._is_wide)
            question.mark(self._is_wide and question is self.opened)

    def open(self, question: QuestionRow | None) -> None:
        """Show the evidence for a question, or with None go back to the list."""
        earlier = self.opened
        self.opened = question
        if question:
            self._views.setCurrentWidget(question.view)
            self._heading.setText(question.text)
        self._arrange()
        if not self._is_wide:
            (earlier.button if earlier and not question else self.back_button).setFocus()
        self.turned.emit()
        self.follow_result()

    def follow_result(self) -> None:
        """Work out the answers that are in sight, and keep those already under way or done."""
        if self.run:
            for question in self.questions:
                question.setVisible(question.view.applies_to(self.run))
            if self.opened and self.opened.isHidden():
                self.open(self.questions[0] if self._is_wide else None)
        for question in self.questions:
            work = partial(_answer, question.find_answer, self.run) if self.run else None
            is_wanted = (
                self._is_wide or self.opened in (None, question) or question.stage.follows(work)
            )
            question.stage.follow(work if is_wanted else None)
        self._show_answer()

    def _show_answer(self) -> None:
        if self.opened:
            verdict = self.strategies.verdict if self.opened.view is self.strategies else ""
            self.answer.setText(verdict or self.opened.answer.text() or "Working…")


def _answer(find_answer: Callable[[Run, Runner], str], run: Run, runner: Runner) -> str:
    return run.model.in_words(find_answer(run, runner))
