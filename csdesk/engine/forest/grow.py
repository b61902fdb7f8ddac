"""Growing a random forest on bootstrap samples that we draw ourselves."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np

from csdesk.engine.arrays import Bools, Ints
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.findings import InputError
from csdesk.engine.forest.flat import Forest
from csdesk.engine.forest.sklearn_trees import convert_trees
from csdesk.engine.runner import Runner

MOST_TREES = 10_000


class Criterion(StrEnum):
    GINI = "gini"
    ENTROPY = "entropy"


@dataclass(frozen=True)
class ForestSettings:
    trees: int = 100
    criterion: Criterion = Criterion.GINI
    seed: int = 0

    def __post_init__(self) -> None:
        if not 1 <= self.trees <= MOST_TREES:
            raise InputError(f"A forest has from 1 to {MOST_TREES:,} trees, not {self.trees:,}.")


@dataclass(frozen=True, eq=False)
class GrownForest:
    forest: Forest
    out_of_bag: Bools  # training rows by trees: true where the tree never saw the row
    settings: ForestSettings


def grow_forest(dataset: Dataset, settings: ForestSettings, runner: Runner) -> GrownForest:
    if not dataset.features:
        raise InputError("No column is left to predict from. At least one must be a feature.")
    runner.report("Growing trees", 0.0)
    from sklearn.tree import DecisionTreeClassifier  # slow to import

    train = dataset.train
    largest = np.finfo(np.float32).max
    matrix = np.clip(train.matrix, -largest, largest).astype(np.float32, order="F")
    units = np.arange(len(matrix)) if dataset.groups is None else dataset.groups
    units = np.unique(units, return_inverse=True)[1]

    def grow_tree(seed: np.random.SeedSequence) -> tuple[Any, Bools]:
        random = np.random.default_rng(seed)
        counts = draw_bootstrap(units, random)
        tree = DecisionTreeClassifier(
            criterion=settings.criterion.value,
            max_features="sqrt",
            random_state=random.integers(2**32),
        )
        return tree.fit(matrix, train.outcomes, counts * train.weights), counts == 0

    # A seed for each tree, drawn in advance, gives the same forest on any number of threads.
    seeds = np.random.SeedSequence(settings.seed).spawn(settings.trees)
    trees, unseen = zip(*runner.map("Growing trees", grow_tree, seeds), strict=True)
    level_counts = np.array([len(feature.levels) for feature in dataset.features])
    forest = convert_trees(trees, level_counts, len(dataset.classes))
    return GrownForest(forest, np.column_stack(unseen), settings)


def draw_bootstrap(units: Ints, random: np.random.Generator) -> Ints:
    """How often each row is drawn. `units` numbers from 0 the rows or groups that go whole."""
    total = int(units.max()) + 1
    return np.bincount(random.integers(total, size=total), minlength=total)[units]
