"""Checking a saved model on newer cases."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.support import BY_AMOUNT, CREDIT, REVIEW, loans

TRAIN = "train loans.csv --target status --trees 10 --costs costs.csv -o m.csmodel"
CHECK = "evaluate m.csmodel new.csv"
COSTS = {("approve", "bad"): 5, ("deny", "good"): 1}


def save(frame, name="new.csv"):
    frame.to_csv(name, index=False)


def spent(decisions, outcomes):
    return np.array([COSTS.get(pair, 0) for pair in zip(decisions, outcomes, strict=True)])


def decisions(csdesk, model="m.csmodel"):
    csdesk(f"score {model} new.csv -o out.csv")
    return pd.read_csv("out.csv").decision


@pytest.fixture
def newer(csdesk, write):
    """A model, and cases that it has not seen."""
    write(CREDIT, "costs.csv")
    save(loans(1200), "loans.csv")
    assert csdesk(TRAIN).status == 0
    save(frame := loans(1500, seed=1))
    return frame


@pytest.mark.parametrize(
    ("costs", "options"),
    [
        (CREDIT, ""),
        (BY_AMOUNT, "--weight branch --protected job --volume 9000"),
        (CREDIT, "--base-rate bad=0.05 --today now"),
        (REVIEW, "--at-most review=10% --baseline approve"),
        (CREDIT, "--threshold 0.3 --group branch"),
    ],
)
def test_its_own_test_rows_give_what_train_reported(csdesk, write, costs, options):
    write(costs, "costs.csv")
    for seed, name in enumerate(("loans.csv", "new.csv")):
        frame = loans(500, seed)
        save(frame.assign(now=np.where(frame.income < 40, "deny", "approve")), name)
    trained = csdesk(f"{TRAIN} --test new.csv {options} --json").json
    assert csdesk(f"{CHECK} --json").json["result"] == trained["test"]


def test_the_saving_of_each_month_is_that_of_its_decisions(csdesk, newer):
    newer["opened"] = pd.Timestamp("2025-01-01") + pd.to_timedelta(newer.index % 90, "D")
    save(newer)
    facts = csdesk(f"{CHECK} --json").json
    baseline = [facts["result"]["baseline"]] * len(newer)
    saved = pd.Series(spent(baseline, newer.status) - spent(decisions(csdesk), newer.status))
    assert facts["result"]["saved_against_baseline"] == pytest.approx(saved.mean())
    assert {month["month"]: month["saved"] for month in facts["months"]} == pytest.approx(
        saved.groupby(newer.opened.dt.strftime("%Y-%m")).mean().to_dict()
    )
    assert facts["verdict"] == "keep"


def test_with_no_outcomes_it_reports_the_shift_alone(csdesk, newer):
    save(newer.drop(columns="status").assign(income=newer.income - 20))
    facts = csdesk(f"{CHECK} --json").json
    assert (facts["result"], facts["verdict"]) == (None, None)
    assert [shift["column"] for shift in facts["shift"] if shift["is_marked"]] == ["income"]
    assert facts["shift"][0]["column"] == "income"
    assert "needs the outcomes" in csdesk(f"{CHECK} --recalibrate r.csmodel").err


def test_outcomes_from_a_second_file_give_the_same_result(csdesk, newer):
    whole = csdesk(f"{CHECK} --json").json
    save(newer.drop(columns="status"))
    save(newer[["id", "status"]].sample(frac=1, random_state=0), "late.csv")
    assert csdesk(f"{CHECK} --outcomes late.csv --json").json["result"] == whole["result"]
    save(newer[["id", "status"]].assign(id=newer.index), "late.csv")
    assert "No “id” of “new.csv”, such as “L0”" in csdesk(f"{CHECK} --outcomes late.csv").err


def test_unmatched_and_repeated_identifiers_are_counted(csdesk, newer):
    save(pd.concat([newer, newer.iloc[[20]]]).drop(columns="status"))
    late = newer[["id", "status"]]
    opposite = late.iloc[[31]].replace({"good": "bad", "bad": "good"})
    strangers = pd.DataFrame({"id": ["X1", "X2", "X3"], "status": "bad"})
    save(pd.concat([late[7:], late.iloc[[30]], opposite, strangers]), "late.csv")
    run = csdesk(f"{CHECK} --outcomes late.csv --key id --json")
    assert run.json["join"] == {
        "key": "id",
        "matched": 1493,
        "cases_without_outcome": 7,
        "outcomes_without_case": 3,
        "repeated_cases": 2,
        "repeated_outcomes": 4,
        "conflicting": 1,
    }
    assert run.json["result"]["rows"] == 1493
    assert "3 of the 1,498 outcomes, such as “X1”" in run.err


@pytest.mark.parametrize("how", ["blank", "left out"])
def test_outcomes_of_approved_cases_alone_support_no_saving(csdesk, newer, how):
    is_approved = decisions(csdesk) == "approve"
    save(newer.assign(status=newer.status[is_approved]) if how == "blank" else newer[is_approved])
    run = csdesk(f"{CHECK} --json")
    assert (run.json["result"]["savings"], run.json["result"]["saved_per_case"]) == (None, None)
    assert "no saving can be measured" in run.err
    approved = run.json["coverage"][0]
    assert approved["cost"] == pytest.approx(5 * (newer.status[is_approved] == "bad").mean())
    assert csdesk(f"{CHECK} --retrain r.csmodel").status == 2


def test_another_model_is_priced_on_the_same_cases(csdesk, newer):
    csdesk(f"{TRAIN.replace('m.csmodel', 'old.csmodel')} --ignore income")
    ours, theirs = decisions(csdesk), decisions(csdesk, "old.csmodel")
    against = csdesk(f"{CHECK} --against old.csmodel --disagreements d.csv --json").json["against"]
    costs = spent(theirs, newer.status).mean(), spent(ours, newer.status).mean()
    assert (against["cost"], against["difference"]) == pytest.approx(
        (costs[0], costs[0] - costs[1])
    )
    assert against["interval"][0] > 0
    assert set(pd.read_csv("d.csv").id) == set(newer.id[ours != theirs])
    assert against["disagree"] == (ours != theirs).sum()


def test_a_score_gets_its_own_cutoff_whichever_way_it_points(csdesk, newer):
    risk = -(newer.income.fillna(42) - 50) / 8 + 1.5 * (newer.job == "farmer")
    noise = np.random.default_rng(0).random(len(newer))
    save(newer.assign(vendor=risk, bureau=700 - 30 * risk, noise=noise))
    vendor, bureau, useless = (
        csdesk(f"{CHECK} --against-score {score} --json").json["against"]
        for score in ("vendor", "bureau", "noise")
    )
    assert vendor["cost"] == pytest.approx(bureau["cost"])
    assert vendor["interval"][0] < 0 < useless["interval"][0]
    assert useless["cost"] >= spent(["deny"] * len(newer), newer.status).mean() - 0.01
    assert re.search("“bureau” is (as good|better)", csdesk(f"{CHECK} --against-score bureau").out)


def test_recalibrating_mends_a_changed_base_rate(csdesk, newer):
    def riskier(seed):
        frame = loans(4000, seed)
        return frame[(frame.status == "bad") | (frame.index % 3 == 0)]

    save(riskier(2))
    assert csdesk(f"{CHECK} --recalibrate r.csmodel --json").json["verdict"] == "recalibrate"
    save(later := riskier(3))
    assert csdesk("evaluate r.csmodel new.csv --json").json["verdict"] == "keep"
    old, new = (spent(decisions(csdesk, file), later.status) for file in ("m.csmodel", "r.csmodel"))
    assert new.mean() < old.mean()


def test_retraining_mends_a_reversed_relationship(csdesk, newer):
    save(newer.assign(income=100 - newer.income))
    assert csdesk(f"{CHECK} --retrain r.csmodel --json").json["verdict"] == "retrain"
    later = loans(1500, seed=2)
    save(later.assign(income=100 - later.income))
    assert csdesk("evaluate r.csmodel new.csv --json").json["verdict"] == "keep"


def test_group_figures_agree_with_fairlearn(csdesk, newer):
    from fairlearn import metrics

    save(newer := newer.dropna(subset="job"))
    test = csdesk(f"{TRAIN} --test new.csv --protected job --json").json["test"]
    is_bad, is_denied = (newer.status == "bad").to_numpy(), (decisions(csdesk) == "deny").to_numpy()
    wanted = {
        "denied": metrics.selection_rate,
        "misses": metrics.false_negative_rate,
        "alarms": metrics.false_positive_rate,
        "cost": lambda bad, denied: np.mean(5 * (bad & ~denied) + (denied & ~bad)),
    }
    theirs = metrics.MetricFrame(
        metrics=wanted, y_true=is_bad, y_pred=is_denied, sensitive_features=newer.job.to_numpy()
    ).by_group
    for group in test["groups"]:
        rates = group["false_negative_rate"], group["false_positive_rate"], group["cost"]
        assert [group["action_shares"]["deny"], *rates] == pytest.approx(
            list(theirs.loc[group["value"]])
        )
    ratio = metrics.demographic_parity_ratio(~is_bad, ~is_denied, sensitive_features=newer.job)
    assert min(group["ratios"]["approve"] for group in test["groups"]) == pytest.approx(ratio)
    assert len(test["groups"]) == 4


def test_a_protected_column_is_not_read_and_its_stand_in_is_named(csdesk, newer):
    save(newer.assign(sex=np.where(newer.branch < 20, "f", "m")), "loans.csv")
    assert list(csdesk(f"{TRAIN} --protected sex --json").json["test"]["proxies"]["sex"]) == [
        "branch"
    ]
    assert csdesk("score m.csmodel new.csv -o out.csv").status == 0
    csdesk("report m.csmodel -o memo.html")
    assert "“branch” can stand in for it" in Path("memo.html").read_text("utf-8")
