import re
from dataclasses import replace

import pandas as pd
import pytest
from PySide6.QtCore import QPoint, QPointF
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QApplication, QMenu, QPushButton

from csdesk.engine.export import targets
from csdesk.engine.selection.options import Pick
from tests.support import CREDIT, costs_of
from tests.ui.analyst import LEFT, cells, said, texts


@pytest.fixture
def page(workspace, with_forest):
    return workspace.prune


def model_of(workspace):
    return workspace.state.result.value.model


def kept_leaves(workspace):
    """Of the model, which the sentence and the table must agree with."""
    leaves = model_of(workspace).predictor.forest.leaves
    assert cells(workspace.prune.size_tab.figures)[0][1] == f"{leaves:,}"
    assert workspace.prune.sentence.text().startswith(f"{leaves:,} leaves")
    return leaves


def test_the_path_comes_before_the_sizes_which_new_costs_only_weigh_again(
    workspace, analyst, qtbot, with_loans
):
    pruning, page = workspace.state.pruning, workspace.prune
    analyst.train(trees=15, wait=False)
    qtbot.waitUntil(lambda: pruning.surveyed.running, timeout=120_000)
    assert (page.waiting, workspace.decide.waiting) == (False, True)
    pruning.surveyed.cancel()
    assert "cancelled" in page.size_tab.waiting.text()
    analyst.click(page.size_tab.resume_button)
    assert f"{kept_leaves(workspace)} leaves" in page.size_tab.reason.text()
    assert not page.size_tab.saving.isVisible()
    survey = pruning.surveyed.value
    analyst.go_to(workspace.costs)
    analyst.type_cost(1, 1, "9")
    analyst.go_to(page)
    assert pruning.surveyed.value is survey
    assert page.size_tab.saving.isVisible()


def test_the_plots_the_table_and_the_note_under_the_mouse_agree(workspace, analyst, qtbot, page):
    workspace.state.set_costs(costs_of(CREDIT))
    analyst.wait()
    tab, stop = page.size_tab, page.size_tab.stops.index(workspace.state.pruning.candidate)
    _, _, accuracy, saving = cells(tab.figures)
    drawn = tab.accuracy.curve.yData[[-1, stop]], tab.saving.curve.yData[[-1, stop]]
    assert accuracy == [f"{share:.1f}%" for share in drawn[0]]
    assert list(map(float, saving)) == pytest.approx(drawn[1], rel=0.01)
    place = QPointF(tab.accuracy.curve.xData[stop], drawn[0][1])
    pixel = tab.accuracy.mapFromScene(tab.accuracy.getViewBox().mapViewToScene(place))
    qtbot.mouseMove(tab.accuracy.viewport(), pixel)
    qtbot.waitUntil(tab.accuracy.note.isVisible)
    assert (
        f"Accuracy: {accuracy[1]}\nSaving per case: {saving[1]}" in tab.accuracy.note.toPlainText()
    )


def test_any_size_can_be_chosen_and_is_calibrated_anew(workspace, analyst, page):
    recommended = kept_leaves(workspace)
    page.size_tab.accuracy.setFocus()
    analyst.press("End")
    assert kept_leaves(workspace) == workspace.state.forest.forest.leaves
    analyst.press("Home")
    assert kept_leaves(workspace) in (9, 10)
    analyst.press("Right")
    analyst.choose_from(page.options, "Calibrate by isotonic")
    assert kept_leaves(workspace) in (19, 20)
    assert type(model_of(workspace).predictor.calibration).__name__ == "Isotonic"
    analyst.choose_from(page.options, "Calibrate where")
    analyst.enter(page.size_tab.budget.most, 7)
    assert kept_leaves(workspace) in (6, 7)
    analyst.click(page.size_tab.reset_button)
    assert kept_leaves(workspace) == recommended


def test_lose_at_most_keeps_the_smallest_forest_within_that(workspace, analyst, page, tmp_path):
    analyst.choose_from(page.saving, "Save as CSV")
    analyst.choose_file(tmp_path / "sizes")
    sizes = pd.read_csv(tmp_path / "sizes.csv")
    for points in (0, 30):
        analyst.enter(page.size_tab.allowance, points)
        is_enough = sizes.accuracy >= sizes.accuracy[0] - points / 100 - 1e-9
        assert kept_leaves(workspace) == sizes.leaves[is_enough].min()


