"""New cases, the work list, the memo, and the shaping of the data, through the window."""

import openpyxl
import pandas as pd
import pypdf
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QDialogButtonBox, QPushButton

from csdesk.engine.base.runner import Runner
from csdesk.engine.model.threshold import Threshold
from csdesk.engine.storage.project_file import load_project
from tests.support import costs_of, loans
from tests.ui.analyst import column_of, said

COSTS = "cost,good,bad\nwait,0,20\ncall,1,0\n"  # calling everyone beats waiting for everyone


@pytest.fixture
def page(workspace, analyst, with_loans):
    workspace.state.set_costs(costs_of(COSTS))
    analyst.train(trees=10)
    analyst.go_to(workspace.decide)
    return workspace.decide


@pytest.fixture
def new_file(write):
    cases = loans(90, seed=5).drop(columns="status").assign(name="Łódź", note="=1+1")
    return write(cases.to_csv(index=False), "new.csv")


def test_the_best_cases_for_an_action_are_looked_at_and_then_saved(
    analyst, page, new_file, tmp_path
):
    analyst.drop(new_file)
    view = page.cases
    assert view.summary.text().startswith("90 cases of “new.csv”")
    assert view.table.model().headerData(0, Qt.Orientation.Vertical).startswith("L")
    analyst.pick(view.action, "call")
    analyst.enter(view.most, 20)
    assert "the 20 shown" in view.summary.text()
    assert "over “wait”" in view.summary.text()  # though the headline is against calling all
    analyst.save_work_list(tmp_path / "calls")

    listed = pd.read_excel(tmp_path / "calls.xlsx")
    assert listed.columns[:5].tolist() == [
        "Rank",
        "id",
        "Decision",
        "Expected gain",
        "Chance of “bad”",
    ]
    assert listed.loc[:, :"Model"].columns[-3:].tolist() == ["name", "note", "Model"]
    assert (listed.Rank.tolist(), set(listed.Decision)) == (list(range(1, 21)), {"call"})
    chance = listed["Chance of “bad”"]
    assert listed["Expected gain"].tolist() == pytest.approx(20 * chance - (1 - chance))
    assert listed["Reason 1"].tolist() == column_of(view.table, "Reason 1")
    summary = list(openpyxl.load_workbook(tmp_path / "calls.xlsx")["Summary"].values)
    assert summary[3][:3] == ("call", 20, pytest.approx(listed["Expected gain"].sum()))

    analyst.save_work_list(tmp_path / "calls.csv")
    text = (tmp_path / "calls.csv").read_bytes().decode()
    assert text.startswith("\ufeffRank,id")
    assert "Łódź,'=1+1" in text


def test_new_cases_follow_the_costs_and_are_never_overwritten(workspace, analyst, page, new_file):
    analyst.drop(new_file)
    before, content = column_of(page.cases.table, "Decision").count("call"), new_file.read_bytes()
    workspace.state.set_costs(costs_of(COSTS.replace("20", "amount/2500")))
    analyst.wait()
    assert 0 < column_of(page.cases.table, "Decision").count("call") < before
    page.files.transfers.write("the work list", lambda path, _: path.write_text(""), new_file)
    analyst.wait()
    assert "would be overwritten" in said(workspace.banner.messages)
    assert new_file.read_bytes() == content


def test_cases_are_pasted_and_a_lacking_column_is_named(workspace, analyst, page):
    cases = loans(5, seed=3)
    for pasted in (cases.drop(columns="income"), cases):
        QApplication.clipboard().setText(pasted.to_csv(sep="\t", index=False))
        analyst.click(analyst.open_view(page.rule).paste_button)
        assert page.cases.isVisible() or "lacks the column “income”" in said(
            workspace.banner.messages
        )
    assert page.cases.summary.text().startswith("5 cases of “Pasted cases”")


def test_one_case_is_typed_into_a_form(analyst, page):
    analyst.click(analyst.open_view(page.rule).one_button)
    form = analyst.dialog()
    assert 45 < float(form.fields["income"].text()) < 55
    analyst.enter(form.fields["income"], 12)
    assert form.reasons.verdict.text().startswith("Choose “call”")
    assert form.reasons.chart.bars[0].name == "income is 12, lower than most"
    analyst.enter(form.fields["income"], "lots")
    assert form.reasons.notes.text() == "Flagged: unreadable number in income."


def test_a_file_too_large_to_show_goes_straight_to_a_list(analyst, page, new_file, tmp_path):
    analyst.use_menu("File", "Decide a file too large")
    analyst.choose_file(new_file)
    analyst.choose_file(tmp_path / "all.csv")
    assert pd.read_csv(tmp_path / "all.csv").Rank.tolist() == list(range(1, 91))


def test_a_limit_offers_a_baseline_that_it_allows_and_the_memo_is_one_page(
    workspace, analyst, page, tmp_path
):
    analyst.choose_from(analyst.open_view(page.rule).limits.adding, "At most a share")
    assert "loses money" in page.headline.text()
    analyst.click(page.doubts.findChild(QPushButton))
    assert "against choosing “wait” for everyone" in page.headline.text()

    analyst.click(page.memo_button)
    form = analyst.dialog()
    form.author.setText("Collections")
    form.volume.setValue(50_000)
    analyst.answer("Save")
    analyst.choose_file(tmp_path / "memo")
    (only,) = pypdf.PdfReader(tmp_path / "memo.pdf").pages
    text = " ".join(only.extract_text().split())
    assert "a year" in page.headline.text()
    for part in (page.headline.text(), "From Collections", "At most 10% of the cases"):
        assert part in text


def test_classes_are_named_and_rows_filtered_and_both_are_saved(workspace, analyst, page, tmp_path):
    state, cost = workspace.state, workspace.state.result.value.spending.cost
    state.change_scenario(threshold=Threshold(1 / 21, "bad"))
    analyst.go_to(workspace.data)
    analyst.click(workspace.data.classes_button)
    analyst.dialog().fields["bad"].setText("written off")
    analyst.answer("OK")
    analyst.train(trees=10)
    assert (state.costs.outcomes, state.scenario.threshold.outcome) == (
        ("written off", "good"),
        "written off",
    )
    assert state.result.value.spending.cost == pytest.approx(cost)

    analyst.go_to(workspace.data)
    analyst.click(workspace.data.filter_button)
    form = analyst.dialog()
    analyst.pick(form.rows[0].column, "amount")
    form.rows[0].value.setEditText("plenty")
    assert "needs a number" in form.tally.text()
    assert not form.findChild(QDialogButtonBox).buttons()[0].isEnabled()
    form.rows[0].value.setEditText("2,000")
    analyst.answer("OK")
    kept = (loans().amount >= 2000).sum()
    assert workspace.data.preview.model().rowCount() == kept
    analyst.train(trees=10)
    analyst.use_menu("File", "Save the project as")
    analyst.choose_file(tmp_path / "work")
    project, _ = load_project(tmp_path / "work.csdesk", Runner())
    dataset = project.results.dataset
    assert (project.data.shaping, dataset.classes) == (state.data.shaping, ("written off", "good"))
    assert len(dataset.train.rows) + len(dataset.test.rows) == kept
