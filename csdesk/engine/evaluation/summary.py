"""What decisions cost on cases whose outcomes are known, and what simpler rules would have cost."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from csdesk.engine.costs.rule import UNDECIDED
from csdesk.engine.evaluation.assessment import Assessment
from csdesk.engine.evaluation.baselines import (
    Baseline,
    baseline_actions,
    choose_baseline,
    compare_with,
)
from csdesk.engine.evaluation.intervals import (
    Bootstrap,
    allow_for_unseen_losses,
    effective_rows,
    spent_within_limits,
)
from csdesk.engine.evaluation.policies import PolicyKind, PolicyMeter, PolicyResult
from csdesk.engine.model.limits import Limit, LimitKind
from csdesk.engine.model.predictions import PredictedRows
from csdesk.engine.model.scenario import Scenario
from csdesk.engine.model.today import TODAY

_MOST_ACTIONS = 3  # to list each as a baseline
_DEFAULT_SCENARIO = Scenario()


@dataclass(frozen=True)
class LimitEffect:
    """How a limit works out on the judged rows."""

    used: float  # in the terms of its amount; for recall, what was really caught
    # What one more case or unit of money is expected to save, or one more catch to cost. None
    # under a threshold, which does not go by money.
    worth: float | None


@dataclass(frozen=True)
class Spending:
    """What the decisions and their baselines cost, as weighted means with benefits negated."""

    weight: float  # of the decided cases; their number, if rows are not weighted
    cost: float
    single_action: str  # the cheapest action to take for everyone, within any limits
    single: Baseline
    other_singles: dict[str, Baseline]  # by action, if there are few
    half_cut: Baseline  # the right action for the most probable class
    today: Baseline | None  # on the cases whose decision is recorded
    unlimited: Baseline | None  # the model without its limits
    has_negative_costs: bool
    counts: tuple[tuple[float, ...], ...]  # actions by outcomes, by weight
    totals: tuple[tuple[float, ...], ...]
    baseline: str  # the headline's: an action, or TODAY
    against: Baseline
    volume: int | None = None  # cases a year
    without_today: int = 0  # the rows whose decision of today is blank
    by_costs: Baseline | None = None  # the model without its threshold
    limits: tuple[LimitEffect, ...] = ()
    # Of a year's cases, those that the figures stand for. 0 if they hold for one batch only.
    yearly_share: float = 1.0
    policies: tuple[PolicyResult, ...] = ()  # the proposed one, the baseline, and the others

    @property
    def proposed(self) -> PolicyResult:
        """How the model's own decisions fare."""
        return self.policies[0]

    @property
    def baseline_policy(self) -> PolicyResult:
        """How the headline's baseline fares."""
        return self.policies[1]

    @property
    def is_against_today(self) -> bool:
        return self.baseline == TODAY and self.today is not None

    @property
    def decided_a_year(self) -> float | None:
        """The number that turns a figure per case into one per year, if there is one."""
        return (self.volume or 0) * self.yearly_share or None

    @property
    def saved_per_year(self) -> float | None:
        """The yearly saving against the headline's baseline, or None with no yearly volume."""
        return self.decided_a_year and self.decided_a_year * self.against.saved

    @property
    def saved_per_case(self) -> float:
        """The saving against `single_action`, which need not be the headline's baseline."""
        return self.single.saved

    @property
    def savings(self) -> float | None:
        """The share of the cost of `single_action` that is saved.

        It is None if that cost is 0 or costs can be negative, as a share then has no meaning.
        """
        if self.has_negative_costs or self.single.cost == 0:
            return None
        return 1 - self.cost / self.single.cost

    def total(self, per_case: float) -> float:
        """Turn a figure per case into the total for the judged cases."""
        return per_case * self.weight


@dataclass(frozen=True)
class Evaluation:
    """The figures of a model on some labelled rows: its accuracy, and the money if known."""

    source: PredictedRows
    rows: int
    effective_rows: float  # as many unweighted rows would say as much (Kish)
    undecided: int
    accuracy: float  # of the most probable class, over all the rows
    spending: Spending | None  # None if the rows cannot support a figure
    unpriced: int = 0  # decided, but lacking the real amount
    is_unseen: bool = True  # false if many of the rows are training rows too
    has_control_group: bool = False  # then the money rests on no assumed effect
    assumes_effect: bool = False


def summarise(
    assessment: Assessment,
    scenario: Scenario = _DEFAULT_SCENARIO,
    by_costs: Assessment | None = None,
) -> Evaluation:
    """Work out an assessment's figures, against the scenario's baseline and for its volume.

    `by_costs` is the assessment without the threshold, if the policy's rule cannot give that.
    """
    known = assessment.predictions
    policy = assessment.policy
    weights = known.cases.weights
    seen = assessment.left_alone.predictions
    is_right = assessment.rule.most_probable(seen.probabilities) == seen.cases.outcomes
    undecided = int((assessment.choice.actions == UNDECIDED).sum())
    if policy.threshold:
        by_costs = by_costs or assessment.under(replace(policy, threshold=None))
    accuracy = float((is_right * seen.cases.weights).sum() / (seen.cases.weights.sum() or 1))
    return Evaluation(
        source=known.source,
        rows=len(weights),
        effective_rows=effective_rows(weights),
        undecided=undecided,
        accuracy=accuracy,
        spending=_spending(assessment, scenario, by_costs) if assessment.can_be_priced else None,
        unpriced=len(weights) - undecided - len(assessment.actions),
        has_control_group=known.cases.campaign is not None,
        assumes_effect=bool(policy.rule.table.effects) and not known.cases.campaign,
    )


