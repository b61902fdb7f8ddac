"""The rows of sums that a report has after each group and at its foot."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from csdesk.engine.base.arrays import Floats, Ints
from csdesk.engine.data.tables.cells import as_cells, matches
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Column

_FEWEST_TERMS = 3
_ROUNDING = 1e-3  # the cells may show fewer decimals than were added up
_MOST_ROWS = 3
_MOSTLY = 0.8
_WORDS = (
    r"((grand|sub|sous-|zwischen|teil) ?)?(totale?s?|totaal|totalt|sum[ma]*e?|gesamt\w*|insgesamt"
    r"|ergebnis|average|mean|avg|moyenne|mittelwert|durchschnitt|promedio|razem|celkem|összesen"
    r"|toplam|yhteensä|i alt|итого?|всего|σύνολο|合計|合计"
    r"|总计|総計|小計|小计|합계)( g[ée]n?[ée]ral)?"
)
_LABEL = re.compile(rf"\W*{_WORDS}\W*", re.IGNORECASE)
_IN_A_LABEL = rf"(?i)(^|[\s(\[*:/-]){_WORDS}($|[\s)\]*:/-])"

ColumnSums = dict[str, float]


def add_up(columns: Sequence[Column], earlier: ColumnSums) -> ColumnSums:
    with np.errstate(over="ignore", invalid="ignore"):
        return {
            column.name: earlier.get(column.name, 0.0) + np.nansum(column.values)
            for column in columns
        }


def find_subtotals(columns: Sequence[Column]) -> Ints:
    """Rows that add up the rows above them. All of them have a word for it, or lack a label."""
    numbers = [each.values for each in columns if each.type is ColumnType.NUMBER]
    for suspects in _suspects(columns) if numbers else ():
        if len(suspects) > 1 and len(found := _add_up_their_groups(suspects, numbers)) > 1:
            return found
    return np.empty(0, np.int64)


def _suspects(columns: Sequence[Column]) -> Iterator[Ints]:
    is_named = np.zeros(len(columns[0].values), np.bool_)
    for column in columns:
        if column.levels and (named := matches(as_cells(column.levels), _IN_A_LABEL)).any():
            is_named |= np.isin(column.values, np.flatnonzero(named))
        elif column.unreadable.any():
            is_named[column.unreadable] |= matches(column.cells[column.unreadable], _IN_A_LABEL)
    yield np.flatnonzero(is_named)
    if sum(each.type is ColumnType.NUMBER for each in columns) > 1:  # one sum may be chance
        for column in columns:
            if column.levels and 0 < 3 * column.missing < len(column.values):
                yield np.flatnonzero(np.isnan(column.values) | is_named)


def _add_up_their_groups(suspects: Ints, numbers: list[Floats]) -> Ints:
    """The suspects that do, or none if too many do not."""
    found: list[int] = []
    sums, sizes, start = np.zeros((1, len(numbers))), np.zeros(1), 0  # of the groups so far
    for tried, row in enumerate(suspects.tolist(), start=1):
        with np.errstate(over="ignore", invalid="ignore"):
            own = np.array([each[row] for each in numbers])
            since = sums + [np.nansum(each[start:row]) for each in numbers]
            counts = sizes + row - start
            totals = np.vstack([since, since / np.maximum(counts, 1)[:, None]])
            fitting = (
                (np.isclose(own, totals, rtol=_ROUNDING, atol=0) & (own != 0)).sum(axis=1).max()
            )
        if 2 * fitting >= max(1, np.count_nonzero(np.nan_to_num(own))):
            found.append(row)
            sums, sizes, start = (
                np.vstack([since, np.zeros(len(own))]),
                np.append(counts, 0),
                row + 1,
            )
        elif tried - len(found) > min((1 - _MOSTLY) * len(suspects), 2 + len(found)):
            return np.empty(0, np.int64)
    # Equal neighbours in columns of few values add up too, as groups of one.
    return np.array(found if sizes[0] >= 1.5 * len(found) else [], np.int64)


def count_total_rows(
    columns: Sequence[Column], earlier: ColumnSums, must_add_up: bool = False
) -> int:
    """Count the rows of totals at the foot. `earlier` has the sums of the rows before these.

    Among new cases, none of which may be lost, a total must be named and must add up.
    """
    rows = len(columns[0].values)
    found = 0
    while found < min(_MOST_ROWS, rows - 1) and _is_total(
        columns, rows - 1 - found, earlier, must_add_up
    ):
        found += 1
    return found


def _is_total(columns: Sequence[Column], row: int, earlier: ColumnSums, must_add_up: bool) -> bool:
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
    if must_add_up:
        return bool(sums and (is_labelled or sums == len(numbers) > 1))
    is_odd = any(
        np.isnan(each.values[row]) and not np.isnan(each.values[: max(row - 1, 1)]).any()
        for each in columns
    )
    return bool((is_labelled or 2 * sums >= len(numbers)) and sums + is_labelled + is_odd >= 2)


def is_total_label(text: str) -> bool:
    return bool(_LABEL.fullmatch(text))


def _is_label(column: Column, row: int) -> bool:
    cell = column.cells.iat[row]
    return bool(_LABEL.fullmatch(cell) and (column.cells == cell).sum() == 1)


def _is_sum(column: Column, row: int, before: float) -> bool:
    terms, value = column.values[:row], column.values[row]
    with np.errstate(over="ignore", invalid="ignore"):
        total = before + np.nansum(terms)
        is_close = value != 0 and np.isclose(value, total, rtol=_ROUNDING, atol=0)
    return bool(is_close and np.count_nonzero(np.nan_to_num(terms)) >= _FEWEST_TERMS)
