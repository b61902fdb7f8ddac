import numpy as np
import pandas as pd
import pytest

from csdesk.engine.base.runner import Runner
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.forest.predict import predict
from csdesk.engine.forest.settings import ForestKind, ForestSettings
from csdesk.engine.pruning.cut import keep_splits
from csdesk.engine.pruning.elkan import collapse_same_actions, prune_by_laplace
from tests.pruning import twins
from tests.pruning.twins import CONSTANT, SEEDS, awkward_case
from tests.support import dataset_of, ranked_forest


def test_laplace_smoothing_adds_one_case_of_each_class():
    frame = pd.DataFrame({"x": [0] * 8 + [1] * 2, "status": ["a"] * 8 + ["b"] * 2})
    dataset = dataset_of(frame, plan=SplitPlan(0))
    forest = ranked_forest(
        dataset, ForestSettings(kind=ForestKind.SINGLE_TREE), smoothed=True
    ).forest
    chances = predict(forest, np.array([[0.0], [1.0]]), Runner())
    np.testing.assert_allclose(chances, [[9 / 10, 1 / 10], [1 / 4, 3 / 4]])


@pytest.mark.parametrize("seed", SEEDS)
def test_laplace_pruning_cuts_where_a_leaf_is_expected_to_cost_less(seed):
    dataset, grown, rule = awkward_case(seed, smoothed=True, kind=list(ForestKind)[seed // 3])
    forest, train = grown.forest, dataset.train
    costs = twins.row_costs(train, rule)
    known = np.isfinite(costs).all(axis=(1, 2))

    def prune(tree, node):
        sample = train.weights * grown.counts[:, tree] * twins.rows_at(forest, tree, node, train)
        counts = np.bincount(train.outcomes, sample / train.weights.mean(), 3)
        chances = (counts + 1) / (counts.sum() + 3)
        least = (sample[known] @ (costs[known] @ chances)).min()
        below = [prune(tree, child) for child in twins.children(forest, node)]
        if not below or least < below[0][0] + below[1][0] - 1e-9:
            return least, set()
        return below[0][0] + below[1][0], {node} | below[0][1] | below[1][1]

    expected = set().union(
        *(prune(*tree_and_root)[1] for tree_and_root in enumerate(forest.tree_starts[:-1]))
    )
    assert set(np.flatnonzero(prune_by_laplace(grown, train, rule, Runner()))) == expected


@pytest.mark.parametrize("smoothed", [False, True])
def test_collapsing_changes_no_decision_and_leaves_nothing_to_collapse(smoothed):
    leaves_saved = 0
    for seed in SEEDS:
        dataset, grown, rule = awkward_case(
            seed, smoothed=smoothed, kind=ForestKind.SINGLE_TREE, costs=CONSTANT
        )
        full, costs = grown.forest, rule.table.evaluate(dataset.train.numbers)
        small = keep_splits(full, collapse_same_actions(full, ~full.is_leaf, rule))
        before, after = (
            rule.choose(predict(forest, dataset.train.matrix, Runner()), costs)[0]
            for forest in (full, small)
        )
        np.testing.assert_array_equal(after, before)
        actions, splits = rule.choose(small.probabilities, costs)[0], twins.all_splits(small)
        for node in splits:
            assert set(actions[twins.leaves_under(small, node, splits)]) != {actions[node]}
        leaves_saved += full.leaves - small.leaves
    assert leaves_saved > 0