def _spending(assessment: Assessment, scenario: Scenario, by_costs: Assessment | None) -> Spending:
    """Price the decisions, and compare them with the baseline and every other way to decide."""
    table = assessment.rule.table
    cases = assessment.cases
    policy = assessment.policy
    bootstrap = Bootstrap(assessment)
    spent = assessment.spent(assessment.actions)
    cost = assessment.cost(assessment.actions)
    within_limits = spent_within_limits(assessment)
    compare = partial(compare_with, assessment, bootstrap=bootstrap, spent=within_limits)

    def best_of(actions: list[int]) -> Baseline:
        """Compare with the best of these actions for everyone, given the cheapest first."""
        single_cost = float(assessment.single_action_costs[actions[0]])
        interval = bootstrap.saving(within_limits, assessment.realised[actions])
        everyone = np.full(len(spent), actions[0])
        saved = single_cost - cost
        return Baseline(
            single_cost, saved, allow_for_unseen_losses(interval, saved, assessment, everyone)
        )

    all_actions = assessment.single_actions
    allowed = assessment.allowed_actions or assessment.single_actions
    baseline_name = choose_baseline(assessment, scenario)
    single = best_of(allowed)
    recorded = scenario.today.actions(cases, policy.rule) if scenario.today else None
    today = None if recorded is None else compare(recorded)
    against = (
        today if today and baseline_name == TODAY else best_of([table.actions.index(baseline_name)])
    )
    listed = (
        action
        for action in all_actions
        if len(all_actions) <= _MOST_ACTIONS or table.actions[action] == baseline_name
    )
    other_singles = {
        table.actions[action]: best_of([action]) for action in listed if action != allowed[0]
    }

    is_against_today = recorded is not None and baseline_name == TODAY
    meter = PolicyMeter(assessment, baseline_actions(assessment, scenario), bootstrap)

    def for_everyone(action: str) -> PolicyResult:
        at = table.actions.index(action)
        is_baseline = action == baseline_name and not is_against_today
        kind = PolicyKind.BASELINE if is_baseline else PolicyKind.SINGLE
        breaks_limits = at not in assessment.allowed_actions
        return meter.measure(kind, at, breaks_limits, with_interval=not is_baseline)

    proposed = meter.measure(PolicyKind.PROPOSED, assessment.actions, with_interval=False)
    policies = [
        replace(proposed, gain=against.saved, interval=against.interval),
        *map(for_everyone, [table.actions[allowed[0]], *other_singles]),
        meter.measure(
            PolicyKind.HALF_CUT, assessment.half_cut_actions, not assessment.half_cut_keeps_limits
        ),
    ]
    if recorded is not None:
        kind = PolicyKind.BASELINE if is_against_today else PolicyKind.TODAY
        policies.append(meter.measure(kind, recorded, with_interval=not is_against_today))
    unlimited = assessment.case_costs.actions[assessment.is_counted]
    if policy.limits:
        binds = bool((unlimited != assessment.actions).any())
        policies.append(meter.measure(PolicyKind.UNLIMITED, unlimited, binds))
    if by_costs:
        policies.append(meter.measure(PolicyKind.BY_COSTS, by_costs.actions))
    policies.sort(key=lambda result: list(PolicyKind).index(result.kind))

    return Spending(
        weight=float(cases.weights.sum()),
        cost=cost,
        single_action=table.actions[allowed[0]],
        single=single,
        other_singles=other_singles,
        half_cut=compare(assessment.half_cut_actions),
        today=today,
        unlimited=compare(unlimited) if policy.limits else None,
        has_negative_costs=bool((assessment.costs < 0).any() or (assessment.realised < 0).any()),
        counts=assessment.sum_by_cell(assessment.actions, cases.weights),
        totals=assessment.sum_by_cell(assessment.actions, cases.weights * spent),
        baseline=baseline_name,
        against=against,
        volume=scenario.volume,
        without_today=0 if recorded is None else int((recorded == UNDECIDED).sum()),
        by_costs=compare(by_costs.actions, spent=spent) if by_costs else None,
        limits=measure_limits(assessment),
        yearly_share=0.0 if policy.lacks_batch else assessment.decided_share,
        policies=tuple(policies),
    )


def measure_limits(assessment: Assessment) -> tuple[LimitEffect, ...]:
    """Return how much of each limit the decisions use, and what easing it is worth."""
    policy = assessment.policy
    table = assessment.rule.table
    choice = assessment.choice
    if not policy.limits:
        return ()
    problem = assessment.problem
    rows = len(choice.actions)
    uses = problem.used(choice.actions[choice.actions != UNDECIDED]).tolist()

    def is_full(limit: Limit, used: float) -> bool:
        """Return whether a case was denied the limited action, and the room has run out."""
        at = table.actions.index(limit.action)
        is_wanted = (assessment.case_costs.actions == at) & (choice.actions != at)
        room = problem.rooms[policy.limits.index(limit)]
        return bool(is_wanted.any() and room - used < problem.sizes.max())

    def measure(limit: Limit, used: float, price: float) -> LimitEffect:
        if limit.kind is LimitKind.RECALL:
            has_outcome = assessment.cases.outcomes == table.outcomes.index(limit.outcome)
            gets_action = assessment.actions == table.actions.index(limit.action)
            shares = assessment.shares * has_outcome
            used = shares[gets_action].sum() / (shares.sum() or 1)
        elif limit.kind is LimitKind.CASES and is_full(limit, used):
            used = limit.amount  # a whole batch fills what the rounding to these rows leaves free
        elif limit.is_per_batch:
            used *= (policy.batch or rows) / rows
        else:
            used *= 1 / problem.sizes.sum()
        return LimitEffect(float(used), None if policy.threshold else price)

    return tuple(map(measure, policy.limits, uses, choice.prices))
