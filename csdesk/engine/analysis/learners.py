"""The learners that Elkan's paper speaks of, without calibration or pruning."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from csdesk.engine.base.arrays import Floats
from csdesk.engine.base.runner import Runner
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.drift import find_marks
from csdesk.engine.forest.grow import grow_forest
from csdesk.engine.forest.predict import predict, softmax
from csdesk.engine.forest.settings import ForestKind, ForestSettings

# A learner returns the probabilities of the test rows, and a function that gives those of the
# training rows without overfitting.
Learner = Callable[[Dataset, Runner], tuple[Floats, Callable[[], Floats]]]

_MOST_LEVELS = 100
_RANGES = 10


def usual_learners(settings: ForestSettings) -> dict[str, Learner]:
    """Return the learners to compare with the model, by name. The trees follow `settings`."""
    kind = ForestKind.RANDOM_FOREST if settings.kind is ForestKind.SINGLE_TREE else settings.kind
    forest = replace(settings, class_weights=(), kind=kind)
    tree = ForestSettings(
        seed=settings.seed, kind=ForestKind.SINGLE_TREE, criterion=settings.criterion
    )
    return {
        "Unpruned forest": partial(_trees, forest, 0.0),
        "Smoothed tree": partial(_trees, tree, 1.0),
        "Naive Bayes": naive_bayes,
    }


def naive_bayes(dataset: Dataset, _: Runner) -> tuple[Floats, Callable[[], Floats]]:
    """Learn smoothed naive Bayes on deciles and levels, as a `Learner`.

    It is too rigid to overfit, so the training rows simply get its own probabilities.
    """
    assert dataset.test
    train = dataset.train
    class_count = len(dataset.classes)
    weights = train.weights / train.weights.mean()
    matrices = dataset.test.matrix, train.matrix
    prior = np.log(np.bincount(train.outcomes, weights, class_count) + 1e-9)
    scores = [np.tile(prior, (len(matrix), 1)) for matrix in matrices]
    by_class = [weights * (train.outcomes == outcome) for outcome in range(class_count)]
    for position, feature in enumerate(dataset.features):
        values = train.matrix[:, position]
        bins = find_marks(feature, values, _MOST_LEVELS if feature.levels else _RANGES)
        counts = np.array([bins.count(feature, values, part) for part in by_class]).T
        seen = counts.any(axis=1, keepdims=True)  # a bin that training lacks says nothing
        logs = seen * np.log((counts + 1) / (counts.sum(axis=0) + seen.sum()))
        for matrix, score in zip(matrices, scores, strict=True):
            score += logs[bins.bin(feature, matrix[:, position])]
    return softmax(scores[0]), partial(softmax, scores[1])


def _trees(
    settings: ForestSettings, smoothing: float, dataset: Dataset, runner: Runner
) -> tuple[Floats, Callable[[], Floats]]:
    """Grow unpruned trees, as a `Learner`. The training rows get out-of-bag probabilities."""
    assert dataset.test
    grown = grow_forest(dataset, settings, runner)
    grown = grown.transform(lambda grown_forest: replace(grown_forest.forest, smoothing=smoothing))
    judge = grown.judge
    unseen = partial(predict, judge.forest, dataset.train.matrix, runner, judge.out_of_bag)
    return predict(grown.forest, dataset.test.matrix, runner), unseen
