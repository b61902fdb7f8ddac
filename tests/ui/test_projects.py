import re
import sys
import threading

import pandas as pd
import pytest
from PySide6.QtWidgets import QApplication, QPushButton

from csdesk.cli.main import main
from csdesk.engine.base.runner import Runner
from csdesk.engine.data.tables.writing import write_table
from csdesk.engine.scoring.columns import scored_frame
from csdesk.engine.storage.archive import read_archive, write_archive
from csdesk.engine.storage.project_file import load_project
from csdesk.ui.error_reports import report_error
from csdesk.ui.preferences import app_data_folder, recent_files
from csdesk.ui.stage import Stage
from tests.formats.stored import RELEASED
from tests.support import loans
from tests.ui.analyst import cells, said, texts


@pytest.fixture
def worked(workspace, analyst, with_forest):
    analyst.go_to(workspace.costs)
    analyst.type_cost(1, 1, "amount / 500")
    analyst.go_to(workspace.prune)
    workspace.prune.path_tab.plot.chosen.emit(50)
    analyst.wait()
    return shown(analyst)


@pytest.fixture
def saved(analyst, worked, tmp_path):
    analyst.press("Ctrl+S")
    analyst.choose_file(tmp_path / "work")
    return tmp_path / "work.csdesk"


def shown(analyst):
    page = analyst.glance_at(analyst.workspace.decide)
    return page.headline.text(), page.model_text.text()


def is_modified(analyst):
    return analyst.workspace.window().isWindowModified()


def test_a_project_comes_back_whole_without_its_source_and_scores(
    analyst, worked, saved, new_analyst, loans_file, tmp_path
):
    assert (is_modified(analyst), recent_files()[0]) == (False, saved)
    moved, second = loans_file.rename(tmp_path / "moved.csv"), new_analyst()
    second.use_menu("File", "Open recent", str(saved))
    assert (shown(second), is_modified(second)) == (worked, False)
    assert main(["score", str(saved), str(moved), "-o", str(tmp_path / "out.csv")]) == 0
    assert len(pd.read_csv(tmp_path / "out.csv")) == 600


@pytest.mark.parametrize("pick", ["The recommended forest", "The best size", "Tree by tree"])
def test_opening_computes_nothing_again_until_an_option_changes(
    workspace, analyst, with_forest, new_analyst, tmp_path, monkeypatch, pick
):
    analyst.pick(workspace.prune.path_tab.panel.pick, pick)
    analyst.press("Ctrl+S")
    analyst.choose_file(tmp_path / "work")
    second, started, start = new_analyst(), [], Stage.start

    def note_start(stage, work, *more):
        started.append(work.func.__name__)
        start(stage, work, *more)

    monkeypatch.setattr(Stage, "start", note_start)
    for name in ("split_rows", "learn_features"):
        monkeypatch.delattr(f"csdesk.engine.data.preparing.{name}")
    second.drop(tmp_path / "work.csdesk")
    assert set(started) == {
        "load_project",
        "inquire",
        "review",
        "require_rule",
        "weigh_survey",
        "conclude",
    }
    assert (shown(second), is_modified(second)) == (shown(analyst), False)
    assert cells(second.glance_at(second.workspace.prune).path_tab.panel.figures) == cells(
        workspace.prune.path_tab.panel.figures
    )
    second.choose_from(second.workspace.prune.options, "Smooth")
    assert ("survey_sizes" in started, "grow_forest" in started) == (True, False)


def test_a_second_project_shows_its_own_trees(workspace, analyst):
    page = workspace.prune
    for name in ("forest", "tree", "groups"):
        analyst.drop(RELEASED / f"{name}-1.csdesk")
        analyst.go_to(page)
        page.tabs.setCurrentWidget(page.tree)
        page.tree.diagram.open_all()
        forest = workspace.state.forest.forest
        roots = forest.class_weights[forest.tree_starts[:-1]].sum(axis=1)
        shown = {text.partition(" cases")[0] for text in texts(page.tree.diagram)}
        assert shown & {f"{cases:.0f}" for cases in roots}
        page.tabs.setCurrentWidget(page.path_tab)


def test_a_project_whose_results_are_damaged_opens_without_them(workspace, analyst, tmp_path):
    members = read_archive(RELEASED / "forest-1.csdesk")
    write_archive(members | {"grown/right": b"none"}, tmp_path / "work.csdesk")
    analyst.drop(tmp_path / "work.csdesk")
    assert "must be grown again" in said(workspace.banner.messages)
    assert (workspace.state.costs.unit, workspace.state.dataset.value.target) == ("€", "status")
    workspace.state.train()
    analyst.wait()
    then = load_project(RELEASED / "forest-1.csdesk", Runner())[0].results.grown.forest
    assert workspace.state.forest.forest.trees == then.trees
    assert not workspace.decide.waiting


def test_unsaved_work_is_not_left_without_asking(workspace, analyst, worked, write):
    assert is_modified(analyst)
    for answer, rows in (("Cancel", 600), ("Discard", 50)):
        analyst.go_to(workspace.data)
        analyst.drop(write(loans(50).to_csv(index=False)))
        analyst.answer(answer)
        assert workspace.state.data.table.rows == rows


