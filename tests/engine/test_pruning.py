import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier

from csdesk.engine import workflow
from csdesk.engine.findings import InputError
from csdesk.engine.forest.grow import ForestSettings
from csdesk.engine.forest.predict import predict
from csdesk.engine.forest.sklearn_trees import convert_trees
from csdesk.engine.pruning import path as path_module
from csdesk.engine.pruning.alphas import Risk, with_alphas
from csdesk.engine.pruning.cut import cut_forest
from csdesk.engine.pruning.path import Loss, PruningPath, trace_path
from csdesk.engine.runner import Runner
from tests.support import dataset_of, loans, naive_leaf, rule_of

# Missing incomes leave some rows undecided.
COSTS = "cost,good,bad\napprove,0,0.6*amount\nreview,3*income,3*income\ndeny,0.15*amount,0"


def flatten(tree, risk):
    forest = convert_trees([tree], np.zeros(tree.n_features_in_, dtype=int), tree.n_classes_)
    return with_alphas(forest, risk, Runner())


def test_the_worked_tree():
    matrix = [[0, 0]] * 7 + [[0, 1]] * 2 + [[1, 1]] + [[1, 0]] * 6
    outcomes = [0] * 7 + [1] * 2 + [0] + [1] * 6
    forest = flatten(DecisionTreeClassifier().fit(matrix, outcomes), Risk.ERROR)
    alphas = np.unique(forest.alphas)
    assert alphas == pytest.approx([0, 0.0625, 0.125, 0.3125])
    assert [cut_forest(forest, alpha).leaves for alpha in alphas] == [4, 3, 2, 1]


@pytest.mark.parametrize("seed", range(4))
def test_gini_pruning_is_scikit_learns(seed):
    matrix, outcomes = make_classification(
        300, n_informative=5, n_classes=3, flip_y=0.2, random_state=seed
    )
    weights = np.random.default_rng(seed).uniform(0.5, 2, 300)
    tree = DecisionTreeClassifier(random_state=seed).fit(matrix, outcomes, weights)
    forest = flatten(tree, Risk.GINI)
    # scikit-learn lists tied links one by one, with alphas that differ by rounding.
    path = tree.cost_complexity_pruning_path(matrix, outcomes, weights)
    alphas = np.unique(path.ccp_alphas.round(12))
    np.testing.assert_allclose(np.unique(forest.alphas.round(12)), alphas, atol=1e-12)
    for alpha in ((alphas[1:] + alphas[:-1]) / 2)[::5]:
        reference = clone(tree).set_params(ccp_alpha=alpha).fit(matrix, outcomes, weights)
        pruned = cut_forest(forest, alpha)
        assert len(pruned.alphas) == reference.tree_.node_count
        np.testing.assert_allclose(
            predict(pruned, matrix, Runner()), reference.predict_proba(matrix)
        )


@pytest.fixture(scope="module")
def grown_on_loans():
    dataset = dataset_of(
        loans(160).assign(weight=lambda rows: 1 + rows.branch % 3), weight="weight"
    )
    return dataset, workflow.grow(dataset, ForestSettings(6), Runner()), rule_of(COSTS, dataset)


def naive_losses(grown, train, rule, alpha):
    """Brier score, error and cost, from predicting every row anew."""
    forest, costs, losses = grown.forest, rule.table.evaluate(train.numbers), []
    judged = np.flatnonzero(grown.out_of_bag.any(axis=1))
    for row in judged:
        trees = np.flatnonzero(grown.out_of_bag[row])
        leaves = [naive_leaf(forest, tree, train.matrix[row], alpha) for tree in trees]
        chances, truth = forest.probabilities[leaves].mean(axis=0), train.outcomes[row]
        expected = (costs[row] @ chances).round(6)
        action = min(rule.action_priority, key=expected.__getitem__)
        cost = np.nan if np.isnan(expected).any() else costs[row, action, truth]
        brier = ((chances - np.eye(2)[truth]) ** 2).sum()
        losses.append([brier, chances.round(9).argmax() != truth, cost])
    return np.ma.average(np.ma.masked_invalid(losses), axis=0, weights=train.weights[judged])


@pytest.mark.parametrize("most_steps", [path_module.MOST_STEPS, 10])
def test_the_path_matches_predicting_anew_at_each_alpha(grown_on_loans, most_steps, monkeypatch):
    monkeypatch.setattr(path_module, "MOST_STEPS", most_steps)
    dataset, grown, rule = grown_on_loans
    path = trace_path(grown, dataset.train, rule, Runner())
    assert len(path.alphas) == min(most_steps, len(np.unique(grown.forest.alphas)))
    assert (path.leaves[0], path.leaves[-1]) == (grown.forest.leaves, 6)
    assert path.rows_never_left_out == (~grown.out_of_bag.any(axis=1)).sum() > 0
    no_income = np.isnan(dataset.train.numbers("income"))
    assert path.undecided == (no_income & grown.out_of_bag.any(axis=1)).sum() > 0
    for step, alpha in enumerate(path.alphas):
        assert path.leaves[step] == cut_forest(grown.forest, alpha).leaves
        np.testing.assert_allclose(
            [path.brier[step], path.error[step], path.cost[step]],
            naive_losses(grown, dataset.train, rule, alpha),
        )


def test_a_cut_forest_routes_categories_as_the_full_one_did(grown_on_loans):
    dataset, grown, _ = grown_on_loans
    forest, rows, alpha = grown.forest, dataset.test.matrix, 0.01
    leaves = [[naive_leaf(forest, tree, row, alpha) for tree in range(6)] for row in rows]
    np.testing.assert_allclose(
        predict(cut_forest(forest, alpha), rows, Runner()),
        forest.probabilities[np.array(leaves)].mean(axis=1),
    )


def test_the_best_step_is_the_smallest_of_the_best_within_the_budget():
    losses = np.array([0.3, 0.2, 0.2, 0.4, 0.5])
    path = PruningPath(
        np.arange(5.0), np.array([50, 40, 30, 20, 10]), losses, losses, losses, 9, 0, 0
    )
    assert path.best_step(Loss.BRIER) == 2
    assert path.best_step(Loss.BRIER, max_leaves=29) == 3
    with pytest.raises(InputError, match="cannot be pruned to 9"):
        path.best_step(Loss.BRIER, max_leaves=9)
