"""The rows as both growers take them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from csdesk.engine.base.arrays import Floats, Ints
from csdesk.engine.base.findings import InputError
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.target import require_class
from csdesk.engine.forest.settings import ForestSettings


@dataclass(frozen=True, eq=False)
class TrainingRows:
    matrix: Floats
    level_counts: Ints  # 0 for a numeric feature
    outcomes: Ints
    weights: Floats  # with a mean of 1, so that smoothing adds one row whatever their scale
    class_weights: Floats
    feature_order: Ints  # in which the features are drawn from

    @cached_property
    def steering_weights(self) -> Floats:
        """Those that choose the splits."""
        return np.asarray(self.weights * self.class_weights[self.outcomes])


def training_rows(dataset: Dataset, settings: ForestSettings) -> TrainingRows:
    if not dataset.features:
        raise InputError("No column is left to predict from. At least one must be a feature.")
    settings.check(len(dataset.classes))
    class_weights = np.ones(len(dataset.classes))
    for name, weight in settings.class_weights:
        class_weights[require_class(name, dataset.classes)] = weight
    train = dataset.train
    levels = np.array([len(each.levels) for each in dataset.features])
    weights = train.weights / train.weights.mean()
    return TrainingRows(
        train.matrix, levels, train.outcomes, weights, class_weights, train.feature_order
    )
