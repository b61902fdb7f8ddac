"""Short ways to make the plain widgets, layouts and dialogs that every page uses."""

import html
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QMessageBox,
    QPushButton,
    QScrollArea,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from csdesk.ui.theme import current_theme
from csdesk.ui.widgets.fields import ComboBox, DecimalBox, SpinBox
from csdesk.ui.widgets.icons import picture, set_icon

STRETCH = None
FOOTER_HEIGHT = 26
_WIDEST_COMBO = 300
_MESSAGE_ICONS = {
    QMessageBox.Icon.Question: "question",
    QMessageBox.Icon.Information: "note",
    QMessageBox.Icon.Warning: "warning",
    QMessageBox.Icon.Critical: "error",
}
Part = QWidget | QLayout | int | None  # a number is that many pixels of space
Box = TypeVar("Box", bound=QBoxLayout)


def label(
    text: str = "",
    kind: Literal["", "title", "headline", "lead", "heading", "muted", "figure"] = "",
    wrap: bool = True,
) -> QLabel:
    """Make a label of plain text that can be selected. `kind` picks its style in the theme."""
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)  # the user's names may look like HTML
    widget.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    widget.setWordWrap(wrap)
    widget.setProperty("kind", kind)
    return widget


def button(
    text: str,
    on_click: Callable[[], object],
    kind: Literal["", "primary", "link"] = "",
    icon: str = "",
) -> QPushButton:
    """Make a button that calls `on_click` with no arguments. `icon` is a name in `icons.py`."""
    widget = QPushButton(text.replace("&", "&&"))
    widget.setProperty("kind", kind)
    if icon:
        set_icon(widget, icon)
    widget.setAutoDefault(True)  # Return works it while it has the focus
    widget.clicked.connect(lambda: on_click())
    return widget


def tooltip(text: str) -> str:
    """Return plain text as escaped HTML, for a tooltip.

    Qt would otherwise take a text that looks like HTML for HTML.
    """
    return f'<p style="white-space: pre-wrap">{html.escape(text)}</p>'


def scrolling(layout: QLayout) -> QScrollArea:
    """Put a layout in a frameless area that scrolls when it does not fit."""
    area = QScrollArea(widgetResizable=True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setWidget(panel(layout))
    return area


def from_the_top(main: QWidget, *below: Part) -> QVBoxLayout:
    """Make a column whose main part takes all the height it will, with the rest close below."""
    return stretching(column(main, *below, STRETCH, spacing=4), 1000)


def stretching(box: Box, *shares: int) -> Box:
    """Share a layout's spare room among its first parts in these proportions, and return it."""
    for position, share in enumerate(shares):
        box.setStretch(position, share)
    return box


def menu_button(text: str, menu: QMenu) -> QPushButton:
    widget = QPushButton(text)
    widget.setMenu(menu)
    return widget


def combo_box(name: str, items: Iterable[str], on_choice: Callable[[], object]) -> QComboBox:
    """Make a drop-down list that calls `on_choice` when the user, not the code, picks an item.

    `name` is for screen readers.
    """
    widget = ComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
    widget.setAccessibleName(name)
    widget.setMaximumWidth(_WIDEST_COMBO)  # a long name must not widen the window
    widget.addItems(list(items))
    widget.activated.connect(lambda _: on_choice())
    return widget


def offer(widget: QComboBox, items: Sequence[str], chosen: str | None = None) -> None:
    """Set a drop-down list's items, and select `chosen`.

    By default the present choice stays, if it is still offered.
    """
    chosen = widget.currentText() if chosen is None else chosen
    if list(items) != [widget.itemText(position) for position in range(widget.count())]:
        widget.clear()
        widget.addItems(list(items))
    widget.setCurrentText(chosen)


def spin_box(least: int, most: int, on_change: Callable[[int], object]) -> QSpinBox:
    """Make a field for a whole number, which calls `on_change` with each finished value."""
    widget = SpinBox(minimum=least, maximum=most)
    widget.setKeyboardTracking(False)  # else typing 250 would apply 2 and 25 on the way
    widget.valueChanged.connect(on_change)
    return widget


def count_box(name: str, if_none: str, on_change: Callable[[int], object]) -> QSpinBox:
    """Make a field for a number of cases, which shows `if_none` in place of 0."""
    widget = spin_box(0, 2_000_000_000, on_change)
    widget.setAccessibleName(name)
    widget.setSpecialValueText(if_none)
    widget.setGroupSeparatorShown(True)
    return widget


def percent_box(
    name: str, decimals: int, on_change: Callable[[], None], least: float = 0, most: float = 100
) -> QDoubleSpinBox:
    """Make a field for a percentage, which calls `on_change` after each finished value."""
    widget = DecimalBox(suffix="%", decimals=decimals)
    widget.setRange(least, most)
    widget.setAccessibleName(name)
    widget.setKeyboardTracking(False)
    widget.valueChanged.connect(lambda _: on_change())
    return widget


def show_value(widget: QSpinBox | QDoubleSpinBox, value: Any) -> None:
    """Set a field's value without a signal, and without disturbing what is being typed."""
    if widget.value() != value:
        widget.blockSignals(True)
        widget.setValue(value)
        widget.blockSignals(False)


def row(*parts: Part, spacing: int = 10, margin: int = 0) -> QHBoxLayout:
    """Lay parts out from left to right. A number is pixels of space, and STRETCH takes the rest."""
    return _fill(QHBoxLayout(), parts, spacing, margin)


def column(*parts: Part, spacing: int = 10, margin: int = 0) -> QVBoxLayout:
    """Lay parts out from top to bottom. A number is pixels of space, and STRETCH takes the rest."""
    return _fill(QVBoxLayout(), parts, spacing, margin)


def panel(layout: QLayout) -> QWidget:
    """Wrap a layout in a plain widget."""
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def card(layout: QLayout) -> QFrame:
    """Wrap a layout in a padded frame with a border."""
    frame = QFrame()
    frame.setProperty("kind", "card")
    layout.setContentsMargins(16, 14, 16, 14)
    frame.setLayout(layout)
    return frame


def _fill(box: Box, parts: tuple[Part, ...], spacing: int, margin: int) -> Box:
    box.setSpacing(spacing)
    box.setContentsMargins(margin, margin, margin, margin)
    for part in parts:
        if isinstance(part, QWidget):
            box.addWidget(part)
        elif isinstance(part, QLayout):
            box.addLayout(part)
        elif part is STRETCH:
            box.addStretch(1)
        else:
            box.addSpacing(part)
    return box


def prepare_dialog(dialog: QDialog, title: str, width: int) -> None:
    """Give a dialog its title and least width, and have it deleted when it closes."""
    dialog.setWindowTitle(title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setMinimumWidth(width)


def accept_or_cancel(dialog: QDialog, accept: QDialogButtonBox.StandardButton) -> QDialogButtonBox:
    """Make a dialog's two buttons, `accept` and Cancel, and connect them to it."""
    buttons = QDialogButtonBox(accept | QDialogButtonBox.StandardButton.Cancel)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    return buttons


def message_box(
    parent: QWidget, text: str, more: str, icon: QMessageBox.Icon = QMessageBox.Icon.NoIcon
) -> QMessageBox:
    """Make a box of plain text, with `more` under `text`. The caller adds buttons and opens it."""
    box = QMessageBox(parent)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    if name := _MESSAGE_ICONS.get(icon):
        box.setIconPixmap(picture(name, current_theme().accent, 32))
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    box.setInformativeText(more)
    return box
