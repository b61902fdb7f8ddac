import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication

from csdesk.engine.data.roles import Role
from tests.support import CREDIT, REVIEW, codes, costs_of, loans
from tests.ui.analyst import LEFT, cells, said


@pytest.fixture
def page(workspace, analyst, with_loans, write):
    """The editor, holding the German credit table."""
    analyst.go_to(workspace.costs)
    analyst.drop(write(CREDIT, "costs.csv"))
    return workspace.costs


def table(page):
    return [row[:-1] for row in cells(page.grid)[:-1]]


def highlighted(page):
    model = page.grid.costs
    return [
        (row, column)
        for row in range(model.rowCount())
        for column in range(model.columnCount())
        if model.index(row, column).data(Qt.ItemDataRole.BackgroundRole)
    ]


def test_german_credit_opens_with_its_warning_and_one_click_repairs_it(workspace, analyst):
    page = workspace.costs
    analyst.click(workspace.start_page.example_buttons["german_credit"])
    analyst.go_to(page)
    assert "a difference of 8" in said(page.messages)
    assert highlighted(page) == [(1, 1), (1, 2)]
    assert (
        "“good” and 5 if it is “bad”, and “deny” costs 1 and 0" in page.picture.normal_form.text()
    )
    analyst.click_fix("Move to one baseline")
    assert table(page) == [["approve", "-1", "5"], ["deny", "0", "0"]]
    assert (page.messages.findings, highlighted(page)) == ([], [])


def test_ticking_an_action_that_moves_no_money(page, analyst, qtbot):
    box = page.grid.visualRect(page.grid.costs.index(1, 3))
    qtbot.mouseClick(page.grid.viewport(), LEFT, pos=QPoint(box.left() + 14, box.center().y()))
    analyst.wait()
    assert codes(page.messages.findings) == ["mixed_baselines"]


def test_findings_follow_the_typing_and_escape_takes_it_back(page, analyst, qtbot):
    editor = analyst.start_editing(0, 2)
    qtbot.keyClicks(editor, "-3")
    qtbot.waitUntil(lambda: "always_same_action" in codes(page.messages.findings))
    assert page.sentence.text() == "Choosing “approve” when “status” turns out “bad” gains 3."
    assert (editor.isVisible(), editor.text()) == (True, "-3")
    qtbot.keyClick(editor, Qt.Key.Key_Escape)
    analyst.wait()
    assert table(page)[0] == ["approve", "0", "5"]
    assert codes(page.messages.findings) == ["check_baseline"]


def test_a_table_that_arrives_is_not_overwritten_by_a_half_typed_cell(page, analyst, qtbot, write):
    qtbot.keyClicks(analyst.start_editing(0, 2), "99")
    analyst.drop(write("benefit,good,bad\nlend,10,-50\nrefuse,0,0\n", "other.csv"))
    analyst.click_cell(page.grid, 1, 1)
    analyst.wait()
    assert table(page)[0] == ["lend", "10", "-50"]


def test_a_refusal_goes_with_the_next_edit(workspace, page, analyst):
    analyst.type_cost(0, 0, "deny")
    assert workspace.banner.isVisible()
    analyst.type_cost(0, 0, "lend")
    assert not workspace.banner.isVisible()


def test_a_column_name_is_completed(page, analyst, qtbot):
    editor = analyst.start_editing(0, 2)
    qtbot.keyClicks(editor, "0.5*AM")
    qtbot.keyClick(editor.suggestions, Qt.Key.Key_Tab)
    qtbot.keyClick(editor, Qt.Key.Key_Return)
    analyst.wait()
    assert table(page)[0][2] == "0.5*amount"
    assert page.picture.tabText(1) == "Switch by case"


def test_benefits_and_a_unit_change_no_decision(workspace, page, analyst):
    analyst.train(trees=10)
    decisions = analyst.listed_decisions()
    analyst.go_to(page)
    analyst.pick(page.editing.accounting, "profit")
    analyst.enter(page.editing.unit.lineEdit(), "$")
    assert table(page) == [["approve", "0", "-5"], ["deny", "-1", "0"]]
    assert analyst.listed_decisions() == decisions
    assert "$0." in analyst.glance_at(workspace.decide).headline.text()


