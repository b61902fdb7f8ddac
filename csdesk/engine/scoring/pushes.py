"""How far each of a case's values pushed it towards the action that it got.

Every split on a case's paths is credited with the change that it makes to the forest's scores, and
the case's own costs say what such a change is worth to its action against a rival. An amount in the
costs is credited with how far it moves the switch point from where a usual amount has it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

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
class Pushes:
    """They are roughly in the costs' unit, but are meant only to be compared with each other."""

    subjects: list[Variable]  # the columns, then the estimated amounts
    sizes: Floats  # cases by subjects; above 0 towards the case's action, and below to its rival
    rivals: Ints
    unlimited: Ints  # each case's action without the limits


def find_pushes(
    model: Model, table: Table, matrix: Floats, decisions: Decisions, rows: slice
) -> Pushes:
    """For some rows of a decided table, which is encoded as `matrix`."""
    policy, forest = model.policy, model.predictor.forest
    actions, chances = decisions.actions[rows], decisions.probabilities[rows]
    estimates = {amount: each[rows] for amount, each in decisions.estimates.items()}
    values = with_estimates(model.costs.reader(table, rows), estimates)

    shares = forest.class_weights[forest.tree_starts[:-1]].sum(axis=0, keepdims=True)
    usual = policy.adjust(shares / shares.sum())
    unlimited = policy.claims(chances, values).actions
    of_usual_case = policy.claims(np.repeat(usual, len(actions), axis=0), values).actions
    rivals = _next_best(decisions.expected_costs[rows], actions)
    for other in (of_usual_case, unlimited):
        rivals = np.where(other != actions, other, rivals)

    subjects: list[Variable] = [*model.subjects, *estimates]
    places = np.array([subjects.index(each.column) for each in model.predictor.features], np.int32)
    sizes = np.zeros((len(actions), len(subjects)))
    stakes = _stakes(policy, values, actions, rivals)
    scores, worth = _worth_of_scores(model, (chances + usual) / 2, stakes)
    _add_pushes(forest.splits, forest.tree_starts, scores, matrix[rows], worth, places, sizes)

    if not policy.threshold:  # which is the same for any amount
        lead = partial(_lead, policy, decisions.prices, chances, actions, rivals)
        for variable in policy.variables:
            if deciles := deciles_of(model, variable):
                moved = lead(values) - lead(
                    _with_value(
                        values, variable, sum(each / len(deciles) for each in deciles), len(actions)
                    )
                )
                sizes[:, subjects.index(variable)] += np.nan_to_num(moved.round(9)) * np.ptp(
                    stakes, axis=1
                )
    sizes[(actions == UNDECIDED)[:, None] | ~np.isfinite(sizes)] = 0
    return Pushes(subjects, sizes, rivals, unlimited)


def deciles_of(model: Model, variable: Variable) -> tuple[float, ...]:
    """On the training rows. None for labels, dates, and what the model keeps no record of."""
    if stored := model.policy.deciles.get(key_of(variable)):
        return stored
    own = model.predictor
    for feature, profile in zip(own.features, own.profiles, strict=True):
        is_number = feature.spec.type is ColumnType.NUMBER
        if is_number and variable == feature.spec.name:
            return profile.deciles
    return ()


def _next_best(expected: Floats, actions: Ints) -> Ints:
    is_taken = actions[:, None] == np.arange(expected.shape[1])
    return np.asarray(np.where(is_taken, np.inf, expected).argmin(axis=1))


def _stakes(policy: Policy, values: Values, actions: Ints, rivals: Ints) -> Floats:
    """Cases by outcomes: how much cheaper the action is than its rival."""
    cells = policy.rule.table.evaluate(values)
    cases = np.arange(len(actions)) if len(cells) > 1 else 0
    return np.asarray(cells[cases, rivals] - cells[cases, actions])


def _worth_of_scores(model: Model, chances: Floats, stakes: Floats) -> tuple[Floats, Floats]:
    """The nodes' scores, and for each case what a rise in each is worth at these chances."""
    forest, population = model.predictor.forest, model.policy.population
    worth = stakes - np.einsum("nk,nk->n", stakes, chances)[:, None]
    if forest.scores is not None:
        return forest.scores, np.ascontiguousarray((chances * worth)[:, -forest.scores.shape[1] :])
    if population:
        factors = np.where(population.factors > 0, population.factors, 1)
        worth *= factors * (chances / factors).sum(axis=1, keepdims=True)
    return forest.probabilities, np.ascontiguousarray(worth / forest.trees)


def _with_value(values: Values, variable: Variable, value: float, cases: int) -> Values:
    def is_same(other: Variable) -> bool:
        return label_key(key_of(other)) == label_key(key_of(variable))

    return lambda each: np.full(cases, value) if is_same(each) else values(each)


def _lead(
    policy: Policy,
    prices: Sequence[float],
    chances: Floats,
    actions: Ints,
    rivals: Ints,
    values: Values,
) -> Floats:
    """How far each case lies beyond the switch from its rival, in points of chance."""
    table, stakes, cases = (
        policy.rule.table,
        _stakes(policy, values, actions, rivals),
        np.arange(len(actions)),
    )
    lead = np.einsum("nk,nk->n", stakes, chances)
    spend = table.evaluate_spend(values) if policy.has_budget else np.empty((1, 0))
    for limit, price in zip(policy.limits, prices, strict=False):
        use = np.broadcast_to(limit.use(table, chances, spend), (len(cases), len(table.actions)))
        lead += price * (use[cases, rivals] - use[cases, actions])
    with np.errstate(all="ignore"):
        return np.asarray((lead / np.ptp(stakes, axis=1)).clip(-1, 1))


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
    everyone = np.ones(len(matrix), np.bool_)
    for tree in range(len(tree_starts) - 1):  # outermost, so that one tree stays in the cache
        leaves = find_leaves(splits, tree_starts[tree], matrix, everyone)
        for row in range(len(matrix)):
            node, leaf = unsigned(tree_starts[tree]), leaves[row]
            while node != leaf:
                right = splits.right[node]
                child, push = unsigned(right if leaf >= right else np.int32(node) + 1), 0.0
                for at in range(scores.shape[1]):
                    push += worth[row, at] * (scores[child, at] - scores[node, at])
                sizes[row, unsigned(places[unsigned(splits.feature[node])])] += push
                node = child
