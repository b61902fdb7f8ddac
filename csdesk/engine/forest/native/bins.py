"""Turning each column into small whole numbers, once for all the trees."""

from typing import NamedTuple

import numpy as np

from csdesk.engine.base.arrays import Bools, Codes, Floats, Ints
from csdesk.engine.base.kernels import inlined, lean_kernel
from csdesk.engine.base.runner import Runner

MISSING = 0  # the bin of missing values. Level c of a category is bin c + 1.
NUMERIC_BINS = 512

# A column with more distinct values than bins is cut in three ways at once. Rare values seldom
# share a node, so the bins that they take cost almost no time.
_EVEN_BINS = 192  # with equally many rows
_TAIL_BINS = 128  # at each end, with ever fewer rows down to one
_GAP_BINS = 62  # equally wide, for gaps between clusters

# A node is read row by row if it has at most one in `_SPARSE` rows, or `_FITS_IN_CACHE` rows.
_SPARSE = 32
_FITS_IN_CACHE = 2048


class Bins(NamedTuple):
    """The training matrix as bin numbers, with the values that each bin stands for."""

    codes: Codes  # each cell's bin, stored twice: column after column, then row after row
    rows: int
    counts: Ints  # by feature: its number of bins
    is_category: Bools
    lowest: Floats  # features by bins: the range of the values in a numeric bin
    highest: Floats


def bin_columns(matrix: Floats, level_counts: Ints, runner: Runner) -> Bins:
    """Put each value of the matrix into a bin. `level_counts` is 0 for a numeric feature."""
    rows, features = matrix.shape
    codes = np.empty(2 * rows * features, dtype=np.uint16)
    by_column = codes[: rows * features].reshape(features, rows)
    lowest, highest = np.full((2, features, NUMERIC_BINS), np.inf)
    counts = level_counts + 1

    def bin_column(feature: int) -> None:
        values = np.ascontiguousarray(matrix[:, feature])
        if level_counts[feature]:
            by_column[feature] = np.nan_to_num(values + 1, nan=MISSING)
            return
        low, high = _ranges(np.sort(values)[: rows - np.isnan(values).sum()])
        counts[feature] = used = len(low) + 1
        lowest[feature, 1:used] = low
        highest[feature, 1:used] = high
        _look_up(values, highest[feature], by_column[feature])

    list(runner.map("Binning the columns", bin_column, range(features)))
    _transpose(by_column, codes[rows * features :].reshape(rows, features))
    return Bins(codes, rows, counts, level_counts > 0, lowest, highest)


def cut_points(values: Floats) -> Floats:
    """Return the thresholds between the bins of a numeric column."""
    lowest, highest = _ranges(np.sort(values[~np.isnan(values)]))
    below, above = highest[:-1], lowest[1:]
    middles = below / 2 + above / 2  # which cannot overflow
    return np.where(middles < above, middles, below)


@inlined
def find_column(bins: Bins, feature: int, rows_wanted: int) -> tuple[int, int]:
    """Return the start and the stride of a feature's codes, in the copy that is quicker to read.

    Many rows are best streamed from a column. A few stay in the cache with all their features.
    """
    if rows_wanted > max(bins.rows // _SPARSE, _FITS_IN_CACHE):
        return feature * bins.rows, 1
    return len(bins.counts) * bins.rows + feature, len(bins.counts)


def _ranges(ordered: Floats) -> tuple[Floats, Floats]:
    """Divide sorted values into bins, and return the least and the greatest value of each."""
    ends = np.flatnonzero(ordered[1:] != ordered[:-1]) + 1  # where a bin can end
    if len(ends) >= NUMERIC_BINS - 1:
        ends = ends[_choose_ends(ordered, ends)]
    if not len(ordered):
        return ordered, ordered
    return ordered[np.append(0, ends)], ordered[np.append(ends, len(ordered)) - 1]


def _choose_ends(ordered: Floats, ends: Ints) -> Ints:
    """Return the positions in `ends` to keep, for a column with more values than bins."""
    # A value that fills many bins' worth of rows, as 0 often does, counts as one bin's worth.
    repeats = np.diff(ends, prepend=0)
    per_bin = max(1, np.minimum(repeats, len(ordered) // 64).sum() // _EVEN_BINS)
    ranks = np.cumsum(np.minimum(repeats, per_bin))
    even = np.searchsorted(ranks, np.linspace(0, ranks[-1], _EVEN_BINS))
    tail = _ever_wider(_TAIL_BINS, len(ends) // 16)
    spaced = np.linspace(ordered[0] / 4, ordered[-1] / 4, _GAP_BINS) * 4  # which cannot overflow
    gaps = np.searchsorted(ordered[ends], spaced)
    chosen = np.concatenate([even, tail, len(ends) - 1 - tail, gaps])
    return np.unique(chosen.clip(0, len(ends) - 1))


def _ever_wider(steps: int, reach: int) -> Ints:
    """Return `steps` whole numbers from 0 to about `reach`, with gaps that grow from 1."""
    return np.arange(steps) + np.geomspace(1, max(reach - steps, 1), steps).astype(np.int64) - 1


@lean_kernel
def _look_up(values: Floats, highest: Floats, codes: Codes) -> None:
    """Write each value's bin into `codes`, by a binary search without branches."""
    for row, value in enumerate(values):
        below = 0
        stride = NUMERIC_BINS // 2
        while stride:
            below += stride * (highest[below + stride] < value)
            stride //= 2
        codes[row] = MISSING if np.isnan(value) else below + 1


@lean_kernel
def _transpose(by_column: Codes, by_row: Codes) -> None:
    for row in range(len(by_row)):
        for feature in range(len(by_column)):
            by_row[row, feature] = by_column[feature, row]
