from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from csdesk.engine.base.runner import Runner
from csdesk.engine.data.folds import hold_out
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.forest.settings import ForestSettings
from csdesk.engine.model.calibration import Calibrate
from csdesk.engine.model.predictions import brier_scores
from csdesk.engine.selection.options import Family
from csdesk.engine.selection.selector import recommend
from csdesk.engine.selection.survey import Search, survey_sizes
from tests.support import dataset_of, loans, ranked_forest

SETTINGS = ForestSettings(15)


def survey_of(dataset, **terms):
    return survey_sizes(
        dataset, ranked_forest(dataset, SETTINGS), Search(SETTINGS, **terms), None, Runner()
    )


@pytest.fixture(scope="module")
def survey():
    return survey_of(dataset_of(loans()), budget=37)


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
    assert survey_of(dataset_of(frame, group="person"), calibrate=calibrate).scores.min() > 0.44
    assert survey_of(dataset_of(frame.drop(columns="person"))).scores.min() < 0.2


def test_scores_are_paired_on_the_same_rows(survey):
    first, last = (survey.candidates[at].held_out for at in (0, -1))
    assert first.cases is last.cases
    gaps = brier_scores(first.probabilities, first.cases) - brier_scores(
        last.probabilities, last.cases
    )
    assert survey.scores[0] - survey.scores[-1] == pytest.approx(gaps.mean())
    assert survey.errors[0, -1] == pytest.approx(gaps.std() / np.sqrt(len(gaps)))


@pytest.mark.parametrize(
    ("gap", "error", "is_as_good"),
    [(0.001, 0.0, True), (0.003, 0.002, False), (0.003, 0.004, True), (0.006, 0.1, False)],
)
def test_a_smaller_forest_wins_unless_it_is_measurably_worse(survey, gap, error, is_as_good):
    scores = np.full(len(survey.scores), 2.0)
    scores[[0, -2]] = 1, 1 + gap
    found = recommend(replace(survey, scores=scores, errors=np.full_like(survey.errors, error)))
    assert found.candidate == (len(scores) - 2 if is_as_good else 0)
    assert ("a compact forest" if is_as_good else "the unpruned forest") in found.reason


def test_a_budget_is_tried_as_a_size_and_gets_the_best_within_it(survey):
    within = np.array([each.leaves <= 37 for each in survey.candidates])
    assert {36, 37} & {each.leaves for each in survey.candidates if each.family is Family.COMPACT}
    assert survey.scores[recommend(survey, False, within).candidate] == survey.scores[within].min()
