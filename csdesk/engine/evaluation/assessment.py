"""What each action would have cost for each case, and which action it got."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from csdesk.engine.base.arrays import Floats, Ints
from csdesk.engine.costs.rule import CostRule, has_costs, select_cases
from csdesk.engine.data.dataset import Cases
from csdesk.engine.model.policy import Policy
from csdesk.engine.model.predictions import Predictions


@dataclass(frozen=True, eq=False)
class Assessment:
    """Each case's action and realised cost. Cases with unknown costs are left out."""

    predictions: Predictions  # adjusted to the base rates, and with the cases left out
    policy: Policy
    cases: Cases
    probabilities: Floats
    costs: Floats  # as `CostTable.evaluate` gives them

    @property
    def rule(self) -> CostRule:
        return self.policy.rule

    @cached_property
    def free_actions(self) -> Ints:
        """The actions without the limit."""
        return self.rule.choose(self.probabilities, self.costs)[0]

    @cached_property
    def actions(self) -> Ints:
        if not (self.policy.limit and len(self.probabilities)):
            return self.free_actions
        return self.policy.choose([(self.probabilities, self.costs)], self.cases.weights)

    @cached_property
    def half_cut_actions(self) -> Ints:
        return np.array(self.rule.right_actions)[self.rule.most_probable(self.probabilities)]

    @cached_property
    def realised(self) -> Floats:
        """What each action would really have cost: actions by cases."""
        outcomes = self.cases.outcomes
        by_cell = self.costs.transpose(1, 2, 0)
        if len(self.costs) == 1:
            return by_cell[:, :, 0].take(outcomes, axis=1)
        cells = outcomes * len(outcomes) + np.arange(len(outcomes))
        return by_cell.reshape(len(by_cell), -1).take(cells, axis=1)

    @cached_property
    def shares(self) -> Floats:
        """Each case's share of the total weight."""
        return np.asarray(self.cases.weights / self.cases.weights.sum())

    @cached_property
    def single_action_costs(self) -> Floats:
        return np.asarray(np.einsum("an,n->a", self.realised, self.shares))

    @cached_property
    def single_actions(self) -> list[int]:
        """The actions that the limit would allow for everyone, from the cheapest."""
        names, limit, cases = self.rule.table.actions, self.policy.limit, len(self.shares)
        ranked = np.argsort(self.single_action_costs, kind="stable").tolist()
        return [at for at in ranked if limit is None or limit.allows_for_all(names[at], cases)]

    def spent(self, actions: Ints) -> Floats:
        """What these actions cost in each case."""
        return np.asarray(self.realised.take(actions * len(actions) + np.arange(len(actions))))

    def cost(self, actions: Ints) -> float:
        """What these actions cost per case."""
        return float(np.einsum("n,n->", self.spent(actions), self.shares))


def assess(predictions: Predictions, policy: Policy, is_adjusted: bool = False) -> Assessment:
    """Apply a policy to probabilities from any source. Rows without any are passed over."""
    known = predictions.known()
    cases = policy.population.reweight(known.cases) if policy.population else known.cases
    probabilities = known.probabilities if is_adjusted else policy.adjust(known.probabilities)
    adjusted = Predictions(cases, known.source, probabilities)
    costs = policy.rule.table.evaluate(cases.numbers)
    if not (priced := has_costs(costs)).all():
        cases, probabilities = cases.select(priced), probabilities[priced]
        costs = select_cases(costs, priced)
    return Assessment(adjusted, policy, cases, probabilities, costs)
