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
from csdesk.engine.model.policy import Choice, Claims, Policy
from csdesk.engine.model.predictions import Predictions

_FEWEST_STAND_INS = 5
_BELOW_ANY_GAP = 1e-9
_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True, eq=False)
class Assessment:
    """Decisions go by estimated amounts, and are priced at the real ones.

    All the predicted cases are decided together. The other fields are for the counted ones: those
    that were decided, and whose real costs are known.
    """

    predictions: Predictions  # adjusted to the base rates
    policy: Policy
    claims: Claims
    choice: Choice
    is_counted: Bools
    cases: Cases
    realised: Floats  # actions by cases

    @property
    def rule(self) -> CostRule:
        return self.policy.rule

    @cached_property
    def actions(self) -> Ints:
        return self.choice.actions[self.is_counted]

    @cached_property
    def probabilities(self) -> Floats:
        return self.predictions.probabilities.compress(self.is_counted, axis=0)

    @cached_property
    def costs(self) -> Floats:
        """Those by which the cases were decided, as `CostTable.evaluate` gives them."""
        return self.rule.price(self.cases)

    @cached_property
    def half_cut_actions(self) -> Ints:
        return np.array(self.rule.right_actions)[self.rule.most_probable(self.probabilities)]

    @cached_property
    def shares(self) -> Floats:
        """Each case's share of the total weight."""
        return np.asarray(self.cases.weights / self.cases.weights.sum())

    @cached_property
    def single_action_costs(self) -> Floats:
        return np.asarray(np.einsum("an,n->a", self.realised, self.shares))

    @cached_property
    def single_actions(self) -> list[int]:
        """Every action, from the cheapest to take for everyone."""
        return list(map(int, np.argsort(self.single_action_costs, kind="stable")))

    @property
    def decided_share(self) -> float:
        weights = self.predictions.cases.weights
        return float(weights[self.choice.actions != UNDECIDED].sum() / weights.sum())

    @cached_property
    def unpriced_outcomes(self) -> list[int]:
        """The outcomes whose real amounts are known in too few cases to stand in for the rest."""
        outcomes, classes = self.predictions.cases.outcomes, len(self.rule.table.outcomes)
        decided = np.bincount(outcomes[self.choice.actions != UNDECIDED], minlength=classes)
        counted = np.bincount(self.cases.outcomes, minlength=classes)
        return np.flatnonzero(counted < np.minimum(_FEWEST_STAND_INS, decided / 2)).tolist()

    @property
    def can_be_priced(self) -> bool:
        return bool(len(self.actions)) and not self.unpriced_outcomes

    @cached_property
    def problem(self) -> Problem:
        return self.policy.problem(self.claims, self.predictions.cases.weights)

    @cached_property
    def allowed_actions(self) -> list[int]:
        """Those of the single actions that the limits would allow for everyone."""
        if not self.policy.limits:
            return self.single_actions
        cases = len(self.problem.sizes)
        return [at for at in self.single_actions if self.problem.fits(np.full(cases, at))]

    @property
    def half_cut_keeps_limits(self) -> bool:
        chances = self.predictions.probabilities[self.choice.actions != UNDECIDED]
        actions = np.array(self.rule.right_actions)[self.rule.most_probable(chances)]
        return not self.policy.limits or self.problem.fits(actions)

    def repriced(self, table: CostTable) -> "Assessment":
        """Return the same decisions at another table's costs."""
        policy = self.policy.with_costs(table)
        realised = _realise(policy.rule, self.cases, self.probabilities, self.actions)
        return replace(self, policy=policy, realised=realised)

    @cached_property
    def left_alone(self) -> "Assessment":
        """The same decisions for the cases that show their class. Chances are judged on these."""
        cases = self.predictions.cases
        if cases.campaign is None:
            return self
        rows = np.flatnonzero(cases.shows_class)
        seen = self.predictions.left_alone()
        choice = self.choice._replace(actions=self.choice.actions[rows])
        return assess_adjusted(seen, self.policy, self.claims.take(rows), choice)

    def under(self, policy: Policy) -> "Assessment":
        """The same cases under another policy for the same base rates."""
        return assess_adjusted(self.predictions, policy)

    def spent(self, actions: Ints) -> Floats:
        """What these actions cost in each case."""
        return np.asarray(self.realised.take(actions * len(actions) + np.arange(len(actions))))

    def sum_by_cell(self, actions: Ints, values: Floats) -> tuple[tuple[float, ...], ...]:
        """Add up a value of each case, by its action and its outcome."""
        shape = len(self.realised), len(self.rule.table.outcomes)
        if self.cases.campaign:
            by_cell = np.zeros(shape)
            classes = estimate_classes(self.cases, self.probabilities, self.actions)
            np.add.at(by_cell, actions, values[:, None] * classes)
            return tuple(map(tuple, by_cell.tolist()))
        sums = np.bincount(actions * shape[1] + self.cases.outcomes, values, shape[0] * shape[1])
        return tuple(map(tuple, sums.astype(np.float64).reshape(shape).tolist()))

    def cost(self, actions: Ints) -> float:
        """What these actions cost per case."""
        return float(np.einsum("n,n->", self.spent(actions), self.shares))