def test_undo_and_redo(page, analyst):
    analyst.type_cost(0, 2, "7,5")
    analyst.type_cost(1, 1, "2")
    analyst.press("Ctrl+Z")
    assert table(page) == [["approve", "0", "7.5"], ["deny", "1", "0"]]
    analyst.click(page.editing.undo_button)
    assert "16.7%" in page.rule_text.text()
    analyst.click(page.editing.redo_button)
    analyst.type_cost(1, 1, "3")
    assert table(page) == [["approve", "0", "7.5"], ["deny", "3", "0"]]
    assert not page.editing.redo_button.isEnabled()


def test_adding_and_removing_an_action(page, analyst):
    analyst.choose_from(page.editing.adding, "An action")
    for column, text in enumerate(["sue", "2", "3"]):
        analyst.type_cost(2, column, text)
    assert "“sue” is never better" in said(page.messages)
    analyst.click(page.editing.remove_button)
    assert [row[0] for row in table(page)] == ["approve", "deny"]


def test_stating_the_right_actions_reveals_benefits_typed_as_costs(page, analyst):
    for column, action in ((1, "deny"), (2, "approve")):
        analyst.click_cell(page.grid, 2, column)
        analyst.pick(page.grid.indexWidget(page.grid.costs.index(2, column)), action)
    assert "profits typed as costs" in said(page.messages)
    analyst.click_fix("Read as profits")
    assert page.editing.accounting.currentText() == "profit"
    assert page.messages.findings == []


def test_a_pasted_transposed_table_is_turned_with_one_click(page, analyst):
    QApplication.clipboard().setText("\tlend\trefuse\ngood\t0\t2\nbad\t9\t0\n")
    analyst.click_cell(page.grid, 1, 1)
    analyst.press("Ctrl+V")
    analyst.click_cell(page.grid, 1, 1)
    assert page.sentence.text() == "Choosing “lend” when “status” turns out “bad” costs 9."
    analyst.click_fix("Transpose")
    assert table(page) == [["lend", "0", "9"], ["refuse", "2", "0"]]


def test_copying(page, analyst):
    analyst.click_cell(page.grid, 0, 2)
    analyst.press("Ctrl+C")
    assert QApplication.clipboard().text() == "5\n"
    analyst.press("Ctrl+A")
    analyst.press("Ctrl+C")
    assert QApplication.clipboard().text() == CREDIT.replace(",", "\t")


def test_saving_and_opening_with_decimal_commas(workspace, page, analyst, tmp_path):
    analyst.type_cost(0, 2, "0.5*amount")
    analyst.choose_from(page.exchange.transfers, "Save with semicolons")
    analyst.choose_file(tmp_path / "saved")
    assert (tmp_path / "saved.csv").read_text() == "cost;good;bad\napprove;0;0,5*amount\ndeny;1;0\n"
    analyst.click(page.editing.undo_button)
    analyst.choose_from(page.exchange.transfers, "Open")
    analyst.choose_file(tmp_path / "saved.csv")
    assert table(page)[0][2] == "0.5*amount"


def test_a_weka_file_is_used_only_once_confirmed(workspace, page, analyst, write):
    analyst.drop(write("2 2\n0 2\n9 0\n", "credit.cost"))
    dialog = analyst.dialog()
    assert workspace.state.costs == costs_of(CREDIT)
    analyst.pick(dialog.classes[0], "good")
    assert dialog.sentence.text() == "Choosing “good” when “status” turns out “bad” costs 9."
    analyst.click(dialog.use_button)
    assert workspace.state.costs == costs_of("cost,good,bad\ngood,0,9\nbad,2,0")


def test_a_column_known_only_in_hindsight_is_estimated(workspace, page, analyst, write):
    frame = loans().assign(loss=lambda rows: rows.amount.where(rows.status == "bad"))
    workspace.files.open(write(frame.to_csv(index=False)))
    analyst.wait()
    analyst.answer("Discard")
    analyst.pick(workspace.data.target, "status")
    analyst.go_to(page)
    analyst.type_cost(0, 2, "loss")
    assert "gives away the outcome" in said(page.messages)
    analyst.click_fix("Estimate it")
    assert table(page)[0][2] == "expected(loss)"
    assert workspace.state.roles["loss"] is Role.AFTERWARDS


def test_the_picture_draws_each_action_and_its_switch_points(page, analyst, write):
    analyst.drop(write(REVIEW, "review.csv"))
    lines = [curve.yData.tolist() for curve in page.picture.lines.listDataItems()]
    assert lines[:3] == [[0, 10], [1, 1], [4, 0]]
    best = [curve.xData.tolist() for curve in page.picture.lines.listDataItems()[3:]]
    assert best == [[0, 10], [10, 75], [75, 100]]
