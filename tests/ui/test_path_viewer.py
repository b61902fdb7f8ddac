import math

import pandas as pd
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtGui import QImage
from PySide6.QtSvg import QSvgRenderer

from csdesk.engine.pruning.losses import Loss
from tests.ui.analyst import LEFT, cells


@pytest.fixture
def page(workspace, analyst, with_forest):
    tab = workspace.prune.path_tab
    workspace.prune.tabs.setCurrentWidget(tab)
    analyst.pick(tab.panel.pick, "The best size")
    return tab


def kept_leaves(workspace):
    """Of the model, which the page must agree with."""
    leaves = workspace.state.result.value.model.predictor.forest.leaves
    assert cells(workspace.prune.path_tab.panel.figures)[0][1] == f"{leaves:,}"
    return leaves


def path_of(workspace):
    return workspace.state.pruning.explored.value.path


def legend(page):
    return page.plot.legend.text().replace("&nbsp;", " ")


def test_dragging_previews_without_work_and_releasing_chooses(workspace, analyst, qtbot, page):
    plot, best, result = page.plot, kept_leaves(workspace), workspace.state.result.value

    def pixel(leaves):
        height = plot.curve.yData[path_of(workspace).nearest_step(leaves)]
        point = plot.getViewBox().mapViewToScene(QPointF(math.log10(leaves), height))
        return plot.mapFromScene(point)

    def move(leaves):
        qtbot.wait(30)  # pyqtgraph drops moves that come too fast
        qtbot.mouseMove(plot.viewport(), pixel(leaves))

    move(best)
    qtbot.mousePress(plot.viewport(), LEFT, pos=pixel(best))
    move(60)
    move(40)
    assert int(cells(page.panel.figures)[0][1]) == pytest.approx(40, abs=2)
    assert workspace.state.result.value is result
    qtbot.mouseRelease(plot.viewport(), LEFT, pos=pixel(40))
    analyst.wait()
    assert kept_leaves(workspace) == pytest.approx(40, abs=2)

    move(500)
    qtbot.mouseClick(plot.viewport(), LEFT, pos=pixel(500))
    analyst.wait()
    assert kept_leaves(workspace) == pytest.approx(500, rel=0.03)
    analyst.pick(page.panel.pick, "The best size")
    assert kept_leaves(workspace) == best


def test_keys_move_the_marker_and_zoom(workspace, analyst, page):
    plot, path = page.plot, path_of(workspace)
    plot.setFocus()
    analyst.press("End")
    assert kept_leaves(workspace) == path.leaves[0]
    analyst.press("Shift+Left")
    assert kept_leaves(workspace) == path.leaves[1]
    analyst.press("Left")
    assert kept_leaves(workspace) < path.leaves[2]

    low, high = plot.viewRange()[0]
    analyst.press("+")
    assert plot.viewRange()[0][0] > low
    analyst.click(page.reset_button)
    assert plot.viewRange()[0] == pytest.approx([low, high], abs=0.05)


def test_a_budget_in_leaves_or_in_kilobytes(workspace, analyst, page):
    analyst.enter(page.panel.budget.most, 50)
    assert 15 < kept_leaves(workspace) <= 50
    analyst.enter(page.panel.budget.most, 4)
    assert kept_leaves(workspace) == 15
    assert "cannot be met" in page.panel.reason.text()
    analyst.pick(page.panel.budget.unit, "kB")
    analyst.enter(page.panel.budget.most, 8)
    assert kept_leaves(workspace) > 15
    assert workspace.state.pruning.point.bytes <= 8000


def test_every_pick_and_option_reaches_the_model(workspace, analyst, page):
    sizes = {"best": kept_leaves(workspace)}
    for pick in ("The smallest as good", "Tree by tree", "The full size", "By Laplace's rule"):
        analyst.pick(page.panel.pick, pick)
        sizes[pick] = kept_leaves(workspace)
    assert len(set(sizes.values())) == 5
    assert workspace.state.result.value.model.predictor.forest.smoothing == 1
    analyst.choose_from(workspace.prune.options, "Smooth")
    analyst.pick(page.panel.pick, "The best size")
    assert kept_leaves(workspace) == sizes["best"]

    analyst.choose_from(workspace.prune.options, "Rank branches by cost")
    analyst.choose_from(workspace.prune.options, "Choose the size by cost")
    before = path_of(workspace)
    analyst.go_to(workspace.costs)
    analyst.type_cost(1, 1, "9")
    analyst.go_to(workspace.prune)
    after = path_of(workspace)
    assert after.alphas.max() != before.alphas.max()
    assert kept_leaves(workspace) == after.leaves[after.best_step(Loss.COST)]


