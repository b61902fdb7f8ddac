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

ColumnSums = dict[str, float]  # by the column's name


def add_up(columns: Sequence[Column], earlier: ColumnSums) -> ColumnSums:
    """Return each column's sum, added to its sum over the earlier rows."""
    with np.errstate(over="ignore", invalid="ignore"):
        return {
            column.name: earlier.get(column.name, 0.0) + np.nansum(column.values)
            for column in columns
        }


def find_subtotals(columns: Sequence[Column]) -> Ints:
    """Return the positions of the rows that add up, or average, the rows above them.

    Only rows that have a word such as "total", or that lack a label, are considered.
    """
    numbers = [column.values for column in columns if column.type is ColumnType.NUMBER]
    for suspects in _suspects(columns) if numbers else ():
        if len(suspects) > 1 and len(found := _add_up_their_groups(suspects, numbers)) > 1:
            return found
    return np.empty(0, np.int64)


def _suspects(columns: Sequence[Column]) -> Iterator[Ints]:
    """Yield sets of rows that may be subtotals.

    The first has the rows with a word such as "total". Each later one adds the rows that lack a
    label in one column.
    """
    is_named = np.zeros(len(columns[0].values), np.bool_)
    for column in columns:
        if column.levels and (named := matches(as_cells(column.levels), _IN_A_LABEL)).any():
            is_named |= np.isin(column.values, np.flatnonzero(named))
        elif column.unreadable.any():
            is_named[column.unreadable] |= matches(column.cells[column.unreadable], _IN_A_LABEL)
    yield np.flatnonzero(is_named)
    if sum(column.type is ColumnType.NUMBER for column in columns) > 1:  # one sum may be chance
        for column in columns:
            if column.levels and 0 < 3 * column.missing < len(column.values):
                yield np.flatnonzero(np.isnan(column.values) | is_named)


def _add_up_their_groups(suspects: Ints, numbers: list[Floats]) -> Ints:
    """Return the suspect rows that sum or average their groups, or none if too many fail.

    `numbers` has the values of each numeric column.
    """
    found: list[int] = []
    # A total may cover all the rows above it, or those since any earlier total. `sums` and `sizes`
    # have an entry for each such beginning, and count the rows up to `start`.
    sums = np.zeros((1, len(numbers)))
    sizes = np.zeros(1)
    start = 0
    for tried, row in enumerate(suspects.tolist(), start=1):
        with np.errstate(over="ignore", invalid="ignore"):
            row_values = np.array([values[row] for values in numbers])
            group_sums = sums + [np.nansum(values[start:row]) for values in numbers]
            counts = sizes + row - start
            sums_and_means = np.vstack([group_sums, group_sums / np.maximum(counts, 1)[:, None]])
            is_close = np.isclose(row_values, sums_and_means, rtol=_ROUNDING, atol=0)
            matching_columns = (is_close & (row_values != 0)).sum(axis=1).max()
        if 2 * matching_columns >= max(1, np.count_nonzero(np.nan_to_num(row_values))):
            found.append(row)
            sums = np.vstack([group_sums, np.zeros(len(row_values))])
            sizes = np.append(counts, 0)
            start = row + 1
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
    """Return whether a row at the foot is a total.

    Two signs must agree: a sum, a label, or a gap where no other row has one. The label can be in
    any language or absent, and one sum may be chance.
    """
    numbers = [
        column
        for column in columns
        if column.type is ColumnType.NUMBER and not np.isnan(column.values[row])
    ]
    sum_count = sum(_is_sum(column, row, earlier.get(column.name, 0.0)) for column in numbers)
    is_labelled = any(_is_label(column, row) for column in columns)
    if must_add_up:
        return bool(sum_count and (is_labelled or sum_count == len(numbers) > 1))
    has_odd_gap = any(
        np.isnan(column.values[row]) and not np.isnan(column.values[: max(row - 1, 1)]).any()
        for column in columns
    )
    return bool(
        (is_labelled or 2 * sum_count >= len(numbers))
        and sum_count + is_labelled + has_odd_gap >= 2
    )


def is_total_label(text: str) -> bool:
    """Return whether a text is just a word such as "Total" or "Average", in a known language."""
    return bool(_LABEL.fullmatch(text))


def _is_label(column: Column, row: int) -> bool:
    """Return whether this row's cell is a word such as "Total" that no other row has."""
    cell = column.cells.iat[row]
    return bool(_LABEL.fullmatch(cell) and (column.cells == cell).sum() == 1)


def _is_sum(column: Column, row: int, before: float) -> bool:
    """Return whether this row's value is the sum of those above it, plus `before`."""
    terms = column.values[:row]
    value = column.values[row]
    with np.errstate(over="ignore", invalid="ignore"):
        total = before + np.nansum(terms)
        is_close = value != 0 and np.isclose(value, total, rtol=_ROUNDING, atol=0)
    return bool(is_close and np.count_nonzero(np.nan_to_num(terms)) >= _FEWEST_TERMS)