def assess(predictions: Predictions, policy: Policy) -> Assessment:
    """Apply a policy to probabilities from any source. Rows without any are passed over."""
    known = predictions.known()
    cases = policy.population.reweight(known.cases) if policy.population else known.cases
    return assess_adjusted(
        Predictions(cases, known.source, policy.adjust(known.probabilities)), policy
    )


def assess_adjusted(
    adjusted: Predictions,
    policy: Policy,
    claims: Claims | None = None,
    choice: Choice | None = None,
) -> Assessment:
    """Assess predictions that have the base rates in them. Their claims or choice may be known."""
    cases, realised = adjusted.cases, policy.rule.realised(adjusted.cases)
    claims = claims or policy.claims(adjusted.probabilities, policy.rule.known_of(cases))
    if policy.limits and not choice:
        turns = _fair_turns(policy.turns(cases.matrix), claims, cases, realised)
        claims = claims._replace(turns=turns)
    choice = choice or policy.choose(claims, cases.weights)
    if cases.campaign:
        realised = _realise(policy.rule, cases, adjusted.probabilities, choice.actions)
    is_decided = choice.actions != UNDECIDED
    is_counted = is_decided & ~np.isnan(realised).any(axis=0)
    if not is_counted.all():
        cases = _stand_in(cases, is_counted, is_decided).select(is_counted)
        realised = realised.compress(is_counted, axis=1)
    return Assessment(adjusted, policy, claims, choice, is_counted, cases, realised)


def _realise(rule: CostRule, cases: Cases, chances: Floats, actions: Ints) -> Floats:
    return price_campaign(rule, cases, chances, actions) if cases.campaign else rule.realised(cases)


def _fair_turns(turns: Floats, claims: Claims, cases: Cases, realised: Floats) -> Floats:
    """Order the cases that nothing tells apart, so that every stretch of them is a fair sample.

    In a batch their order in the file settles it. Here that would let a table that is sorted by
    its outcome show a saving which no new batch can have.
    """
    order = np.argsort(turns)
    if not (is_tied := np.diff(turns[order]) == 0).any():
        return turns
    tied = order[np.append(is_tied, False) | np.append(False, is_tied)]
    rest = hash_rows([*np.nan_to_num(realised[:, tied]), cases.weights[tied]])
    expected = claims.costs[tied].sum(axis=1)
    tied = tied[np.lexsort((rest, cases.outcomes[tied], expected, turns[tied]))]
    spread = np.zeros(len(turns))
    spread[tied] = np.arange(len(tied)) * _GOLDEN % 1
    return np.asarray(turns + spread * _BELOW_ANY_GAP)


def _stand_in(cases: Cases, is_counted: Bools, is_decided: Bools) -> Cases:
    """The counted cases take the weight of those of their outcome that lack a real amount.

    Else leaving out the defaults whose loss is not recorded would make defaults look rare.
    """
    wanted, had = (
        np.bincount(cases.outcomes, cases.weights * each) for each in (is_decided, is_counted)
    )
    factors = np.divide(wanted, had, out=np.ones(len(had)), where=had > 0)
    return replace(cases, weights=cases.weights * factors[cases.outcomes])
