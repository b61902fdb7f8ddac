"""What each action would have cost for each case, and which action it got."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from csdesk.engine.base.arrays import Floats, Ints
from csdesk.engine.costs.rule import CostRule, has_costs, select_cases
from csdesk.engine.data.dataset import Cases
from csdesk.engine.model.limits import Limit
from csdesk.engine.model.predictions import Predictions


@dataclass(frozen=True, eq=False)
class Assessment:
    """Of the cases that can be decided, which may be none."""

    cases: Cases
    probabilities: Floats
    is_reweighted: bool
    rule: CostRule
    limit: Limit | None
    costs: Floats  # as `CostTable.evaluate` gives them

    @cached_property
    def free_actions(self) -> Ints:
        """Without the limit."""
        return self.rule.choose(self.probabilities, self.costs)[0]

    @cached_property
    def actions(self) -> Ints:
        if not (self.limit and len(self.probabilities)):
            return self.free_actions
        claims = self.limit.claims(self.rule, self.free_actions, self.probabilities, self.costs)
        return self.limit.enforce(self.rule, claims, self.cases.weights)

    @cached_property
    def half_cut_actions(self) -> Ints:
        return np.array(self.rule.right_actions)[self.rule.most_probable(self.probabilities)]

    @cached_property
    def realised(self) -> Floats:
        """Actions by cases."""
        outcomes = self.cases.outcomes
        by_cell = self.costs.transpose(1, 2, 0)
        if len(self.costs) == 1:
            return by_cell[:, :, 0].take(outcomes, axis=1)
        cells = outcomes * len(outcomes) + np.arange(len(outcomes))
        return by_cell.reshape(len(by_cell), -1).take(cells, axis=1)

    @cached_property
    def shares(self) -> Floats:
        """Each case's, of the weight of all."""
        return np.asarray(self.cases.weights / self.cases.weights.sum())

    @cached_property
    def single_action_costs(self) -> Floats:
        return np.asarray(np.einsum("an,n->a", self.realised, self.shares))

    @cached_property
    def single_actions(self) -> list[int]:
        """Those that the limit would allow for everyone, from the cheapest."""
        names, limit, cases = self.rule.table.actions, self.limit, len(self.shares)
        ranked = np.argsort(self.single_action_costs, kind="stable").tolist()
        return [at for at in ranked if limit is None or limit.allows_for_all(names[at], cases)]

    def spent(self, actions: Ints) -> Floats:
        """On each case."""
        return np.asarray(self.realised.take(actions * len(actions) + np.arange(len(actions))))

    def cost(self, actions: Ints) -> float:
        """Per case."""
        return float(np.einsum("n,n->", self.spent(actions), self.shares))


def open_assessment(
    predictions: Predictions, rule: CostRule, limit: Limit | None = None
) -> Assessment:
    known = predictions.known()
    cases = known.cases
    probabilities = known.probabilities
    costs = rule.table.evaluate(known.cases.numbers)
    if not (priced := has_costs(costs)).all():
        cases = cases.select(priced)
        probabilities = probabilities[priced]
        costs = select_cases(costs, priced)
    return Assessment(cases, probabilities, known.is_reweighted, rule, limit, costs)
