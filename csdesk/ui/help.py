"""The manual, in a window of its own. It needs no network."""

import re

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import (
    QColor,
    QImage,
    QTextBlock,
    QTextCursor,
    QTextDocument,
    QTextOption,
    QTextTable,
)
from PySide6.QtWidgets import QDialog, QListWidget, QMessageBox, QTextBrowser, QWidget

from csdesk.engine.base.resources import MANUAL
from csdesk.ui.notices import NoticesWindow
from csdesk.ui.theme import current_theme
from csdesk.ui.widgets.basics import button, column, message_box, row
from csdesk.version import __version__

PAGES = (
    "tutorial.md",
    "window.md",
    "columns.md",
    "honest-figures.md",
    "costs.md",
    "words.md",
    "hand-over.md",
    "checking.md",
    "campaigns.md",
    "exports.md",
    "formats.md",
    "methods.md",
    "command-line.md",
    "python.md",
    "benchmarks.md",
)
_PICTURE_WIDTH = 680
_ABOUT = (
    "Cost-sensitive decisions from a table, with a forest small enough to deploy.\n\n"
    "It implements Elkan, The Foundations of Cost-Sensitive Learning (2001), and Kiran and Serra, "
    "Cost-complexity pruning of random forests (2017)."
)


class HelpWindow(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("csdesk help")
        self.resize(960, 620)
        self._trail: list[str] = []
        self.contents = QListWidget()
        self.contents.setAccessibleName("Contents")
        self.contents.setFixedWidth(190)
        self.contents.addItems([_read(page).partition("\n")[0].lstrip("# ") for page in PAGES])
        self.contents.currentRowChanged.connect(self._turn_to)
        self.text = _Page()
        self.text.anchorClicked.connect(lambda link: self.show_topic(link.toString()))
        self.back_button = button("Back", self._go_back)
        self.setLayout(row(column(self.contents, self.back_button), self.text, margin=12))
        self.text.setFocus()

    def show_topic(self, link: str) -> None:
        """A page of the manual, with a heading after a # if need be."""
        page, _, anchor = link.partition("#")
        page = page or PAGES[self.contents.currentRow()]
        if page not in PAGES:
            return
        self._trail.append(f"{page}#{anchor}")
        self.back_button.setEnabled(len(self._trail) > 1)
        self.contents.setCurrentRow(PAGES.index(page))
        self.show()
        self.activateWindow()
        self.text.show_markdown(_read(page), anchor)

    def _turn_to(self, position: int) -> None:
        if not self._trail[-1].startswith(PAGES[position]):
            self.show_topic(PAGES[position])

    def _go_back(self) -> None:
        self._trail.pop()
        self.show_topic(self._trail.pop())


class _Page(QTextBrowser):
    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.setAccessibleName("Help")
        self.setWordWrapMode(QTextOption.WrapMode.WordWrap)
        self.document().setDocumentMargin(16)

    def show_markdown(self, text: str, anchor: str) -> None:
        self.setMarkdown(text)
        document = self.document()
        for frame in document.rootFrame().childFrames():
            if isinstance(frame, QTextTable):
                _space_table(frame)
        blocks = [document.findBlockByNumber(at) for at in range(document.blockCount())]
        headings = [block for block in blocks if block.blockFormat().headingLevel()]
        for block in headings[1:]:
            _space_heading(block)
        for block in headings:
            if anchor_of(block.text()) == anchor:
                top = document.documentLayout().blockBoundingRect(block).top()
                document.documentLayout().documentSize()  # it finishes the layout
                self.verticalScrollBar().setValue(round(top) - 8)

    def loadResource(self, kind: int, name: QUrl | str) -> object:
        if kind != QTextDocument.ResourceType.ImageResource:
            return None
        picture, ratio = QImage(MANUAL / QUrl(name).path()), self.devicePixelRatioF()
        smoothly = Qt.TransformationMode.SmoothTransformation
        picture = picture.scaledToWidth(round(_PICTURE_WIDTH * ratio), smoothly)
        picture.setDevicePixelRatio(ratio)
        return picture


def anchor_of(heading: str) -> str:
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def show_about(parent: QWidget) -> None:
    box = message_box(parent, f"csdesk {__version__}", _ABOUT)
    box.setWindowTitle("About csdesk")
    box.setIconPixmap(parent.windowIcon().pixmap(64))
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Close))
    licences = box.addButton("Licences and credits…", QMessageBox.ButtonRole.ActionRole)
    licences.clicked.connect(lambda: NoticesWindow(parent).open())
    box.open()


def _read(page: str) -> str:
    return (MANUAL / page).read_text("utf-8")


def _space_table(table: QTextTable) -> None:
    layout = table.format()
    layout.setCellPadding(5)
    layout.setTopMargin(8)
    layout.setBottomMargin(8)
    layout.setBorderBrush(QColor(current_theme().line))
    table.setFormat(layout)


def _space_heading(block: QTextBlock) -> None:
    layout = block.blockFormat()
    layout.setTopMargin(18)
    layout.setBottomMargin(6)
    QTextCursor(block).setBlockFormat(layout)
