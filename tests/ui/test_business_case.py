"""From questions to an overview and a memo, and what stays as it was accepted."""

import docx
import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader
from PySide6.QtWidgets import QPushButton

from csdesk.cli.main import main
from csdesk.engine.model.limits import Limit, LimitKind
from csdesk.engine.model.threshold import Threshold
from csdesk.engine.model.today import Today
from csdesk.engine.selection.options import Pick
from csdesk.engine.storage.model_file import load_model
from tests.business_case import (
    BY_AMOUNT,
    THREE,
    TWO,
    VOLUME,
    applicants,
    assert_lines_hold,
    outcome_of,
)
from tests.support import cost_file, loans
from tests.ui.analyst import cells, column_of, said


def open_applicants(analyst, write, costs):
    workspace = analyst.workspace
    analyst.drop(write(applicants(4000, seed=0).to_csv(index=False), "past.csv"))
    analyst.pick(workspace.data.target, "status")
    workspace.state.set_costs(cost_file(costs))
    analyst.wait()
    workspace.state.change_scenario(today=Today("today"), volume=VOLUME)
    analyst.wait()
    analyst.train(trees=12)


@pytest.mark.parametrize(
    ("costs", "changes"),
    [
        (THREE, {"limits": (Limit(LimitKind.SHARE, "refer", 0.05),)}),
        (TWO, {"threshold": Threshold(0.4)}),
        (BY_AMOUNT, {"limits": (Limit(LimitKind.SHARE, "deny", 0.25),)}),
    ],
)
def test_the_overview_states_what_the_scored_file_holds(analyst, write, tmp_path, costs, changes):
    workspace = analyst.workspace
    open_applicants(analyst, write, costs)
    workspace.state.change_scenario(**changes)
    analyst.go_to(workspace.decide)
    analyst.click(workspace.decide.save_button)
    analyst.choose_file(tmp_path / "m.csmodel")
    tested = applicants(4000, seed=0).iloc[workspace.state.dataset.value.test.rows]
    files = [tmp_path / "m.csmodel", write(tested.to_csv(index=False)), "-o", tmp_path / "out.csv"]
    assert main(["score", *map(str, files)]) == 0
    scored = outcome_of(pd.read_csv(tmp_path / "out.csv"), costs)

    page = workspace.decide.overview
    assert page.isVisible()
    assert_lines_hold({title: rest for title, *rest in cells(page.table)}, scored)
    bars = {bar.name: bar.value for bar in page.chart.bars}
    assert list(bars.values()) == sorted(bars.values(), reverse=True)
    assert bars["Today"] == 0
    for name, cost in (("Proposed", "cost_proposed"), ("“approve” for everyone", "real approve")):
        assert bars[name] == pytest.approx(VOLUME * (scored.cost_today - scored[cost]).mean())
    lowest = 0.4 if "threshold" in changes else scored.p_bad[scored.decision == "deny"].min()
    assert f"from {lowest:.1%}".replace(".0%", "%") in page.rule_text.text()


def test_questions_lead_from_an_empty_table_to_a_memo(analyst, write, tmp_path):
    workspace, page = analyst.workspace, analyst.workspace.costs
    frame = (
        loans(1500).replace({"status": {"good": 0, "bad": 1}}).rename(columns={"amount": "bill"})
    )
    analyst.drop(write(frame.to_csv(index=False)))
    analyst.pick(workspace.data.target, "status")
    analyst.go_to(page)
    analyst.click(page.chooser.buttons["Retention"])
    assert "Answer 4 more questions" in said(page.messages)
    fields = page.questions.fields
    for name, answer in (("offer_cost", "500"), ("offer_works", "30"), ("months_lost", "2")):
        analyst.enter(fields[name].editor, answer)
    analyst.pick(fields["monthly_worth"], "bill")
    for field, answer in (("volume", 6000), ("capacity", 50), ("batch", 500), ("rate", 20)):
        analyst.enter(getattr(page.circumstances, field), answer)
    assert workspace.state.dataset.value.classes == ("stays", "leaves")
    assert "the chance of “leaves”" in page.rule_text.text()

    analyst.train(trees=12)
    analyst.click(workspace.prune.next_button)
    run = workspace.state.result.value
    is_offered = np.array(run.model.costs.actions)[run.assessment.actions] == "offer"
    leaves = frame.status.to_numpy()[run.assessment.cases.rows] == 1
    kept = 6000 * 0.2 * is_offered[leaves].mean() * 0.3
    lines = {title: rest for title, *rest in cells(workspace.decide.overview.table)}
    today, offers, change = lines["Get “offer”"]
    assert (today, change) == ("0", f"+{offers}")
    assert 580 <= int(offers) <= 600  # a test row stands for up to 20 customers
    assert lines["Spent on “offer”"][1] == f"{500 * int(offers):,}"
    assert lines["Customers kept"][1] == f"{kept:.0f}"

    analyst.click(workspace.decide.memo_button)
    assert len(analyst.dialog().pages.value) == 1
    analyst.answer("Save")
    analyst.choose_file(tmp_path / "memo.docx")
    text = " ".join(docx.Document(tmp_path / "memo.docx").element.body.xpath("//w:t/text()"))
    assert "Leavers that an offer keeps" in text
    assert "offer_works" not in text


