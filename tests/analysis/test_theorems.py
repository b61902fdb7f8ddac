from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import CategoricalNB

from csdesk.engine.analysis.learners import naive_bayes
from csdesk.engine.analysis.rebalancing import Rebalance, find_balance, rebalance, theorem_1_factor
from csdesk.engine.analysis.strategies import RebalancingPlan, compare_strategies
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.rule import UNDECIDED
from csdesk.engine.evaluation.assessment import assess
from csdesk.engine.evaluation.intervals import Bootstrap
from csdesk.engine.evaluation.policies import PolicyKind, PolicyMeter
from csdesk.engine.model.policy import Policy
from csdesk.engine.model.population import Population, find_population
from csdesk.engine.model.predictions import PredictedRows, Predictions
from csdesk.engine.model.scenario import Scenario
from csdesk.engine.pipeline.retraining import _require_as_good
from tests.analysis.simulation import cases_of, draw, least_cost, simulated, true_chances
from tests.support import CREDIT, dataset_of, evaluate, loans, rule_of, run_of


@pytest.mark.parametrize(
    ("p", "b", "real", "adjusted"), [(0.9, 0.5, 0.1, 0.5), (0.3, 0.2, 0.05, 0.082759)]
)
def test_theorem_2(p, b, real, adjusted):
    population = Population((b, 1 - b), (real, 1 - real))
    assert population.adjust(np.array([[p, 1 - p]]))[0, 0] == pytest.approx(adjusted, abs=1e-6)


def test_classes_without_a_rate_share_the_rest_in_proportion():
    dataset = dataset_of(loans(), "job")
    real, sample = np.array(find_population(dataset, [("Nurse", 0.7)]).real), dataset.class_shares
    assert (real[2], real.sum()) == pytest.approx((0.7, 1))
    assert real[0] / real[3] == pytest.approx(sample[0] / sample[3])


def test_theorem_1():
    dataset = dataset_of(loans())
    assert theorem_1_factor(1 / 6, 0.5) == pytest.approx(0.2)
    assert find_balance(dataset, rule_of(CREDIT, dataset), None, 0.5).factor == pytest.approx(0.2)
    assert find_balance(dataset, rule_of(CREDIT, dataset), None, 1 / 6).factor == pytest.approx(1)


def test_resampling_gives_the_factor_and_keeps_each_stratums_share():
    dataset = simulated(4000, 0.2)
    train, balance = dataset.train, find_balance(dataset, rule_of(CREDIT, dataset), None, 0.5)

    def counts(cases):
        return np.bincount(3 * cases.outcomes + cases.numbers("zone").astype(int)).reshape(2, 3)

    fewer, more = (
        rebalance(train, balance, how, "zone", 0)
        for how in (Rebalance.STRATIFIED, Rebalance.OVERSAMPLING)
    )
    assert counts(fewer) == pytest.approx(counts(train) * [[1], [0.2]], abs=1)
    assert (counts(more) == counts(train) * [[5], [1]]).all()


def logistic(dataset, _):
    train = dataset.train
    fitted = LogisticRegression(C=1e6).fit(train.matrix, train.outcomes, train.weights)
    return fitted.predict_proba(dataset.test.matrix), partial(fitted.predict_proba, train.matrix)


@pytest.mark.parametrize(
    ("sampled", "real", "p0"), [(0.15, None, 0.5), (0.15, None, 0.05), (0.5, 0.05, 0.5)]
)
def test_every_strategy_but_the_half_cut_comes_near_the_known_optimum(sampled, real, p0):
    scenario = Scenario((("bad", real),) if real else ())
    run = run_of(simulated(60_000, sampled), CREDIT, scenario)
    entries = compare_strategies(
        run, {"logistic": logistic}, RebalancingPlan(p0, "zone"), Runner()
    ).entries
    costs = {entry.strategy: entry.cost for entry in entries if entry.learner == "logistic"}
    optimum = least_cost(real or sampled)
    assert costs.pop("Cut at 0.5") > 1.15 * optimum
    assert list(costs.values()) == pytest.approx([optimum] * 6, rel=0.05)
    assert run.card.evaluation.spending.cost == pytest.approx(optimum, rel=0.08)


