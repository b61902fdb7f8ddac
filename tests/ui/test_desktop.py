"""The habits of a desktop program: starting, the keyboard, the locale, themes and help."""

import re
import subprocess
import sys

import pytest
from PySide6.QtCore import QLocale, QPoint, QPointF, Qt
from PySide6.QtGui import QAccessible, QAction, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QHeaderView,
    QLabel,
    QLineEdit,
    QPushButton,
    QRadioButton,
    QSlider,
    QTabWidget,
    QToolButton,
    QWidget,
)

from csdesk.engine.base.resources import MANUAL
from csdesk.engine.base.wording import use_marks
from csdesk.ui.app import follow_locale
from csdesk.ui.help import PAGES, anchor_of
from csdesk.ui.theme import DARK
from csdesk.ui.widgets.tables import FiguresTable
from csdesk.ui.window import Window
from tests.support import loans
from tests.ui.analyst import Analyst, cells

CONTROLS = QAbstractButton | QAbstractItemView | QAbstractSpinBox | QComboBox | QLineEdit | QSlider


def test_the_first_window_needs_no_slow_import():
    slow = "{'numba', 'pandas', 'pyarrow', 'pyqtgraph', 'scipy', 'sklearn'}"
    code = f"import sys, csdesk.cli.main, csdesk.ui.app; print(sorted({slow} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_a_click_before_the_engine_is_there_is_not_lost(qtbot):
    window = Window()
    qtbot.addWidget(window)
    window.show()
    window.start_page.example_buttons["german_credit"].click()
    window.load()
    qtbot.waitUntil(lambda: window.workspace is not None)
    Analyst(window.workspace, qtbot).wait()
    assert window.workspace.state.data.table.rows == 1000


def every_view(analyst):
    analyst.workspace.train.settings_toggle.setChecked(True)
    for step in analyst.workspace.steps:
        analyst.go_to(step)
        tabs = step.findChild(QTabWidget)
        for at in filter(tabs.isTabVisible, range(tabs.count())) if tabs else [None]:
            if tabs:
                tabs.setCurrentIndex(at)
            analyst.wait()
            yield step
    page = analyst.workspace.decide
    asked = [question.view for question in page.sureness.questions if not question.isHidden()]
    for view in (*asked, page.cases):
        analyst.open_view(view)
        yield page


def controls_of(step):
    return [
        widget
        for widget in step.findChildren(QWidget)
        if isinstance(widget, CONTROLS) and widget.isVisible() and widget.isEnabled()
        if not isinstance(widget, QHeaderView | QToolButton)
        if not isinstance(widget.parent(), CONTROLS)
    ]


def test_every_control_has_a_name_is_reached_by_tab_and_fits(workspace, analyst, with_forest):
    window = workspace.window()
    window.resize(1180, 680)
    analyst.press("Ctrl+1")
    assert workspace.current_step is workspace.data
    for step in every_view(analyst):
        workspace.rail.setFocus()
        reached = set()
        for _ in range(60):
            QTest.keyClick(window.focusWidget(), Qt.Key.Key_Tab)
            reached.add(window.focusWidget())
        assert workspace.rail in reached
        for control in controls_of(step):
            spoken = QAccessible.queryAccessibleInterface(control).text(QAccessible.Text.Name)
            assert control.accessibleName() or (spoken and not isinstance(control, QComboBox))
            group = isinstance(control, QRadioButton) and control.group()  # arrows move within it
            assert reached & set(group.buttons() if group else [control]), spoken
        for table in step.findChildren(FiguresTable):
            assert not table.horizontalScrollBar().isVisible(), table.accessibleName()
        assert window.minimumSizeHint().width() <= 1270
        assert window.minimumSizeHint().height() <= 640


def test_no_page_uses_jargon_and_no_tooltip_takes_a_label_for_markup(workspace, analyst, write):
    analyst.drop(write(loans().replace({"bad": "<h1>bad</h1>"}).to_csv(index=False)))
    analyst.pick(workspace.data.target, "status")
    analyst.go_to(workspace.data)
    workspace.state.change_plan(test_share=0)
    analyst.train(trees=10)
    jargon = re.compile(r"p\*|\bSE\b|(?i:brier|log.odds|out.of.bag)")
    for step in every_view(analyst):
        texts = [label.text() for label in step.findChildren(QLabel) if label.isVisible()]
        texts += (action.text() for action in step.findChildren(QAction))
        assert workspace.prune.path_tab.isVisible() or not list(filter(jargon.search, texts))
        assert not [widget for widget in step.findChildren(QWidget) if "<h1>" in widget.toolTip()]


def test_a_warnings_buttons_fit_with_long_names_of_actions(workspace, analyst, with_loans, write):
    workspace.window().resize(1180, 680)
    analyst.go_to(workspace.costs)
    rows = (
        "approve the application,0,50",
        "decline the application,10,0",
        "send to manual review,3,6",
    )
    analyst.drop(write("\n".join(["cost,good,bad", *rows]), "costs.csv"))
    messages = workspace.costs.messages
    assert len(messages.widget().findChildren(QPushButton)) > 1
    assert messages.widget().width() <= messages.viewport().width()


