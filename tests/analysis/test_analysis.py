from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

from csdesk.engine.analysis.importance import price_columns
from csdesk.engine.analysis.reliability import reliability_bands
from csdesk.engine.analysis.scenarios import compare_scenarios, vary_limit
from csdesk.engine.analysis.segments import split_result
from csdesk.engine.analysis.thresholds import study_thresholds
from csdesk.engine.analysis.what_if import rank_quantities, vary
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.editing import set_assumptions, set_cell
from csdesk.engine.costs.quantities import list_quantities
from csdesk.engine.data.tables.names import NO_NAMES
from csdesk.engine.evaluation.assessment import assess
from csdesk.engine.evaluation.hits import count_hits
from csdesk.engine.evaluation.summary import summarise
from csdesk.engine.forest.predict import predict
from csdesk.engine.model.limits import Limit, LimitKind
from csdesk.engine.model.policy import Policy
from csdesk.engine.model.scenario import NamedScenario, Scenario
from csdesk.engine.pruning.losses import trace_losses
from tests.support import (
    CAMPAIGN,
    CREDIT,
    REVIEW,
    cost_file,
    dataset_of,
    donors,
    loans,
    rule_of,
    run_of,
)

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
    predictions = replace(run.assessment.predictions, cases=cases)
    flipped = replace(run, assessment=assess(predictions, run.model.policy))
    before, after = (study_thresholds(variant, BAD, Runner()) for variant in (run, flipped))
    assert before.empirical == after.empirical == pytest.approx(1 / 6, abs=0.1)
    assert before.sweep.cheapest_threshold != after.sweep.cheapest_threshold


def test_reliability_bands_hold_every_case_and_have_wilsons_interval(run):
    study = study_thresholds(run, BAD, Runner())
    band = study.near_p_star
    wilson = binomtest(round(band.observed * band.cases), band.cases).proportion_ci(method="wilson")
    assert (band.low, band.high) == pytest.approx(tuple(wilson), abs=1e-4)
    assert band.predicted == pytest.approx(1 / 6, abs=0.02)
    assert sum(band.cases for band in study.bands) == 500


def quantity_of(run, key):
    (found,) = (quantity for quantity in list_quantities(run.model.costs) if quantity.key == key)
    return found


@pytest.mark.parametrize(("cell", "term"), [((0, BAD), "5"), ((1, 1 - BAD), "1")])
def test_what_if_equals_editing_the_cost_table(run, cell, term):
    varied = vary(run.assessment, run.scenario, quantity_of(run, term), Runner())
    for at in (5, varied.stated, 35):
        edited = set_cell(run.model.costs, *cell, f"{varied.values[at]}")
        judged = assess(run.assessment.predictions, Policy(rule_of(edited, run.dataset)))
        saved = summarise(judged, run.scenario).spending.against.saved
        assert varied.saved_anew[at] == pytest.approx(saved)
    assert varied.changed[varied.stated] == 0
    assert 0 < varied.steady[0] < varied.stated < varied.steady[1] < len(varied.values) - 1


@pytest.mark.parametrize("column", ["job", "income", "id"])
def test_segments_add_up_to_the_whole(run, column):
    segments, spending = (
        split_result(run.assessment, run.scenario, column, NO_NAMES, Runner()),
        run.card.evaluation.spending,
    )
    assert sum(segment.rows for segment in segments) == 500
    assert sum(segment.saved_in_total for segment in segments) == pytest.approx(
        500 * spending.saved_per_case
    )
    assert segments[-1].name == ("(all others)" if column == "id" else "(missing)")


def test_the_column_that_drives_the_outcome_is_worth_about_the_saving(run):
    income, amount, branch = map(
        price_columns(run.model, run.assessment, Runner()).get, ["income", "amount", "branch"]
    )
    assert income > run.card.evaluation.spending.saved_per_case / 2 > 3 * max(amount, branch)


@pytest.fixture(scope="module")
def campaign():
    slump = NamedScenario(
        "slump", {"postage": "2"}, (("gives", 0.1),), (Limit(LimitKind.SHARE, "visit", 0.05),)
    )
    broken = NamedScenario("broken", {"reach": "much"})
    limits = (Limit(LimitKind.BUDGET, "", 300),)
    scenario = Scenario(limits=limits, batch=500, baseline="skip", named=(slump, broken))
    return run_of(dataset_of(donors(), ignored="gift"), cost_file(CAMPAIGN), scenario)


def saved_anew(run, assumptions=(), **changes):
    costs, scenario = (
        set_assumptions(run.model.costs, assumptions),
        replace(run.scenario, **changes),
    )
    return run_of(run.dataset, costs, scenario).card.evaluation.spending.against.saved


def test_figures_are_ranked_by_the_money_that_they_move(campaign):
    swings = rank_quantities(campaign.assessment, campaign.scenario, Runner())
    mailed, saved = (
        campaign.assessment.actions == 0,
        campaign.card.evaluation.spending.against.saved,
    )
    gifts = np.nan_to_num(campaign.assessment.cases.numbers("gift"))
    by_subject = {swing.quantity.key: swing[1:] for swing in swings}
    for name, move in (
        ("postage", -0.25 * mailed.mean()),
        ("reach", 0.125 * (gifts * mailed).mean()),
    ):
        assert by_subject[name] == pytest.approx((saved - move, saved + move))
    widths = [abs(high - low) for low, high in by_subject.values()]
    assert widths == sorted(widths, reverse=True)


