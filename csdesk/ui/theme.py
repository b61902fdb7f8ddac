"""Colours and the style sheet, in a light and a dark theme."""

from dataclasses import asdict, dataclass

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from csdesk.engine.base.colours import SERIES
from csdesk.engine.base.findings import Severity
from csdesk.ui.preferences import preferences


@dataclass(frozen=True)
class Theme:
    """The window's colours by their purpose, each written as "#rrggbb"."""

    page: str
    panel: str
    line: str
    text: str
    muted: str
    accent: str
    on_accent: str
    good: str
    warning: str
    error: str

    def colour_of(self, severity: Severity) -> str:
        colours = {Severity.ERROR: self.error, Severity.WARNING: self.warning}
        return colours.get(severity, self.accent)


LIGHT = Theme(
    page="#f5f6f8",
    panel="#ffffff",
    line="#d8dce2",
    text="#1c2128",
    muted="#5d6673",
    accent="#1763c6",
    on_accent="#ffffff",
    good="#14794f",
    warning="#b26200",
    error="#c62f2f",
)
DARK = Theme(
    page="#1b1e23",
    panel="#252930",
    line="#3d434d",
    text="#e7eaee",
    muted="#a0a9b5",
    accent="#6cabf7",
    on_accent="#10151c",
    good="#5cc795",
    warning="#f0ad4e",
    error="#f58080",
)
THEME_CHOICES = {"": "As the &desktop", "light": "&Light", "dark": "D&ark"}

SERIES_COLOURS = len(SERIES)

_STYLE_SHEET = """
QLabel[kind="title"] {{ font-size: 20px; font-weight: 600; }}
QLabel[kind="headline"] {{ font-size: 17px; font-weight: 600; }}
QLabel[kind="figure"] {{ font-size: 24px; font-weight: 600; }}
QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
QLabel[kind="lead"] {{ font-size: 16px; }}
QLabel[kind="heading"] {{ font-weight: 600; }}
QLabel[kind="muted"] {{ color: {muted}; }}
QPushButton {{
    background: {panel}; border: 1px solid {line}; border-radius: 5px; padding: 6px 14px;
}}
QPushButton:hover, QPushButton:focus {{ border-color: {accent}; }}
QPushButton[kind="primary"] {{
    background: {accent}; border-color: {accent}; color: {on_accent}; font-weight: 600;
}}
QPushButton[kind="primary"]:hover {{ border-color: {text}; }}
QPushButton[kind="primary"]:focus {{ border-color: {text}; text-decoration: underline; }}
QPushButton[kind="link"] {{ background: none; border: none; color: {accent}; padding: 3px; }}
QPushButton[kind="link"]:hover, QPushButton[kind="link"]:focus {{ text-decoration: underline; }}
QFileDialog QToolButton {{ background: {tool}; border-radius: 3px; padding: 2px; }}
Messages {{ border: 1px solid {page}; }}
Messages:focus {{ border-color: {accent}; }}
QPushButton::menu-indicator {{ subcontrol-position: right center; right: 4px; }}
QPushButton:disabled {{ background: {page}; border-color: {line}; color: {muted}; }}
QTableView, QTreeView, QGraphicsView {{ border: 1px solid {line}; gridline-color: {line}; }}
QTableView:focus, QTreeView:focus, QGraphicsView:focus {{ border-color: {accent}; }}
QTableView::item {{ padding: 0 5px; }}
QTreeView::item {{ padding: 3px 6px; }}
QTableView::indicator:unchecked, QListView::indicator:unchecked, QCheckBox::indicator:unchecked {{
    border: 1px solid {muted}; background: {panel};
}}
QHeaderView {{ background: {panel}; }}
QHeaderView::section, QTableCornerButton::section {{
    background: {page}; color: {muted}; padding: 4px 8px;
    border: none; border-right: 1px solid {line}; border-bottom: 1px solid {line};
}}
QTabWidget::pane {{ border: none; top: 6px; }}
QTabBar::tab {{ color: {muted}; padding: 6px 14px; border-bottom: 2px solid {line}; }}
QTabBar::tab:selected {{ color: {text}; border-color: {accent}; }}
QTabBar::tab:focus {{ color: {accent}; text-decoration: underline; }}
QFrame[kind="card"] {{ background: {panel}; border: 1px solid {line}; border-radius: 6px; }}
QFrame[kind="banner"] {{ background: {page}; border: 1px solid {muted}; border-radius: 6px; }}
QFrame[kind="line"] {{ border: none; border-bottom: 1px solid {line}; }}
#rail {{ background: {panel}; border: none; border-right: 1px solid {line}; }}
QRadioButton::indicator {{ width: 11px; height: 11px; border: 1px solid {muted};
    border-radius: 6px; }}
QRadioButton::indicator:checked {{ background: {accent}; border-color: {accent}; }}
"""


def apply_theme(theme: Theme | None = None) -> bool:
    """Give the application a theme, and return whether anything changed.

    The default is the user's choice, or else the desktop's.
    """
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    desktop = "dark" if app.styleHints().colorScheme() == Qt.ColorScheme.Dark else "light"
    theme = theme or (DARK if (preferences().value("theme") or desktop) == "dark" else LIGHT)
    style_sheet = _STYLE_SHEET.format(**asdict(theme), tool=LIGHT.line)  # Qt's arrows are black
    if style_sheet == app.styleSheet():
        return False
    if not app.styleSheet():
        app.setStyle("Fusion")
    app.setPalette(_palette(theme))
    app.setStyleSheet(style_sheet)
    return True


def current_theme() -> Theme:
    """Return the theme that is in use, as told by the application's palette."""
    return DARK if QApplication.palette().window().color().lightnessF() < 0.5 else LIGHT


def series_colour(position: int) -> str:
    """Return the colour of a plot's series at this position. The colours repeat in the end."""
    return SERIES[position % len(SERIES)]


def tint(colour: str, strength: float = 0.14) -> QColor:
    """Return the colour with `strength` as its opacity.

    By default it is pale enough behind text.
    """
    pale = QColor(colour)
    pale.setAlphaF(strength)
    return pale


def _palette(theme: Theme) -> QPalette:
    palette = QPalette(QColor(theme.panel), QColor(theme.page))
    role = QPalette.ColorRole
    for text_role in (role.WindowText, role.Text, role.ButtonText, role.ToolTipText):
        palette.setColor(text_role, theme.text)
        palette.setColor(QPalette.ColorGroup.Disabled, text_role, theme.muted)
    colours = {
        role.Base: theme.panel,
        role.AlternateBase: theme.page,
        role.ToolTipBase: theme.panel,
        role.PlaceholderText: theme.muted,
        role.Highlight: theme.accent,
        role.Link: theme.accent,
        role.Accent: theme.accent,
        role.HighlightedText: theme.on_accent,
    }
    for part, colour in colours.items():
        palette.setColor(part, colour)
    return palette
