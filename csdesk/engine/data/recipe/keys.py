"""Matching the rows of two tables by a key, such as a customer's number."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from csdesk.engine.base.arrays import Ints
from csdesk.engine.data.tables.cells import Cells, arrow, as_cells, rewrite
from csdesk.engine.data.tables.labels import find_gaps

NO_KEY = -1


def number_keys(cells: Cells) -> tuple[Ints, Cells]:
    """Return each row's position among the distinct keys, or NO_KEY, and those keys."""
    positions, spellings = pd.factorize(cells)
    distinct = as_cells(spellings)
    keys = _tidied(distinct)
    if keys.equals(distinct) and not (keys == "").any():
        return positions, keys
    merged, distinct_keys = pd.factorize(keys.mask(keys == ""))
    return merged[positions], as_cells(distinct_keys)


def find_keys(wanted: Cells, known: Cells) -> Ints:
    """Return the position in `known` of each wanted key, or NO_KEY. Both are from `number_keys`."""
    positions = _positions(wanted, known)
    if (positions != NO_KEY).all():
        return positions
    loose_wanted, loose_known = _loosened(wanted), _loosened(known)
    if loose_wanted.equals(wanted) and loose_known.equals(known):
        return positions
    loose_positions = _positions(loose_wanted, loose_known)
    finds_more = (loose_positions != NO_KEY).sum() > (positions != NO_KEY).sum()
    is_better = finds_more and loose_wanted.is_unique and loose_known.is_unique
    return loose_positions if is_better else positions


def comparable_keys(one: Cells, other: Cells) -> tuple[Cells, Cells]:
    """Return both columns with the same text for the same key, and empty text for no key."""
    rows_of_one, keys_of_one = number_keys(one)
    rows_of_other, keys_of_other = number_keys(other)
    matches = find_keys(keys_of_one, keys_of_other)
    is_matched = matches != NO_KEY
    keys_of_one = keys_of_one.copy()
    keys_of_one[is_matched] = keys_of_other.take(matches[is_matched]).array
    return _at_rows(keys_of_one, rows_of_one), _at_rows(keys_of_other, rows_of_other)


def _at_rows(keys: Cells, positions: Ints) -> Cells:
    """Return the key at each position, and empty text for NO_KEY."""
    return pd.concat([keys, as_cells([""])]).take(positions).reset_index(drop=True)


def _tidied(keys: Cells) -> Cells:
    """Strip the keys' spaces, and empty those that mark a missing value."""
    return keys.str.strip().mask(find_gaps(keys), "")


def _loosened(keys: Cells) -> Cells:
    """Return the keys without capitals, leading zeros or a final .0.

    Those should count only where they tell two keys apart.
    """
    return rewrite(keys.str.lower(), r"^0*([0-9]+)([.,]0*)?$", r"\1")


def _positions(wanted: Cells, known: Cells) -> Ints:
    found = pc.index_in(arrow(wanted), value_set=arrow(known).combine_chunks())
    return np.array(found.fill_null(NO_KEY), np.int64)
