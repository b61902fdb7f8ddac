import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QPushButton

from tests.reading.test_formats import workbook
from tests.support import loans
from tests.ui.analyst import cells, said


def fix_button(messages):
    (button,) = messages.widget().findChildren(QPushButton)
    return button


def test_another_sheet_is_picked_and_the_roles_are_kept(workspace, analyst, write):
    analyst.drop(write(workbook(old=loans(90), new=loans(40)), "loans.xlsx"))
    analyst.pick(workspace.data.target, "status")
    assert "several tables" in said(workspace.data.messages)
    analyst.click(workspace.data.reading_button)
    analyst.pick(analyst.dialog().choices["sheet"], "new")
    analyst.dialog().accept()
    analyst.wait()
    assert workspace.data.size_text.text().startswith("40 rows, 7 columns, from “new”")
    assert workspace.state.dataset.value.target == "status"


def test_a_refused_file_leads_to_the_control_that_settles_it(workspace, analyst, write):
    analyst.drop(write("made by,us\na,b\n1,2\n3,4\n5,6,7\n"))
    analyst.click(fix_button(workspace.banner.messages))
    analyst.pick(analyst.dialog().choices["separator"], "semicolon")
    analyst.dialog().accept()
    analyst.wait()
    assert workspace.state.data.table.names == ["made by,us"]


def test_a_pasted_table_can_be_sorted_and_retyped(workspace, analyst):
    QApplication.clipboard().setText(loans(50).to_csv(sep="\t", index=False))
    analyst.press("Ctrl+Shift+V")
    page = workspace.data
    page.preview.sortByColumn(2, Qt.SortOrder.DescendingOrder)
    assert [int(row[2]) for row in cells(page.preview)] == sorted(loans(50).amount, reverse=True)

    page.tabs.setCurrentWidget(page.columns)
    analyst.click_cell(page.columns.table, 4)
    analyst.choose_from(page.columns.types, "category")
    assert workspace.state.data.table.column("branch").levels
    page.columns.table.selectAll()
    analyst.choose_from(page.columns.roles, "ignored")
    assert {row[1] for row in cells(page.columns.table)} == {"ignored"}


def test_a_giveaway_is_left_out_and_taken_back_with_one_click(workspace, analyst, write):
    analyst.drop(
        write(loans().assign(loss=np.where(loans().status == "bad", 9, 0)).to_csv(index=False))
    )
    analyst.pick(workspace.data.target, "status")
    assert "loss" not in workspace.state.dataset.value.feature_columns
    workspace.data.tabs.setCurrentWidget(workspace.data.columns)
    assert cells(workspace.data.columns.table)[-1][:2] == ["loss", "afterwards"]
    analyst.click(fix_button(workspace.data.messages))
    assert "loss" in workspace.state.dataset.value.feature_columns


def test_labels_that_differ_by_punctuation_are_merged_though_the_file_has_gone(
    workspace, analyst, write
):
    frame = loans(60)
    frame.loc[:5, "status"] += "."
    analyst.drop(path := write(frame.to_csv(index=False)))
    path.unlink()
    (merge,) = workspace.data.messages.widget().findChildren(QPushButton)
    analyst.click(merge)
    assert workspace.state.data.table.column("status").levels == ("bad", "good")
