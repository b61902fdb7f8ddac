"""A row with a weight of k counts as k copies of that row, wherever a figure is worked out."""

from dataclasses import replace

import numpy as np
import pytest

from csdesk.engine.analysis.learners import naive_bayes
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.effects import MeasuredEffect, measure_effect
from csdesk.engine.data.campaign import Acted, Campaign
from csdesk.engine.evaluation.intervals import share_of
from csdesk.engine.monitoring.rivals import _chances_from_scores
from tests.support import dataset_of, loans


@pytest.fixture(scope="module")
def weighted_and_copied():
    """One dataset in which bad farmers weigh 6, and one in which they come six times."""
    dataset = dataset_of(loans(3000)[["job", "status"]])
    train = dataset.train
    farmer = dataset.features[0].levels.index("farmer")
    times = 1 + 5 * ((train.matrix[:, 0] == farmer) & (train.outcomes == 0))
    weighted = replace(train, weights=times.astype(float))
    copied = train.select(np.repeat(np.arange(len(times)), times))
    return replace(dataset, train=weighted), replace(dataset, train=copied)


def test_in_the_profiles_that_shifts_are_measured_against(weighted_and_copied):
    weighted, copied = (np.array(dataset.profiles[0].shares) for dataset in weighted_and_copied)
    assert np.sort(weighted) == pytest.approx(np.sort(copied), abs=1e-3)


def test_in_naive_bayes(weighted_and_copied):
    weighted, copied = (naive_bayes(dataset, Runner())[0] for dataset in weighted_and_copied)
    assert weighted == pytest.approx(copied, abs=0.01)  # smoothing goes by the number of rows


def test_in_a_measured_effect(weighted_and_copied):
    table = weighted_and_copied[0].train.table
    done = np.random.default_rng(0).integers(0, 2, table.rows)
    planned = (table.column("job").cells == "farmer").to_numpy(int)  # two strata
    campaign = Campaign(Acted("done", (), ("wait", "call"), ("call",)), done, planned)
    effect = MeasuredEffect("call", "bad", "good", None)
    weighted, copied = (
        measure_effect(effect, replace(dataset.train, campaign=campaign), 0)
        for dataset in weighted_and_copied
    )
    assert weighted.rate_acted == pytest.approx(copied.rate_acted)
    assert weighted.measured == pytest.approx(copied.measured)


def test_in_the_direction_of_a_rival_score(weighted_and_copied):
    # By rows, the first outcome falls with the score. By weight, it rises.
    scores = np.array([1.0, 1, 1, 1, 2, 2, 2, 2])
    outcomes = np.array([0, 0, 0, 1, 0, 1, 1, 1])
    weights = np.array([1.0, 1, 1, 27, 27, 1, 1, 1])
    cases = replace(weighted_and_copied[0].train, outcomes=outcomes, weights=weights)
    chances = _chances_from_scores(scores, cases, np.array([1.0, 2]), 2, np.empty(0))
    assert chances[:, 0] == pytest.approx([0.1, 0.9], abs=1e-4)


def test_in_the_interval_of_a_share_over_groups():
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(30), 20)
    is_part = random.random(600) < random.random(30)[groups] ** 3
    times = 1 + groups % 3
    weighted = share_of(is_part, times.astype(float), groups)
    copied = share_of(is_part.repeat(times), np.ones(times.sum()), groups.repeat(times))
    assert vars(weighted) == pytest.approx(vars(copied))
