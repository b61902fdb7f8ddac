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

_NO_STEP = 1e200  # as a loss


class QueueStep(NamedTuple):
    """The names of a case's values for one step back."""

    place: str
    relief: str
    action: str


@dataclass(frozen=True)
class Queue:
    """What a format needs in order to keep a whole batch to a single limit.

    The batch is over its limit by the sum of `excess`, less the room. Steps are taken by place,
    until their reliefs make up for that.
    """

    action: str  # without the limit
    excess: str
    room: float
    steps: list[QueueStep]
    turn: str  # orders the steps at the same place, and then the rows' own order does
    later_first: bool

    @property
    def names(self) -> list[str]:
        return [
            self.action,
            self.excess,
            self.turn,
            *(name for step in self.steps for name in step),
        ]


class Chooser:
    """Adds the steps that choose, given the names of the chances and of the formulas' variables."""

    def __init__(
        self,
        policy: Policy,
        chances: Sequence[str],
        values: Mapping[Variable, Operand],
        features: Sequence[str],
        steps: Steps,
    ) -> None:
        self._features = features
        self._policy, self._chances, self._values, self._steps = policy, chances, values, steps
        table = policy.rule.table
        self._spend = list(map(self._formula, table.spend_formulas if policy.has_budget else ()))
        cells = [
            [self._formula(each, table.accounting.sign) for each in row] for row in table.formulas
        ]
        every = [cell for row in cells for cell in row]
        # Anything times 0 is 0 unless it is unknown, and then the margin and the action are too.
        unknown = [call("*", 0.0, each) for each in self._spend if isinstance(each, str)]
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
            unknown += (call("*", 0.0, each) for each in every if isinstance(each, str))
            margin: Expression = TIE_TOLERANCE
        else:
            self._costs = [steps.let("expected", total(products(chances, row))) for row in cells]
            margin = self._tie_margin(every)
        self._margin = steps.let("margin", total([margin, *unknown]))

    def by_cutoffs(self) -> str:
        """The action's position for a case alone, with each limit's use charged at its cut-off."""
        policy, costs = self._policy, self._costs
        if policy.cutoffs and policy.turn_terms:
            spread = self._steps.let("spread", call("+", 1.0, call("*", CUTOFF_SPREAD, self._turn)))
            costs = [call("/", each, spread) for each in costs]
        for limit, price in zip(policy.limits, policy.cutoffs, strict=False):
            charges = (call("*", price, use) for use in self._uses(limit))
            costs = [
                self._steps.let("priced", call("+", *each))
                for each in zip(costs, charges, strict=True)
            ]
        return self._cheapest(costs)

    def queue(self, limit: Limit) -> Queue:
        let, uses = self._steps.let, self._uses(limit)
        free = self._cheapest(self._costs)
        room: Expression = 0.0 if limit.is_per_batch else limit.room
        if limit.kind is LimitKind.RECALL:
            room = call("*", limit.room, self._chance(limit.outcome))
        excess = let("excess", call("-", _pick(uses, free), room))
        steps: list[QueueStep] = []
        for _ in range(max(1, most_steps(limit, self._policy.rule.table))):
            steps.append(
                self._step_back(
                    uses, *((steps[-1].action, steps[-1].place) if steps else (free, NO_LOSS))
                )
            )
        batch_room = limit.room * limit.is_per_batch
        return Queue(free, excess, batch_room, steps, self._turn, later_steps_back_first(limit))

    @cached_property
    def _turn(self) -> str:
        parts: list[Expression] = []
        for term in self._policy.turn_terms:
            value = self._steps.let(
                "filled", call("coalesce", self._features[term.feature], term.least)
            )
            width = term.most - term.least
            within = When(value, "<", term.most, call("-", value, term.least), width)
            parts.append(
                self._steps.let(
                    "lap", call("*", When(term.least, "<", value, within, 0.0), term.factor)
                )
            )
        laps = self._steps.let("laps", total(parts or [call("*", 0.0, self._chances[0])]))
        return self._steps.let("turn", call("-", laps, call("floor", laps)))

    def _step_back(self, uses: Sequence[Expression], start: str, earlier: Expression) -> QueueStep:
        let = self._steps.let
        use, cost = let("use", _pick(uses, start)), let("own", _pick(self._costs, start))
        reliefs = [let("relief", call("-", use, each)) for each in uses]
        losses = [let("loss", call("-", each, cost)) for each in self._costs]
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
        least = self._steps.extreme("least", costs, greatest=False)
        return self._first_within(costs, self._steps.let("bound", call("+", least, self._margin)))

    def _first_within(
        self, values: Sequence[Expression], bound: str, otherwise: Expression = 0.0
    ) -> str:
        """The first action by priority whose value is at most the bound."""
        steps, priority = self._steps, self._policy.priority
        beyond_all = float(len(priority))
        ranks = [
            steps.let("rank", When(values[action], "<=", bound, float(rank), beyond_all))
            for rank, action in enumerate(priority)
        ]
        first = steps.extreme("first", ranks, greatest=False)
        return steps.let("action", _pick([*map(float, priority), otherwise], first))

    def _uses(self, limit: Limit) -> Sequence[Expression]:
        if limit.kind is LimitKind.BUDGET:
            return self._spend
        is_recall = limit.kind is LimitKind.RECALL
        use = call("-", 0.0, self._chance(limit.outcome)) if is_recall else 1.0
        return [use if each == limit.action else 0.0 for each in self._policy.rule.table.actions]

    def _chance(self, outcome: str) -> str:
        return self._chances[self._policy.rule.table.outcomes.index(outcome)]

    def _tie_margin(self, cells: list[Expression]) -> Expression:
        constants = sorted(each for each in cells if isinstance(each, float))
        varying = [each for each in cells if not isinstance(each, float)]
        highest = self._steps.extreme("highest", [*varying, *constants[-1:]], greatest=True)
        lowest = self._steps.extreme("lowest", [*varying, *constants[:1]], greatest=False)
        return call("*", TIE_TOLERANCE, call("-", highest, lowest))

    def _formula(self, formula: Formula, sign: float = 1) -> Expression:
        if (constant := formula.constant) is not None:
            return sign * constant
        value = formula.lower(self._values.__getitem__, Lowering(self._steps, "price")).value
        return self._steps.let("cost", call("*", float(sign), value))


def _pick(values: Sequence[Expression], position: Expression) -> Expression:
    return total([When(position, "=", float(at), each, 0.0) for at, each in enumerate(values)])
