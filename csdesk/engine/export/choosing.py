"""The choice of an action as arithmetic: for one case alone, and as its steps in a limit's queue.

It follows `model/policy.py` and `model/allocation/queue.py`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from csdesk.engine.costs.rule import TIE_TOLERANCE
from csdesk.engine.data.recipe.expressions import Expression, Steps, When, call, products, total
from csdesk.engine.data.recipe.formula import Formula, Variable
from csdesk.engine.data.recipe.lowering import Lowering, Operand
from csdesk.engine.model.allocation.queue import (
    LEAST_RELIEF,
    NO_LOSS,
    RESOLUTION,
    later_steps_back_first,
    most_steps,
)
from csdesk.engine.model.allocation.turns import CUTOFF_SPREAD
from csdesk.engine.model.limits import Limit, LimitKind
from csdesk.engine.model.policy import Policy

_NO_STEP = 1e200  # the loss of a step that frees no room, so that it is never taken


class QueueStep(NamedTuple):
    """The names of a case's values for one step back, to an action that uses less of the limit."""

    place: str  # in the queue; the lowest is taken first
    relief: str  # the room that the step frees
    action: str  # the position of the action that it leads to


@dataclass(frozen=True)
class Queue:
    """What a format needs in order to keep a whole batch to a single limit.

    The batch is over its limit by the sum of `excess`, less the room. Steps are taken by place,
    until their reliefs make up for that.
    """

    action: str  # without the limit
    excess: str  # what that action uses beyond the case's share of the limit
    room: float
    steps: list[QueueStep]
    turn: str  # orders the steps at the same place, and then the rows' own order does
    later_first: bool  # whether both of those orders are reversed

    @property
    def names(self) -> list[str]:
        """The names of all of a case's values, in the order in which `follow_queue` takes them."""
        return [
            self.action,
            self.excess,
            self.turn,
            *(name for step in self.steps for name in step),
        ]


