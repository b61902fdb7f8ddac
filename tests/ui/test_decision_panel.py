import re

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QPushButton
from sklearn.metrics import precision_recall_fscore_support

from csdesk.engine.base.runner import Runner
from csdesk.engine.pipeline.stages import package
from csdesk.engine.report.memo import memo_html
from tests.support import booked_visits, loans
from tests.ui.analyst import cells, column_of, said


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
    analyst.name_today("now")
    assert page.overview.chart_title.text().startswith("Gain per case over today")
    assert len(analyst.figures()) == 5
    analyst.figures("The gain by a column")
    analyst.pick(page.details.subject, "job")
    assert sum(int(row[0]) for row in cells(page.details.table)) == 150
    view = analyst.open_view(page.sureness.luck)
    analyst.click(view.repeat_button)
    assert (
        "over 600 rows" in view.reading.text(),
        sum(bar.is_main for bar in view.chart.bars),
    ) == (True, 2)
    analyst.name_today("(none)")
    assert sum(bar.is_main for bar in view.chart.bars) == 1


def test_every_question_has_its_answer_before_it_is_opened(analyst, page):
    analyst.open_view(page.sureness)
    answers = {question.text: question.answer.text() for question in page.sureness.questions[:-1]}
    assert all(answer.endswith(".") and "error" not in answer for answer in answers.values())
    assert "“income”" in answers["Which columns matter, and how?"]
    assert analyst.open_view(page.sureness.columns).chart.bars[0].name == "income"
    analyst.open_view(page.sureness.strategies)
    assert "other way" in page.sureness.answer.text()


def test_sensitivity_specificity_and_precision_are_scikit_learns(workspace, analyst, page):
    test = workspace.state.dataset.value.test
    truth, decided = np.array(["bad", "good"])[test.outcomes], analyst.listed_decisions()
    precision, recall, *_ = precision_recall_fscore_support(truth, decided)
    shown = [
        float(label.text().partition("%")[0]) / 100
        for label in analyst.open_view(page.sureness.hits).rates.values()
    ]
    assert shown == pytest.approx([recall[0], recall[1], precision[0]], abs=0.0005)


def test_trying_a_threshold_reads_the_curve_and_changes_nothing(analyst, page):
    at_a_half = analyst.workspace.state.result.value.spending.half_cut.cost
    headline = page.headline.text()
    view = analyst.open_view(page.sureness.threshold)
    assert view.threshold.value() == 20
    view.plot.marker.setValue(0)
    view.plot.marker.sigDragged.emit(view.plot.marker)
    assert float(re.search(r"cost of (\S+)", view.reading.text())[1]) == pytest.approx(
        at_a_half, abs=0.005
    )
    assert (
        "nearest to the switch point" in analyst.open_view(page.sureness.reliability).reading.text()
    )
    assert page.headline.text() == headline


def test_a_base_rate_and_a_limit_reach_the_model_and_outdate_the_other_views(
    workspace, analyst, page
):
    before = cells(analyst.open_view(page.sureness.strategies).table)
    assert len(before) == 6
    limits = analyst.open_view(page.rule).limits
    top = limits.mapTo(page, QPoint())
    analyst.choose_from(limits.adding, "At most so many")
    assert "size of a batch is not stated" in said(page.doubts)
    assert page.rule.mapTo(page, QPoint()).y() < top.y() < page.doubts.mapTo(page, QPoint()).y()
    analyst.enter(limits.rows[0].amount, 120)
    analyst.enter(limits.batch, 1500)
    assert analyst.listed_decisions().count("bad") == 12
    analyst.enter(analyst.open_view(page.sureness.shares).rates["bad"], 10)
    assert workspace.state.result.value.model.policy.population.real == pytest.approx((0.1, 0.9))
    assert "they tell as much as" in page.provenance.text()
    assert cells(analyst.open_view(page.sureness.strategies).table) != before


def test_impossible_base_rates_are_refused_without_moving_the_page(workspace, analyst, with_loans):
    analyst.pick(workspace.data.target, "job")
    analyst.train(trees=5)
    view = analyst.open_view(workspace.decide.sureness.shares)
    analyst.enter(view.rates["nurse"], 70)
    place = view.mapTo(workspace, QPoint())
    analyst.enter(view.rates["pilot"], 40)
    assert "add up to 110%" in said(workspace.banner.messages)
    assert view.mapTo(workspace, QPoint()) == place
    assert analyst.open_view(workspace.decide.sureness.threshold).reading.text()


def test_the_rebalanced_rows_are_saved(analyst, page, tmp_path):
    tab = analyst.open_view(page.sureness.strategies)
    analyst.click(tab.more_button)
    assert "rows by 0.25" in tab.factor.text()
    analyst.choose_from(tab.saving, "Oversampled")
    analyst.choose_file(tmp_path / "rows.csv")
    assert pd.read_csv(tmp_path / "rows.csv").query("status == 'bad'").id.value_counts().eq(4).all()


def test_cases_are_sorted_filtered_explained_and_edited(analyst, qtbot, page):
    view = analyst.open_view(page.cases)
    view.table.sortByColumn(4, Qt.SortOrder.DescendingOrder)
    qtbot.keyClicks(view.search, "FARM")
    analyst.wait()
    chances = [float(cell.rstrip("%")) for cell in column_of(view.table, "Chance of “bad”")]
    assert chances == sorted(chances, reverse=True)
    assert set(column_of(view.table, "job")) == {"farmer"}

    analyst.click_cell(view.table, 0)
    analyst.wait()
    assert view.reasons.verdict.text() == f"Choose “bad”. The chance of “bad” is {chances[0]:g}%."
    assert view.reasons.chart.bars[0].name == column_of(view.table, "Reason 1")[0]
    analyst.click(view.try_button)
    form = analyst.dialog()
    assert form.reasons.verdict.text() == view.reasons.verdict.text()
    analyst.enter(form.fields["income"], 95)
    assert form.reasons.verdict.text().startswith("Choose “good”")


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
    analyst.answer("Save")
    analyst.choose_file(tmp_path / "memo")
    assert (tmp_path / "memo.pdf").read_bytes().startswith(b"%PDF")


def test_a_doubt_stands_beside_the_headline_and_on_the_memos_first_page(workspace, analyst, write):
    analyst.drop(write(booked_visits().to_csv(index=False)))
    analyst.pick(workspace.data.target, "y")
    analyst.click_fix("Draw them at random")
    analyst.train(trees=5)
    analyst.go_to(workspace.decide)
    assert "not the latest" in said(workspace.decide.doubts)
    saved = package(workspace.state.result.value, Runner())
    memo = memo_html(saved.model, saved.card, None)
    assert memo.index("not the latest") < memo.index("<h2>The rule")
    analyst.click(workspace.decide.doubts.findChild(QPushButton))
    assert (workspace.state.dataset.value.split, workspace.state.forest_is_stale) == ("time", True)
