"""Growing a forest on bootstrap samples that we draw ourselves."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np

from csdesk.engine.arrays import Bools, Counts, Ints
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.findings import InputError
from csdesk.engine.forest.flat import Forest
from csdesk.engine.forest.sklearn_trees import convert_trees
from csdesk.engine.runner import Runner
from csdesk.engine.wording import count

MOST_TREES = 10_000
FOLDS = 10


class Criterion(StrEnum):
    GINI = "gini"
    ENTROPY = "entropy"


class Kind(StrEnum):
    RANDOM_FOREST = "rf"
    EXTRA_TREES = "et"
    BAGGED_TREES = "bagged"
    SINGLE_TREE = "tree"

    @property
    def in_words(self) -> str:
        return self.name.lower().replace("_", " ")


@dataclass(frozen=True)
class ForestSettings:
    trees: int = 100  # unless the kind is a single tree
    criterion: Criterion = Criterion.GINI
    seed: int = 0
    kind: Kind = Kind.RANDOM_FOREST

    def __post_init__(self) -> None:
        if not 1 <= self.trees <= MOST_TREES:
            raise InputError(f"A forest has from 1 to {MOST_TREES:,} trees, not {self.trees:,}.")

    def describe(self) -> str:
        is_usual = self.kind is Kind.SINGLE_TREE or self.trees == ForestSettings.trees
        details = [] if is_usual else [count(self.trees, "tree")]
        details += [] if self.criterion is Criterion.GINI else [self.criterion.value]
        return self.kind.in_words + (f" ({', '.join(details)})" if details else "")


@dataclass(frozen=True, eq=False)
class GrownForest:
    forest: Forest
    counts: Counts  # training rows by trees: how often the tree's sample holds the row
    # A single tree sees every row. It is judged by stand-ins, each grown without one fold.
    folds: "GrownForest | None" = None

    @cached_property
    def out_of_bag(self) -> Bools:
        return np.asarray(self.counts == 0)

    @property
    def judge(self) -> "GrownForest":
        """The trees whose out-of-bag rows say how good this forest is."""
        return self.folds or self

    def transform(self, change: "Callable[[GrownForest], Forest]") -> "GrownForest":
        """Stand-ins must be treated as the forest that they stand in for."""
        folds = self.folds.transform(change) if self.folds else None
        return replace(self, forest=change(self), folds=folds)


def grow_forest(dataset: Dataset, settings: ForestSettings, runner: Runner) -> GrownForest:
    if not dataset.features:
        raise InputError("No column is left to predict from. At least one must be a feature.")
    units = np.arange(len(dataset.train.rows)) if dataset.groups is None else dataset.groups
    units = np.unique(units, return_inverse=True)[1]
    if settings.kind is not Kind.SINGLE_TREE:
        return _grow(
            dataset,
            settings,
            settings.trees,
            lambda _, random: draw_bootstrap(units, random),
            runner,
        )

    tree = _grow(dataset, settings, 1, lambda *_: np.ones_like(units), runner)
    shuffled = np.random.default_rng(settings.seed).permutation(int(units.max()) + 1)
    if len(shuffled) < 2:
        return tree
    fold_of_row, folds = shuffled[units] % FOLDS, min(FOLDS, len(shuffled))
    stand_ins = _grow(dataset, settings, folds, lambda fold, _: 1 * (fold_of_row != fold), runner)
    return replace(tree, folds=stand_ins)


def draw_bootstrap(units: Ints, random: np.random.Generator) -> Ints:
    """How often each row is drawn. `units` numbers from 0 the rows or groups that go whole."""
    total = int(units.max()) + 1
    return np.bincount(random.integers(total, size=total), minlength=total)[units]


def _grow(
    dataset: Dataset,
    settings: ForestSettings,
    trees: int,
    sample: Callable[[int, np.random.Generator], Ints],
    runner: Runner,
) -> GrownForest:
    runner.report("Growing trees", 0.0)
    from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier  # slow to import

    train, kind = dataset.train, settings.kind
    largest = np.finfo(np.float32).max
    matrix = np.clip(train.matrix, -largest, largest).astype(np.float32, order="F")
    weights = train.weights / train.weights.mean()  # smoothing adds one row, whatever their scale
    learner = ExtraTreeClassifier if kind is Kind.EXTRA_TREES else DecisionTreeClassifier
    features = "sqrt" if kind in (Kind.RANDOM_FOREST, Kind.EXTRA_TREES) else None
    # A seed for each tree, drawn in advance, gives the same forest on any number of threads.
    seeds = np.random.SeedSequence(settings.seed).spawn(trees)

    def grow_tree(number: int) -> tuple[Any, Counts]:
        random = np.random.default_rng(seeds[number])
        counts = sample(number, random)
        tree = learner(
            criterion=settings.criterion.value,
            max_features=features,
            random_state=random.integers(2**32),
        )
        return tree.fit(matrix, train.outcomes, counts * weights), counts.astype(np.uint8)

    fitted, counts = zip(*runner.map("Growing trees", grow_tree, range(trees)), strict=True)
    level_counts = np.array([len(feature.levels) for feature in dataset.features])
    forest = convert_trees(fitted, level_counts, len(dataset.classes))
    return GrownForest(forest, np.column_stack(counts))
