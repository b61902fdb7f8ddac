import itertools
import threading
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from csdesk.engine.base import memory
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.forest.grow import grow_forest
from csdesk.engine.forest.learning_curve import LearningCurve
from csdesk.engine.forest.native import grower
from csdesk.engine.forest.predict import predict
from csdesk.engine.forest.random import seed_trees
from csdesk.engine.forest.settings import Criterion, Engine, ForestKind, ForestSettings
from csdesk.engine.forest.training_rows import training_rows
from csdesk.engine.forest.walks import node_depths
from tests.pruning.twins import rows_at
from tests.support import dataset_of, loans

ONE_TREE = ForestSettings(kind=ForestKind.SINGLE_TREE)
NO_TEST = SplitPlan(0)


def grow(dataset, settings):
    return grow_forest(dataset, settings, Runner())


def accuracy(dataset, settings):
    chances = predict(grow(dataset, settings).forest, dataset.test.matrix, Runner())
    return (chances.argmax(axis=1) == dataset.test.outcomes).mean()


def impurity(weights, criterion):
    shares = weights / weights.sum()
    if criterion is Criterion.SQRT:
        return weights.sum() * 2 * np.sqrt(shares.prod())
    terms = 1 - shares if criterion is Criterion.GINI else -np.log(shares.clip(1e-300))
    return weights.sum() * (shares * terms).sum()


def every_split(values, is_category):
    present = np.unique(values[~np.isnan(values)])
    sets = [present[:size] for size in range(len(present) + 1)]
    if is_category:
        sets = [present[list(at)] for at in itertools.product([False, True], repeat=len(present))]
    for chosen, missing in itertools.product(sets, [False, True]):
        yield np.isin(values, chosen) | (np.isnan(values) & missing)


@pytest.mark.parametrize("seed", range(12))
def test_every_split_is_the_best_that_trying_all_finds(seed):
    random, rows = np.random.default_rng(seed), 90
    criterion, classes = list(Criterion)[seed % 3], 4 if seed in (0, 1, 6) else 2
    min_leaf = 4 if seed in (6, 7, 8) else 1
    frame = pd.DataFrame(
        {
            "fine": random.normal(size=rows),
            "coarse": np.where(random.random(rows) < 0.2, np.nan, random.integers(0, 5, rows)),
            "weight": random.integers(1, 5, rows),
            "status": random.integers(0, classes, rows),
        }
    )
    if classes == 2 and min_leaf == 1:  # only then is sorting the levels sure to find the best
        frame["colour"] = random.choice([*"abcde", None], rows)
    dataset = dataset_of(frame, plan=NO_TEST, weight="weight")
    settings = ForestSettings(1, criterion, seed, ForestKind.BAGGED_TREES, min_leaf=min_leaf)
    grown, train = grow(dataset, settings), dataset.train
    forest, sample = grown.forest, grown.counts[:, 0] * train.weights / train.weights.mean()

    def weights_of(chosen):
        return np.bincount(train.outcomes, sample * chosen, classes)

    for node in range(len(forest.alphas)):
        here = rows_at(forest, 0, node, train) & (sample > 0)
        np.testing.assert_allclose(forest.class_weights[node], weights_of(here))
        options = [
            sum(impurity(weights_of(here & side), criterion) for side in (left, ~left))
            for values, feature in zip(train.matrix.T, dataset.features, strict=True)
            for left in every_split(values, bool(feature.levels))
            if min((here & left).sum(), (here & ~left).sum()) >= min_leaf
        ]
        if forest.is_leaf[node]:
            assert not options or np.count_nonzero(weights_of(here)) == 1
        else:
            children = forest.class_weights[[node + 1, forest.splits.right[node]]]
            assert sum(impurity(child, criterion) for child in children) == pytest.approx(
                min(options)
            )


@pytest.mark.parametrize("criterion", [Criterion.GINI, Criterion.ENTROPY])
def test_a_tree_is_scikit_learns_where_no_splits_tie(criterion):
    random = np.random.default_rng(0)
    matrix = random.integers(0, 400, (12_000, 4)).astype(float)
    outcomes = (matrix[:, 0] * matrix[:, 1] / 300 + random.normal(0, 60, 12_000)) // 150 % 3
    dataset = dataset_of(pd.DataFrame(matrix).add_prefix("x").assign(status=outcomes))
    forest = grow(dataset, replace(ONE_TREE, criterion=criterion, max_depth=4)).forest
    reference = DecisionTreeClassifier(criterion=criterion.value, max_depth=4)
    reference.fit(dataset.train.matrix, dataset.train.outcomes)
    splits = ~forest.is_leaf
    np.testing.assert_array_equal(
        forest.splits.threshold[splits], reference.tree_.threshold[splits]
    )
    np.testing.assert_allclose(
        predict(forest, dataset.test.matrix, Runner()), reference.predict_proba(dataset.test.matrix)
    )


@pytest.mark.parametrize("weight", [0.2, 7.3, np.pi * 100])
def test_reweighting_a_class_changes_a_gini_tree_but_not_a_square_root_tree(weight):
    """Elkan's Theorem 3."""
    dataset = dataset_of(loans().assign(region=lambda rows: "r" + rows.branch.astype(str)))

    def is_unchanged(criterion):
        plain, weighted = (
            grow(dataset, ForestSettings(5, criterion, class_weights=weights)).forest
            for weights in ((), (("bad", weight),))
        )
        return all(map(np.array_equal, plain.splits, weighted.splits))

    assert is_unchanged(Criterion.SQRT)
    assert not is_unchanged(Criterion.GINI)