def test_quitting_waits_for_the_files_that_are_being_written(workspace, analyst, saved, tmp_path):
    gate, before = threading.Event(), saved.read_bytes()
    analyst.go_to(workspace.costs)
    analyst.type_cost(1, 1, "7")
    workspace.files.transfers.write(
        "a slow file", lambda *_: gate.wait() and None, tmp_path / "slow"
    )
    workspace.files.projects.save()
    workspace.quit()
    QApplication.processEvents()
    assert workspace.isVisible()
    gate.set()
    analyst.wait()
    assert (workspace.isVisible(), saved.read_bytes() == before) == (False, False)


def test_a_failed_save_keeps_the_window_open_and_the_work_unsaved(
    workspace, analyst, worked, tmp_path
):
    workspace.state.mark_saved(None, tmp_path / "gone" / "work.csdesk")
    analyst.use_menu("File", "Quit")
    analyst.answer("Save")
    assert "does not exist" in said(workspace.banner.messages)
    assert (workspace.isVisible(), is_modified(analyst)) == (True, True)


def test_no_output_replaces_the_project(workspace, analyst, saved):
    before = saved.read_bytes()
    workspace.files.transfers.write("the memo", lambda path, _: path.unlink(), saved)
    analyst.wait()
    assert "would be overwritten" in said(workspace.banner.messages)
    assert saved.read_bytes() == before


def test_work_is_recovered_only_once_its_owner_is_gone(workspace, analyst, worked, new_analyst):
    workspace.files.recovery.keep_a_copy()
    analyst.wait()
    second = new_analyst()
    second.workspace.files.recovery.start()
    assert QApplication.activeModalWidget() is None
    next(app_data_folder().glob("*.lock")).unlink()
    second.workspace.files.recovery.start()
    assert "loans.csv" in second.dialog().text()
    second.answer("Recover it")
    assert (shown(second), is_modified(second)) == (worked, True)


def test_saving_removes_the_safety_copy(workspace, analyst, worked, tmp_path):
    workspace.files.recovery.keep_a_copy()
    analyst.wait()
    assert list(app_data_folder().glob("*.csdesk"))
    analyst.press("Ctrl+S")
    analyst.choose_file(tmp_path / "work")
    assert not list(app_data_folder().glob("unsaved*"))


def test_newer_data_keeps_the_roles_and_the_costs(workspace, analyst, worked, write):
    costs = workspace.state.costs
    analyst.use_menu("File", "Replace the data")
    analyst.choose_file(write(loans(300, seed=2).to_csv(index=False)))
    assert (workspace.state.costs, workspace.state.forest_is_stale) == (costs, True)
    assert len(workspace.state.dataset.value.train.rows) == 225


def test_an_unexpected_error_is_shown_and_logged_once(workspace, analyst):
    try:
        raise LookupError("no such thing")
    except LookupError:
        for _ in range(3):
            report_error(workspace, *sys.exc_info())
    analyst.answer("Copy the details")
    assert "LookupError: no such thing" in QApplication.clipboard().text()
    assert (app_data_folder() / "errors.log").read_text().count("LookupError: no such") == 1


@pytest.mark.parametrize("file", sorted(RELEASED.glob("*.csdesk")), ids=lambda file: file.name)
def test_a_released_project_opens_on_the_result_that_it_was_saved_with(
    workspace, analyst, file, tmp_path
):
    analyst.drop(file)
    assert (workspace.current_step, is_modified(analyst)) == (workspace.decide, False)
    restored = shown(analyst)
    analyst.drop(RELEASED / "cases.csv")
    decided = workspace.decide.cases.listed.value.decided
    write_table(
        [scored_frame(decided.table, decided.decisions)], tmp_path / "decided.csv", Runner()
    )
    assert any((texts != "").any() for texts in decided.reasons.columns)
    then = pd.read_csv(RELEASED / f"{file.name.partition('-')[0]}-decisions.csv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "decided.csv"), then, rtol=1e-9)
    if file.with_suffix(".csmodel").exists():
        analyst.drop(file.with_suffix(".csmodel"))
        # A project's interval is worked out anew, by today's method, and a model's is stored.
        saving = re.compile(r"€[\d,.]+")
        assert saving.search(shown(analyst)[0])[0] == saving.search(restored[0])[0]
        assert re.sub(r" \d limits?\.$", "", restored[1]) in shown(analyst)[1]


def test_the_start_page_offers_the_recent_files(saved, new_analyst):
    second = new_analyst()
    second.wait()
    buttons = filter(QPushButton.isVisible, second.workspace.start_page.findChildren(QPushButton))
    second.click(next(button for button in buttons if button.text() == saved.name))
    assert second.workspace.state.project_file == saved


def test_a_project_that_changed_elsewhere_is_overwritten_only_on_request(
    workspace, analyst, tmp_path
):
    path = tmp_path / "work.csdesk"
    path.write_bytes((RELEASED / "forest-1.csdesk").read_bytes())
    analyst.drop(path)
    path.write_bytes(theirs := (RELEASED / "tree-1.csdesk").read_bytes())
    for answer in ("Cancel", "Overwrite"):
        workspace.files.projects.save()
        analyst.wait()
        assert path.read_bytes() == theirs
        analyst.answer(answer)
    assert path.read_bytes() != theirs


@pytest.mark.skipif(sys.platform == "win32", reason="Windows keeps each user's folder private")
def test_a_safety_copy_is_in_a_folder_that_only_its_owner_can_enter(workspace, analyst, with_loans):
    workspace.files.recovery.keep_a_copy()
    analyst.wait()
    assert list(app_data_folder().glob("unsaved-*.csdesk"))
    assert app_data_folder().stat().st_mode & 0o077 == 0
