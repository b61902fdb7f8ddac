import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton

from csdesk.engine.base.runner import Runner
from csdesk.engine.pipeline.stages import package
from csdesk.engine.report.memo import memo_html
from tests.support import loans
from tests.ui.analyst import cells, said


@pytest.fixture
def page(workspace, analyst, write):
    analyst.drop(write(loans().assign(now="good").to_csv(index=False)))
    analyst.pick(workspace.data.target, "status")
    analyst.go_to(workspace.costs)
    analyst.type_cost(1, 1, "4")
    analyst.train(trees=10)
    analyst.go_to(workspace.decide)
    return workspace.decide


def test_the_result_against_today_by_segment_and_cross_validated(analyst, page):
    tab = page.result
    analyst.name_today("now")
    assert len(cells(tab.comparison)) == 5
    analyst.pick(tab.segment, "job")
    assert sum(int(row[0]) for row in cells(tab.breakdown)) == 150
    analyst.click(tab.repeat_button)
    assert "over 600 rows" in tab.repeated_text.text()
    analyst.name_today("(none)")
    assert not tab.repeated_text.isVisible()


def test_trying_a_threshold_reads_the_curve_and_changes_nothing(analyst, page):
    tab, headline = analyst.open_tab(page.threshold), page.headline.text()
    assert tab.threshold.value() == 20
    tab.cost.marker.setValue(0)
    tab.cost.marker.sigDragged.emit(tab.cost.marker)
    assert f"cost of {cells(page.result.comparison)[3][0]} per case" in tab.reading.text()
    analyst.pick(tab.view, "Reliability")
    assert "nearest to the switch point" in tab.reading.text()
    assert page.headline.text() == headline


def test_a_base_rate_and_a_limit_reach_the_model_and_outdate_the_other_tabs(
    workspace, analyst, page
):
    analyst.click(analyst.open_tab(page.strategies).compare_button)
    assert len(cells(page.strategies.table)) == 6
    tab = analyst.open_tab(page.reality)
    analyst.choose_from(tab.limits.adding, "At most so many")
    assert "size of a batch is not stated" in said(page.doubts)
    analyst.enter(tab.limits.rows[0].amount, 120)
    analyst.enter(tab.limits.batch, 1500)
    assert [row[0] for row in analyst.listed_cases()].count("bad") == 12
    analyst.open_tab(tab)
    analyst.enter(tab.rates["bad"], 10)
    assert workspace.state.result.value.model.policy.population.real == pytest.approx((0.1, 0.9))
    assert "they say as much as" in page.provenance.text()
    assert not analyst.open_tab(page.strategies).table.isVisible()


def test_impossible_base_rates_are_refused_in_place(workspace, analyst, with_loans):
    analyst.pick(workspace.data.target, "job")
    analyst.train(trees=5)
    tab = analyst.open_tab(workspace.decide.reality)
    analyst.enter(tab.rates["nurse"], 70)
    analyst.enter(tab.rates["pilot"], 40)
    assert "add up to 110%" in said(tab.messages)
    for other in (workspace.decide.threshold, workspace.decide.what_if):
        assert analyst.open_tab(other).reading.text()


def test_the_rebalanced_rows_are_saved(analyst, page, tmp_path):
    tab = analyst.open_tab(page.strategies)
    assert "rows by 0.25" in tab.factor.text()
    analyst.choose_from(tab.saving, "Oversampled")
    analyst.choose_file(tmp_path / "rows.csv")
    assert pd.read_csv(tmp_path / "rows.csv").query("status == 'bad'").id.value_counts().eq(4).all()


def test_cases_are_sorted_filtered_explained_and_edited(analyst, qtbot, page):
    tab = analyst.open_tab(page.cases)
    assert cells(tab.worth)[0][0] == "income"
    tab.table.sortByColumn(3, Qt.SortOrder.DescendingOrder)
    qtbot.keyClicks(tab.search, "FARM")
    analyst.wait()
    rows = cells(tab.table)
    chances = [float(row[3].rstrip("%")) for row in rows]
    assert chances == sorted(chances, reverse=True)
    assert all("farmer" in row for row in rows)

    analyst.click_cell(tab.table, 0)
    analyst.wait()
    assert tab.case.verdict.text() == f"“bad”, with “bad” at {rows[0][3]}"
    assert cells(tab.case.table)[0][0] == "income"
    tab.case.table.item(0, 1).setText("95")
    analyst.wait()
    assert tab.case.verdict.text().startswith("As edited: “good”")


def test_an_export_is_checked_on_the_test_rows_and_the_memo_is_written(
    workspace, analyst, page, tmp_path
):
    analyst.click(page.export_button)
    analyst.pick(analyst.dialog().format, "DuckDB")
    analyst.dialog().accept()
    analyst.choose_file(tmp_path / "query")
    assert "150 of 150 decisions match" in said(workspace.banner.messages)
    assert "For DuckDB" in (tmp_path / "query.sql").read_text()
    analyst.click(page.memo_button)
    analyst.choose_file(tmp_path / "memo")
    assert (tmp_path / "memo.pdf").read_bytes().startswith(b"%PDF")


def test_a_leak_stands_beside_the_headline_and_on_the_memos_first_page(workspace, analyst, write):
    frame = loans()
    analyst.drop(write(frame.assign(lost=frame.amount.where(frame.status == "bad")).to_csv()))
    analyst.pick(workspace.data.target, "status")
    analyst.train(trees=5)
    analyst.go_to(workspace.decide)
    assert "“lost” gives away" in said(workspace.decide.doubts)
    saved = package(workspace.state.result.value, Runner())
    memo = memo_html(saved.model, saved.card, None)
    assert memo.index("“lost” gives away") < memo.index("The rule")
    analyst.click(workspace.decide.doubts.findChild(QPushButton))
    assert (workspace.state.data.roles["lost"], workspace.state.forest_is_stale) == (
        "ignored",
        True,
    )
