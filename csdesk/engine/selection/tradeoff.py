"""What each candidate achieves on the held-out rows, under the costs, base rates and limits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats, Ints
from csdesk.engine.base.confidence import Z
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.rule import UNDECIDED, CostRule
from csdesk.engine.data.dataset import Cases, Dataset
from csdesk.engine.data.recipe.formula import no_data
from csdesk.engine.evaluation.assessment import Assessment, assess
from csdesk.engine.evaluation.baselines import baseline_actions, choose_baseline
from csdesk.engine.evaluation.verdict import word_baseline
from csdesk.engine.forest.predict import softmax
from csdesk.engine.model.policy import Policy
from csdesk.engine.model.predictions import brier_scores
from csdesk.engine.model.scenario import Scenario
from csdesk.engine.model.today import TODAY
from csdesk.engine.pruning.losses import Loss
from csdesk.engine.selection.options import Allowance, Family
from csdesk.engine.selection.survey import Candidate, Survey

_SOFTNESS = 0.3  # of a case's stake: costs this far apart count as a near tie
_LEAST_STAKE = 0.01  # of a case's mean regret
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Means:
    """A mean for each candidate. They are of the same rows, so a gap is surer than either mean."""

    values: Floats
    errors: Floats  # candidates by candidates: the standard error of the gap

    def gap(self, at: int, reference: int = 0) -> float:
        """Return by how much the mean of one candidate exceeds that of another."""
        return float(self.values[at] - self.values[reference])

    def noise(self, reference: int = 0) -> Floats:
        """Return, for each candidate, the largest gap from the reference that luck explains."""
        return np.asarray(Z * self.errors[reference])


@dataclass(frozen=True, eq=False)
class Tradeoff:
    """Size against accuracy and saving. The first candidate is the full forest."""

    candidates: list[Candidate]
    policy: Policy
    scenario: Scenario
    goal: Loss  # ERROR where every error costs the same
    accuracy: Means
    saving: Means  # per case
    baseline: str  # in words
    scores: Means  # the steady losses by which a size is chosen
    at_stake: float  # the score of knowing no more than the class shares

    @cached_property
    def leaves(self) -> Ints:
        return np.array([candidate.leaves for candidate in self.candidates])

    @property
    def has_costs(self) -> bool:
        """Whether the saving says more than the accuracy does."""
        return not _counts_errors(self.policy)

    @property
    def rows(self) -> int:
        """The number of held-out rows that the candidates were judged on."""
        return len(self.candidates[0].held_out.cases.rows)

    def is_clearly_worse(self, reference: int) -> Bools:
        """Mark the candidates whose score is worse than this one's beyond luck."""
        gaps = self.scores.values - self.scores.values[reference]
        return np.asarray(gaps > self.scores.noise(reference))

    def within(self, allowance: Allowance, reference: int = 0) -> Bools:
        """Mark the candidates that lose no more than this against another."""
        values = (self.saving if allowance.of_saving else self.accuracy).values
        whole = abs(values[reference]) if allowance.of_saving else 1.0
        return np.asarray(
            values >= values[reference] - whole * (allowance.per_cent / 100 + _ROUNDING)
        )

    def curve(self, chosen: int | None = None) -> list[int]:
        """Return the positions of the candidates to plot, smallest first.

        Pruned forests are shown only beyond the largest compact one, unless one is chosen.
        """
        is_compact = np.array([candidate.family is Family.COMPACT for candidate in self.candidates])
        shown = is_compact | (self.leaves > self.leaves[is_compact].max(initial=0))
        shown[[0, chosen or 0]] = True
        return sorted(map(int, np.flatnonzero(shown)), key=lambda at: (self.leaves[at], -at))


def weigh_survey(
    dataset: Dataset,
    survey: Survey,
    rule: CostRule,
    scenario: Scenario,
    loss: Loss | None,
    runner: Runner,
) -> Tradeoff:
    """Judge a survey's candidates under the costs and the scenario."""
    scenario, _ = scenario.fitted_to(dataset, rule)
    cases = survey.candidates[0].held_out.cases
    try:
        is_recorded = scenario.today and (scenario.today.actions(cases, rule) != UNDECIDED).any()
    except InputError:  # only the test file has today's decisions
        is_recorded = False
    if scenario.today and not is_recorded:
        is_today = scenario.find_baseline(rule) == TODAY
        scenario = replace(scenario, today=None, baseline=None if is_today else scenario.baseline)
    # With no batch stated, a count is for as many cases as the result is measured on.
    scenario = replace(scenario, batch=scenario.batch or len((dataset.test or cases).rows))
    return weigh(survey.candidates, scenario.policy(dataset, rule), scenario, loss, runner)


