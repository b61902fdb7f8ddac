import sys

import pandas as pd
import pytest
from PySide6.QtWidgets import QMessageBox, QPushButton

from csdesk.cli.main import main
from csdesk.ui.mishaps import report_mishap
from csdesk.ui.preferences import own_folder, recent_files
from csdesk.ui.window import MainWindow
from tests.support import loans
from tests.ui.analyst import Analyst


@pytest.fixture
def second(qtbot):
    window = MainWindow()
    qtbot.addWidget(window)
    window.show()
    return Analyst(window, qtbot)


@pytest.fixture
def worked(window, analyst, with_forest):
    analyst.go_to(window.costs)
    analyst.type_cost(1, 1, "amount / 500")
    analyst.go_to(window.prune)
    window.prune.size_tab.plot.chosen.emit(50)
    analyst.wait()
    return window.decide.headline.text(), window.decide.model_text.text()


def shown(analyst):
    return analyst.window.decide.headline.text(), analyst.window.decide.model_text.text()


def test_a_project_comes_back_whole_without_its_source_and_scores(
    window, analyst, worked, second, loans_file, tmp_path
):
    assert window.isWindowModified()
    analyst.press("Ctrl+S")
    analyst.choose_file(tmp_path / "work")
    assert not window.isWindowModified()
    moved, saved = loans_file.rename(tmp_path / "moved.csv"), recent_files()[0]
    second.drop(saved)
    assert (shown(second), second.window.isWindowModified()) == (worked, False)
    assert main(["score", str(saved), str(moved), "-o", str(tmp_path / "out.csv")]) == 0
    assert len(pd.read_csv(tmp_path / "out.csv")) == 600


def test_unsaved_work_is_not_left_without_asking(window, analyst, worked, write):
    for answer, rows in (
        (QMessageBox.StandardButton.Cancel, 600),
        (QMessageBox.StandardButton.Discard, 50),
    ):
        analyst.go_to(window.data)
        analyst.drop(write(loans(50).to_csv(index=False)))
        analyst.click(analyst.dialog().button(answer))
        assert window.state.data.table.rows == rows


def test_work_is_recovered_only_once_its_owner_is_gone(window, analyst, worked, second):
    window.recovery.keep_a_copy()
    analyst.wait()
    second.window.recovery.start()
    assert not second.window.banner.isVisible()
    next(own_folder().glob("*.lock")).unlink()
    second.window.recovery.start()
    second.window.banner.messages.widget().findChild(QPushButton).click()
    second.wait()
    assert (shown(second), second.window.isWindowModified()) == (worked, True)


def test_newer_data_keeps_the_roles_and_the_costs(window, analyst, worked, write):
    costs = window.state.costs
    window.files.ask_for_newer_data()
    analyst.choose_file(write(loans(300, seed=2).to_csv(index=False)))
    assert (window.state.costs, window.state.forest_is_stale) == (costs, True)
    assert len(window.state.dataset.value.train.rows) == 225


def test_an_unexpected_error_is_shown_and_logged(window, analyst):
    try:
        raise LookupError("no such thing")
    except LookupError:
        report_mishap(window, *sys.exc_info())
    assert "LookupError: no such thing" in analyst.dialog().detailedText()
    assert "no such thing" in (own_folder() / "errors.log").read_text()
