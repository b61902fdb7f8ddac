"""What decisions cost on cases whose outcomes are known, and what simpler rules would have cost."""

from dataclasses import dataclass

import numpy as np

from csdesk.engine.base.arrays import Floats, Ints
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.rule import UNDECIDED
from csdesk.engine.data.dataset import label_cases
from csdesk.engine.data.tables.table import Table
from csdesk.engine.evaluation.assessment import Assessment, assess
from csdesk.engine.evaluation.intervals import Bootstrap, Interval
from csdesk.engine.model.model import Model
from csdesk.engine.model.predictions import Predictions, Source
from csdesk.engine.model.today import todays_actions

_MOST_OTHER_ACTIONS = 2


@dataclass(frozen=True)
class Baseline:
    """Another way to decide the same cases."""

    cost: float
    saved: float  # per case, by the model's decisions against it
    interval: Interval | None


@dataclass(frozen=True)
class Spending:
    """What the decisions and their baselines cost, as weighted means with benefits negated."""

    weight: float  # of the decided cases; their number, if rows are not weighted
    cost: float
    single_action: str  # the cheapest action to take for everyone, within any limit
    single: Baseline
    other_singles: dict[str, Baseline]  # by action, if there are few
    half_cut: Baseline  # the right action for the most probable class
    today: Baseline | None  # where today's decision is not recorded, the model's stands in
    unlimited: Baseline | None  # the model without its limit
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


def judge(
    model: Model,
    table: Table,
    runner: Runner,
    weight: str | None = None,
    group: str | None = None,
    today: str | None = None,
) -> Evaluation:
    """Evaluate a model on any labelled table that was read like its columns, as one batch."""
    own = model.predictor
    cases, _ = label_cases(table, own.target, own.classes, own.features, weight, group)
    predictions = Predictions(cases, Source.TEST, own.predict(cases.matrix, runner))
    return summarise(assess(predictions, model.policy), today)


def summarise(assessment: Assessment, today: str | None = None) -> Evaluation:
    """The figures of an assessment. `today` is a column of decisions to compare with."""
    known = assessment.predictions
    weights = known.cases.weights
    is_right = assessment.rule.most_probable(known.probabilities) == known.cases.outcomes
    return Evaluation(
        known.source,
        len(weights),
        float(weights.sum() ** 2 / ((weights**2).sum() or 1)),
        len(weights) - len(assessment.actions),
        float((is_right * weights).sum() / (weights.sum() or 1)),
        _spending(assessment, today) if len(assessment.actions) else None,
    )


def _spending(assessment: Assessment, today: str | None) -> Spending:
    table = assessment.rule.table
    cases = assessment.cases
    bootstrap = Bootstrap(assessment)
    spent = assessment.spent(assessment.actions)
    cost = assessment.cost(assessment.actions)

    def baseline(actions: Ints) -> Baseline:
        own = assessment.cost(actions)
        return Baseline(own, own - cost, bootstrap.saving(spent, [assessment.spent(actions)]))

    def by_cell(values: Floats) -> list[list[float]]:
        shape = len(table.actions), len(table.outcomes)
        cells = assessment.actions * shape[1] + cases.outcomes
        sums = np.bincount(cells, values, shape[0] * shape[1])
        return [row.tolist() for row in sums.astype(np.float64).reshape(shape)]

    todays = None
    if today:
        recorded = todays_actions(cases, today, assessment.rule)
        todays = baseline(np.where(recorded == UNDECIDED, assessment.actions, recorded))
    best, *others = assessment.single_actions
    single = float(assessment.single_action_costs[best])
    against_any = bootstrap.saving(spent, (assessment.realised[each] for each in (best, *others)))
    listed = others if len(others) <= _MOST_OTHER_ACTIONS else []
    return Spending(
        weight=float(cases.weights.sum()),
        cost=cost,
        single_action=table.actions[best],
        single=Baseline(single, single - cost, against_any),
        other_singles={table.actions[each]: baseline(np.full(len(spent), each)) for each in listed},
        half_cut=baseline(assessment.half_cut_actions),
        today=todays,
        unlimited=baseline(assessment.free_actions) if assessment.policy.limit else None,
        has_negative_costs=bool((assessment.costs < 0).any()),
        counts=by_cell(cases.weights),
        totals=by_cell(cases.weights * spent),
    )
