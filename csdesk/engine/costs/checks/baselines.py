"""Whether all the cells are measured from one baseline (Elkan 1.2).

Numbers alone cannot show that. It takes the user's word that some action moves no money.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from csdesk.engine.base.arrays import Floats
from csdesk.engine.base.findings import Finding, Fix, Severity
from csdesk.engine.base.wording import amount, quote
from csdesk.engine.costs.cases import PricedCases
from csdesk.engine.costs.checks.reporting import ROUNDING, row_cells, with_row_count
from csdesk.engine.costs.editing import mark_no_cashflow, move_to_baseline
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.target import find_class

CHECK_BASELINE = "check_baseline"
_MOST_ACTIONS_OFFERED = 3


def check_baselines(cases: PricedCases) -> Iterator[Finding]:
    """Warn of each action that moves no money but whose cells differ.

    If the user has marked no such action, it may ask for one instead.
    """
    table = cases.table
    if table.effects:  # the outcome itself then moves money, whatever is done
        return
    if not table.no_cashflow:
        yield from _ask_for_baseline(cases)
    for row, action in enumerate(table.actions):
        if action not in table.no_cashflow:
            continue
        action_costs = cases.costs[:, row]
        uneven = np.ptp(action_costs, axis=1) > ROUNDING * np.abs(action_costs).max(axis=1)
        if uneven.any():
            message = (
                f"No money changes hands with {quote(action)}, yet its cells differ, so the table "
                "mixes baselines. The decisions stand, but the totals are not real money.\n"
                f"{_compare_scenarios(table, cases.costs[uneven.argmax()], row)}"
            )
            message = with_row_count(message, cases, uneven)
            fix = Fix("Move to one baseline", partial(move_to_baseline, action=action))
            cells = row_cells(table, action)
            yield Finding("mixed_baselines", Severity.WARNING, message, (), cells, (fix,))


def _ask_for_baseline(cases: PricedCases) -> Iterator[Finding]:
    """Ask which action moves no money, if every right decision is entered as 0."""
    table = cases.table
    rights = cases.rule.right_actions
    right_costs = cases.costs[:, rights, range(len(rights))]
    # Naming a class moves no money, and formulas are written from the money that does move.
    only_labels = all(find_class(action, table.outcomes) for action in table.actions)
    if only_labels or table.variables or right_costs.any() or len(set(rights)) < len(rights):
        return
    message = (
        "Every right decision is entered as 0. Such tables often count a missed gain as a cost, "
        "which distorts the totals. Is there an action with which no money changes hands? If "
        "not, go on."
    )
    offered = table.actions if len(table.actions) <= _MOST_ACTIONS_OFFERED else ()
    fixes = (
        Fix(f"The action {quote(action)}", partial(mark_no_cashflow, action=action))
        for action in offered
    )
    yield Finding(CHECK_BASELINE, Severity.NOTE, message, fixes=tuple(fixes))


def _compare_scenarios(table: CostTable, costs: Floats, baseline: int) -> str:
    """Describe how two scenarios differ as typed, and as measured from the `baseline` action.

    This is Elkan's check: any sound accounting gives the same difference.
    """
    repaired = costs - costs[baseline]
    kinds = costs.size
    # Where the baseline's cell equals its row's mean, the two accountings agree by luck.
    offsets = np.abs(costs[baseline] - costs[baseline].mean())
    telling = np.where(offsets > 0.01 * offsets.max(), repaired, np.inf)
    row, column = np.unravel_index(telling.argmin(), costs.shape)

    def totals(cells: Floats) -> tuple[str, str, str]:
        mixed = cells.sum()
        alike = kinds * cells[row, column]
        return table.shown(mixed), table.shown(alike), amount(abs(mixed - alike), table.unit)

    mixed, alike, apart = totals(costs)
    true_mixed, true_alike, true_apart = totals(repaired)
    return (
        f"Check: one case of each of the {kinds} kinds has a total {table.accounting.word} of "
        f"{mixed}, against {alike} for {kinds} cases of {quote(table.actions[row])} that turn out "
        f"{quote(table.outcomes[column])}: a difference of {apart}. From one baseline the totals "
        f"are {true_mixed} and {true_alike}: a difference of {true_apart}."
    )
