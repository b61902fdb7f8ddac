"""Checking a model, its rivals, its directions and its groups in the window."""

import operator

import numpy as np

from csdesk.engine.base.runner import Runner
from csdesk.engine.data.roles import Role
from csdesk.engine.storage.model_file import load_model
from tests.support import loans, table_of
from tests.ui.analyst import cells, column_of, said


def test_none_of_it_shows_until_it_is_asked_for(workspace, analyst, with_forest):
    page = workspace.decide
    analyst.open_view(page.sureness)
    assert not page.tabs.isTabVisible(page.tabs.indexOf(page.check))
    assert page.sureness.questions[-1].isHidden()


def test_newer_cases_with_a_second_file_are_checked_and_recalibrated(
    workspace, analyst, with_forest, write, tmp_path
):
    frame = loans(4000, seed=1)
    frame = frame[(frame.status == "bad") | (frame.index % 4 == 0)]
    analyst.use_menu("File", "Check the model")
    analyst.choose_file(write(frame.drop(columns="status").to_csv(index=False), "new.csv"))
    page = workspace.decide.check
    assert page.verdict.text().startswith("No verdict yet")
    analyst.click(page.first_outcomes_button)
    analyst.choose_file(write(frame[["id", "status"]][3:].to_csv(index=False), "late.csv"))
    assert page.verdict.text().startswith("Recalibrate")
    assert "3 of the" in said(workspace.decide.doubts)
    assert f"{len(frame) - 3:,} cases of “new.csv”" in workspace.decide.provenance.text()
    for at in range(page.view.count()):
        analyst.pick(page.view, page.view.itemText(at))
    analyst.click(page.renew_buttons["recalibrate"])
    analyst.choose_file(tmp_path / "new.csmodel")
    old, new = workspace.state.result.value.model, load_model(tmp_path / "new.csmodel").model
    chances = [model.decide(table_of(frame), Runner()).probabilities[:, 0] for model in (old, new)]
    assert chances[0].mean() < 0.55 < chances[1].mean()


def test_a_direction_is_declared_on_the_plot_and_grows_no_tree(workspace, analyst, with_forest):
    forest, view = workspace.state.forest, analyst.open_view(workspace.decide.sureness.columns)
    analyst.pick(view.column, "income")
    analyst.pick(view.direction, "must never rise")
    assert (np.diff(view.effect.value.mean) <= 1e-12).all()
    assert "never rises as “income” rises" in view.reading.text()
    assert workspace.state.forest is forest


def test_a_score_and_a_protected_column(workspace, analyst, with_loans):
    state, page = workspace.state, workspace.decide.sureness
    state.set_roles(state.data.roles.assign("job", Role.PROTECTED))
    analyst.train(trees=10)
    groups = analyst.open_view(page.groups).panel
    assert sum(int(row[0]) for row in cells(groups.table)) == 150
    rivals = analyst.open_view(page.rivals).panel
    analyst.pick(rivals.choice, "the scores in “branch”")
    ours, theirs = column_of(rivals.table, "This model"), column_of(rivals.table, "branch")
    assert f"disagree on {len(ours)} of 150" in rivals.reading.text()
    assert all(map(operator.ne, ours, theirs))
