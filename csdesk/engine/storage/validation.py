"""Checking what came from a file.

Each check raises ValueError with the reason. Kernels do not check bounds, so these checks must run
before any kernel does.
"""

from collections.abc import Sequence

import numpy as np

from csdesk.engine.base.arrays import Indices
from csdesk.engine.costs.checks.validity import check_cells
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.encoding import Feature
from csdesk.engine.data.recipe.expressions import Steps
from csdesk.engine.data.recipe.lowering import Lowering
from csdesk.engine.data.tables.labels import EXACT, LOOSE, find_label
from csdesk.engine.data.tables.options import ColumnType, DateOrder
from csdesk.engine.data.tables.table import ColumnSpec
from csdesk.engine.evaluation.card import ModelCard
from csdesk.engine.evaluation.policies import PolicyKind
from csdesk.engine.evaluation.summary import Spending
from csdesk.engine.forest.flat import NUMERIC, Forest
from csdesk.engine.model.calibration import Calibration, Sigmoid
from csdesk.engine.model.model import Model, Predictor
from csdesk.engine.model.policy import Policy

_NOTATIONS = {
    ColumnType.NUMBER: (".", ","),
    ColumnType.DATE: tuple(DateOrder),
    ColumnType.CATEGORY: ("", EXACT, LOOSE),
}


def check_predictor(predictor: Predictor) -> None:
    """Check a predictor's columns, its calibration and its profiles of the training rows."""
    check_specs([feature.spec for feature in predictor.features])
    classes = len(predictor.classes)
    profiles = predictor.profiles
    _check_calibration(predictor.calibration, classes)
    have_right_shape = all(
        np.shape(profile.shares) == (classes, len(profile.marks) + 2) for profile in profiles
    )
    is_whole = len(profiles) == len(predictor.features) and predictor.training_rows > 0
    require(have_right_shape and is_whole, "its summary of the training rows is impossible")


def check_recipe(model: Model) -> None:
    """Check that the recipe makes each column that the model reads, and with the right type."""
    recipe = model.predictor.recipe
    check_specs(
        [*recipe.specs, *recipe.log_specs, *(source.spec for source in model.costs.sources)]
    )
    inputs = {source.name: source.operand("value") for source in recipe.sources}
    made = recipe.lower([step.name for step in recipe.steps], inputs, Lowering(Steps()))
    fit = all(made[spec.name].type is spec.type for spec in model.used if recipe.step(spec.name))
    require(fit, "its added columns do not fit its forest")


def _check_policies(spending: Spending, costs: CostTable) -> None:
    kinds = [result.kind for result in spending.policies]
    needed = {PolicyKind.UNLIMITED: spending.unlimited, PolicyKind.BY_COSTS: spending.by_costs}
    shapes = {
        np.shape(cells) for result in spending.policies for cells in (result.shares, result.costs)
    }
    require(
        kinds[:2] == [PolicyKind.PROPOSED, PolicyKind.BASELINE]
        and all(kinds.count(kind) == bool(is_needed) for kind, is_needed in needed.items())
        and bool(spending.proposed.shares)
        and shapes <= {(0,), np.shape(costs.cells)},
        "its ways to decide do not fit its cost table",
    )


