"""The rows of sums that a spreadsheet often has at its foot."""

import re
from collections.abc import Sequence

import numpy as np

from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Column

_FEWEST_TERMS = 3
_ROUNDING = 1e-3  # the cells may show fewer decimals than were added up
_MOST_ROWS = 3
_LABEL = re.compile(
    r"\W*((grand|sub) ?)?(totale?s?|totaal|totalt|sum[ma]*e?|gesamt\w*|insgesamt|average|mean|avg"
    r"|moyenne|mittelwert|durchschnitt|promedio|razem|celkem|összesen|toplam|yhteensä|i alt"
    r"|итого|всего|σύνολο|合計|合计|总计|総計|합계)( g[ée]n?[ée]ral)?\W*",
    re.IGNORECASE,
)


ColumnSums = dict[str, float]


def add_up(columns: Sequence[Column], earlier: ColumnSums) -> ColumnSums:
    with np.errstate(over="ignore", invalid="ignore"):
        return {
            column.name: earlier.get(column.name, 0.0) + np.nansum(column.values)
            for column in columns
        }


def count_total_rows(columns: Sequence[Column], earlier: ColumnSums) -> int:
    """`earlier` has the sums of the rows before these."""
    rows = len(columns[0].values)
    found = 0
    while found < min(_MOST_ROWS, rows - 1) and _is_total(columns, rows - 1 - found, earlier):
        found += 1
    return found


def _is_total(columns: Sequence[Column], row: int, earlier: ColumnSums) -> bool:
    """Two signs must agree: a sum, a label, or a gap where no other row has one.

    The label can be in any language or absent, and one sum may be chance.
    """
    numbers = [
        each
        for each in columns
        if each.type is ColumnType.NUMBER and not np.isnan(each.values[row])
    ]
    sums = sum(_is_sum(each, row, earlier.get(each.name, 0.0)) for each in numbers)
    is_labelled = any(_is_label(each, row) for each in columns)
    is_odd = any(
        np.isnan(each.values[row]) and not np.isnan(each.values[: max(row - 1, 1)]).any()
        for each in columns
    )
    return bool((is_labelled or 2 * sums >= len(numbers)) and sums + is_labelled + is_odd >= 2)


def _is_label(column: Column, row: int) -> bool:
    cell = column.cells.iat[row]
    return bool(_LABEL.fullmatch(cell) and (column.cells == cell).sum() == 1)


def _is_sum(column: Column, row: int, before: float) -> bool:
    terms, value = column.values[:row], column.values[row]
    with np.errstate(over="ignore", invalid="ignore"):
        total = before + np.nansum(terms)
        is_close = value != 0 and np.isclose(value, total, rtol=_ROUNDING, atol=0)
    return bool(is_close and np.count_nonzero(np.nan_to_num(terms)) >= _FEWEST_TERMS)
