"""The row of sums that a spreadsheet often has at its foot."""

from collections.abc import Sequence

import numpy as np

from csdesk.engine.data.table import Column, ColumnType

_FEWEST_TERMS = 3
_ROUNDING = 1e-3  # the cells may show fewer decimals than were added up


ColumnSums = dict[str, float]


def add_up(columns: Sequence[Column], earlier: ColumnSums) -> ColumnSums:
    with np.errstate(over="ignore", invalid="ignore"):
        return {
            column.name: earlier.get(column.name, 0.0) + np.nansum(column.values)
            for column in columns
        }


def ends_with_totals(columns: Sequence[Column], earlier: ColumnSums) -> bool:
    """Judged by the arithmetic, since the label can be in any language or absent.

    `earlier` has the sums of the rows before these.
    """
    numbers = [
        (column.values, earlier.get(column.name, 0.0))
        for column in columns
        if column.type is ColumnType.NUMBER and not np.isnan(column.values[-1])
    ]
    with np.errstate(over="ignore", invalid="ignore"):
        sums = sum(
            np.count_nonzero(np.nan_to_num(values[:-1])) >= _FEWEST_TERMS
            and values[-1] != 0
            and np.isclose(values[-1], before + np.nansum(values[:-1]), rtol=_ROUNDING, atol=0)
            for values, before in numbers
        )
    # One sum may be chance, so it counts only in a row that is unlike the others too.
    is_odd = any(np.isnan(column.values[-1]) and column.missing == 1 for column in columns)
    return bool(2 * sums >= len(numbers) and sums + is_odd >= 2)
