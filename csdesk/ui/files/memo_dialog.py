"""Previews of documents about a model, and the form for a memo's cover."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QScrollArea,
    QWidget,
)

from csdesk.engine.base.runner import Runner
from csdesk.engine.report.memo import Cover, memo_html
from csdesk.engine.storage.model_file import SavedModel
from csdesk.ui.printing import as_images
from csdesk.ui.stage import Stage
from csdesk.ui.widgets.basics import (
    STRETCH,
    accept_or_cancel,
    column,
    count_box,
    label,
    panel,
    prepare_dialog,
    row,
    show_value,
    stretching,
)

_PAGE_WIDTH = 840  # of A4 at 96 dots an inch, with room for a scroll bar
_FORM_WIDTH = 280
_PAUSE_IN_TYPING_MS = 400
_FORMATS = "You can save it as PDF, as a Word document to edit, or as a web page."

Render = Callable[[SavedModel], str]  # as HTML


class DocumentPreview(QDialog):
    """Shows the pages of a document about a model, and saves it on request."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        prepare: Callable[[Runner], SavedModel],
        render: Render,
        save: Callable[[SavedModel], None],
    ) -> None:
        super().__init__(parent)
        prepare_dialog(self, title, 640)
        self._render = render
        self.prepared: Stage[SavedModel] = Stage(self)
        self.pages: Stage[list[QImage]] = Stage(self)
        self._status = label("Writing…", "muted")
        self._status.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._preview = QScrollArea(widgetResizable=True)
        self._preview.setAccessibleName("The pages as they will be saved")
        self._preview.setWidget(self._status)
        buttons = accept_or_cancel(self, QDialogButtonBox.StandardButton.Save)
        self._save_button = buttons.button(QDialogButtonBox.StandardButton.Save)
        self._save_button.setEnabled(False)
        self.form = column(STRETCH, label(_FORMATS, "muted"), buttons, spacing=6)
        side = panel(self.form)
        side.setFixedWidth(_FORM_WIDTH)
        self.setLayout(stretching(row(self._preview, side, spacing=14, margin=12), 1))
        room = parent.window().size()
        self.resize(min(room.width() - 40, _PAGE_WIDTH + _FORM_WIDTH + 40), room.height() - 50)

        self.prepared.changed.connect(self.redraw)
        self.pages.changed.connect(self._show_pages)
        self._save = save
        self.prepared.start(prepare)

    def done(self, result: int) -> None:
        """Stop the jobs and close. If Save was chosen, then hand the model to `save`."""
        saved = self.prepared.value
        self.prepared.cancel()
        self.pages.cancel()
        super().done(result)
        if saved and result == QDialog.DialogCode.Accepted:
            self._save(saved)

    def renderer(self) -> Render:
        """Return the function that writes the HTML.

        It runs on another thread, so it must read no widget.
        """
        return self._render

    def redraw(self) -> None:
        """Draw the pages in the background if the model is ready, or show why it failed."""
        saved = self.prepared.value
        self._save_button.setEnabled(saved is not None)
        if saved:
            self.pages.start(partial(_draw_pages, self.renderer(), saved, self.devicePixelRatio()))
        elif self.prepared.error:
            self._status.setText(self.prepared.error)

    def _show_pages(self) -> None:
        """Show the drawn pages, and keep the place to which the user had scrolled."""
        if self.pages.error:
            self._preview.setWidget(label(self.pages.error, "muted"))
        if not (images := self.pages.value):
            return
        sheets = column(spacing=10, margin=10)
        for image in images:
            image.setDevicePixelRatio(self.devicePixelRatio())
            sheet = QLabel(pixmap=QPixmap.fromImage(image))
            sheets.addWidget(sheet, alignment=Qt.AlignmentFlag.AlignHCenter)
        scrolled = self._preview.verticalScrollBar().value()
        self._preview.setWidget(panel(sheets))
        self._preview.verticalScrollBar().setValue(scrolled)


class MemoDialog(DocumentPreview):
    """Previews the memo beside a form for its cover. The preview follows what is typed."""

    def __init__(
        self,
        parent: QWidget,
        cover: Cover,
        file: Path | None,
        prepare: Callable[[Runner], SavedModel],
        save: Callable[[Cover, SavedModel], None],
    ) -> None:
        render = partial(_render_memo, cover, file)
        super().__init__(
            parent, "The memo", prepare, render, lambda saved: save(self._cover(), saved)
        )
        self._file = file
        pause = QTimer(self, singleShot=True, interval=_PAUSE_IN_TYPING_MS)
        pause.timeout.connect(self.redraw)
        self.finished.connect(lambda _: pause.stop())
        self.title = QLineEdit(cover.title)
        self.author = QLineEdit(cover.author)
        self.request = QPlainTextEdit(cover.request, tabChangesFocus=True)
        self.request.setFixedHeight(7 * self.fontMetrics().height())
        self.volume = count_box("Cases a year", "not stated", lambda _: self.redraw())
        show_value(self.volume, min(cover.volume or 0, self.volume.maximum()))
        self.is_whole = QCheckBox("Add the pages for a validator")
        self.is_whole.setChecked(cover.is_whole)
        self.is_whole.toggled.connect(lambda _: self.redraw())
        for text_field in (self.title, self.author, self.request):
            text_field.textChanged.connect(lambda *_: pause.start())

        fields = column(spacing=4)
        for title, field in (
            ("Title", self.title),
            ("Author", self.author),
            ("The decision asked for", self.request),
            ("Cases a year, for yearly figures", self.volume),
        ):
            field.setAccessibleName(title)
            fields.addWidget(label(title))
            fields.addWidget(field)
            fields.addSpacing(6)
        fields.addWidget(self.is_whole)
        self.form.insertLayout(0, fields)
        self.title.setFocus()

    def renderer(self) -> Render:
        return partial(_render_memo, self._cover(), self._file)

    def _cover(self) -> Cover:
        """Return the cover as it is typed, with each text tidied onto one line."""
        texts = self.title.text(), self.author.text(), self.request.toPlainText()
        title, author, request = (" ".join(text.split()) for text in texts)
        return Cover(title, author, request, self.volume.value() or None, self.is_whole.isChecked())


def _render_memo(cover: Cover, file: Path | None, saved: SavedModel) -> str:
    return memo_html(saved.model, saved.card, file, cover)


def _draw_pages(render: Render, saved: SavedModel, scale: float, _: Runner) -> list[QImage]:
    return as_images(render(saved), scale)
