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
    """The manual's list of contents, beside the page that is being read."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("csdesk help")
        self.resize(960, 620)
        self._visited: list[str] = []
        self.contents = QListWidget()
        self.contents.setAccessibleName("Contents")
        self.contents.setFixedWidth(190)
        self.contents.addItems([_read_page(page).partition("\n")[0].lstrip("# ") for page in PAGES])
        self.contents.currentRowChanged.connect(self._turn_to)
        self.text = _Page()
        self.text.anchorClicked.connect(lambda link: self.show_topic(link.toString()))
        self.back_button = button("Back", self._go_back)
        self.setLayout(row(column(self.contents, self.back_button), self.text, margin=12))
        self.text.setFocus()

    def show_topic(self, link: str) -> None:
        """Show the window at a link, such as "window.md" or "window.md#keyboard".

        A link that names no page stays on the current one. A link out of the manual is ignored.
        """
        page, _, anchor = link.partition("#")
        page = page or PAGES[self.contents.currentRow()]
        if page not in PAGES:
            return
        self._visited.append(f"{page}#{anchor}")
        self.back_button.setEnabled(len(self._visited) > 1)
        self.contents.setCurrentRow(PAGES.index(page))
        self.show()
        self.activateWindow()
        self.text.show_markdown(_read_page(page), anchor)

    def _turn_to(self, position: int) -> None:
        """Show the page at this position in the contents, unless it is already shown."""
        if not self._visited[-1].startswith(PAGES[position]):
            self.show_topic(PAGES[position])

    def _go_back(self) -> None:
        self._visited.pop()
        self.show_topic(self._visited.pop())


class _Page(QTextBrowser):
    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.setAccessibleName("Help")
        self.setWordWrapMode(QTextOption.WrapMode.WordWrap)
        self.document().setDocumentMargin(16)

    def show_markdown(self, text: str, anchor: str) -> None:
        """Show Markdown text, scrolled to the heading with this anchor if there is one."""
        self.setMarkdown(text)
        document = self.document()
        for frame in document.rootFrame().childFrames():
            if isinstance(frame, QTextTable):
                _space_table(frame)
        blocks = [document.findBlockByNumber(number) for number in range(document.blockCount())]
        headings = [block for block in blocks if block.blockFormat().headingLevel()]
        for block in headings[1:]:
            _space_heading(block)
        for block in headings:
            if anchor_of(block.text()) == anchor:
                top = document.documentLayout().blockBoundingRect(block).top()
                document.documentLayout().documentSize()  # it finishes the layout
                self.verticalScrollBar().setValue(round(top) - 8)

    def loadResource(self, kind: int, name: QUrl | str) -> object:
        """Load a picture from the manual's folder at a fixed width, and load nothing else."""
        if kind != QTextDocument.ResourceType.ImageResource:
            return None
        picture = QImage(MANUAL / QUrl(name).path())
        ratio = self.devicePixelRatioF()
        smoothly = Qt.TransformationMode.SmoothTransformation
        picture = picture.scaledToWidth(round(_PICTURE_WIDTH * ratio), smoothly)
        picture.setDevicePixelRatio(ratio)
        return picture


def anchor_of(heading: str) -> str:
    """Return the name by which a link points at a heading, such as "the-costs" for "The costs"."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def show_about(parent: QWidget) -> None:
    """Open the About box, which leads to the licences."""
    box = message_box(parent, f"csdesk {__version__}", _ABOUT)
    box.setWindowTitle("About csdesk")
    box.setIconPixmap(parent.windowIcon().pixmap(64))
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Close))
    licences = box.addButton("Licences and credits…", QMessageBox.ButtonRole.ActionRole)
    licences.clicked.connect(lambda: NoticesWindow(parent).open())
    box.open()


def _read_page(page: str) -> str:
    return (MANUAL / page).read_text("utf-8")


def _space_table(table: QTextTable) -> None:
    table_format = table.format()
    table_format.setCellPadding(5)
    table_format.setTopMargin(8)
    table_format.setBottomMargin(8)
    table_format.setBorderBrush(QColor(current_theme().line))
    table.setFormat(table_format)


def _space_heading(block: QTextBlock) -> None:
    block_format = block.blockFormat()
    block_format.setTopMargin(18)
    block_format.setBottomMargin(6)
    QTextCursor(block).setBlockFormat(block_format)
