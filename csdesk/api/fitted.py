"""Pruning a forest that scikit-learn has already grown."""

from os import PathLike
from typing import Any, Literal

import numpy as np
import pandas as pd
from sklearn.exceptions import NotFittedError

from csdesk.api.datasets import check_leaves, dataset_of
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
    """The error that scikit-learn's users expect, and the one that csdesk's do."""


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
    check_leaves(max_leaves)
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
    if isinstance(costs, pd.DataFrame):
        names = (tuple(map(str, each)) for each in (costs.index, costs.columns))
        cells = tuple(tuple(map(str, row)) for row in costs.to_numpy().tolist())
        return CostTable(next(names), next(names), cells)
    is_absent = costs is None or (isinstance(costs, str) and not costs)
    return (
        None if is_absent else read_cost_table(as_path(costs, "costs, unless it is a DataFrame,"))
    )


def _check_rows(grown: GrownForest, dataset: Dataset) -> None:
    """Under any weights, a leaf holds just the classes of the sampled rows that reach it."""
    forest, cases = grown.forest, dataset.train
    for tree in range(min(forest.trees, _TREES_CHECKED)):
        rows = grown.counts[:, tree] > 0
        leaves = find_leaves(forest.splits, forest.tree_starts[tree], cases.matrix, rows)[rows]
        reached = np.zeros(forest.class_weights.shape, np.bool_)
        reached[leaves, cases.outcomes[rows]] = True
        own = forest.nodes_of(tree)
        if ((forest.class_weights > 0) & ~reached)[own][forest.is_leaf[own]].any():
            raise InputError(_OTHER_ROWS)


def _check_kind(fitted: Any) -> None:
    trees = getattr(fitted, "estimators_", [])
    if hasattr(fitted, "fit") and not hasattr(fitted, "n_features_in_"):
        raise UnfittedError("The forest has not been fitted.")
    if not (
        hasattr(fitted, "estimators_samples_")
        and hasattr(fitted, "classes_")
        and all(hasattr(each, "tree_") for each in trees)
    ):
        raise InputError(
            "Only a random forest, extra-trees or bagged-tree classifier can be pruned."
        )
    if any(each.max_leaf_nodes or each.n_outputs_ > 1 for each in trees):
        raise InputError("A forest with max_leaf_nodes or several outputs cannot be pruned.")


def _fitted_rows(fitted: Any, X: Any, y: Any) -> Dataset:
    names = [f"x{at}" for at in range(fitted.n_features_in_)]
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
    samples = fitted.estimators_samples_
    if max(each.max() for each in samples) >= rows:
        raise InputError(_OTHER_ROWS)
    counts = np.array(
        [np.bincount(each, minlength=rows).clip(0, 255) for each in samples], np.uint8
    )
    if counts.all():
        raise InputError("Every tree saw every row. Fit the forest with bootstrap=True.")
    forest = convert_trees(fitted.estimators_, len(fitted.classes_))
    # A bagged tree numbers the features that it drew in its own way.
    for tree, features in enumerate(getattr(fitted, "estimators_features_", ())):
        own = forest.splits.feature[forest.nodes_of(tree)]
        own[own != LEAF] = features[own[own != LEAF]]
    return GrownForest(forest, counts.T)
