"""Where two features meet, or an input is a little odd, a figure is true or there is none."""

import runpy
import signal
import subprocess
import sys
import time
import zipfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from csdesk.engine.data.shaping import Condition, Relation, Shaping
from csdesk.engine.storage.model_file import load_model, save_model

TRAIN = "train past.csv --target y --trees 10 --prune global --costs costs.csv -o m.csmodel --json"
REVIEW = "cost,good,bad\npass,0,10\nreview,1,1\n"


def cases(rows=1200, seed=0, level=-1.0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 2)).round(3), columns=["a", "b"])
    is_bad = random.random(rows) < 1 / (1 + np.exp(-level - 2 * frame.a))
    return frame.assign(y=np.where(is_bad, "bad", "good"))


@pytest.fixture
def train(csdesk, write):
    def run(frame, options="", costs=REVIEW, test=None):
        frame.to_csv("past.csv", index=False)
        if test is not None:
            test.to_csv("test.csv", index=False)
            options += " --test test.csv"
        write(costs, "costs.csv")
        return csdesk(f"{TRAIN} {options}")

    return run


@pytest.fixture
def score(csdesk):
    def run(frame, options=""):
        frame.to_csv("new.csv", index=False)
        result = csdesk(f"score m.csmodel new.csv -o out.csv {options}")
        assert result.status == 0, result.err
        return pd.read_csv("out.csv")

    return run


def test_the_order_of_the_rows_changes_neither_the_saving_nor_a_decision(train, score):
    random = np.random.default_rng(0)
    plans = pd.DataFrame({"plan": random.choice(["monthly", "yearly"], 6000)})
    plans["y"] = np.where(
        random.random(6000) < np.where(plans.plan == "monthly", 0.3, 0.08), "bad", "good"
    )
    past, test, limit = plans[:2000], plans[2000:], "--at-most review=5% --baseline pass"
    orders = test, test.sort_values("y"), test.sort_values("y", ascending=False)
    saved = [
        train(past, limit, test=rows).json["test"]["saved_against_baseline"] for rows in orders
    ]
    expected = 0.05 * (10 * (test.y[test.plan == "monthly"] == "bad").mean() - 1)
    assert saved == [pytest.approx(saved[0])] * 3
    assert saved[0] == pytest.approx(expected, abs=0.005)

    train(cases(), f"{limit} --max-leaves 20")
    new = cases(500, 1)
    assert score(new).decision.tolist() == score(new[::-1]).decision.tolist()[::-1]


def test_cases_outside_the_filter_use_none_of_the_limit(train, score):
    train(cases(), "--at-most review=10%")
    saved = load_model(Path("m.csmodel"))
    shaping = Shaping((Condition("b", Relation.ABOVE, "0"),))
    model = replace(saved.model, predictor=replace(saved.model.predictor, shaping=shaping))
    save_model(replace(saved, model=model), Path("m.csmodel"))
    new = cases(600, 1)
    mixed, inside = score(new), score(new[new.b > 0])
    assert mixed.decision[mixed.b > 0].tolist() == inside.decision.tolist()
    assert set(mixed.decision[mixed.b <= 0]) == {"pass"}


def test_under_a_threshold_a_budget_goes_to_the_likeliest(train, score, csdesk):
    def with_fees(frame):
        return frame.assign(fee=np.where(np.arange(len(frame)) % 2, 1, 20))

    costs = "cost,good,bad,spend\npass,0,100,0\nreview,fee,fee,fee\n"
    train(with_fees(cases()), "--threshold 0.3 --budget 200 --batch 500", costs)
    chances = score(with_fees(cases(500, 1))).groupby("decision").p_bad
    assert chances.min()["review"] >= chances.max()["pass"]
    assert (
        csdesk("export m.csmodel --format sql --dialect sqlite --check new.csv -o e.sql").status
        == 0
    )


def test_a_cutoff_parts_a_large_tie(train, csdesk):
    train(cases(4000), "--at-most review=2% --forest tree --max-depth 1")
    assert csdesk("export m.csmodel --format python -o e.py").status == 0
    decide = runpy.run_path("e.py")["decide"]
    reviewed = [decide(row)["decision"] == "review" for row in cases(5000, 1).to_dict("records")]
    assert np.mean(reviewed) == pytest.approx(0.02, abs=0.01)


