"""A campaign in the window: from the questions to a list, its check, and a past campaign."""

import numpy as np
import pandas as pd
import pytest

from csdesk.engine.base.runner import Runner
from csdesk.engine.data.tables.names import Names
from csdesk.engine.monitoring.check import check_model
from csdesk.engine.pipeline.retraining import retrain
from csdesk.engine.pipeline.stages import package
from csdesk.engine.storage.project_file import load_project, save_project
from tests.campaigns import as_exported, customers, money, outcomes


def answer_the_questions(analyst, write, table):
    costs = analyst.workspace.costs
    analyst.drop(write(table.to_csv(index=False), "past.csv"))
    analyst.pick(analyst.workspace.data.target, "status")
    analyst.go_to(costs)
    analyst.click(costs.chooser.buttons["Retention"])
    analyst.pick(costs.questions.fields["monthly_worth"], "bill")
    for name, text in {"offer_cost": "$50", "offer_works": "35", "months_lost": "12"}.items():
        analyst.enter(costs.questions.fields[name].editor, text)


def decide(analyst):
    analyst.go_to(analyst.workspace.train)
    analyst.train(10)
    analyst.go_to(analyst.workspace.decide)


def reopen(analyst, path):
    state = analyst.workspace.state
    save_project(state.project, package(state.result.value, Runner()), path, Runner())
    state.open_project(load_project(path, Runner())[0], path)
    analyst.wait()


@pytest.mark.parametrize("name", ["list.xlsx", "list.csv"])
def test_from_a_list_with_a_control_group_to_what_it_earned(analyst, write, tmp_path, name):
    step, state = analyst.workspace.decide, analyst.workspace.state
    answer_the_questions(analyst, write, as_exported(customers(3000, 0)))
    state.add_names(Names({"tenure": "Months with us"}, {"plan": {"monthly": "Month to month"}}))
    decide(analyst)
    frame = customers(3000, 1)
    analyst.drop(write(as_exported(frame).drop(columns="status").to_csv(index=False), "new.csv"))
    analyst.click(step.list_button)
    assert "drawn at random" in analyst.dialog().control.reading.text()
    analyst.answer("Save")
    analyst.choose_file(path := tmp_path / name)

    listed = pd.read_csv(path) if name.endswith("csv") else pd.read_excel(path, engine="calamine")
    listed = listed.set_index("customer_id").loc[frame.customer_id].reset_index()
    got_offer, is_held_back = listed["To do"] == "offer", listed["Control group"] == 1
    seen = outcomes(frame, got_offer, 0.1)
    paid = money(frame, got_offer, seen)
    left = write(
        frame.customer_id[seen == "leaves"].rename("Customer ID").to_csv(index=False), "left.csv"
    )
    step.tabs.setCurrentWidget(step.check)
    analyst.click(step.check.open_button)
    analyst.choose_file(path)
    analyst.click(step.check.first_outcomes_button)
    analyst.choose_file(left)
    analyst.answer("OK")
    check = step.check.checked.value
    earned = got_offer.sum() * (paid[is_held_back].mean() - paid[got_offer].mean())
    assert check.spending.total(check.spending.against.saved) == pytest.approx(earned)
    assert "control group" in step.headline.text()
    assert not any(shift.is_marked for shift in check.shifts)

    analyst.click(step.memo_button)
    analyst.answer("Save")
    analyst.choose_file(tmp_path / "check.html")
    assert "What the action did" in (tmp_path / "check.html").read_text(encoding="utf-8")
    analyst.click(step.check.adopt_button)
    measured = max(check.trial.effects[0].measured, 0)
    assert state.costs.assumed("offer_works").constant == pytest.approx(measured, abs=1e-3)
    kept = state.checks
    reopen(analyst, tmp_path / "project.csdesk")
    assert state.checks == kept
    assert "35% was assumed" in kept[0].tiles[-1]


def test_a_past_campaign_is_named_measured_and_kept(analyst, write, tmp_path):
    workspace, frame = analyst.workspace, customers(5000, 2)
    got_offer = np.random.default_rng(0).random(len(frame)) < 0.5
    group = np.where(got_offer, "test", "control")
    table = as_exported(frame).assign(status=outcomes(frame, got_offer, 0.6), arm=group)
    answer_the_questions(analyst, write, table)
    analyst.click(workspace.costs.effect_button)
    form = analyst.dialog().campaign
    analyst.pick(form.column, "arm")
    analyst.pick(form.actions_by_label["test"], "offer")
    analyst.pick(form.actions_by_label["control"], "leave alone")
    analyst.answer("OK")
    decide(analyst)
    card = workspace.state.result.value.card
    assert card.effects[0].assumed == pytest.approx(0.6, abs=0.07)
    assert "control group" in workspace.decide.provenance.text()
    for question in workspace.decide.sureness.questions:
        workspace.decide.tabs.setCurrentWidget(workspace.decide.sureness)
        workspace.decide.sureness.open(question)
        analyst.wait()
    reopen(analyst, tmp_path / "project.csdesk")
    assert workspace.state.result.value.card.evaluation == card.evaluation


def test_a_project_retrains_on_old_and_new_rows(analyst, write):
    state = analyst.workspace.state
    answer_the_questions(analyst, write, as_exported(customers(3000, 0)))
    decide(analyst)
    analyst.workspace.decide.files.checks.open(
        write(as_exported(customers(400, 1)).to_csv(index=False), "new.csv")
    )
    analyst.wait()
    analyst.click_fix("Nobody got “offer”")
    run = state.result.value
    check = check_model(package(run, Runner()), state.records, Runner(), state.check_options)
    assert retrain(check, run.dataset, Runner()).model.predictor.training_rows == 3300
