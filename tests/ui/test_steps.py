from csdesk.engine.pruning.losses import Loss
from csdesk.ui import jobs
from csdesk.ui.jobs import any_job_running
from csdesk.ui.widgets.rail import Standing
from tests.ui.analyst import cells


def test_a_role_is_changed_in_the_columns_tab(desk, analyst, with_loans):
    roles = desk.data.columns.table
    desk.data.tabs.setCurrentWidget(desk.data.columns)
    analyst.click_cell(roles, 4, 1)
    analyst.pick(roles.indexWidget(roles.model().index(4, 1)), "group")
    assert cells(roles)[4][:2] == ["branch", "group"]
    assert "whole groups" in desk.data.split.summary.text()


def test_a_change_of_costs_decides_again_without_growing(desk, analyst, with_forest):
    forest, pruned = desk.state.forest, desk.state.pruning.pruned.value
    before = cells(analyst.glance_at(desk.decide).result.breakdown)
    analyst.go_to(desk.costs)
    analyst.type_cost(1, 1, "9")
    assert desk.state.forest is forest
    assert desk.state.pruning.pruned.value is pruned
    assert cells(analyst.glance_at(desk.decide).result.breakdown) != before


def test_a_change_of_data_makes_the_forest_stale(desk, analyst, with_forest):
    analyst.enter(desk.data.split.share, 40)
    assert [status.standing for status in desk.rail.statuses[2:]] == [Standing.STALE] * 3
    assert desk.decide.waiting
    analyst.train(trees=15)
    assert "240 test rows" in analyst.glance_at(desk.decide).provenance.text()


def test_cancelling_stops_the_growing_and_keeps_the_earlier_forest(
    desk, analyst, qtbot, with_forest
):
    forest, progress = desk.state.forest, desk.train.progress
    analyst.train(trees=10_000, wait=False)
    qtbot.waitUntil(lambda: progress.bar.value() > 0, timeout=60_000)
    analyst.click(progress.cancel_button)
    assert desk.train.outcome.text() == "Growing was cancelled."
    analyst.enter(desk.train.settings.trees, 15)
    assert desk.state.forest is forest


def test_closing_the_window_stops_the_growing(desk, analyst, with_loans):
    analyst.train(trees=10_000, wait=False)
    assert any_job_running()
    desk.window().close()
    assert not any_job_running()


def test_cancelled_work_can_be_resumed(desk, analyst, with_forest):
    desk.state.pruning.choose(loss=Loss.ERROR)
    desk.state.pruning.explored.cancel()
    assert desk.prune.waiting_text.text() == "The work was cancelled."
    analyst.click(desk.prune.resume_button)
    assert not desk.decide.waiting


def test_the_error_is_drawn_and_the_time_left_told_while_trees_grow(
    desk, analyst, qtbot, with_loans, monkeypatch
):
    monkeypatch.setattr(jobs, "_SECONDS_TO_JUDGE_PACE", 0)
    page = desk.train
    analyst.train(trees=10_000, wait=False)
    qtbot.waitUntil(lambda: "left" in page.progress.task.text(), timeout=120_000)
    qtbot.waitUntil(lambda: page.plot.curve.yData is not None)
    assert page.plot.isVisible()
    assert 0 < len(page.plot.curve.yData) < 10_000
    analyst.click(page.progress.cancel_button)


def test_the_settings_reach_the_forest(desk, analyst, with_loans):
    page = desk.train
    analyst.go_to(page)
    analyst.click(page.settings_toggle)
    analyst.enter(page.settings.max_depth, 2)
    analyst.enter(page.settings.share, 20)
    analyst.train(trees=5)
    assert desk.state.forest.forest.leaves <= 20
    assert desk.state.forest.counts.sum() == 5 * 90
