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
from csdesk.engine.forest.predict import sum_scores
from csdesk.engine.forest.random import seed_trees
from csdesk.engine.forest.sklearn_trees import SingleInputs, as_double_threshold

TREES = 30
_MOST_LEAVES = 40
_LEAF_ROWS = 20  # fewer on a small table
_MOST_DRAWN = 10_000  # rows for one tree, which are plenty for so few leaves
_FEATURE_SHARES = 1 / 3, 1.0
_PRIOR_ROWS = 20  # by which a category's mean is drawn towards the mean of all


def grow_regression(cases: Cases, level_counts: Ints, targets: Floats, runner: Runner) -> Forest:
    """Grow a forest whose scores add up to an estimate of the targets.

    Splits try a third of the features, or all, whichever errs less out of bag. `level_counts` is 0
    for a numeric feature.
    """
    from sklearn.tree import DecisionTreeRegressor  # slow to import

    ranks = {
        feature: _rank_levels(cases.matrix[:, feature], int(level_counts[feature]), targets)
        for feature in np.flatnonzero(level_counts).tolist()
    }
    counts = _sample_counts(cases)
    order = cases.feature_order
    ranks_by_position = {
        position: ranks[feature]
        for position, feature in enumerate(order.tolist())
        if feature in ranks
    }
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
        flat = _flatten(fitted.tree_, ranks_by_position)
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
    """Return a regression forest's estimate for each row."""
    return sum_scores(forest, matrix, runner)[:, 0]


def estimate_unseen(forest: Forest, cases: Cases, runner: Runner) -> Floats:
    """Estimate the cases that the forest was grown on, each by the trees that did not see it.

    A case that every tree saw is estimated by all of them.
    """
    voters = _sample_counts(cases) == 0
    voters[~voters.any(axis=1)] = True
    sums = sum_scores(forest, cases.matrix, runner, voters)[:, 0]
    return np.asarray(sums * forest.trees / voters.sum(axis=1))


def _sample_counts(cases: Cases) -> Counts:
    """Return how often each tree's sample holds each case, as cases by trees.

    The seed is fixed, so the same cases always give the same samples.
    """
    units = cases.sampling_units
    share = min(1.0, _MOST_DRAWN / len(cases.rows))
    return np.column_stack([draw_bootstrap(units, share, seed) for seed in seed_trees(0, TREES)])


def _rank_levels(codes: Floats, levels: int, targets: Floats) -> Floats:
    """Rank each level by its mean target, so that a threshold parts low levels from high."""
    known = ~np.isnan(codes)
    known_codes = codes[known].astype(np.int64)
    deviations = targets[known] - targets.mean()
    level_rows = np.bincount(known_codes, minlength=levels)
    means = np.bincount(known_codes, deviations, levels) / (level_rows + _PRIOR_ROWS)
    return np.argsort(np.argsort(means, kind="stable")).astype(np.float64)


def _ranked(matrix: Floats, ranks: dict[int, Floats]) -> Floats:
    """Replace the codes of each category by their ranks, in place, and return the matrix."""
    for feature, level_ranks in ranks.items():
        codes = np.nan_to_num(matrix[:, feature], nan=-1).astype(int)
        matrix[:, feature] = np.append(level_ranks, np.nan)[
            codes
        ]  # a blank is -1, which picks the NaN
    return matrix


def _flatten(tree: Any, ranks: dict[int, Floats]) -> Forest:
    """Convert a scikit-learn tree that was grown best first to a forest of one tree.

    Nodes are put in depth-first order, and thresholds on ranks become sets of levels.
    """
    order = []
    waiting = [0]
    while waiting:
        node = waiting.pop()
        order.append(node)
        if tree.children_left[node] >= 0:
            waiting += [tree.children_right[node], tree.children_left[node]]
    is_leaf = tree.children_left[order] < 0
    feature = np.where(is_leaf, LEAF, tree.feature[order])
    threshold = as_double_threshold(tree.threshold[order])
    has_set = np.isin(feature, list(ranks))
    sets = [
        np.packbits(ranks[column] <= highest_rank, bitorder="little")
        for column, highest_rank in zip(feature[has_set], threshold[has_set], strict=True)
    ]
    splits = Splits(
        feature=feature.astype(np.int32),
        right=np.where(is_leaf, LEAF, np.argsort(order)[tree.children_right[order]]).astype(
            np.int32
        ),
        threshold=np.where(is_leaf | has_set, 0.0, threshold),
        missing_left=tree.missing_go_to_left[order].astype(np.bool_) & ~is_leaf,
        category_set=np.where(has_set, np.cumsum(has_set) - 1, NUMERIC).astype(np.int32),
        set_starts=np.cumsum([0, *map(len, sets)]).astype(np.int32),
        set_bits=np.concatenate([np.empty(0, np.uint8), *sets]),
    )
    starts = np.array([0, len(order)], np.int32)
    weights = tree.weighted_n_node_samples[order, None]
    scores = tree.value[order, 0] / TREES
    return Forest(starts, splits, weights, np.where(is_leaf, 0.0, np.inf), scores=scores)
