"""Boosting trees with LightGBM, and reading them into a flat forest. It is for two classes."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from csdesk.engine.base.arrays import Bools, Floats, Ints, Singles
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.forest.flat import LEAF, NUMERIC, Forest, Splits
from csdesk.engine.forest.native.bins import cut_points

Parameters = Mapping[str, object]  # in LightGBM's own names
Folds = Sequence[tuple[Bools, Bools]]  # the rows to learn from, and those to judge on

_ANY_VALUE = np.finfo(np.float64).max  # the threshold of a split that only parts the blanks
# Bits of a saved split's "decision_type".
_ON_A_CATEGORY = 1
_BLANKS_GO_LEFT = 2
_MOST_TREES = 600
_PATIENCE = 20  # trees without a gain, after which boosting stops
# Each fit has one thread, so that results do not depend on the machine. Fits run side by side.
_FIXED_PARAMETERS = {
    "objective": "cross_entropy",
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "max_bin": 127,
    "verbose": -1,
}


def _import_lightgbm() -> Any:
    try:
        import lightgbm  # slow to import
    except OSError as error:
        raise InputError(
            "LightGBM cannot start, most likely because the OpenMP library is missing. Install "
            f"libgomp1 on Debian or Ubuntu, or run “brew install libomp” on macOS. ({error})"
        ) from None
    return lightgbm


class Booster:
    """Boosts trees on a dataset's features.

    LightGBM sees each number as its place among the training values. So every threshold lies
    between two real values, even when the rows are made up.
    """

    def __init__(self, dataset: Dataset, seed: int, runner: Runner) -> None:
        self._seed = seed
        self._runner = runner
        self._order = dataset.train.feature_order
        self._level_counts = [len(feature.levels) for feature in dataset.features]
        self._cut_points = [
            np.empty(0) if levels else cut_points(values)
            for levels, values in zip(self._level_counts, dataset.train.matrix.T, strict=True)
        ]
        self._has_blanks = np.asarray(np.isnan(dataset.train.matrix).any(axis=0))

    def boost(
        self, matrix: Floats, chances: Floats, weights: Floats, trees: int, parameters: Parameters
    ) -> Forest:
        """Fit up to `trees` boosted trees to `chances`, each row's chance of the second class."""
        lightgbm = _import_lightgbm()
        rows = self._as_lightgbm_rows(matrix, chances, weights)
        fitted = lightgbm.train(
            self._complete(parameters),
            rows,
            trees,
            callbacks=[self._stop_if_cancelled],
            keep_training_booster=True,  # or it would be saved and loaded once more
        )
        return self._read(fitted.model_to_string())

    def boost_folds(
        self, matrix: Floats, chances: Floats, weights: Floats, folds: Folds, parameters: Parameters
    ) -> list[Forest]:
        """Fit a forest for each fold, with the number of trees that suits their judged rows."""
        lightgbm = _import_lightgbm()
        found = lightgbm.cv(
            self._complete(parameters),
            self._as_lightgbm_rows(matrix, chances, weights),
            _MOST_TREES,
            folds=[(np.flatnonzero(learn), np.flatnonzero(judge)) for learn, judge in folds],
            callbacks=[self._stop_if_cancelled, lightgbm.early_stopping(_PATIENCE, verbose=False)],
            return_cvbooster=True,
        )
        fitted = found["cvbooster"]
        return [self._read(fold.model_to_string(fitted.best_iteration)) for fold in fitted.boosters]

    def follow(self, signs: Ints | None) -> Parameters:
        """Return the parameters that make the trees obey the directions in `signs`.

        It has 1, -1 or 0 for each feature, as the second class's chance must rise, must fall or is
        free. None means that all are free.
        """
        return {} if signs is None else {"monotone_constraints": signs[self._order].tolist()}

    def _complete(self, parameters: Parameters) -> dict[str, object]:
        """Return the parameters together with the fixed ones and the seed."""
        return _FIXED_PARAMETERS | {"seed": self._seed % 2**31} | dict(parameters)

    def _stop_if_cancelled(self, _: object) -> None:
        self._runner.stop_if_cancelled()

    def _as_lightgbm_rows(self, matrix: Floats, chances: Floats, weights: Floats) -> Any:
        """Return a `lightgbm.Dataset` of bin numbers and level codes, in the feature order."""
        codes: Singles = np.empty(matrix.shape, np.float32)
        for place, feature in enumerate(self._order):
            self._runner.stop_if_cancelled()
            values = matrix[:, feature]
            levels = self._level_counts[feature]
            if levels:  # a blank is one more level
                codes[:, place] = np.nan_to_num(values, nan=levels)
            else:
                places = np.searchsorted(self._cut_points[feature], values)
                codes[:, place] = np.where(np.isnan(values), np.nan, places)
        categories = [
            position for position, feature in enumerate(self._order) if self._level_counts[feature]
        ]
        lightgbm = _import_lightgbm()
        return lightgbm.Dataset(codes, chances, weight=weights, categorical_feature=categories)

    def _read(self, text: str) -> Forest:
        """Turn LightGBM's saved model into a forest. Only its leaves have scores."""
        saved = _SavedTrees(text)
        features = self._order[saved.numbers("split_feature", np.int64)]
        places = saved.numbers("threshold", np.float64)
        kinds = saved.numbers("decision_type", np.int64)
        thresholds = np.zeros(len(places))
        blanks_go_left = (kinds & _BLANKS_GO_LEFT).astype(np.bool_)
        category_sets = np.full(len(places), NUMERIC)
        sets: dict[bytes, int] = {}
        for feature in np.unique(features):
            here = np.flatnonzero(features == feature)
            if not (levels := self._level_counts[feature]):
                cuts = np.append(self._cut_points[feature], _ANY_VALUE)
                thresholds[here] = cuts[places[here].clip(0, len(cuts) - 1).astype(np.int64)]
                continue
            for split in here.tolist():
                blanks_go_left[split], labels = divmod(saved.codes_going_left[split], 2**levels)
                bits = labels.to_bytes(math.ceil(levels / 8), "little")
                category_sets[split] = sets.setdefault(bits, len(sets))
        # Where training had no blanks, they go with the majority, as do labels that it never saw.
        is_unknown = ~self._has_blanks[features]
        blanks_go_left[is_unknown] = saved.most_go_left[is_unknown]

        splits = Splits(
            feature=saved.by_node(features, LEAF).astype(np.int32),
            right=saved.by_node(saved.right_nodes, LEAF).astype(np.int32),
            threshold=saved.by_node(thresholds, 0.0),
            missing_left=saved.by_node(blanks_go_left, False),
            category_set=saved.by_node(category_sets, NUMERIC).astype(np.int32),
            set_starts=np.cumsum([0, *map(len, sets)], dtype=np.int32),
            set_bits=np.frombuffer(b"".join(sets), np.uint8).copy(),
        )
        scores = saved.by_node(np.zeros(len(places)), saved.numbers("leaf_value", np.float64))
        alphas = np.where(splits.feature == LEAF, 0, np.inf)
        class_weights = np.ones((len(scores), 2))
        return Forest(saved.tree_starts, splits, class_weights, alphas, scores=scores[:, None])


