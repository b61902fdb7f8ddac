"""Actions that change the outcome: a control group, its check, and training on a past campaign."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from csdesk.engine.storage.model_file import load_model
from tests.campaigns import RETENTION, WITH_EFFECT, as_exported, customers, money, outcomes

TRAIN = "train past.csv --target status --costs costs.csv --trees 10 -o m.csmodel"
CHECK = "evaluate m.csmodel list.csv --outcomes outcomes.csv"
DERIVED = RETENTION.replace("50+12*bill", "50+0.65*12*bill")


def train(csdesk, costs=WITH_EFFECT, options=""):
    Path("costs.csv").write_text(costs)
    as_exported(customers(3000, 0)).to_csv("past.csv", index=False)
    run = csdesk(f"{TRAIN} {options} --json")
    assert run.status == 0, run.err
    return run.json


def carry_out(csdesk, effect=0.35, options="--control 25%", rows=6000):
    """Lists new customers, makes the offers, and returns all that is then known of each."""
    frame = customers(rows, 1)
    as_exported(frame).drop(columns="status").to_csv("new.csv", index=False)
    assert csdesk(f"score m.csmodel new.csv -o list.csv {options}").status == 0
    listed = pd.read_csv("list.csv").set_index("customer_id").loc[frame.customer_id]
    frame["chosen"] = (listed.decision == "offer").to_numpy()
    frame["offered"] = (listed.get("acted", listed.decision) == "offer").to_numpy()
    frame["seen"] = outcomes(frame, frame.offered, effect)
    frame["money"] = money(frame, frame.offered, frame.seen)
    seen = frame[["customer_id", "seen"]].rename(columns={"seen": "status"})
    seen.to_csv("outcomes.csv", index=False)
    return frame


def arms(frame):
    return frame[frame.chosen & frame.offered], frame[frame.chosen & ~frame.offered]


def test_an_effect_decides_as_the_table_that_is_worked_out_by_hand(csdesk):
    assert train(csdesk)["test"]["cost"] == pytest.approx(train(csdesk, DERIVED)["test"]["cost"])


@pytest.mark.parametrize("options", ["", "--rank --reasons 2", "--columns plan"])
def test_a_list_earns_what_its_control_group_shows(csdesk, options):
    train(csdesk)
    frame = carry_out(csdesk, options=f"--control 25% {options}")
    offered, held_back = arms(frame)
    assert len(held_back) == round(0.25 * frame.chosen.sum())
    assert not frame.offered[~frame.chosen].any()
    facts = csdesk(f"{CHECK} --json").json
    earned = len(offered) * (held_back.money.mean() - offered.money.mean())
    assert facts["earned"] == pytest.approx(earned)
    assert facts["result"]["cost"] == pytest.approx(frame.money.mean())
    (effect,) = facts["effects"]
    rates = [(arm.seen == "leaves").mean() for arm in (offered, held_back)]
    assert (effect["assumed"], effect["measured"]) == pytest.approx((0.35, 1 - rates[0] / rates[1]))
    assert len(facts["effect_bands"]) == 3
    assert facts["verdict"] == "keep"
    # The chances are judged on those left alone, and so against what would have happened anyway.
    assert facts["chances"][0]["observed"] == pytest.approx(
        (frame.status == "leaves").mean(), abs=0.02
    )


def test_the_same_list_holds_back_the_same_cases_and_says_what_that_costs(csdesk):
    train(csdesk)
    first = carry_out(csdesk)
    said = csdesk("score m.csmodel new.csv -o list.csv --control 0.25").out
    listed = pd.read_csv("list.csv")
    assert list(listed.control == 1) == list(first.chosen & ~first.offered)
    gains = (listed["cost_leave alone"] - listed.cost_offer)[listed.decision == "offer"]
    assert f"cost ${0.25 * gains.sum():,.0f} of the ${gains.sum():,.0f}" in said
    assert csdesk("score m.csmodel new.csv -o list.csv --control 100%").status == 2


def test_a_campaign_that_did_nothing_lost_money_and_its_effect_is_adopted(csdesk):
    train(csdesk)
    carry_out(csdesk, effect=0, rows=20_000)
    run = csdesk(f"{CHECK} --adopt adopted.csmodel --report check.html")
    assert "The campaign lost" in run.out
    assert "but adopt the measured effect" in run.out
    measured = csdesk(f"{CHECK} --json").json["effects"][0]["measured"]
    costs = load_model(Path("adopted.csmodel")).model.costs
    assert costs.formula(costs.effects[0].share).constant == pytest.approx(
        max(measured, 0), abs=1e-3
    )
    page = Path("check.html").read_text(encoding="utf-8")
    assert "The campaign lost" in page
    assert "less than the 35% that was assumed, by more than luck" in page


@pytest.mark.parametrize("file", ["list.csv", "new.csv"])
def test_without_a_control_group_there_is_no_money_and_no_renewing(csdesk, file):
    train(csdesk)
    carry_out(csdesk, options="")
    check = CHECK.replace("list.csv", file)
    facts = csdesk(f"{check} --json").json
    assert facts["earned"] is None
    assert facts["effects"][0]["measured"] is None
    assert facts["verdict"] == "keep"
    for option in ("--recalibrate", "--retrain", "--adopt"):
        run = csdesk(f"{check} {option} new.csmodel")
        assert (run.status, "control group" in run.err) == (2, True)
    assert not Path("new.csmodel").exists()


def test_outcomes_that_no_action_changed_are_judged_as_they_are(csdesk):
    train(csdesk, options="--baseline=offer")
    frame = carry_out(csdesk, effect=0, options="")
    gain = (frame.chosen - 1) * (0.35 * 12 * frame.bill * (frame.status == "leaves") - 50)
    facts = csdesk(f"{CHECK} --left-alone --json").json
    assert facts["result"]["saved_against_baseline"] == pytest.approx(gain.mean())


def test_a_control_group_reveals_an_effect_that_the_costs_leave_out(csdesk):
    train(csdesk, DERIVED)
    carry_out(csdesk)
    run = csdesk(f"{CHECK} --json")
    assert run.json["earned"] is None
    assert "changes the outcome, which the cost table does not say" in run.err


def test_renewing_goes_by_those_who_were_left_alone(csdesk):
    train(csdesk)
    frame = carry_out(csdesk, effect=0.9)
    assert csdesk(f"{CHECK} --recalibrate a.csmodel --retrain b.csmodel").status == 0
    for model in "ab":
        csdesk(f"score {model}.csmodel new.csv -o out.csv")
        assert pd.read_csv("out.csv").p_leaves.mean() == pytest.approx(
            frame.chance.mean(), abs=0.03
        )


def past_campaign(is_random=True, rows=8000, seed=2):
    frame = customers(rows, seed)
    draws = np.random.default_rng(seed).permutation(rows) / rows
    frame["offered"] = draws < (0.6 if is_random else frame.chance * 1.5)
    frame["seen"] = outcomes(frame, frame.offered, 0.3)
    frame["money"] = money(frame, frame.offered, frame.seen)
    table = frame[["customer_id", "tenure", "bill", "plan"]]
    return frame, table.assign(status=frame.seen, group=np.where(frame.offered, "B", "A"))


ACTED = "--acted group --acted-as B=offer", "A=leave alone"


def test_a_past_campaign_gives_the_risk_the_effect_and_the_plans_value(csdesk, write):
    write(WITH_EFFECT.replace("35%", "measured"), "costs.csv")
    (learned, past), (frame, tested) = past_campaign(), past_campaign(seed=3)
    past.to_csv("past.csv", index=False)
    tested.to_csv("test.csv", index=False)
    facts = csdesk(f"{TRAIN} --test test.csv --json", *ACTED[0].split(), ACTED[1]).json
    rates = (learned.seen == "leaves").groupby(learned.offered).mean()
    assert facts["effects"][0]["measured"] == pytest.approx(1 - rates[True] / rates[False])
    assert "group" not in facts["features"]
    csdesk("score m.csmodel test.csv -o out.csv")
    scored = pd.read_csv("out.csv")
    assert scored.p_leaves.mean() == pytest.approx(frame.chance.mean(), abs=0.02)
    offered, held_back = arms(frame.assign(chosen=scored.decision == "offer"))
    value = (scored.decision == "offer").mean() * (held_back.money.mean() - offered.money.mean())
    assert facts["test"]["saved_against_baseline"] == pytest.approx(value)
    checked = csdesk("evaluate m.csmodel test.csv --json").json
    assert checked["result"]["saved_against_baseline"] == pytest.approx(value)
    again = csdesk("train test.csv --like m.csmodel --test-share 0.25 -o again.csmodel --json")
    assert again.json["effects"][0]["measured"] not in (None, facts["effects"][0]["measured"])


def test_an_action_that_was_not_drawn_at_random_has_no_measured_effect(csdesk, write):
    past_campaign(is_random=False)[1].to_csv("past.csv", index=False)
    write(WITH_EFFECT.replace("35%", "measured"), "costs.csv")
    run = csdesk(f"{TRAIN} {ACTED[0]}", ACTED[1])
    assert (run.status, "not given at random" in run.err) == (2, True)
    write(WITH_EFFECT, "costs.csv")
    run = csdesk(f"{TRAIN} --json {ACTED[0]}", ACTED[1])
    assert run.json["effects"][0]["measured"] is None
    assert "not given at random" in run.err


@pytest.mark.parametrize(
    ("costs", "options", "cause"),
    [
        (RETENTION, ACTED, "no action of the cost table changes"),
        (WITH_EFFECT, ("--acted group",), "--acted-as"),
        (WITH_EFFECT.replace("35%", "measured"), ("",), "--acted"),
        (WITH_EFFECT.replace("35%", "135%"), ("",), "0% to 100%"),
        (WITH_EFFECT.replace(",35%", ""), ("",), "Write an effect as"),
        (WITH_EFFECT.replace("leaves,stays,", "left,stays,"), ("",), "no outcome “left”"),
        (WITH_EFFECT, (f"--base-rate leaves=0.1 {ACTED[0]}", ACTED[1]), "no base rates"),
    ],
)
def test_what_cannot_be_is_refused_with_its_cause(csdesk, write, costs, options, cause):
    past_campaign(rows=600)[1].to_csv("past.csv", index=False)
    write(costs, "costs.csv")
    run = csdesk(f"{TRAIN} {options[0]}", *options[1:])
    assert (run.status, cause in run.err) == (2, True), run.err


def test_a_saved_list_with_its_outcomes_can_be_trained_on(csdesk):
    train(csdesk)
    frame = carry_out(csdesk)
    pd.read_csv("list.csv").assign(status=frame.seen).to_csv("past.csv", index=False)
    facts = csdesk(f"{TRAIN} --json").json
    assert facts["features"] == ["tenure", "bill", "plan"]
    low, high = facts["effects"][0]["interval"]
    assert low < 0.35 < high


def test_inputs_that_are_named_like_a_lists_columns_come_back(csdesk, write):
    write(WITH_EFFECT, "costs.csv")
    names = {"plan": "model", "tenure": "control"}
    as_exported(customers(3000, 0)).rename(columns=names).to_csv("past.csv", index=False)
    csdesk(TRAIN)
    frame = customers(3000, 1)
    as_exported(frame).rename(columns=names).to_csv("new.csv", index=False)
    csdesk("score m.csmodel new.csv -o list.csv --control 20%")
    facts = csdesk("evaluate m.csmodel list.csv --json").json
    assert facts["effects"][0]["measured"] is not None
    assert not any(shift["is_marked"] for shift in facts["shift"])


def test_a_cost_file_keeps_its_effect(csdesk, write):
    write(WITH_EFFECT.replace("35%", "works") + "let,works,35%\n", "costs.csv")
    assert csdesk("costs costs.csv -o copy.csv").status == 0
    assert csdesk("costs copy.csv -o again.csv").status == 0
    assert "effect,offer,leaves,stays,works" in Path("again.csv").read_text()
    assert Path("again.csv").read_text() == Path("copy.csv").read_text()


def test_a_past_campaign_is_not_cross_validated(csdesk, write):
    write(WITH_EFFECT, "costs.csv")
    past_campaign(rows=1500)[1].to_csv("past.csv", index=False)
    run = csdesk(f"{TRAIN} --cross-validate", *ACTED[0].split(), ACTED[1])
    assert (run.status, "not by folds" in run.err) == (2, True)


def test_a_workbooks_summary_counts_what_is_to_be_done(csdesk):
    train(csdesk)
    as_exported(customers(500, 1)).to_csv("new.csv", index=False)
    csdesk("score m.csmodel new.csv --rank --control 30% -o list.xlsx")
    listed, summary = pd.read_excel("list.xlsx", None, engine="calamine").values()
    counts = dict(summary.iloc[:, :2].values)
    assert counts["offer"] == (listed.acted == "offer").sum() < (listed.decision == "offer").sum()
