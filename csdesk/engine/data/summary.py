"""A column or a dataset in a few facts."""

import math

import numpy as np

from csdesk.engine.base.arrays import Floats
from csdesk.engine.base.wording import count, figure, listing, percent, quote, with_marks
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.split import SplitMethod
from csdesk.engine.data.split_checks import describe_precautions
from csdesk.engine.data.tables.numbers import spell_number
from csdesk.engine.data.tables.options import NO_HEADER, ColumnType
from csdesk.engine.data.tables.table import Column, Made, Table

_MOST_LEVELS_LISTED = 1000
_MOST_CLASSES_LISTED = 5
_ROWS_DRAWN = 5000
_BARS = 16
SEPARATORS = {
    ",": "comma",
    ";": "semicolon",
    "\t": "tab",
    "|": "bar",
    " ": "space",
    ":": "colon",
    "~": "tilde",
    "^": "caret",
}
DECIMAL_MARKS = {".": "point", ",": "comma"}


def column_facts(column: Column) -> dict[str, object]:
    """Return facts about a column for programs: its type, its gaps, and labels, sum or range."""
    facts: dict[str, object] = {"name": column.name, "type": column.type, "missing": column.missing}
    if column.type is ColumnType.CATEGORY:
        return facts | {"levels": column.levels[:_MOST_LEVELS_LISTED]}
    if column.type is ColumnType.NUMBER:
        with np.errstate(over="ignore", invalid="ignore"):
            total = float(np.nansum(column.values))
        return facts | {"sum": total if math.isfinite(total) else None}
    if column.missing == len(column.values):
        return facts | {"min": None, "max": None}
    earliest, latest = column.extremes
    return facts | {"min": column.label(earliest), "max": column.label(latest)}


def describe_values(column: Column) -> str:
    """Describe a column's values for people: its labels, or its range."""
    if column.missing == len(column.values):
        return "empty"
    if column.type is ColumnType.CATEGORY:
        return f"{count(len(column.levels), 'label')}: {listing(column.levels)}"
    is_computed = column.made is not Made.IN_FILE and column.type is ColumnType.NUMBER
    ends = map(short_number, column.extremes) if is_computed else map(column.shown, column.extremes)
    return " to ".join(ends)


def short_number(value: float) -> str:
    """Spell a computed number for people, without the digits that a division leaves."""
    return with_marks(spell_number(round(value, 2) if abs(value) >= 100 else float(f"{value:.4g}")))


def describe_result(column: Column) -> str:
    """Say what a formula gave: its range or the shares of its labels, and how often no value."""
    rows = len(column.values)
    filled = rows - column.missing
    if not filled:
        return "It is blank in every row."
    values = f"{column.type.capitalize()}s from {describe_values(column)}"
    if column.type is ColumnType.CATEGORY:
        counts = np.bincount(column.values[~np.isnan(column.values)].astype(np.int64))
        shares = (
            f"{percent(size / filled)} {quote(label)}"
            for label, size in zip(column.levels, counts, strict=True)
        )
        values = (
            ", ".join(shares) if len(counts) <= _MOST_CLASSES_LISTED else describe_values(column)
        )
    blanks = f" It is blank in {figure(column.missing)} of the {count(rows, 'row')}."
    return f"{values}.{blanks if column.missing else ''}"


def describe_reading(table: Table) -> str:
    """Say how large a table is and how its file was read, such as the encoding and separator."""
    found = table.detected
    facts = [
        count(table.rows, "row"),
        count(len(table.columns), "column"),
        found.sheet and f"from {quote(found.sheet)}",
        found.encoding and found.encoding.upper().removesuffix("-SIG"),
        found.separator and f"{SEPARATORS.get(found.separator, quote(found.separator))}-separated",
        found.decimal and f"decimal {DECIMAL_MARKS[found.decimal]}",
        "no header" if found.header == NO_HEADER else None,
    ]
    return ", ".join(filter(None, facts))


def spread_by_class(column: Column, dataset: Dataset) -> Floats:
    """Return a histogram of a column over the training rows, as an array of bars by classes.

    The tallest stack has the height 1. Outliers join the bars at the ends.
    """
    step = len(dataset.train.rows) // _ROWS_DRAWN + 1
    values = column.values[dataset.train.rows[::step]]
    outcomes = dataset.train.outcomes[::step]
    known = ~np.isnan(values)
    values, outcomes = values[known], outcomes[known]
    distinct, bars, counts = np.unique(values, return_inverse=True, return_counts=True)
    if len(distinct) > _BARS and column.levels:
        bars = np.minimum(np.argsort(np.argsort(-counts))[bars], _BARS - 1)
    elif len(distinct) > _BARS:
        low, high = np.quantile(values / 4, [0.01, 0.99])  # so that their gap cannot overflow
        edges = np.linspace(low, high, _BARS + 1) * 4
        bars = np.searchsorted(edges[1:-1], values)
    heights = np.zeros((max(1, min(len(distinct), _BARS)), len(dataset.classes)))
    np.add.at(heights, (bars, outcomes), 1)
    return np.asarray(heights / max(1, heights.sum(axis=1).max()))


def describe_classes(dataset: Dataset) -> str:
    """Say what share each class has, the commonest first. Of many, only the extremes are named."""
    shares = dict(zip(dataset.classes, dataset.class_shares, strict=True))
    parts = [f"{percent(shares[name])} {quote(name)}" for name in reversed(dataset.rarest_first)]
    if len(parts) > _MOST_CLASSES_LISTED:
        return f"{len(parts)} classes, from {parts[0]} down to {parts[-1]}"
    return ", ".join(parts)


def describe_split(dataset: Dataset) -> str:
    """Say how many rows train and test the model, and how the test rows were chosen."""
    training = f"The model learns from {count(len(dataset.train.rows), 'row')}."
    if dataset.test is None:
        return f"{training} None is set aside to test it, so its figures will be optimistic."
    others = count(len(dataset.test.rows), "other")
    if dataset.split is SplitMethod.FILE:
        return f"{training} It is tested on {others}, from a second file."
    if how := describe_precautions(dataset.precautions):
        return f"{training} It is tested on {others}. {how}."
    return (
        f"{training} It is tested on {others}, drawn at random with the same share of each class."
    )
