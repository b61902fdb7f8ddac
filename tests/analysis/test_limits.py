from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.optimize import LinearConstraint, milp
from scipy.sparse import eye, kron

from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.rule import UNDECIDED, tie_margins
from csdesk.engine.model.limits import Limit, LimitKind
from csdesk.engine.model.policy import CaseCosts, Policy
from csdesk.engine.model.scenario import Scenario
from tests.support import (
    BY_AMOUNT,
    CAMPAIGN,
    REVIEW,
    codes,
    cost_file,
    costs_of,
    dataset_of,
    donors,
    loans,
    rule_of,
    run_of,
    table_of,
)

RULE = rule_of(replace(costs_of(REVIEW), spend=("0", "1", "2")))


def decide(limits, chances_of_bad, costs, spend=None):
    """The actions with and without the limits, the expected costs, and the whole choice."""
    probabilities = np.column_stack([1 - np.array(chances_of_bad), chances_of_bad])
    actions, expected = RULE.choose(probabilities, costs)
    margins = np.broadcast_to(tie_margins(costs), len(actions))
    spend = np.empty((len(actions), 0)) if spend is None else spend
    policy = Policy(RULE, limits=tuple(limit.resolved_for(RULE) for limit in limits))
    choice = policy.choose(
        CaseCosts(
            actions,
            expected,
            margins,
            probabilities,
            spend,
            np.zeros(len(actions)),
            np.ones(len(actions)),
        )
    )
    return choice.actions, actions, expected, choice


@pytest.mark.parametrize("seed", range(60))
def test_a_capacity_is_filled_as_brute_force_would_with_ties_everywhere(seed):
    random = np.random.default_rng(seed)
    action, most, cases = random.integers(3), random.integers(5), np.arange(6)
    limit = Limit(LimitKind.CASES, RULE.table.actions[action], most)
    actions, _, expected, _ = decide(
        [limit], random.integers(0, 5, 6) / 4, random.integers(0, 3, (6, 3, 2)) * 1.0
    )
    plans = np.array(list(product(range(3), repeat=6)))
    least = expected[cases, plans[(plans == action).sum(axis=1) <= most]].sum(axis=1).min()
    assert (actions == action).sum() <= most
    assert expected[cases, actions].sum() == pytest.approx(least)


def test_a_share_counts_decided_cases_and_ties_go_to_the_earlier():
    costs = np.repeat(RULE.table.evaluate(None), 12, axis=0)
    costs[:2] = np.nan
    actions, *_ = decide([Limit(LimitKind.SHARE, "Review", 0.3)], [0.2] * 12, costs)
    assert actions.tolist() == [UNDECIDED] * 2 + [1] * 3 + [0] * 7


def test_a_floor_on_recall_adds_just_enough_of_the_likeliest_cases():
    chances = np.random.default_rng(0).random(200) ** 3
    actions, free, *_ = decide(
        [Limit(LimitKind.RECALL, "deny", 0.8)], chances, RULE.table.evaluate(None)
    )
    denied = chances[actions == 2]
    assert denied.sum() - denied.min() < 0.8 * chances.sum() <= denied.sum()
    assert denied.min() > chances[actions != 2].max()
    assert (actions == free)[actions != 2].all()