def check_card(card: ModelCard, costs: CostTable) -> None:
    """Check that a card's figures are possible and fit the cost table."""
    if spending := card.evaluation.spending:
        shapes = np.shape(spending.counts), np.shape(spending.totals), np.shape(costs.cells)
        require(len(set(shapes)) == 1, "its test figures do not fit its cost table")
        require(
            spending.is_against_today or spending.baseline in costs.actions,
            "its baseline is unknown",
        )
        _check_policies(spending, costs)
    if applied := card.applied:
        actions = {*applied.reach, *(band.action for band in applied.bands)}
        fits = len(applied.spread) == len(costs.actions) and np.ndim(applied.spread) == 2
        is_whole = bool(applied.bands) and applied.top > 0 and np.size(applied.spread) > 0
        require(fits and is_whole and actions <= {*costs.actions}, "its rule is impossible")
    shapes_allowed = (0,), np.shape(costs.cells)
    require(np.shape(card.typical_costs) in shapes_allowed, "its typical costs are impossible")
    require(
        all(len(fit.real_by_band) == len(fit.estimated_by_band) > 0 for fit in card.amounts),
        "its amounts are impossible",
    )
    have_all_actions = all(
        {*group.ratios} <= {*group.actions} == {*costs.actions}
        for grouping in card.groupings
        for group in grouping.groups
    )
    have_groups = all(grouping.groups or grouping.withheld for grouping in card.groupings)
    require(have_all_actions and have_groups, "its groups do not fit its cost table")
    curves = filter(None, (*card.pruning, card.reliability))
    are_paired = all(len(curve.across) == len(curve.up) for curve in curves)
    are_sizes = all(x > 0 for curve in card.pruning for x in curve.across)
    require(are_paired and are_sizes and card.unpruned_leaves > 0, "its curves are impossible")


def check_specs(specs: Sequence[ColumnSpec]) -> None:
    """Check that each column has a known notation and separator, and a possible last year."""
    are_known = all(spec.notation in _NOTATIONS[spec.type] for spec in specs)
    are_marks = all(spec.separator in ("", *",.' /-") for spec in specs)
    are_years = all(1900 < spec.last_year < 9999 for spec in specs)
    require(are_known and are_marks and are_years, "a column has an unknown notation")


def check_forest(forest: Forest, features: Sequence[Feature]) -> None:
    """Check that every walk down a tree ends at a leaf, and reads only what exists."""
    _check_trees(forest)
    _check_splits(forest, features)


def check_ranking(forest: Forest) -> None:
    """Check that no split outlasts its parent, which cutting relies on."""
    inner = np.flatnonzero(~forest.is_leaf)
    alphas = forest.alphas
    below = np.maximum(alphas[inner + 1], alphas[forest.splits.right[inner]])
    is_sound = (below <= alphas[inner]).all() and (np.sign(alphas) == ~forest.is_leaf).all()
    require(is_sound and np.isfinite(alphas).all(), "its branches are ranked impossibly")


def check_policy(policy: Policy, outcomes: tuple[str, ...]) -> None:
    """Check that a policy's cost table, tie rules, base rates and limits fit the outcomes."""
    check_specs(policy.columns)
    require(policy.rule.table.outcomes == outcomes, "its classes do not fit its cost table")
    classes = len(outcomes)
    rule = policy.rule
    actions = list(range(len(policy.rule.table.actions)))
    require(
        sorted(rule.action_priority) == actions
        and sorted(rule.class_priority) == list(range(classes))
        and len(rule.right_actions) == classes
        and set(rule.right_actions) <= set(actions),
        "its tie rules do not fit its cost table",
    )
    stored = [spec.name for spec in policy.columns]
    read = rule.table.columns + (rule.table.spend_columns if policy.has_budget else [])
    are_known = all(find_label(name, stored) for name in read)
    require(
        [estimator.amount for estimator in rule.amounts] == rule.table.amounts,
        "it lacks an estimate",
    )
    require(not check_cells(rule.table, None), "a cost formula is impossible")
    require(are_known, "a cost formula reads an unknown column")
    if population := policy.population:
        sample, real = np.array(population.sample), np.array(population.real)
        fits = len(sample) == len(real) == classes and (sample >= 0).all()
        fits = fits and (np.sign(sample) == np.sign(real)).all() and real.any()
        require(fits, "its base rates are impossible")
    require(
        all(len(deciles) == 9 for deciles in policy.deciles.values()), "its deciles are impossible"
    )
    _check_limits(policy)


def check_turns(model: Model) -> None:
    """Check the terms by which cases that tie at a limit take their turn."""
    for term in model.policy.turn_terms:
        is_sound = term.factor > 0 and 0 < term.factor * (term.most - term.least) < 1e9
        is_known = 0 <= term.feature < len(model.predictor.features)
        require(is_sound and is_known, "its ties cannot be settled")


