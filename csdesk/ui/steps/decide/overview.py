"""The overview: the gain, what changes, how other ways to decide compare, and the rule."""

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QHeaderView, QSizePolicy, QWidget

from csdesk.engine.costs.sentences import GENERAL_RULE
from csdesk.engine.report.memo import title_rule_chart
from csdesk.engine.report.overview import Overview, Tile, build_overview
from csdesk.ui.files.actions import FileActions
from csdesk.ui.files.models import Shown
from csdesk.ui.state.project import State
from csdesk.ui.steps.decide.view import View
from csdesk.ui.theme import current_theme
from csdesk.ui.widgets.bar_plots import BarPlot
from csdesk.ui.widgets.basics import (
    STRETCH,
    button,
    card,
    column,
    label,
    row,
    scrolling,
    stretching,
)
from csdesk.ui.widgets.rule_plot import RulePlot
from csdesk.ui.widgets.tables import FiguresTable, TextColumn

_MOST_TILES = 4
_ROOMY = QSize(1400, 700)
_LARGER_TYPE = """
QLabel, QTableView, QHeaderView { font-size: 15px; }
QLabel[kind="figure"] { font-size: 34px; }
"""


class TileCard(QFrame):
    """A headline figure with what it is, and what it compares with."""

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("kind", "card")
        self.figure = label(kind="figure", wrap=False)
        self.caption = label()
        self.note = label(kind="muted")
        layout = column(self.figure, self.caption, self.note, STRETCH, spacing=0)
        layout.setContentsMargins(14, 6, 10, 6)
        self.setLayout(layout)

    def show_tile(self, tile: Tile, colour: str) -> None:
        """Show the tile's texts, with its figure in this colour."""
        self.figure.setText(tile.figure)
        self.figure.setStyleSheet(f"color: {colour}")
        self.caption.setText(tile.caption)
        self.note.setText(tile.note)


class RulePicture(QWidget):
    """The rule's plot, under its title. It is hidden for a result that has no bands."""

    def __init__(self) -> None:
        super().__init__()
        self.plot = RulePlot()
        self.title = label(kind="muted")
        parts = column(self.title, self.plot, self.plot.legend, spacing=2)
        self.setLayout(stretching(parts, 0, 1))

    def show_result(self, result: Shown) -> None:
        """Draw the result's rule, or hide the picture if there is none to draw."""
        applied = result.card.applied
        self.setVisible(applied is not None)
        if applied:
            self.title.setText(title_rule_chart(result.model, applied))
            self.plot.draw(applied, result.model.costs.actions)


class OverviewPage(View):
    """The first tab: the headline figures, what changes, the other ways to decide, and the rule."""

    wants_details = Signal()

    def __init__(self, state: State, files: FileActions) -> None:
        super().__init__(state, files)
        self.tiles = [TileCard() for _ in range(_MOST_TILES)]
        self.table = FiguresTable("The baseline against the proposed rule")
        self.table.setShowGrid(False)
        self.table.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.table.verticalHeader().hide()
        self.table.verticalHeader().setMinimumSectionSize(self.fontMetrics().height() + 3)
        self.table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.chart = BarPlot("What each way to decide gains", 200)
        self.chart.fills_its_place = True
        self.chart.setSizePolicy(self.table.sizePolicy())
        self.chart.getPlotItem().setContentsMargins(4, 2, 8, 2)
        self.chart_title = label(kind="heading")
        self.rule_text = label()
        self.rule_text.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.rule_picture = RulePicture()
        self.details_button = button("More figures", self.wants_details.emit, "link", "table")

        changes = column(label("What changes", "heading"), self.table, spacing=3)
        gains = column(self.chart_title, self.chart, spacing=3)
        middle = row(stretching(changes, 0, 1), stretching(gains, 0, 1), spacing=12)
        heading = row(label("The rule", "heading", wrap=False), STRETCH, self.details_button)
        rule = card(column(self.rule_text))
        words = stretching(column(heading, rule, spacing=0), 0, 1)
        bottom = row(words, self.rule_picture, spacing=12)
        tiles = stretching(row(*self.tiles), *[1] * _MOST_TILES)
        page = column(tiles, stretching(middle, 1, 1), stretching(bottom, 1, 1), spacing=8)
        self._page = scrolling(stretching(page, 0, 3, 2))
        self.setLayout(column(6, self._page, spacing=0))

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Switch to larger type when the page has room for it, and back."""
        is_roomy = self.size().expandedTo(_ROOMY) == self.size()
        if is_roomy != bool(self.styleSheet()):
            self.setStyleSheet(_LARGER_TYPE if is_roomy else "")
            self.follow_result()

    def follow_result(self) -> None:
        result = self.result
        overview = build_overview(result.model, result.card) if result else None
        # Disabled rather than emptied while the result is worked out, so that nothing jumps.
        self._page.setEnabled(overview is not None)
        if result and overview:
            self._show_tiles(overview)
            self._show_table(overview)
            self.chart_title.setText(overview.chart_title)
            self.chart.draw(overview.bars)
            self.chart.setMinimumHeight(len(overview.bars) * (2 * self.fontMetrics().height() + 2))
            self.rule_text.setText(result.model.in_words(result.card.rule or GENERAL_RULE))
            self.rule_picture.show_result(result)

    def _show_tiles(self, overview: Overview) -> None:
        theme = current_theme()
        verdict_colour = theme.error if overview.is_bad_news else theme.text
        verdict_colour = theme.good if overview.is_good_news else verdict_colour
        for index, widget in enumerate(self.tiles):
            widget.setVisible(index < len(overview.tiles))
            if index < len(overview.tiles):
                widget.show_tile(
                    overview.tiles[index], verdict_colour if index == 0 else theme.text
                )

    def _show_table(self, overview: Overview) -> None:
        texts = zip(*overview.lines, strict=True)
        titles = [title.replace(" for everyone", "\nfor everyone") for title in overview.header]
        columns = [
            TextColumn(title, cells.__getitem__, is_number=index > 0, highlighted=index == 2)
            for index, (title, cells) in enumerate(zip(titles, texts, strict=True))
        ]
        self.table.fill(columns, [line.title for line in overview.lines])
        self.table.setMinimumWidth(self.table.needed_width)
        rows_height = len(overview.lines) * self.table.verticalHeader().minimumSectionSize()
        self.table.setMinimumHeight(
            rows_height + self.table.horizontalHeader().sizeHint().height() + 4
        )
