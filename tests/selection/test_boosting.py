import lightgbm
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import log_loss

from csdesk.engine.base.runner import CancelledError, Runner
from csdesk.engine.forest.boosting import Booster
from csdesk.engine.forest.predict import predict, sum_scores
from csdesk.engine.forest.settings import ForestSettings
from csdesk.engine.forest.walks import node_depths
from csdesk.engine.pipeline.stages import train_on
from csdesk.engine.pruning.compaction.compactor import TreeSource
from csdesk.engine.selection.options import Options
from csdesk.engine.selection.survey import Search, survey_sizes
from tests.selection.test_survey import SETTINGS, survey_of
from tests.support import dataset_of, loans, ranked_forest


def simulated(rows, log_odds, seed=0, **further_columns):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 6)).round(3)).add_prefix("x")
    frame = frame.assign(**further_columns)
    return frame.assign(status=1 * (random.random(rows) < expit(log_odds(frame))))


def recommended_loss(dataset):
    chances = train_on(dataset, Options(ForestSettings(30)), Runner()).fitted.test.probabilities
    return log_loss(dataset.test.outcomes, chances)


def test_a_flat_forest_scores_rows_as_lightgbm_does():
    dataset = dataset_of(loans())  # with blanks among its numbers and its labels
    train, booster = dataset.train, Booster(dataset, 0, Runner())
    parameters = {"min_data_per_group": 5}
    forest = booster.boost(train.matrix, 1.0 * train.outcomes, train.weights, 20, parameters)

    rows = booster._as_lightgbm_rows(train.matrix, train.outcomes, train.weights)
    codes = rows.data
    expected = lightgbm.train(booster._complete(parameters), rows, 20).predict(
        codes, raw_score=True
    )
    assert len(forest.splits.set_bits) > 0
    assert sum_scores(forest, train.matrix, Runner())[:, 0] == pytest.approx(expected, abs=1e-12)


def test_thresholds_lie_between_real_values_and_unseen_blanks_follow_the_majority():
    dataset = dataset_of(loans())
    forest = survey_of(dataset).candidates[1].cut.compacted.forest
    branch = [feature.name for feature in dataset.features].index("branch")
    nodes = np.flatnonzero(forest.splits.feature == branch)
    assert len(nodes) > 10
    assert (forest.splits.threshold[nodes] % 1 == 0.5).all()
    rows = forest.class_weights.sum(axis=1)
    is_lopsided = np.abs(rows[nodes + 1] / rows[nodes] - 0.5) > 0.3
    nodes = nodes[is_lopsided & (rows[nodes] > 100)]
    assert (forest.splits.missing_left[nodes] == (rows[nodes + 1] > rows[nodes] / 2)).all()


def test_a_linear_truth_is_learned_far_better_than_a_random_forest_does():
    def truth(frame):
        return frame.filter(like="x").sum(axis=1)

    frame = simulated(2000, truth)
    dataset = dataset_of(frame)
    train, test = dataset.train, dataset.test
    forest = RandomForestClassifier(min_samples_leaf=3, random_state=0)
    peer = log_loss(
        test.outcomes, forest.fit(train.matrix, train.outcomes).predict_proba(test.matrix)
    )
    ideal = log_loss(test.outcomes, expit(truth(frame.iloc[test.rows])))
    assert recommended_loss(dataset) - ideal < (peer - ideal) / 2


def test_hundreds_of_labels_help_if_they_matter_and_do_no_harm_if_not():
    random = np.random.default_rng(1)
    shops, effects = random.integers(200, size=4000), random.normal(size=200)
    labels = {"shop": [f"shop {number}" for number in shops]}
    for strength, most in ((1.5, 0.9), (0, 1.02)):
        frame = simulated(4000, lambda rows, by=strength: rows.x0 + by * effects[shops], **labels)
        without = recommended_loss(dataset_of(frame.drop(columns="shop")))
        assert recommended_loss(dataset_of(frame)) < most * without


