"""Warnings about a cost table that can be used but is probably not what was meant (Elkan 1.1).

Costs given by formulas are checked case by case. Where some amounts are tiny, one action wins
there whatever happens, and that is no fault. So such a table gets only the findings that concern
much of the money, and one for the same cases.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from csdesk.engine.base.arrays import Bools
from csdesk.engine.base.findings import Finding, Fix, Severity
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import count, figure, listing, quote
from csdesk.engine.costs.cases import PricedCases
from csdesk.engine.costs.checks.reporting import ROUNDING, cells_where, row_cells, with_row_count
from csdesk.engine.costs.editing import reinterpret, remove_action
from csdesk.engine.costs.rule import TIE_TOLERANCE
from csdesk.engine.costs.table import CostTable
from csdesk.engine.costs.winning import find_leads, never_wins

_NOTICEABLE_SHIFT = 1e-3  # of a switch point
_MUCH_OF_THE_MONEY = 0.25

Fault = tuple[Finding, Bools]  # with the cases in which it holds


def check_coherence(cases: PricedCases, runner: Runner) -> Iterator[Finding]:
    """Yield warnings about unknown or extreme costs, unpunished mistakes and useless actions."""
    yield from _check_unknown_costs(cases)
    out_of_scale = list(_check_scale(cases))
    yield from out_of_scale
    # An action that loses only to a swollen tie is sound, and must not be dropped.
    faults = (
        (finding, failing)
        for finding, failing in _find_faults(cases, runner)
        if not (out_of_scale and finding.code == "never_optimal")
    )
    unreported = np.ones(len(cases.costs), np.bool_)
    for finding, failing in faults:
        at_stake = cases.stakes[failing & unreported].sum()
        is_costly = at_stake >= _MUCH_OF_THE_MONEY * cases.stakes.sum()
        if is_costly or not cases.table.variables:
            unreported &= ~failing
            yield finding


def _find_faults(cases: PricedCases, runner: Runner) -> Iterator[Fault]:
    """Yield each fault that holds in some case, however little money it concerns."""
    yield from _check_reasonableness(cases)
    # [action][case, rival] is true where the action is never better than the rival.
    dearest = cases.costs + ROUNDING * np.abs(cases.costs)
    never_better = [
        np.asarray((dearest[:, [row]] >= cases.costs).all(axis=2))
        for row in range(len(cases.table.actions))
    ]
    yield from _check_need_for_model(cases, np.logical_and.reduce(never_better))
    for row, beaten_by in enumerate(never_better):
        runner.report("Checking the costs", row / len(never_better))
        beaten_by[:, row] = False
        yield from _check_use_of_action(cases, row, beaten_by, runner)


def _check_unknown_costs(cases: PricedCases) -> Iterator[Finding]:
    """Warn of the rows whose costs cannot be worked out, and say why."""
    table = cases.table
    rows = cases.unpriced_rows
    if not len(rows):
        return
    cells = cells_where(
        table,
        lambda formula: bool(
            np.isnan(formula.evaluate(cases.unpriced_values, table.sources)).any()
        ),
    )
    blank = {name: np.isnan(cases.unpriced_values(name)) for name in table.columns}
    causes = [
        f"{quote(name)} is missing in {figure(is_blank.sum())}"
        for name, is_blank in blank.items()
        if is_blank.any()
    ]
    if others := len(rows) - int(np.logical_or.reduce(list(blank.values())).sum()):
        causes.append(f"a formula divides by zero or has no finite result in {figure(others)}")
    message = (
        f"The costs cannot be worked out for {count(len(rows), 'row')}, first row "
        f"{figure(rows[0] + 1)}: {', '.join(causes)}. Such rows are flagged and left undecided."
    )
    yield Finding("unknown_costs", Severity.WARNING, message, tuple(table.columns), cells)


def _check_scale(cases: PricedCases) -> Iterator[Finding]:
    """Warn if one cell is so large that the differences between others count as ties.

    Ties are judged against the spread of all the cells, which a "never do this" can blow up.
    """
    table = cases.table
    costs = cases.typical
    gaps = np.abs(costs[:, None] - costs).max(axis=2)
    differ = gaps > ROUNDING * np.abs(costs).max(axis=1)
    swamped = differ & (gaps * _NOTICEABLE_SHIFT < TIE_TOLERANCE * np.ptp(costs))
    if swamped.any():
        pair = listing(table.actions[row] for row in np.argwhere(swamped)[0])
        message = (
            f"The largest cell is over a million times the difference between {pair}, so they "
            "will often count as tied and the rule will not hold. Use a smaller number."
        )
        cells = _cells(table, np.abs(costs) == np.abs(costs).max())
        yield Finding("extreme_cost", Severity.WARNING, message, cells=cells)


def _check_reasonableness(cases: PricedCases) -> Iterator[Fault]:
    """Warn where an outcome's right action is not cheaper than every other action."""
    table = cases.table
    costs = cases.costs
    right_actions = cases.rule.right_actions
    right_cells = np.array(right_actions), np.arange(len(table.outcomes))
    is_right = np.zeros(costs.shape[1:], dtype=np.bool_)
    is_right[right_cells] = True
    extra = costs - costs[:, None, *right_cells]
    no_dearer = (extra <= ROUNDING * np.abs(costs)) & ~is_right
    if not no_dearer.any():
        return
    forget = Fix("Take the cheapest actions as right", partial(replace, right_actions={}))
    fixes = (forget,) if table.right_actions else ()

    swapped = np.asarray((no_dearer | is_right).all(axis=(1, 2)) & (extra < 0).any(axis=(1, 2)))
    if swapped.any():
        meant = table.accounting.opposite
        message = (
            "For every outcome the right action is the worst one, so the model would get each "
            f"case wrong on purpose. Are these {meant.word}s typed as {table.accounting.word}s?"
        )
        message = with_row_count(message, cases, swapped)
        flip = (Fix(f"Read as {meant.word}s", reinterpret),) if swapped.mean() > 0.5 else ()
        cells = _cells(table, is_right)
        yield Finding("labels_swapped", Severity.WARNING, message, (), cells, flip + fixes), swapped

    cells = _cells(table, np.asarray(no_dearer.any(axis=0)))
    action, outcome = cells[0]
    right = table.actions[right_actions[table.outcomes.index(outcome)]]
    message = (
        f"{quote(action)} does at least as well as the right action, {quote(right)}, when the "
        f"outcome is {quote(outcome)}, so that mistake goes unpunished."
    )
    if len(cells) > 1:
        message += f" The same goes for {count(len(cells) - 1, 'other cell')}."
    failing = np.asarray(no_dearer.any(axis=(1, 2)))
    message = with_row_count(message, cases, failing)
    yield Finding("wrong_is_cheaper", Severity.WARNING, message, cells=cells), failing


