"""Growing trees with scikit-learn, and converting its trees to the flat forest."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from csdesk.engine.base.arrays import Counts, Floats, Ints
from csdesk.engine.base.runner import Runner
from csdesk.engine.forest.flat import LEAF, NUMERIC, Forest, Splits
from csdesk.engine.forest.random import Random
from csdesk.engine.forest.settings import ForestKind, ForestSettings
from csdesk.engine.forest.training_rows import TrainingRows

_KEPT_APART = 0.9  # the share of a column's distinct values that float32 must keep apart
_LEAST_GAP = 1e-7  # scikit-learn does not split between values that are closer than this


class SingleInputs:
    """A matrix in scikit-learn's single precision, and in a given order of columns.

    A column whose values would run together in single precision is given as ranks.
    """

    def __init__(self, matrix: Floats, order: Ints) -> None:
        self.matrix = np.empty(matrix.shape, np.float32, order="F")
        self._order = order
        self._ranked: dict[int, Floats] = {}
        largest = np.finfo(np.float32).max
        for position, values in enumerate(matrix[:, feature] for feature in order):
            distinct = np.unique(values[~np.isnan(values)])
            gaps = np.diff(distinct.clip(-largest, largest).astype(np.float32).astype(np.float64))
            if (gaps > _LEAST_GAP).sum() < _KEPT_APART * len(gaps):
                self._ranked[position] = distinct
                values = np.where(np.isnan(values), np.nan, distinct.searchsorted(values))
            self.matrix[:, position] = values.clip(-largest, largest)

    def restore(self, splits: Splits) -> Splits:
        """Convert splits on this matrix to splits on the original's columns and values."""
        threshold = splits.threshold.copy()
        for position, distinct in self._ranked.items():
            nodes = (splits.feature == position) & (splits.threshold < len(distinct) - 1)
            rank_below = threshold[nodes].astype(np.int64)
            low, high = distinct[rank_below], distinct[rank_below + 1]
            threshold[(splits.feature == position) & ~nodes] = np.finfo(np.float64).max
            threshold[nodes] = np.minimum(low / 2 + high / 2, np.nextafter(high, -np.inf))
        feature = np.append(self._order, LEAF)[splits.feature].astype(np.int32)
        return splits._replace(feature=feature, threshold=threshold)


class SklearnGrower:
    """Grows one tree at a time with scikit-learn."""

    def __init__(self, rows: TrainingRows, settings: ForestSettings, runner: Runner) -> None:
        runner.report("Loading scikit-learn", 0.0)
        from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier  # slow to import

        is_extra = settings.kind is ForestKind.EXTRA_TREES
        self._learner = ExtraTreeClassifier if is_extra else DecisionTreeClassifier
        self._rows = rows
        self._settings = settings
        self._inputs = SingleInputs(rows.matrix, rows.feature_order)

    def __call__(self, counts: Counts, random: Random) -> Forest:
        """Grow a forest of one tree on the sample that holds each row `counts` times."""
        rows = self._rows
        settings = self._settings
        tree = self._learner(
            criterion=settings.criterion.value,
            max_features=settings.features_to_try(len(rows.level_counts)),
            max_depth=settings.max_depth,
            min_samples_leaf=settings.min_leaf,
            random_state=int(random[0]) % 2**32,
        ).fit(self._inputs.matrix, rows.outcomes, counts * rows.steering_weights)
        forest = convert_trees([tree], len(rows.class_weights))
        splits = self._inputs.restore(forest.splits)
        return replace(
            forest, splits=splits, class_weights=forest.class_weights / rows.class_weights
        )


def convert_trees(trees: Sequence[Any], classes: int) -> Forest:
    """Convert fitted scikit-learn classification trees to one flat forest.

    Class labels must be 0, 1, 2 and so on. Splits on category codes stay thresholds. The trees must
    have been built depth first, as they are unless `max_leaf_nodes` is set.
    """
    sizes = [tree.tree_.node_count for tree in trees]
    tree_starts = np.cumsum([0, *sizes]).astype(np.int32)

    def gather(name: str) -> Any:
        return np.concatenate([getattr(tree.tree_, name) for tree in trees])

    right = gather("children_right")
    is_leaf = right < 0
    feature = np.where(is_leaf, LEAF, gather("feature"))
    splits = Splits(
        feature=feature.astype(np.int32),
        right=np.where(is_leaf, LEAF, right + np.repeat(tree_starts[:-1], sizes)).astype(np.int32),
        threshold=np.where(is_leaf, 0.0, as_double_threshold(gather("threshold"))),
        missing_left=gather("missing_go_to_left").astype(np.bool_) & ~is_leaf,
        category_set=np.full(len(feature), NUMERIC, dtype=np.int32),
        set_starts=np.zeros(1, dtype=np.int32),
        set_bits=np.empty(0, dtype=np.uint8),
    )
    class_weights = np.concatenate([_class_weights(tree, classes) for tree in trees])
    return Forest(tree_starts, splits, class_weights, np.where(is_leaf, 0.0, np.inf))


def _class_weights(tree: Any, classes: int) -> Floats:
    """Return a scikit-learn tree's sample weights, nodes by classes."""
    nodes = tree.tree_
    weights = np.zeros((nodes.node_count, classes))
    totals = nodes.weighted_n_node_samples[:, None]
    weights[:, tree.classes_.astype(np.int64)] = nodes.value[:, 0] * totals
    # scikit-learn stores shares. Whole counts are restored exactly, which keeps ties tied.
    whole = np.round(weights)
    return np.where(np.isclose(weights, whole, rtol=1e-12, atol=0), whole, weights)


def as_double_threshold(threshold: Floats) -> Floats:
    """Return for each threshold the greatest double that scikit-learn would send left.

    It first rounds values to float32. With these thresholds, nothing that reads the flat forest
    needs to know that.
    """
    with np.errstate(over="ignore", invalid="ignore"):
        below = threshold.astype(np.float32)
        below = np.where(below > threshold, np.nextafter(below, np.float32(-np.inf)), below)
        above = np.nextafter(below, np.float32(np.inf))
        halfway = (below.astype(np.float64) + above) / 2
        rounds_down = halfway.astype(np.float32) == below
        greatest = np.where(rounds_down, halfway, np.nextafter(halfway, -np.inf))
    # A split on missing values alone has an infinite one, which exports could not write.
    return np.nan_to_num(greatest)
