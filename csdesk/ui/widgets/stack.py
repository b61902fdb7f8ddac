"""Pages that share one place."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QVBoxLayout, QWidget


class Stack(QWidget):
    """Shows one of its pages, as QStackedWidget does.

    Qt's own measures the wrapped text of every hidden page whenever the shown one changes, which
    stalls the window. A plain layout passes over what is hidden.
    """

    currentChanged = Signal(int)  # noqa: N815

    def __init__(self) -> None:
        super().__init__()
        self._pages: list[QWidget] = []
        self._current: QWidget | None = None
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)

    def addWidget(self, page: QWidget) -> None:
        self._pages.append(page)
        self._layout.addWidget(page)
        if self._current is None:
            self._current = page
        else:
            page.hide()

    def removeWidget(self, page: QWidget) -> None:
        self._pages.remove(page)
        self._layout.removeWidget(page)

    def currentWidget(self) -> QWidget | None:
        return self._current

    def currentIndex(self) -> int:
        return self._pages.index(self._current) if self._current in self._pages else -1

    def setCurrentIndex(self, position: int) -> None:
        self.setCurrentWidget(self._pages[position])

    def setCurrentWidget(self, page: QWidget) -> None:
        if page is not self._current:
            earlier = self._current
            self._current = page
            if earlier:
                earlier.hide()
            page.show()
            self.currentChanged.emit(self.currentIndex())
