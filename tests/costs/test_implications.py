import numpy as np
import pytest

from csdesk.engine.costs.sentences import describe_cell, describe_win
from tests.support import CREDIT, FRAUD, costs_of, dataset_of, loans, review_of


@pytest.fixture(scope="module")
def payments():
    frame = loans().replace({"status": {"bad": "fraud", "good": "legitimate"}})
    return dataset_of(frame)


@pytest.mark.parametrize(
    "table", [CREDIT, "benefit,bad,good\ndeny,7,4\napprove,-8,7"], ids=["as published", "disguised"]
)
def test_the_normal_form_of_german_credit(dataset, table):
    form = review_of(table, dataset).implied.normal_form
    assert (form.actions, form.c01, form.c11) == (("approve", "deny"), 5, 0)


def test_the_switch_is_drawn_against_the_amount(payments):
    implied = review_of(FRAUD, payments).implied
    amounts = implied.curves.values
    np.testing.assert_array_equal(amounts, np.unique(loans().amount))
    elkans = (20 + 0.02 * amounts) / (40 + 1.02 * amounts)
    np.testing.assert_allclose(implied.curves.switches["refuse"], elkans, atol=1e-8)
    assert implied.threshold_range == pytest.approx((elkans.min(), elkans.max()))


def test_with_several_columns_there_is_only_a_distribution(dataset):
    implied = review_of("cost,good,bad\napprove,0,amount\ndeny,20*branch+1,0", dataset).implied
    frame, histogram = loans(), implied.histogram
    switches = (20 * frame.branch + 1) / (20 * frame.branch + 1 + frame.amount)
    assert implied.curves is None
    expected = np.histogram(switches, histogram.edges + np.linspace(0, 1e-6, 41))[0] / 600
    np.testing.assert_allclose(histogram.shares["deny"], expected)


def test_when_each_of_several_actions_wins():
    table = "cost,a,b,c\nA,0,4,4\nB,4,0,4\nC,4,4,0\nask,2,2,2\nsell,3,3,3"
    wins = review_of(table).implied.wins
    assert [describe_win(wins[action], ("a", "b", "c")) for action in ("A", "ask", "sell")] == [
        "At the latest when “a” reaches 50%",
        "Only in doubt, as at 33.3% “a”, 33.3% “b”, 33.3% “c”",
        "Never",
    ]


@pytest.mark.parametrize(
    ("row", "column", "ending"),
    [
        (0, 0, "“refuse” when “status” turns out “fraud” gains 20."),
        (0, 1, "“refuse” when “status” turns out “legitimate” costs 20."),
        (1, 0, f"costs amount: {loans().amount.median():,.0f} in a typical case."),
    ],
)
def test_a_cell_is_read_back(payments, row, column, ending):
    implied = review_of(FRAUD, payments).implied
    assert describe_cell(costs_of(FRAUD), row, column, "status", implied).endswith(ending)
