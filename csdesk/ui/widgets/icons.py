"""One flat set of line icons, drawn in the theme's colours."""

from PySide6.QtCore import QByteArray, QSize, Qt
from PySide6.QtGui import QIcon, QImage, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QAbstractButton, QLabel

from csdesk.ui.theme import current_theme

_SHARPNESS = 3
_CIRCLE = "M3 12a9 9 0 1 0 18 0a9 9 0 1 0 -18 0"
_SHEET = "M6 3h8l5 5v13h-13zM14 3v5h5"
# Each is a path on a grid of 24 by 24.
_PATHS = {
    "done": "M5 13l5 5l9 -11",
    "working": "M5 12h0.1M12 12h0.1M19 12h0.1",
    "stale": "M19 12a7 7 0 1 1 -2.2 -5.1M18 3v5h-5",
    "attention": "M12 5v9M12 19h0.1",
    "failed": "M6 6l12 12M18 6l-12 12",
    "note": f"{_CIRCLE}M12 11v6M12 7.5h0.1",
    "warning": "M12 3l10 18h-20zM12 10v5M12 18h0.1",
    "error": f"{_CIRCLE}M9 9l6 6M15 9l-6 6",
    "question": f"{_CIRCLE}M9.5 9.5a2.5 2.5 0 1 1 2.5 2.7v1.3M12 17h0.1",
    "file": _SHEET,
    "memo": f"{_SHEET}M9 13h7M9 17h7",
    "save": "M12 4v11M7 11l5 5l5 -5M5 20h14",
    "export": "M8 7l-5 5l5 5M16 7l5 5l-5 5",
    "list": "M9 6h11M9 12h11M9 18h11M4 6h0.1M4 12h0.1M4 18h0.1",
    "back": "M14 6l-6 6l6 6",
    "up": "M6 14l6 -6l6 6",
    "undo": "M8 5l-4 4l4 4M4 9h11a5 5 0 0 1 0 10h-5",
    "redo": "M16 5l4 4l-4 4M20 9h-11a5 5 0 0 0 0 10h5",
    "table": "M4 5h16v14h-16zM4 10h16M10 5v14",
    "bank": "M3 9l9 -5l9 5zM6 12v5M12 12v5M18 12v5M3 20h18",
    "review": "M4 10a6 6 0 1 0 12 0a6 6 0 1 0 -12 0M14.5 14.5l6 6",
    "card": "M3 6h18v13h-18zM3 10h18M7 15h4",
    "person": "M8 8a4 4 0 1 0 8 0a4 4 0 1 0 -8 0M4 21a8 6 0 0 1 16 0",
    "letter": "M3 6h18v13h-18zM3 7l9 7l9 -7",
    "pulse": "M2 12h5l3 -7l4 14l3 -7h5",
    "gear": (
        "M6 12a6 6 0 1 0 12 0a6 6 0 1 0 -12 0M12 3v3M12 18v3M3 12h3M18 12h3M5.6 5.6l2 2"
        "M16.4 16.4l2 2M5.6 18.4l2 -2M16.4 7.6l2 -2M12 12h0.1"
    ),
    "glass": "M7 3h10v6a5 5 0 0 1 -10 0zM12 14v7M8 21h8",
}


def picture(name: str, colour: str, size: int = 16) -> QPixmap:
    """Draw the named icon in a colour, as a square of `size` pixels."""
    stroke = f'stroke="{colour}" stroke-width="2" stroke-linecap="round" stroke-linejoin="round"'
    svg = f'<svg viewBox="0 0 24 24"><path d="{_PATHS[name]}" fill="none" {stroke}/></svg>'
    image = QImage(QSize(size, size) * _SHARPNESS, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        QSvgRenderer(QByteArray(svg.encode())).render(painter)
    image.setDevicePixelRatio(_SHARPNESS)
    return QPixmap.fromImage(image)


def set_icon(button: QAbstractButton, name: str) -> None:
    """Give a button an icon in the colour of its text."""
    theme = current_theme()
    colours = {"primary": theme.on_accent, "link": theme.accent}
    icon = QIcon(picture(name, colours.get(button.property("kind"), theme.text)))
    icon.addPixmap(picture(name, theme.muted), QIcon.Mode.Disabled)
    button.setIcon(icon)


def icon_label(name: str, colour: str, size: int = 16) -> QLabel:
    """Make a label that shows only the named icon."""
    widget = QLabel()
    widget.setPixmap(picture(name, colour, size))
    widget.setFixedSize(size, size)
    return widget