def test_each_measure_can_be_shown_against_each_size(workspace, analyst, page):
    path = path_of(workspace)
    assert page.plot.curve.yData == pytest.approx(path.losses.means[Loss.COST])
    analyst.pick(page.measure, "Accuracy in %")
    assert page.plot.curve.yData == pytest.approx(100 - 100 * path.losses.means[Loss.ERROR])
    analyst.pick(page.scale, "file size")
    assert 1000 * 10**page.plot.curve.xData == pytest.approx(
        workspace.state.pruning.explored.value.bytes
    )
    analyst.pick(page.scale, "alpha")
    assert 10 ** page.plot.curve.xData[2:] == pytest.approx(path.alphas[2:])
    assert page.plot.curve.xData[0] < page.plot.curve.xData[1]


def test_other_curves_come_on_request_and_are_saved(workspace, analyst, page, tmp_path):
    assert "test" not in legend(page)
    analyst.choose_from(workspace.prune.options, "Do not calibrate")
    analyst.choose_from(page.curves, "Test rows")
    analyst.choose_from(page.curves, "Training rows")
    assert "test rows" in legend(page)
    assert "spoils the test figure" in page.note.text()
    for kind in ("a PNG", "an SVG", "CSV"):
        analyst.choose_from(workspace.prune.saving, f"Save as {kind}")
        analyst.choose_file(tmp_path / "path")
    assert QImage(str(tmp_path / "path.png")).width() == 2 * page.plot.viewport().width()
    assert QSvgRenderer(str(tmp_path / "path.svg")).isValid()
    assert "Leaves" in (tmp_path / "path.svg").read_text()
    curves = pd.read_csv(tmp_path / "path.csv").set_index(["curve", "leaves"]).sort_index()
    figures = curves.loc["path"]
    tested = workspace.state.result.value.card.evaluation.spending.cost
    assert figures.test_cost[kept_leaves(workspace)] == pytest.approx(tested)
    assert figures.training_error.iloc[-1] < figures.error.iloc[-1]


def test_earlier_runs_stay_while_they_can_be_compared(workspace, analyst, page):
    analyst.train(trees=15, kind="extra trees")
    analyst.train(trees=15, kind="bagged trees")
    assert all(kind in legend(page) for kind in ("random forest", "extra trees", "bagged trees"))
    analyst.go_to(workspace.costs)
    analyst.type_cost(1, 1, "9")
    analyst.go_to(workspace.prune)
    assert "extra trees" not in legend(page)
    analyst.pick(page.measure, "Forecast error")
    assert "extra trees" in legend(page)
    analyst.enter(workspace.data.split.share, 40)
    analyst.train(trees=15)
    assert "extra trees" not in legend(page)


def test_earlier_runs_survive_reopening(workspace, analyst, page, new_analyst, tmp_path):
    analyst.train(trees=15, kind="extra trees")
    analyst.press("Ctrl+S")
    analyst.choose_file(tmp_path / "work")
    second = new_analyst()
    second.drop(tmp_path / "work.csdesk")
    prune = second.workspace.prune
    prune.tabs.setCurrentWidget(prune.path_tab)
    assert legend(second.glance_at(prune).path_tab) == legend(page)
    assert "random forest" in legend(page)


def test_a_change_of_theme_keeps_the_zoom(workspace, analyst, page):
    page.plot.setFocus()
    analyst.press("+")
    zoom = page.plot.viewRange()
    analyst.use_menu("View", "Theme", "Dark")
    again = page.window().findChildren(type(page))[-1]
    assert again is not page
    assert again.isVisible()
    assert again.plot.viewRange()[0] == pytest.approx(zoom[0])