class Chooser:
    """Adds to `steps` the arithmetic that chooses an action.

    `chances` and `features` are names of steps, and `values` holds the cost formulas' variables.
    """

    def __init__(
        self,
        policy: Policy,
        chances: Sequence[str],
        values: Mapping[Variable, Operand],
        features: Sequence[str],
        steps: Steps,
    ) -> None:
        self._features = features
        self._policy = policy
        self._chances = chances
        self._values = values
        self._steps = steps
        table = policy.rule.table
        self._spend = list(map(self._formula, table.spend_formulas if policy.has_budget else ()))
        cells = [
            [self._formula(formula, table.accounting.sign) for formula in row]
            for row in table.formulas
        ]
        all_cells = [cell for row in cells for cell in row]
        # Anything times 0 is 0 unless it is unknown, and then the margin and the action are too.
        unknown = [call("*", 0.0, spend) for spend in self._spend if isinstance(spend, str)]
        self._costs: list[Expression]
        if threshold := policy.threshold:
            short = call("-", threshold.chance, self._chance(threshold.outcome))
            self._costs = [0.0, 0.0]
            above, below = policy.priority
            self._costs[above] = shortfall = steps.let("short", short)
            if policy.spends_by_chance:
                extra = steps.let(
                    "extra", call("abs", call("-", self._spend[above], self._spend[below]))
                )
                scaled = When(0.0, "<", extra, call("*", shortfall, extra), shortfall)
                self._costs[above] = steps.let(
                    "short", When(shortfall, "<", -TIE_TOLERANCE, scaled, shortfall)
                )
            unknown += (call("*", 0.0, cell) for cell in all_cells if isinstance(cell, str))
            margin: Expression = TIE_TOLERANCE
        else:
            self._costs = [steps.let("expected", total(products(chances, row))) for row in cells]
            margin = self._tie_margin(all_cells)
        self._margin = steps.let("margin", total([margin, *unknown]))

    def by_cutoffs(self) -> str:
        """Add the steps that decide one case alone, charging each limit's use at its cut-off.

        Return the name of the step with the action's position.
        """
        policy = self._policy
        costs = self._costs
        if policy.cutoffs and policy.turn_terms:
            spread = self._steps.let("spread", call("+", 1.0, call("*", CUTOFF_SPREAD, self._turn)))
            costs = [call("/", cost, spread) for cost in costs]
        for limit, price in zip(policy.limits, policy.cutoffs, strict=False):
            charges = (call("*", price, use) for use in self._uses(limit))
            costs = [
                self._steps.let("priced", call("+", *cost_and_charge))
                for cost_and_charge in zip(costs, charges, strict=True)
            ]
        return self._cheapest(costs)

    def queue(self, limit: Limit) -> Queue:
        """Add the steps that a format needs to keep a whole batch to this limit."""
        let = self._steps.let
        uses = self._uses(limit)
        unlimited_action = self._cheapest(self._costs)
        room: Expression = 0.0 if limit.is_per_batch else limit.room
        if limit.kind is LimitKind.RECALL:
            room = call("*", limit.room, self._chance(limit.outcome))
        excess = let("excess", call("-", _pick(uses, unlimited_action), room))
        steps: list[QueueStep] = []
        for _ in range(max(1, most_steps(limit, self._policy.rule.table))):
            if steps:
                steps.append(self._step_back(uses, steps[-1].action, steps[-1].place))
            else:
                steps.append(self._step_back(uses, unlimited_action, NO_LOSS))
        batch_room = limit.room * limit.is_per_batch
        return Queue(
            unlimited_action, excess, batch_room, steps, self._turn, later_steps_back_first(limit)
        )

    @cached_property
    def _turn(self) -> str:
        """The step with the case's turn, a number from 0 to 1 that breaks ties at a limit."""
        parts: list[Expression] = []
        for term in self._policy.turn_terms:
            value = self._steps.let(
                "filled", call("coalesce", self._features[term.feature], term.least)
            )
            width = term.most - term.least
            within = When(value, "<", term.most, call("-", value, term.least), width)
            clipped = When(term.least, "<", value, within, 0.0)
            parts.append(self._steps.let("lap", call("*", clipped, term.factor)))
        laps = self._steps.let("laps", total(parts or [call("*", 0.0, self._chances[0])]))
        return self._steps.let("turn", call("-", laps, call("floor", laps)))

    def _step_back(self, uses: Sequence[Expression], start: str, earlier: Expression) -> QueueStep:
        """Add the step back from the action `start` that loses least for the room that it frees.

        `earlier` is the place of the case's previous step, which this one cannot come before.
        """
        let = self._steps.let
        use = let("use", _pick(uses, start))
        cost = let("own", _pick(self._costs, start))
        reliefs = [let("relief", call("-", use, other_use)) for other_use in uses]
        losses = [let("loss", call("-", other_cost, cost)) for other_cost in self._costs]
        pairs = list(zip(losses, reliefs, strict=True))

        def if_it_frees(relief: str, then: Expression, otherwise: Expression) -> When:
            return When(LEAST_RELIEF, "<", relief, then, otherwise)

        rates = [
            let(
                "rate",
                if_it_frees(relief, call("/", loss, if_it_frees(relief, relief, 1.0)), _NO_STEP),
            )
            for loss, relief in pairs
        ]
        rate = self._steps.extreme("least", rates, greatest=False)
        gaps = [
            if_it_frees(relief, call("-", loss, call("*", rate, relief)), _NO_STEP)
            for loss, relief in pairs
        ]
        action = self._first_within(gaps, self._margin, start)
        loses = let("loses", When(_pick(losses, action), "<=", self._margin, 0.0, rate))
        log = call("ln", When(0.0, "<", loses, loses, 1.0))
        rounded = call("floor", call("+", call("*", RESOLUTION, log), 0.5))
        place = let("place", When(0.0, "<", loses, rounded, NO_LOSS))
        latest = let("place", When(place, "<", earlier, earlier, place))
        return QueueStep(latest, let("relief", _pick(reliefs, action)), action)

    def _cheapest(self, costs: Sequence[Expression]) -> str:
        """Return the step with the position of the cheapest action. Ties go by priority."""
        least = self._steps.extreme("least", costs, greatest=False)
        return self._first_within(costs, self._steps.let("bound", call("+", least, self._margin)))

    def _first_within(
        self, values: Sequence[Expression], bound: str, otherwise: Expression = 0.0
    ) -> str:
        """Return the step with the first action by priority whose value is at most the bound.

        If there is no such action, the step holds `otherwise`.
        """
        steps = self._steps
        priority = self._policy.priority
        beyond_all = float(len(priority))
        ranks = [
            steps.let("rank", When(values[action], "<=", bound, float(rank), beyond_all))
            for rank, action in enumerate(priority)
        ]
        first = steps.extreme("first", ranks, greatest=False)
        return steps.let("action", _pick([*map(float, priority), otherwise], first))

    def _uses(self, limit: Limit) -> Sequence[Expression]:
        """Return how much of the limit a case uses under each action."""
        if limit.kind is LimitKind.BUDGET:
            return self._spend
        is_recall = limit.kind is LimitKind.RECALL
        use = call("-", 0.0, self._chance(limit.outcome)) if is_recall else 1.0
        return [
            use if action == limit.action else 0.0 for action in self._policy.rule.table.actions
        ]

    def _chance(self, outcome: str) -> str:
        return self._chances[self._policy.rule.table.outcomes.index(outcome)]

    def _tie_margin(self, cells: list[Expression]) -> Expression:
        """Return the gap within which two expected costs count as equal."""
        constants = sorted(cell for cell in cells if isinstance(cell, float))
        varying = [cell for cell in cells if not isinstance(cell, float)]
        highest = self._steps.extreme("highest", [*varying, *constants[-1:]], greatest=True)
        lowest = self._steps.extreme("lowest", [*varying, *constants[:1]], greatest=False)
        return call("*", TIE_TOLERANCE, call("-", highest, lowest))

    def _formula(self, formula: Formula, sign: float = 1) -> Expression:
        """Return a formula's value times the sign, adding steps unless it is a constant."""
        if (constant := formula.constant) is not None:
            return sign * constant
        value = formula.lower(self._values.__getitem__, Lowering(self._steps, "price")).value
        return self._steps.let("cost", call("*", float(sign), value))


def _pick(values: Sequence[Expression], position: Expression) -> Expression:
    """Return the expression that gives `values[position]`."""
    return total([When(position, "=", float(at), value, 0.0) for at, value in enumerate(values)])
