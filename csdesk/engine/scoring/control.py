"""Holding back a random control group, so that a later check can measure what a list earned."""

import math
import zlib
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from csdesk.engine.base.arrays import Bools
from csdesk.engine.base.confidence import Z
from csdesk.engine.base.wording import amount, count, figure, percent, quote
from csdesk.engine.costs.rule import UNDECIDED
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.campaign import ACTED, CONTROL, MODEL_ID
from csdesk.engine.data.tables.cells import as_cells
from csdesk.engine.model.model import Model
from csdesk.engine.model.policy import Decisions
from csdesk.engine.scoring.columns import name_actions

SHARES = 0.05, 0.1, 0.15, 0.2, 0.25, 0.3  # among which a size is suggested
_FEWEST_HELD_BACK = 30
_USUAL_EFFECT = 0.25  # to plan by, where the cost table has none
_FINEST_WANTED = 0.05


@dataclass(frozen=True)
class PlannedActions:
    """The cases that are to get another action than the default, and what is expected of them."""

    cases: int = 0
    events: float = 0.0  # the sum of their chances of the outcome that the action changes
    gain: float = 0.0

    def __add__(self, other: "PlannedActions") -> "PlannedActions":
        return PlannedActions(
            self.cases + other.cases, self.events + other.events, self.gain + other.gain
        )


def plan_of(decisions: Decisions, default: int) -> PlannedActions:
    """Sum up the decided cases that get another action than the one at index `default`."""
    rule = decisions.rule
    is_chosen = ~np.isin(decisions.actions, [UNDECIDED, default])
    effects = rule.table.effects
    source = rule.table.outcomes.index(effects[0].source) if effects else rule.class_priority[0]
    costs = decisions.expected_costs[is_chosen]
    chosen_costs = costs[np.arange(len(costs)), decisions.actions[is_chosen]]
    return PlannedActions(
        int(is_chosen.sum()),
        float(decisions.probabilities[is_chosen, source].sum()),
        float((costs[:, default] - chosen_costs).sum()),
    )


class ControlGroup:
    """Draws an exact share of those who would get each action, from the pieces of one batch.

    The same cases and model always give the same draw, so a list can be saved again.
    """

    def __init__(self, share: float, default: int, costs: CostTable) -> None:
        self.share = share
        self.default = default  # the index of the action that a case gets when it is held back
        self._costs = costs
        self._plan = PlannedActions()
        self._chosen = np.zeros(len(costs.actions), np.int64)

    def draw(self, decisions: Decisions) -> Bools:
        """Mark the cases of the next piece that are held back."""
        random = np.random.default_rng(zlib.crc32(decisions.probabilities.round(9).tobytes()))
        is_held_back = np.zeros(len(decisions.actions), np.bool_)
        for action in range(len(self._chosen)):
            if action != self.default:
                rows = np.flatnonzero(decisions.actions == action)
                earlier = round(self.share * self._chosen[action])
                self._chosen[action] += len(rows)
                wanted = round(self.share * self._chosen[action]) - earlier
                is_held_back[random.choice(rows, wanted, replace=False)] = True
        self._plan += plan_of(decisions, self.default)
        return is_held_back

    def describe(self) -> str:
        """Say what the group that has been drawn costs and will show, and suggest another size."""
        text = describe_control(self._plan, self.share, self._costs, self.default)
        suggested = suggest_share(self._plan, self._costs, self.default)
        if not self._plan.cases or math.isclose(suggested, self.share):
            return text
        half_width = _in_points(_half_width(self._plan, suggested, self._costs, self.default))
        return f"{text} csdesk suggests {percent(suggested)}, which would give {half_width}."


def record_plan(
    model: Model, decisions: Decisions, control: ControlGroup | None
) -> dict[tuple[str, str], Any]:
    """Draw the next piece's control group, if any, and return the columns that a check reads.

    Each column's key is its name in a scored file and its title in a work list.
    """
    identity = as_cells([model.predictor.identity]).repeat(len(decisions.actions))
    record: dict[tuple[str, str], Any] = {}
    if control:
        is_held_back = control.draw(decisions)
        done = replace(
            decisions, actions=np.where(is_held_back, control.default, decisions.actions)
        )
        record = {CONTROL: is_held_back.astype(np.int64), ACTED: name_actions(done)}
    return record | {MODEL_ID: identity.reset_index(drop=True)}


def suggest_share(plan: PlannedActions, costs: CostTable, default: int) -> float:
    """Return the least share that measures the effect to a quarter of it, or else the greatest."""
    wanted = max(_assumed_effect(costs) / 4, _FINEST_WANTED)
    enough = (
        share
        for share in SHARES
        if share * plan.cases >= _FEWEST_HELD_BACK
        and _half_width(plan, share, costs, default) <= wanted
    )
    return next(enough, SHARES[-1])


def describe_control(plan: PlannedActions, share: float, costs: CostTable, default: int) -> str:
    """Say how many cases a share holds back, what that costs, and how precisely it measures."""
    held_back = round(share * plan.cases)
    if not held_back:
        return "No case is held back, so a later check cannot measure what the list earned."
    return (
        f"{figure(held_back)} of the {count(plan.cases, 'case')} to act on are drawn at random to "
        f"get {quote(costs.actions[default])}. That is expected to cost "
        f"{amount(share * plan.gain, costs.unit)} of the {amount(plan.gain, costs.unit)} that "
        "the list gains, and to measure the effect to within "
        f"{_in_points(_half_width(plan, share, costs, default))}."
    )


def _in_points(half_width: float) -> str:
    """Spell the half width of an interval in percentage points."""
    return (
        f"{figure(max(100 * half_width, 1), '.0f')} points"
        if half_width < 1
        else "no useful precision"
    )


def _assumed_effect(costs: CostTable) -> float:
    """Return the share of the table's first effect, or a usual one if it states no number."""
    assumed = costs.formula(costs.effects[0].share).constant if costs.effects else None
    return _USUAL_EFFECT if assumed is None else assumed


def _half_width(plan: PlannedActions, share: float, costs: CostTable, default: int) -> float:
    """Return the expected half width of the effect's 95% interval."""
    if not plan.events:
        return math.inf
    effect = _assumed_effect(costs)
    rate = plan.events / plan.cases
    # In a mailing, it is the default action that changes the outcome.
    is_turned = bool(costs.effects) and costs.effects[0].action == costs.actions[default]
    left_alone = plan.cases * (1 - share if is_turned else share)
    changed = plan.cases - left_alone
    changed_rate = max(rate * (1 - effect), 1 / changed)
    variance = changed_rate * abs(1 - changed_rate) / changed
    variance += (1 - effect) ** 2 * rate * (1 - rate) / left_alone
    return Z * math.sqrt(variance) / rate
