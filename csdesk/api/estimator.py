"""The recommended model as a scikit-learn classifier."""

import sys
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from csdesk.api.datasets import check_max_leaves, dataset_of
from csdesk.engine.base.arrays import Floats
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import listing
from csdesk.engine.costs.review import CostReview
from csdesk.engine.costs.rule import error_rule, make_rule
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.target import MOST_CLASSES, find_class
from csdesk.engine.forest.flat import Forest
from csdesk.engine.forest.settings import ForestSettings
from csdesk.engine.model import calibration
from csdesk.engine.model.calibration import Calibrate
from csdesk.engine.model.model import Model
from csdesk.engine.model.policy import Policy
from csdesk.engine.pipeline.stages import review, train_on
from csdesk.engine.selection.fitting import make_predictor
from csdesk.engine.selection.options import Options
from csdesk.engine.storage import schema
from csdesk.engine.storage.archive import unpack_document
from csdesk.engine.storage.model_file import pack_model, unpack_model

_CHECKS = {"dtype": np.float64, "order": "C", "ensure_all_finite": "allow-nan"}
_METHODS = ("auto", "none", "independent", "global", "compact")

# Estimators that version 0.1 pickled look for their calibration under this name.
sys.modules["csdesk.engine.decisions.calibration"] = calibration


class PrunedForestClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A forest that is grown, pruned and calibrated as by `csdesk train`.

    `costs[i][j]` is the cost of predicting `classes_[i]` when the truth is `classes_[j]`, and
    `predict` gives the class with the least expected cost. After fitting, `n_leaves_` is its size,
    and `seed_` is the `--seed` with which `csdesk train` grows the same forest.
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
        """Grow, prune and calibrate a forest on the numbers in `X`, which may include NaN."""
        X, y = validate_data(self, X, y, **_CHECKS)
        check_classification_targets(y)
        self.classes_, outcomes = np.unique(y, return_inverse=True)
        classes = len(self.classes_)
        if not 2 <= classes <= MOST_CLASSES:
            raise ValueError(f"It takes 2 to {MOST_CLASSES} classes, not {classes} class(es).")
        costs = self._cost_matrix()  # bad costs fail before any tree is grown
        if self.prune not in _METHODS:
            raise ValueError(f"prune must be one of {_METHODS}, not {self.prune!r}.")
        dataset = dataset_of(X, _numbered(X.shape[1]), outcomes, _numbered(classes))
        self.seed_ = int(check_random_state(self.random_state).randint(2**31))
        if not np.issubdtype(type(self.n_estimators), np.integer):
            raise ValueError(f"n_estimators must be a whole number, not {self.n_estimators!r}.")
        try:
            check_max_leaves(self.max_leaves)
            growing = ForestSettings(self.n_estimators, seed=self.seed_)
            options = Options(growing, calibrate=Calibrate(self.calibrate))
            options = options.with_method(self.prune, self.max_leaves)
            # The costs choose only the size, so they can be set again after fitting.
            cells = tuple(tuple(map(repr, row)) for row in costs.tolist())
            table = CostTable(dataset.classes, dataset.classes, cells)
            unchecked = CostReview((), make_rule(table, costs[None], dataset.rarest_first))
            run = train_on(dataset, options, Runner(), ready={review: unchecked})
            run.selection.require_budget()
        except InputError as error:
            raise ValueError(str(error)) from None
        self._model = run.model
        self.n_leaves_ = run.model.predictor.forest.leaves
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Return each row's probabilities, with a column for each of `classes_`."""
        check_is_fitted(self)
        matrix = np.require(validate_data(self, X, reset=False, **_CHECKS), requirements="W")
        return self._model.predictor.predict(matrix, Runner())

    def predict(self, X: Any) -> Any:
        """Return for each row the class with the least expected cost under the current `costs`."""
        chances = self.predict_proba(X)
        costs = self._cost_matrix()
        actions, _ = self._model.policy.rule.choose(chances, costs[None])
        return self.classes_[actions]

    def __getstate__(self) -> dict[str, Any]:
        """Return the state with the model in its stored format, which every later release reads."""
        state = dict(super().__getstate__())
        if model := state.pop("_model", None):
            state["_members"] = {name: bytes(data) for name, data in pack_model(model).items()}
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if members := state.pop("_members", None):
            document = unpack_document("model", schema.Model, members, "the estimator")
            state["_model"] = unpack_model(document, members)
        elif "_forest" in state:
            state["_model"] = _model_from_first_release(
                state.pop("_forest"), state.pop("_calibration"), state
            )
        super().__setstate__(state)

    def _cost_matrix(self) -> Floats:
        """Return `costs` as predictions by true classes. By default, every error costs 1."""
        classes = len(self.classes_)
        given = self.costs
        if isinstance(given, pd.DataFrame):
            given = _by_labels(given, self.classes_)
        try:
            costs = 1 - np.eye(classes) if given is None else np.array(given, np.float64)
        except (TypeError, ValueError):
            costs = np.empty(0)
        if costs.shape != (classes, classes) or not np.isfinite(costs).all():
            raise ValueError(f"costs must be {classes} by {classes} finite numbers.")
        return costs


def _by_labels(costs: pd.DataFrame, classes: Any) -> pd.DataFrame:
    """Return the costs with their rows and columns in the order of the classes.

    An axis that pandas numbered by itself is read by position, unless its numbers are the classes.
    """
    names = tuple(map(str, classes))

    def order(labels: pd.Index) -> list[int]:
        found = [find_class(str(label), names) for label in labels]
        if sorted(map(str, found)) == sorted(names):
            return list(map(found.index, names))
        if isinstance(labels, pd.RangeIndex):
            return list(range(len(labels)))
        raise ValueError(
            f"costs is labelled {listing(map(str, labels))}, but the classes are {listing(names)}."
        )

    return costs.iloc[order(costs.index), order(costs.columns)]


def _model_from_first_release(
    forest: Forest, fitted: calibration.Calibration, state: dict[str, Any]
) -> Model:
    """Rebuild the model of an estimator that version 0.1 pickled."""
    classes = len(state["classes_"])
    columns = state["n_features_in_"]
    blank = np.full((classes, columns), np.nan)
    dataset = dataset_of(blank, _numbered(columns), np.arange(classes), _numbered(classes))
    return Model(make_predictor(dataset, forest, fitted), Policy(error_rule(dataset)))


def _numbered(count: int) -> list[str]:
    """Return the names "0", "1" and so on."""
    return list(map(str, range(count)))
