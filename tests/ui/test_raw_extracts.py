"""From a raw extract to a work list, in the window alone."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt

from csdesk.engine.data.roles import Role
from csdesk.ui.steps.data.history_dialog import ONE_PER_KEY, SECOND_TABLE
from tests.support import invoices, purchases
from tests.ui.analyst import cells, column_of, said


@pytest.fixture
def page(analyst, write):
    analyst.drop(write(invoices().to_csv(index=False), "invoices.csv"))
    return analyst.workspace.data


def add_column(analyst, kind=None):
    analyst.choose_from(analyst.workspace.data.additions, "A column")
    dialog = analyst.dialog()
    if kind:
        analyst.pick(dialog.kind, kind)
    return dialog


def select_column(analyst, name):
    page = analyst.workspace.data
    analyst.go_to(page)
    page.tabs.setCurrentWidget(page.columns)
    analyst.click_cell(page.columns.table, analyst.workspace.state.data.table.names.index(name))
    return page.columns


def set_outcome(analyst):
    analyst.pick(analyst.workspace.data.target, "days_late")
    dialog = analyst.dialog()
    analyst.type_in(dialog.condition.value.lineEdit(), "50")
    analyst.type_in(dialog.name, "late")
    assert dialog.formula.text() == 'if(days_late > 50, "yes", "no")'
    analyst.answer("OK")


def test_the_usual_kinds_need_no_typing_and_show_their_values(analyst, page):
    dialog, frame = add_column(analyst), invoices()
    assert dialog.formula.text() == "days(sent, due)"
    assert dialog.summary.text() == "Numbers from 14 to 60."
    analyst.answer("OK")
    dialog = add_column(analyst, "One number divided by another")
    analyst.pick(dialog.top, "amount")
    analyst.pick(dialog.bottom, "limit")
    analyst.answer("OK")
    table = analyst.workspace.state.data.table
    assert table.numbers("days_between").tolist() == (frame.due - frame.sent).dt.days.tolist()
    assert table.numbers("amount_per_limit").tolist() == (frame.amount / frame.limit).tolist()


def test_a_formula_is_completed_and_its_faults_are_shown(analyst, page):
    dialog = add_column(analyst, "A formula")
    analyst.type_in(dialog.formula, "2 * lim")
    analyst.qtbot.keyClick(dialog.formula, Qt.Key.Key_Tab)
    assert dialog.formula.text() == "2 * limit"
    analyst.type_in(dialog.formula, "region / 2")
    analyst.answer("OK")
    assert "“region” is a label" in said(dialog.messages)
    analyst.answer("Cancel")
    assert not analyst.workspace.state.data.recipe.steps


def test_renaming_carries_the_costs_along_and_can_be_undone(workspace, analyst, page):
    state, dialog = workspace.state, add_column(analyst, "A formula")
    analyst.type_in(dialog.formula, "amount / 100")
    analyst.answer("OK")
    set_outcome(analyst)
    assert state.data.roles["days_late"] is Role.AFTERWARDS
    analyst.go_to(workspace.costs)
    analyst.type_cost(0, 2, "new_column + 1")
    analyst.train(trees=5)
    forest = state.forest
    for old, new in (("new_column", "fee due"), ("late", "slow")):
        analyst.click(select_column(analyst, old).edit_button)
        analyst.type_in(analyst.dialog().name, new)
        analyst.answer("OK")
    assert (state.dataset.value.target, state.costs.cells[0][1]) == ("slow", "[fee due] + 1")
    analyst.click(select_column(analyst, "fee due").remove_button)
    assert "no column “fee due”" in state.review.value.findings[0].message
    for _ in range(3):
        analyst.use_menu("Edit", "Undo")
    assert (state.costs.cells[0][1], state.forest is forest) == ("new_column + 1", True)
    analyst.use_menu("Edit", "Redo")
    assert state.costs.cells[0][1] == "[fee due] + 1"


def test_a_newer_file_that_lacks_a_source_replaces_nothing(workspace, analyst, page, write):
    add_column(analyst)
    analyst.answer("OK")
    before = workspace.state.data
    for frame in (invoices(50).drop(columns="due"), invoices(50)):
        assert workspace.state.data is before
        analyst.use_menu("File", "Replace the data")
        analyst.choose_file(write(frame.to_csv(index=False), "newer.csv"))
        assert "due" in frame or "no column “due”" in said(workspace.banner.messages)
    assert len(workspace.state.data.table.numbers("days_between")) == 50


def test_todays_rule_and_names_need_no_new_forest(workspace, analyst, page, tmp_path):
    set_outcome(analyst)
    analyst.train(trees=10)
    state, forest = workspace.state, workspace.state.forest
    analyst.click(select_column(analyst, "SEX").name_button)
    dialog = analyst.dialog()
    for field, text in ((dialog.title, "Owner"), (dialog.codes["1"], "male")):
        analyst.type_in(field, text)
    analyst.answer("OK")
    analyst.go_to(workspace.decide)
    analyst.pick(workspace.decide.against.baseline, "today's rule, as a condition…")
    dialog = analyst.dialog()
    analyst.pick(dialog.action, "yes")
    analyst.pick(dialog.otherwise, "no")
    analyst.pick(dialog.condition.column, "Owner")
    analyst.pick(dialog.condition.relation, "is")
    analyst.type_in(dialog.condition.value.lineEdit(), "male")
    assert dialog.formula.text() == "SEX = 1"
    analyst.answer("OK")
    run = state.result.value
    tested = invoices().iloc[run.dataset.test.rows]
    assert run.spending.today.cost == pytest.approx(
        ((tested.SEX == 1) != (tested.days_late > 50)).mean()
    )
    assert (state.forest is forest, "today" in workspace.decide.headline.text()) == (True, True)
    listed = analyst.open_view(workspace.decide.cases).table
    assert set(column_of(listed, "Owner")) == {"male", "2"}


def test_a_status_can_be_not_known_yet(workspace, analyst, page):
    analyst.pick(page.target, "region")
    analyst.click(page.classes_button)
    analyst.click(analyst.dialog().not_known["west"])
    analyst.answer("OK")
    assert workspace.state.dataset.value.classes == ("north", "south")
    assert f"Left out {(invoices().region == 'west').sum()} rows" in said(page.messages)


def test_from_a_log_to_a_work_list_and_back_from_the_project(new_analyst, write, tmp_path):
    analyst, log = new_analyst(), write(purchases().to_csv(index=False), "log.csv")
    workspace = analyst.workspace
    analyst.drop(log)
    assert "looks like a log" in said(workspace.data.messages)
    analyst.choose_from(workspace.data.additions, "Summaries")
    dialog = analyst.dialog()
    assert (dialog.way.currentText(), dialog.moment_date.text()) == (ONE_PER_KEY, "2024-10-03")
    analyst.answer("OK")
    assert analyst.dialog().formula.text() == 'if(later_rows > 0, "yes", "no")'
    analyst.answer("OK")
    analyst.go_to(workspace.costs)
    analyst.type_cost(0, 2, "0.1 * expected(later_sum_spent)")
    analyst.type_cost(1, 1, "4")
    analyst.train(trees=10)
    analyst.go_to(workspace.decide)
    analyst.use_menu("File", "Save the project as")
    analyst.choose_file(tmp_path / "project")
    headline = workspace.decide.headline.text()
    workspace.window().close()

    analyst = new_analyst()
    analyst.drop(tmp_path / "project.csdesk")
    decide = analyst.workspace.decide
    assert decide.headline.text() == headline
    analyst.click(decide.score_button)
    analyst.choose_file(log)
    assert analyst.dialog().date.text() == "2025-01-01"
    analyst.answer("OK")
    analyst.click_cell(decide.cases.table, 0)
    analyst.wait()
    analyst.click(decide.cases.try_button)
    assert analyst.dialog().reasons.verdict.text() == decide.cases.reasons.verdict.text()
    analyst.answer("Close")
    analyst.save_work_list(tmp_path / "list.csv")
    listed = pd.read_csv(tmp_path / "list.csv", dtype={"customer_id": str})
    assert sorted(listed.customer_id) == sorted(set(purchases().customer_id))


def test_a_second_table_is_summarised_and_can_be_removed(workspace, analyst, page, write):
    calls = pd.DataFrame({"client": ["C1", "C1", "C2", "Z9"], "on": "2022-05-01", "minutes": 3})
    analyst.choose_from(page.additions, "Summaries")
    dialog = analyst.dialog()
    analyst.pick(dialog.way, SECOND_TABLE)
    dialog.open_second_table(write(calls.to_csv(index=False), "calls.csv"))
    analyst.wait()
    assert "has no row for the “customer_id”" in said(dialog.messages)
    assert len(cells(dialog.preview)) == 900
    analyst.answer("OK")
    minutes = invoices().customer_id.map({"C1": 6, "C2": 3}).fillna(0)
    np.testing.assert_array_equal(
        workspace.state.data.table.numbers("earlier_sum_minutes"), minutes
    )
    analyst.click(select_column(analyst, "earlier_rows").edit_button)
    analyst.answer("Remove the history")
    assert workspace.state.data.table.names == list(invoices())
