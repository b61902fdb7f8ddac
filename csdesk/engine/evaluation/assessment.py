"""Which action each case got, and what each action would really have cost."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats, Ints
from csdesk.engine.costs.rule import UNDECIDED, CostRule
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.dataset import Cases
from csdesk.engine.data.repeats import hash_rows
from csdesk.engine.evaluation.trial import estimate_classes, price_campaign
from csdesk.engine.model.allocation.problem import Problem
from csdesk.engine.model.policy import CaseCosts, Choice, Policy
from csdesk.engine.model.predictions import Predictions

_FEWEST_STAND_INS = 5
_BELOW_ANY_GAP = 1e-9
_GOLDEN_RATIO_FRACTION = (5**0.5 - 1) / 2


@dataclass(frozen=True, eq=False)
class Assessment:
    """A policy's decisions on labelled cases, with what every action would really have cost.

    Decisions go by estimated amounts, and are priced at the real ones.

    All the predicted cases are decided together, and the fields up to `is_counted` cover them all.
    `cases` and `realised` cover only the counted ones: those that were decided, and whose real
    costs are known.
    """

    predictions: Predictions  # adjusted to the base rates
    policy: Policy
    case_costs: CaseCosts
    choice: Choice
    is_counted: Bools
    cases: Cases
    realised: Floats  # actions by cases

    @property
    def rule(self) -> CostRule:
        return self.policy.rule

    @cached_property
    def actions(self) -> Ints:
        """The action of each counted case, as a position in the cost table's actions."""
        return self.choice.actions[self.is_counted]

    @cached_property
    def probabilities(self) -> Floats:
        """The chances of the counted cases, as cases by classes."""
        return self.predictions.probabilities.compress(self.is_counted, axis=0)

    @cached_property
    def costs(self) -> Floats:
        """The costs by which the counted cases were decided, as cases by actions by outcomes.

        The first axis has length 1 if all the cases have the same costs.
        """
        return self.rule.price(self.cases)

    @cached_property
    def half_cut_actions(self) -> Ints:
        """The right action for each counted case's likeliest outcome, which ignores the costs."""
        return np.array(self.rule.right_actions)[self.rule.most_probable(self.probabilities)]

    @cached_property
    def shares(self) -> Floats:
        """Each counted case's share of their total weight."""
        return np.asarray(self.cases.weights / self.cases.weights.sum())

    @cached_property
    def single_action_costs(self) -> Floats:
        """For each action, the cost per case of taking it for everyone."""
        return np.asarray(np.einsum("an,n->a", self.realised, self.shares))

    @cached_property
    def single_actions(self) -> list[int]:
        """Every action, from the cheapest to take for everyone."""
        return list(map(int, np.argsort(self.single_action_costs, kind="stable")))

    @property
    def decided_share(self) -> float:
        """The share of the predicted cases, by weight, that got an action."""
        weights = self.predictions.cases.weights
        return float(weights[self.choice.actions != UNDECIDED].sum() / weights.sum())

    @cached_property
    def unpriced_outcomes(self) -> list[int]:
        """The outcomes whose real amounts are known in too few cases to stand in for the rest."""
        outcomes = self.predictions.cases.outcomes
        class_count = len(self.rule.table.outcomes)
        decided = np.bincount(outcomes[self.choice.actions != UNDECIDED], minlength=class_count)
        counted = np.bincount(self.cases.outcomes, minlength=class_count)
        return np.flatnonzero(counted < np.minimum(_FEWEST_STAND_INS, decided / 2)).tolist()

    @property
    def can_be_priced(self) -> bool:
        """Whether enough cases of each outcome have real costs to give a money figure."""
        return bool(len(self.actions)) and not self.unpriced_outcomes

    @cached_property
    def problem(self) -> Problem:
        """The problem of allocating actions to the decided cases within the limits."""
        return self.policy.problem(self.case_costs, self.predictions.cases.weights)

    @cached_property
    def allowed_actions(self) -> list[int]:
        """The actions that the limits would allow for everyone, the cheapest first."""
        if not self.policy.limits:
            return self.single_actions
        case_count = len(self.problem.sizes)
        return [
            action
            for action in self.single_actions
            if self.problem.fits(np.full(case_count, action))
        ]

    @property
    def half_cut_keeps_limits(self) -> bool:
        """Whether acting on each case's likeliest outcome would keep within the limits."""
        chances = self.predictions.probabilities[self.choice.actions != UNDECIDED]
        actions = np.array(self.rule.right_actions)[self.rule.most_probable(chances)]
        return not self.policy.limits or self.problem.fits(actions)

    def repriced(self, table: CostTable) -> "Assessment":
        """Return the same decisions at another table's costs."""
        policy = self.policy.with_costs(table)
        realised = _realised_costs(policy.rule, self.cases, self.probabilities, self.actions)
        return replace(self, policy=policy, realised=realised)

    @cached_property
    def left_alone(self) -> "Assessment":
        """The same decisions, for only the cases whose outcome no action has changed.

        Chances are judged on these cases. Without a campaign, they are all the cases.
        """
        cases = self.predictions.cases
        if cases.campaign is None:
            return self
        rows = np.flatnonzero(cases.shows_class)
        seen = self.predictions.left_alone()
        choice = self.choice._replace(actions=self.choice.actions[rows])
        return assess_adjusted(seen, self.policy, self.case_costs.take(rows), choice)

    def under(self, policy: Policy) -> "Assessment":
        """Assess the same predictions under another policy, which has the same base rates."""
        return assess_adjusted(self.predictions, policy)

    def spent(self, actions: Ints) -> Floats:
        """Return what each counted case really costs, given an action for each."""
        return np.asarray(self.realised.take(actions * len(actions) + np.arange(len(actions))))

    def sum_by_cell(self, actions: Ints, values: Floats) -> tuple[tuple[float, ...], ...]:
        """Add up a value of each counted case into a table of actions by outcomes."""
        outcome_count = len(self.rule.table.outcomes)
        shape = len(self.realised), outcome_count
        if self.cases.campaign:
            by_cell = np.zeros(shape)
            classes = estimate_classes(self.cases, self.probabilities, self.actions)
            np.add.at(by_cell, actions, values[:, None] * classes)
            return tuple(map(tuple, by_cell.tolist()))
        cells = actions * outcome_count + self.cases.outcomes
        sums = np.bincount(cells, values, len(self.realised) * outcome_count)
        return tuple(map(tuple, sums.astype(np.float64).reshape(shape).tolist()))

    def cost(self, actions: Ints) -> float:
        """Return the weighted mean of the real costs, given an action for each counted case."""
        return float(np.einsum("n,n->", self.spent(actions), self.shares))


