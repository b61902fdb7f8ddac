from dataclasses import replace

import numpy as np
import pytest

from csdesk.engine.costs.editing import mark_no_cashflow
from csdesk.engine.costs.table import every_error_costs_one
from csdesk.engine.data.split import SplitPlan
from tests.support import BY_AMOUNT, CREDIT, REVIEW, codes, costs_of, dataset_of, loans, review_of

SWAPPED = "cost,good,bad\ngood,5,0\nbad,0,1"
IDLE_REVIEW = REVIEW.replace("review,1,1", "review,3,3")
TRANSPOSED = "cost,approve,deny\ngood,0,1\nbad,5,0"


def finding(code, costs, dataset):
    (found,) = [finding for finding in review_of(costs, dataset).findings if finding.code == code]
    return found


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("cost,good,bad\napprove,-1,5\ndeny,0,0", set()),
        (CREDIT, {"check_baseline"}),
        (REVIEW, {"check_baseline"}),
        (BY_AMOUNT, set()),
        (IDLE_REVIEW, {"never_optimal", "check_baseline"}),
        (CREDIT + "sue,2,6", {"dominated_action", "check_baseline"}),
        (CREDIT + "sue,2,999999999999", {"extreme_cost", "dominated_action", "check_baseline"}),
        (TRANSPOSED, {"transposed", "check_baseline"}),
        (SWAPPED, {"labels_swapped", "wrong_is_cheaper"}),
        (
            "cost,good,bad\ngood,2,5\nbad,1,0",
            {"wrong_is_cheaper", "dominated_action", "always_same_action"},
        ),
        ("cost,good,bad\napprove,-1,2+abs(income)\ndeny,0,0", {"unknown_costs"}),
        ("cost,good,bad\ngood,0,5\nbad,1,0", set()),
        ("cost,good,bad\napprove,0,amount\ndeny,400,400\n", set()),  # some amounts are below 400
        ("cost,good,bad\napprove,0,amount\ndeny,4500,4500\n", {"always_same_action"}),
        (every_error_costs_one(("bad", "good")), set()),
    ],
)
def test_warnings_leave_the_table_usable(dataset, table, expected):
    review = review_of(table, dataset)
    assert set(codes(review.findings)) == expected
    assert review.rule


@pytest.mark.parametrize(
    ("code", "table", "repaired"),
    [
        ("transposed", TRANSPOSED, CREDIT),
        ("labels_swapped", SWAPPED, SWAPPED.replace("cost", "benefit")),
        ("dominated_action", CREDIT + "sue,2,6", CREDIT),
        ("never_optimal", IDLE_REVIEW, REVIEW.replace("review,1,1\n", "")),
    ],
)
def test_a_fix_repairs_the_table(dataset, code, table, repaired):
    found = finding(code, table, dataset)
    assert found.cells
    assert found.fixes[0].apply(costs_of(table)) == costs_of(repaired)
    assert code not in codes(review_of(repaired, dataset).findings)


def test_a_transposed_table_is_read_by_its_names(dataset):
    assert review_of(TRANSPOSED, dataset).rule == review_of(CREDIT, dataset).rule


def test_german_credit_fails_elkans_two_scenario_check(dataset):
    asked = finding("check_baseline", CREDIT, dataset)
    table = asked.fixes[1].apply(costs_of(CREDIT))
    found = finding("mixed_baselines", table, dataset)
    assert set(found.cells) == {("deny", "good"), ("deny", "bad")}
    assert "total cost of 6, against 0 for 4 cases of “approve”" in found.message
    assert "totals are 4 and -4: a difference of 8" in found.message

    repaired = review_of(found.fixes[0].apply(table), dataset)
    assert found.fixes[0].apply(table).cells == (("-1", "5"), ("0", "0"))
    assert repaired.findings == ()
    assert repaired.implied.bands[1].start == pytest.approx(1 / 6)


def test_the_two_scenarios_are_chosen_to_disagree():
    # For the cheapest cell, both accountings would give the same difference.
    table = mark_no_cashflow(costs_of("cost,a,b,c\ngo,5,-9,1\nstay,0,1,2"), "stay")
    message = finding("mixed_baselines", table, None).message
    assert "total cost of 0, against 6 for 6 cases of “go” that turn out “c”" in message
    assert "totals are -6 and -6" in message


