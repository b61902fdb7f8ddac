"""Teaching a forest of more than two classes with made-up rows, which three large models label.

Refitted leaves fit a small table's rows too closely, and lose the smoothness that averaging gave
the forest. The made-up rows show them what lies between the real ones.
"""

import math
from dataclasses import replace

import numpy as np

from csdesk.engine.base.arrays import Floats
from csdesk.engine.base.runner import Runner
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.forest.flat import Forest
from csdesk.engine.forest.grow import GrownForest, grow_forest
from csdesk.engine.forest.predict import predict
from csdesk.engine.forest.settings import Engine, ForestKind, ForestSettings
from csdesk.engine.model.calibration import Calibrate, Calibration, calibrated, fit_calibration
from csdesk.engine.pruning.compaction.compactor import MOST_TREES, Examples, real_examples
from csdesk.engine.pruning.compaction.synthetic import make_up_rows

# Fewer rows cannot calibrate a teacher or show that it is poor, and more need no made-up ones.
ROWS_TO_DISTIL = range(100, 50_001)
_USUAL_MADE_UP_ROWS = 30_000
_MADE_UP_PER_ROW = 5, 40  # with fewer, the real rows' noise drowns the teacher
_MOST_SCORES = 100_000  # made-up rows times the scores in a leaf, which the time goes with


class Teacher:
    """The mean of the forest, extra trees and the forest with refitted leaves."""

    def __init__(
        self,
        dataset: Dataset,
        grown: GrownForest,
        refitted: Forest,
        settings: ForestSettings,
        runner: Runner,
    ) -> None:
        self._dataset = dataset
        self._forest = grown.forest
        self._seed = settings.seed
        self._runner = runner
        train = dataset.train
        self._models: list[tuple[Forest, Calibration]] = []
        for averaging in (grown, grow_extra_trees(dataset, settings, runner)):
            votes = predict(averaging.forest, train.matrix, runner, averaging.out_of_bag)
            self._models.append(
                (averaging.forest, fit_calibration(Calibrate.SIGMOID, votes, train))
            )
        self._models.append((refitted, None))

    def predict(self, matrix: Floats) -> Floats:
        """Return each row's chances of the classes."""
        chances = (
            calibrated(predict(forest, matrix, self._runner), calibration)
            for forest, calibration in self._models
        )
        return np.asarray(sum(chances) / len(self._models))

    def examples(self) -> Examples:
        """Return the real rows with their outcomes, then made-up ones with their chances."""
        dataset = self._dataset
        real = real_examples(dataset.train, len(dataset.classes))
        rows = _rows_to_make_up(*real.chances.shape)
        starts, matrix = make_up_rows(self._forest, dataset, rows, self._seed, self._runner)
        made_up = Examples(matrix, self.predict(matrix), real.weights[starts])
        return Examples(*map(np.concatenate, zip(real, made_up, strict=True)))


def grow_extra_trees(dataset: Dataset, settings: ForestSettings, runner: Runner) -> GrownForest:
    """Grow extra trees like the forest. Their random cuts give smoother chances."""
    columns = len(dataset.features)
    extra = replace(
        settings,
        kind=ForestKind.EXTRA_TREES,
        engine=Engine.NATIVE,
        trees=min(settings.trees, MOST_TREES),
        features_per_split=max(columns // 3, math.isqrt(columns)),
    )
    return grow_forest(dataset, extra, runner)


def is_for_boosting(dataset: Dataset) -> bool:
    """Whether a dataset's small forests are boosted, and not cut from its full forest.

    With more classes, boosting needs a tree for each, where a leaf of the forest scores them all.
    """
    return len(dataset.classes) == 2 and len(dataset.train.rows) in ROWS_TO_DISTIL


def _rows_to_make_up(real_rows: int, classes: int) -> int:
    fewest, most = (real_rows * per_row for per_row in _MADE_UP_PER_ROW)
    affordable = _MOST_SCORES // classes
    return min(max(_USUAL_MADE_UP_ROWS, min(fewest, affordable)), most)
