"""What a usable cost table implies, as data for sentences and pictures."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from csdesk.engine.base.arrays import Floats
from csdesk.engine.costs.cases import PricedCases
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.costs.thresholds import (
    ActionBand,
    NormalForm,
    find_bands,
    find_normal_form,
    threshold_range,
)
from csdesk.engine.costs.winning import (
    clearest_win,
    find_leads,
    sufficient_chances,
    winning_range,
    winning_region,
)

_BINS = 40
_VISIBLE_CHANGE = 1e-6


@dataclass(frozen=True, eq=False)
class SwitchCurves:
    """By action, the chance from which it is chosen, against the one column that formulas read."""

    column: str
    values: Floats  # ascending
    switches: dict[str, Floats]


@dataclass(frozen=True, eq=False)
class SwitchHistogram:
    """By action, the share of the cases for which it is chosen from a chance in each bin."""

    edges: Floats
    shares: dict[str, Floats]


@dataclass(frozen=True, eq=False)
class Win:
    """When an action is chosen, among more than two outcomes. With neither field, it never is."""

    sufficient: dict[str, float]  # by outcome: the chance that is enough on its own
    example: Floats | None = None  # failing that, some probabilities at which it wins


@dataclass(frozen=True, eq=False)
class Implications:
    """The chances at which a rule chooses each action.

    Costs that vary by case are shown for a typical one, with each cell at its median. `wins` is for
    more than two outcomes, and the other optional fields are for two.
    """

    rule: CostRule
    positive: str  # the outcome whose chance is spoken of
    typical: Floats
    bands: tuple[ActionBand, ...] = ()
    normal_form: NormalForm | None = None
    threshold_range: tuple[float, float] | None = None
    curves: SwitchCurves | None = None
    histogram: SwitchHistogram | None = None
    wins: dict[str, Win] | None = None

    @cached_property
    def regions(self) -> dict[str, Floats]:
        """The corners of each action's part of the triangle of chances, for three outcomes."""
        return {action: winning_region(leads) for action, leads in _leads(self.rule, self.typical)}


def find_implications(cases: PricedCases, positive: str) -> Implications:
    """Work out at which chances each action is chosen, speaking of the `positive` outcome."""
    rule = cases.rule
    table = cases.table
    typical = cases.typical
    if len(table.outcomes) > 2:
        wins = {action: _find_win(leads, table.outcomes) for action, leads in _leads(rule, typical)}
        return Implications(rule, positive, typical, wins=wins)

    column = table.outcomes.index(positive)
    two_by_two = len(table.actions) == 2
    switches = _varying_switches(rule, cases.costs[cases.sample], column)
    curves = None
    if switches and len(table.variables) == 1 and table.is_number(table.variables[0]):
        (only,) = table.variables
        curves = _curves(str(only), cases.values(only)[cases.sample], switches)
    return Implications(
        rule,
        positive,
        typical,
        bands=find_bands(rule, typical, column),
        normal_form=find_normal_form(rule, typical, column) if two_by_two else None,
        threshold_range=threshold_range(cases.costs, column) if two_by_two else None,
        curves=curves,
        histogram=_histogram(switches) if switches else None,
    )


def _leads(rule: CostRule, costs: Floats) -> list[tuple[str, Floats]]:
    """Pair each action's name with its leads over its rivals, for the costs of one case."""
    actions = enumerate(rule.table.actions)
    return [(action, find_leads(rule, costs[None], row)[0]) for row, action in actions]


def _find_win(leads: Floats, outcomes: tuple[str, ...]) -> Win:
    chances = zip(outcomes, sufficient_chances(leads).tolist(), strict=True)
    sufficient = {outcome: chance for outcome, chance in chances if not np.isnan(chance)}
    return Win(sufficient, None if sufficient else clearest_win(leads))


def _varying_switches(rule: CostRule, costs: Floats, positive: int) -> dict[str, Floats]:
    """Return, by action and case, the chance at which it takes over. Empty if all cases agree."""
    switches = {}
    for row, action in enumerate(rule.table.actions):
        start, _ = winning_range(find_leads(rule, costs, row), positive)
        if (start > _VISIBLE_CHANGE).any():
            switches[action] = start
    varies = any(
        np.ptp(np.nan_to_num(chances, nan=2)) > _VISIBLE_CHANGE for chances in switches.values()
    )
    return switches if varies else {}


def _curves(column: str, values: Floats, switches: dict[str, Floats]) -> SwitchCurves:
    distinct, first = np.unique(values, return_index=True)
    return SwitchCurves(
        column, distinct, {name: chances[first] for name, chances in switches.items()}
    )


def _histogram(switches: dict[str, Floats]) -> SwitchHistogram:
    edges = np.linspace(0, max(np.nanmax(chances) for chances in switches.values()), _BINS + 1)
    shares = {
        action: np.histogram(chances[~np.isnan(chances)], edges)[0] / len(chances)
        for action, chances in switches.items()
    }
    return SwitchHistogram(edges, shares)
