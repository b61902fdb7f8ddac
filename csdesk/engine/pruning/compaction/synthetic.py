"""Made-up rows that lie among the real ones, for a teacher to label."""

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats, Ints
from csdesk.engine.base.runner import Runner
from csdesk.engine.data.dataset import Cases, Dataset
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.forest.flat import Forest
from csdesk.engine.forest.routing import find_leaves

_TREES_ASKED = 25
_NEIGHBOURS = 5
_SWAPPED = 0.35  # the chance that a cell is the neighbour's
_NOISE = 0.35  # of the difference between the two
_COMMON = 0.2  # a value that fills this share of its column, such as 0, means something


def make_up_rows(
    forest: Forest, dataset: Dataset, rows: int, seed: int, runner: Runner
) -> tuple[Ints, Floats]:
    """Make up so many rows, each a blend of a training row with one of its neighbours.

    Return the position of the training row that each started from, and the new matrix.
    """
    cases = dataset.train
    matrix = dataset.train.matrix
    is_category = np.array(
        [feature.spec.type is ColumnType.CATEGORY for feature in dataset.features]
    )
    random = np.random.default_rng(seed)
    neighbours = _neighbours(forest, cases, is_category, runner)
    starts = random.permutation(max(rows, len(matrix)))[:rows] % len(matrix)
    others = neighbours[starts, random.integers(neighbours.shape[1], size=rows)]
    made = np.empty((rows, matrix.shape[1]))
    for position in cases.feature_order:
        runner.stop_if_cancelled()
        column = matrix[:, position]
        start_values = column[starts]
        neighbour_values = column[others]
        made[:, position] = cells = np.where(
            random.random(rows) < _SWAPPED, neighbour_values, start_values
        )
        values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
        if len(values) and not is_category[position]:
            noise = (
                _NOISE
                * np.nan_to_num(start_values - neighbour_values)
                * random.standard_normal(rows)
            )
            noise[np.isin(cells, values[counts > _COMMON * len(column)])] = 0
            made[:, position] = (cells + noise).clip(values[0], values[-1])
    return starts, made


def _neighbours(forest: Forest, cases: Cases, is_category: Bools, runner: Runner) -> Ints:
    """Return for each row the nearest of those that lie beside it in the leaves of some tree.

    That takes linear time, and favours rows that are alike in the columns that matter.
    """
    matrix = cases.matrix
    all_rows = np.ones(len(matrix), np.bool_)
    beside = []
    for root in forest.tree_starts[:-1][:_TREES_ASKED]:
        runner.stop_if_cancelled()
        order = np.argsort(find_leaves(forest.splits, root, matrix, all_rows), kind="stable")
        places = np.argsort(order)
        beside += [order[(places + step) % len(order)] for step in (-1, 1)]
    found = np.sort(np.stack(beside, axis=1))
    distances = np.zeros(found.shape)
    for feature in cases.feature_order:
        runner.stop_if_cancelled()
        column = matrix[:, feature]
        ranks = np.searchsorted(np.sort(column), column) / len(column)
        gaps = ranks[found] - ranks[:, None]
        # Two different levels are as far apart as two random ranks are on average.
        distances += (gaps != 0) / 6 if is_category[feature] else gaps**2
    distances[:, 1:][found[:, 1:] == found[:, :-1]] = np.inf
    nearest = np.argsort(distances, axis=1, kind="stable")[:, :_NEIGHBOURS]
    return np.take_along_axis(found, nearest, axis=1)