def _check_limits(policy: Policy) -> None:
    rule = policy.rule
    threshold = policy.threshold
    fit = all(limit.resolved_for(rule) == limit for limit in policy.limits)
    require(fit and (policy.batch is None or policy.batch > 0), "its limits do not fit its costs")
    are_prices = all(0 <= cutoff < 1e200 for cutoff in policy.cutoffs)
    require(
        are_prices and len(policy.cutoffs) in (0, len(policy.limits)), "its cut-offs are impossible"
    )
    require(
        not threshold or threshold.resolved_for(rule) == threshold, "its threshold is impossible"
    )


def _check_trees(forest: Forest) -> None:
    splits = forest.splits
    starts = forest.tree_starts
    nodes = len(forest.alphas)
    by_node = *splits[:5], forest.class_weights
    require(all(len(array) == nodes for array in by_node), "its node arrays differ in length")
    require(len(starts) > 1 and _divides(starts, nodes), "its trees do not cover its nodes")
    # Children that come later in the same tree mean that every walk ends at a leaf.
    inner = np.flatnonzero(~forest.is_leaf)
    right = splits.right[inner]
    tree_ends = np.repeat(starts[1:], np.diff(starts))[inner]
    require(((right > inner + 1) & (right < tree_ends)).all(), "a branch leads out of its tree")
    parents = np.bincount(np.concatenate([starts[:-1], inner + 1, right]), minlength=nodes)
    require((parents == 1).all(), "its nodes do not make trees")
    require(0 <= forest.smoothing < np.inf, "its smoothing is impossible")
    if forest.scores is not None:
        is_sound = len(forest.scores) == nodes and (np.abs(forest.scores) < 1e100).all()
        require(is_sound, "its leaves have impossible scores")
    weights = forest.class_weights
    are_weights = np.isfinite(weights).all() and (weights >= 0).all() and weights.any(axis=1).all()
    require(are_weights, "a node has impossible class weights")


def _divides(starts: Indices, length: int) -> bool:
    """Return whether the starts cut this length into parts, none of them empty."""
    is_whole = len(starts) > 0 and starts[0] == 0 and starts[-1] == length
    return bool(is_whole and (starts[1:] > starts[:-1]).all())


def _check_splits(forest: Forest, known: Sequence[Feature]) -> None:
    splits = forest.splits
    inner = ~forest.is_leaf
    features = splits.feature[inner]
    sets = splits.category_set[inner]
    starts = splits.set_starts
    require(((features >= 0) & (features < len(known))).all(), "a split reads an unknown column")
    has_levels = np.array([bool(feature.levels) for feature in known])
    is_category = np.array([feature.spec.type is ColumnType.CATEGORY for feature in known])
    suit = (has_levels <= is_category).all() and ((sets != NUMERIC) == has_levels[features]).all()
    require(suit, "a split does not suit its column's type")
    are_known = ((sets >= NUMERIC) & (sets < len(starts) - 1)).all()
    require(are_known and _divides(starts, len(splits.set_bits)), "its category sets are unsound")


def _check_calibration(calibration: Calibration, classes: int) -> None:
    fault = "its calibration is impossible"
    if isinstance(calibration, Sigmoid):
        sizes = np.abs([calibration.slope, calibration.floor, *calibration.offsets])
        is_sound = len(sizes) == classes + 2 and (sizes < 1e100).all() and calibration.floor > 0
        require(is_sound, fault)
    elif calibration:
        lines = list(zip(calibration.inputs, calibration.outputs, strict=True))
        require(len(lines) == (1 if classes == 2 else classes), fault)
        for inputs, outputs in lines:
            rises = (np.diff(inputs) > 0).all() and np.isfinite(inputs).all()
            are_chances = all(0 <= chance <= 1 for chance in outputs)
            require(len(inputs) == len(outputs) > 0 and rises and are_chances, fault)


def require(condition: bool | np.bool_, fault: str) -> None:
    """Raise ValueError, with the fault as its message, unless the condition holds."""
    if not condition:
        raise ValueError(f"{fault}.")
