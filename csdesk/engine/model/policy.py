"""From probabilities to actions: the base rates, the cost rule, a threshold and the limits."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats, Ints
from csdesk.engine.base.findings import InputError
from csdesk.engine.costs.amounts import with_estimates
from csdesk.engine.costs.rule import TIE_TOLERANCE, UNDECIDED, CostRule, tie_margins
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.encoding import Span
from csdesk.engine.data.recipe.formula import Amount, Values, Variable
from csdesk.engine.data.tables.table import ColumnSpec, Table
from csdesk.engine.model.allocation.problem import Problem
from csdesk.engine.model.allocation.solve import allocate
from csdesk.engine.model.allocation.turns import CUTOFF_SPREAD, TurnTerm, find_turns
from csdesk.engine.model.limits import ROUNDING, Limit, LimitKind, describe_limits
from csdesk.engine.model.population import Population
from csdesk.engine.model.threshold import Threshold

LIMITED = "changed by the limit"


@dataclass(frozen=True, eq=False)
class Decisions:
    """The action for each case of a batch, with the figures behind it."""

    rule: CostRule
    actions: Ints  # UNDECIDED where a cost is unknown
    probabilities: Floats
    expected_costs: Floats
    estimates: Mapping[Amount, Floats]
    flags: dict[str, Bools]  # what was wrong, and in which rows
    prices: tuple[float, ...]  # of the limits, in this batch

    def take(self, rows: Ints) -> "Decisions":
        """Return the decisions for these rows, without the flags that none of them has."""
        return Decisions(
            rule=self.rule,
            actions=self.actions[rows],
            probabilities=self.probabilities[rows],
            expected_costs=self.expected_costs[rows],
            estimates={amount: values[rows] for amount, values in self.estimates.items()},
            flags={
                flag: flagged[rows] for flag, flagged in self.flags.items() if flagged[rows].any()
            },
            prices=self.prices,
        )

    def tally(self) -> dict[str, int]:
        """Count the cases that got each action, by its name."""
        names = self.rule.table.actions
        return {name: int((self.actions == row).sum()) for row, name in enumerate(names)}

    @property
    def undecided(self) -> int:
        """The number of cases that got no action."""
        return int((self.actions == UNDECIDED).sum())


class CaseCosts(NamedTuple):
    """Each case's expected costs, its action without limits, and what else the limits need.

    It is far smaller than the cases themselves, so a batch can be read in pieces.
    """

    actions: Ints  # without the limits
    costs: Floats  # cases by actions: the expected ones, or those that a threshold puts instead
    margins: Floats
    probabilities: Floats
    spend: Floats  # cases by actions, or by none without a budget
    turns: Floats  # among cases that tie, the lowest comes first, and then the earliest
    sizes: Floats  # each case's weight, or 0 if the limits are not for it

    def take(self, rows: Ints) -> "CaseCosts":
        return CaseCosts._make(array.take(rows, axis=0) for array in self)


def join_case_costs(pieces: Iterable[CaseCosts]) -> CaseCosts:
    """Concatenate the case costs of the pieces of one batch."""
    return CaseCosts._make(map(np.concatenate, zip(*pieces, strict=True)))


class Choice(NamedTuple):
    """The actions of one batch, with the limits' prices and whether the limits were met."""

    actions: Ints
    prices: tuple[float, ...] = ()  # by limit
    keeps_limits: bool = True


