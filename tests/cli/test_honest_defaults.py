"""Raw tables with every default accepted. Where the outcome is a coin toss, nothing is saved."""

import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from csdesk import load_model
from tests.support import booked_visits, repaid_loans

TRAIN = "train past.csv --target y --trees 15 --prune none -o m --json"
LOSSES = "cost,good,bad\napprove,0,5\ndeny,1,0\n"


@pytest.fixture
def train(csdesk, write):
    def run(frame, options="", costs=None):
        frame.to_csv("past.csv", index=False)
        if costs:
            write(costs, "costs.csv")
        return csdesk(f"{TRAIN} {options} {'--costs costs.csv' * bool(costs)}")

    return run


def codes(run):
    return [finding["code"] for finding in run.json["findings"]]


def customers(name="customer_id", people=200):
    random = np.random.default_rng(1)
    frame = pd.DataFrame(
        {
            name: [f"C{number}" for number in range(people)],
            "age": random.integers(18, 80, people),
            "income": random.integers(1000, 9000, people),
            "y": random.choice(["good", "bad"], people),
        }
    ).loc[np.arange(people * 8) // 8]
    return frame.assign(month=np.arange(people * 8) % 8, bill=random.uniform(5, 90, people * 8))


def noise(rows, share_bad=0.5):
    random = np.random.default_rng(2)
    frame = pd.DataFrame(random.normal(size=(rows, 4)).round(3), columns=list("abcd"))
    return frame.assign(y=np.where(random.random(rows) < share_bad, "bad", "good"))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("customer_id", ""),
        ("firm", ""),
        ("customer_id", "--ignore customer_id"),
        ("customer_id", "--feature customer_id"),
        ("customer_id", "--group customer_id --time month"),
    ],
)
def test_a_repeated_customer_stays_on_one_side(train, name, options):
    run = train(customers(name), options)
    assert run.json["test"]["accuracy"] < 0.68
    assert (name in run.json["features"]) == ("--feature" in options)


def test_a_random_split_is_had_for_the_asking_and_is_remembered(train, csdesk):
    assert train(customers(), "--random-split").json["test"]["accuracy"] > 0.9
    assert csdesk("train past.csv --like m -o n --json").json["test"]["accuracy"] > 0.9
    run = csdesk("train past.csv --like m --group customer_id -o n --json")
    assert run.json["test"]["accuracy"] < 0.68


def test_copies_stay_on_one_side_in_the_test_and_in_every_fold(train):
    frame = pd.concat([noise(400)] * 2).sample(frac=1, random_state=0)
    run = train(frame.assign(row=[f"R{at}" for at in range(800)]), "--cross-validate")
    assert max(run.json[key]["accuracy"] for key in ("test", "cross_validation")) < 0.6


def test_copies_of_a_rare_class_alone_save_nothing(train):
    frame = noise(3000, 0.025)
    frame = frame.loc[frame.index.repeat(np.where(frame.y == "bad", 3, 1))]
    run = train(frame, costs="cost,good,bad\npass,0,100\nreview,7,7\n")
    assert run.json["test"]["baseline_interval"][0] <= 0


def test_copies_of_training_rows_are_left_out_of_a_test_file(train):
    frame = noise(900)
    frame[500:].to_csv("test.csv", index=False)
    run = train(frame[:600], "--test test.csv")
    assert (run.json["test"]["rows"], "copies_left_out" in codes(run)) == (300, True)


