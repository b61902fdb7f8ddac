"""Amounts in several currencies, which no figure may add up."""

from collections.abc import Iterable, Iterator

import numpy as np

from csdesk.engine.base.findings import Finding, Severity
from csdesk.engine.base.wording import listing, quote
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.dataset import Cases
from csdesk.engine.data.recipe.recipe import Recipe
from csdesk.engine.data.tables.quantities import is_currency_sign, unit_of_each


def check_currencies(table: CostTable, recipe: Recipe, sets: Iterable[Cases]) -> Iterator[Finding]:
    """Yield an error for each column that the costs read and that mixes currencies in these cases.

    Formulas that also read a column named as the currency are taken to convert them.
    """
    names = [*table.columns, *table.spend_columns, *(amount.column for amount in table.amounts)]
    signs_by_column: dict[str, set[str]] = {}
    for cases in sets:
        read = recipe.origins(
            *(cases.table.column(name).name for name in names if cases.table.has(name))
        )
        columns = [cases.table.column(name) for name in read if cases.table.has(name)]
        if any("currenc" in column.name.lower() for column in columns):
            return
        for column in columns:
            signs = set(filter(is_currency_sign, column.spec.units))
            if len(signs) > 1:
                units = unit_of_each(column.cells, column.spec.units).to_numpy(object)[cases.rows]
                signs &= set(units[np.nan_to_num(column.values[cases.rows]) != 0])
            signs_by_column.setdefault(column.name, set()).update(signs)
    for name, signs in signs_by_column.items():
        if len(signs) > 1:
            message = (
                f"The costs read {quote(name)}, which mixes {listing(sorted(signs))}. Amounts in "
                "two currencies cannot be added up. Convert them to one, or filter the rows."
            )
            yield Finding("mixed_currencies", Severity.ERROR, message, (name,))
