"""Columns that reveal the outcome, as one that is filled in afterwards does."""

from collections.abc import Iterator

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats, Ints
from csdesk.engine.base.wording import figure, listing, percent, quote
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Column

_NEARLY_ALL = 0.99
_FEWEST_ROWS = 5
# A looser pattern, which a small table could show by chance, needs this many rows.
_MANY_ROWS = 30
_TINY_SHARE = 0.02  # of the rows. Among many outcomes, so few can be alike for any reason
_RUN_ENDS = 0.02


def column_giveaway(
    column: Column, rows: Ints, outcomes: Ints, classes: tuple[str, ...]
) -> str | None:
    """Say how a column plainly reveals the outcome of these rows, or return None.

    The rows must be in a random order.
    """
    if pattern := find_giveaway(comparable_values(column, rows), outcomes, classes):
        return pattern
    if tells_the_outcome(column.values[rows], outcomes):
        return "enough by itself to tell nearly every row's outcome"
    return None


def comparable_values(column: Column, rows: Ints) -> Floats:
    """Return a column's values in these rows, as `find_giveaway` needs them.

    In labels and dates only a blank can be a pattern, so each other cell gets a distinct number.
    """
    values = column.values[rows]
    if column.type is ColumnType.NUMBER:
        return values
    return np.where(np.isnan(values), np.nan, np.arange(len(values)) + 1.0)


def find_giveaway(values: Floats, outcomes: Ints, classes: tuple[str, ...]) -> str | None:
    """Say how the values reveal the outcome, or return None if they do not.

    The words continue "The column is ...".
    """
    for state, in_state in _fillers(values, outcomes, len(classes)):
        if pattern := _filled_by_outcome(state, in_state, outcomes, classes):
            return pattern
    return _split_by_outcome(values, outcomes, classes) if len(classes) == 2 else None


def tells_the_outcome(values: Floats, outcomes: Ints) -> bool:
    """Whether rows in the order of these values fall into long runs of one class each.

    Rows must come in a random order, or equal values would seem to.
    """
    present = ~np.isnan(values)
    ordered = outcomes[present][np.argsort(values[present], kind="stable")]
    sizes = np.bincount(ordered)
    changes = np.bincount(ordered[1:][ordered[1:] != ordered[:-1]], minlength=len(sizes))
    judged = sizes >= _MANY_ROWS
    return bool(
        present.mean() > 0.5
        and judged.sum() > 1
        and (changes[judged] <= 1 + _RUN_ENDS * sizes[judged]).all()
    )


def _fillers(values: Floats, outcomes: Ints, classes: int) -> Iterator[tuple[str, Bools]]:
    """Yield what a column might hold where it does not apply, in words and as a mask of rows."""
    blank = np.isnan(values)
    yield "blank", blank
    by_class = (values[(outcomes == outcome) & ~blank] for outcome in range(classes))
    for value in sorted(
        {float(np.median(class_values)) for class_values in by_class if len(class_values)}
    ):
        yield figure(value, "g"), values == value
    yield "blank or 0", blank | (values == 0)


def _filled_by_outcome(
    state: str, in_state: Bools, outcomes: Ints, classes: tuple[str, ...]
) -> str | None:
    """Describe a state that nearly all rows of some classes are in and few others are, if so."""
    sizes = np.bincount(outcomes, minlength=len(classes))
    hits = np.bincount(outcomes[in_state], minlength=len(classes))
    uniform = (sizes >= _FEWEST_ROWS) & (hits >= _NEARLY_ALL * sizes)
    inside = sizes[uniform].sum()
    outside = sizes[~uniform].sum()
    differing = outside - hits[~uniform].sum()
    is_tiny = len(classes) > 2 and inside < min(_MANY_ROWS, _TINY_SHARE * len(outcomes))
    if not inside or is_tiny or differing < _FEWEST_ROWS:
        return None
    # A loss that is recorded for only half the defaults still marks those as defaults. But a rare
    # class that is all of one kind, such as frauds that are all online, is an honest pattern.
    may_be_partial = inside >= _MANY_ROWS and (
        state == "blank" or (inside >= outside and len(classes) == 2)
    )
    if differing / outside < (0.5 if may_be_partial else 0.95):
        return None
    names = listing(name for name, is_uniform in zip(classes, uniform, strict=True) if is_uniform)
    return (
        f"{state} in {percent(hits[uniform].sum() / inside)} of the rows that are {names}, "
        f"and in {percent(1 - differing / outside)} of the others"
    )


def _split_by_outcome(values: Floats, outcomes: Ints, classes: tuple[str, ...]) -> str | None:
    """Describe a threshold that parts the two classes almost perfectly, if there is one."""
    by_class = [values[(outcomes == outcome) & ~np.isnan(values)] for outcome in (0, 1)]
    if min(map(len, by_class)) < 2 * _FEWEST_ROWS:
        return None
    for low, high in ((0, 1), (1, 0)):
        cut = np.quantile(by_class[low], _NEARLY_ALL, method="higher")
        if (by_class[high] > cut).mean() >= _NEARLY_ALL:
            return (
                f"at most {figure(cut, 'g')} when the outcome is {quote(classes[low])} and above "
                f"that when it is {quote(classes[high])}, with hardly an exception"
            )
    return None
