"""Elkan's ways of taking costs into account, side by side on the same test rows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from csdesk.engine.analysis.learners import Learner
from csdesk.engine.analysis.rebalancing import Balance, Rebalance, find_balance, rebalance
from csdesk.engine.analysis.run import Run
from csdesk.engine.analysis.thresholds import sweep_thresholds, threshold_actions
from csdesk.engine.base.arrays import Ints
from csdesk.engine.base.confidence import Interval
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import amount, amounts_like, count, figure
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.evaluation.assessment import assess
from csdesk.engine.evaluation.baselines import baseline_actions
from csdesk.engine.evaluation.intervals import Bootstrap
from csdesk.engine.evaluation.policies import PolicyKind, PolicyMeter
from csdesk.engine.model.policy import Policy
from csdesk.engine.model.predictions import PredictedRows, Predictions

THIS_MODEL = "This model"
_REBALANCED = {
    Rebalance.WEIGHTS: "Reweighted",
    Rebalance.UNDERSAMPLING: "Undersampled",
    Rebalance.STRATIFIED: "Undersampled by strata",
    Rebalance.OVERSAMPLING: "Oversampled",
}
_BY_COSTS = "Least expected cost"
_TASK = "Comparing the strategies"


@dataclass(frozen=True)
class RebalancingPlan:
    """The settings for rebalancing. `p0` is the chance at which a rebalanced learner cuts."""

    p0: float = 0.5
    strata: str | None = None  # the column for stratified undersampling
    seed: int = 0

    def __post_init__(self) -> None:
        if not 0 < self.p0 < 1:
            raise InputError(f"p0 is between 0 and 1, not {figure(self.p0, 'g')}.")


@dataclass(frozen=True)
class Entry:
    """How one learner fares with one strategy."""

    learner: str
    strategy: str
    cost: float
    saved: float  # per case, against the headline's baseline
    interval: Interval | None
    lead: Interval | None  # of its saving over this model's own decisions, on the same rows


@dataclass(frozen=True)
class Comparison:
    """The results of all the learners and strategies that were tried."""

    entries: list[Entry]
    balance: Balance | None
    left_out: list[str]  # why some strategies are missing

    @property
    def learners(self) -> list[str]:
        return list(dict.fromkeys(entry.learner for entry in self.entries))

    @property
    def strategies(self) -> list[str]:
        return list(dict.fromkeys(entry.strategy for entry in self.entries))

    def cell(self, learner: str, strategy: str, unit: str, between: str = " ") -> str:
        """Spell one entry's saving and its interval, or return "" if it was not tried."""
        spell = amounts_like((entry.saved for entry in self.entries), unit)
        for entry in self.entries:
            if (entry.learner, entry.strategy) == (learner, strategy):
                interval = " to ".join(map(spell, entry.interval or ())) or "no interval"
                return f"{spell(entry.saved)}{between}({interval})"
        return ""

    def verdict(self, unit: str) -> str:
        """Say whether any other learner or strategy clearly beats this model's own decisions."""
        (proposed,) = (
            entry
            for entry in self.entries
            if (entry.learner, entry.strategy) == (THIS_MODEL, _BY_COSTS)
        )
        others = [entry for entry in self.entries if entry is not proposed]
        ahead = [entry for entry in others if entry.lead and entry.lead[0] > 0]
        best = max(ahead or others, key=lambda entry: entry.saved)
        name = f"{best.learner[0].lower()}{best.learner[1:]}, {best.strategy.lower()}"
        gap = amount(abs(best.saved - proposed.saved), unit)
        if ahead:
            better = count(len(ahead), "other way does", "other ways do")
            return f"{better} better here: the best ({name}) saves {gap} more per case."
        tried = f"None of {len(others)} other ways does clearly better"
        if best.saved > proposed.saved:
            return f"{tried}: the best ({name}) leads by {gap} per case, which could be luck."
        if best.saved == proposed.saved:
            return f"{tried}: the best ({name}) saves the same."
        return f"{tried}: the best ({name}) saves {gap} less per case."


