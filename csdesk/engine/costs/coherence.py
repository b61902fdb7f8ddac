"""Warnings about a cost table that can be used but is probably not what was meant (Elkan 1.1-1.2).

Costs given by formulas are checked case by case.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from csdesk.engine.arrays import Bools, Floats, Ints
from csdesk.engine.costs.rule import CostRule, has_costs
from csdesk.engine.costs.table import Accounting, CostTable
from csdesk.engine.findings import Finding, Severity
from csdesk.engine.wording import count, listing, quote

Cells = list[tuple[str, str]]


@dataclass(frozen=True, eq=False)
class _Subject:
    """The cases under check, which are those whose costs are all known."""

    table: CostTable
    costs: Floats
    rows: Ints  # where each case is in the data

    def warn(self, code: str, failing: Bools, message: str, cells: Cells) -> Finding:
        if self.table.columns:
            message += (
                f" This holds in {int(failing.sum()):,} of {count(len(failing), 'row')}, "
                f"first in row {self.rows[failing.argmax()] + 1:,}."
            )
        return Finding(code, Severity.WARNING, message, cells=tuple(cells))

    def cells_of(self, action: str) -> Cells:
        return [(action, outcome) for outcome in self.table.outcomes]


def check_coherence(rule: CostRule, costs: Floats) -> list[Finding]:
    known = has_costs(costs)
    subject = _Subject(rule.table, costs[known], np.flatnonzero(known))
    return [
        *_check_unknown_costs(rule.table, known),
        *_check_reasonableness(subject, rule.right_actions),
        *_check_dominance(subject),
        *_check_baselines(subject),
    ]


def _check_unknown_costs(table: CostTable, known: Bools) -> Iterator[Finding]:
    if known.all():
        return
    message = (
        f"The costs cannot be worked out for {count(int((~known).sum()), 'row')}, first row "
        f"{known.argmin() + 1:,}: a value of {listing(table.columns)} is missing, or a formula has "
        "no finite result, as when it divides by zero. Such rows are left undecided."
    )
    yield Finding("unknown_costs", Severity.WARNING, message, tuple(table.columns))


def _check_reasonableness(subject: _Subject, right_actions: tuple[int, ...]) -> Iterator[Finding]:
    """For each outcome, its right action should be cheaper than any other."""
    table, costs = subject.table, subject.costs
    right_cells = np.array(right_actions), np.arange(len(table.outcomes))
    is_right = np.zeros(costs.shape[1:], dtype=np.bool_)
    is_right[right_cells] = True
    extra = costs - costs[:, None, *right_cells]

    swapped = np.asarray(((extra < 0) | is_right).all(axis=(1, 2)))
    if swapped.any():
        typed = "benefits typed as costs"
        if table.accounting is Accounting.BENEFIT:
            typed = "costs typed as benefits"
        message = (
            "For every outcome the right action is the worst one, so the model would get each "
            f"case wrong on purpose. Are these {typed}?"
        )
        cells = [
            (table.actions[row], table.outcomes[column]) for row, column in np.argwhere(is_right)
        ]
        yield subject.warn("labels_swapped", swapped, message, cells)

    no_dearer = (extra <= 0) & ~is_right
    if len(faults := np.argwhere(no_dearer.any(axis=0))):
        cells = [(table.actions[row], table.outcomes[column]) for row, column in faults]
        row, column = faults[0]
        message = (
            f"When the outcome is {quote(table.outcomes[column])}, {quote(table.actions[row])} "
            "does at least as well as the right action, "
            f"{quote(table.actions[right_actions[column]])}, so that mistake goes unpunished."
        )
        if len(cells) > 1:
            message += f" The same goes for {count(len(cells) - 1, 'other cell')}."
        failing = np.asarray(no_dearer.any(axis=(1, 2)))
        yield subject.warn("wrong_is_cheaper", failing, message, cells)


def _check_dominance(subject: _Subject) -> Iterator[Finding]:
    actions, costs = subject.table.actions, subject.costs
    # [case, a, b] is true where action a is never better than action b.
    never_better = np.stack(
        [(costs[:, [row]] >= costs).all(axis=2) for row in range(len(actions))], axis=1
    )
    for row, action in enumerate(actions):
        beaten = never_better[:, row] & (np.arange(len(actions)) != row)
        if beaten.any():
            rival = int(beaten.sum(axis=0).argmax())
            message = (
                f"{quote(action)} is never better than {quote(actions[rival])}, whatever the "
                "outcome, so there is no reason to choose it."
            )
            yield subject.warn(
                "dominated_action", beaten[:, rival], message, subject.cells_of(action)
            )

    # One action may well win outright for the odd tiny amount; the model is idle only if it
    # does so in every case.
    always_best = never_better.all(axis=(0, 1))
    if len(costs) and always_best.any():
        action = actions[always_best.argmax()]
        message = f"{quote(action)} is best whatever the outcome, so no model is needed."
        everywhere = np.ones(len(costs), dtype=np.bool_)
        yield subject.warn("always_same_action", everywhere, message, subject.cells_of(action))


def _check_baselines(subject: _Subject) -> Iterator[Finding]:
    for row, action in enumerate(subject.table.actions):
        uneven = np.ptp(subject.costs[:, row], axis=1) > 0
        if action in subject.table.no_cashflow and uneven.any():
            message = (
                f"No money changes hands with {quote(action)}, yet its cells differ, so they are "
                "measured from different baselines. The decisions stand, but the totals are not "
                "real money. Subtract this row from every row to repair that."
            )
            yield subject.warn("mixed_baselines", uneven, message, subject.cells_of(action))
