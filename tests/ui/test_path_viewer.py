import math

import pandas as pd
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QImage
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtTest import QAbstractItemModelTester

from csdesk.engine.pruning.losses import Loss
from tests.ui.analyst import LEFT, cells


@pytest.fixture
def page(workspace, analyst, with_forest):
    analyst.pick(workspace.prune.choice.pick, "The best size")
    return workspace.prune


def kept_leaves(workspace):
    """Of the model, which the page must agree with."""
    leaves = workspace.state.result.value.model.predictor.forest.leaves
    assert cells(workspace.prune.choice.figures)[0][1] == f"{leaves:,}"
    return leaves


def path_of(workspace):
    return workspace.state.pruning.explored.value.path


def legend(page):
    return page.size_tab.plot.legend.text().replace("&nbsp;", " ")


def test_dragging_previews_without_work_and_releasing_chooses(workspace, analyst, qtbot, page):
    plot, best, result = page.size_tab.plot, kept_leaves(workspace), workspace.state.result.value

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
    assert int(cells(page.choice.figures)[0][1]) == pytest.approx(40, abs=2)
    assert workspace.state.result.value is result
    qtbot.mouseRelease(plot.viewport(), LEFT, pos=pixel(40))
    analyst.wait()
    assert kept_leaves(workspace) == pytest.approx(40, abs=2)

    move(500)
    qtbot.mouseClick(plot.viewport(), LEFT, pos=pixel(500))
    analyst.wait()
    assert kept_leaves(workspace) == pytest.approx(500, rel=0.03)
    analyst.pick(page.choice.pick, "The best size")
    assert kept_leaves(workspace) == best


def test_the_path_comes_before_the_recommendation_which_costs_do_not_repeat(
    workspace, analyst, qtbot, with_loans
):
    pruning, page = workspace.state.pruning, workspace.prune
    analyst.train(trees=15, wait=False)
    qtbot.waitUntil(lambda: pruning.surveyed.running, timeout=120_000)
    assert not page.waiting
    assert workspace.decide.waiting
    pruning.surveyed.cancel()
    assert "cancelled" in page.choice.reason.text()
    analyst.pick(page.choice.pick, "The recommended forest")
    assert f"{kept_leaves(workspace)} leaves" in page.choice.reason.text()
    assert "compact and refitted, held out" in legend(page)
    survey, forest = pruning.surveyed.value, workspace.state.result.value.model.predictor.forest
    analyst.go_to(workspace.costs)
    analyst.type_cost(1, 1, "9")
    assert pruning.surveyed.value is survey
    assert workspace.state.result.value.model.predictor.forest is forest


def test_any_point_of_the_frontier_can_be_chosen_and_is_calibrated_anew(workspace, analyst, page):
    def model():
        return workspace.state.result.value.model

    first = model().predictor.calibration
    page.size_tab.plot.setFocus()
    analyst.press("End")
    assert model().predictor.calibration not in (first, None)
    analyst.press("Up")
    analyst.press("Home")
    assert model().predictor.forest.scores is not None
    assert kept_leaves(workspace) in (9, 10)
    analyst.press("Right")
    assert kept_leaves(workspace) in (19, 20)
    analyst.choose_from(page.options, "Calibrate by isotonic")
    assert (kept_leaves(workspace) in (19, 20), type(model().predictor.calibration).__name__) == (
        True,
        "Isotonic",
    )
    analyst.enter(page.choice.budget, 7)
    assert kept_leaves(workspace) in (6, 7)


def test_keys_move_the_marker_and_zoom(workspace, analyst, page):
    plot, path = page.size_tab.plot, path_of(workspace)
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
    analyst.click(page.size_tab.reset_button)
    assert plot.viewRange()[0] == pytest.approx([low, high], abs=0.05)


def test_a_budget_in_leaves_or_in_kilobytes(workspace, analyst, page):
    analyst.enter(page.choice.budget, 50)
    assert 15 < kept_leaves(workspace) <= 50
    analyst.enter(page.choice.budget, 4)
    assert kept_leaves(workspace) == 15
    assert "cannot be met" in page.choice.reason.text()
    analyst.pick(page.choice.unit, "kB")
    assert kept_leaves(workspace) > 15
    assert workspace.state.pruning.point.bytes <= 4000


