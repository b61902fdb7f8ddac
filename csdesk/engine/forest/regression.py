"""A small regression forest. scikit-learn grows its trees, and the flat forest holds them."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from csdesk.engine.base.arrays import Counts, Floats, Ints
from csdesk.engine.base.runner import Runner
from csdesk.engine.data.dataset import Cases
from csdesk.engine.forest.assembly import Assembly
from csdesk.engine.forest.flat import LEAF, NUMERIC, Forest, Splits
from csdesk.engine.forest.grow import draw_bootstrap
from csdesk.engine.forest.predict import add_scores
from csdesk.engine.forest.random import seed_trees
from csdesk.engine.forest.sklearn_trees import SingleInputs, as_double_threshold

TREES = 30
_MOST_LEAVES = 40
_LEAF_ROWS = 20  # fewer on a small table
_MOST_DRAWN = 10_000  # rows for one tree, which are plenty for so few leaves
_FEATURE_SHARES = 1 / 3, 1.0
_PRIOR_ROWS = 20  # by which a category's mean is drawn towards the mean of all


def grow_regression(cases: Cases, level_counts: Ints, targets: Floats, runner: Runner) -> Forest:
    """A forest whose scores add up to an estimate of the targets.

    Splits try a third of the features, or all, whichever errs less out of bag.
    """
    from sklearn.tree import DecisionTreeRegressor  # slow to import

    ranks = {
        at: _rank_levels(cases.matrix[:, at], int(level_counts[at]), targets)
        for at in np.flatnonzero(level_counts).tolist()
    }
    counts, order = _draw(cases), cases.feature_order
    placed = {at: ranks[each] for at, each in enumerate(order.tolist()) if each in ranks}
    inputs = SingleInputs(_ranked(cases.matrix.copy(), ranks), order)

    def grow(share: float, tree: int) -> Forest:
        rows = np.flatnonzero(counts[:, tree])
        fitted = DecisionTreeRegressor(
            max_features=share,
            max_leaf_nodes=_MOST_LEAVES,
            min_samples_leaf=int(np.clip(len(rows) // 10, 2, _LEAF_ROWS)),
            random_state=tree,
        )
        weights = counts[rows, tree] * cases.weights[rows]
        fitted.fit(inputs.matrix[rows], targets[rows], weights)
        flat = _flatten(fitted.tree_, placed)
        return replace(flat, splits=inputs.restore(flat.splits))

    def assemble(share: float) -> Forest:
        trees = Assembly(TREES)
        for tree in runner.map("Estimating an amount", partial(grow, share), range(TREES)):
            trees.add(tree)
        return trees.finish()

    def error(forest: Forest) -> float:
        misses = estimate_unseen(forest, cases, runner) - targets
        return float(np.average(misses**2, weights=cases.weights))

    return min(map(assemble, _FEATURE_SHARES), key=error)


def estimate(forest: Forest, matrix: Floats, runner: Runner) -> Floats:
    return add_scores(forest, matrix, runner)[:, 0]


def estimate_unseen(forest: Forest, cases: Cases, runner: Runner) -> Floats:
    """For the very cases that it was grown on, each by the trees that did not see it."""
    voters = _draw(cases) == 0
    voters[~voters.any(axis=1)] = True
    sums = add_scores(forest, cases.matrix, runner, voters)[:, 0]
    return np.asarray(sums * forest.trees / voters.sum(axis=1))


def _draw(cases: Cases) -> Counts:
    """Cases by trees: how often the tree's sample holds the case."""
    units, share = cases.sampling_units, min(1.0, _MOST_DRAWN / len(cases.rows))
    return np.column_stack([draw_bootstrap(units, share, each) for each in seed_trees(0, TREES)])


def _rank_levels(codes: Floats, levels: int, targets: Floats) -> Floats:
    """Each level's place by its mean target, so that a threshold parts low levels from high."""
    known = ~np.isnan(codes)
    own, gaps = codes[known].astype(np.int64), targets[known] - targets.mean()
    means = np.bincount(own, gaps, levels) / (np.bincount(own, minlength=levels) + _PRIOR_ROWS)
    return np.argsort(np.argsort(means, kind="stable")).astype(np.float64)


def _ranked(matrix: Floats, ranks: dict[int, Floats]) -> Floats:
    for at, own in ranks.items():
        matrix[:, at] = np.append(own, np.nan)[np.nan_to_num(matrix[:, at], nan=-1).astype(int)]
    return matrix


def _flatten(tree: Any, ranks: dict[int, Floats]) -> Forest:
    """A tree that was grown best first, in depth-first order and with sets for categories."""
    order, waiting = [], [0]
    while waiting:
        order.append(node := waiting.pop())
        if tree.children_left[node] >= 0:
            waiting += [tree.children_right[node], tree.children_left[node]]
    is_leaf = tree.children_left[order] < 0
    feature = np.where(is_leaf, LEAF, tree.feature[order])
    threshold = as_double_threshold(tree.threshold[order])
    has_set = np.isin(feature, list(ranks))
    sets = [
        np.packbits(ranks[at] <= top, bitorder="little")
        for at, top in zip(feature[has_set], threshold[has_set], strict=True)
    ]
    splits = Splits(
        feature.astype(np.int32),
        np.where(is_leaf, LEAF, np.argsort(order)[tree.children_right[order]]).astype(np.int32),
        np.where(is_leaf | has_set, 0.0, threshold),
        tree.missing_go_to_left[order].astype(np.bool_) & ~is_leaf,
        np.where(has_set, np.cumsum(has_set) - 1, NUMERIC).astype(np.int32),
        np.cumsum([0, *map(len, sets)]).astype(np.int32),
        np.concatenate([np.empty(0, np.uint8), *sets]),
    )
    starts, weights = np.array([0, len(order)], np.int32), tree.weighted_n_node_samples[order, None]
    scores = tree.value[order, 0] / TREES
    return Forest(starts, splits, weights, np.where(is_leaf, 0.0, np.inf), scores=scores)