def test_weights_count_in_the_teacher_and_in_its_pupil():
    frame = simulated(1200, lambda rows: 0 * rows.x0)
    dataset = dataset_of(frame.assign(counts=1 + 3 * frame.status), weight="counts")
    forest = survey_of(dataset).candidates[1].cut.compacted.forest
    assert predict(forest, dataset.test.matrix, Runner())[:, 1].mean() == pytest.approx(
        0.8, abs=0.04
    )


def test_threads_do_not_change_any_candidate():
    dataset = dataset_of(loans(1000))
    ranked = ranked_forest(dataset, SETTINGS)
    surveys = [
        survey_sizes(dataset, ranked, Search(SETTINGS), None, Runner(threads=threads))
        for threads in (1, 3)
    ]
    for one, other in zip(*(survey.candidates[1:] for survey in surveys), strict=True):
        assert one.source is TreeSource.BOOSTING
        np.testing.assert_array_equal(one.held_out.probabilities, other.held_out.probabilities)
        np.testing.assert_array_equal(*(c.cut.compacted.forest.scores for c in (one, other)))


def test_a_depth_and_a_large_budget_are_kept_to():
    dataset, shallow = dataset_of(loans()), ForestSettings(15, max_depth=2)
    survey = survey_sizes(dataset, ranked_forest(dataset, shallow), Search(shallow), None, Runner())
    assert {node_depths(c.cut.compacted.forest).max() for c in survey.candidates[1:]} == {2}
    sizes = [candidate.leaves for candidate in survey_of(dataset, budget=1200).candidates]
    assert {1199, 1200} & set(sizes)


def test_sizes_are_handed_over_as_they_are_measured():
    dataset, seen = dataset_of(loans()), []
    runner = Runner(on_preview=lambda ready: seen.append(len(ready)))
    survey = survey_sizes(dataset, ranked_forest(dataset, SETTINGS), Search(SETTINGS), None, runner)
    assert seen == list(range(1, len(survey.candidates) + 1))


def test_boosting_stops_when_it_is_cancelled():
    dataset, runner = dataset_of(loans()), Runner()
    train, booster = dataset.train, Booster(dataset, 0, runner)
    runner.cancel()
    with pytest.raises(CancelledError):
        booster.boost(train.matrix, 1.0 * train.outcomes, train.weights, 20, {})


@pytest.mark.parametrize(
    "columns",
    [
        {"x": [1e300, -1e300, 0.0, np.nan] * 50},
        {"x": list("abcd") * 50},
        {"x": [np.nan] * 197 + [1, 2, 3], "y": [0] * 198 + [1, 2]},
    ],
)
@pytest.mark.parametrize("rare_rows", [2, 100])
def test_awkward_tables_get_sound_chances(columns, rare_rows):
    outcomes = np.random.default_rng(0).permutation(200) < rare_rows
    dataset = dataset_of(pd.DataFrame(columns).assign(status=1 * outcomes))
    chances = train_on(dataset, Options(SETTINGS), Runner()).fitted.test.probabilities
    assert chances[:, 1].mean() == pytest.approx(rare_rows / 200, abs=0.1)


def test_thinning_a_common_class_leaves_the_chances_true(monkeypatch):
    monkeypatch.setattr("csdesk.engine.selection.frontier._MOST_ROWS_OF_A_CLASS", 600)
    monkeypatch.setattr("csdesk.engine.selection.frontier.ROWS_TO_DISTIL", ())
    monkeypatch.setattr("csdesk.engine.selection.distillation.ROWS_TO_DISTIL", ())
    dataset = dataset_of(simulated(5000, lambda rows: rows.x0 - 2.5))
    small = survey_of(dataset).candidates[-3]
    assert small.source is TreeSource.FOREST
    chances = predict(small.cut.compacted.forest, dataset.train.matrix, Runner())
    assert chances[:, 1].mean() == pytest.approx(dataset.train.outcomes.mean(), abs=0.015)


def test_a_boosted_forest_counts_the_real_rows_at_its_roots():
    dataset = dataset_of(loans())
    forest = survey_of(dataset).candidates[-1].cut.compacted.forest
    for root in forest.tree_starts[:-1]:
        # Leaves that no real row reaches add a trifle.
        assert forest.class_weights[root] == pytest.approx(
            np.bincount(dataset.train.outcomes), abs=1
        )
