from itertools import product

import numpy as np
import pytest

from csdesk.engine.costs.rule import UNDECIDED
from csdesk.engine.model.limits import Limit, LimitKind
from csdesk.engine.model.scenario import Scenario
from tests.support import REVIEW, dataset_of, loans, rule_of, run_of

RULE = rule_of(REVIEW)


def decide(limit, chances_of_bad, costs):
    probabilities = np.column_stack([1 - np.array(chances_of_bad), chances_of_bad])
    actions, expected = RULE.choose(probabilities, costs)
    limit = limit.spelled_as(RULE)
    return limit.enforce(RULE, limit.claims(RULE, probabilities, costs)), actions, expected


@pytest.mark.parametrize("seed", range(60))
def test_a_capacity_is_filled_as_brute_force_would_with_ties_everywhere(seed):
    random = np.random.default_rng(seed)
    action, most, cases = random.integers(3), random.integers(5), np.arange(6)
    limit = Limit(LimitKind.CASES, RULE.table.actions[action], most)
    actions, _, expected = decide(
        limit, random.integers(0, 5, 6) / 4, random.integers(0, 3, (6, 3, 2)) * 1.0
    )
    plans = np.array(list(product(range(3), repeat=6)))
    least = expected[cases, plans[(plans == action).sum(axis=1) <= most]].sum(axis=1).min()
    assert (actions == action).sum() <= most
    assert expected[cases, actions].sum() == pytest.approx(least)


def test_a_share_counts_decided_cases_and_ties_go_to_the_earlier():
    costs = np.repeat(RULE.table.evaluate(None), 12, axis=0)
    costs[:2] = np.nan
    actions, *_ = decide(Limit(LimitKind.SHARE, "Review", 0.3), [0.2] * 12, costs)
    assert actions.tolist() == [UNDECIDED] * 2 + [1] * 3 + [0] * 7


def test_a_floor_on_recall_adds_just_enough_of_the_likeliest_cases():
    chances = np.random.default_rng(0).random(200) ** 3
    actions, free, _ = decide(
        Limit(LimitKind.RECALL, "deny", 0.8), chances, RULE.table.evaluate(None)
    )
    denied = chances[actions == 2]
    assert denied.sum() - denied.min() < 0.8 * chances.sum() <= denied.sum()
    assert denied.min() > chances[actions != 2].max()
    assert (actions == free)[actions != 2].all()


@pytest.mark.parametrize(
    ("limit", "allowed"),
    [
        (None, ["review", "deny", "approve"]),
        (Limit(LimitKind.SHARE, "review", 0.1), ["deny", "approve"]),
        (Limit(LimitKind.CASES, "review", 150), ["review", "deny", "approve"]),
        (Limit(LimitKind.RECALL, "deny", 0.5), ["deny"]),
    ],
)
def test_the_saving_is_against_single_actions_that_the_limit_allows(limit, allowed):
    run = run_of(dataset_of(loans()), REVIEW, Scenario(limit=limit))
    spending = run.card.evaluation.spending
    assert [spending.single_action, *spending.other_singles] == allowed
    good = np.mean(run.dataset.test.outcomes == run.dataset.classes.index("good"))
    assert spending.single.cost == pytest.approx(1 if allowed[0] == "review" else 4 * good)
