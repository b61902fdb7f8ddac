"""Why one case got its decision, and what other values would do."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from csdesk.engine.analysis.explanation import Explanation, explain_case
from csdesk.engine.base.wording import figure, percent, quote
from csdesk.engine.costs.rule import UNDECIDED
from csdesk.engine.model.model import Model
from csdesk.ui.stage import Stage
from csdesk.ui.theme import series_colour, tint
from csdesk.ui.widgets.basics import button, column, label, row

_NAME, _VALUE, _PUSH = range(3)
_STRONGEST_TINT = 0.45


class CasePanel(QWidget):
    def __init__(
        self, add_stage: Callable[[Callable[[], None]], Stage[Any]], close: Callable[[], None]
    ) -> None:
        super().__init__()
        self._explained: Stage[Explanation] = add_stage(self._show_explanation)
        self._model: Model | None = None
        self._cells: dict[str, str] = {}
        self._action, self._is_edited = UNDECIDED, False
        self.verdict = label(kind="heading")
        self.sum = label(kind="muted")
        self.table = QTableWidget(0, 3)
        self.table.setAccessibleName("The case's values, and how each pushed")
        self.table.setHorizontalHeaderLabels(["Column", "Value (edit it)", "Push"])
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.table.horizontalHeader().setSectionResizeMode(
            _PUSH, QHeaderView.ResizeMode.ResizeToContents
        )
        self.table.verticalHeader().hide()
        self.table.setWordWrap(False)
        self.table.setTabKeyNavigation(False)
        self.table.itemChanged.connect(self._edit)
        top = row(self.verdict, button("Close", close))
        top.setStretch(0, 1)
        self.setLayout(column(top, self.table, self.sum, spacing=4))

    def show_case(self, model: Model, cells: dict[str, str], action: int) -> None:
        self._model, self._cells, self._action, self._is_edited = model, cells, action, False
        self.table.setRowCount(0)
        self._explained.start(partial(explain_case, model, cells))

    def _edit(self, item: QTableWidgetItem) -> None:
        assert self._model
        self._cells = self._cells | {self._item(item.row(), _NAME).text(): item.text()}
        self._is_edited = True
        self._explained.start(partial(explain_case, self._model, self._cells))

    def _show_explanation(self) -> None:
        explained, model = self._explained.value, self._model
        if not (explained and model):
            self.verdict.clear()
            self.sum.clear()
            return
        pushes = explained.pushes
        strongest = max(map(abs, pushes.values())) or 1
        with QSignalBlocker(self.table):
            if not self.table.rowCount():  # rows keep their places while they are edited
                self._add_rows(sorted(self._cells, key=lambda name: -abs(pushes.get(name, 0))))
            for at in range(self.table.rowCount()):
                push, item = pushes.get(self._item(at, _NAME).text(), 0), self._item(at, _PUSH)
                item.setText(_spell(push, explained) if push else "")
                item.setBackground(
                    tint(series_colour(int(push > 0)), _STRONGEST_TINT * abs(push) / strongest)
                )
        self.verdict.setText(self._describe(explained, model))
        unit = "per cent" if explained.is_probability else "points (log odds)"
        start, end = (
            _spell(each, explained).lstrip("+") for each in (explained.start, explained.score)
        )
        outcome, flags = (
            quote(model.predictor.classes[explained.outcome]),
            explained.decisions.flags,
        )
        self.sum.setText(
            f"The pushes take the forest's score for {outcome} from {start} to {end}, in {unit} "
            "and before any adjustment." + "".join(f" Flagged: {flag}." for flag in flags)
        )

    def _describe(self, explained: Explanation, model: Model) -> str:
        action, names = int(explained.decisions.actions[0]), model.costs.actions
        decision = "Undecided" if action == UNDECIDED else quote(names[action])
        chance = percent(explained.decisions.probabilities[0, explained.outcome])
        text = f"{decision}, with {quote(model.predictor.classes[explained.outcome])} at {chance}"
        if self._is_edited:
            return f"As edited: {text}"
        return (
            text
            if action == self._action
            else f"{text}, but {quote(names[self._action])} under the limit"
        )

    def _add_rows(self, names: list[str]) -> None:
        self.table.setRowCount(len(names))
        for at, name in enumerate(names):
            for position, text in enumerate((name, self._cells[name], "")):
                item = QTableWidgetItem(text)
                if position != _VALUE:
                    item.setFlags(Qt.ItemFlag.ItemIsEnabled)
                self.table.setItem(at, position, item)

    def _item(self, at: int, position: int) -> QTableWidgetItem:
        item = self.table.item(at, position)
        assert item
        return item


def _spell(score: float, explained: Explanation) -> str:
    return figure(100 * score, "+.1f") if explained.is_probability else figure(score, "+.2f")
