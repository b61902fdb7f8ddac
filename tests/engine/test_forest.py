import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

from csdesk.engine.base.runner import CancelledError, Runner
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.forest.assembly import codes_to_sets
from csdesk.engine.forest.grow import grow_forest
from csdesk.engine.forest.predict import predict
from csdesk.engine.forest.settings import Engine, ForestKind, ForestSettings
from csdesk.engine.forest.sklearn_trees import convert_trees
from tests.support import dataset_of, loans


@pytest.mark.parametrize("seed", range(3))
def test_the_flat_forest_predicts_as_scikit_learn_does(seed):
    random = np.random.default_rng(seed)
    matrix = np.column_stack([random.normal(size=(400, 2)) * 1e3, random.integers(0, 20, 400)])
    outcomes = (matrix[:, 0] > 0) * 1 + (matrix[:, 2] % 3 == 0) * random.integers(0, 2, 400)
    matrix[random.random(matrix.shape) < 0.1] = np.nan
    reference = RandomForestClassifier(8, random_state=seed).fit(matrix, outcomes)
    forest = codes_to_sets(convert_trees(reference.estimators_, classes=3), np.array([0, 0, 20]))

    # Values on and beside the thresholds are where float32 rounding could part the two.
    trees = [tree.tree_ for tree in reference.estimators_]
    edges = np.concatenate([tree.threshold[tree.feature == 0] for tree in trees])
    edges = np.append(edges, forest.splits.threshold[forest.splits.feature == 0])
    edges = edges[np.abs(edges) < 1e30]
    edges = np.concatenate([edges, np.nextafter(edges, np.inf), np.nextafter(edges, -np.inf)])
    probes = matrix[random.integers(0, 400, len(edges))]
    probes[:, 0] = edges
    rows = np.vstack([matrix, probes])
    np.testing.assert_allclose(predict(forest, rows, Runner()), reference.predict_proba(rows))


@pytest.mark.parametrize("engine", Engine)
@pytest.mark.parametrize("kind", [ForestKind.RANDOM_FOREST, ForestKind.EXTRA_TREES])
def test_a_seed_fixes_the_forest_on_any_number_of_threads(engine, kind):
    dataset = dataset_of(loans())
    one, many, other = (
        grow_forest(
            dataset,
            ForestSettings(12, seed=seed, kind=kind, engine=engine),
            Runner(threads=threads),
        ).forest
        for seed, threads in [(5, 1), (5, 4), (6, 1)]
    )
    np.testing.assert_array_equal(one.splits.threshold, many.splits.threshold)
    assert not np.array_equal(one.splits.threshold, other.splits.threshold)


def test_the_bootstrap_draws_whole_groups():
    dataset = dataset_of(loans(), group="branch")
    out_of_bag = grow_forest(dataset, ForestSettings(10), Runner()).out_of_bag
    assert 0.25 < out_of_bag.mean() < 0.5
    for group in np.unique(dataset.train.sampling_units):
        assert len(np.unique(out_of_bag[dataset.train.sampling_units == group], axis=0)) == 1


def test_row_weights_reach_the_trees():
    frame = loans().assign(weight=lambda rows: np.where(rows.status == "bad", 9, 1))
    dataset = dataset_of(frame, weight="weight", plan=SplitPlan(test_share=0))
    forest = grow_forest(dataset, ForestSettings(30), Runner()).forest
    share_of_bad = frame.weight[frame.status == "bad"].sum() / frame.weight.sum()
    at_roots = forest.probabilities[forest.tree_starts[:-1], 0]
    assert at_roots.mean() == pytest.approx(share_of_bad, abs=0.02)


def test_cancelling_stops_the_growing():
    heard = []

    def cancel_early(task, fraction):
        if task != "Growing trees":
            return
        heard.append(fraction)
        if fraction > 0.01:
            runner.cancel()

    runner = Runner(cancel_early)
    with pytest.raises(CancelledError):
        grow_forest(dataset_of(loans()), ForestSettings(200), runner)
    assert max(heard) < 0.02