def weigh(
    candidates: list[Candidate],
    policy: Policy,
    scenario: Scenario,
    loss: Loss | None,
    runner: Runner,
) -> Tradeoff:
    """Work out each candidate's accuracy, saving and score on its held-out rows.

    `loss` says what the score is about. With None it is the cost.
    """

    def judge(candidate: Candidate) -> Assessment:
        return assess(candidate.held_out, policy)

    judged = list(runner.map("Weighing the sizes", judge, candidates))
    first = judged[0]
    cases = judged[0].predictions.cases
    chances = [result.predictions.probabilities for result in judged]
    is_right = [policy.rule.most_probable(forecast) == cases.outcomes for forecast in chances]

    goal = loss or Loss.COST
    baseline = ""
    saving = Means(np.zeros(len(judged)), np.zeros((len(judged), len(judged))))
    if len(first.actions):
        actions = baseline_actions(first, scenario)
        saved = [first.spent(actions.clip(0)) - result.spent(result.actions) for result in judged]
        weights = first.cases.weights * (actions != UNDECIDED)
        saving = _means(saved, replace(first.cases, weights=weights))
        name = choose_baseline(first, scenario)
        baseline = word_baseline(name, bool(scenario.today) and name == TODAY)
    if goal is Loss.COST and (_counts_errors(policy) or not len(first.actions)):
        goal = Loss.ERROR

    shares = np.bincount(cases.outcomes, cases.weights, chances[0].shape[1]) / cases.weights.sum()
    forecasts = [*chances, np.broadcast_to(shares, chances[0].shape)]
    scored = cases
    if goal is Loss.BRIER:
        by_row = [brier_scores(forecast, cases) for forecast in forecasts]
    elif goal is Loss.ERROR:
        by_row = smoothed_regrets(forecasts, 1 - np.eye(len(shares))[None], cases.outcomes)
    else:
        scored = first.cases
        forecasts = [forecast[first.is_counted] for forecast in forecasts]
        by_row = smoothed_regrets(forecasts, costs_under_limits(judged), scored.outcomes)
    scores = _means(by_row[:-1], scored)
    accuracy = _means(is_right, cases)
    at_stake = float(np.average(by_row[-1], weights=scored.weights))
    return Tradeoff(
        candidates=candidates,
        policy=policy,
        scenario=scenario,
        goal=goal,
        accuracy=accuracy,
        saving=saving,
        baseline=baseline,
        scores=scores,
        at_stake=at_stake,
    )


def smoothed_regrets(forecasts: Sequence[Floats], costs: Floats, outcomes: Ints) -> list[Floats]:
    """Return what each forecast costs each case beyond a perfect one, if near ties go by lot.

    Real cost jumps where a chance crosses its switch point, and so is noisy. This is a proper
    score in the unit of the costs, which changes only near that point and by the case's stakes.
    """
    least, second = np.moveaxis(np.sort(costs, axis=1)[:, :2], 1, 0)
    floor = _LEAST_STAKE * np.ptp(costs, axis=1).mean(axis=1, keepdims=True)
    regrets = np.maximum(second - least, np.where(floor > 0, floor, 1.0))
    softness = _SOFTNESS / (1 / regrets).mean(axis=1, keepdims=True)  # a harmonic mean
    every = np.broadcast_to(costs, (len(outcomes), *costs.shape[1:]))
    real = every[np.arange(len(outcomes)), :, outcomes]

    def cost(expected: Floats) -> Floats:
        lots = softmax(-expected / softness)
        return np.asarray((lots * (real + softness * np.log(lots.clip(1e-300)))).sum(axis=1))

    perfect = cost(real)
    return [cost(np.einsum("nak,nk->na", every, forecast)) - perfect for forecast in forecasts]


def costs_under_limits(judged: Sequence[Assessment]) -> Floats:
    """Return the counted cases' costs, with each use of a limit charged at its typical price."""
    first = judged[0]
    costs = first.costs
    spend = first.case_costs.spend[first.is_counted]
    prices = np.median([result.choice.prices for result in judged], axis=0)
    certain = np.eye(costs.shape[2])[:, None]
    for limit, price in zip(first.policy.limits, prices, strict=True):
        uses = [limit.use(first.rule.table, outcome, spend) for outcome in certain]
        costs = costs + price * np.stack(uses, axis=2)
    return costs


def _counts_errors(policy: Policy) -> bool:
    """Whether every error costs 1 and there is no limit, so that cost is just the error rate."""
    rule = policy.rule
    if policy.limits or rule.table.variables or len(rule.table.actions) != len(rule.right_actions):
        return False
    costs = rule.table.evaluate(no_data)[0, list(rule.right_actions)]
    return np.array_equal(costs, 1 - np.eye(len(costs)))


def _means(by_row: Sequence[Floats | Bools], cases: Cases) -> Means:
    """Average each candidate's values over the rows. A group's rows err together, so count once."""
    shares = cases.weights / (cases.weights.sum() or 1)
    units = cases.sampling_units
    values = np.array([np.einsum("n,n->", row_values, shares) for row_values in by_row])
    pairs = zip(by_row, values, strict=True)
    by_unit = np.array(
        [np.bincount(units, shares * (row_values - mean)) for row_values, mean in pairs]
    )
    products = by_unit @ by_unit.T
    variances = products.diagonal()
    return Means(values, np.sqrt((variances + variances[:, None] - 2 * products).clip(0)))
