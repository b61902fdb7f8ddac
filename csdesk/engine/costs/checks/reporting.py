"""What findings about coherence have in common: the rows they hold in, and their cells."""

import math
from collections.abc import Callable

from csdesk.engine.base.arrays import Bools
from csdesk.engine.base.wording import amount, count, figure
from csdesk.engine.costs.cases import PricedCases
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.recipe.formula import Formula

ROUNDING = 1e-12  # two cells this close, for their size, are equal
_MOST_VALUES_SHOWN = 3


def with_row_count(message: str, cases: PricedCases, failing: Bools, is_exact: bool = True) -> str:
    """Put before a message how many rows it holds in, and an example, if costs vary by row.

    `failing` marks the cases in which it holds. Unless `is_exact`, their count is a lower bound.
    """
    if not cases.table.variables:
        return message
    share = f"{figure(failing.sum())} of {count(len(failing), 'row')}"
    if not is_exact:
        share = f"at least {share}"
    return f"In {share}, such as {_name_case(cases, int(failing.argmax()))}: {message}"


def _name_case(cases: PricedCases, case: int) -> str:
    """Name a case by its row number and a few of the values that the costs read."""
    shown = list(filter(cases.table.is_number, cases.table.variables))[:_MOST_VALUES_SHOWN]
    values = {name: cases.values(name)[case] for name in shown}
    facts = (
        f"{name} {'blank' if math.isnan(value) else amount(value)}"
        for name, value in values.items()
    )
    row = f"row {figure(cases.rows[case] + 1)}"
    return f"{row} ({', '.join(facts)})" if values else row


def row_cells(table: CostTable, action: str) -> tuple[tuple[str, str], ...]:
    """Return the cells of an action's row, each as its action and its outcome."""
    return tuple((action, outcome) for outcome in table.outcomes)


def cells_where(table: CostTable, holds: Callable[[Formula], bool]) -> tuple[tuple[str, str], ...]:
    """Return the cells whose formula passes a test, each as its action and its outcome."""
    return tuple(
        (action, outcome)
        for action, formulas in zip(table.actions, table.formulas, strict=True)
        for outcome, formula in zip(table.outcomes, formulas, strict=True)
        if holds(formula)
    )
