"""Asks which class each outcome of a foreign cost table is, and shows the result before use."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QDialog, QFormLayout, QFrame, QScrollArea, QWidget

from csdesk.engine.base.wording import quote
from csdesk.engine.costs.exchange.matching import Unmatched
from csdesk.engine.costs.exchange.notation import as_typed
from csdesk.engine.costs.sentences import describe_dearest_cell
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.dataset import Dataset
from csdesk.ui.widgets.basics import STRETCH, button, column, label, panel, row
from csdesk.ui.widgets.tables import FiguresTable, TextColumn


class MatchDialog(QDialog):
    """Matches a table's outcomes to the classes, and emits the result as `matched`."""

    matched = Signal(object)

    def __init__(self, parent: QWidget, title: str, offer: Unmatched, dataset: Dataset) -> None:
        super().__init__(parent)
        self._offer = offer
        self._target = dataset.target
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.explanation = label(offer.explanation)
        self.variant = self._choice(list(offer.variants), next(iter(offer.variants)))
        self.classes = [self._choice(list(dataset.classes), guess) for guess in offer.guess]
        self.preview = FiguresTable("The cost table that results")
        self.preview.setMaximumHeight(200)
        self.sentence = label()
        self.use_button = button("Use this table", self._use, kind="primary")
        self.use_button.setDefault(True)

        form = QFormLayout()
        form.setContentsMargins(0, 0, 0, 0)
        if len(offer.variants) > 1:
            form.addRow(label(offer.question, wrap=False), self.variant)
        for outcome, choice in zip(offer.outcomes, self.classes, strict=True):
            form.addRow(label(f"{quote(outcome)} is the class", wrap=False), choice)
        questions = QScrollArea(widgetResizable=True)
        questions.setFrameShape(QFrame.Shape.NoFrame)
        questions.setWidget(panel(form))
        questions.setFixedHeight(min(form.sizeHint().height(), 200))
        buttons = row(STRETCH, button("Cancel", self.reject), self.use_button)
        parts = self.explanation, questions, self.preview, self.sentence, STRETCH, buttons
        self.setLayout(column(*parts, spacing=14, margin=18))
        self.setMinimumWidth(600)
        self._show_result()

    def _choice(self, items: list[str], current: str) -> QComboBox:
        """Make a combo box of the items, with `current` chosen."""
        choice = QComboBox()
        choice.addItems(items)
        choice.setCurrentText(current)
        choice.activated.connect(lambda: self._on_choice(choice))
        return choice

    def _on_choice(self, changed: QComboBox) -> None:
        """Show the new result. An outcome that lost its class to another takes the freed class."""
        taken = {choice.currentIndex() for choice in self.classes}
        for free in set(range(len(self.classes))) - taken:
            for other in self.classes:
                if other is not changed and other.currentIndex() == changed.currentIndex():
                    other.setCurrentIndex(free)
        self._show_result()

    def _table(self) -> CostTable:
        """Return the cost table that the current choices give."""
        classes = [choice.currentText() for choice in self.classes]
        return self._offer.match(self.variant.currentText(), classes)

    def _show_result(self) -> None:
        table = self._table()
        kind = table.accounting.word.capitalize()
        columns = [
            TextColumn(f"{kind} if {quote(outcome)}", [*map(as_typed, cells)].__getitem__, True)
            for outcome, cells in zip(table.outcomes, zip(*table.cells, strict=True), strict=True)
        ]
        self.preview.fill(columns, table.actions)
        self.sentence.setText(describe_dearest_cell(table, self._target))

    def _use(self) -> None:
        self.matched.emit(self._table())
        self.accept()