def test_the_other_value_can_be_the_one_that_is_sought(analyst, write):
    workspace, page = analyst.workspace, analyst.workspace.costs
    frame = loans().replace({"status": {"good": "yes", "bad": "no"}})
    analyst.drop(write(frame.to_csv(index=False)))
    analyst.pick(workspace.data.target, "status")
    analyst.go_to(page)
    analyst.click(page.chooser.buttons["Lending"])
    analyst.pick(page.questions.outcome, "“no”")
    dataset, costs = workspace.state.dataset.value, workspace.state.costs
    assert dataset.shaping.names_for("status") == {"no": "defaults", "yes": "repays"}
    assert costs.cells[0][costs.outcomes.index("defaults")] == "-default_loss * loan_size"
    assert page.questions.outcome.currentText() == "“no”"


def test_an_accepted_model_stays_until_another_is_taken(analyst, new_analyst, write, tmp_path):
    workspace, state = analyst.workspace, analyst.workspace.state
    open_applicants(analyst, write, TWO)
    analyst.click(workspace.prune.next_button)
    accepted = state.result.value.model.predictor.forest
    # No case can be denied, so every size does alike and the smallest is the best.
    state.change_scenario(limits=(Limit(LimitKind.SHARE, "deny", 0.0),))
    analyst.wait()
    state.set_costs(cost_file(TWO.replace("1500", "1")))
    analyst.wait()
    assert state.result.value.model.predictor.forest is accepted
    assert workspace.decide.offer_button.isVisible()

    analyst.press("Ctrl+S")
    analyst.choose_file(tmp_path / "work.csdesk")
    assert load_model(tmp_path / "work.csdesk").template.options.pick.leaves == accepted.leaves
    later = new_analyst()
    later.drop(tmp_path / "work.csdesk")
    later.workspace.state.change_scenario(volume=77, baseline="deny")
    later.wait()
    assert later.workspace.state.pruning.leaves == accepted.leaves

    analyst.click(workspace.decide.offer_button)
    analyst.click(workspace.prune.offer.findChild(QPushButton))
    assert state.pruning.leaves < accepted.leaves
    assert not workspace.prune.offer.isVisible()


def test_a_project_keeps_its_new_cases_and_its_page(analyst, new_analyst, write, tmp_path):
    workspace = analyst.workspace
    open_applicants(analyst, write, BY_AMOUNT)
    analyst.go_to(workspace.decide)
    analyst.drop(new := write(applicants(40, seed=2).to_csv(index=False), "new.csv"))
    analyst.click(workspace.decide.cases.wording_button)
    analyst.dialog().fields["score"].setText("Scores {value} points")
    analyst.answer("OK")
    listed = cells(workspace.decide.cases.table)
    assert any(
        text.startswith("Scores") for text in column_of(workspace.decide.cases.table, "Reason 1")
    )
    analyst.press("Ctrl+S")
    analyst.choose_file(tmp_path / "work.csdesk")
    new.unlink()

    later = new_analyst()
    later.drop(tmp_path / "work.csdesk")
    assert later.workspace.decide.cases.isVisible()
    assert cells(later.workspace.decide.cases.table) == listed
    later.go_to(later.workspace.costs)
    assert not later.workspace.state.has_unsaved_work


def test_rules_are_saved_without_being_adopted(analyst, write, tmp_path):
    workspace = analyst.workspace
    open_applicants(analyst, write, THREE)
    workspace.prune.tabs.setCurrentWidget(workspace.prune.rules)
    analyst.wait()
    analyst.click(workspace.prune.rules.print_button)
    card = analyst.dialog().prepared.value.card
    analyst.answer("Save")
    analyst.choose_file(tmp_path / "rules.pdf")
    page = PdfReader(tmp_path / "rules.pdf").pages[0]
    assert "Sensitivity" in page.extract_text()
    assert len(page.images) == 1  # the flowchart
    assert set(card.hits.actions) == {"refer", "deny"}
    assert workspace.state.pruning.options.pick is Pick.RECOMMENDED


def test_a_note_covers_no_button(analyst, with_forest):
    workspace = analyst.workspace
    analyst.go_to(workspace.decide)
    workspace.files.transfers.refuse("Something went wrong. " * 20)
    analyst.wait()
    assert workspace.banner.isVisible()
    page = workspace.decide
    assert page.mapTo(workspace, page.rect().bottomLeft()).y() <= workspace.banner.y()