@dataclass(frozen=True)
class Policy:
    """How cases are decided, given their probabilities and their values for the cost formulas."""

    rule: CostRule
    columns: tuple[ColumnSpec, ...] = ()  # those that the formulas read when deciding
    population: Population | None = None
    threshold: Threshold | None = None
    limits: tuple[Limit, ...] = ()
    batch: int | None = None  # the cases for which a count or a budget is meant
    # A price on each limit, for deciding one case at a time. Empty if they were not learned.
    cutoffs: tuple[float, ...] = ()
    # The deciles on the training rows of what the formulas read, to tell an unusual amount by.
    deciles: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    spans: Mapping[str, Span] = field(default_factory=dict)  # of the columns, on those rows
    turn_terms: tuple[TurnTerm, ...] = ()  # with none, ties go by the order of the rows
    weight: str = ""  # the column by which the limits were measured

    @property
    def lacks_batch(self) -> bool:
        """Whether a limit is a count or a budget, but the size of a batch is not given."""
        return not self.batch and any(limit.is_per_batch for limit in self.limits)

    @property
    def spends_by_chance(self) -> bool:
        """Whether a budget goes to the likeliest cases, whatever each of them takes from it."""
        return self.threshold is not None and self.has_budget and len(self.limits) == 1

    def turns(self, matrix: Floats) -> Floats:
        """Return each encoded row's turn in a tie at a limit, from 0 to 1. The lowest is first."""
        return find_turns(self.turn_terms if self.limits else (), matrix)

    @property
    def has_budget(self) -> bool:
        return any(limit.kind is LimitKind.BUDGET for limit in self.limits)

    @property
    def variables(self) -> list[Variable]:
        """The columns and the estimated amounts that a case's costs and spending depend on."""
        return [*(spec.name for spec in self.columns), *self.rule.table.amounts]

    @property
    def priority(self) -> tuple[int, ...]:
        """The indices of the actions, in the order in which they win a tie."""
        return self.threshold.priority(self.rule) if self.threshold else self.rule.action_priority

    def describe_limits(self) -> str:
        return describe_limits(self.limits, self.batch, self.rule.table.unit)

    def without_limits(self) -> "Policy":
        return replace(self, limits=(), cutoffs=())

    def by_costs_alone(self) -> "Policy":
        """Return this policy without its limits and its threshold."""
        return replace(self.without_limits(), threshold=None)

    def with_costs(self, table: CostTable) -> "Policy":
        """Return this policy for the same table with other numbers in it.

        The cut-offs are dropped, since they were learned for the old numbers.
        """
        if table == self.rule.table:
            return self
        return replace(self, rule=replace(self.rule, table=table), cutoffs=())

    def adjust(self, probabilities: Floats) -> Floats:
        """Carry a predictor's probabilities over to the real class shares, if those are given."""
        return self.population.adjust(probabilities) if self.population else probabilities

    def case_costs(self, probabilities: Floats, values: Values) -> CaseCosts:
        """Return each case's action without the limits, and what the limits need to know of it.

        The probabilities must be adjusted already. Every case gets the turn 0 and the size 1.
        """
        table = self.rule.table
        cases = len(probabilities)
        cells = table.evaluate(values)
        actions, costs = self.rule.choose(probabilities, cells)
        margins = tie_margins(cells)
        spend = np.empty((cases, 0))
        if self.has_budget:
            spend = np.broadcast_to(table.evaluate_spend(values), costs.shape)
            actions[np.isnan(spend).any(axis=1)] = UNDECIDED
        if self.threshold:
            chances = probabilities[:, table.outcomes.index(self.threshold.outcome)]
            above, below = self.priority
            shortfall = self.threshold.chance - chances
            # These stand in for the costs, so that the limits rank the cases by their chances.
            costs[:, above] = shortfall
            costs[:, below] = 0.0
            margins = np.array([TIE_TOLERANCE])
            by_threshold = np.where(shortfall <= TIE_TOLERANCE, above, below)
            actions = np.where(actions == UNDECIDED, UNDECIDED, by_threshold)
            if self.spends_by_chance:  # the queue goes by the loss for each unit of money
                extra = np.abs(spend[:, above] - spend[:, below])
                costs[:, above] = np.where(
                    (shortfall < -TIE_TOLERANCE) & (extra > 0), shortfall * extra, shortfall
                )
        margins = np.broadcast_to(margins, cases)
        return CaseCosts(
            actions=actions,
            costs=costs,
            margins=margins,
            probabilities=probabilities,
            spend=spend,
            turns=np.zeros(cases),
            sizes=np.ones(cases),
        )

    def problem(self, case_costs: CaseCosts, weights: Floats | None = None) -> Problem:
        """Return the allocation problem for those cases of one batch that can be decided.

        Cases with weights are a sample. They get the share of a count or a budget that they are of
        a batch.
        """
        table = self.rule.table
        is_decided = case_costs.actions != UNDECIDED
        sizes = case_costs.sizes if weights is None else weights
        sizes = sizes / (sizes.mean() or 1)
        batches = len(sizes) / self.batch if self.batch and weights is not None else 1.0
        if not is_decided.all():
            case_costs = case_costs.take(np.flatnonzero(is_decided))
            sizes = sizes[is_decided]
        uses = tuple(
            np.ascontiguousarray(limit.use(table, case_costs.probabilities, case_costs.spend).T)
            for limit in self.limits
        )

        def room(limit: Limit, use: Floats) -> float:
            if limit.kind is LimitKind.RECALL:
                return limit.room * float(-use.sum(axis=0) @ sizes)
            size = limit.room * (batches if limit.is_per_batch else float(sizes.sum()))
            if limit.counts_cases and (sizes == 1).all():
                return math.floor(size) + ROUNDING
            return size

        costs = np.ascontiguousarray(case_costs.costs.T)
        rooms = list(map(room, self.limits, uses))
        return Problem(
            costs=costs,
            margins=case_costs.margins,
            priority=self.priority,
            sizes=sizes,
            limits=self.limits,
            uses=uses,
            rooms=np.array(rooms),
        )

    def choose(self, case_costs: CaseCosts, weights: Floats | None = None) -> Choice:
        """Choose the actions under the limits for one batch, or for a sample with these weights."""
        prices = (0.0,) * len(self.limits)
        if not self.limits:
            return Choice(case_costs.actions, prices)
        actions = case_costs.actions.copy()
        is_inside = case_costs.sizes > 0
        if len(outside := np.flatnonzero(~is_inside & (actions != UNDECIDED))):
            actions[outside] = self._choose_outside_limits(case_costs.take(outside))
        rows = np.flatnonzero(is_inside)
        rows = rows[np.argsort(case_costs.turns[rows], kind="stable")]
        if not len(decided := rows[actions[rows] != UNDECIDED]):
            return Choice(actions, prices)
        problem = self.problem(case_costs.take(rows), None if weights is None else weights[rows])
        actions[decided], limit_prices = allocate(problem)
        return Choice(actions, tuple(limit_prices.tolist()), problem.fits(actions[decided]))

    def _choose_outside_limits(self, case_costs: CaseCosts) -> Ints:
        """Choose for cases that the limits are not for, among the actions that use them least."""
        problem = self.problem(case_costs)
        use = sum(
            (limit_use.clip(min=0) for limit_use in problem.uses), np.zeros(problem.costs.shape)
        )
        costs = np.where(use > use.min(axis=0), np.inf, problem.costs)
        return replace(problem, costs=costs).cheapest()

    def require(self, choice: Choice) -> Ints:
        """Return the choice's actions, or raise InputError if they do not keep to the limits."""
        if not choice.keeps_limits:
            raise InputError(
                f"csdesk found no way to decide these cases within the limits: "
                f"{self.describe_limits()}. Ease one of them."
            )
        return choice.actions

    def choose_by_cutoffs(self, case_costs: CaseCosts) -> Ints:
        """Return the actions if the cut-offs decide each case alone, as in some exports."""
        is_decided = case_costs.actions != UNDECIDED
        actions = case_costs.actions.copy()
        if self.cutoffs:
            problem = self.spread_problem(case_costs)
            actions[is_decided] = problem.priced(np.array(self.cutoffs)).cheapest()
        return actions

    def spread_problem(self, case_costs: CaseCosts, weights: Floats | None = None) -> Problem:
        """Return the problem in which a limit's price parts the cases that tie, by their turns."""
        costs = case_costs.costs / (1 + CUTOFF_SPREAD * case_costs.turns[:, None])
        return self.problem(case_costs._replace(costs=costs), weights)

    def values_of(self, table: Table, matrix: Floats) -> Values:
        """Return a reader of the formulas' variables for a table that is encoded as `matrix`."""
        estimates = {forest.amount: forest.estimate(matrix) for forest in self.rule.amounts}
        return with_estimates(self.rule.table.reader(table), estimates)

    def decide(
        self, probabilities: Floats, values: Values, choice: Choice | None = None
    ) -> Decisions:
        """Decide cases as one batch. For a piece of a batch, pass what `choose` gave its rows."""
        probabilities = self.adjust(probabilities)
        table = self.rule.table
        case_costs = self.case_costs(probabilities, values)
        choice = choice or self.choose(case_costs)
        chosen = self.require(choice)
        unlimited = case_costs.actions
        expected = case_costs.costs
        if self.threshold:
            _, expected = self.rule.choose(probabilities, table.evaluate(values))
        flags = {}
        unexplained = unlimited == UNDECIDED
        for spec in self.columns:
            missing = (unlimited == UNDECIDED) & np.isnan(values(spec.name))
            flags[f"undecided: no value for {spec.name}"] = missing
            unexplained &= ~missing
        flags["undecided: a cost formula has no finite result"] = unexplained
        flags[LIMITED] = chosen != unlimited
        flags = {flag: rows for flag, rows in flags.items() if rows.any()}
        estimates = {amount: values(amount) for amount in table.amounts}
        return Decisions(
            rule=self.rule,
            actions=chosen,
            probabilities=probabilities,
            expected_costs=expected,
            estimates=estimates,
            flags=flags,
            prices=choice.prices,
        )