def test_varying_an_assumption_or_a_limit_equals_training_with_it(campaign):
    varied = vary(campaign.assessment, campaign.scenario, quantity_of(campaign, "reach"), Runner())
    assert (varied.values[[0, varied.stated, -1]] == [0, 0.5, 1]).all()
    assert varied.saved_anew[7] == pytest.approx(
        saved_anew(campaign, [("reach", str(varied.values[7]))])
    )
    curve = vary_limit(campaign.assessment, campaign.scenario, 0, Runner())
    limits = (Limit(LimitKind.BUDGET, "", curve.amounts[9]),)
    assert curve.saved[[0, 9]] == pytest.approx([0, saved_anew(campaign, limits=limits)])


def test_a_retuned_scenario_equals_training_with_it_or_says_why_not(campaign):
    slump, broken = compare_scenarios(campaign, campaign.scenario.named, Runner())
    named = campaign.scenario.named[0]
    wanted = saved_anew(
        campaign, named.assumptions.items(), base_rates=named.base_rates, limits=named.limits
    )
    assert (slump.retuned.gain, "must be a number" in broken) == (pytest.approx(wanted), True)


def test_a_scenario_stresses_the_rule_as_it_is_deployed():
    costs = cost_file("profit,good,bad\napprove,1,-loss\ndeny,0,0\nlet,loss,3\n")
    recession = NamedScenario("recession", {"loss": "6"}, (("bad", 0.5),))
    run = run_of(dataset_of(loans(3000)), costs, Scenario(baseline="approve"))
    (result,) = compare_scenarios(run, [recession], Runner())

    is_approved = run.assessment.actions == 0
    is_bad = run.assessment.cases.outcomes == BAD
    profit = 0.5 * is_approved[~is_bad].mean() - 0.5 * 6 * is_approved[is_bad].mean()
    assert -result.deployed.cost == pytest.approx(profit)
    assert result.deployed.gain == pytest.approx(profit - (0.5 - 0.5 * 6))
    assert result.retuned.gain > result.deployed.gain
    assert result.deployed.cost > run.spending.cost  # so a recession is bad news
    assert result.changes.startswith("Loss is 6, not 3. 50% of the cases turn out “bad”, not ")


def test_a_quantity_moves_in_every_cell_that_has_it():
    costs = cost_file("cost,good,bad\nleave,0,amount / 10\noffer,50,50 + 0.65 * amount / 10\n")
    run = run_of(dataset_of(loans(2000)), costs, Scenario(baseline="leave"))
    swings = rank_quantities(run.assessment, run.scenario, Runner())
    is_offered, is_bad = run.assessment.actions == 1, run.assessment.cases.outcomes == BAD
    kept = (0.035 * run.assessment.cases.numbers("amount") * is_bad * is_offered).mean()
    spent = 50 * is_offered.mean()
    assert {swing.quantity.title: swing[1:] for swing in swings} == {
        "“amount”": pytest.approx((0.75 * kept - spent, 1.25 * kept - spent)),
        "Cost of “offer”": pytest.approx((kept - 0.75 * spent, kept - 1.25 * spent)),
    }


def test_every_action_that_beats_the_usual_one_counts_as_a_catch():
    run = run_of(dataset_of(loans(2000)), REVIEW)
    hits = count_hits(run.assessment)
    decisions = np.array(run.model.costs.actions)[run.assessment.actions]
    is_bad = run.assessment.cases.outcomes == BAD
    assert set(hits.actions) == {"review", "deny"}
    assert hits.sensitivity.value == pytest.approx((decisions[is_bad] != "approve").mean())
    assert hits.specificity.value == pytest.approx((decisions[~is_bad] == "approve").mean())
    assert hits.counts[1][0] == (decisions[is_bad] == "approve").sum()


def test_cases_with_one_chance_share_one_reliability_band(run):
    coarse = np.where(run.assessment.probabilities[:, [BAD]] > 0.3, [0.6, 0.4], [0.1, 0.9])
    judged = assess(run.assessment.predictions.with_probabilities(coarse), run.model.policy)
    bands = reliability_bands(judged, BAD)
    assert [band.predicted for band in bands] == pytest.approx([0.1, 0.6])


def test_the_pruning_path_decides_by_estimates_and_counts_real_amounts(campaign):
    test, rule, forest = campaign.dataset.test, campaign.model.policy.rule, campaign.ranked.forest
    losses = trace_losses(forest, np.zeros(1), test, None, rule, Runner())
    actions, _ = rule.choose(predict(forest, test.matrix, Runner()), rule.price(test))
    gift, km = np.nan_to_num(test.numbers("gift")), test.numbers("km")
    earned = np.choose(actions, [gift / 2 - 1, gift - 1 - km / 8, 0])
    assert losses.means["cost"][0] == pytest.approx(-earned.mean())