@pytest.mark.parametrize("engine", Engine)
def test_class_weights_leave_the_leaves_shares_true(engine):
    dataset = dataset_of(loans())
    forest = grow(dataset, replace(ONE_TREE, engine=engine, class_weights=(("bad", 7.3),))).forest
    np.testing.assert_allclose(forest.class_weights[0], np.bincount(dataset.train.outcomes), 1e-5)


@pytest.mark.parametrize("kind", ForestKind)
def test_each_kind_is_as_accurate_as_scikit_learns(kind):
    dataset, settings = dataset_of(loans(6000)), ForestSettings(30, kind=kind)
    theirs = accuracy(dataset, replace(settings, engine=Engine.SKLEARN))
    assert accuracy(dataset, settings) == pytest.approx(theirs, abs=0.02)


@pytest.mark.parametrize("kind", ForestKind)
def test_training_rows_reach_the_leaves_that_were_grown_on_them(kind):
    frame = loans(3000).assign(shop=lambda rows: "s" + (rows.amount // 40).astype(str))
    frame.loc[frame.amount // 40 % 3 == 0, "status"] = "late"
    dataset = dataset_of(frame.mask(frame == "s7"), plan=NO_TEST)
    grown = grow(dataset, ForestSettings(1, kind=kind))
    in_bag = grown.counts[:, 0] > 0
    chances = predict(grown.forest, dataset.train.matrix[in_bag], Runner())
    assert (chances.argmax(axis=1) == dataset.train.outcomes[in_bag]).all()


def test_binning_keeps_a_rare_tail_sharp():
    amounts = np.random.default_rng(0).lognormal(4, 1.5, 60_000)
    limit = np.sort(amounts)[-41:-39].mean()
    dataset = dataset_of(pd.DataFrame({"amount": amounts, "status": amounts > limit}), plan=NO_TEST)
    forest = grow(dataset, ONE_TREE).forest
    assert forest.leaves == 2
    assert forest.splits.threshold[0] == pytest.approx(limit)


def many_levels(strength):
    random, rows = np.random.default_rng(0), 16_000
    shop, x = random.integers(0, 1200, rows), random.normal(size=(rows, 3))
    score = (
        strength * random.normal(size=1200)[shop]
        + 3 * x[:, 0] * x[:, 1]
        + random.logistic(size=rows)
    )
    return pd.DataFrame(x).add_prefix("x").assign(shop=[f"s{at}" for at in shop], status=score > 0)


def test_sets_find_what_many_levels_know_and_are_not_misled_when_they_know_nothing():
    native = ForestSettings(30)
    by_codes = replace(native, engine=Engine.SKLEARN)
    telling, noise = dataset_of(many_levels(4)), dataset_of(many_levels(0))
    assert accuracy(telling, native) > accuracy(telling, by_codes) + 0.05
    assert accuracy(noise, native) > accuracy(noise, by_codes) - 0.01


def test_a_tree_that_outgrows_its_room_is_the_same_tree(monkeypatch):
    dataset = dataset_of(many_levels(4))
    roomy = grow(dataset, ForestSettings(2)).forest
    monkeypatch.setattr(grower, "_FIRST_ROOM", 2)
    assert all(map(np.array_equal, grow(dataset, ForestSettings(2)).forest.splits, roomy.splits))


@pytest.mark.parametrize("engine", Engine)
def test_limits_on_depth_leaves_and_sample(engine):
    settings = ForestSettings(5, engine=engine, max_depth=4, min_leaf=9, sample_share=0.4)
    grown = grow(dataset_of(loans()), settings)
    assert node_depths(grown.forest).max() == 4
    assert grown.forest.class_weights.sum(axis=1).min() >= 9
    assert (grown.counts.sum(axis=0) == 180).all()


def test_cancelling_stops_a_tree_halfway():
    """The tree is cancelled once it is seen to have some nodes, so no clock decides the test."""
    random, runner = np.random.default_rng(0), Runner()
    rows = replace(
        training_rows(dataset_of(loans()), ONE_TREE),
        matrix=random.normal(size=(300_000, 20)),
        level_counts=np.zeros(20, dtype=int),
        outcomes=random.integers(0, 2, 300_000),
        weights=np.ones(300_000),
        feature_order=np.arange(20),
    )
    grow_tree, trees = grower.NativeGrower(rows, ONE_TREE, runner), []
    builder = grow_tree._make_builder(600_000)
    builder.class_weights[:] = 0
    grow_tree._make_builder = lambda _: builder
    counts, (seed,) = np.ones(300_000, dtype=np.uint8), seed_trees(0, 1)
    growing = threading.Thread(target=lambda: trees.append(grow_tree(counts, seed)))
    growing.start()
    while growing.is_alive() and not builder.class_weights[10].any():
        growing.join(0.001)
    runner.cancel()
    growing.join()
    forest = trees[0]
    assert forest.class_weights[forest.is_leaf].sum() < 300_000


def test_the_learning_curve_ends_at_the_out_of_bag_error():
    dataset = dataset_of(loans())
    curve = LearningCurve(dataset)
    grown = grow_forest(dataset, ForestSettings(40), Runner(), curve.add_tree)
    chances = predict(grown.forest, dataset.train.matrix, Runner(), grown.out_of_bag)
    assert len(curve.errors) == 40
    assert curve.errors[-1] == pytest.approx((chances.argmax(1) != dataset.train.outcomes).mean())


def test_a_forest_that_cannot_fit_is_refused_after_one_tree(monkeypatch):
    dataset, heard = dataset_of(loans()), []
    monkeypatch.setattr(memory, "free_memory", lambda: 5_000_000)
    with pytest.raises(InputError, match=r"2,000 trees.*5.0 MB is free. Grow fewer trees"):
        grow_forest(dataset, ForestSettings(2000), Runner(), lambda *tree: heard.append(tree))
    assert not heard
