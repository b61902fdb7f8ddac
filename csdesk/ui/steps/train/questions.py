"""The columns that the forest leans on, and the question which of them are known in time."""

from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QButtonGroup,
    QCheckBox,
    QGridLayout,
    QProgressBar,
    QRadioButton,
    QScrollArea,
    QWidget,
)

from csdesk.engine.analysis.inquiry import Inquiry, Leading
from csdesk.engine.base.wording import count, listing, percent
from csdesk.engine.data.roles import Role
from csdesk.ui.files.actions import FileActions
from csdesk.ui.state.project import State
from csdesk.ui.theme import current_theme
from csdesk.ui.widgets.basics import STRETCH, button, column, label, panel, row, tooltip

COMPARE = "Compare with a file of new cases…"
_ASKING = (
    "Some of them look as if they were filled in after the outcome. A model that reads such a "
    "column promises a saving that new cases cannot give, so there is no figure until you answer. "
    "If the columns that take their place are suspect too, csdesk asks again."
)
_NO_SUSPECTS = "The model leans most on these columns. If one is filled in only afterwards, say so."
_BAR_SIZE = 64, 8


@dataclass(frozen=True)
class Answer:
    """The controls with which the user says when one column is known."""

    leading: Leading
    known: QRadioButton
    afterwards: QRadioButton
    with_alike: QCheckBox


class QuestionPanel(QWidget):
    """Lists the columns that the forest leans on, and asks when each of them is known."""

    def __init__(self, state: State, files: FileActions) -> None:
        super().__init__()
        self._state = state
        self._shown: object = None
        self.answers: dict[str, Answer] = {}
        self.hint = label(kind="muted")
        self._rows = QScrollArea(widgetResizable=True)
        self._rows.setFrameShape(QScrollArea.Shape.NoFrame)
        self._rows.setAccessibleName("The columns that the model leans on")
        self.answer_button = button("Use these answers", self._answer, kind="primary")
        self.cases_button = button(COMPARE, files.tables.ask_for_cases)
        heading = label("Which of these do you know when you decide?", "heading")
        buttons = row(self.answer_button, self.cases_button, STRETCH)
        self.setLayout(column(heading, self.hint, self._rows, buttons, spacing=8))

    def refresh(self) -> None:
        """List the columns anew if they changed. The panel is hidden until they are found."""
        state = self._state
        inquiry = self._state.inquiry.value
        self.setVisible(inquiry is not None)
        if inquiry and (shown := (inquiry, state.confirmed, state.names)) != self._shown:
            self._shown = shown
            self.hint.setText(_ASKING if state.questions else _NO_SUSPECTS)
            self._show_columns(inquiry)
            self._offer_answering()

    def _show_columns(self, inquiry: Inquiry) -> None:
        """Lay out each column with its bar and its answer.

        Suspects come first, with the evidence.
        """
        grid = QGridLayout()
        self.answers = {}
        grid.setHorizontalSpacing(10)
        rows = panel(column(grid, STRETCH))
        largest_share = max((leading.share for leading in inquiry.columns), default=0) or 1
        in_order = sorted(inquiry.columns, key=lambda leading: leading not in self._state.questions)
        for index, leading in enumerate(in_order):
            name = self._state.names.column(leading.column)
            answer = self.answers[leading.column] = self._make_answer(leading, name, rows)
            bar = QProgressBar(
                maximum=100, value=round(100 * leading.share / largest_share), textVisible=False
            )
            bar.setFixedSize(*_BAR_SIZE)
            bar.setStyleSheet(
                "QProgressBar { border: none; background: transparent; }"
                f"QProgressBar::chunk {{ background: {current_theme().accent}; }}"
            )
            bar.setAccessibleName(f"{name}: {percent(leading.share)} of what the model learned")
            for place, part in enumerate(
                (label(name, wrap=False), bar, answer.known, answer.afterwards)
            ):
                grid.addWidget(part, 2 * index, place)
            if leading in self._state.questions:
                evidence = self._state.in_words(leading.evidence)
                why = column(label(f"{evidence[:1].upper()}{evidence[1:]}.", "muted"), spacing=2)
                if leading.alike:
                    why.addWidget(answer.with_alike)
                why.setContentsMargins(16, 0, 0, 8)
                grid.addLayout(why, 2 * index + 1, 0, 1, 5, Qt.AlignmentFlag.AlignTop)
        grid.setColumnStretch(4, 1)
        if earlier := self._rows.takeWidget():
            earlier.deleteLater()
        self._rows.setWidget(rows)

    def _make_answer(self, leading: Leading, name: str, owner: QWidget) -> Answer:
        """Make one column's controls. A suspect starts as known only afterwards."""
        group = QButtonGroup(owner)
        known, afterwards = QRadioButton("When deciding"), QRadioButton("Only afterwards")
        for choice in (known, afterwards):
            choice.setAccessibleName(f"{name} is known {choice.text().lower()}")
            group.addButton(choice)
        (afterwards if leading in self._state.questions else known).setChecked(True)
        alike = list(map(self._state.names.column, leading.alike))
        with_alike = QCheckBox(f"The same goes for {listing(alike)}".replace("&", "&&"))
        with_alike.setToolTip(tooltip(f"{count(len(alike), 'like name')}: {', '.join(alike)}"))
        group.buttonClicked.connect(self._offer_answering)
        return Answer(leading, known, afterwards, with_alike)

    def _offer_answering(self) -> None:
        """Show the button only if a question is open or a column is marked as known afterwards."""
        is_changed = any(answer.afterwards.isChecked() for answer in self.answers.values())
        self.answer_button.setVisible(is_changed or bool(self._state.questions))

    def _answer(self) -> None:
        """Apply the answers.

        Only a suspect is confirmed as known: the others were never in question.
        """
        if not (data := self._state.data):
            return
        roles = data.roles
        known = set[str]()
        for name, answer in self.answers.items():
            alike = answer.leading.alike if answer.with_alike.isChecked() else ()
            if answer.afterwards.isChecked():
                for column_name in (name, *alike):
                    roles = roles.assign(column_name, Role.AFTERWARDS)
            elif answer.leading.evidence:
                known |= {name, *alike}
        self._state.answer(roles, known)
