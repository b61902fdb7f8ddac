"""The recommended model as a scikit-learn classifier."""

import sys
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from csdesk.api.datasets import dataset_of
from csdesk.engine.base.arrays import Floats
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.rule import error_rule
from csdesk.engine.data.target import MOST_CLASSES
from csdesk.engine.forest.predict import predict
from csdesk.engine.forest.settings import ForestSettings
from csdesk.engine.model import calibration
from csdesk.engine.model.calibration import Calibrate, calibrated
from csdesk.engine.selection.options import Recipe

_CHECKS = {"dtype": np.float64, "order": "C", "ensure_all_finite": "allow-nan"}
# Estimators that version 0.1 pickled look for their calibration there.
sys.modules["csdesk.engine.decisions.calibration"] = calibration
_METHODS = ("auto", "none", "independent", "global", "compact")


class PrunedForestClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A forest that is grown, pruned and calibrated as by `csdesk train`.

    `costs[i][j]` is the cost of predicting `classes_[i]` when the truth is `classes_[j]`, and
    `predict` gives the class with the least expected cost. After fitting, `n_leaves_` is its size.
    """

    def __init__(
        self,
        *,
        costs: Any = None,
        n_estimators: int = 100,
        prune: str = "auto",
        calibrate: str = "auto",
        max_leaves: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.costs = costs
        self.n_estimators = n_estimators
        self.prune = prune
        self.calibrate = calibrate
        self.max_leaves = max_leaves
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, **_CHECKS)
        check_classification_targets(y)
        self.classes_, outcomes = np.unique(y, return_inverse=True)
        classes = len(self.classes_)
        if not 2 <= classes <= MOST_CLASSES:
            raise ValueError(f"It takes 2 to {MOST_CLASSES} classes, not {classes} class(es).")
        if self.costs is not None:
            costs = np.asarray(self.costs, dtype=np.float64)
            if costs.shape != (classes, classes) or not np.isfinite(costs).all():
                raise ValueError(f"costs must be {classes} by {classes} finite numbers.")
        if self.prune not in _METHODS:
            raise ValueError(f"prune must be one of {_METHODS}, not {self.prune!r}.")
        dataset = dataset_of(X, _numbered(X.shape[1]), outcomes, _numbered(classes))
        rule = error_rule(dataset.classes, dataset.rarest_first)
        seed = int(check_random_state(self.random_state).randint(2**31))
        try:
            settings = ForestSettings(self.n_estimators, seed=seed)
            recipe = Recipe(
                settings,
                self.prune,
                calibrate=Calibrate(self.calibrate),
                max_leaves=self.max_leaves,
            )
            pruned = recipe.follow(dataset, rule, Runner())
        except InputError as error:
            raise ValueError(str(error)) from None
        self._forest, self._calibration = pruned.forest, pruned.calibration
        self.n_leaves_ = pruned.forest.leaves
        return self

    def predict_proba(self, X: Any) -> Floats:
        check_is_fitted(self)
        matrix = np.require(validate_data(self, X, reset=False, **_CHECKS), requirements="W")
        return calibrated(predict(self._forest, matrix, Runner()), self._calibration)

    def predict(self, X: Any) -> Any:
        chances = self.predict_proba(X)
        if self.costs is None:
            return self.classes_[chances.argmax(axis=1)]
        expected = chances @ np.asarray(self.costs, dtype=np.float64).T
        return self.classes_[expected.argmin(axis=1)]


def _numbered(count: int) -> list[str]:
    return list(map(str, range(count)))
