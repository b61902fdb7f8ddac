"""Costs by answering questions: which kind of decision it is, and then what things cost."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QComboBox, QGridLayout, QPushButton, QWidget

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import quote, with_marks
from csdesk.engine.costs.exchange.notation import as_typed
from csdesk.engine.costs.interview import (
    answer_with_column,
    answer_with_text,
    answering_column,
    assumption_for,
    columns_on_offer,
    sought_outcome,
    start_table,
    swap_outcomes,
)
from csdesk.engine.costs.table import CostTable
from csdesk.engine.costs.trades import TRADES, AnswerKind, Question, Trade
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.tables.labels import TRUTHS, find_label, label_key
from csdesk.engine.data.tables.names import Names
from csdesk.ui.state.project import State
from csdesk.ui.widgets.basics import button, column, combo_box, label, offer, row, stretching
from csdesk.ui.widgets.fields import ComboBox

FIELD_WIDTH = 195
_ICONS = "bank", "review", "card", "person", "letter", "pulse", "gear"


class TradeChooser(QWidget):
    """Offers the kinds of decision that csdesk has questions for."""

    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.buttons: dict[str, QPushButton] = {}
        for trade, icon in zip(TRADES, _ICONS, strict=True):
            text = f"  {trade.title}: {trade.purpose[0].lower()}{trade.purpose[1:]}"
            choice = button(text, partial(self.chosen.emit, trade), icon=icon)
            choice.setStyleSheet("text-align: left; padding: 8px;")
            self.buttons[trade.title] = choice
        about = label(
            "Pick one and answer a few questions, or type your own numbers into the table.", "muted"
        )
        title = label("What do you decide?", "heading")
        self.setLayout(column(title, about, *self.buttons.values(), spacing=5))


class AnswerField(ComboBox):
    """Takes a typed number, or a column from its list."""

    def __init__(self, question: Question, on_answer: Callable[[], None]) -> None:
        super().__init__(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.question = question
        self.setAccessibleName(question.text)
        self.setFixedWidth(FIELD_WIDTH)
        self.setCompleter(None)  # type: ignore[arg-type]
        editor = self.lineEdit()
        assert editor
        self.editor = editor
        example = with_marks(question.example)
        if question.kind is AnswerKind.SHARE:
            example += "%"
        editor.setPlaceholderText(f"e.g. {example}, or a column")
        editor.editingFinished.connect(on_answer)
        self.activated.connect(lambda _: on_answer())
        self.shown = ""

    def show_answer(self, text: str, columns: list[str]) -> None:
        """List the columns, and show the stored answer unless the user is typing another."""
        with QSignalBlocker(self):
            if columns != [self.itemText(index) for index in range(self.count())]:
                self.clear()
                self.addItems(columns)
                self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 30)
                self.setCurrentIndex(-1)
            if not self.editor.isModified() and (text, text) != (self.shown, self.currentText()):
                self.setEditText(text)
                self.editor.setCursorPosition(0)
        self.shown = text


class QuestionsForm(QWidget):
    """The questions of the trade that the cost table belongs to."""

    refused = Signal(str)
    left = Signal()  # the user wants another kind of decision

    def __init__(self, state: State, trade: Trade) -> None:
        super().__init__()
        self._state = state
        self.trade = trade
        self.outcome = combo_box(trade.outcome_question, [], self._choose_outcome)
        self.outcome.setFixedWidth(FIELD_WIDTH)
        self.fields = {
            question.name: AnswerField(question, partial(self._answer, question))
            for question in trade.questions
        }
        self.other_button = button("Another kind", self.left.emit, "link")
        grid = QGridLayout()
        grid.setSpacing(8)
        grid.setContentsMargins(0, 0, 0, 0)
        heading = row(label(trade.purpose, "heading"), self.other_button)
        grid.addLayout(stretching(heading, 1), 0, 0, 1, 2)
        for grid_row, field in enumerate([self.outcome, *self.fields.values()], start=1):
            grid.addWidget(label(field.accessibleName()), grid_row, 0)
            grid.addWidget(field, grid_row, 1)
        grid.setColumnStretch(0, 1)
        self.setLayout(grid)

    def show_table(self, table: CostTable, dataset: Dataset) -> None:
        """Fill in each field with the answer that the cost table holds."""
        names = self._state.names
        offer(self.outcome, [_as_in_the_file(name, dataset) for name in dataset.classes])
        self.outcome.setCurrentText(_as_in_the_file(sought_outcome(table), dataset))
        columns = list(map(names.column, columns_on_offer(dataset)))
        for name, field in self.fields.items():
            text = table.assumptions[assumption_for(name, table) or name]
            source = answering_column(text)
            field.show_answer(names.column(source) if source else as_typed(text), columns)

    def _answer(self, question: Question) -> None:
        """Put the number or the column in the question's field into the costs."""
        field = self.fields[question.name]
        state = self._state
        table = state.costs
        dataset = state.dataset.value
        typed = field.currentText().strip()
        field.editor.setModified(False)
        if typed == field.shown or not (table and dataset and assumption_for(question.name, table)):
            return
        columns = {state.names.column(name): name for name in columns_on_offer(dataset)}
        try:
            if title := find_label(typed, list(columns)):
                state.set_costs(answer_with_column(table, question, columns[title], dataset))
            else:
                state.set_costs(answer_with_text(table, question, typed))
        except InputError as error:
            self.show_table(table, dataset)
            self.refused.emit(str(error))

    def _choose_outcome(self) -> None:
        """Swap the table's two outcomes if the user picked the other one as the one sought."""
        state = self._state
        table = state.costs
        dataset = state.dataset.value
        if not (table and dataset):
            return
        if dataset.classes[self.outcome.currentIndex()] != sought_outcome(table):
            state.set_costs(swapped := swap_outcomes(table))
            _name_the_outcomes(state, self.trade, swapped, dataset)


def start_questions(state: State, trade: Trade) -> None:
    """Replace the costs by the trade's table, and call the cases and outcomes as it does."""
    dataset = state.dataset.value
    earlier = state.costs
    if dataset and earlier:
        table = start_table(trade, dataset, earlier.unit)
        state.change_scenario(costs=table, limits=(), threshold=None, today=None, baseline=None)
        if state.names.case in ("", *(other.case for other in TRADES)):
            state.add_names(Names(case=trade.case))
        _name_the_outcomes(state, trade, table, dataset)


def _name_the_outcomes(state: State, trade: Trade, table: CostTable, dataset: Dataset) -> None:
    """Replace labels such as 0 and 1 by the trade's words, unless that would outdate a forest."""
    labels = {name: _label_of(name, dataset) for name in dataset.classes}
    trade_words = {name for other in TRADES for name in other.outcomes}
    named_by_a_trade = set(dataset.classes) <= trade_words and any(
        name != text for name, text in labels.items()
    )
    are_yes_or_no = all(label_key(name) in TRUTHS for name in dataset.classes)
    earlier = dataset.shaping.names_for(dataset.target)
    if named_by_a_trade or (are_yes_or_no and not (earlier or state.forest)):
        sought = sought_outcome(table)
        names = {text: trade.outcomes[name == sought] for name, text in labels.items()}
        state.name_classes({**earlier, **names})


def _label_of(name: str, dataset: Dataset) -> str:
    """Return the file's own label for a class, unless several were merged into it."""
    given = dataset.shaping.names_for(dataset.target)
    labels = [text for text, class_name in given.items() if class_name == name]
    return labels[0] if len(labels) == 1 else name


def _as_in_the_file(name: str, dataset: Dataset) -> str:
    """Return the file's label for a class, in quotes."""
    return quote(_label_of(name, dataset))
