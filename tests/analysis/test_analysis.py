from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logit
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

from csdesk.engine.analysis.explanation import explain_case, price_columns
from csdesk.engine.analysis.segments import split_result
from csdesk.engine.analysis.thresholds import study_thresholds
from csdesk.engine.analysis.what_if import vary_cost
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.editing import set_cell
from csdesk.engine.forest.predict import predict
from tests.support import BY_AMOUNT, CREDIT, REVIEW, dataset_of, evaluate, loans, rule_of, run_of

BAD = 0


@pytest.fixture(scope="module")
def run():
    return run_of(dataset_of(loans(2000)), CREDIT)


def test_the_sweep_equals_cutting_at_each_threshold(run):
    study = study_thresholds(run, BAD, Runner())
    chances, is_bad = run.assessment.probabilities[:, BAD], run.assessment.cases.outcomes == BAD
    for threshold in np.linspace(0, 1, 31):
        denied, at = chances >= threshold, study.sweep.at(threshold)
        assert study.sweep.costs[at] == pytest.approx(np.where(denied, ~is_bad, 5 * is_bad).mean())
        assert study.sweep.recall[at] == pytest.approx(denied[is_bad].mean())
    assert study.sweep.area_under_roc == pytest.approx(roc_auc_score(is_bad, chances))
    assert study.p_star == pytest.approx([1 / 6] * 3)
    assert study.sweep.costs[study.sweep.at(1 / 6)] == pytest.approx(study.cost)


def test_p_star_with_three_actions_is_where_the_last_takes_over():
    study = study_thresholds(run_of(dataset_of(loans()), REVIEW), BAD, Runner())
    assert study.p_star[1] == pytest.approx(0.75)


def test_the_empirical_threshold_does_not_look_at_the_test_rows(run):
    cases = replace(run.assessment.cases, outcomes=1 - run.assessment.cases.outcomes)
    flipped = replace(run, assessment=replace(run.assessment, cases=cases))
    before, after = (study_thresholds(each, BAD, Runner()) for each in (run, flipped))
    assert before.empirical == after.empirical == pytest.approx(1 / 6, abs=0.1)
    assert before.sweep.cheapest_threshold != after.sweep.cheapest_threshold


def test_reliability_bands_hold_every_case_and_have_wilsons_interval(run):
    study = study_thresholds(run, BAD, Runner())
    band = study.near_p_star
    wilson = binomtest(round(band.observed * band.cases), band.cases).proportion_ci(method="wilson")
    assert (band.low, band.high) == pytest.approx(tuple(wilson), abs=1e-4)
    assert band.predicted == pytest.approx(1 / 6, abs=0.02)
    assert sum(each.cases for each in study.bands) == 500


@pytest.mark.parametrize("cell", [(0, BAD), (1, BAD)])
def test_what_if_equals_editing_the_cost_table(run, cell):
    varied = vary_cost(run.assessment, *cell, Runner())
    for at in (10, varied.stated, 70):
        edited = set_cell(run.model.costs, *cell, f"{varied.values[at]}")
        spending = evaluate(run.assessment.predictions, rule_of(edited, run.dataset)).spending
        assert varied.saved_anew[at] == pytest.approx(spending.saved_per_case)
    assert varied.changed[varied.stated] == 0
    assert 0 < varied.steady[0] < varied.stated < varied.steady[1] < len(varied.values) - 1


@pytest.mark.parametrize("column", ["job", "income", "id"])
def test_segments_add_up_to_the_whole(run, column):
    segments, spending = (
        split_result(run.assessment, column, Runner()),
        run.card.evaluation.spending,
    )
    assert sum(each.rows for each in segments) == 500
    assert sum(each.saved_in_total for each in segments) == pytest.approx(
        500 * spending.saved_per_case
    )
    assert segments[-1].name == ("(all others)" if column == "id" else "(missing)")


@pytest.mark.parametrize("prune", ["none", "compact"])
def test_pushes_add_up_to_the_forests_score(prune):
    run = run_of(dataset_of(loans()), BY_AMOUNT, prune=prune)
    test, model = run.dataset.test, run.model
    raw = predict(model.predictor.forest, test.matrix, Runner())[:, BAD]
    for at, row in enumerate(test.rows[:12]):
        explained = explain_case(
            model, {each.name: each.cells.iat[row] for each in test.table.columns}, Runner()
        )
        assert explained.score == pytest.approx(logit(raw[at]) if prune == "compact" else raw[at])
        assert explained.decisions.actions[0] == run.assessment.actions[at]
    poor = explain_case(
        model, {"income": "5,5", "amount": "100", "job": "", "branch": "1"}, Runner()
    )
    assert max(poor.pushes, key=poor.pushes.get) == "income"


def test_the_column_that_drives_the_outcome_is_worth_about_the_saving(run):
    income, amount, branch = map(
        price_columns(run.model, run.assessment, Runner()).get, ["income", "amount", "branch"]
    )
    assert income > run.card.evaluation.spending.saved_per_case / 2 > 3 * max(amount, branch)
