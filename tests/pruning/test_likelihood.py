import numpy as np
import pytest
from scipy.special import log_softmax

from csdesk.engine.base.runner import Runner
from csdesk.engine.pruning.compaction.likelihood import RoutedRows


@pytest.mark.parametrize("classes", [2, 3, 8, 19])
def test_the_loss_and_its_derivatives_equal_those_of_plain_numpy(classes):
    random, kept = np.random.default_rng(classes), slice(int(classes == 2), None)
    leaves = (random.integers(30, size=(17_000, 7)) + 30 * np.arange(7)).astype(np.uint16)
    targets, weights = random.dirichlet(np.ones(classes), 17_000), random.random(17_000)
    scores = np.zeros((210, classes))
    scores[:, kept] = random.normal(size=scores[:, kept].shape)
    logs = log_softmax(scores[leaves].sum(axis=1), axis=1)
    chances, rows = np.exp(logs), RoutedRows(leaves.T.copy(), targets[:, kept].copy(), weights)
    for second, by_row in enumerate((chances - targets, chances * (1 - chances))):
        expected = np.zeros_like(scores)
        np.add.at(expected, leaves, (weights[:, None] * by_row)[:, None])
        loss, sums = rows.sweep(scores[:, kept].copy(), Runner(), bool(second))
        assert loss == pytest.approx(-weights @ (targets * logs).sum(axis=1))
        assert sums == pytest.approx(expected[:, kept], abs=1e-4)
