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
    """The encoded training rows, with their weights and those of the classes."""

    matrix: Floats
    level_counts: Ints  # 0 for a numeric feature
    outcomes: Ints
    weights: Floats  # with a mean of 1, so that smoothing adds one row whatever their scale
    class_weights: Floats  # by class: how much it counts in choosing splits
    feature_order: Ints  # the order in which features are listed for random draws

    @cached_property
    def steering_weights(self) -> Floats:
        """The weights by which splits are chosen: each row's weight times its class's."""
        return np.asarray(self.weights * self.class_weights[self.outcomes])


def training_rows(dataset: Dataset, settings: ForestSettings) -> TrainingRows:
    """Return the rows to grow on, or raise `InputError` if the settings do not suit them."""
    if not dataset.features:
        raise InputError("No column is left to predict from. At least one must be a feature.")
    settings.check(len(dataset.classes))
    class_weights = np.ones(len(dataset.classes))
    for name, weight in settings.class_weights:
        class_weights[require_class(name, dataset.classes)] = weight
    train = dataset.train
    levels = np.array([len(feature.levels) for feature in dataset.features])
    weights = train.weights / train.weights.mean()
    return TrainingRows(
        train.matrix, levels, train.outcomes, weights, class_weights, train.feature_order
    )