class _SavedTrees:
    """The trees in the text of a LightGBM model, which is many times quicker to read than its JSON.

    Each tree there lists its splits, and apart from them its leaves. A negative child is a leaf.
    """

    def __init__(self, text: str) -> None:
        blocks = text.partition("\nend of trees")[0].split("\nTree=")[1:]
        self._trees = [
            dict(line.split("=") for line in block.strip().splitlines()[1:]) for block in blocks
        ]
        leaves = self.numbers("num_leaves", np.int64)
        splits = leaves - 1
        self._leaves = int(leaves.sum())
        self.tree_starts = np.cumsum([0, *(leaves + splits)], dtype=np.int32)

        # Number the splits of all the trees from 0, and their leaves after those.
        first_split = np.cumsum(splits) - splits
        first_leaf = np.cumsum(leaves) - leaves + splits.sum()

        def children(field: str) -> NDArray[Any]:
            child = self.numbers(field, np.int64)
            as_split = first_split.repeat(splits) + child
            as_leaf = first_leaf.repeat(splits) + ~child
            return np.asarray(np.where(child >= 0, as_split, as_leaf))

        left, right = children("left_child"), children("right_child")
        roots = np.where(splits > 0, first_split, first_leaf)
        self._order = _depth_first(roots.tolist(), left.tolist(), right.tolist())
        self.right_nodes: Ints = np.argsort(self._order)[right]
        rows_at_splits = self.numbers("internal_count", np.int64)
        rows = np.append(rows_at_splits, self.numbers("leaf_count", np.int64))
        self.most_go_left: Bools = rows[left] >= rows[right]

    def numbers(self, field: str, kind: type[np.generic]) -> NDArray[Any]:
        """Return one field's numbers, tree after tree."""
        return np.array(" ".join(tree[field] for tree in self._trees).split(), kind)

    def by_node(self, at_splits: NDArray[Any], at_leaves: ArrayLike) -> NDArray[Any]:
        """Put the values of the splits and of the leaves into a flat forest's order of nodes."""
        return np.append(at_splits, np.broadcast_to(at_leaves, self._leaves))[self._order]

    @cached_property
    def codes_going_left(self) -> dict[int, int]:
        """Map each split on a category to a number with a bit set for each code that goes left."""
        sets = []
        for tree in (tree for tree in self._trees if "cat_threshold" in tree):
            words = np.array(tree["cat_threshold"].split(), "<u4")
            bounds = pairwise(map(int, tree["cat_boundaries"].split()))
            sets += [int.from_bytes(words[start:end].tobytes(), "little") for start, end in bounds]
        on_categories = np.flatnonzero(self.numbers("decision_type", np.int64) & _ON_A_CATEGORY)
        return dict(zip(on_categories.tolist(), sets, strict=True))


def _depth_first(roots: list[int], left: list[int], right: list[int]) -> Ints:
    """List the nodes in depth-first order. Numbers from `len(left)` upwards are leaves."""
    order = []
    waiting = roots[::-1]
    while waiting:
        node = waiting.pop()
        order.append(node)
        if node < len(left):
            waiting += right[node], left[node]
    return np.array(order)