def test_the_diagram_shows_a_kept_tree_with_its_cut_branches(workspace, analyst, qtbot, page):
    page.tabs.setCurrentWidget(page.tree)
    diagram = page.tree.diagram

    def leaves_drawn():
        return sum(bool(re.match(r"(good|bad) · ", text)) for text in texts(diagram))

    for size in (0, 3):
        page.tree.slider.setValue(size)
        analyst.wait()
        forest, drawn = model_of(workspace).predictor.forest, []
        for tree in range(forest.trees):
            page.tree.number.setValue(tree + 1)
            analyst.click(page.tree.open_button)
            drawn.append(leaves_drawn())
        assert (sum(drawn), min(drawn) > 1) == (forest.leaves, True)
    assert len(diagram.scene().items()) > 4 * drawn[-1]
    (root,) = [
        item
        for item in diagram.scene().items()
        if item.data(0) is not None and not item.boundingRect().x() > 0
    ]
    diagram.ensureVisible(root)
    qtbot.mouseClick(diagram.viewport(), LEFT, pos=diagram.mapFromScene(root.rect().center()))
    assert leaves_drawn() == 0


def test_any_plot_can_be_copied_from_its_own_menu(workspace, analyst, page):
    view = workspace.train.plot
    analyst.go_to(workspace.train)
    click = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, QPoint(90, 30), QPoint())
    QApplication.sendEvent(view.viewport(), click)
    (menu,) = [popup for popup in workspace.findChildren(QMenu) if popup.isVisible()]
    analyst.choose_from(menu, "Copy")
    menu.close()
    assert QApplication.clipboard().image().width() == 2 * view.viewport().width()
    QApplication.clipboard().clear()


def test_rules_are_offered_adopted_and_printed(workspace, analyst, page, tmp_path):
    page.tabs.setCurrentWidget(page.rules)
    analyst.enter(page.rules.most, 4)
    rules = cells(page.rules.table)
    assert 2 <= len(rules) <= 4
    assert sum(int(rule[2]) for rule in rules) == 450
    assert "Against the recommended forest" in page.rules.summary.text()
    assert workspace.state.pruning.options.pick is Pick.RECOMMENDED
    analyst.click(page.rules.use_button)
    forest = model_of(workspace).predictor.forest
    assert (forest.trees, forest.leaves, cells(page.rules.table)) == (1, len(rules), rules)
    analyst.click(page.rules.print_button)
    analyst.answer("Save")
    analyst.choose_file(tmp_path / "rules.pdf")
    assert len(re.findall(rb"/Type /Page\b", (tmp_path / "rules.pdf").read_bytes())) == 1


def test_a_single_tree_reads_as_rules_and_can_be_collapsed(workspace, analyst, with_loans):
    analyst.go_to(workspace.costs)
    analyst.type_cost(1, 1, "9")
    analyst.train(trees=1, kind="single tree")
    page = workspace.prune
    page.path_tab.choose(workspace.state.pruning.explored.value.path.nearest_step(12))
    page.tabs.setCurrentWidget(page.rules)
    analyst.wait()
    rules, decided = cells(page.rules.table), analyst.listed_decisions()
    assert len(rules) == model_of(workspace).predictor.forest.leaves
    assert all("income is" in rule[0] for rule in rules)
    analyst.choose_from(page.options, "Merge leaves")
    assert len(cells(page.rules.table)) == model_of(workspace).predictor.forest.leaves < len(rules)
    assert analyst.listed_decisions() == decided


def test_a_model_too_large_to_export_comes_with_the_best_that_fits(
    workspace, analyst, page, monkeypatch
):
    small = {key: replace(target, most_leaves=120) for key, target in targets.TARGETS.items()}
    monkeypatch.setattr("csdesk.ui.files.models.TARGETS", small)
    page.size_tab.accuracy.chosen.emit(len(page.size_tab.stops) - 1)
    analyst.wait()
    analyst.use_menu("File", "Export")
    analyst.answer("Save")
    assert "accurate" in said(workspace.banner.messages)
    (fix,) = [
        button for button in workspace.banner.findChildren(QPushButton) if "Keep" in button.text()
    ]
    analyst.click(fix)
    assert kept_leaves(workspace) <= 120


def test_the_train_step_says_what_goes_in_and_what_came_out(workspace, analyst, page):
    train = analyst.glance_at(workspace.train)
    assert [sum(map(int, counts)) for counts in zip(*cells(train.rows), strict=True)] == [450, 150]
    assert "It does not read “id”" in train.columns.text()
    assert page.sentence.text() in train.outcome.text()
