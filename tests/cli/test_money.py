"""Each reported figure, worked out again from a scored file and the real amounts."""

import re
import runpy
import sqlite3
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from csdesk.engine.data.shaping import Condition, Relation, Shaping
from csdesk.engine.storage.model_file import load_model, save_model
from tests.support import MAILING, donors, table_of

TRAIN = "train past.csv --target status --trees 8 --prune global --costs costs.csv -o m.csmodel"


@pytest.fixture(autouse=True)
def _files(write):
    write(donors().to_csv(index=False), "past.csv")
    write(donors(400, seed=1).drop(columns="gift").to_csv(index=False), "new.csv")
    write(MAILING, "costs.csv")


def score(csdesk, name="new.csv", options=""):
    run = csdesk(f"score m.csmodel {name} -o out.csv {options}")
    assert run.status == 0, run.err
    return pd.read_csv("out.csv")


def labelled(rows, seed):
    random = np.random.default_rng(seed)
    now = pd.Series(random.choice(["Y", "N", ""], rows))
    return donors(rows, seed).assign(w=random.integers(1, 4, rows), now=now)


def profit(rows, actions):
    gift = rows.gift.fillna(0)
    by_action = {"mail": gift - 3, "skip": 0 * gift}
    return pd.Series([by_action[action].iat[at] for at, action in enumerate(actions)])


def turns_of(rows):
    """Each row's place in a tie, which follows from its own values."""
    model = load_model(Path("m.csmodel")).model
    return model.policy.turns(model.encode(table_of(rows)).matrix)


def within(rows, weights, room):
    """A naive limit on mail: the greatest gains keep it while they fit."""
    actions, used = rows.decision.copy(), 0
    gains = rows.p_gives if "threshold" in rows else rows.cost_skip - rows.cost_mail
    queue = pd.DataFrame({"loss": -gains.round(9), "turn": turns_of(rows)})[actions == "mail"]
    for at in queue.sort_values(["loss", "turn"]).index:
        used += weights[at] / weights.mean()
        actions[at] = "mail" if used <= room + 1e-9 else "skip"
    return actions


@pytest.mark.parametrize("seed", range(24))
def test_every_figure_is_the_money_of_the_scored_decisions(csdesk, write, seed):
    random = np.random.default_rng(seed)
    is_weighted, has_rate = seed % 2, seed // 2 % 2
    threshold = ["", "--threshold 22%", "--threshold empirical"][seed % 3]
    limits = {"": 400, "--at-most mail=0.1": 40, "--at-most mail=60": 60, "--budget 100": 100 / 3}
    limit = list(limits)[random.integers(4)]
    baseline = random.choice(["today", "mail", "skip"])
    write(labelled(1000, seed + 100).to_csv(index=False), "past.csv")
    test = labelled(400, seed)
    test = test.sort_values("status") if seed % 4 else test.sample(frac=1, random_state=seed)
    write(test.to_csv(index=False), "test.csv")
    line = (
        f"{TRAIN} --test test.csv --today now --today-as Y=mail N=skip --baseline {baseline} "
        f"--volume 50000 {'--weight' if is_weighted else '--ignore'} w {threshold} --json "
        + "--base-rate gives=20% "
        * has_rate
    )
    csdesk(line)
    free = score(csdesk, "test.csv")
    report = csdesk(f"{line} {limit} --batch 400").json
    rows, facts = score(csdesk, "test.csv"), report["test"]

    weights, gives = rows.w * 1.0 if is_weighted else rows.w * 0 + 1.0, rows.status == "gives"
    in_the_file = weights.copy()
    if has_rate:
        weights *= np.where(gives, 0.2 / weights[gives].sum(), 0.8 / weights[~gives].sum())
    if threshold:
        assert ((free.p_gives >= report["threshold"]) == (free.decision == "mail")).all()
        free["threshold"] = True
    assert (rows.decision == within(free, in_the_file, limits[limit])).all()
    actions = within(free, weights, limits[limit])  # a sample is weighted to the base rates

    def mean(values, among=weights > 0):
        return np.average(values[among], weights=weights[among])

    earned, today = profit(rows, actions), profit(rows, rows.now.map({"Y": "mail"}).fillna("skip"))
    singles = {action: mean(profit(rows, [action] * 400)) for action in ("mail", "skip")}
    saved = {name: mean(earned) - single for name, single in singles.items()}
    saved["today"] = mean(earned - today, rows.now.notna())
    likeliest = np.where(rows.p_gives >= 0.5, "mail", "skip")
    wanted = {
        "cost": -mean(earned),
        "saved_per_case": saved["skip"] if limit else min(saved["mail"], saved["skip"]),
        "saved_against_baseline": saved[baseline],
        "saved_per_year": 50_000 * saved[baseline],
        "saved_against_today": saved["today"],
        "saved_against_half_cut": mean(earned - profit(rows, likeliest)),
        "cost_without_limit": -mean(profit(rows, free.decision)) if limit else None,
        "accuracy": mean((likeliest == "mail") == gives),
        "effective_rows": weights.sum() ** 2 / (weights**2).sum(),
        "without_today": rows.now.isna().sum(),
    }
    if threshold:
        by_costs = np.where(free.cost_mail <= free.cost_skip, "mail", "skip")
        plain = free.drop(columns="threshold").assign(decision=by_costs)
        wanted["cost_without_threshold"] = -mean(
            profit(rows, within(plain, weights, limits[limit]))
        )
    assert {key: facts[key] for key in wanted} == pytest.approx(wanted)
    assert facts["baseline_interval"][0] <= saved[baseline] + 1e-9
    assert facts["baseline_interval"][1] >= saved[baseline] - 1e-9
    (fit,) = report["amounts"]
    assert (fit["estimated"], fit["real"]) == pytest.approx(
        (mean(rows.expected_gift, gives), mean(rows.gift, gives))
    )


