"""Growing a forest on bootstrap samples that we draw ourselves."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from csdesk.engine.base.arrays import Bools, Counts, Ints
from csdesk.engine.base.kernels import kernel
from csdesk.engine.base.memory import require_memory
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import count
from csdesk.engine.data.dataset import Cases, Dataset
from csdesk.engine.data.folds import judging_sample, reserved_rows
from csdesk.engine.forest.assembly import Assembly, codes_to_sets
from csdesk.engine.forest.flat import Forest
from csdesk.engine.forest.native.grower import NativeGrower
from csdesk.engine.forest.random import Random, below, seed_trees
from csdesk.engine.forest.settings import Engine, ForestKind, ForestSettings
from csdesk.engine.forest.sklearn_trees import SklearnGrower
from csdesk.engine.forest.training_rows import training_rows

FOLDS = 10

Watcher = Callable[[Forest, Counts], None]  # is given each tree and its sample counts, in order


@dataclass(frozen=True, eq=False)
class GrownForest:
    """A forest together with the sample of training rows that each tree was grown on."""

    forest: Forest
    counts: Counts  # training rows by trees: how often the tree's sample holds the row
    # A single tree sees every row. It is judged by stand-ins, each grown without one fold.
    folds: "GrownForest | None" = None

    @cached_property
    def out_of_bag(self) -> Bools:
        """Training rows by trees: whether the tree's sample left the row out."""
        return np.asarray(self.counts == 0)

    def judging(self, train: Cases) -> tuple[Cases, Bools]:
        """Return the cases to judge on out of bag, and which trees vote on each.

        The second is a mask of those cases by the trees of `judge`. A large table is sampled.
        """
        rows = judging_sample(train)
        if isinstance(rows, slice):
            return train, self.judge.out_of_bag
        return train.select(rows), self.judge.counts[rows] == 0

    @property
    def judge(self) -> "GrownForest":
        """The forest whose out-of-bag rows measure this one: its stand-ins, or else itself."""
        return self.folds or self

    def transform(self, change: "Callable[[GrownForest], Forest]") -> "GrownForest":
        """Return a copy with `change` applied to the forest and to its stand-ins.

        Stand-ins must be treated as the forest that they stand in for.
        """
        folds = self.folds.transform(change) if self.folds else None
        return replace(self, forest=change(self), folds=folds)


def grow_forest(
    dataset: Dataset, settings: ForestSettings, runner: Runner, watch: Watcher | None = None
) -> GrownForest:
    """Grow an unpruned forest on the training rows, showing each tree to `watch`.

    A single tree is grown on every row, and gets a stand-in for each fold to be judged by.
    """
    rows = training_rows(dataset, settings)
    most_trees = FOLDS if settings.kind is ForestKind.SINGLE_TREE else settings.trees
    _require_room(4 * rows.matrix.size + 2 * len(rows.matrix) * most_trees, most_trees)
    make_grower = NativeGrower if settings.engine is Engine.NATIVE else SklearnGrower
    grower = make_grower(rows, settings, runner)
    units = dataset.train.sampling_units

    def grow(trees: int, sample: Callable[[int, Random], Counts]) -> GrownForest:
        seeds = seed_trees(settings.seed, trees)
        counts = np.empty((trees, len(units)), dtype=np.uint8)
        grown = Assembly(trees)

        def grow_tree(number: int) -> Forest:
            counts[number] = sample(number, seeds[number])
            tree = grower(counts[number], seeds[number])
            if number == 0:  # one tree foretells the size of all
                _require_room(trees * _bytes_to_prune(tree), trees)
            return tree

        for number, tree in enumerate(runner.map("Growing trees", grow_tree, range(trees))):
            grown.add(tree)
            if watch:
                watch(tree, counts[number])
        return GrownForest(codes_to_sets(grown.finish(), rows.level_counts), counts.T)

    if settings.kind is not ForestKind.SINGLE_TREE:
        share = settings.sample_share
        reserved = reserved_rows(dataset.train, settings.seed)
        may_be_drawn = np.True_ if reserved is None else ~reserved
        return grow(
            settings.trees, lambda _, random: draw_bootstrap(units, share, random) * may_be_drawn
        )
    tree = grow(1, lambda *_: np.ones(len(units), dtype=np.uint8))
    shuffled = np.random.default_rng(settings.seed).permutation(int(units.max()) + 1)
    if len(shuffled) < 2:
        return tree
    fold_of_row = shuffled[units] % FOLDS
    stand_ins = grow(min(FOLDS, len(shuffled)), lambda fold, _: np.uint8(1) * (fold_of_row != fold))
    return replace(tree, folds=stand_ins)


def _bytes_to_prune(tree: Forest) -> int:
    """Estimate the memory for a tree's arrays, with the copies and working arrays of pruning."""
    return 2 * tree.splits.set_bits.nbytes + 3 * tree.class_weights.nbytes + 70 * len(tree.alphas)


def _require_room(size: int, trees: int) -> None:
    """Refuse to grow the trees if `size` bytes of memory are not available."""
    advice = "Grow fewer trees, limit their depth, raise the leaf size or lower the sample share."
    require_memory(size, f"Growing {count(trees, 'tree')} on this table", advice)


@kernel
def draw_bootstrap(units: Ints, share: float, random: Random) -> Counts:
    """Draw a bootstrap sample, and return how often each row is in it.

    `units` has each row's sampling unit, whose rows are drawn together. The number of draws is
    `share` times the number of units.
    """
    drawn = np.zeros(units.max() + 1, dtype=np.uint8)
    for _ in range(max(1, round(share * len(drawn)))):
        drawn[below(random, len(drawn))] += 1
    return drawn[units]
