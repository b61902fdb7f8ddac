"""The window gives no figure while a suspect column is unanswered."""

import pytest

from csdesk.engine.base.runner import Runner
from csdesk.engine.storage.project_file import load_project, save_project
from tests.support import booked_visits, repaid_loans


@pytest.fixture
def asked(workspace, analyst, write):
    analyst.drop(write(repaid_loans()[["score", "size", "repaid", "y"]].to_csv(index=False)))
    analyst.pick(workspace.data.target, "y")
    analyst.train(10)
    assert (workspace.current_step, workspace.state.result.value) == (workspace.train, None)
    assert "“repaid”" in workspace.decide.obstacle().text
    return workspace.train.questions


def test_the_offered_answer_grows_the_forest_without_the_column(workspace, analyst, asked):
    analyst.click(asked.answer_button)
    assert workspace.state.result.value.dataset.feature_columns == ["score", "size"]
    assert workspace.current_step is workspace.prune


def test_a_known_column_needs_no_new_forest_and_the_answer_is_stored(
    workspace, analyst, asked, tmp_path
):
    state, forest = workspace.state, workspace.state.forest
    asked.answers["repaid"].known.click()
    analyst.click(asked.answer_button)
    assert (state.forest, "repaid" in state.result.value.dataset.feature_columns) == (forest, True)
    save_project(state.project, None, tmp_path / "p.csdesk", Runner())
    state.open_project(load_project(tmp_path / "p.csdesk", Runner())[0], None)
    analyst.wait()
    assert (state.result.value is not None, state.questions) == (True, [])


def test_a_file_of_new_cases_answers(workspace, analyst, asked, write):
    new = repaid_loans(100, seed=1)[["score", "size"]]
    analyst.click(asked.cases_button)
    analyst.choose_file(write(new.to_csv(index=False), "new.csv"))
    assert workspace.state.result.value.dataset.feature_columns == ["score", "size"]


def test_the_chosen_split_is_shown_and_changed_with_one_click(workspace, analyst, write):
    analyst.drop(write(booked_visits().to_csv(index=False)))
    analyst.pick(workspace.data.target, "y")
    panel = workspace.data.split
    workspace.data.tabs.setCurrentWidget(panel)
    assert (panel.time.currentText(), panel.periods.model().rowCount()) == ("visit", 10)
    analyst.click_fix("Draw them at random")
    assert (workspace.state.dataset.value.split, panel.at_random.isChecked()) == (
        "stratified",
        True,
    )
    analyst.pick(panel.time, "booked")
    assert workspace.state.dataset.value.precautions.time == "booked"
