from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logit
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

from csdesk.engine.analysis.explanation import explain_case, price_columns
from csdesk.engine.analysis.segments import split_result
from csdesk.engine.analysis.threshold_study import study_thresholds
from csdesk.engine.analysis.what_if import vary_cost
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.editing import set_cell
from csdesk.engine.evaluation.summary import evaluate
from csdesk.engine.forest.predict import predict
from tests.support import BY_AMOUNT, CREDIT, REVIEW, dataset_of, loans, rule_of, trial_of

BAD = 0


@pytest.fixture(scope="module")
def trial():
    return trial_of(dataset_of(loans(2000)), CREDIT)


def test_the_sweep_equals_cutting_at_each_threshold(trial):
    study = study_thresholds(trial, BAD, Runner())
    chances, is_bad = trial.assessment.probabilities[:, BAD], trial.assessment.cases.outcomes == BAD
    for threshold in np.linspace(0, 1, 31):
        denied, at = chances >= threshold, study.sweep.at(threshold)
        assert study.sweep.costs[at] == pytest.approx(np.where(denied, ~is_bad, 5 * is_bad).mean())
        assert study.sweep.recall[at] == pytest.approx(denied[is_bad].mean())
    assert study.sweep.area_under_roc == pytest.approx(roc_auc_score(is_bad, chances))
    assert study.p_star == pytest.approx([1 / 6] * 3)
    assert study.sweep.costs[study.sweep.at(1 / 6)] == pytest.approx(study.cost)


def test_p_star_with_three_actions_is_where_the_last_takes_over():
    study = study_thresholds(trial_of(dataset_of(loans()), REVIEW), BAD, Runner())
    assert study.p_star[1] == pytest.approx(0.75)


def test_the_empirical_threshold_does_not_look_at_the_test_rows(trial):
    cases = replace(trial.assessment.cases, outcomes=1 - trial.assessment.cases.outcomes)
    flipped = replace(trial, assessment=replace(trial.assessment, cases=cases))
    before, after = (study_thresholds(each, BAD, Runner()) for each in (trial, flipped))
    assert before.empirical == after.empirical == pytest.approx(1 / 6, abs=0.1)
    assert before.sweep.cheapest_threshold != after.sweep.cheapest_threshold


def test_reliability_bands_hold_every_case_and_have_wilsons_interval(trial):
    study = study_thresholds(trial, BAD, Runner())
    band = study.near_p_star
    wilson = binomtest(round(band.observed * band.cases), band.cases).proportion_ci(method="wilson")
    assert (band.low, band.high) == pytest.approx(tuple(wilson), abs=1e-4)
    assert band.predicted == pytest.approx(1 / 6, abs=0.02)
    assert sum(each.cases for each in study.bands) == 500


@pytest.mark.parametrize("cell", [(0, BAD), (1, BAD)])
def test_what_if_equals_editing_the_cost_table(trial, cell):
    varied = vary_cost(trial.assessment, *cell, Runner())
    for at in (10, varied.stated, 70):
        edited = set_cell(trial.model.rule.table, *cell, f"{varied.values[at]}")
        spending = evaluate(trial.predictions, rule_of(edited, trial.dataset)).spending
        assert varied.saved_anew[at] == pytest.approx(spending.saved_per_case)
    assert varied.changed[varied.stated] == 0
    assert 0 < varied.steady[0] < varied.stated < varied.steady[1] < len(varied.values) - 1


@pytest.mark.parametrize("column", ["job", "income", "id"])
def test_segments_add_up_to_the_whole(trial, column):
    segments, spending = (
        split_result(trial.assessment, column, Runner()),
        trial.model.evaluation.spending,
    )
    assert sum(each.rows for each in segments) == 500
    assert sum(each.saved_in_total for each in segments) == pytest.approx(
        500 * spending.saved_per_case
    )
    assert segments[-1].name == ("(all others)" if column == "id" else "(missing)")


@pytest.mark.parametrize("prune", ["none", "compact"])
def test_pushes_add_up_to_the_forests_score(prune):
    trial = trial_of(dataset_of(loans()), BY_AMOUNT, prune=prune)
    test, model = trial.dataset.test, trial.model
    raw = predict(model.forest, test.matrix, Runner())[:, BAD]
    for at, row in enumerate(test.rows[:12]):
        explained = explain_case(
            model, {each.name: each.cells.iat[row] for each in test.table.columns}, Runner()
        )
        assert explained.score == pytest.approx(logit(raw[at]) if prune == "compact" else raw[at])
        assert explained.decisions.actions[0] == trial.assessment.actions[at]
    poor = explain_case(
        model, {"income": "5,5", "amount": "100", "job": "", "branch": "1"}, Runner()
    )
    assert max(poor.pushes, key=poor.pushes.get) == "income"


def test_the_column_that_drives_the_outcome_is_worth_about_the_saving(trial):
    income, amount, branch = map(
        price_columns(trial.model, trial.assessment, Runner()).get, ["income", "amount", "branch"]
    )
    assert income > trial.model.evaluation.spending.saved_per_case / 2 > 3 * max(amount, branch)
