"""Findings as coloured message bars."""

import textwrap
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, pairwise

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QResizeEvent
from PySide6.QtWidgets import QFrame, QPushButton, QScrollArea, QWidget

from csdesk.engine.base.findings import Finding, Severity
from csdesk.ui.theme import current_theme, tint
from csdesk.ui.widgets.basics import STRETCH, button, column, label, panel, row, stretching
from csdesk.ui.widgets.icons import icon_label

_GAP = 4
_LETTERS_IN_A_BUTTON = 44


class Messages(QScrollArea):
    """A list of findings, each as a coloured bar with a button for each of its fixes."""

    fix_chosen = Signal(object)

    def __init__(self, tallest: int | None = 130, wording: Callable[[str], str] = str) -> None:
        """Grow with the findings up to `tallest` pixels, and hide while there are none.

        With None for `tallest`, always fill the place instead. `wording` puts the analyst's names
        into each text.
        """
        super().__init__()
        self._wording = wording
        self._texts: list[str] = []
        self.findings: list[Finding] = []
        self._tallest = tallest
        self._bars: list[QFrame] = []
        self.setAccessibleName("Messages")
        self.setWidgetResizable(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        if tallest:
            self.hide()

    def show_findings(self, findings: Sequence[Finding]) -> None:
        """Show these findings in place of the earlier ones, in order of severity."""
        ordered = sorted(findings, key=lambda finding: list(Severity).index(finding.severity))
        texts = [self._wording(finding.message) for finding in ordered]
        if (ordered, texts) != (self.findings, self._texts):
            self.findings = ordered
            self._texts = texts
            if earlier := self.takeWidget():
                earlier.deleteLater()  # one of its buttons may be what brought us here
            self._bars = list(map(self._make_bar, ordered))
            self.setWidget(panel(column(*self._bars, STRETCH, spacing=_GAP)))
            for earlier_stop, stop in pairwise([self, *self._buttons()]):
                self.setTabOrder(earlier_stop, stop)  # else they would come last in the window
            self.setVisible(bool(ordered) or self._tallest is None)
            self._fit_height()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_height()

    def _buttons(self) -> list[QPushButton]:
        bars = self.widget()
        return list(bars.findChildren(QPushButton)) if bars else []

    def _fit_height(self) -> None:
        """Set the height to that of the bars. If not all fit, end with a whole one and scroll."""
        if self._tallest and self._bars:
            frame = 2 * self.frameWidth()

            def bottoms(width: int) -> list[int]:
                """Return the height that is needed to show each bar and those above it."""
                heights = (bar.heightForWidth(width - frame) + _GAP for bar in self._bars)
                return [total - _GAP + frame for total in accumulate(heights)]

            needed = bottoms(self.width())[-1]
            if needed > self._tallest:
                narrower = self.width() - self.verticalScrollBar().sizeHint().width()
                fitting = (bottom for bottom in bottoms(narrower) if bottom <= self._tallest)
                needed = max(fitting, default=self._tallest)
            self.setFixedHeight(needed)

    def _make_bar(self, finding: Finding) -> QFrame:
        colour = current_theme().colour_of(finding.severity)
        icon = icon_label(finding.severity, colour, 18)
        icon.setAccessibleName(finding.severity.capitalize())
        body = column(label(self._wording(finding.message_without_options)), spacing=6)
        layout = stretching(row(icon, body, margin=7), 0, 1)
        layout.setAlignment(
            icon, Qt.AlignmentFlag.AlignTop if not self._tallest else Qt.AlignmentFlag.AlignVCenter
        )
        fix_buttons = [
            button(
                textwrap.fill(self._wording(fix.label), _LETTERS_IN_A_BUTTON),
                partial(self.fix_chosen.emit, fix),
            )
            for fix in finding.fixes
        ]
        if (
            len(fix_buttons) == 1 and self._tallest
        ):  # such a bar is wide, and has no height to spare
            layout.addWidget(fix_buttons[0])
        elif sum(len(fix.label) + 4 for fix in finding.fixes) > _LETTERS_IN_A_BUTTON:
            for fix_button in fix_buttons:
                body.addWidget(fix_button, alignment=Qt.AlignmentFlag.AlignLeft)
        elif fix_buttons:
            body.addLayout(row(*fix_buttons, STRETCH, spacing=6))
        bar = QFrame()
        bar.setLayout(layout)
        pale = tint(colour).name(QColor.NameFormat.HexArgb)
        bar.setStyleSheet(
            f".QFrame {{ background: {pale}; border-left: 3px solid {colour}; }}"
            "QPushButton { padding: 3px 10px; }"
        )
        return bar


class Banner(QWidget):
    """Messages about what just happened. They have a place of their own, and so cover nothing."""

    def __init__(self, wording: Callable[[str], str]) -> None:
        super().__init__()
        self.messages = Messages(tallest=110, wording=wording)
        layout = row(self.messages, button("Dismiss", lambda: self.report([])))
        layout.setContentsMargins(24, 8, 24, 0)
        self.setLayout(layout)
        self.hide()

    def report(self, findings: Sequence[Finding]) -> None:
        """Show these findings in place of the earlier ones. With none, hide the banner."""
        self.messages.show_findings(findings)
        self.setVisible(bool(findings))
