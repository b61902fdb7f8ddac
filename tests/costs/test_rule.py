import numpy as np
import pytest

from csdesk.engine.costs.rule import UNDECIDED
from csdesk.engine.costs.thresholds import break_even
from tests.support import CREDIT, FRAUD, REVIEW, costs_of, dataset_of, loans, review_of, rule_of


def decide(rule, probabilities, numbers=None):
    actions, _ = rule.choose(np.array(probabilities), rule.table.evaluate(numbers))
    return [None if action == UNDECIDED else rule.table.actions[action] for action in actions]


@pytest.mark.parametrize(
    ("table", "bands"),
    [
        (CREDIT, {"approve": 0, "deny": 1 / 6}),
        (REVIEW, {"approve": 0, "review": 0.1, "deny": 0.75}),
        (REVIEW.replace("review,1,1", "review,3,3"), {"approve": 0, "deny": 2 / 7}),
    ],
)
def test_worked_switch_points(table, bands):
    review = review_of(table, None, "bad")
    assert {band.action: band.start for band in review.implied.bands} == pytest.approx(bands)


def test_elkans_fraud_threshold_falls_with_the_amount():
    costs = costs_of(FRAUD).evaluate(lambda _: np.array([0.0, 100.0, 1000.0]))
    assert break_even(costs, positive=0) == pytest.approx([0.5, 0.154930, 0.037736], abs=1e-6)


@pytest.mark.parametrize("table", [CREDIT, "cost,bad,good\ndeny,0,1\napprove,5,0"])
def test_a_tie_goes_to_the_right_action_of_the_rarer_class(table):
    rule = rule_of(table, dataset_of(loans()))
    assert rule.table.outcomes == ("bad", "good")
    assert decide(rule, [[1 / 6, 5 / 6], [0.1666, 0.8334]]) == ["deny", "approve"]


def test_a_row_whose_cost_is_unknown_is_undecided():
    amounts = np.array([1000.0, np.nan, 1.0])
    assert decide(rule_of(FRAUD), [[0.1, 0.9]] * 3, lambda _: amounts) == [
        "refuse",
        None,
        "approve",
    ]
