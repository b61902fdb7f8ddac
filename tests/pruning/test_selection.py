import numpy as np
import pytest

from csdesk.engine.base.runner import Runner
from csdesk.engine.forest.settings import ForestKind
from csdesk.engine.pruning import path as path_module
from csdesk.engine.pruning.cut import cut_forest
from csdesk.engine.pruning.independent import prune_independently
from csdesk.engine.pruning.losses import Loss, Losses
from csdesk.engine.pruning.path import PruningPath, trace_path
from csdesk.engine.pruning.risks import Risk
from tests.pruning.twins import SEEDS, awkward_case, last_least, mean_and_error, predict_anew


@pytest.mark.parametrize("seed", SEEDS)
def test_the_global_path_matches_predicting_anew_at_each_alpha(seed):
    dataset, grown, rule = awkward_case(seed, list(Risk)[seed // 2 % 3], smoothed=seed > 8)
    forest, path = grown.forest, trace_path(grown, dataset.train, rule, Runner())
    np.testing.assert_array_equal(path.alphas, np.unique(forest.alphas))
    assert path.leaves.tolist() == [cut_forest(forest, alpha).leaves for alpha in path.alphas]

    anew = [predict_anew(forest, at, dataset.train, grown.out_of_bag, rule) for at in path.alphas]
    losses, first = path.losses, anew[0]
    assert (losses.rows, losses.undecided) == (len(first), (first.action < 0).sum())
    assert losses.rows_without_voters == len(dataset.train.rows) - len(first)
    assert losses.changed.tolist() == [(lines.action != first.action).sum() for lines in anew]
    for loss in Loss:
        means, errors = np.transpose([mean_and_error(lines, loss) for lines in anew])
        np.testing.assert_allclose(losses.means[loss], means, atol=1e-10)
        np.testing.assert_allclose(losses.standard_errors[loss], errors, atol=1e-7)
        assert path.best_step(loss) == last_least(means)


@pytest.mark.parametrize("seed", SEEDS)
def test_independent_pruning_gives_each_tree_its_own_best_alpha(seed):
    dataset, grown, rule = awkward_case(seed, list(Risk)[seed // 2 % 3])
    forest = grown.forest
    remaining = {at: prune_independently(grown, dataset.train, rule, at, Runner()) for at in Loss}
    for tree in range(forest.trees):
        nodes, voters = forest.nodes_of(tree), grown.out_of_bag & (np.arange(forest.trees) == tree)
        alphas = np.unique(forest.alphas[nodes])
        anew = [predict_anew(forest, alpha, dataset.train, voters, rule) for alpha in alphas]
        for loss in Loss:
            means = [mean_and_error(lines, loss)[0] for lines in anew]
            best = 0 if np.isnan(means[0]) else alphas[last_least(means)]
            np.testing.assert_array_equal(remaining[loss][nodes], forest.alphas[nodes] > best)


def test_a_long_path_is_exact_at_the_alphas_that_it_visits(monkeypatch):
    dataset, grown, rule = awkward_case(3)
    whole = trace_path(grown, dataset.train, rule, Runner())
    monkeypatch.setattr(path_module, "MOST_STEPS", 10)
    coarse = trace_path(grown, dataset.train, rule, Runner())
    steps = np.searchsorted(whole.alphas, coarse.alphas)
    assert len(steps) <= 10 < len(whole.alphas)
    assert (steps[0], steps[-1]) == (0, len(whole.alphas) - 1)
    for loss in Loss:
        np.testing.assert_allclose(coarse.losses.means[loss], whole.losses.means[loss][steps])


def test_a_single_tree_is_judged_by_cross_validation():
    dataset, grown, rule = awkward_case(3, kind=ForestKind.SINGLE_TREE)
    assert (grown.counts == 1).all()
    assert (grown.folds.out_of_bag.sum(axis=1) == 1).all()
    path = trace_path(grown, dataset.train, rule, Runner())
    middles = [*np.sqrt(path.alphas[:-1] * path.alphas[1:]), np.inf]
    folds = grown.folds
    anew = [predict_anew(folds.forest, at, dataset.train, folds.out_of_bag, rule) for at in middles]
    means = [mean_and_error(lines, Loss.BRIER)[0] for lines in anew]
    np.testing.assert_allclose(path.losses.means[Loss.BRIER], means)


def test_budgets_and_the_one_standard_error_rule():
    means, errors = {Loss.BRIER: np.array([0.3, 0.2, 0.2, 0.24, 0.5])}, {Loss.BRIER: [0.05] * 5}
    losses = Losses(means, errors, np.zeros(5), 9, 0, 0)
    path = PruningPath(np.arange(5.0), np.array([50, 40, 30, 20, 10]), losses)
    assert path.best_step(Loss.BRIER) == 2
    assert path.best_step(Loss.BRIER, one_se=True) == 3
    assert path.best_step(Loss.BRIER, max_leaves=19) == 4
    assert path.best_step(Loss.BRIER, max_leaves=9) == 4
