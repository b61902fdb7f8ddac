"""Finding the columns by which a file of outcomes is matched to its cases."""

import re
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import listing, quote
from csdesk.engine.data.recipe.keys import comparable_keys
from csdesk.engine.data.tables.labels import find_label, is_named_as_identifier, words_of
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Column, Made, Table

_ROW_NUMBERS = re.compile(r"(column|unnamed|field|x|v)? ?\d*|index|(row|line)( ?(id|no|number))?")
_DISTINCT_SHARE = 0.5  # of a key's rows
_FOUND_SHARE = 0.5  # of the keys of the shorter file


class Key(NamedTuple):
    """The identifier's name in each of the two files."""

    of_cases: str
    of_outcomes: str

    def __str__(self) -> str:
        return "=".join(dict.fromkeys(self))


def named_key(text: str, cases: Table, outcomes: Table) -> Key:
    """Find a key that the user named as COL, or as COL=COL if the files differ."""
    names = [text, text]
    if "=" in text and not cases.has(text):
        names = [name.strip() for name in text.split("=", 1)]
    return Key(_find_column(names[0], cases), _find_column(names[1], outcomes))


def possible_keys(
    cases: Table, outcomes: Table, identifiers: Sequence[str], barred: Sequence[str]
) -> list[Key]:
    """List the likeliest keys: identifiers of one name, or else any columns that share values."""
    candidates = (
        [
            column
            for column in table.shown_columns
            if column.made is Made.IN_FILE
            and not (find_label(column.name, barred) or _is_row_numbers(column))
        ]
        for table in (cases, outcomes)
    )
    pairs = list(product(*candidates))

    def is_identifier(column: Column) -> bool:
        return bool(find_label(column.name, identifiers)) or is_named_as_identifier(column.name)

    alike = [pair for pair in pairs if _letters(pair[0].name) == _letters(pair[1].name)]
    found = [pair for pair in alike if is_identifier(pair[0])]
    found = found or [pair for pair in alike if _is_mostly_distinct(pair[0])]
    found = found or [pair for pair in pairs if is_identifier(pair[0]) and _share_keys(*pair)]
    return [Key(ours.name, theirs.name) for ours, theirs in found]


def only_key(keys: Sequence[Key], cases: Table, outcomes: Table) -> Key:
    """Return the one possible key, or raise `InputError` to ask the user for it."""
    if len(keys) == 1:
        return keys[0]
    choices = f"It may be {listing(map(str, keys))}." if keys else "Row numbers do not count."
    raise InputError(
        f"Name the column that identifies a case in both {quote(cases.name)} and "
        f"{quote(outcomes.name)} (--key COL, or --key COL=COL if its names differ). {choices}"
    )


def _letters(name: str) -> str:
    """Return a name's words run together, so that spellings of it compare equal."""
    return words_of(name).replace(" ", "")


def _find_column(name: str, table: Table) -> str:
    """Return the table's own name for a column, which may be spaced or punctuated differently."""
    alike = [other for other in table.names if _letters(other) == _letters(name)]
    return alike[0] if len(alike) == 1 else table.column(name).name


def _counts_the_rows(column: Column) -> bool:
    """Return whether a column counts up by 1 from 0 or 1."""
    values = column.values
    is_number = column.type is ColumnType.NUMBER
    return is_number and values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def _is_row_numbers(column: Column) -> bool:
    """Return whether a column only numbers the rows of its file, and so identifies no case."""
    return bool(_ROW_NUMBERS.fullmatch(words_of(column.name))) and _counts_the_rows(column)


def _is_mostly_distinct(column: Column) -> bool:
    return len(column.distinct_values()) >= _DISTINCT_SHARE * len(column.values)


def _share_keys(ours: Column, theirs: Column) -> bool:
    """Return whether two columns hold mostly the same labels.

    Columns that count the rows never do, as they would match by chance.
    """
    if _counts_the_rows(ours) or _counts_the_rows(theirs) or not _is_mostly_distinct(theirs):
        return False
    one, other = comparable_keys(ours.cells, theirs.cells)
    return bool(other[other != ""].isin(one).sum() >= _FOUND_SHARE * min(len(one), len(other)))