def test_formulas_are_checked_row_by_row(dataset):
    amounts = loans().amount
    table = "cost,good,bad\napprove,0,amount\nreview,2400,2400\ndeny,amount,0"
    # Reviewing pays only if it costs less than half the amount.
    for code, failing in [
        ("dominated_action", amounts <= 2400),
        ("never_optimal", amounts.between(2401, 4800)),
    ]:
        found, first = finding(code, table, dataset), failing.idxmax()
        scope = (
            f"In {failing.sum()} of 600 rows, such as row {first + 1} (amount {amounts[first]:,})"
        )
        assert found.message.startswith(scope)
        assert not found.fixes


def test_rows_without_costs_are_counted_by_cause(dataset):
    frame = loans()
    found = finding("unknown_costs", "cost,good,bad\na,0,income\nb,1/branch,0", dataset)
    assert f"“income” is missing in {frame.income.isna().sum()}," in found.message
    assert f"result in {((frame.branch == 0) & frame.income.notna()).sum()}." in found.message
    assert set(found.cells) == {("a", "bad"), ("b", "good")}


@pytest.mark.parametrize(
    ("table", "code", "cause"),
    [
        ("cost,yes,no\na,0,5\nb,1,0", "outcomes_not_classes", "“bad” and “good”"),
        (CREDIT.replace("5", "amout"), "bad_formula", "Did you mean “amount”"),
        (CREDIT.replace("5", "job"), "bad_formula", "does not hold numbers"),
        (CREDIT.replace("5", "status"), "bad_formula", "is the outcome"),
        (CREDIT.replace("5", "1/0"), "bad_formula", "divide by zero"),
        (CREDIT.replace("5", "amount/0"), "unknown_costs", "any training row"),
    ],
)
def test_errors_leave_no_rule(dataset, table, code, cause):
    review = review_of(table, dataset)
    assert codes(review.findings) == [code]
    assert cause in review.findings[0].message
    assert review.rule is None


BY_LOSS = "cost,good,bad\napprove,0,2*loss\ndeny,1,0"
GIVEAWAYS = {
    "blank": lambda rows, bad: rows.amount.where(bad),
    "zero": lambda rows, bad: rows.amount.where(bad, 0),
    "a code": lambda rows, bad: rows.amount.where(bad, -999),
    "blank or zero": lambda rows, bad: rows.amount.where(bad, 0).mask(~bad & (rows.branch > 20)),
    "not always recorded": lambda rows, bad: rows.amount.where(bad & (rows.branch > 10), 0),
    "with a slip": lambda rows, bad: rows.amount.where(bad | (rows.index < 2)),
    "two ranges": lambda rows, bad: rows.amount + 5000 * bad,
}
HONEST = {
    "informative": lambda rows, bad: rows.amount + 3000 * bad,
    "mostly zero": lambda rows, bad: rows.amount.where(rows.branch == 1, 0),
    "constant": lambda rows, bad: 7,
    "blank at random": lambda rows, bad: rows.amount.where(rows.branch > 15),
}


def with_loss(make):
    frame = loans()
    return frame.assign(loss=make(frame, frame.status == "bad"))


@pytest.mark.parametrize("make", GIVEAWAYS.values(), ids=GIVEAWAYS)
def test_a_column_that_gives_away_the_outcome_is_an_error(make):
    frame = with_loss(make)
    dataset = dataset_of(frame)
    review = review_of(BY_LOSS, dataset)
    (found,) = review.findings
    assert (found.code, found.cells, review.rule) == (
        "gives_away_outcome",
        (("approve", "bad"),),
        None,
    )

    repaired = found.fixes[0].apply(costs_of(BY_LOSS))
    assert repaired.cells[0] == ("0", "2*expected(loss)")
    assert review_of(repaired, dataset).rule
    assert "loss" not in dataset.feature_columns
    assert codes(review_of(BY_LOSS, dataset_of(frame, ignored="loss")).findings) == [found.code]


@pytest.mark.parametrize("make", HONEST.values(), ids=HONEST)
def test_an_honest_column_is_no_error(make):
    assert review_of(BY_LOSS, dataset_of(with_loss(make))).rule


def test_a_giveaway_among_many_classes():
    frame = loans().assign(fee=lambda rows: np.where(rows.job == "pilot", rows.amount, np.nan))
    table = every_error_costs_one(("clerk", "farmer", "nurse", "pilot"))
    table = replace(table, cells=(("0", "1", "1", "fee"), *table.cells[1:]))
    review = review_of(table, dataset_of(frame, "job", SplitPlan(test_share=0)))
    assert "blank in 100% of the rows that are “clerk”, “farmer” and “nurse”" in (
        review.findings[0].message
    )


def test_a_cost_too_large_for_the_arithmetic_is_refused():
    (finding,) = review_of("cost,good,bad\napprove,0,1e200\ndeny,1,0").findings
    assert "too large" in finding.message