def test_a_table_is_sorted_and_copied_by_keyboard(workspace, analyst, with_forest):
    analyst.go_to(workspace.data)
    analyst.click_cell(workspace.data.preview, 3, 0)
    analyst.press("Alt+Down")
    targets = [row[0] for row in cells(workspace.data.preview)]
    assert targets == sorted(targets, reverse=True)

    analyst.figures()
    table = workspace.decide.details.table
    table.setFocus()
    analyst.press("Ctrl+C")
    copied = [line.split("\t") for line in QApplication.clipboard().text().splitlines()]
    assert (copied[0][1], copied[1][1:]) == ("Cost per case", cells(table)[0])
    assert "Proposed" in [line[0] for line in copied]


@pytest.fixture
def _german():
    follow_locale(QLocale("de_DE"))
    yield
    use_marks(".", ",")


@pytest.mark.usefixtures("_german")
def test_numbers_are_typed_and_shown_in_the_locale(workspace, analyst, with_forest):
    analyst.go_to(workspace.costs)
    for typed, meant, shown in (
        ("1.500", "1500", "1500"),
        ("1,125", "1.125", "1,125"),
        ("min(0,5; amount)", "min(0.5, amount)", "min(0,5; amount)"),
        ("2.500,75", "2500.75", "2500,75"),
    ):
        analyst.type_cost(1, 1, typed)
        assert (workspace.state.costs.cells[1][0], cells(workspace.costs.grid)[1][1]) == (
            meant,
            shown,
        )
    assert "2.500,75" in workspace.costs.sentence.text()
    assert re.fullmatch(
        r"\d+,\d", cells(analyst.glance_at(workspace.prune).path_tab.panel.figures)[4][0]
    )


def test_the_theme_changes_at_once_and_the_work_stays(workspace, analyst, with_forest):
    analyst.go_to(workspace.decide)
    headline = workspace.decide.headline.text()
    analyst.use_menu("View", "Theme", "Dark")
    assert (workspace.current_step, workspace.decide.headline.text()) == (
        workspace.decide,
        headline,
    )
    assert workspace.prune.path_tab.plot.backgroundBrush().color().name() == DARK.panel
    analyst.go_to(workspace.costs)
    analyst.type_cost(1, 1, "9")
    assert analyst.glance_at(workspace.decide).headline.text() != headline


def test_each_step_opens_its_own_help(workspace, analyst, with_loans):
    for step in (workspace.data, workspace.prune, workspace.decide):
        analyst.go_to(step)
        analyst.use_menu("Help", "Help on this step")
        page = analyst.dialog().text
        top = page.cursorForPosition(page.viewport().rect().adjusted(20, 20, 0, 0).topLeft())
        assert top.block().text() == step.title


def test_every_link_of_the_manual_leads_somewhere(workspace):
    texts = {page: (MANUAL / page).read_text("utf-8") for page in PAGES}
    links = [("", step.help_topic) for step in workspace.steps]
    links += [(page, link) for page in PAGES for link in re.findall(r"\]\((.+?)\)", texts[page])]
    for source, link in links:
        page, _, anchor = link.partition("#")
        if page.startswith("images/"):
            assert (MANUAL / page).is_file()
        elif not page.startswith("https:"):
            headings = re.findall(r"^#+ (.+)", texts[page or source], re.MULTILINE)
            assert not anchor or anchor in map(anchor_of, headings), link


def test_a_point_typed_where_a_comma_is_usual_is_no_thousands_mark(workspace, analyst, with_forest):
    field = analyst.open_view(workspace.decide.sureness.shares).rates["bad"]
    field.setLocale(QLocale("de_DE"))
    analyst.enter(field, "2.5")
    assert (field.text(), workspace.state.scenario.base_rates) == ("2,5%", (("bad", 0.025),))


def test_a_field_ignores_the_wheel_and_takes_typing_over_its_words(workspace, analyst, with_forest):
    field, plain = workspace.prune.size_tab.budget.most, Qt.KeyboardModifier.NoModifier
    notch = QPoint(), QPoint(0, 120), Qt.MouseButton.NoButton, plain, Qt.ScrollPhase.NoScrollPhase
    QApplication.sendEvent(field, QWheelEvent(QPointF(), QPointF(), *notch, False))
    assert field.text() == "no limit"
    analyst.press("Ctrl+4")
    field.setFocus(Qt.FocusReason.MouseFocusReason)
    analyst.wait()
    QTest.keyClicks(field, "50\r")
    assert workspace.state.pruning.options.max_leaves == 50


def test_a_waiting_page_leads_to_the_step_that_it_waits_for(workspace, analyst, with_loans):
    analyst.go_to(workspace.decide)
    analyst.click(workspace.decide.detour_button)
    assert workspace.current_step is workspace.train
