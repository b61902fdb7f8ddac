"""The worked values of Elkan's first section, through the command line."""

from pathlib import Path

import pytest

from tests.support import CREDIT, FRAUD, REVIEW, loans

WITH_DATA = "--data loans.csv --target status"


@pytest.fixture
def check(csdesk, write, loans_file):
    def run(table, options=""):
        write(table, "costs.csv")
        return csdesk(f"costs costs.csv --json {options}")

    return run


def messages(run):
    return {finding["code"]: finding["message"] for finding in run.json["findings"]}


@pytest.mark.parametrize("options", ["", WITH_DATA])
def test_german_credit(check, options):
    facts = check(CREDIT, options).json
    assert (facts["actions"], facts["outcomes"]) == (["approve", "deny"], ["good", "bad"])
    assert facts["threshold"] == pytest.approx(1 / 6)
    assert facts["normal_form"] == {"c01": 5, "c11": 0}
    assert check(CREDIT, f"{options} --positive good").json["threshold"] == pytest.approx(5 / 6)


@pytest.mark.parametrize(("amount", "threshold"), [(0, 0.5), (100, 0.154930), (1000, 0.037736)])
def test_fraud_at_one_amount(check, amount, threshold):
    run = check(FRAUD.replace("amount", str(amount)), "--positive fraud")
    assert run.json["threshold"] == pytest.approx(threshold, abs=1e-6)


def test_fraud_over_the_amounts_of_a_table(check, write):
    write("amount,is\n100,fraud\n1000,legitimate\n100,legitimate\n", "payments.csv")
    facts = check(FRAUD, "--data payments.csv --target is").json
    assert facts["threshold"] is None
    assert facts["threshold_range"] == pytest.approx([0.037736, 0.154930], abs=1e-6)


def test_three_actions(check):
    assert check(REVIEW).json["switch_points"] == pytest.approx([0.1, 0.75])
    idle = check(REVIEW.replace("review,1,1", "review,3,3"))
    assert idle.json["switch_points"] == pytest.approx([2 / 7])
    assert set(messages(idle)) == {"never_optimal", "check_baseline"}


def test_mixed_baselines_and_their_repair(check):
    message = messages(check(CREDIT, "--no-cashflow deny"))["mixed_baselines"]
    assert "cost of 6, against 0" in message
    assert "4 and -4: a difference of 8" in message
    repaired = check(CREDIT, "--no-cashflow deny --fix mixed_baselines -o fixed.csv").json
    assert (repaired["threshold"], repaired["findings"]) == (pytest.approx(1 / 6), [])
    assert (
        Path("fixed.csv").read_text() == "cost,good,bad,no cashflow\napprove,-1,5,\ndeny,0,0,yes\n"
    )


@pytest.mark.parametrize(
    ("table", "code"),
    [
        (CREDIT, "check_baseline"),
        (CREDIT + "right action,deny,deny", "wrong_is_cheaper"),
        (CREDIT + "right action,deny,approve", "labels_swapped"),
        (CREDIT + "sue,2,6", "dominated_action"),
        (CREDIT + "ignore,-1,-1", "always_same_action"),
        ("cost,approve,deny\ngood,0,1\nbad,5,0", "transposed"),
    ],
)
def test_no_warning_blocks_training(check, csdesk, table, code):
    assert code in messages(check(table, WITH_DATA))
    trained = csdesk("train loans.csv --target status --costs costs.csv --trees 3 -o m --json")
    assert trained.status == 0
    assert (code in messages(trained)) == (code != "check_baseline")


def test_a_column_that_gives_away_the_outcome_blocks_training(check, csdesk, write):
    frame = loans().assign(loss=lambda rows: rows.amount.where(rows.status == "bad"))
    write(frame.to_csv(index=False), "loans.csv")
    checked = check(CREDIT.replace("5", "loss"), WITH_DATA)
    assert (checked.status, checked.json["findings"][0]["severity"]) == (2, "error")
    trained = csdesk("train loans.csv --target status --costs costs.csv --ignore loss -o m")
    assert trained.status == 2
    assert "“loss” gives away the outcome" in trained.err
    fixed = check(CREDIT.replace("5", "loss"), f"{WITH_DATA} --fix gives_away_outcome").json
    assert fixed["cells"][0][1] == "expected(loss)"


def test_a_fix_that_does_not_apply_is_refused(check):
    run = check(CREDIT, "--fix check_baseline -o fixed.csv")
    assert (run.status, Path("fixed.csv").exists()) == (2, False)


def test_a_weka_file_is_not_guessed_at(csdesk, write):
    write("2 2\n0 1\n5 0\n", "credit.cost")
    assert "Weka cost file" in csdesk("costs credit.cost").err


def test_text_is_not_saved_under_the_name_of_a_workbook(check):
    run = check(CREDIT, "-o fixed.xlsx")
    assert run.status == 2
    assert "saved as CSV" in run.err
    assert not Path("fixed.xlsx").exists()
