"""How far each of a case's values raised or lowered its chances.

Every split on a case's paths is credited with the change that it makes to the forest's scores.
"""

from dataclasses import dataclass

import numpy as np

from csdesk.engine.base.arrays import Floats, Indices, Ints
from csdesk.engine.base.kernels import kernel, unsigned
from csdesk.engine.costs.amounts import with_estimates
from csdesk.engine.costs.rule import UNDECIDED
from csdesk.engine.data.recipe.formula import Values, Variable, key_of
from csdesk.engine.data.tables.labels import label_key
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Table
from csdesk.engine.forest.flat import Splits
from csdesk.engine.forest.routing import find_leaves
from csdesk.engine.model.model import Model
from csdesk.engine.model.policy import Decisions, Policy


@dataclass(frozen=True, eq=False)
class Contributions:
    """What each column did for each case. The sizes are only to be compared with each other."""

    columns: list[str]
    sizes: Floats  # cases by columns; above 0 for what is to be explained
    # What is explained, and against what: indices of outcomes if there are two, else of actions.
    towards: Ints
    away_from: Ints
    unlimited: Ints  # each case's action without the limits


def find_pushes(
    model: Model, table: Table, matrix: Floats, decisions: Decisions, rows: slice
) -> Contributions:
    """Find the pushes for some rows of a decided table, which is encoded as `matrix`.

    With two outcomes they say why a case is at risk if it is acted on, or would be but for a limit,
    and otherwise why it is not.
    """
    policy = model.policy
    forest = model.predictor.forest
    actions = decisions.actions[rows]
    chances = decisions.probabilities[rows]
    values = values_of(model, table, decisions, rows)
    shares = forest.class_weights[forest.tree_starts[:-1]].sum(axis=0, keepdims=True)
    usual = policy.adjust(shares / shares.sum())
    unlimited = policy.case_costs(chances, values).actions

    if chances.shape[1] == 2:
        commoner = int(usual.argmax())
        passive = policy.rule.right_actions[commoner]
        is_passed_over = (actions == passive) & (unlimited == passive)
        towards = np.where(is_passed_over, commoner, 1 - commoner)
        away_from = 1 - towards
        stakes = np.eye(2)[towards]
    else:
        towards = unlimited
        of_usual_case = policy.case_costs(np.repeat(usual, len(actions), axis=0), values).actions
        next_best = _next_best(decisions.expected_costs[rows], towards)
        away_from = np.where(of_usual_case != towards, of_usual_case, next_best)
        stakes = _stakes(policy, values, towards, away_from)

    columns = list(dict.fromkeys(feature.column for feature in model.predictor.features))
    places = np.array(
        [columns.index(feature.column) for feature in model.predictor.features], np.int32
    )
    sizes = np.zeros((len(actions), len(columns)))
    scores, worth = _worth_of_scores(model, (chances + usual) / 2, stakes)
    _add_pushes(forest.splits, forest.tree_starts, scores, matrix[rows], worth, places, sizes)
    sizes[(actions == UNDECIDED)[:, None] | ~np.isfinite(sizes)] = 0
    return Contributions(columns, sizes, towards, away_from, unlimited)


def values_of(model: Model, table: Table, decisions: Decisions, rows: slice) -> Values:
    """Return a reader of the cost formulas' variables in these rows of a decided table."""
    estimates = {amount: values[rows] for amount, values in decisions.estimates.items()}
    return with_estimates(model.costs.reader(table, rows), estimates)


def weigh_stakes(model: Model, values: Values, cases: int) -> Floats:
    """Return how far each variable sets a case's stakes apart, as cases by variables.

    That is how much the stakes would change if the variable had its median of the training rows.
    """
    table = model.costs

    def stakes(reader: Values) -> Floats:
        return np.asarray(np.ptp(table.evaluate(reader), axis=1).max(axis=1))

    moves = np.zeros((cases, len(table.variables)))
    for column, variable in enumerate(table.variables):
        if deciles := deciles_of(model, variable):
            usual = _with_value(values, variable, deciles[len(deciles) // 2], cases)
            moves[:, column] = np.nan_to_num(np.abs(stakes(values) - stakes(usual)))
    return moves


def deciles_of(model: Model, variable: Variable) -> tuple[float, ...]:
    """Return a variable's deciles on the training rows.

    They are empty for labels, dates, and what the model keeps no record of.
    """
    if stored := model.policy.deciles.get(key_of(variable)):
        return stored
    predictor = model.predictor
    for feature, profile in zip(predictor.features, predictor.profiles, strict=True):
        is_number = feature.spec.type is ColumnType.NUMBER
        if is_number and variable == feature.spec.name:
            return profile.deciles
    return ()


def _next_best(expected: Floats, actions: Ints) -> Ints:
    """Return each case's cheapest action other than the one in `actions`."""
    is_taken = actions[:, None] == np.arange(expected.shape[1])
    return np.asarray(np.where(is_taken, np.inf, expected).argmin(axis=1))


def _stakes(policy: Policy, values: Values, actions: Ints, rivals: Ints) -> Floats:
    """Return how much cheaper each case's action is than its rival, as cases by outcomes."""
    cells = policy.rule.table.evaluate(values)
    cases = np.arange(len(actions)) if len(cells) > 1 else 0
    return np.asarray(cells[cases, rivals] - cells[cases, actions])


def _worth_of_scores(model: Model, chances: Floats, stakes: Floats) -> tuple[Floats, Floats]:
    """Return the nodes' scores, and for each case what a rise in each is worth at these chances."""
    forest = model.predictor.forest
    population = model.policy.population
    worth = stakes - np.einsum("nk,nk->n", stakes, chances)[:, None]
    if forest.scores is not None:
        return forest.scores, np.ascontiguousarray((chances * worth)[:, -forest.scores.shape[1] :])
    if population:
        factors = np.where(population.factors > 0, population.factors, 1)
        worth *= factors * (chances / factors).sum(axis=1, keepdims=True)
    return forest.probabilities, np.ascontiguousarray(worth / forest.trees)


def _with_value(values: Values, variable: Variable, value: float, cases: int) -> Values:
    """Return a reader like `values`, in which one variable has this value in all the cases."""

    def is_same(other: Variable) -> bool:
        return label_key(key_of(other)) == label_key(key_of(variable))

    return lambda other: np.full(cases, value) if is_same(other) else values(other)


@kernel
def _add_pushes(
    splits: Splits,
    tree_starts: Indices,
    scores: Floats,
    matrix: Floats,
    worth: Floats,
    places: Indices,
    sizes: Floats,
) -> None:
    """Add to `sizes` the worth of the change in scores at each split on each row's paths.

    `places` gives each feature's column in `sizes`.
    """
    everyone = np.ones(len(matrix), np.bool_)
    for tree in range(len(tree_starts) - 1):  # outermost, so that one tree stays in the cache
        leaves = find_leaves(splits, tree_starts[tree], matrix, everyone)
        for row in range(len(matrix)):
            node = unsigned(tree_starts[tree])
            leaf = leaves[row]
            while node != leaf:
                right = splits.right[node]
                child = unsigned(right if leaf >= right else np.int32(node) + 1)
                push = 0.0
                for score in range(scores.shape[1]):
                    push += worth[row, score] * (scores[child, score] - scores[node, score])
                sizes[row, unsigned(places[unsigned(splits.feature[node])])] += push
                node = child
