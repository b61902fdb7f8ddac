"""Pruning a forest that scikit-learn has already grown."""

from os import PathLike
from typing import Any, Literal

import numpy as np
import pandas as pd
from sklearn.exceptions import NotFittedError

from csdesk.api.datasets import check_max_leaves, dataset_of
from csdesk.api.model import Model, as_path
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import listing
from csdesk.engine.costs.exchange.files import read_cost_table
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.forest.flat import LEAF
from csdesk.engine.forest.grow import GrownForest, grow_forest
from csdesk.engine.forest.routing import find_leaves
from csdesk.engine.forest.sklearn_trees import convert_trees
from csdesk.engine.model.calibration import Calibrate
from csdesk.engine.pipeline.stages import train_on
from csdesk.engine.selection.options import Options
from csdesk.engine.storage.model_file import SavedModel

_OTHER_ROWS = "X and y must be the rows that the forest was fitted on, in that order."
_TREES_CHECKED = 10


class UnfittedError(InputError, NotFittedError):  # type: ignore[misc]
    """The forest has not been fitted. It can be caught as scikit-learn's error or as csdesk's."""


def prune_forest(
    forest: Any,
    X: Any,
    y: Any,
    *,
    costs: str | PathLike[str] | pd.DataFrame | None = None,
    prune: Literal["global", "independent", "none"] = "global",
    calibrate: Literal["sigmoid", "isotonic", "none"] = "sigmoid",
    max_leaves: int | None = None,
) -> Model:
    """Prune a fitted random forest, extra-trees or bagged-tree classifier on its out-of-bag rows.

    `X` and `y` are the rows that it was fitted on, in that order. `costs` is a cost file, or a
    DataFrame with a row for each action and a column for each class.
    """
    check_max_leaves(max_leaves)
    if prune not in ("global", "independent", "none") or calibrate not in list(Calibrate):
        raise InputError(f"There is no pruning {prune!r} with calibration {calibrate!r}.")
    _check_kind(forest)
    dataset = _fitted_rows(forest, X, y)
    grown = _adopt(forest, len(dataset.train.rows))

    _check_rows(grown, dataset)
    table = _read_costs(costs)
    options = Options(calibrate=Calibrate(calibrate)).with_method(prune, max_leaves)
    run = train_on(dataset, options, Runner(), table, {grow_forest: grown})
    run.selection.require_budget()
    return Model(SavedModel(run.model, run.card))


def _read_costs(costs: object) -> CostTable | None:
    """Return the cost table in a DataFrame or a file, or None if none is given."""
    if isinstance(costs, pd.DataFrame):
        actions = tuple(map(str, costs.index))
        outcomes = tuple(map(str, costs.columns))
        cells = tuple(tuple(map(str, row)) for row in costs.to_numpy().tolist())
        return CostTable(actions, outcomes, cells)
    if costs is None or (isinstance(costs, str) and not costs):
        return None
    return read_cost_table(as_path(costs, "costs, unless it is a DataFrame,"))


def _check_rows(grown: GrownForest, dataset: Dataset) -> None:
    """Raise `InputError` if the first trees cannot have been grown on these rows.

    Under any weights, a leaf holds just the classes of the sampled rows that reach it.
    """
    forest = grown.forest
    cases = dataset.train
    for tree in range(min(forest.trees, _TREES_CHECKED)):
        rows = grown.counts[:, tree] > 0
        leaves = find_leaves(forest.splits, forest.tree_starts[tree], cases.matrix, rows)[rows]
        reached = np.zeros(forest.class_weights.shape, np.bool_)
        reached[leaves, cases.outcomes[rows]] = True
        nodes = forest.nodes_of(tree)
        is_unexplained = (forest.class_weights > 0) & ~reached
        if is_unexplained[nodes][forest.is_leaf[nodes]].any():
            raise InputError(_OTHER_ROWS)


def _check_kind(fitted: Any) -> None:
    """Raise `InputError` unless this is a fitted forest of a kind that can be pruned."""
    trees = getattr(fitted, "estimators_", [])
    if hasattr(fitted, "fit") and not hasattr(fitted, "n_features_in_"):
        raise UnfittedError("The forest has not been fitted.")
    if not (
        hasattr(fitted, "estimators_samples_")
        and hasattr(fitted, "classes_")
        and all(hasattr(tree, "tree_") for tree in trees)
    ):
        raise InputError(
            "Only a random forest, extra-trees or bagged-tree classifier can be pruned."
        )
    if any(tree.max_leaf_nodes or tree.n_outputs_ > 1 for tree in trees):
        raise InputError("A forest with max_leaf_nodes or several outputs cannot be pruned.")


def _fitted_rows(fitted: Any, X: Any, y: Any) -> Dataset:
    """Check `X` and `y` against the forest's columns and classes, and return them as a dataset."""
    names = [f"x{index}" for index in range(fitted.n_features_in_)]
    if hasattr(fitted, "feature_names_in_"):
        names = list(fitted.feature_names_in_)
        if isinstance(X, pd.DataFrame) and list(X.columns) != names:
            raise InputError(f"X must have the forest's columns, in its order: {listing(names)}.")
    try:
        matrix = np.asarray(X, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError("X must be a dense table of numbers.") from None
    labels = np.ravel(y)
    if matrix.shape != (len(labels), len(names)) or not np.isin(labels, fitted.classes_).all():
        raise InputError(_OTHER_ROWS)
    outcomes = np.searchsorted(fitted.classes_, labels)
    return dataset_of(matrix, names, outcomes, list(map(str, fitted.classes_)))


def _adopt(fitted: Any, rows: int) -> GrownForest:
    """Convert a scikit-learn forest and its bootstrap samples to a grown forest."""
    samples = fitted.estimators_samples_
    if max(sample.max() for sample in samples) >= rows:
        raise InputError(_OTHER_ROWS)
    counts = np.array(
        [np.bincount(sample, minlength=rows).clip(0, 255) for sample in samples], np.uint8
    )
    if counts.all():
        raise InputError("Every tree saw every row. Fit the forest with bootstrap=True.")
    forest = convert_trees(fitted.estimators_, len(fitted.classes_))
    # A bagged tree numbers the features that it drew in its own way.
    for tree, features in enumerate(getattr(fitted, "estimators_features_", ())):
        node_features = forest.splits.feature[forest.nodes_of(tree)]
        is_split = node_features != LEAF
        node_features[is_split] = features[node_features[is_split]]
    return GrownForest(forest, counts.T)