@pytest.mark.parametrize(
    ("rows", "copies", "sampled"), [(300, 1, 0.15), (3000, 1, 0.15), (300, 4, 0.15), (600, 1, 0.5)]
)
def test_the_interval_covers_the_true_saving_as_often_as_it_claims(rows, copies, sampled):
    rule, real, covered = rule_of(CREDIT, simulated(100, 0.2)), 0.15, []
    truth = min(5 * real, 1 - real) - least_cost(real)
    for seed in range(200):
        is_bad, score = draw(rows, sampled, seed)
        predictions = Predictions(
            cases_of(is_bad, copies),
            PredictedRows.TEST,
            true_chances(score.repeat(copies), sampled),
        )
        population = Population((sampled, 1 - sampled), (real, 1 - real))
        low, high = evaluate(
            predictions, rule, population if sampled != real else None
        ).spending.single.interval
        covered.append(low <= truth <= high)
    assert 0.9 <= np.mean(covered) <= 0.99


def test_a_saving_that_rests_on_a_few_cases_may_be_much_larger_but_hardly_smaller():
    is_bad = np.arange(400) < 6
    rule = rule_of(CREDIT, simulated(100, 0.2))
    chances = np.column_stack([is_bad, ~is_bad]).astype(float)
    judged = assess(Predictions(cases_of(is_bad), PredictedRows.TEST, chances), Policy(rule))
    saving = 5.0 * is_bad
    low, high = Bootstrap(judged).saving(np.zeros(400), [saving])
    assert high - saving.mean() > 1.3 * (saving.mean() - low)


def test_a_policy_is_compared_only_on_the_cases_that_it_decides():
    is_bad = np.arange(100) % 2 == 0
    rule = rule_of(CREDIT, simulated(100, 0.2))
    predictions = Predictions(cases_of(is_bad), PredictedRows.TEST, np.full((100, 2), 0.5))
    judged = assess(predictions, Policy(rule))
    approve, deny = 0, 1
    meter = PolicyMeter(judged, np.full(100, approve), Bootstrap(judged))
    recorded = np.where(np.arange(100) < 20, deny, UNDECIDED)
    result = meter.measure(PolicyKind.TODAY, recorded, with_interval=False)
    assert (result.cost, result.gain) == pytest.approx((0.5, 2.5 - 0.5))


def test_reweighting_shrinks_the_effective_sample():
    is_bad, rule = np.arange(100) < 50, rule_of(CREDIT, simulated(100, 0.2))
    predictions = Predictions(cases_of(is_bad), PredictedRows.TEST, np.full((100, 2), 0.5))
    evaluation = evaluate(predictions, rule, Population((0.5, 0.5), (0.1, 0.9)))
    assert evaluation.effective_rows == pytest.approx(50 / (0.1**2 + 0.9**2))
    assert evaluation.spending.single.cost == pytest.approx(0.5)


def test_naive_bayes_equals_scikit_learns_on_categories():
    frame = loans().dropna()
    dataset = dataset_of(
        frame[["job", "status"]].assign(rich=np.where(frame.income > 50, "y", "n"))
    )
    peer = CategoricalNB().fit(dataset.train.matrix, dataset.train.outcomes)
    assert naive_bayes(dataset, Runner())[0] == pytest.approx(
        peer.predict_proba(dataset.test.matrix)
    )


def test_a_retrained_model_from_few_rows_must_not_risk_half_the_saving():
    """The new decisions are a little worse, within luck. That is enough only with as many rows."""
    is_bad, score = draw(200, 0.2)
    rule = rule_of(CREDIT, simulated(100, 0.2))
    predictions = Predictions(cases_of(is_bad), PredictedRows.TEST, true_chances(score, 0.2))
    old = assess(predictions, Policy(rule))
    new_spent = old.spent(old.actions) + 0.05 + np.resize([4.0, -4.0], 200)
    model = SimpleNamespace(predictor=SimpleNamespace(training_rows=1000), costs=rule.table)
    check = SimpleNamespace(model=model)
    _require_as_good(check, old, new_spent, rows=1000)
    with pytest.raises(InputError, match="Wait for more cases"):
        _require_as_good(check, old, new_spent, rows=200)
