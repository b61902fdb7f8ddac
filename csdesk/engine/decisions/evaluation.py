"""What decisions cost on cases whose outcomes are known, and what simpler rules would have cost."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from csdesk.engine.arrays import Floats
from csdesk.engine.costs.rule import UNDECIDED, CostRule
from csdesk.engine.data.dataset import Cases


class Source(StrEnum):
    TEST = "test"
    OUT_OF_BAG = "out-of-bag"
    CROSS_VALIDATED = "cross-validated"
    HELD_OUT = "held-out"


@dataclass(frozen=True, eq=False)
class Predictions:
    cases: Cases
    source: Source
    probabilities: Floats  # NaN for a row that no tree left out of its bag

    def having(self, probabilities: Floats) -> "Predictions":
        return Predictions(self.cases, self.source, probabilities)


@dataclass(frozen=True)
class Spending:
    """Costs are weighted means over the decided cases, with benefits negated."""

    weight: float  # of the decided cases; their number, if rows are not weighted
    cost: float
    single_action: str  # the cheapest action to take for everyone
    single_action_cost: float
    half_cut_cost: float  # of taking the right action for the most probable class
    has_negative_costs: bool
    counts: list[list[int]]  # actions by outcomes
    totals: list[list[float]]

    @property
    def saved_per_case(self) -> float:
        return self.single_action_cost - self.cost

    @property
    def saved_against_half_cut(self) -> float:
        return self.half_cut_cost - self.cost

    @property
    def savings(self) -> float | None:
        """The share saved. It has no meaning when costs can be negative."""
        if self.has_negative_costs or self.single_action_cost == 0:
            return None
        return 1 - self.cost / self.single_action_cost

    def total(self, per_case: float) -> float:
        return per_case * self.weight


@dataclass(frozen=True)
class Evaluation:
    source: Source
    rows: int
    undecided: int
    accuracy: float  # of the most probable class, over all the rows
    spending: Spending | None  # None if no row could be decided


def brier_scores(probabilities: Floats, cases: Cases) -> Floats:
    """Each row's, summed over the classes."""
    truths = probabilities[np.arange(len(probabilities)), cases.outcomes]
    return np.asarray(np.einsum("nk,nk->n", probabilities, probabilities) - 2 * truths + 1)


def evaluate(predictions: Predictions, rule: CostRule) -> Evaluation:
    """Rows without probabilities are passed over."""
    cases, source, probabilities = predictions.cases, predictions.source, predictions.probabilities
    rows = np.flatnonzero(~np.isnan(probabilities[:, 0]))
    probabilities = probabilities.take(rows, axis=0)
    outcomes, weights = cases.outcomes[rows], cases.weights[rows]
    costs = rule.table.evaluate(lambda name: cases.numbers(name)[rows])
    actions, _ = rule.choose(probabilities, costs)
    likeliest = rule.most_probable(probabilities)
    accuracy = float(np.average(likeliest == outcomes, weights=weights))

    decided = np.flatnonzero(actions != UNDECIDED)
    if not len(decided):
        return Evaluation(source, len(rows), len(rows), accuracy, None)
    actions, outcomes, weights = actions[decided], outcomes[decided], weights[decided]
    cases_with_costs = decided if len(costs) > 1 else np.zeros_like(decided)
    realised = costs[cases_with_costs, :, outcomes]  # what each action would have cost
    each, weight = np.arange(len(decided)), float(weights.sum())
    spent = weights * realised[each, actions]
    half_cut = np.array(rule.right_actions)[likeliest[decided]]
    single = np.einsum("c,ca->a", weights, realised) / weight

    shape = len(rule.table.actions), len(rule.table.outcomes)
    cells, size = actions * shape[1] + outcomes, shape[0] * shape[1]
    spending = Spending(
        weight=weight,
        cost=float(spent.sum() / weight),
        single_action=rule.table.actions[single.argmin()],
        single_action_cost=float(single.min()),
        half_cut_cost=float((weights * realised[each, half_cut]).sum() / weight),
        has_negative_costs=bool((costs < 0).any()),
        counts=np.bincount(cells, minlength=size).reshape(shape).tolist(),
        totals=np.bincount(cells, spent, size).astype(np.float64).reshape(shape).tolist(),
    )
    return Evaluation(source, len(rows), len(rows) - len(decided), accuracy, spending)
