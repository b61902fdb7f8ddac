"""Growing small forests for two classes, by boosting trees to follow a teacher's chances.

The teacher labels the real rows and made-up ones. Its chances are far less noisy than the real
outcomes, so a few thousand leaves can learn nearly all that it knows.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from csdesk.engine.base.arrays import Ints
from csdesk.engine.base.optimising import one_blas_thread
from csdesk.engine.base.runner import Runner
from csdesk.engine.data.dataset import Cases, Dataset
from csdesk.engine.forest.boosting import Booster, Folds
from csdesk.engine.forest.flat import Forest
from csdesk.engine.forest.settings import ForestSettings
from csdesk.engine.forest.walks import sum_at_nodes, sum_upwards
from csdesk.engine.pruning.compaction.compactor import (
    MOST_LEAVES,
    Compactor,
    Examples,
    real_examples,
)
from csdesk.engine.pruning.compaction.synthetic import make_up_rows
from csdesk.engine.selection.blend import fit_blends

_FEWEST_LEAVES, _MOST_LEAVES = 1000, 7900  # before pruning, unless a budget asks for more
_MADE_UP_PER_LEAF = 2.5
_MORE_ROWS_FOR_THE_MODEL = 3  # times those of a fold, which only has to rank the sizes
_MOST_MADE_UP_PER_ROW = 40
_EAGER = {"learning_rate": 0.3, "feature_fraction": 0.7, "min_data_in_leaf": 10}
_EAGER |= {"cat_smooth": 20, "max_cat_threshold": 8}
_MORE_WEIGHT_IF_TRUSTED = 4
_EMPTY_LEAF = 0.05  # the weight of each class in a leaf that only made-up rows reach
SPREAD = 16.0  # a light penalty for the refits, as the teacher's chances have little noise


def grow_pupils(
    datasets: Sequence[Dataset],
    forests: Sequence[Forest],
    folds: Folds,
    settings: ForestSettings,
    budget: int | None,
    signs: Ints | None,
    report: Callable[[float], None],
    runner: Runner,
) -> list[Compactor]:
    """Return a pupil for each dataset and its forest: those of the folds, and then the whole."""
    whole = len(folds)
    alone = runner.on_one_thread()
    booster = Booster(datasets[whole], settings.seed, runner)
    teachers = fit_blends(datasets, forests, folds, booster, settings, runner)
    report(0.6)

    # A simple teacher is soon learned, and sizes beyond its own could never be chosen.
    leaves = min(max(teachers[whole].size, _FEWEST_LEAVES), _MOST_LEAVES)
    trees = round(math.sqrt(leaves))
    leaves = max(leaves, min(budget or 0, MOST_LEAVES - trees))
    parameters = _EAGER | {
        "num_leaves": math.ceil(leaves / trees),
        "max_depth": settings.max_depth or -1,
        **booster.follow(signs),
    }

    # Where the forest leads, single rows tell much, and the pupil must learn their outcomes too.
    trust = teachers[whole].forest_share ** 2

    def grow(at: int) -> Compactor:
        train = datasets[at].train
        wanted = _MADE_UP_PER_LEAF * leaves * (_MORE_ROWS_FOR_THE_MODEL if at == whole else 1)
        rows = min(round(wanted), _MOST_MADE_UP_PER_ROW * len(train.rows))
        starts, made_up = make_up_rows(forests[at], datasets[at], rows, settings.seed, runner)
        matrix = np.vstack([train.matrix, made_up])
        weights = np.append(train.weights, train.weights[starts]) / train.weights.mean()
        chances = teachers[at].predict(matrix)
        real = real_examples(train, 2)
        chances[: len(train.rows)] += trust * (real.chances - chances[: len(train.rows)])
        weights[: len(train.rows)] *= 1 + trust * _MORE_WEIGHT_IF_TRUSTED
        boosted = booster.boost(matrix, chances[:, 1], weights, trees, parameters)
        examples = Examples(matrix, chances, weights)
        return Compactor(_with_real_rows(boosted, train), examples, alone, signs)

    with one_blas_thread():
        # The whole takes longest, so it starts first.
        return list(runner.map("", grow, range(whole, -1, -1)))[::-1]


def _with_real_rows(boosted: Forest, cases: Cases) -> Forest:
    """Count the real rows at each node, and give each split the mean of its leaves' scores."""
    assert boosted.scores is not None
    matrix, classes, weights = real_examples(cases, 2)
    by_tree = [
        sum_at_nodes(boosted, tree, matrix, weights, classes) for tree in range(boosted.trees)
    ]
    at_leaves = np.concatenate(by_tree) * boosted.is_leaf[:, None]
    at_leaves[boosted.is_leaf & ~at_leaves.any(axis=1)] = _EMPTY_LEAF
    counts = sum_upwards(boosted.splits.right, at_leaves)
    rows = counts.sum(axis=1, keepdims=True)
    scores = sum_upwards(boosted.splits.right, boosted.scores * rows) / rows
    return replace(boosted, class_weights=counts, scores=scores)