def random_batch(seed, cases):
    """Approving uses nothing. Every third batch has constant costs and few chances, so many tie."""
    random = np.random.default_rng(seed)
    chances, size = random.random(cases), random.lognormal(0, 0.7, (cases, 1, 1))
    spend = random.uniform(0.5, 3, (cases, 3)) * [0, 1, 2]
    if seed % 3 == 0:
        chances, size = chances.round(1), np.ones((1, 1, 1))
    costs = RULE.table.evaluate(None) * size
    limits = [
        Limit(LimitKind.CASES, "review", int(random.integers(cases // 2))),
        Limit(LimitKind.SHARE, "deny", random.uniform(0.2, 0.4)),
        Limit(LimitKind.BUDGET, "", random.uniform(0.9, 1.5) * cases),
        Limit(LimitKind.RECALL, "deny", 0.25),
    ]
    return limits, chances, costs, spend


def as_constraints(limits, chances, spend):
    """Each limit's use by case and action, and its room."""
    for limit in limits:
        if limit.kind is LimitKind.BUDGET:
            yield spend, limit.amount
            continue
        use = np.zeros_like(spend)
        use[:, RULE.table.actions.index(limit.action)] = 1
        if limit.kind is LimitKind.RECALL:
            yield -use * chances[:, None], -limit.amount * chances.sum()
        else:
            yield use, limit.amount * (len(use) if limit.kind is LimitKind.SHARE else 1)


def solve_exactly(expected, constraints, is_whole=True):
    one_each = LinearConstraint(kron(eye(len(expected)), np.ones(3)), 1, 1)
    rooms = [LinearConstraint(use.ravel(), ub=room) for use, room in constraints]
    return milp(expected.ravel(), constraints=[one_each, *rooms], integrality=int(is_whole)).fun


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("chosen", [(0, 1), (2,), (0, 2), (0, 1, 2), (0, 1, 2, 3)])
def test_limits_are_never_exceeded_and_agree_with_an_integer_program(seed, chosen):
    limits, chances, costs, spend = random_batch(seed, 40)
    limits, cases = [limits[at] for at in chosen], np.arange(40)
    actions, _, expected, choice = decide(limits, chances, costs, spend)
    constraints = list(as_constraints(limits, chances, spend))
    assert choice.keeps_limits
    assert all(use[cases, actions].sum() <= room + 1e-6 for use, room in constraints)

    best = solve_exactly(expected, constraints)
    gap = expected[cases, actions].sum() - best
    assert gap <= (1e-6 if chosen == (0, 1) else np.ptp(expected, axis=1).max())
    if len(chosen) > 1:
        assert gap <= 0.01 * (expected[:, 0].sum() - best)


@pytest.mark.parametrize("seed", [0, 1])
def test_a_large_batch_comes_within_one_case_of_the_linear_bound(seed):
    limits, chances, costs, spend = random_batch(seed, 3000)
    actions, _, expected, _ = decide(limits[:3], chances, costs, spend)
    constraints, cases = list(as_constraints(limits[:3], chances, spend)), np.arange(3000)
    assert all(use[cases, actions].sum() <= room + 1e-6 for use, room in constraints)
    bound = solve_exactly(expected, constraints, is_whole=False)
    assert expected[cases, actions].sum() - bound < np.ptp(expected, axis=1).max()


def test_a_price_is_what_one_more_case_saves():
    _, chances, costs, spend = random_batch(1, 500)

    def least(reviews):
        limits = [Limit(LimitKind.CASES, "review", reviews), Limit(LimitKind.CASES, "deny", 90)]
        actions, _, expected, choice = decide(limits, chances, costs, spend)
        return expected[np.arange(500), actions].sum(), choice.prices[0]

    (fewer, _), (now, price), (more, _) = map(least, (49, 50, 51))
    assert 0 < now - more - 1e-6 <= price <= fewer - now + 1e-6


def test_limits_that_cannot_all_hold_are_noticed():
    limits = [Limit(LimitKind.SHARE, action, 0.3) for action in RULE.table.actions]
    _, chances, costs, _ = random_batch(1, 200)
    assert not decide(limits, chances, costs)[-1].keeps_limits
    run = run_of(
        dataset_of(loans()),
        BY_AMOUNT,
        Scenario(limits=(limits[2], Limit(LimitKind.RECALL, "deny", 0.99))),
    )
    assert (codes(run.doubts)[0], run.model.policy.cutoffs) == ("limits_not_met", ())


@pytest.mark.parametrize(
    ("limits", "best"),
    [
        ((), "review"),
        ((Limit(LimitKind.SHARE, "review", 0.1),), "deny"),
        ((Limit(LimitKind.CASES, "review", 150),), "review"),
        ((Limit(LimitKind.RECALL, "deny", 0.5),), "deny"),
    ],
)
def test_a_limit_changes_the_best_single_action_but_not_the_headlines_baseline(limits, best):
    run = run_of(dataset_of(loans()), REVIEW, Scenario(limits=limits))
    spending = run.card.evaluation.spending
    assert (spending.single_action, spending.baseline) == (best, "review")
    good = np.mean(run.dataset.test.outcomes == run.dataset.classes.index("good"))
    assert spending.single.cost == pytest.approx(1 if best == "review" else 4 * good)
    assert spending.against.cost == pytest.approx(1)
    assert ("baseline_beyond_limits" in codes(run.doubts)) == (best != "review")


@pytest.mark.parametrize("prune", ["global", "compact"])
def test_cutoffs_come_near_the_limits_on_new_cases_and_read_no_test_row(prune):
    limits = Limit(LimitKind.CASES, "visit", 100), Limit(LimitKind.BUDGET, "", 450)
    frame = donors(3000)

    def train(frame):
        dataset = dataset_of(frame, ignored="gift")
        return run_of(dataset, cost_file(CAMPAIGN), Scenario(limits=limits, batch=1000), prune)

    run, new = train(frame), donors(10_000, seed=1)
    policy = run.model.policy
    actions = policy.choose_by_cutoffs(run.model.case_costs(table_of(new), Runner()))
    spent = np.choose(actions, [1, 1 + new.km / 8, 0]).sum()
    # A tenth of 2,250 training rows has a standard error of 6%.
    assert ((actions == 1).sum() / 10, spent / 10) == pytest.approx((100, 450), rel=3 * 0.06)
    frame.loc[run.dataset.test.rows, ["km", "gifts"]] = 1
    assert train(frame).model.policy.cutoffs == policy.cutoffs
