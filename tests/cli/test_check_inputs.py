"""What a check does not take on trust: its columns, its join, its rows and its rivals."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.support import CREDIT

TRAIN = "train past.csv --target status --costs costs.csv --trees 10 -o m.csmodel"
CHECK = "evaluate m.csmodel new.csv"
JOINED = f"{CHECK} --outcomes outcomes.csv"


def applications(rows, seed):
    random = np.random.default_rng(seed)
    income = random.normal(50, 12, rows).round(2)
    is_bad = random.random(rows) < 1 / (1 + np.exp(1.2 + (income - 50) / 8))

    def days(first, span):
        return np.datetime64(first) + random.integers(0, span, rows)

    return pd.DataFrame(
        {
            "loan_id": [f"L{seed}-{number}" for number in range(rows)],
            "income": income,
            "verified": (random.random(rows) < 0.94).astype(int),
            "branch": [f"B{number}" for number in random.integers(0, 120, rows)],
            "applied": days("2025-01-01", 181),
            "joined": days("2012-01-01", 3000),
            "status": np.where(is_bad, "bad", "good"),
        }
    )


@pytest.fixture
def newer(csdesk, write):
    write(CREDIT, "costs.csv")
    applications(2400, 0).to_csv("past.csv", index=False)
    assert csdesk(TRAIN).status == 0
    frame = applications(1500, 1)
    frame.to_csv("new.csv", index=False)
    return frame


def apart(frame, outcomes, **options):
    frame.drop(columns="status").to_csv("new.csv", index=False, **options)
    outcomes.to_csv("outcomes.csv", index=False, **options)


def test_each_kind_of_shift_is_seen_and_no_other(csdesk, newer):
    most = np.arange(len(newer)) % 10 < 7
    for column, value in [("", 0), ("verified", 0), ("branch", "B7"), ("joined", pd.NaT)]:
        changed = newer.assign(**{column: newer[column].mask(most, value)}) if column else newer
        changed.to_csv("new.csv", index=False)
        shifts = csdesk(f"{CHECK} --json").json["shift"]
        assert "".join(shift["column"] for shift in shifts if shift["is_marked"]) == column


def test_training_rows_are_refused_in_a_check_and_named_in_scoring(csdesk, newer):
    pd.concat([pd.read_csv("past.csv").head(800), pd.read_csv("new.csv")]).to_csv(
        "both.csv", index=False
    )
    for file in ("past.csv", "both.csv"):
        run = csdesk(f"evaluate m.csmodel {file}")
        assert (run.status, "was trained on" in run.err) == (2, True)
        assert "was trained on" in csdesk(f"score m.csmodel {file} -o out.csv").err
    assert "trained on" not in csdesk("score m.csmodel new.csv -o out.csv").err
    csdesk(TRAIN.replace("past", "new").replace("m.csmodel", "rival.csmodel"))
    assert "“rival.csmodel” was trained on" in csdesk(f"{CHECK} --against rival.csmodel").err


@pytest.mark.parametrize("columns", [3, 6, 9, 14])
def test_new_cases_that_happen_to_equal_training_rows_are_checked(csdesk, columns):
    for seed, name in enumerate(("past.csv", "new.csv")):
        random = np.random.default_rng(seed)
        frame = pd.DataFrame(random.integers(0, 3, (2000, columns))).add_prefix("answer ")
        is_bad = random.random(2000) < 0.1 + 0.2 * frame["answer 0"]
        frame.assign(status=np.where(is_bad, "bad", "good")).to_csv(name, index=False)
    assert csdesk("train past.csv --target status --trees 5 -o m.csmodel").status == 0
    assert csdesk(CHECK).status == 0


@pytest.mark.parametrize(
    ("name", "key"), [("Loan ID", ""), ("ref", ""), ("ref", "--key loan_id=ref")]
)
def test_outcomes_join_under_another_name_and_never_by_row_numbers(csdesk, newer, name, key):
    whole = csdesk(f"{CHECK} --json").json["result"]
    outcomes = newer[["loan_id", "status"]].rename(columns={"loan_id": name})
    newer.drop(columns="status").to_csv("new.csv")
    outcomes.sample(frac=1, random_state=0, ignore_index=True).to_csv("outcomes.csv")
    assert csdesk(f"{JOINED} {key} --json").json["result"] == whole
    outcomes[["status"]].to_csv("outcomes.csv")
    assert "Row numbers do not count" in csdesk(JOINED).err


@pytest.mark.parametrize("columns", [["loan_id", "status"], ["loan_id"]])
def test_a_file_may_list_only_the_bad_cases(csdesk, newer, columns):
    whole = csdesk(f"{CHECK} --json").json["result"]
    apart(newer, newer.loc[newer.status == "bad", columns])
    assert "--unlisted" in csdesk(JOINED).err
    assert csdesk(f"{JOINED} --unlisted good --json").json["result"] == whole


def test_unripe_months_are_left_out_and_months_go_by_the_cases_own_date(csdesk, newer):
    is_bad = newer.status == "bad"
    known = newer.assign(written_off=(newer.applied + pd.Timedelta(days=400)).where(is_bad))
    is_ripe = newer.applied < "2025-05-01"
    apart(newer, known.loc[is_ripe | is_bad, ["loan_id", "status", "written_off"]])
    facts = csdesk(f"{JOINED} --json").json
    assert (facts["verdict"], facts["result"]["rows"]) == ("keep", is_ripe.sum())
    assert [month["month"] for month in facts["months"]] == [f"2025-0{n}" for n in range(1, 5)]
    assert csdesk(f"{JOINED} --all-complete --json").json["result"]["rows"] > is_ripe.sum()


@pytest.mark.parametrize("code", [9999, 999, 0, -1])
def test_a_bureaus_special_code_counts_as_a_blank_would(csdesk, newer, code):
    is_unknown = np.random.default_rng(0).random(len(newer)) < np.where(
        newer.status == "bad", 0.5, 0.1
    )
    score = (400 + 4 * newer.income).round()
    results = []
    for filler in (np.nan, code):
        newer.assign(bureau=score.mask(is_unknown, filler)).to_csv("new.csv", index=False)
        results.append(csdesk(f"{CHECK} --against-score bureau --json").json["against"])
    assert results[0] == results[1]


def test_a_surge_is_no_sample_and_a_likely_sample_is_asked_about(csdesk, newer):
    csdesk(f"{TRAIN} --base-rate bad=0.05")
    facts = csdesk(f"{CHECK} --json").json
    assert (facts["verdict"], facts["result"]) == (None, None)
    assert "--sample" in facts["findings"][-1]["message"]
    observed = (newer.status == "bad").mean()
    for told, rate, verdict in [("yes", 0.05, "keep"), ("no", observed, "recalibrate")]:
        facts = csdesk(f"{CHECK} --sample {told} --json").json
        assert (facts["chances"][0]["observed"], facts["verdict"]) == (pytest.approx(rate), verdict)
    newer[(newer.status == "good") | (newer.index % 2 == 0)].to_csv("new.csv", index=False)
    assert csdesk(f"{CHECK} --json").json["verdict"] == "recalibrate"


def test_a_file_gets_a_limit_once_unless_it_holds_several_batches(csdesk, newer):
    csdesk(f"{TRAIN} --at-most deny=50 --batch 500 --baseline approve")
    for options, denied in [("", 50), ("--batches 3", 150)]:
        facts = csdesk(f"{CHECK} {options} --json").json
        assert facts["result"]["policies"][0]["action_shares"]["deny"] == pytest.approx(
            denied / 1500
        )
        assert (facts["promised"] is None) == (not options)


def test_a_worse_model_is_not_saved(csdesk, write):
    write(CREDIT, "costs.csv")
    for seed, (name, rows) in enumerate([("past.csv", 3000), ("new.csv", 150)]):
        random = np.random.default_rng(seed)
        frame = pd.DataFrame(random.normal(size=(rows, 6)).round(3), columns=list("abcdef"))
        is_bad = random.random(rows) < 1 / (1 + np.exp(1.5 - 4 * frame.a * frame.b))
        frame.assign(status=np.where(is_bad, "bad", "good")).to_csv(name, index=False)
    csdesk(TRAIN)
    run = csdesk(f"{CHECK} --retrain new.csmodel")
    assert (run.status, "than the old one" in run.err) == (2, True)
    assert not Path("new.csmodel").exists()


def test_a_rival_must_predict_the_same_outcomes(csdesk, newer):
    csdesk("train past.csv --target verified --ignore status --trees 5 --prune none -o other")
    run = csdesk(f"{CHECK} --against other")
    assert (run.status, "but this model predicts" in run.err) == (2, True)
