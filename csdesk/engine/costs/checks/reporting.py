"""What findings about coherence have in common: the rows they hold in, and their cells."""

import math

from csdesk.engine.arrays import Bools
from csdesk.engine.costs.cases import PricedCases
from csdesk.engine.costs.table import CostTable
from csdesk.engine.wording import amount, count, quote

_MOST_VALUES_SHOWN = 3


def say_where(cases: PricedCases, failing: Bools, is_exact: bool = True) -> str:
    """A sentence to append, for costs that vary by row: how many rows fail, and an example."""
    if not cases.table.columns:
        return ""
    total = count(len(failing), "row")
    share = f"{'' if is_exact else 'at least '}{int(failing.sum()):,} of {total}"
    return f" This holds in {share}, such as {name_case(cases, int(failing.argmax()))}."


def name_case(cases: PricedCases, case: int) -> str:
    values = {name: cases.numbers(name)[case] for name in cases.table.columns[:_MOST_VALUES_SHOWN]}
    facts = (
        f"{quote(name)} is {'blank' if math.isnan(value) else amount(value)}"
        for name, value in values.items()
    )
    return f"row {cases.rows[case] + 1:,}, where {', '.join(facts)}"


def row_cells(table: CostTable, action: str) -> tuple[tuple[str, str], ...]:
    return tuple((action, outcome) for outcome in table.outcomes)
