import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier

from csdesk.engine.base.runner import Runner
from csdesk.engine.forest.predict import predict
from csdesk.engine.forest.sklearn_trees import convert_trees
from csdesk.engine.forest.walks import node_depths
from csdesk.engine.pruning.alphas import with_alphas
from csdesk.engine.pruning.cut import cut_forest
from csdesk.engine.pruning.risks import Risk, impurity_risks
from tests.pruning.twins import SEEDS, awkward_case, weakest_link_alphas
from tests.support import naive_leaf


def flatten(tree, risk):
    forest = convert_trees([tree], tree.n_classes_)
    return with_alphas(forest, impurity_risks(forest, risk), Runner())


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


def test_the_awkward_forests_are_awkward():
    forests = [awkward_case(seed)[1].forest for seed in SEEDS]
    assert {1, 3} <= {size for forest in forests for size in np.diff(forest.tree_starts)}
    assert any((forest.class_weights[forest.tree_starts[:-1]] == 0).any() for forest in forests)
    in_a_tree = [forest.alphas[forest.nodes_of(0)] for forest in forests]
    assert any(len(set(alphas[alphas > 0])) < (alphas > 0).sum() for alphas in in_a_tree)


@pytest.mark.parametrize("risk", Risk)
@pytest.mark.parametrize("seed", SEEDS)
def test_alphas_are_those_of_cutting_the_weakest_link_again_and_again(seed, risk):
    dataset, grown, rule = awkward_case(seed, risk)
    expected = np.zeros(len(grown.forest.alphas))
    for tree in range(grown.forest.trees):
        for node, alpha in weakest_link_alphas(grown, tree, dataset.train, rule, risk).items():
            expected[node] = alpha
    np.testing.assert_allclose(grown.forest.alphas, expected, atol=1e-10)


def test_a_tree_deeper_than_pythons_stack_is_no_trouble():
    rows = np.arange(2500)
    forest = flatten(DecisionTreeClassifier().fit(rows[:, None], rows % 2), Risk.GINI)
    assert node_depths(forest).max() == 2499
    assert cut_forest(forest, forest.alphas.max()).leaves == 1


def test_a_cut_forest_routes_rows_as_the_full_one_did():
    dataset, grown, _ = awkward_case(3)
    forest, rows, alpha = grown.forest, dataset.train.matrix, 0.012
    leaves = [[naive_leaf(forest, tree, row, alpha) for tree in range(6)] for row in rows]
    pruned = cut_forest(forest, alpha)
    assert 6 < pruned.leaves < forest.leaves
    assert len(pruned.alphas) == 2 * pruned.leaves - 6
    np.testing.assert_allclose(
        predict(pruned, rows, Runner()), forest.probabilities[np.array(leaves)].mean(axis=1)
    )