def test_a_yearly_total_counts_the_decided_cases_and_needs_a_batch(train, score):
    def with_gaps(frame):
        return frame.assign(amount=np.where(np.arange(len(frame)) % 2, 100, np.nan))

    costs, test = "cost,good,bad\npass,0,amount\nreview,40,40\n", with_gaps(cases(1000, 1))
    run = train(with_gaps(cases()), "--baseline pass --volume 1000", costs, test)
    reviewed = score(test).query("decision == 'review'")
    assert run.json["test"]["saved_per_year"] == pytest.approx(
        (100 * (reviewed.y == "bad") - 40).sum()
    )
    limit = "--volume 1000 --at-most review=50"
    assert train(cases(), limit).json["test"]["saved_per_year"] is None
    assert train(cases(), f"{limit} --batch 500").json["test"]["saved_per_year"] is not None


def test_no_figure_when_no_tested_loss_is_booked(train):
    past = cases().assign(loss=lambda rows: (50 + rows.b).where(rows.y == "bad"))
    costs = "cost,good,bad\npass,0,expected(loss)\nreview,5,5\n"
    run = train(past, costs=costs, test=cases(300, 1).assign(loss=np.nan))
    assert (run.json["test"]["cost"], "Too few that are “bad”" in run.err) == (None, True)


def test_two_currencies_are_not_added(train):
    frame = cases().assign(amount=["€90", "€150", "¥16000"] * 400)
    run = train(frame, costs="cost,good,bad\npass,0,amount\nreview,40,40\n")
    assert (run.status, "“amount”, which mixes" in run.err) == (2, True)
    assert train(frame).status == 0


def test_yes_in_todays_column_is_not_taken_for_the_class(train):
    frame = cases().replace({"bad": "yes", "good": "no"})
    frame["passed"] = np.where(frame.a < 0, "yes", "no")
    costs = "cost,no,yes\npass,0,10\nreview,1,1\n"
    run = train(frame, "--today passed", costs)
    assert (run.status, "--today-as" in run.err) == (2, True)
    assert train(frame, "--today passed --today-as yes=pass no=review", costs).status == 0


@pytest.mark.parametrize("seed", range(3))
def test_luck_is_neither_approved_nor_called_a_loss(train, csdesk, seed):
    frame = cases(400, seed).assign(y=np.random.default_rng(seed + 9).choice(["good", "bad"], 400))
    low, high = train(frame, "--baseline pass", "cost,good,bad\npass,0,1\nreview,1,0\n").json[
        "test"
    ]["baseline_interval"]
    csdesk("report m.csmodel -o memo.html")
    memo = Path("memo.html").read_text("utf-8")
    assert low <= 0 <= high
    assert ("Approve deciding" in memo, "lose money" in memo) == (False, False)


def test_settings_keep_their_meaning_on_the_next_table(train, csdesk, score):
    train(cases(level=-1), "--threshold 0.3")
    cases(level=1).to_csv("later.csv", index=False)
    for options, chance in (("", 0.3), ("--threshold 0.4", 0.4)):
        assert csdesk(f"train later.csv --like m.csmodel -o n.csmodel {options}").status == 0
        threshold = load_model(Path("n.csmodel")).model.policy.threshold
        assert (threshold.outcome, threshold.chance) == ("bad", chance)
    costs = "cost,good,bad\nwait,0,100\ncall,5,70\nvisit,30,35\n"
    train(cases(), "--at-most call=20% --at-most visit=2%", costs)
    limits = csdesk("train past.csv --like m.csmodel --at-most call=25% -o n.csmodel --json").json[
        "limits"
    ]
    assert {limit["action"]: limit["amount"] for limit in limits} == {"call": 0.25, "visit": 0.02}


