import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from csdesk.engine.base.runner import Runner
from csdesk.engine.forest.settings import ForestSettings
from csdesk.engine.pruning.compaction import compactor as module
from csdesk.engine.pruning.compaction.compactor import Compactor, Examples, real_examples
from tests.support import dataset_of, loans, naive_leaf, ranked_forest


def start(classes, rows=400, threads=None):
    frame = loans(rows).assign(weight=np.arange(rows) % 3 + 1)
    if classes == 3:
        frame["status"] = frame.status.mask(frame.amount > 4000, "large")
    dataset = dataset_of(frame, weight="weight")
    forest = ranked_forest(dataset, ForestSettings(12)).forest
    return (
        dataset,
        forest,
        Compactor(forest, real_examples(dataset.train, classes), Runner(None, threads)),
    )


def contrast_features(forest, matrix):
    """A column for each split, from walking every row down every tree."""
    mass, features = forest.class_weights.sum(axis=1), np.zeros((len(matrix), len(forest.alphas)))
    for row, values in enumerate(matrix):
        for tree, node in enumerate(forest.tree_starts[:-1]):
            leaf = naive_leaf(forest, tree, values)
            while node != leaf:
                goes_left = leaf < forest.splits.right[node]
                features[row, node] = goes_left - mass[node + 1] / mass[node]
                node = node + 1 if goes_left else forest.splits.right[node]
    return features[:, ~forest.is_leaf]


@pytest.mark.parametrize("classes", [2, 3])
def test_the_refit_is_scikit_learns_ridge_on_one_contrast_for_each_split(classes, monkeypatch):
    monkeypatch.setattr(module, "_TOLERANCE", 1e-13)
    monkeypatch.setattr(module, "_STEPS", 500)
    dataset, _, compactor = start(classes)
    for leaves in (200, 60):  # so that rows have had to follow their leaves
        compactor.refit(3)
        compactor.shrink(leaves)
    compactor.refit(3)

    forest, train = compactor.result.forest, dataset.train
    mass = forest.class_weights.sum(axis=1)
    reach = (mass / np.repeat(mass[forest.tree_starts[:-1]], np.diff(forest.tree_starts)))[
        ~forest.is_leaf
    ]
    prior = 3 * np.sqrt(reach**0.25 / (reach**1.25).sum())
    peer = LogisticRegression(tol=1e-10, max_iter=2000).fit(
        prior * contrast_features(forest, train.matrix),
        train.outcomes,
        train.weights / train.weights.mean(),
    )
    expected = peer.predict_proba(prior * contrast_features(forest, dataset.test.matrix))
    assert compactor.predict(dataset.test.matrix) == pytest.approx(expected, abs=1e-4)


def test_each_size_is_met_by_the_tops_of_ever_fewer_of_the_forests_own_trees():
    dataset, full, compactor = start(2)
    for leaves in (300, 101, 30, 7, 2, 1):
        compactor.refit(3)
        compactor.shrink(leaves)
        forest, origins = compactor.result.forest, compactor.result.origins
        splits = ~forest.is_leaf
        assert leaves - 1 <= forest.leaves <= leaves
        assert np.isin(origins[forest.tree_starts[:-1]], full.tree_starts).all()
        assert (origins[forest.splits.right[splits]] == full.splits.right[origins[splits]]).all()
        assert (forest.splits.threshold[splits] == full.splits.threshold[origins[splits]]).all()
    compactor.refit(3)
    assert compactor.predict(dataset.test.matrix)[0] == pytest.approx(
        dataset.class_shares, abs=0.005
    )


def test_threads_do_not_change_the_scores():
    compactors = [start(2, 6000, threads)[2] for threads in (1, 3)]
    for compactor in compactors:
        compactor.refit(2)
    np.testing.assert_array_equal(*(compactor.result.forest.scores for compactor in compactors))


@pytest.mark.parametrize("classes", [2, 3])
def test_a_row_with_chances_counts_as_a_weighted_row_of_each_class(classes):
    dataset, forest, _ = start(classes)
    matrix = dataset.train.matrix
    chances = np.random.default_rng(0).dirichlet(np.ones(classes), len(matrix))
    certain = np.tile(np.eye(classes), (len(matrix), 1))
    soft = Examples(matrix, chances, np.ones(len(matrix)))
    hard = Examples(matrix.repeat(classes, axis=0), certain, chances.ravel())
    compactors = [Compactor(forest, examples, Runner()) for examples in (soft, hard)]
    for compactor in compactors:
        compactor.refit(3)
    assert compactors[0].predict(dataset.test.matrix) == pytest.approx(
        compactors[1].predict(dataset.test.matrix)
    )
