"""How a forest does on some rows at every step of its pruning.

Nothing is predicted twice. A row walks once down each tree that votes on it, noting at which step
each node on the way becomes its leaf. Its losses are then worked out only at the steps where its
prediction changes, and the changes are summed over rows. So memory grows with steps, not with rows.
"""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from csdesk.engine.arrays import Bools, Floats, Indices, Ints
from csdesk.engine.costs.rule import (
    UNDECIDED,
    CostRule,
    cheapest_action,
    most_probable_class,
    tie_margins,
)
from csdesk.engine.data.dataset import Cases
from csdesk.engine.forest.flat import LEAF, Forest, Splits, child_for
from csdesk.engine.kernels import inlined, kernel
from csdesk.engine.runner import Runner, row_blocks


class Loss(StrEnum):
    BRIER = "brier"
    ERROR = "error"
    COST = "cost"


@dataclass(frozen=True, eq=False)
class Losses:
    """Arrays have an entry for each step."""

    means: dict[Loss, Floats]
    standard_errors: dict[Loss, Floats]
    changed: Ints  # rows whose action differs from the one at the first step
    rows: int
    rows_without_voters: int
    undecided: int  # rows that count for the Brier score and the error, but whose costs are unknown


class Judged(NamedTuple):
    """Rows and a rule, as kernels take them. With constant costs, one case stands for all."""

    matrix: Floats
    outcomes: Ints
    weights: Floats
    costs: Floats
    margins: Floats
    class_priority: Ints
    action_priority: Ints


class _Trees(NamedTuple):
    starts: Indices
    splits: Splits
    probabilities: Floats
    leaf_from: Indices  # the step from which each node is a leaf, if it is still reached
    steps: int


def judged_rows(cases: Cases, rule: CostRule) -> Judged:
    costs = rule.table.evaluate(cases.numbers)
    return Judged(
        cases.matrix,
        cases.outcomes,
        cases.weights,
        np.ascontiguousarray(costs),
        tie_margins(costs),
        np.array(rule.class_priority),
        np.array(rule.action_priority),
    )


def trace_losses(
    forest: Forest,
    alphas: Floats,
    cases: Cases,
    voters: Bools | None,
    rule: CostRule,
    runner: Runner,
) -> Losses:
    """At each of the ascending alphas. `voters`, rows by trees, limits each row to some trees."""
    steps, rows = len(alphas), judged_rows(cases, rule)
    leaf_from = np.searchsorted(alphas, forest.alphas).astype(np.int32)
    trees = _Trees(forest.tree_starts, forest.splits, forest.probabilities, leaf_from, steps)

    def changes_in(block: slice) -> Floats:
        shape = block.stop - block.start, forest.trees
        votes = np.ones(shape, dtype=np.bool_) if voters is None else voters[block]
        return _loss_changes(trees, rows, block.start, votes)

    blocks = runner.map("Trying each size", changes_in, row_blocks(len(cases.rows)))
    totals = np.cumsum(sum(blocks, np.zeros((steps, 4, 3))), axis=0)

    judged = np.ones(len(cases.rows), np.bool_) if voters is None else np.any(voters, axis=1)
    decided = judged & np.isfinite(rows.margins)
    means, errors = {}, {}
    for position, loss in enumerate(Loss):
        weights = cases.weights[decided if loss is Loss.COST else judged]
        weight, (plain, by_square, squared) = weights.sum() or np.nan, totals[:, position].T
        means[loss] = mean = plain / weight
        spread = squared - 2 * mean * by_square + mean**2 * (weights**2).sum()
        errors[loss] = np.sqrt(spread.clip(0)) / weight
    changed, counted = totals[:, 3, 0].round().astype(np.int64), int(judged.sum())
    return Losses(
        means, errors, changed, counted, len(judged) - counted, counted - int(decided.sum())
    )


@inlined
def row_losses(
    rows: Judged, row: int, prediction: Floats, expected: Floats
) -> tuple[tuple[float, float, float], int]:
    """The losses of one prediction, in the order of `Loss`, and its action."""
    truth, case = rows.outcomes[row], row if len(rows.costs) > 1 else 0
    brier, cost, action = 0.0, 0.0, UNDECIDED
    for outcome in range(len(prediction)):
        brier += (prediction[outcome] - (outcome == truth)) ** 2
    error = 1.0 if most_probable_class(prediction, rows.class_priority) != truth else 0.0
    if not np.isnan(rows.margins[case]):
        costs, margin = rows.costs[case], rows.margins[case]
        action = cheapest_action(prediction, costs, margin, rows.action_priority, expected)
        cost = costs[action, truth]
    return (brier, error, cost), action


@kernel
def _loss_changes(trees: _Trees, rows: Judged, first_row: int, voters: Bools) -> Floats:
    """How the totals change at each step.

    For each loss l with weight w they are w l, w^2 l and (w l)^2, which give its mean and its
    standard error. After the losses comes the number of changed decisions.
    """
    classes = trees.probabilities.shape[1]
    changes = np.zeros((trees.steps, 4, 3))
    shifts = np.zeros((trees.steps + 1, classes))  # the last is for splits that outlast the path
    has_shift = np.zeros(trees.steps + 1, dtype=np.bool_)
    votes, prediction = np.empty(classes), np.empty(classes)
    expected = np.empty(len(rows.action_priority))

    for row in range(first_row, first_row + len(voters)):
        voting = _note_shifts(trees, rows.matrix[row], voters[row - first_row], shifts, has_shift)
        weight, before, first_action, differed = rows.weights[row], (0.0, 0.0, 0.0), UNDECIDED, 0
        votes[:] = 0.0
        for step in range(trees.steps):
            if not has_shift[step]:
                continue
            has_shift[step] = False
            for outcome in range(classes):
                votes[outcome] += shifts[step, outcome]
                shifts[step, outcome] = 0.0
                prediction[outcome] = votes[outcome] / voting
            now, action = row_losses(rows, row, prediction, expected)
            for loss in range(3):
                change = weight * (now[loss] - before[loss])
                changes[step, loss, 0] += change
                changes[step, loss, 1] += weight * change
                changes[step, loss, 2] += weight * change * (now[loss] + before[loss])
            first_action = action if step == 0 else first_action
            differs = int(action != first_action)
            changes[step, 3, 0] += differs - differed
            before, differed = now, differs
    return changes


@inlined
def _note_shifts(
    trees: _Trees, values: Floats, voters: Bools, shifts: Floats, has_shift: Bools
) -> int:
    """Add up how one row's summed votes shift at each step, and count the trees that vote."""
    splits, probabilities, leaf_from = trees.splits, trees.probabilities, trees.leaf_from
    voting = 0
    for tree in range(len(voters)):
        if not voters[tree]:
            continue
        voting += 1
        node = int(trees.starts[tree])
        while splits.feature[node] != LEAF:
            child = child_for(splits, node, values[splits.feature[node]])
            step = leaf_from[node]
            has_shift[step] = True
            for outcome in range(shifts.shape[1]):
                shifts[step, outcome] += (
                    probabilities[node, outcome] - probabilities[child, outcome]
                )
            node = child
        has_shift[0] = True
        for outcome in range(shifts.shape[1]):
            shifts[0, outcome] += probabilities[node, outcome]
    return voting
