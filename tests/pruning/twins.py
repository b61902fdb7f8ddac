"""Pruning as the papers state it, with no thought of speed, and awkward forests to try it on."""

import numpy as np
import pandas as pd

from csdesk.engine.data.split import SplitPlan
from csdesk.engine.forest.settings import ForestKind, ForestSettings
from csdesk.engine.pruning.losses import Loss
from csdesk.engine.pruning.risks import Risk
from tests.support import dataset_of, naive_leaf, ranked_forest, rule_of

CONSTANT = "cost,a,b,c\npass,0,4,8\nlook,1,1,2\nstop,3,2,0"
BY_ROW = "cost,a,b,c\npass,0,price,2*price\nlook,1,1,2\nstop,3,2,-price"
SEEDS = range(12)


def awkward_case(seed, risk=Risk.GINI, smoothed=False, kind=None, costs=None):
    """Few distinct values make ties, a few rows make stumps and bare roots, and class c is rare."""
    random = np.random.default_rng(seed)
    rows = (5, 12, 40, 70)[seed % 4]
    frame = pd.DataFrame(
        {
            "x": np.where(random.random(rows) < 0.1, np.nan, random.integers(0, 4, rows)),
            "y": random.integers(0, 3, rows),
            "colour": random.choice(["red", "green", "blue"], rows),
            "price": np.append([2, 3], random.choice([1, 2, 6, np.nan], rows - 2)),
            "weight": random.integers(1, 3, rows) if seed % 2 else 1,
            "status": np.append(["b", "c", "a"], random.choice(["a", "a", "b"], rows - 3)),
        }
    )
    dataset = dataset_of(frame, plan=SplitPlan(0), weight="weight", ignored="price")
    rule = rule_of(costs or (CONSTANT, BY_ROW)[seed // 4 % 2], dataset)
    settings = ForestSettings(6, seed=seed, kind=kind or list(ForestKind)[seed % 3])
    return dataset, ranked_forest(dataset, settings, risk, smoothed, rule), rule


def row_costs(cases, rule):
    costs = rule.table.evaluate(cases.numbers)
    return np.broadcast_to(costs, (len(cases.rows), *costs.shape[1:]))


def children(forest, node):
    return [] if forest.is_leaf[node] else [node + 1, forest.splits.right[node]]


def leaves_under(forest, node, splits):
    if node not in splits:
        return [node]
    return [
        leaf for child in children(forest, node) for leaf in leaves_under(forest, child, splits)
    ]


def splits_under(forest, node, splits):
    if node not in splits:
        return set()
    return {node}.union(*(splits_under(forest, child, splits) for child in children(forest, node)))


def all_splits(forest):
    return set(np.flatnonzero(~forest.is_leaf))


def rows_at(forest, tree, node, cases):
    below = leaves_under(forest, node, all_splits(forest))
    return np.array([naive_leaf(forest, tree, row) in below for row in cases.matrix])


def node_risk(grown, tree, node, train, rule, risk):
    sample, here = train.weights * grown.counts[:, tree], rows_at(grown.forest, tree, node, train)
    if risk is Risk.COST:
        costs = row_costs(train, rule)
        sample = sample * np.isfinite(costs).all(axis=(1, 2))
        rows = np.flatnonzero(here * sample)
        spent = sum((sample[row] * costs[row, :, train.outcomes[row]] for row in rows), np.zeros(1))
        return spent.min() / (sample.sum() or 1)
    shares = np.bincount(train.outcomes, sample * here) / (sample * here).sum()
    impurity = 1 - (shares**2).sum() if risk is Risk.GINI else 1 - shares.max()
    return impurity * (sample * here).sum() / sample.sum()


def weakest_link_alphas(grown, tree, train, rule, risk):
    """By split: the alpha at which it goes."""
    forest, root, alphas = grown.forest, grown.forest.tree_starts[tree], {}
    nodes = range(root, forest.tree_starts[tree + 1])
    risks = {node: node_risk(grown, tree, node, train, rule, risk) for node in nodes}
    splits = splits_under(forest, root, all_splits(forest))
    while splits:
        worth = {}
        for node in splits:
            leaves = leaves_under(forest, node, splits)
            worth[node] = (risks[node] - sum(map(risks.get, leaves))) / (len(leaves) - 1)
        weakest = min(worth.values())
        for node in [split for split in splits if worth[split] < weakest + 1e-12]:
            gone = splits_under(forest, node, splits)
            alphas |= dict.fromkeys(gone, weakest)
            splits -= gone
    return alphas


def best_action(chances, costs, rule):
    expected = (costs @ chances).round(7)
    return None if np.isnan(costs).any() else min(rule.action_priority, key=expected.__getitem__)


def predict_anew(forest, alpha, cases, voters, rule):
    """A frame with a line for each row that some tree votes on."""
    costs, lines = row_costs(cases, rule), []
    for row in np.flatnonzero(voters.any(axis=1)):
        trees = np.flatnonzero(voters[row])
        leaves = [naive_leaf(forest, tree, cases.matrix[row], alpha) for tree in trees]
        chances, truth = forest.probabilities[leaves].mean(axis=0), cases.outcomes[row]
        action = best_action(chances, costs[row], rule)
        likeliest = max(rule.class_priority, key=chances.round(8).__getitem__)
        lines.append(
            {
                Loss.BRIER: ((chances - np.eye(len(chances))[truth]) ** 2).sum(),
                Loss.ERROR: float(likeliest != truth),
                Loss.COST: np.nan if action is None else costs[row, action, truth],
                "action": -1 if action is None else action,
                "weight": cases.weights[row],
            }
        )
    return pd.DataFrame(lines, columns=[*Loss, "action", "weight"])


def mean_and_error(lines, loss):
    known = lines.dropna(subset=loss)
    if known.empty:
        return np.nan, np.nan
    shares = known.weight / known.weight.sum()
    mean = (shares * known[loss]).sum()
    return mean, np.sqrt(((shares * (known[loss] - mean)) ** 2).sum())


def last_least(losses):
    return max(step for step, loss in enumerate(losses) if loss < min(losses) + 1e-9)
