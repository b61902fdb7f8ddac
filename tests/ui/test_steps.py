from csdesk.engine.pruning.losses import Loss
from csdesk.ui import jobs
from csdesk.ui.jobs import any_job_running
from csdesk.ui.widgets.rail import Standing
from tests.ui.analyst import cells


def test_a_role_is_changed_in_the_columns_tab(workspace, analyst, with_loans):
    roles = workspace.data.columns.table
    workspace.data.tabs.setCurrentWidget(workspace.data.columns)
    analyst.click_cell(roles, 4, 1)
    analyst.pick(roles.indexWidget(roles.model().index(4, 1)), "group")
    assert cells(roles)[4][:2] == ["branch", "group"]
    assert "same “branch” stay on one side" in workspace.data.split.summary.text()


def test_a_change_of_costs_decides_again_without_growing(workspace, analyst, with_forest):
    forest, survey = workspace.state.forest, workspace.state.pruning.surveyed.value
    before = analyst.listed_decisions()
    analyst.go_to(workspace.costs)
    analyst.type_cost(1, 1, "9")
    assert workspace.state.forest is forest
    assert workspace.state.pruning.surveyed.value is survey
    assert analyst.listed_decisions() != before


def test_a_change_of_data_makes_the_forest_stale(workspace, analyst, with_forest):
    analyst.enter(workspace.data.split.share, 40)
    assert [status.standing for status in workspace.rail.statuses[2:]] == [Standing.STALE] * 3
    assert workspace.decide.waiting
    analyst.train(trees=15)
    assert "240 test rows" in analyst.glance_at(workspace.decide).provenance.text()


def test_cancelling_stops_the_growing_and_keeps_the_earlier_forest(
    workspace, analyst, qtbot, with_forest
):
    forest, progress = workspace.state.forest, workspace.train.progress
    analyst.train(trees=10_000, wait=False)
    qtbot.waitUntil(lambda: progress.bar.value() > 0, timeout=60_000)
    analyst.click(progress.cancel_button)
    assert workspace.train.outcome.text() == "Growing was cancelled."
    analyst.enter(workspace.train.settings.trees, 15)
    assert workspace.state.forest is forest


def test_closing_the_window_stops_the_growing(workspace, analyst, with_loans):
    analyst.train(trees=10_000, wait=False)
    assert any_job_running()
    workspace.window().close()
    assert not any_job_running()


def test_cancelled_work_can_be_resumed(workspace, analyst, with_forest):
    workspace.state.pruning.choose(loss=Loss.ERROR)
    workspace.state.pruning.explored.cancel()
    assert workspace.prune.waiting_text.text() == "The work was cancelled."
    analyst.click(workspace.prune.resume_button)
    assert not workspace.decide.waiting


def test_the_error_is_drawn_and_the_time_left_told_while_trees_grow(
    workspace, analyst, qtbot, with_loans, monkeypatch
):
    monkeypatch.setattr(jobs, "_SECONDS_TO_JUDGE_PACE", 0)
    page = workspace.train
    analyst.train(trees=10_000, wait=False)
    qtbot.waitUntil(lambda: "left" in page.progress.task.text(), timeout=120_000)
    qtbot.waitUntil(lambda: page.plot.curve.yData is not None)
    assert page.plot.isVisible()
    assert 0 < len(page.plot.curve.yData) < 10_000
    analyst.click(page.progress.cancel_button)


def test_the_settings_reach_the_forest(workspace, analyst, with_loans):
    page = workspace.train
    analyst.go_to(page)
    analyst.click(page.settings_toggle)
    analyst.enter(page.settings.max_depth, 2)
    analyst.enter(page.settings.share, 20)
    analyst.train(trees=5)
    assert workspace.state.forest.forest.leaves <= 20
    assert workspace.state.forest.counts.sum() == 5 * 90
