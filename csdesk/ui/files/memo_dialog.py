"""What the author says on a memo's first page."""

from collections.abc import Callable

from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QWidget,
)

from csdesk.engine.report.memo import Cover
from csdesk.ui.widgets.basics import (
    STRETCH,
    accept_or_cancel,
    column,
    count_box,
    label,
    prepare_dialog,
    row,
    show_value,
)


class MemoDialog(QDialog):
    def __init__(self, parent: QWidget, cover: Cover, then: Callable[[Cover], None]) -> None:
        super().__init__(parent)
        prepare_dialog(self, "Write the memo", 560)
        self.title, self.author = QLineEdit(cover.title), QLineEdit(cover.author)
        self.request = QPlainTextEdit(cover.request, tabChangesFocus=True)
        self.request.setFixedHeight(4 * self.fontMetrics().height() + 10)
        self.volume = count_box("Cases a year", "not stated", lambda _: None)
        show_value(self.volume, min(cover.volume or 0, self.volume.maximum()))
        self.is_whole = QCheckBox("Add the pages for a validator")
        self.is_whole.setChecked(cover.is_whole)
        form = QFormLayout()
        form.addRow("Title", self.title)
        form.addRow("Author", self.author)
        form.addRow("The decision asked for", self.request)
        form.addRow(
            "Cases a year", row(self.volume, label("for a yearly figure", "muted", False), STRETCH)
        )
        form.addRow("", self.is_whole)
        about = label("The memo is one page for a manager: the saving, the rule and the risks.")
        buttons = accept_or_cancel(self, QDialogButtonBox.StandardButton.Save)
        self.accepted.connect(lambda: then(self._cover()))
        self.setLayout(column(about, form, STRETCH, buttons, margin=16))

    def _cover(self) -> Cover:
        texts = self.title.text(), self.author.text(), self.request.toPlainText()
        title, author, request = (" ".join(each.split()) for each in texts)
        return Cover(title, author, request, self.volume.value() or None, self.is_whole.isChecked())
