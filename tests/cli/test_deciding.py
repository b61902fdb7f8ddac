import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.model_selection import train_test_split

from csdesk.engine.data.tables import pieces
from tests.support import CREDIT, REVIEW, loans

DATA = "loans.csv --target status --trees 10 --prune global --costs costs.csv"
TRAIN = f"train {DATA} -o m.csmodel"


@pytest.fixture(autouse=True)
def _files(write, loans_file):
    write(CREDIT, "costs.csv")


def scored(csdesk):
    assert csdesk("score m.csmodel loans.csv -o out.csv").status == 0
    return pd.read_csv("out.csv")


def test_a_base_rate_adjusts_the_scores_and_reweights_the_test_rows(csdesk):
    csdesk(TRAIN)
    p = scored(csdesk).p_bad
    facts, rows = csdesk(f"{TRAIN} --base-rate bad=5% --json").json["test"], scored(csdesk)
    train, test = train_test_split(rows, stratify=rows.status, random_state=0)
    b, real = (train.status == "bad").mean(), 0.05
    assert rows.p_bad.to_numpy() == pytest.approx(
        real * (p - p * b) / (b - p * b + real * p - b * real)
    )
    approved = (test.decision == "approve").groupby(test.status).mean()
    assert facts["cost"] == pytest.approx(
        real * 5 * approved["bad"] + (1 - real) * (1 - approved["good"])
    )


def test_a_limit_spans_a_file_that_is_read_in_pieces(csdesk, write, monkeypatch):
    write(REVIEW, "costs.csv")
    facts = csdesk(f"{TRAIN} --at-most review=20 --json").json["test"]
    assert facts["cost"] > facts["cost_without_limit"]
    whole = scored(csdesk)
    monkeypatch.setattr(pieces, "PIECE_BYTES", 3000)
    pd.testing.assert_frame_equal(scored(csdesk), whole)
    gains = whole[["cost_approve", "cost_deny"]].min(axis=1) - whole.cost_review
    assert set(whole.index[whole.decision == "review"]) == set(gains.nlargest(20).index)
    assert (whole["flags"] == "changed by the limit").sum() == (gains > 0).sum() - 20


def test_todays_decisions_and_cross_validation(csdesk, write):
    write(loans().assign(now="Approve").to_csv(index=False), "loans.csv")
    facts = csdesk(f"{TRAIN} --today now --cross-validate --json").json
    approving = 5 * (loans().status == "bad").mean()
    assert facts["test"]["saved_against_today"] == pytest.approx(
        approving - facts["test"]["cost"], abs=0.02
    )
    once, repeated = (np.ptp(facts[key]["saved_interval"]) for key in ("test", "cross_validation"))
    assert (facts["cross_validation"]["rows"], repeated < once) == (600, True)


def test_workbooks_and_parquet_hold_what_csv_does_and_text_stays_text(csdesk, write):
    csdesk(TRAIN)
    write(
        loans(5).assign(note=["=1+1", "007", "<b>x", "-3.5", "http://a"]).to_csv(index=False),
        "loans.csv",
    )
    for name in ("out.xlsx", "out.parquet"):
        assert csdesk(f"score m.csmodel loans.csv -o {name}").status == 0
    sheet, parquet = openpyxl.load_workbook("out.xlsx").active, pd.read_parquet("out.parquet")
    assert [(cell.value, cell.data_type) for cell in sheet["H"][1:]] == [
        ("=1+1", "s"),
        ("007", "s"),
        ("<b>x", "s"),
        ("-3.5", "s"),  # among codes, it is one too
        ("http://a", "s"),
    ]
    assert parquet.note[0] == "=1+1"
    for frame in (parquet, pd.read_excel("out.xlsx", engine="openpyxl")):
        assert frame.p_bad.to_numpy() == pytest.approx(scored(csdesk).p_bad)


def test_a_shift_is_pointed_out_and_chance_is_not(csdesk, write):
    csdesk(TRAIN)
    for rows in (3, 40, 400):
        write(loans(rows, seed=rows).to_csv(index=False), "new.csv")
        assert "differ" not in csdesk("score m.csmodel new.csv -o out.csv").err
    write(loans(400).eval("income = income * 12").to_csv(index=False), "new.csv")
    assert "training rows in “income”, so" in csdesk("score m.csmodel new.csv -o out.csv").err


def test_comparing_strategies_and_saving_the_rebalanced_rows(csdesk):
    facts = csdesk(f"compare {DATA} --stratify job -o rows.csv --json").json
    assert len(facts["entries"]) == 3 + 3 * 7
    assert all(
        group["interval"][0] <= group["saved"] <= group["interval"][1] for group in facts["entries"]
    )
    rows = pd.read_csv("rows.csv")
    assert (len(rows), *rows.groupby("status").weight.mean()) == pytest.approx((450, 1, 0.2))
    assert "| Oversampled" in csdesk(f"compare {DATA}").out


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"{TRAIN} --base-rate bad=2", "between 0 and 1"),
        (f"{TRAIN} --base-rate bad=0.5 good=0.6", "add up to 110%"),
        (f"{TRAIN} --base-rate ugly=0.1", "no class “ugly”"),
        (f"{TRAIN} --at-most wait=3", "no action “wait”"),
        (f"{TRAIN} --at-most deny=2.5", "whole number"),
        (f"{TRAIN} --recall deny=nan", "from 0% to 100%"),
        (f"{TRAIN} --today job", "holds “clerk”"),
        (f"compare {DATA} --p0 1", "between 0 and 1"),
        (f"compare {DATA} --test-share 0", "needs test rows"),
        (f"compare {DATA} --by stratified -o rows.csv", "needs a column"),
        (f"compare {DATA} -o rows.ods", "not .ods"),
    ],
)
def test_bad_input(csdesk, tmp_path, line, cause):
    run = csdesk(line)
    assert (run.status, cause in run.err, len(list(tmp_path.iterdir()))) == (2, True, 2)


def test_a_limit_of_100_percent_is_a_share_and_not_one_case(csdesk):
    assert "At most 100% of the cases get" in csdesk(f"{TRAIN} --at-most deny=100%").out
    assert "At most 1 case gets" in csdesk(f"{TRAIN} --at-most deny=1").out


def test_long_actions_that_start_alike_are_counted_apart(csdesk, write):
    write(CREDIT.replace("approve", "x" * 70 + "a").replace("deny", "x" * 70 + "b"), "costs.csv")
    csdesk(TRAIN)
    assert "Wrote 600 rows" in csdesk("score m.csmodel loans.csv -o out.csv").out
