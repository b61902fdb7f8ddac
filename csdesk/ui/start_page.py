"""The first page: open a file, or an example."""

from collections.abc import Callable
from functools import partial
from itertools import starmap
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QPushButton, QVBoxLayout, QWidget

from csdesk.engine.examples.catalogue import EXAMPLES, Example
from csdesk.ui.preferences import recent_files
from csdesk.ui.theme import series_colour
from csdesk.ui.widgets.basics import STRETCH, button, card, column, label, panel, row, tooltip
from csdesk.ui.widgets.icons import icon_label

_RECENT_SHOWN = 3
_STEPS = {
    "Data": "Open past cases, and say which column is the outcome.",
    "Costs": "Answer a few questions about what things cost.",
    "Train": "A forest learns the chance of each outcome.",
    "Prune": "It is cut down to the smallest that does as well.",
    "Decide": "Get the gain, a work list, and a memo to sign.",
}
_ICONS = {
    "german_credit": "bank",
    "card_fraud": "card",
    "mailing": "letter",
    "clinic": "pulse",
    "wine": "glass",
}


class StartPage(QWidget):
    """Offers to open a file, a recent file or an example, and outlines the five steps."""

    def __init__(
        self,
        ask_to_open: Callable[[], None],
        open_file: Callable[[Path], None],
        open_example: Callable[[Example], None],
    ) -> None:
        super().__init__()
        self._open_file = open_file
        self._open_example = open_example
        self._recent = row(spacing=14)
        self.open_button = button("Open a table or a project…", ask_to_open, kind="primary")
        self.example_buttons: dict[str, QPushButton] = {}
        content = panel(
            column(
                STRETCH,
                label("csdesk", "title"),
                label(
                    "Open a table of past cases and say what each mistake costs. You get the "
                    "decision for every new case, the money it saves, and a model small enough "
                    "to deploy.",
                    "lead",
                ),
                row(self.open_button, STRETCH),
                label(
                    "Or drop a CSV or Excel file here. Your data never leaves this computer. F1 "
                    "opens the help.",
                    "muted",
                ),
                self._recent,
                12,
                row(*starmap(_step_summary, enumerate(_STEPS.items(), start=1)), spacing=20),
                12,
                label("Try an example", "heading"),
                row(*map(self._example_card, EXAMPLES)),
                STRETCH,
                spacing=12,
            )
        )
        content.setMaximumWidth(1400)
        self.setLayout(row(content, margin=24))

    def showEvent(self, event: QShowEvent) -> None:
        """List the recent files anew each time that the page appears."""
        while item := self._recent.takeAt(0):
            if outdated := item.widget():
                outdated.hide()
                outdated.deleteLater()
        existing = [path for path in recent_files() if path.is_file()]
        if paths := existing[:_RECENT_SHOWN]:
            self._recent.addWidget(label("Recent", "heading", wrap=False))
            for path in paths:
                name = self.fontMetrics().elidedText(path.name, Qt.TextElideMode.ElideMiddle, 220)
                link = button(name, partial(self._open_file, path), kind="link")
                link.setToolTip(tooltip(str(path)))
                self._recent.addWidget(link)
            self._recent.addStretch()

    def _example_card(self, example: Example) -> QFrame:
        start = button("Open the example", partial(self._open_example, example))
        start.setAccessibleName(f"Open the example {example.title}")
        self.example_buttons[example.key] = start
        return card(
            column(
                icon_label(_ICONS.get(example.key, "table"), series_colour(0), 28),
                label(example.title, "heading"),
                label(example.description),
                label(example.credit, "muted"),
                STRETCH,
                row(start, STRETCH),
            )
        )


def _step_summary(number: int, about: tuple[str, str]) -> QVBoxLayout:
    """Lay out a step's number and title over its sentence. `about` is the title and sentence."""
    title, text = about
    return column(label(f"{number}. {title}", "heading"), label(text, "muted"), spacing=2)
