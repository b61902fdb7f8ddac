"""What decisions cost on cases whose outcomes are known, and what simpler rules would have cost."""

from dataclasses import dataclass

import numpy as np

from csdesk.engine.arrays import Floats, Ints
from csdesk.engine.costs.rule import UNDECIDED, CostRule
from csdesk.engine.decisions.ledger import Ledger, open_ledger
from csdesk.engine.decisions.limits import Limit
from csdesk.engine.decisions.predictions import Predictions, Source
from csdesk.engine.decisions.today import todays_actions
from csdesk.engine.decisions.uncertainty import Bootstrap, Interval

_MOST_OTHER_ACTIONS = 2


@dataclass(frozen=True)
class Rival:
    """Another way to decide the same cases."""

    cost: float
    saved: float  # per case, by the model's decisions against it
    interval: Interval | None


@dataclass(frozen=True)
class Spending:
    """Costs are weighted means over the decided cases, with benefits negated."""

    weight: float  # of the decided cases; their number, if rows are not weighted
    cost: float
    single_action: str  # the cheapest action to take for everyone, within any limit
    single: Rival
    other_singles: dict[str, Rival]  # by action, if there are few
    half_cut: Rival  # the right action for the most probable class
    today: Rival | None  # where today's decision is not recorded, the model's stands in
    unlimited: Rival | None  # the model without its limit
    has_negative_costs: bool
    counts: list[list[float]]  # actions by outcomes, by weight
    totals: list[list[float]]

    @property
    def saved_per_case(self) -> float:
        return self.single.saved

    @property
    def savings(self) -> float | None:
        """The share saved. It has no meaning when costs can be negative."""
        if self.has_negative_costs or self.single.cost == 0:
            return None
        return 1 - self.cost / self.single.cost

    def total(self, per_case: float) -> float:
        return per_case * self.weight


@dataclass(frozen=True)
class Evaluation:
    source: Source
    rows: int
    effective_rows: float  # as many unweighted rows would say as much (Kish)
    undecided: int
    accuracy: float  # of the most probable class, over all the rows
    spending: Spending | None  # None if no row could be decided


def evaluate(
    predictions: Predictions, rule: CostRule, limit: Limit | None = None, today: str | None = None
) -> Evaluation:
    """Rows without probabilities are passed over. `today` is a column of decisions."""
    known = predictions.known()
    return sum_up(known, open_ledger(known, rule, limit), today)


def sum_up(known: Predictions, ledger: Ledger, today: str | None) -> Evaluation:
    """The ledger is of these predictions."""
    weights = known.cases.weights
    is_right = ledger.rule.most_probable(known.probabilities) == known.cases.outcomes
    return Evaluation(
        known.source,
        len(weights),
        float(weights.sum() ** 2 / (weights**2).sum()),
        len(weights) - len(ledger.actions),
        float(np.average(is_right, weights=weights)),
        _spending(ledger, today) if len(ledger.actions) else None,
    )


def _spending(ledger: Ledger, today: str | None) -> Spending:
    table = ledger.rule.table
    cases = ledger.cases
    bootstrap = Bootstrap(ledger)
    spent = ledger.spent(ledger.actions)
    cost = ledger.cost(ledger.actions)

    def rival(actions: Ints) -> Rival:
        own = ledger.cost(actions)
        return Rival(own, own - cost, bootstrap.saving(spent, [ledger.spent(actions)]))

    def by_cell(values: Floats) -> list[list[float]]:
        shape = len(table.actions), len(table.outcomes)
        cells = ledger.actions * shape[1] + cases.outcomes
        sums = np.bincount(cells, values, shape[0] * shape[1])
        return [row.tolist() for row in sums.astype(np.float64).reshape(shape)]

    todays = None
    if today:
        recorded = todays_actions(cases, today, ledger.rule)
        todays = rival(np.where(recorded == UNDECIDED, ledger.actions, recorded))
    best, *others = ledger.single_actions
    single = float(ledger.single_action_costs[best])
    against_any = bootstrap.saving(spent, (ledger.realised[each] for each in (best, *others)))
    listed = others if len(others) <= _MOST_OTHER_ACTIONS else []
    return Spending(
        weight=float(cases.weights.sum()),
        cost=cost,
        single_action=table.actions[best],
        single=Rival(single, single - cost, against_any),
        other_singles={table.actions[each]: rival(np.full(len(spent), each)) for each in listed},
        half_cut=rival(ledger.half_cut_actions),
        today=todays,
        unlimited=rival(ledger.free_actions) if ledger.limit else None,
        has_negative_costs=bool((ledger.costs < 0).any()),
        counts=by_cell(cases.weights),
        totals=by_cell(cases.weights * spent),
    )
