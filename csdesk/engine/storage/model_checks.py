"""Checking a model that came from a file. Kernels do not check bounds, so this comes first."""

from collections.abc import Sequence

import numpy as np

from csdesk.engine.data.encoding import Feature
from csdesk.engine.data.tables.labels import EXACT, find_label
from csdesk.engine.data.tables.options import ColumnType, DateOrder
from csdesk.engine.data.tables.table import ColumnSpec
from csdesk.engine.forest.flat import NUMERIC, Forest
from csdesk.engine.model.calibration import Calibration, Sigmoid
from csdesk.engine.model.model import Model

_NOTATIONS = {
    ColumnType.NUMBER: (".", ","),
    ColumnType.DATE: tuple(DateOrder),
    ColumnType.CATEGORY: ("", EXACT),
}


def check_model(model: Model) -> None:
    """Raise ValueError, with the reason, if the parts do not fit together."""
    check_specs(model.columns)
    _check_rule(model)
    _check_conditions(model)
    check_forest(model.forest, model.features)
    _check_calibration(model.calibration, len(model.classes))


def check_specs(specs: Sequence[ColumnSpec]) -> None:
    require(
        all(each.notation in _NOTATIONS[each.type] for each in specs),
        "a column has an unknown notation",
    )


def check_forest(forest: Forest, features: Sequence[Feature]) -> None:
    _check_trees(forest)
    _check_splits(forest, features)


def _check_rule(model: Model) -> None:
    rule = model.rule
    actions, classes = list(range(len(rule.table.actions))), list(range(len(model.classes)))
    require(
        sorted(rule.action_priority) == actions
        and sorted(rule.class_priority) == classes
        and len(rule.right_actions) == len(classes)
        and set(rule.right_actions) <= set(actions),
        "its tie rules do not fit its cost table",
    )
    stored = [spec.name for spec in model.cost_columns]
    require(
        all(find_label(name, stored) for name in rule.table.columns),
        "a cost formula reads an unknown column",
    )
    if spending := model.evaluation.spending:
        require(
            np.shape(spending.counts) == np.shape(spending.totals) == (len(actions), len(classes)),
            "its test figures do not fit its cost table",
        )


def _check_conditions(model: Model) -> None:
    if dossier := model.dossier:
        are_paired = all(
            len(each.across) == len(each.up) for each in (*dossier.pruning, dossier.reliability)
        )
        require(
            are_paired and all(x > 0 for each in dossier.pruning for x in each.across),
            "its curves are impossible",
        )
    if population := model.population:
        sample, real = np.array(population.sample), np.array(population.real)
        fits = len(sample) == len(real) == len(model.classes) and (sample >= 0).all()
        require(
            fits and (np.sign(sample) == np.sign(real)).all() and real.any(),
            "its base rates are impossible",
        )
    if model.limit:
        require(
            model.limit.spelled_as(model.rule) == model.limit, "its limit does not fit its costs"
        )
    require(
        model.training_rows > 0
        and all(len(each.shares) == len(each.marks) + 2 for each in model.profiles),
        "its summary of the training rows is impossible",
    )


def _check_trees(forest: Forest) -> None:
    splits, starts, nodes = forest.splits, forest.tree_starts, len(forest.alphas)
    by_node = splits.feature, splits.right, splits.threshold, splits.missing_left
    require(
        all(len(array) == nodes for array in (*by_node, splits.category_set, forest.class_weights)),
        "its node arrays differ in length",
    )
    require(
        len(starts) > 1
        and starts[0] == 0
        and starts[-1] == nodes
        and (starts[1:] > starts[:-1]).all(),
        "its trees do not cover its nodes",
    )
    # Children that come later in the same tree mean that every walk ends at a leaf.
    inner = np.flatnonzero(~forest.is_leaf)
    right, tree_ends = splits.right[inner], np.repeat(starts[1:], np.diff(starts))[inner]
    require(((right > inner + 1) & (right < tree_ends)).all(), "a branch leads out of its tree")
    parents = np.bincount(np.concatenate([starts[:-1], inner + 1, right]), minlength=nodes)
    require((parents == 1).all(), "its nodes do not make trees")
    require(0 <= forest.smoothing < np.inf, "its smoothing is impossible")
    if forest.scores is not None:
        is_sound = len(forest.scores) == nodes and (np.abs(forest.scores) < 1e100).all()
        require(is_sound, "its leaves have impossible scores")
    weights = forest.class_weights
    require(
        np.isfinite(weights).all() and (weights >= 0).all() and weights.any(axis=1).all(),
        "a node has impossible class weights",
    )


def _check_splits(forest: Forest, known: Sequence[Feature]) -> None:
    splits, inner = forest.splits, ~forest.is_leaf
    features, sets, starts = splits.feature[inner], splits.category_set[inner], splits.set_starts
    require(
        ((features >= 0) & (features < len(known))).all(),
        "a split reads an unknown column",
    )
    has_levels = np.array([bool(feature.levels) for feature in known])
    is_category = np.array([each.spec.type is ColumnType.CATEGORY for each in known])
    require(
        (has_levels <= is_category).all() and ((sets != NUMERIC) == has_levels[features]).all(),
        "a split does not suit its column's type",
    )
    require(
        len(starts) > 0
        and starts[0] == 0
        and starts[-1] == len(splits.set_bits)
        and (starts[1:] > starts[:-1]).all()
        and ((sets >= NUMERIC) & (sets < len(starts) - 1)).all(),
        "its category sets are out of range",
    )


def _check_calibration(calibration: Calibration, classes: int) -> None:
    fault = "its calibration is impossible"
    if isinstance(calibration, Sigmoid):
        sizes = np.abs([calibration.slope, calibration.floor, *calibration.offsets])
        require(
            len(sizes) == classes + 2 and (sizes < 1e100).all() and calibration.floor > 0, fault
        )
    elif calibration:
        lines = list(zip(calibration.inputs, calibration.outputs, strict=True))
        require(len(lines) == (1 if classes == 2 else classes), fault)
        for inputs, outputs in lines:
            rises = (np.diff(inputs) > 0).all() and np.isfinite(inputs).all()
            are_chances = all(0 <= chance <= 1 for chance in outputs)
            require(len(inputs) == len(outputs) > 0 and rises and are_chances, fault)


def require(condition: bool | np.bool_, fault: str) -> None:
    if not condition:
        raise ValueError(f"{fault}.")