def test_bursts_in_time_are_not_looked_up(train):
    random = np.random.default_rng(3)
    day = np.arange(2250) // 15
    risk = np.where(random.random(150) < 0.25, 0.7, 0.03)[day]
    frame = pd.DataFrame({"date": pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D")})
    frame = frame.assign(
        a=random.normal(size=2250), y=np.where(random.random(2250) < risk, "bad", "good")
    )
    assert train(frame, costs=LOSSES).json["test"]["baseline_interval"][0] <= 0.1
    assert train(frame, "--random-split", LOSSES).json["test"]["baseline_interval"][0] <= 0.1


def test_dates_that_move_on_by_whole_weeks_change_no_decision(train, csdesk):
    run = train(booked_visits(), costs=LOSSES)
    assert run.json["test"]["baseline_interval"][0] > 0
    scored = []
    for weeks in (0, 20):
        new = booked_visits(300, seed=1)
        new[["booked", "visit"]] += pd.Timedelta(weeks=weeks)
        new.to_csv("new.csv", index=False)
        csdesk("score m new.csv --reasons 1 -o out.csv")
        scored.append(pd.read_csv("out.csv", parse_dates=["booked", "visit"]))
    assert scored[0].p_bad.equals(scored[1].p_bad)
    days = scored[1].reason_1.str.extract(r"booked is (\d+) days before visit")[0].dropna()
    waits = (scored[1].visit - scored[1].booked).dt.days[days.index]
    assert (len(days) > 100, days.astype(int).tolist()) == (True, waits.tolist())


def test_a_giveaway_is_left_out_and_the_promise_holds_on_new_cases(train, csdesk):
    def table(seed):
        return repaid_loans(1500, seed)[["score", "size", "collected", "y"]]

    run = train(table(0), costs=LOSSES)
    table(1).assign(collected=np.nan).to_csv("new.csv", index=False)
    csdesk("score m new.csv -o out.csv")
    out = pd.read_csv("out.csv")
    real = np.where(out.decision == "approve", 5 * (out.y == "bad"), out.y == "good").mean()
    assert (run.json["afterwards"], real) == (
        ["collected"],
        pytest.approx(run.json["test"]["cost"], abs=0.15),
    )
    assert "collected" in train(table(0), "--known collected").json["features"]


def test_training_stops_to_ask_and_keeps_the_answer(train, csdesk):
    frame = repaid_loans().drop(columns="collected")
    stopped = train(frame)
    assert (stopped.status, stopped.out, Path("m").exists()) == (2, "", False)
    assert all(words in stopped.err for words in ("“repaid”", "--known", "--afterwards"))
    assert "repaid" not in train(frame, "--afterwards repaid --ignore balance").json["features"]
    assert "repaid" in train(frame, "--all-known").json["features"]
    assert csdesk("train past.csv --like m -o n").status == 0
    csdesk("report m -o memo.html")
    assert re.search(r"Leans most on.*?repaid \d", Path("memo.html").read_text("utf-8"), re.S)


def test_new_cases_settle_what_is_not_filled_in(train):
    new = repaid_loans(200, seed=1).drop(columns=["y", "collected"])
    new.assign(repaid=0, balance=new["size"]).to_csv("new.csv", index=False)
    run = train(repaid_loans(), "--cases new.csv")
    assert (run.json["features"], sorted(run.json["afterwards"])) == (
        ["score", "size"],
        ["balance", "collected", "repaid"],
    )


def test_past_cases_settle_nothing(train):
    repaid_loans(200, seed=1).to_csv("new.csv", index=False)
    run = train(repaid_loans(), "--cases new.csv")
    assert (run.status, "have their outcomes" in run.err) == (2, True)


@pytest.mark.parametrize("options", ["", "--ignore repaid"])
def test_an_amount_that_tells_the_outcome_beside_another_must_be_estimated(train, options):
    frame = repaid_loans()[["score", "size", "repaid", "y"]]
    costs = "benefit,good,bad\napprove,{0}-size,{0}-size\ndeny,0,0\n"
    refused = train(frame, options, costs.format("repaid"))
    assert (refused.status, "expected(repaid)" in refused.err) == (2, True)
    assert "repaid" not in train(frame, options, costs.format("expected(repaid)")).json["features"]


def test_what_an_estimated_column_is_made_from_is_no_feature(train):
    frame = repaid_loans()[["score", "size", "repaid", "y"]]
    costs = "benefit,good,bad\napprove,{0},{0}\ndeny,0,0\n".format("(expected(share)-1)*size")
    assert train(frame, "--add share=repaid/size", costs).json["features"] == ["score", "size"]


@pytest.mark.parametrize("share_distinct", [0.92, 0.5])
def test_no_rare_label_is_handed_over(train, csdesk, share_distinct):
    frame = repaid_loans(1000)[["score", "size", "repaid", "y"]]
    people = (
        np.arange(1000) % int(1000 * share_distinct) if share_distinct > 0.9 else np.arange(1000)
    )
    frame["employer"] = np.where(np.arange(1000) < 1000 * share_distinct, people, people % 3 - 9)
    frame["employer"] = [
        f"person{employer}@" if employer >= 0 else f"firm{employer}" for employer in frame.employer
    ]
    run = train(frame, costs="benefit,good,bad\napprove,0.2*size,expected(repaid)-size\ndeny,0,0\n")
    assert ("employer" in run.json["features"]) == (share_distinct < 0.9)
    csdesk("export m --format python -o e.py")
    csdesk("export m --format sql --dialect sqlite -o e.sql")
    csdesk("report m -o memo.html")
    texts = [Path(name).read_text("utf-8") for name in ("e.py", "e.sql", "memo.html")]
    assert not re.search(
        r"person\d+@", "".join([*texts, zipfile.ZipFile("m").read("model.json").decode()])
    )
    assert not any(load_model("m").decide(frame.assign(employer="someone new"))["flags"])


def closed_loans(still_open=None):
    """Loans of two years. A bad one ends within half a year, so young loans that ended are bad."""
    random = np.random.default_rng(4)
    age, is_bad = random.integers(0, 2000, 6000), random.random(6000) < 0.2
    lasts = np.where(is_bad, random.integers(0, 180, 6000), random.integers(0, 730, 6000))
    frame = noise(6000).assign(issued=pd.Timestamp("2024-12-31") - pd.to_timedelta(age, "D"))
    frame["y"] = np.where(lasts > age, still_open, np.where(is_bad, "bad", "good"))
    return frame if still_open else frame.dropna()


def test_recent_cases_that_only_ended_early_are_left_out(train):
    frame = closed_loans("open")
    run = train(frame, "--not-known open")
    (note,) = (finding for finding in run.json["findings"] if finding["code"] == "recent_outcomes")
    until = re.search(r"after (\S+) ", note["message"])[1]
    kept = frame[(frame.issued <= until) & (frame.y != "open")]
    assert (kept.y == "bad").mean() == pytest.approx(0.2, abs=0.015)
    assert run.json["test"]["rows"] == pytest.approx(len(kept) / 4, abs=5)
    last = frame[frame.issued.dt.year == 2024].y.value_counts()
    assert run.json["periods"][-1] == {
        "name": "2024",
        "cases": last.bad + last.good,
        "outcome": "bad",
        "rarest": last.bad,
        "left_out": last.open,
    }
    assert "recent_outcomes" not in codes(train(frame, "--not-known open --all-complete"))


def test_cases_that_thin_out_get_an_offer_and_a_term_settles_it(train):
    def severity(run):
        return [
            finding["severity"]
            for finding in run.json["findings"]
            if finding["code"] == "recent_outcomes"
        ]

    frame = closed_loans()
    frame = frame[np.random.default_rng(0).random(len(frame)) < 0.5 + (frame.issued < "2023")]
    assert severity(train(frame)) == ["warning"]
    assert severity(train(frame.assign(term="24 months"))) == ["note"]
    rows = train(frame, "--complete-until 2021-12-31").json["test"]["rows"]
    assert rows == pytest.approx((frame.issued <= "2021-12-31").sum() / 4, abs=5)
    assert "No column says when" in train(noise(100), "--complete-until 2021-12-31").err