@pytest.mark.parametrize("seed", range(4))
def test_under_a_filter_the_figure_is_that_of_the_scored_rows_that_meet_it(csdesk, write, seed):
    write(labelled(1000, seed + 100).to_csv(index=False), "past.csv")
    write(labelled(500, seed).sort_values("status").to_csv(index=False), "test.csv")
    limit = ["--at-most mail=0.1", "--budget 60"][seed // 2]
    csdesk(f"{TRAIN} {'--weight' if seed % 2 else '--ignore'} w {limit} --baseline skip")
    saved = load_model(Path("m.csmodel"))
    template = replace(saved.template, shaping=Shaping((Condition("km", Relation.BELOW, "20"),)))
    save_model(replace(saved, template=template), Path("like.csmodel"))
    facts = csdesk("train past.csv --like like.csmodel --test test.csv -o m.csmodel --json").json
    rows = score(csdesk, "test.csv").query("km < 20").reset_index()
    earned = np.average(profit(rows, rows.decision), weights=rows.w if seed % 2 else None)
    assert facts["test"]["saved_against_baseline"] == pytest.approx(earned)


def test_estimating_the_gift_earns_more_than_its_mean_and_needs_no_column(csdesk, write):
    new = donors(4000, seed=2)
    write(new.drop(columns=["gift", "status"]).to_csv(index=False), "new.csv")
    csdesk(TRAIN)
    rows = score(csdesk)
    assert rows.cost_mail.to_numpy() == pytest.approx(3 - rows.p_gives * rows.expected_gift)
    assert np.corrcoef(rows.expected_gift[new.gift > 0], new.gift.dropna())[0, 1] > 0.8
    by_mean = np.where(rows.p_gives * donors().gift.mean() > 3, "mail", "skip")
    assert profit(new, rows.decision).mean() > profit(new, by_mean).mean() + 0.3


def test_real_amounts_change_no_decision_and_missing_ones_are_counted(csdesk, write):
    test = donors(400, seed=1)
    write(test.to_csv(index=False), "test.csv")
    csdesk(f"{TRAIN} --test test.csv")
    decided = score(csdesk).decision
    test.loc[:199, "gift"] = np.nan
    write(test.to_csv(index=False), "test.csv")
    report = csdesk(f"{TRAIN} --test test.csv --json").json
    assert score(csdesk, "test.csv").decision.equals(decided)
    gives, earned = test.status == "gives", profit(test, decided)
    wanted = gives.mean() * earned[test.gift > 0].mean() + (~gives).mean() * earned[~gives].mean()
    assert (report["test"]["cost"], report["test"]["unpriced"]) == (
        pytest.approx(-wanted),
        gives[:200].sum(),
    )
    assert "amounts_missing" in [finding["code"] for finding in report["findings"]]


def test_a_count_is_judged_as_its_share_of_a_batch_and_holds_in_each_file(csdesk):
    as_share = csdesk(f"{TRAIN} --at-most mail=5% --cross-validate --json").json
    as_count = csdesk(f"{TRAIN} --at-most mail=150 --batch 3000 --cross-validate --json").json
    for key in ("test", "cross_validation"):
        assert as_count[key]["cost"] == as_share[key]["cost"]
    assert (score(csdesk, "past.csv").decision == "mail").sum() == 150
    assert "batches of 3,000" in csdesk("score m.csmodel past.csv -o out.csv").err
    csdesk("report m.csmodel -o memo.html")
    assert "At most 150 of every 3,000 cases get “mail”" in Path("memo.html").read_text("utf-8")
    assert "not stated (--batch)" in csdesk(f"{TRAIN} --at-most mail=150").err


def test_an_assumption_is_set_alike_in_training_scoring_and_exporting(csdesk):
    csdesk(f"{TRAIN} --set Postage=4.5")
    trained = score(csdesk)
    csdesk(TRAIN)
    assert not score(csdesk).decision.equals(trained.decision)
    pd.testing.assert_frame_equal(score(csdesk, options="--set postage=450%"), trained)
    csdesk("export m.csmodel --format sql -o q.sql --set postage=4.5")
    engine = sqlite3.connect(":memory:")
    pd.read_csv("new.csv").to_sql("cases", engine)
    assert pd.read_sql(Path("q.sql").read_text("utf-8"), engine).decision.equals(trained.decision)
    engine.close()


def test_a_check_compares_with_the_scored_file(csdesk):
    csdesk(f"{TRAIN} --budget 90 --batch 400")
    rows = score(csdesk)
    check = "export m.csmodel --check new.csv --json -o out --format"
    assert csdesk(f"{check} python").json["check"]["matching"] == 400
    exported = runpy.run_path("out")
    cases = pd.read_csv("new.csv").to_dict("records")
    assert [
        decided["decision"] for decided in exported["decide_batch"](cases)
    ] == rows.decision.tolist()
    assert (rows.decision == "mail").sum() == 30
    alone = [exported["decide"](case)["decision"] for case in cases]
    assert csdesk(f"{check} onnx").json["check"]["matching"] == (rows.decision == alone).sum() < 400
    assert "Train it again" in csdesk(f"{check} onnx --set postage=2").err


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (
            "--volume 1000000 --baseline skip --set postage=2",
            r"earns about [\d.]+M a year \([\d,]+ to [\d.]+M\) more than choosing “skip”",
        ),
        (
            "--threshold 0.45 --baseline mail --set postage=1",
            "The proposed rule loses money: .* against choosing “mail”",
        ),
        ("--baseline skip", "No clear saving against choosing “skip”"),
        ("--today best", "The proposed rule loses money: .* against today's decisions"),
        ("--today best --baseline skip", "warning: These decisions cost .* than today's decisions"),
    ],
)
def test_the_headline_leads_with_the_news(csdesk, write, options, words):
    write(donors().assign(best=donors().status).to_csv(index=False), "past.csv")
    run = csdesk(f"{TRAIN} --ignore best {options}")
    assert re.search(words, run.out + run.err), run.out


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--set stamp=1", "no assumption “stamp”, only “postage”"),
        ("--set postage=cheap", "must be a number"),
        ("--feature gift", "cannot also be a feature"),
        ("--budget -1", "from 0 up"),
        ("--budget nan", "from 0 up"),
        ("--threshold 1.5", "from 0% to 100%"),
        ("--threshold best", "a chance or empirical"),
        ("--baseline phone", "no action “phone”"),
        ("--baseline today", "only if a column holds them"),
        ("--today area --today-as city=mail farm=skip", "holds “town”"),
        ("--today-as a=mail", "needs --today"),
        ("--at-most mail=10% --at-most skip=10%", "no way to decide these cases within"),
    ],
)
def test_bad_input(csdesk, options, cause):
    run = csdesk(f"{TRAIN} {options}")
    assert (run.status, cause in run.err, Path("m.csmodel").exists()) == (2, True, False)