def test_few_groups_get_at_least_students_interval(train, score):
    past, test = (
        frame.assign(branch=np.arange(len(frame)) // 100) for frame in (cases(), cases(300, 1))
    )
    low, high = train(past, "--group branch --baseline pass", test=test).json["test"][
        "baseline_interval"
    ]
    rows = score(test)
    gains = (
        (np.where(rows.y == "bad", 9, -1) * (rows.decision == "review")).groupby(rows.branch).mean()
    )
    student = stats.ttest_1samp(gains, 0).confidence_interval(0.985)
    assert (low, high) == pytest.approx(tuple(student))


def test_a_limit_that_every_batch_fills_alike_leaves_little_luck(train):
    frame = cases(1600).assign(
        y=lambda rows: np.where((rows.a > 0) | (rows.b > 1.3), "bad", "good")
    )
    run = train(frame, "--at-most review=10% --baseline pass --all-known")
    assert run.json["test"]["baseline_interval"] == pytest.approx([0.9, 0.9], abs=0.05)


def test_too_few_events_give_no_interval(train):
    test = cases(200, 1).assign(y=["bad"] * 3 + ["good"] * 197)
    assert train(cases(), test=test).json["test"]["baseline_interval"] is None


def test_groups_are_judged_by_their_codes_and_never_against_a_few_people(train, csdesk):
    def with_codes(frame):
        frame["origin"] = np.arange(len(frame)) % 18 + 1
        frame.loc[frame.origin == 6, "a"] += 3
        return frame

    test = with_codes(cases(3000, 1))
    test.loc[:9, ["origin", "a"]], test.loc[10, ["origin", "a"]] = (19, -5), (20, -5)
    groups = train(with_codes(cases()), "--protected origin", test=test).json["test"]["groups"]
    by_value = {group["value"]: group for group in groups}
    assert (list(by_value), by_value["19"]["ratios"]) == ([str(code) for code in range(1, 20)], {})
    assert max(group["ratios"].get("pass", 0) for group in groups) == 1
    csdesk("report m.csmodel -o memo.html")
    memo = Path("memo.html").read_text("utf-8")
    assert ("of “6”" in memo, "Too small to judge, with under 30 cases: “19”" in memo) == (
        True,
        True,
    )


def test_a_groups_interval_counts_people_and_not_rows(train):
    people = cases(240).assign(customer=range(240), sex=["F", "M"] * 120)
    run = train(people.loc[people.index.repeat(20)], "--group customer --protected sex")
    group = run.json["test"]["groups"][0]
    share, (low, high) = group["action_shares"]["review"], group["action_intervals"]["review"]
    assert high - low == pytest.approx(
        3.92 * np.sqrt(share * (1 - share) * 20 / group["rows"]), rel=0.2
    )


def test_no_private_cell_is_in_a_model_a_memo_or_an_export(train, csdesk):
    def marked(frame):
        frame = frame.assign(
            name=[f"Quibble {at}" for at in range(len(frame))],
            phone=[str(600_000 + 7 * at % 991) for at in range(len(frame))],
            income=(frame.b * 100).round().astype(str),
            origin=["North", "South"] * (len(frame) // 2),
            job=["cook", "clerk"] * (len(frame) // 2),
            region=["east", "west"] * (len(frame) // 2),
        )
        columns = ["phone", "income", "origin", "job", "region"]
        frame.loc[37, columns] = [f"Quibble in {column}" for column in columns]
        return frame

    costs = 'cost,good,bad\npass,0,"if(region=""east"",10,20)"\nreview,1,1\n'
    run = train(
        marked(cases()), "--ignore phone region --protected origin", costs, marked(cases(300, 1))
    )
    assert run.status == 0, run.err
    commands = {
        "memo.html": "report",
        "e.py": "export --format python",
        "e.sql": "export --format sql --dialect sqlite",
    }
    for name, command in commands.items():
        assert csdesk(f"{command} m.csmodel -o {name}").status == 0
        assert b"quibble" not in Path(name).read_bytes().lower(), name
    with zipfile.ZipFile("m.csmodel") as archive:
        assert not any(b"quibble" in archive.read(name).lower() for name in archive.namelist())


def test_a_rule_of_a_few_people_shows_no_outcome(train):
    rules = train(cases(200), "--forest tree --leaves 12", test=cases(20, 1)).json["rules"]
    assert [rule["rate"] is None for rule in rules] == [rule["cases"] < 5 for rule in rules]
    assert any(0 < rule["cases"] < 5 for rule in rules)


def test_reasons_survive_the_largest_number(train, score):
    frame = cases(300).assign(cap=[1e308, 50, 90] * 100)
    train(frame, costs='cost,good,bad\npass,0,"min(cap, 100)"\nreview,20,20\n')
    assert score(frame, "--reasons 2").reason_1.notna().any()


def test_only_a_model_replaces_a_model(train, csdesk):
    train(cases())
    Path("approved.csmodel").write_bytes(before := Path("m.csmodel").read_bytes())
    for command in ("score m.csmodel past.csv", "export m.csmodel --format python"):
        assert csdesk(f"{command} -o approved.csmodel").status == 2
    assert Path("approved.csmodel").read_bytes() == before


@pytest.mark.skipif(sys.platform == "win32", reason="Windows ends a process without telling it")
def test_a_terminated_score_leaves_no_rows(train):
    train(cases())
    pd.concat([cases()] * 150).to_csv("big.csv", index=False)
    (folder := Path("out")).mkdir()

    def has_rows():
        with suppress(OSError):  # the trial file comes and goes
            return any(file.stat().st_size for file in folder.iterdir())

    command = [sys.executable, "-m", "csdesk", "score", "m.csmodel", "big.csv", "-o", "out/s.csv"]
    with subprocess.Popen(command) as process:
        while process.poll() is None and not has_rows():
            time.sleep(0.002)
        process.send_signal(signal.SIGTERM)
    assert [file.name for file in folder.iterdir()] in ([], ["s.csv"])