def assess(predictions: Predictions, policy: Policy) -> Assessment:
    """Apply a policy to probabilities from any source. Rows without any are passed over."""
    known = predictions.known()
    cases = policy.population.reweight(known.cases) if policy.population else known.cases
    adjusted = Predictions(cases, known.source, policy.adjust(known.probabilities))
    return assess_adjusted(adjusted, policy)


def assess_adjusted(
    adjusted: Predictions,
    policy: Policy,
    case_costs: CaseCosts | None = None,
    choice: Choice | None = None,
) -> Assessment:
    """Apply a policy to predictions that are already adjusted to the base rates.

    `case_costs` and `choice` are worked out from the policy unless they are given.
    """
    cases = adjusted.cases
    realised = policy.rule.realised(adjusted.cases)
    case_costs = case_costs or policy.case_costs(
        adjusted.probabilities, policy.rule.known_of(cases)
    )
    if policy.limits and not choice:
        turns = _fair_turns(policy.turns(cases.matrix), case_costs, cases, realised)
        case_costs = case_costs._replace(turns=turns)
    choice = choice or policy.choose(case_costs, cases.weights)
    if cases.campaign:
        realised = _realised_costs(policy.rule, cases, adjusted.probabilities, choice.actions)
    is_decided = choice.actions != UNDECIDED
    is_counted = is_decided & ~np.isnan(realised).any(axis=0)
    if not is_counted.all():
        cases = _reweight_for_unpriced(cases, is_counted, is_decided).select(is_counted)
        realised = realised.compress(is_counted, axis=1)
    return Assessment(
        predictions=adjusted,
        policy=policy,
        case_costs=case_costs,
        choice=choice,
        is_counted=is_counted,
        cases=cases,
        realised=realised,
    )


def _realised_costs(rule: CostRule, cases: Cases, chances: Floats, actions: Ints) -> Floats:
    """Return each action's real cost, as actions by cases. For a campaign it is an estimate."""
    return price_campaign(rule, cases, chances, actions) if cases.campaign else rule.realised(cases)


def _fair_turns(turns: Floats, case_costs: CaseCosts, cases: Cases, realised: Floats) -> Floats:
    """Return the turns with their ties broken, so that any run of tied cases is a fair sample.

    In a batch their order in the file settles it. Here that would let a table that is sorted by its
    outcome show a saving which no new batch can have.
    """
    order = np.argsort(turns)
    if not (is_tied := np.diff(turns[order]) == 0).any():
        return turns
    tied = order[np.append(is_tied, False) | np.append(False, is_tied)]
    hashes = hash_rows([*np.nan_to_num(realised[:, tied]), cases.weights[tied]])
    expected = case_costs.costs[tied].sum(axis=1)
    tied = tied[np.lexsort((hashes, cases.outcomes[tied], expected, turns[tied]))]
    offsets = np.zeros(len(turns))
    offsets[tied] = np.arange(len(tied)) * _GOLDEN_RATIO_FRACTION % 1
    return np.asarray(turns + offsets * _BELOW_ANY_GAP)


def _reweight_for_unpriced(cases: Cases, is_counted: Bools, is_decided: Bools) -> Cases:
    """Reweight the counted cases to stand for those of their outcome that lack a real amount.

    Otherwise, leaving out the defaults whose loss is not recorded would make defaults look rare.
    """
    decided = np.bincount(cases.outcomes, cases.weights * is_decided)
    counted = np.bincount(cases.outcomes, cases.weights * is_counted)
    factors = np.divide(decided, counted, out=np.ones(len(counted)), where=counted > 0)
    return replace(cases, weights=cases.weights * factors[cases.outcomes])
