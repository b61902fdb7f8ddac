"""Findings as coloured message bars."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QResizeEvent
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from csdesk.engine.findings import Finding, Severity
from csdesk.ui.theme import current_theme, tint
from csdesk.ui.widgets.basics import STRETCH, button, column, label, panel, row


class Messages(QScrollArea):
    """As tall as its findings need, up to a limit beyond which it scrolls. Errors come first."""

    def __init__(self, tallest: int = 130) -> None:
        super().__init__()
        self.findings: list[Finding] = []
        self._tallest = tallest
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.hide()

    def show_findings(self, findings: Sequence[Finding]) -> None:
        ordered = sorted(findings, key=lambda finding: list(Severity).index(finding.severity))
        if ordered != self.findings:
            self.findings = ordered
            self.setWidget(panel(column(*map(_bar, ordered), STRETCH, spacing=4)))
            self.setVisible(bool(ordered))
            self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        if bars := self.widget():
            self.setFixedHeight(min(max(0, bars.heightForWidth(self.width())), self._tallest))


class Banner(QWidget):
    """Messages about something that just happened, until they are dismissed."""

    def __init__(self) -> None:
        super().__init__()
        self.messages = Messages()
        layout = row(self.messages, button("Dismiss", lambda: self.report([])))
        layout.setContentsMargins(24, 12, 24, 0)
        self.setLayout(layout)
        self.hide()

    def report(self, findings: Sequence[Finding]) -> None:
        self.messages.show_findings(findings)
        self.setVisible(bool(findings))


def _bar(finding: Finding) -> QFrame:
    colour = current_theme().colour_of(finding.severity)
    kind = label(finding.severity.capitalize(), "heading", wrap=False)
    kind.setAlignment(Qt.AlignmentFlag.AlignTop)
    layout = row(kind, label(finding.message), margin=7)
    layout.setStretch(1, 1)
    bar = QFrame()
    bar.setLayout(layout)
    background = tint(colour).name(QColor.NameFormat.HexArgb)
    bar.setStyleSheet(f".QFrame {{ background: {background}; border-left: 3px solid {colour}; }}")
    return bar
