"""Seeded random tables, against brute force over a grid of probabilities."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest

from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.editing import move_to_baseline, restate
from csdesk.engine.costs.table import Accounting, CostTable
from csdesk.engine.costs.winning import find_leads, never_wins
from csdesk.engine.data.split import SplitPlan
from tests.support import dataset_of, review_of

OUTCOMES = ("w", "x", "y", "z")
SEEDS = range(40)


def grid(outcomes, steps):
    points = np.array(list(product(range(steps + 1), repeat=outcomes - 1)))
    points = points[points.sum(axis=1) <= steps]
    return np.column_stack([points, steps - points.sum(axis=1)]) / steps


# Small whole costs and steps with many divisors put grid points on the ties.
GRIDS = {2: grid(2, 2520), 3: grid(3, 120), 4: grid(4, 24)}
DATASETS = {
    size: dataset_of(
        pd.DataFrame({"status": np.repeat(OUTCOMES[:size], range(2, size + 2))}),
        plan=SplitPlan(test_share=0),
    )
    for size in GRIDS
}


def random_costs(seed):
    random = np.random.default_rng(seed)
    return random.integers(0, 9, (random.integers(2, 7), 2 + seed % 3)), random


def as_table(costs):
    cells = tuple(tuple(map(str, row)) for row in costs.tolist())
    return CostTable(tuple("abcdefg"[: len(costs)]), OUTCOMES[: costs.shape[1]], cells)


def review(table):
    return review_of(table, DATASETS[len(table.outcomes)])


def decide(table, probabilities=None):
    rule = review(table).rule
    probabilities = GRIDS[len(table.outcomes)] if probabilities is None else probabilities
    return np.array(rule.table.actions)[rule.choose(probabilities, rule.table.evaluate(None))[0]]


@pytest.mark.parametrize("seed", SEEDS)
def test_what_changes_no_decision(seed):
    costs, random = random_costs(seed)
    table = as_table(costs)
    rows, columns = (random.permutation(size) for size in costs.shape)
    variants = {
        "scaling": as_table(costs * random.uniform(1e-3, 1e3)),
        "shifting": as_table(costs + random.uniform(-1e3, 1e3)),
        "shifting columns": as_table(costs + random.uniform(-1e3, 1e3, len(columns))),
        "reordering": replace(
            as_table(costs[np.ix_(rows, columns)]),
            actions=tuple(table.actions[row] for row in rows),
            outcomes=tuple(table.outcomes[column] for column in columns),
        ),
        "benefits": restate(table, Accounting.BENEFIT),
        "another baseline": move_to_baseline(table, "b"),
    }
    expected = decide(table)
    for change, variant in variants.items():
        np.testing.assert_array_equal(decide(variant), expected, err_msg=change)


def flagged(findings, code):
    return {finding.cells[0][0] for finding in findings if finding.code == code}


def test_never_optimal_actions_never_win_and_all_others_do():
    seen = 0
    for seed in range(300):
        costs, _ = random_costs(seed)
        table = as_table(costs)
        findings, wins = review(table).findings, review(table).implied.wins or {}
        examples = [win.example for win in wins.values() if win.example is not None]
        winners = set(decide(table, np.vstack([GRIDS[costs.shape[1]], *examples])))
        never, dominated = flagged(findings, "never_optimal"), flagged(findings, "dominated_action")

        assert dominated == {
            action
            for row, action in enumerate(table.actions)
            if (costs[row] >= np.delete(costs, row, axis=0)).all(axis=1).any()
        }
        assert set(table.actions) - dominated - winners == never, seed
        seen += len(never)
    assert seen > 20


@pytest.mark.parametrize(
    ("costs", "action"),
    [
        ([[3, 5], [5, 3], [7, 2], [1, 7]], "a"),
        ([[0, 3, 4, 4], [3, 7, 4, 1], [1, 6, 8, 0], [8, 6, 4, 2]], "d"),
    ],
)
def test_an_action_that_at_best_ties_and_loses_the_tie_is_never_optimal(costs, action):
    table = as_table(np.array(costs))
    assert action not in decide(table)
    assert flagged(review(table).findings, "never_optimal") == {action}


@pytest.mark.parametrize("outcomes", [2, 3])
def test_checking_many_cases_at_once_agrees_with_checking_each(outcomes):
    random = np.random.default_rng(outcomes)
    typical = np.vstack([6 * (1 - np.eye(outcomes)), np.full(outcomes, 2.5 + outcomes / 2)])
    costs = typical + random.uniform(-1, 1, (120, *typical.shape))
    rule = review(as_table(typical)).rule
    never, is_exact = never_wins(find_leads(rule, costs, outcomes), Runner())
    flagged_alone = [
        flagged(review(as_table(case)).findings, "never_optimal") != set() for case in costs
    ]
    assert is_exact
    assert never.tolist() == flagged_alone
    assert 10 < never.sum() < 110


@pytest.mark.parametrize("seed", [seed for seed in SEEDS if seed % 3])
def test_the_table_of_wins_is_true_and_tight(seed):
    table = as_table(random_costs(seed)[0])
    points, decisions = GRIDS[len(table.outcomes)], decide(table)
    for action, win in review(table).implied.wins.items():
        for column, outcome in enumerate(table.outcomes):
            lost_up_to = points[decisions != action, column].max(initial=0)
            if outcome in win.sufficient:
                assert lost_up_to - 1e-6 <= win.sufficient[outcome] <= lost_up_to + 1 / 24 + 1e-6
            else:
                assert lost_up_to == 1


@pytest.mark.parametrize("seed", SEEDS[1::3])
def test_each_region_covers_the_probabilities_that_choose_its_action(seed):
    table = as_table(random_costs(seed)[0])
    decisions = decide(table, np.random.default_rng(seed).dirichlet([1, 1, 1], 20_000))
    for action, corners in review(table).implied.regions.items():
        x, y = corners[:, 0], corners[:, 1]
        share = abs(x @ np.roll(y, 1) - y @ np.roll(x, 1))
        assert share == pytest.approx((decisions == action).mean(), abs=0.015)
