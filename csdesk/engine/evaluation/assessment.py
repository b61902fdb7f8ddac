"""Which action each case got, and what each action would really have cost."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats, Ints
from csdesk.engine.costs.rule import UNDECIDED, CostRule
from csdesk.engine.data.dataset import Cases
from csdesk.engine.model.allocation.problem import Problem
from csdesk.engine.model.policy import Choice, Claims, Policy
from csdesk.engine.model.predictions import Predictions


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

    def under(self, policy: Policy) -> "Assessment":
        """The same cases under another policy for the same base rates."""
        return assess_adjusted(self.predictions, policy)

    def spent(self, actions: Ints) -> Floats:
        """What these actions cost in each case."""
        return np.asarray(self.realised.take(actions * len(actions) + np.arange(len(actions))))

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
    adjusted: Predictions, policy: Policy, claims: Claims | None = None
) -> Assessment:
    """For predictions that have the base rates in them, and whose claims may be known."""
    cases, realised = adjusted.cases, policy.rule.realised(adjusted.cases)
    claims = claims or policy.claims(adjusted.probabilities, policy.rule.known_of(cases))
    choice = policy.choose(claims, cases.weights)
    is_decided = choice.actions != UNDECIDED
    is_counted = is_decided & ~np.isnan(realised).any(axis=0)
    if not is_counted.all():
        cases = _stand_in(cases, is_counted, is_decided).select(is_counted)
        realised = realised.compress(is_counted, axis=1)
    return Assessment(adjusted, policy, claims, choice, is_counted, cases, realised)


def _stand_in(cases: Cases, is_counted: Bools, is_decided: Bools) -> Cases:
    """The counted cases take the weight of those of their outcome that lack a real amount.

    Else leaving out the defaults whose loss is not recorded would make defaults look rare.
    """
    wanted, had = (
        np.bincount(cases.outcomes, cases.weights * each) for each in (is_decided, is_counted)
    )
    factors = np.divide(wanted, had, out=np.ones(len(had)), where=had > 0)
    return replace(cases, weights=cases.weights * factors[cases.outcomes])
