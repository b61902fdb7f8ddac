import numpy as np
import pandas as pd
import pytest

from csdesk.engine.base.runner import Runner
from csdesk.engine.data.folds import hold_out
from csdesk.engine.data.split import RANDOM_SPLIT, SplitPlan
from csdesk.engine.forest.settings import ForestSettings
from csdesk.engine.model.calibration import Calibrate
from csdesk.engine.model.predictions import brier_scores
from csdesk.engine.selection.survey import Search, survey_sizes
from tests.support import dataset_of, loans, ranked_forest, run_of

SETTINGS = ForestSettings(15)


def survey_of(dataset, **terms):
    return survey_sizes(
        dataset, ranked_forest(dataset, SETTINGS), Search(SETTINGS, **terms), None, Runner()
    )


def best_brier(survey):
    held_out = (candidate.held_out for candidate in survey.candidates)
    return min(
        brier_scores(predictions.probabilities, predictions.cases).mean()
        for predictions in held_out
    )


def test_folds_share_out_each_class_and_keep_groups_whole():
    dataset = dataset_of(loans())
    judged = np.array([judge for _, judge in hold_out(dataset, 0)])
    assert (judged.sum(axis=0) == 1).all()
    assert np.ptp(judged @ dataset.train.outcomes) <= 1
    assert len(hold_out(dataset, 0, rows_wanted=100)) == 2
    grouped = dataset_of(loans(), group="branch")
    for learn, judge in hold_out(grouped, 0):
        assert not set(grouped.train.numbers("branch")[learn]) & set(
            grouped.train.numbers("branch")[judge]
        )


@pytest.mark.parametrize(
    "times", [np.arange(600) % 97, np.arange(600) // 590, [np.nan, 1, 2] * 200]
)
def test_no_fold_learns_from_its_future(times):
    dataset = dataset_of(loans().assign(day=times), plan=SplitPlan(0), time="day")
    folds, days = hold_out(dataset, 0), np.nan_to_num(dataset.train.numbers("day"), nan=-1)
    assert all(days[learn].max() < days[judge].min() for learn, judge in folds)
    assert days[folds[0][1]].max() == days.max()


@pytest.mark.parametrize("calibrate", [Calibrate.AUTO, Calibrate.ISOTONIC])
def test_no_candidate_can_predict_noise_that_repeats_within_groups(calibrate):
    random = np.random.default_rng(0)
    people = pd.DataFrame(random.normal(size=(200, 4))).add_prefix("x")
    people = people.assign(status=random.permutation(200) % 2, person=range(200))
    frame = people.loc[people.index.repeat(4)]
    assert best_brier(survey_of(dataset_of(frame, group="person"), calibrate=calibrate)) > 0.44
    copies = frame.drop(columns="person")
    assert best_brier(survey_of(dataset_of(copies))) > 0.44
    assert best_brier(survey_of(dataset_of(copies, plan=SplitPlan(waived=RANDOM_SPLIT)))) < 0.2


def test_a_budget_is_tried_as_a_size():
    sizes = {candidate.leaves for candidate in survey_of(dataset_of(loans()), budget=37).candidates}
    assert {36, 37} & sizes


def test_a_large_table_is_judged_on_rows_that_no_tree_or_leaf_learned_from(monkeypatch):
    """The outcome is noise, so any accuracy above a half would come from having seen the rows."""
    monkeypatch.setattr("csdesk.engine.data.folds.LARGE", 1000)
    monkeypatch.setattr("csdesk.engine.data.folds._RESERVED", 1000)
    monkeypatch.setattr("csdesk.engine.selection.frontier.ROWS_TO_DISTIL", ())
    frame = pd.DataFrame(np.random.default_rng(0).random((8000, 4))).add_prefix("x")
    run = run_of(dataset_of(frame.assign(status=frame.index % 2)), None, prune="auto")
    held_out = np.isin(run.dataset.train.rows, run.tradeoff.candidates[0].held_out.cases.rows)
    assert 900 < held_out.sum() < 1100
    assert not run.ranked.counts[held_out].any()
    assert run.tradeoff.accuracy.values.max() < 0.55
