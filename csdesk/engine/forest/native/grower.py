"""The native grower as Python sees it: it prepares the data, and finds room for the kernels."""

import threading

import numpy as np

from csdesk.engine.base.arrays import Counts, Floats, Ints
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import figure
from csdesk.engine.forest.flat import LEAF, Forest, Splits
from csdesk.engine.forest.native.bins import bin_columns
from csdesk.engine.forest.native.builder import OUT_OF_ROOM, STACK_FIELDS, Builder, build_tree
from csdesk.engine.forest.native.histograms import MOST_ROWS, MOST_WEIGHT, make_histogram
from csdesk.engine.forest.native.splitter import Rules, Splitter
from csdesk.engine.forest.random import Random
from csdesk.engine.forest.settings import MOST_DEPTH, Criterion, ForestKind, ForestSettings
from csdesk.engine.forest.training_rows import TrainingRows

_FIRST_ROOM = 1 << 16  # nodes
_SET_BYTES_PER_NODE = 8


class NativeGrower:
    """Bins the rows once, and then grows one tree for each call, on any thread."""

    def __init__(self, rows: TrainingRows, settings: ForestSettings, runner: Runner) -> None:
        if len(rows.outcomes) > MOST_ROWS:
            raise InputError(f"A forest can be grown on up to {figure(MOST_ROWS)} rows.")
        self._outcomes = rows.outcomes
        self._order = rows.feature_order
        self._stop = runner.stop_flag
        self._bins = bin_columns(rows.matrix, rows.level_counts, runner)
        self._weights = _whole_numbers(rows.steering_weights)
        self._units = 1 / (rows.class_weights * self._weights.sum() / rows.steering_weights.sum())
        self._rules = Rules(
            list(Criterion).index(settings.criterion),
            settings.features_to_try(len(rows.level_counts)),
            settings.kind is ForestKind.EXTRA_TREES,
            min(settings.max_depth or MOST_DEPTH, MOST_DEPTH),
            min(settings.min_leaf, MOST_ROWS),
        )
        self._per_thread = threading.local()  # each thread reuses its space from tree to tree

    def __call__(self, counts: Counts, random: Random) -> Forest:
        """Grow a forest of one tree on the sample that holds each row `counts` times.

        If the tree outgrows the arrays, it is grown again in larger ones.
        """
        workspace = self._per_thread
        if not hasattr(workspace, "builder"):
            workspace.builder = self._make_builder(_FIRST_ROOM)
            workspace.splitter = self._make_splitter()
        while True:
            workspace.splitter.random[:] = random
            workspace.splitter.features[:] = self._order
            nodes, sets = build_tree(workspace.builder, workspace.splitter, counts)
            if nodes != OUT_OF_ROOM:
                return _copy_tree(workspace.builder, nodes, sets)
            workspace.builder = self._make_builder(4 * len(workspace.builder.class_weights))

    def _make_builder(self, nodes: int) -> Builder:
        classes = len(self._units)
        levels = self._rules.max_depth + 2
        return Builder(
            self._outcomes,
            self._weights,
            self._units,
            records=np.empty(self._bins.rows, np.int64),
            stack=np.empty((levels, STACK_FIELDS), np.int64),
            stack_totals=np.empty((levels, classes), np.int64),
            classes=np.empty(classes, np.int64),
            totals=np.empty(classes),
            goes_first=np.empty(self._bins.counts.max(), np.bool_),
            is_present=np.zeros(self._bins.counts.max() + 1, np.bool_),
            splits=_empty_splits(nodes),
            class_weights=np.empty((nodes, classes)),
        )

    def _make_splitter(self) -> Splitter:
        bins = int(self._bins.counts.max())
        classes = len(self._units)
        return Splitter(
            self._bins,
            self._rules,
            random=np.empty(1, np.uint64),
            stop=self._stop,
            histogram=make_histogram(bins, classes),
            features=np.arange(len(self._bins.counts)),
            candidate_order=np.empty(bins, np.int32),
            chosen_order=np.empty(bins, np.int32),
            keys=np.empty(bins),
            rows_in_bin=np.zeros(bins, np.int64),
            sides=np.empty((2, classes)),
            spare_records=np.empty(self._bins.rows, np.int64),
        )


def _whole_numbers(weights: Floats) -> Ints:
    """Scale the weights to whole numbers in the same proportions.

    That is exact if all are modest multiples of the least, and otherwise good to seven digits of
    the greatest.
    """
    multiples = weights / weights.min()
    if multiples.max() > MOST_WEIGHT or not np.allclose(multiples, multiples.round(), 1e-12, 0):
        multiples = weights * (MOST_WEIGHT / weights.max())
    return np.asarray(multiples.round().clip(1), dtype=np.int64)


def _empty_splits(nodes: int) -> Splits:
    return Splits(
        feature=np.empty(nodes, np.int32),
        right=np.empty(nodes, np.int32),
        threshold=np.empty(nodes),
        missing_left=np.empty(nodes, np.bool_),
        category_set=np.empty(nodes, np.int32),
        set_starts=np.zeros(nodes + 1, np.int32),
        set_bits=np.empty(_SET_BYTES_PER_NODE * nodes, np.uint8),
    )


def _copy_tree(builder: Builder, nodes: int, sets: int) -> Forest:
    """Copy the finished tree out of the builder's arrays, which the next tree reuses."""
    room = builder.splits
    splits = Splits(
        feature=room.feature[:nodes].copy(),
        right=room.right[:nodes].copy(),
        threshold=room.threshold[:nodes].copy(),
        missing_left=room.missing_left[:nodes].copy(),
        category_set=room.category_set[:nodes].copy(),
        set_starts=room.set_starts[: sets + 1].copy(),
        set_bits=room.set_bits[: room.set_starts[sets]].copy(),
    )
    alphas = np.where(splits.feature == LEAF, 0.0, np.inf)
    return Forest(
        np.array([0, nodes], np.int32), splits, builder.class_weights[:nodes].copy(), alphas
    )
