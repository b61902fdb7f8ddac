"""A column in a few facts."""

import math

import numpy as np

from csdesk.engine.data.table import Column, ColumnType
from csdesk.engine.wording import count, listing

_MOST_LEVELS_LISTED = 1000


def column_facts(column: Column) -> dict[str, object]:
    """For programs."""
    facts: dict[str, object] = {"name": column.name, "type": column.type, "missing": column.missing}
    if column.type is ColumnType.CATEGORY:
        return facts | {"levels": column.levels[:_MOST_LEVELS_LISTED]}
    if column.type is ColumnType.NUMBER:
        with np.errstate(over="ignore", invalid="ignore"):
            total = float(np.nansum(column.values))
        return facts | {"sum": total if math.isfinite(total) else None}
    return facts | dict(zip(("min", "max"), _extremes(column), strict=True))


def describe_values(column: Column) -> str:
    """For people."""
    if column.missing == len(column.values):
        return "empty"
    if column.type is ColumnType.CATEGORY:
        return f"{count(len(column.levels), 'label')}: {listing(column.levels)}"
    return " to ".join(_extremes(column))


def _extremes(column: Column) -> tuple[str, str]:
    return column.label(np.nanmin(column.values)), column.label(np.nanmax(column.values))