def test_every_pick_and_option_reaches_the_model(workspace, analyst, page):
    sizes = {"best": kept_leaves(workspace)}
    for pick in ("The smallest as good", "Tree by tree", "The full size", "By Laplace's rule"):
        analyst.pick(page.choice.pick, pick)
        sizes[pick] = kept_leaves(workspace)
    assert len(set(sizes.values())) == 5
    assert workspace.state.result.value.model.predictor.forest.smoothing == 1
    analyst.choose_from(page.options, "Smooth")
    analyst.pick(page.choice.pick, "The best size")
    assert kept_leaves(workspace) == sizes["best"]

    analyst.choose_from(page.options, "Rank branches by cost")
    analyst.choose_from(page.options, "Choose the size by cost")
    before = path_of(workspace)
    analyst.go_to(workspace.costs)
    analyst.type_cost(1, 1, "9")
    analyst.go_to(page)
    after = path_of(workspace)
    assert after.alphas.max() != before.alphas.max()
    assert kept_leaves(workspace) == after.leaves[after.best_step(Loss.COST)]


def test_each_measure_can_be_shown_against_each_size(workspace, analyst, page):
    tab, path = page.size_tab, path_of(workspace)
    assert tab.plot.curve.yData == pytest.approx(path.losses.means[Loss.COST])
    analyst.pick(tab.measure, "Accuracy in %")
    assert tab.plot.curve.yData == pytest.approx(100 - 100 * path.losses.means[Loss.ERROR])
    analyst.pick(tab.scale, "file size")
    assert 1000 * 10**tab.plot.curve.xData == pytest.approx(
        workspace.state.pruning.explored.value.bytes
    )
    analyst.pick(tab.scale, "alpha")
    assert 10 ** tab.plot.curve.xData[2:] == pytest.approx(path.alphas[2:])
    assert tab.plot.curve.xData[0] < tab.plot.curve.xData[1]


def test_other_curves_come_on_request_and_are_saved(workspace, analyst, page, tmp_path):
    tab = page.size_tab
    assert "test" not in legend(page)
    analyst.choose_from(page.options, "Do not calibrate")
    analyst.choose_from(tab.curves, "Test rows")
    analyst.choose_from(tab.curves, "Training rows")
    assert "test rows" in legend(page)
    assert "spoils the test figure" in tab.note.text()
    for kind in ("PNG", "SVG", "CSV"):
        analyst.choose_from(tab.saving, kind)
        analyst.choose_file(tmp_path / "path")
    assert QImage(str(tmp_path / "path.png")).width() == 2 * tab.plot.viewport().width()
    assert QSvgRenderer(str(tmp_path / "path.svg")).isValid()
    assert "Leaves" in (tmp_path / "path.svg").read_text()
    curves = pd.read_csv(tmp_path / "path.csv").set_index(["curve", "leaves"]).sort_index()
    assert curves.brier["compact"].iloc[0] == pytest.approx(
        workspace.state.pruning.priced.value[-1].losses["brier"]
    )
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
    analyst.go_to(page)
    assert "extra trees" not in legend(page)
    analyst.pick(page.size_tab.measure, "Forecast error")
    assert "extra trees" in legend(page)
    analyst.enter(workspace.data.split.share, 40)
    analyst.train(trees=15)
    assert "extra trees" not in legend(page)


def test_the_tree_greys_out_what_is_cut(workspace, analyst, page):
    page.tabs.setCurrentWidget(page.tree)
    analyst.enter(page.tree.number, 3)
    model = page.tree.view.model()
    QAbstractItemModelTester(model, QAbstractItemModelTester.FailureReportingMode.Fatal)

    def nodes_in_black(index):
        below = (model.index(row, 0, index) for row in range(model.rowCount(index)))
        return (index.data(Qt.ItemDataRole.ForegroundRole) is None) + sum(
            map(nodes_in_black, below)
        )

    for choose in (
        lambda: page.slider.setValue(-40),
        lambda: analyst.pick(page.choice.pick, "Tree by tree"),
    ):
        choose()
        analyst.wait()
        nodes = workspace.state.result.value.model.predictor.forest.nodes_of(2)
        assert nodes_in_black(model.index(0, 0)) == nodes.stop - nodes.start


def test_a_single_tree_reads_as_rules_and_can_be_collapsed(workspace, analyst, with_loans):
    analyst.go_to(workspace.costs)
    analyst.type_cost(1, 1, "9")
    analyst.train(trees=1, kind="single tree")
    page = workspace.prune
    page.size_tab.plot.chosen.emit(path_of(workspace).nearest_step(12))
    analyst.wait()
    rules, decided = cells(page.rules), cells(workspace.decide.result.breakdown)
    assert len(rules) == kept_leaves(workspace)
    assert sum(int(rule[1]) for rule in rules) == 450
    assert all("income is" in rule[3] for rule in rules)
    analyst.choose_from(page.options, "Merge leaves")
    assert len(cells(page.rules)) == kept_leaves(workspace) < len(rules)
    assert cells(workspace.decide.result.breakdown) == decided