def _check_need_for_model(cases: PricedCases, always_best: Bools) -> Iterator[Fault]:
    """Warn if one action is best whatever the outcome. `always_best` is cases by actions."""
    if not always_best.any():
        return
    row = max(cases.rule.action_priority, key=lambda row: always_best[:, row].sum())
    action = cases.table.actions[row]
    failing = always_best[:, row]
    message = f"{quote(action)} is best whatever the outcome, so no model is needed to decide."
    message = with_row_count(message, cases, failing)
    cells = row_cells(cases.table, action)
    yield Finding("always_same_action", Severity.WARNING, message, cells=cells), failing


def _check_use_of_action(
    cases: PricedCases, row: int, beaten_by: Bools, runner: Runner
) -> Iterator[Fault]:
    """Warn if the action in this row is dominated, or is the best at no chances.

    `beaten_by` is cases by actions, and marks the rivals that it is never better than.
    """
    table = cases.table
    action = cases.table.actions[row]
    dominated = np.asarray(beaten_by.any(axis=1))
    never = np.zeros_like(dominated)
    is_exact = True
    if len(table.actions) > 2:  # of two actions, one that is not dominated wins somewhere
        never, is_exact = never_wins(find_leads(cases.rule, cases.costs, row), runner)
        never &= ~dominated

    cells = row_cells(table, action)
    drop = Fix(f"Drop {quote(action)}", partial(remove_action, action=action))
    fixes = (drop,) if len(table.actions) > 2 and (dominated | never).all() else ()
    if dominated.any():
        rivals = listing(
            table.actions[rival] for rival in np.flatnonzero(beaten_by[dominated.argmax()])
        )
        message = (
            f"{quote(action)} is never better than {rivals}, whatever the outcome, so there is no "
            "reason to choose it."
        )
        message = with_row_count(message, cases, dominated)
        yield Finding("dominated_action", Severity.WARNING, message, (), cells, fixes), dominated
    if never.any():
        message = (
            f"{quote(action)} will never be chosen. No single action beats it for every outcome, "
            "but at any chances some action does."
        )
        message = with_row_count(message, cases, never, is_exact)
        yield Finding("never_optimal", Severity.WARNING, message, (), cells, fixes), never


def _cells(table: CostTable, chosen: Bools) -> tuple[tuple[str, str], ...]:
    """Return the cells that a mask of actions by outcomes marks, as pairs of names."""
    return tuple(
        (table.actions[row], table.outcomes[column]) for row, column in np.argwhere(chosen)
    )
