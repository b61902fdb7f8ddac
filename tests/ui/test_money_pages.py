"""Amounts, assumptions, limits, thresholds, scenarios and the baseline, through the window."""

import numpy as np
import pytest
from PySide6.QtWidgets import QPushButton

from csdesk.engine.base.runner import Runner
from csdesk.engine.model.threshold import Threshold
from csdesk.engine.pipeline.stages import package
from csdesk.engine.storage.model_file import load_model
from csdesk.engine.storage.project_file import load_project, save_project
from tests.formats.stored import reopened_run
from tests.support import MAILING, donors
from tests.ui.analyst import cells, said


@pytest.fixture
def with_donors(analyst, workspace, write):
    frame = donors()
    analyst.drop(write(frame.assign(now=np.where(frame.gifts > 8, "Y", "N")).to_csv(index=False)))
    analyst.pick(workspace.data.target, "status")
    analyst.go_to(workspace.costs)


@pytest.fixture
def page(analyst, workspace, with_donors, write):
    analyst.drop(write(MAILING.replace("expected(gift)", "gift"), "costs.csv"))
    analyst.click_fix("Estimate it")
    analyst.train(trees=6)
    analyst.go_to(workspace.decide)
    return workspace.decide


def spending(workspace):
    return workspace.state.result.value.card.evaluation.spending


def test_an_assumption_is_added_named_used_and_undone(analyst, workspace, with_donors):
    page, state = workspace.costs, workspace.state
    analyst.choose_from(page.editing.adding, "An assumption")
    analyst.enter(page.assumptions.indexWidget(page.assumptions.currentIndex()), "works")
    analyst.type_cost(1, 1, "10 * works")
    page.assumptions.item(0, 1).setText("35%")
    analyst.wait()
    assert "costs 3.50" in page.sentence.text()
    page.assumptions.item(0, 0).setText("rate")
    assert state.costs.cells[1][0] == "10 * rate"
    analyst.click_cell(page.assumptions, 0, 2)
    assert (state.costs.cells[1][0], page.assumptions.isVisible()) == ("3.5", False)
    analyst.click(page.editing.undo_button)
    assert cells(page.assumptions) == [["rate", "35%", ""]]


def test_todays_labels_are_mapped_and_lead_the_yearly_headline(analyst, workspace, page):
    assert "really came to" in analyst.glance_at(workspace.costs).picture.amounts_text.text()
    analyst.name_today("now")
    assert analyst.dialog().fault.text() == "Choose an action for each label."
    analyst.dialog().reject()
    analyst.name_today("now", Y="mail", N="skip")
    analyst.enter(page.against.volume, 100_000)
    yearly = float(f"{100_000 * spending(workspace).today.saved:.2g}")
    assert f"today's decisions: about {yearly:,.0f} a year" in page.headline.text()
    assert "now" not in workspace.state.result.value.dataset.feature_columns


def test_no_edit_changes_the_baseline_and_each_undoes(analyst, workspace, page):
    first, before = spending(workspace).baseline, page.headline.text()
    tab = analyst.open_view(page.rule)
    analyst.choose_from(tab.limits.adding, "At most a share")
    analyst.enter(analyst.open_view(page.sureness.shares).rates["gives"], 2)
    assert (first, spending(workspace).baseline, spending(workspace).single_action) == (
        "mail",
        "mail",
        "skip",
    )
    for _ in range(2):
        analyst.use_menu("Edit", "Undo")
    assert (page.headline.text(), workspace.current_step) == (before, page)
    assert analyst.open_view(tab).limits.rows == []


def test_limits_follow_a_renamed_action_and_impossible_ones_stop_the_outputs(
    analyst, workspace, page
):
    tab = analyst.open_view(page.rule)
    analyst.choose_from(tab.limits.adding, "A budget")
    analyst.enter(tab.limits.batch, 3000)
    assert "The decisions spend 990, and each further 1" in tab.effect.text()
    analyst.figures("The gain as a limit changes")
    assert page.details.limit_plot.listDataItems()
    analyst.open_view(tab)
    for _ in range(2):
        analyst.choose_from(tab.limits.adding, "At most a share")
    analyst.pick(tab.limits.rows[2].action, "skip")
    assert ("found no way" in said(page.doubts), page.score_button.isEnabled()) == (True, False)
    analyst.click(tab.limits.rows[2].remove_button)
    analyst.go_to(workspace.costs)
    analyst.type_cost(0, 0, "write")
    assert workspace.state.result.value.model.policy.limits[1].action == "write"


def test_a_budget_leads_to_the_spend_column(analyst, workspace, with_forest):
    tab = analyst.open_view(workspace.decide.rule)
    analyst.choose_from(tab.limits.adding, "A budget")
    analyst.click(workspace.banner.messages.findChild(QPushButton))
    analyst.type_cost(0, 3, "2% * amount")
    assert workspace.state.costs.spend == ("2% * amount", "0")


def test_a_threshold_is_adopted_saved_and_given_up(analyst, workspace, page, tmp_path):
    tab, before = analyst.open_view(page.sureness.threshold), spending(workspace).cost
    analyst.enter(tab.threshold, 30)
    analyst.choose_from(tab.adopting, "The threshold")
    assert spending(workspace).by_costs.cost == pytest.approx(before) != spending(workspace).cost
    assert "You have adopted 30%. Against the switch point" in page.sureness.answer.text()
    analyst.click(page.save_button)
    analyst.choose_file(tmp_path / "m.csmodel")
    assert load_model(tmp_path / "m.csmodel").model.policy.threshold == Threshold(0.3, "gives")
    analyst.choose_from(tab.adopting, "None")
    assert spending(workspace).cost == before


def test_scenarios_are_kept_edited_used_and_stored(analyst, workspace, page, tmp_path):
    analyst.open_view(page.sureness.what_if)
    assert "matters most" in page.sureness.answer.text()
    scenarios = analyst.open_view(page.sureness.scenarios)
    analyst.enter(scenarios.name, "recession")
    for line, text in ((5, "4"), (6, "20%")):
        scenarios.table.item(line, 1).setText(text)
        analyst.wait()
    shown = [line[1] for line in cells(scenarios.table)]
    assert shown != [line[0] for line in cells(scenarios.table)]
    analyst.click_cell(scenarios.table, 0, 1)
    analyst.click(scenarios.use_button)
    now, kept = zip(*cells(scenarios.table), strict=True)
    assert (now, kept[5:]) == (kept, tuple(shown[5:]))
    analyst.use_menu("Edit", "Undo")
    state = workspace.state
    assert (state.costs.assumptions, state.scenario.base_rates) == ({"postage": "3"}, ())

    run = state.result.value
    save_project(state.project, package(run, Runner()), tmp_path / "p.csdesk", Runner())
    project, _ = load_project(tmp_path / "p.csdesk", Runner())
    assert project.scenarios == {"status": state.scenario}
    assert reopened_run(project).card.evaluation == run.card.evaluation
