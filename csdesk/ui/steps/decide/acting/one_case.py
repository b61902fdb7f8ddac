"""One case: why it gets its decision, and a form to try other values in."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QLineEdit, QWidget

from csdesk.engine.analysis.explanation import (
    Explanation,
    explain_case,
    offered_labels,
    typical_case,
)
from csdesk.engine.model.model import Model
from csdesk.engine.report.charts import Bar
from csdesk.ui.stage import Stage
from csdesk.ui.theme import current_theme, series_colour
from csdesk.ui.widgets.bar_plots import BarPlot
from csdesk.ui.widgets.basics import (
    column,
    from_the_top,
    label,
    prepare_dialog,
    row,
    scrolling,
    stretching,
)
from csdesk.ui.widgets.fields import ComboBox

_MOST_LABELS_OFFERED = 500


class ReasonsPanel(QWidget):
    """One case's decision, with a bar for each reason. It shows what `explained` works out."""

    def __init__(self) -> None:
        super().__init__()
        self.explained: Stage[Explanation] = Stage(self)
        self.explained.changed.connect(self._show)
        self.verdict = label(kind="heading")
        self.notes = label(kind="muted")
        self.chart = BarPlot("What each value did to the chance", 220)
        self.setMinimumWidth(380)
        self.setLayout(
            column(self.verdict, self.notes, from_the_top(self.chart, self.chart.legend), spacing=4)
        )

    def _show(self) -> None:
        if self.explained.running:  # which is brief, so the earlier case stays meanwhile
            return
        explained = self.explained.value
        against_colour = series_colour(1)
        self.verdict.setText(explained.verdict if explained else self.explained.error or "")
        self.notes.setText(" ".join(explained.notes) if explained else "")
        self.notes.setVisible(bool(self.notes.text()))
        pushes = explained.pushes if explained else {}
        self.chart.draw(
            [Bar(words, push, "") for words, push in pushes.items()], negative=against_colour
        )
        if explained and pushes:
            self.chart.add_to_legend(explained.sides[0], against_colour)
            self.chart.add_to_legend(explained.sides[1], current_theme().accent)


class CaseDialog(QDialog):
    """A form for one case's values, whose decision follows each change.

    It starts from the given cells, or else from a typical case.
    """

    def __init__(
        self, parent: QWidget, model: Model, cells: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(parent)
        prepare_dialog(self, "Decide one case", 900)
        self.resize(900, 520)
        self._model = model
        self.reasons = ReasonsPanel()
        self.fields: dict[str, QLineEdit] = {}
        form = QFormLayout()
        for name, text in (cells or typical_case(model)).items():
            labels = offered_labels(model, name)
            choice = ComboBox(editable=True, minimumContentsLength=12) if labels else None
            self.fields[name] = field = QLineEdit(placeholderText="missing")
            if choice:
                choice.setSizeAdjustPolicy(
                    ComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
                )
                choice.setLineEdit(field)
                choice.addItems(labels[:_MOST_LABELS_OFFERED])
            (choice or field).setAccessibleName(name)
            field.setText(model.names.code(name, text))
            field.textChanged.connect(lambda _: self._decide())
            title = label(model.names.column(name))
            title.setFixedWidth(170)
            form.addRow(title, choice or field)
        start = "" if cells else "These are the values of a typical case. "
        about = label(f"{start}Change any of them, and the decision follows.", "muted")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.button(QDialogButtonBox.StandardButton.Close).setAutoDefault(False)
        buttons.rejected.connect(self.reject)
        self.finished.connect(lambda _: self.reasons.explained.cancel())
        sides = stretching(row(scrolling(form), self.reasons, spacing=20), 1, 1)
        self.setLayout(column(about, sides, buttons, margin=16))
        self._decide()

    def _decide(self) -> None:
        cells = {name: field.text() for name, field in self.fields.items()}
        self.reasons.explained.start(partial(explain_case, self._model, cells))