def compare_strategies(
    run: Run, learners: Mapping[str, Learner], plan: RebalancingPlan, runner: Runner
) -> Comparison:
    """Price each strategy, with no limit or threshold. A rebalanced learner cuts at p0."""
    dataset = run.dataset
    rule = run.model.policy.rule
    policy = run.model.policy.by_costs_alone()
    assessment = run.assessment.left_alone.under(policy)
    if not (dataset.test and run.fitted.test and len(assessment.shares)):
        raise InputError("Comparing strategies needs test rows whose costs are known.")
    bootstrap = Bootstrap(assessment)
    baseline = baseline_actions(assessment, run.scenario)
    meter = PolicyMeter(assessment, baseline, bootstrap)

    def entry(learner: str, strategy: str, actions: Ints) -> Entry:
        result = meter.measure(PolicyKind.PROPOSED, actions)
        lead = bootstrap.saving(assessment.spent(actions), [assessment.spent(assessment.actions)])
        return Entry(learner, strategy, result.cost, result.gain, result.interval, lead)

    decided_by_model = _by_probabilities(
        policy, run.fitted.test.left_alone(), run.fitted.validation
    )
    entries = [entry(THIS_MODEL, strategy, actions) for strategy, actions in decided_by_model]
    balance, rebalanced, left_out = _rebalance_all(run, plan)
    for number, (name, learn) in enumerate(learners.items()):
        runner.report(_TASK, number / len(learners))
        test, unseen = learn(dataset, runner.quietly())
        tested = Predictions(dataset.test, PredictedRows.TEST, test)
        validated = Predictions(dataset.train, PredictedRows.OUT_OF_BAG, unseen())
        decided = _by_probabilities(policy, tested, validated)
        entries += (entry(name, strategy, actions) for strategy, actions in decided)
        for done, (strategy, changed) in enumerate(rebalanced.items(), start=1):
            assert balance
            runner.report(_TASK, (number + done / (len(rebalanced) + 1)) / len(learners))
            probabilities, _ = learn(changed, runner.quietly())
            raw = assess(tested.with_probabilities(probabilities), Policy(rule))
            is_positive = raw.probabilities[:, balance.positive] >= balance.p0
            outcomes = np.where(is_positive, balance.positive, 1 - balance.positive)
            entries.append(entry(name, strategy, np.array(rule.right_actions)[outcomes]))
    return Comparison(entries, balance, left_out)


def _by_probabilities(
    policy: Policy, test: Predictions, unseen: Predictions
) -> Iterator[tuple[str, Ints]]:
    """Yield the name and the test actions of each strategy that needs only probabilities.

    The empirical threshold is learned on `unseen`, the predictions for the training rows.
    """
    assessment = assess(test, policy)
    training = assess(unseen, policy)
    half_cut = f"Cut at {figure(0.5)}" if test.probabilities.shape[1] == 2 else "Likeliest class"
    yield half_cut, assessment.half_cut_actions
    yield _BY_COSTS, assessment.actions
    if len(training.shares):
        positive = policy.rule.class_priority[0]
        threshold = sweep_thresholds(training, positive).cheapest_threshold
        yield "Empirical threshold", threshold_actions(assessment, positive, threshold)


def _rebalance_all(
    run: Run, plan: RebalancingPlan
) -> tuple[Balance | None, dict[str, Dataset], list[str]]:
    """Return the balance, a rebalanced dataset by strategy, and the reasons for any left out."""
    dataset = run.dataset
    balance = None
    datasets = {}
    try:
        balance = find_balance(dataset, run.model.policy.rule, run.model.policy.population, plan.p0)
        for how, name in _REBALANCED.items():
            if plan.strata or how is not Rebalance.STRATIFIED:
                train = rebalance(dataset.train, balance, how, plan.strata, plan.seed)
                datasets[name] = replace(dataset, train=train)
    except InputError as error:
        return balance, datasets, [str(error)]
    return balance, datasets, []
