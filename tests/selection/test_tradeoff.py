from dataclasses import replace

import numpy as np
import pytest

from csdesk.engine.base.runner import Runner
from csdesk.engine.model.limits import Limit, LimitKind
from csdesk.engine.model.scenario import Scenario
from csdesk.engine.pruning.losses import Loss
from csdesk.engine.selection.options import Allowance, Options
from csdesk.engine.selection.selector import recommend, select
from csdesk.engine.selection.sentences import describe_candidate
from csdesk.engine.selection.tradeoff import Means, smoothed_regrets, weigh_survey
from tests.selection.test_survey import survey_of
from tests.support import BY_AMOUNT, CREDIT, REVIEW, dataset_of, loans, rule_of

ERRORS = "cost,good,bad\ngood,0,1\nbad,1,0\n"


@pytest.fixture(scope="module")
def weighed():
    dataset = dataset_of(loans())
    survey = survey_of(dataset)

    def weigh(costs, scenario=None, loss=None):
        rule = rule_of(costs, dataset)
        return weigh_survey(dataset, survey, rule, scenario or Scenario(), loss, Runner())

    return weigh


def invented(tradeoff, leaves, scores, error=0.0):
    """Candidates of these sizes, whose accuracy is 1 less their score."""
    candidates = [replace(tradeoff.candidates[0], leaves=size) for size in leaves]
    scores = Means(np.array(scores), np.full((len(leaves), len(leaves)), error))
    accuracy = replace(scores, values=1 - scores.values)
    return replace(tradeoff, candidates=candidates, scores=scores, accuracy=accuracy)


def test_accuracy_and_saving_are_those_of_the_held_out_decisions(weighed):
    tradeoff, saved = weighed(BY_AMOUNT, Scenario(baseline="approve")), []
    for at, candidate in enumerate(tradeoff.candidates):
        cases, chance = candidate.held_out.cases, candidate.held_out.probabilities[:, 0]
        is_bad, amount = cases.outcomes == 0, cases.numbers("amount")
        saved.append((chance > 0.2) * np.where(is_bad, 0.6, -0.15) * amount)
        assert tradeoff.saving.values[at] == pytest.approx(saved[-1].mean())
        assert tradeoff.accuracy.values[at] == pytest.approx(np.mean((chance > 0.5) == is_bad))
    gaps = saved[0] - saved[-1]
    assert tradeoff.saving.errors[0, -1] == pytest.approx(gaps.std() / np.sqrt(len(gaps)))


def test_the_goal_follows_the_costs_base_rates_limits_and_a_request(weighed):
    plain, limited = weighed(CREDIT), Scenario(limits=(Limit(LimitKind.SHARE, "deny", 0.05),))
    assert (weighed(ERRORS).goal, plain.goal) == (Loss.ERROR, Loss.COST)
    asked = weighed(CREDIT, loss=Loss.ERROR)
    assert asked.scores.values == pytest.approx(weighed(ERRORS).scores.values)
    for scenario in (limited, Scenario(base_rates=(("bad", 0.02),))):
        assert weighed(CREDIT, scenario).scores.values != pytest.approx(plain.scores.values, 0.05)


@pytest.mark.parametrize("costs", [CREDIT, REVIEW, ERRORS])
def test_the_smoothed_regret_is_a_proper_score_in_the_unit_of_the_costs(costs):
    matrix = rule_of(costs).table.evaluate(None)
    forecasts = [np.array([[1 - chance, chance]] * 2) for chance in np.linspace(0, 1, 51)]
    regrets = np.array(smoothed_regrets(forecasts, matrix, np.arange(2)))
    for truth in (5, 10, 25, 35):
        assert (regrets @ forecasts[truth][0]).argmin() == truth
    assert (regrets[0, 0], regrets[-1, 1]) == pytest.approx((0, 0))
    shifted = 100 * matrix + np.array([7, -30])
    assert smoothed_regrets(forecasts, shifted, np.arange(2)) == pytest.approx(100 * regrets)


def test_sharper_chances_far_from_the_switch_point_are_worth_next_to_nothing():
    forecasts = [np.array([[1 - chance, chance]]) for chance in (0.05, 0.25, 0.75, 0.95)]
    costs = rule_of(CREDIT).table.evaluate(None)
    low, middle, high, highest = smoothed_regrets(forecasts, costs, np.array([1]))
    assert high - highest < 0.01 * (low - middle)


@pytest.mark.parametrize(
    ("leaves", "scores", "error", "chosen"),
    [
        ((5000, 100), (0.2, 0.2002), 0, 100),
        ((5000, 100), (0.2, 0.22), 1, 5000),
        ((200_000, 8000), (0.2, 0.204), 0, 8000),
        ((200_000, 8000), (0.2, 0.21), 0, 200_000),  # a whole point is not given up for size
        ((200_000, 8000), (0.2, 0.21), 0.01, 8000),  # unless that could be luck
        ((200_000, 8000), (0.2, 0.3), 0, 200_000),
    ],
)
def test_a_larger_forest_must_be_measurably_better_and_worth_its_size(
    weighed, leaves, scores, error, chosen
):
    assert leaves[recommend(invented(weighed(ERRORS), leaves, scores, error))] == chosen


@pytest.mark.parametrize(
    ("options", "chosen", "words"),
    [
        ({"max_leaves": 999}, 1, "none within the budget classifies better"),
        ({"lose_at_most": Allowance(0.5, False)}, 1, "loses at most 0.5 points"),
        ({"lose_at_most": Allowance(2, False)}, 2, "loses at most 2 points"),
        ({"lose_at_most": Allowance(0, False), "max_leaves": 50}, 2, "though it loses more"),
    ],
)
def test_a_budget_and_an_allowance(weighed, options, chosen, words):
    tradeoff = invented(weighed(ERRORS), (1000, 500, 20), (0.1, 0.105, 0.12))
    found = select(None, None, tradeoff, None, Options(**options), None, Runner())
    assert (found.candidate, words in found.reason) == (chosen, True)


def test_the_sentence_says_whether_a_loss_is_noise(weighed):
    tradeoff = invented(weighed(ERRORS), (130_000, 1000, 10), (0.1, 0.101, 0.15), 0.002)
    assert [describe_candidate(tradeoff, at) for at in (1, 2)] == [
        "1,000 leaves, 1/130 of the full forest. Against that, it is 0.1 points less accurate "
        "(within the noise).",
        "10 leaves, 1/13,000 of the full forest. Against that, it is 5.0 points less accurate.",
    ]


def test_a_loss_that_the_steadier_score_confirms_is_not_called_noise(weighed):
    tradeoff = invented(weighed(ERRORS), (85_000, 8000), (0.3, 0.311), 0.002)
    unsure = replace(tradeoff.accuracy, errors=np.full((2, 2), 0.006))
    assert describe_candidate(replace(tradeoff, accuracy=unsure), 1).endswith(
        "1.1 points less accurate."
    )


def test_the_reason_says_what_a_budget_costs(weighed):
    tradeoff = invented(weighed(ERRORS), (1000, 500, 20), (0.1, 0.1001, 0.12))
    tight, ample = (
        select(None, None, tradeoff, None, Options(max_leaves=most), None, Runner()).reason
        for most in (50, 500)
    )
    assert tight.endswith("Against the best, of 1,000 leaves, it is 2.0 points less accurate.")
    assert "Against the best" not in ample
