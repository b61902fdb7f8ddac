"""How a forest does on some rows at every step of its pruning.

Nothing is predicted twice. A row finds its leaf in each tree that votes on it, and notes at which
steps that leaf gives way to a node above. Its losses are then worked out only at the steps where
its prediction changes, and the changes are summed over rows. So memory grows with steps, not rows.
"""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats, Indices, Ints
from csdesk.engine.base.kernels import inlined, kernel, lean_kernel, lowest_bit, unsigned
from csdesk.engine.base.runner import Runner, row_blocks
from csdesk.engine.costs.rule import (
    UNDECIDED,
    CostRule,
    cheapest_action,
    most_probable_class,
    tie_margins,
)
from csdesk.engine.data.dataset import Cases
from csdesk.engine.forest.flat import LEAF, Forest, Splits
from csdesk.engine.forest.predict import votes_in
from csdesk.engine.forest.routing import find_leaves

NO_HEIR = -1


class Loss(StrEnum):
    """What a forest is judged by: the Brier score, the error rate or the cost of its decisions."""

    BRIER = "brier"
    ERROR = "error"
    COST = "cost"


@dataclass(frozen=True, eq=False)
class Losses:
    """How a forest does on some rows as it is pruned. Arrays have an entry for each step."""

    means: dict[Loss, Floats]
    standard_errors: dict[Loss, Floats]
    changed: Ints  # rows whose action differs from the one at the first step
    rows: int
    rows_without_voters: int
    undecided: int  # rows that count for the Brier score and the error, but whose costs are unknown


class PricedRows(NamedTuple):
    """Rows and a rule, as kernels take them. With constant costs, one case stands for all."""

    matrix: Floats
    outcomes: Ints
    weights: Floats
    costs: Floats  # cases by actions by outcomes: the costs to decide by
    realised: Floats  # rows by actions, or for constant costs outcomes by actions
    margins: Floats  # by case: how close two expected costs must be to tie; NaN if undecided
    class_priority: Ints
    action_priority: Ints


class _Trees(NamedTuple):
    """What each node predicts, and which node replaces it when it is cut; see `find_heirs`."""

    probabilities: Floats
    heirs: Indices


class _Workspace(NamedTuple):
    """The arrays in which one row at a time is worked out."""

    climbing: Indices  # the node that the row has reached in each tree that votes on it
    shifts: Floats  # steps by classes: how one row's summed votes shift
    has_shift: Ints  # a bit for each step
    votes: Floats
    prediction: Floats
    expected: Floats


def judged_rows(cases: Cases, rule: CostRule) -> PricedRows:
    """Price the cases by the rule, and pack them for the kernels."""
    costs = rule.price(cases)
    realised = costs[0].T
    margins = tie_margins(costs)
    if len(costs) > 1:
        realised = rule.realised(cases).T
        margins[np.isnan(realised).any(axis=1)] = np.nan
    return PricedRows(
        cases.matrix,
        cases.outcomes,
        cases.weights,
        np.ascontiguousarray(costs),
        np.ascontiguousarray(realised),
        margins,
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
    """Return the losses on the cases of the forest as cut at each of the ascending alphas.

    `voters`, rows by trees, limits each row to some trees. With None, all trees vote.
    """
    steps = len(alphas)
    rows = judged_rows(cases, rule)
    heirs = find_heirs(forest.splits.right, forest.alphas, alphas)
    trees = _Trees(forest.probabilities, heirs)
    classes = len(rule.class_priority)

    def changes_in(block: slice) -> Floats:
        votes = votes_in(block, voters, forest.trees)
        changes = np.zeros((steps, 4, 3))
        space = _Workspace(
            np.empty(forest.trees, dtype=np.int32),
            np.zeros((steps, classes)),
            np.zeros(steps // 64 + 1, dtype=np.int64),
            np.empty(classes),
            np.empty(classes),
            np.empty(len(rule.action_priority)),
        )
        leaves = _all_leaves(forest.splits, forest.tree_starts, cases.matrix[block], votes)
        _add_changes(trees, rows, block.start, leaves, votes, space, changes)
        return changes

    blocks = runner.map("Trying each size", changes_in, row_blocks(len(cases.rows)))
    totals = np.cumsum(sum(blocks, np.zeros((steps, 4, 3))), axis=0)

    judged = np.ones(len(cases.rows), np.bool_) if voters is None else np.any(voters, axis=1)
    decided = judged & np.isfinite(rows.margins)
    means = {}
    errors = {}
    for position, loss in enumerate(Loss):
        weights = cases.weights[decided if loss is Loss.COST else judged]
        weight = weights.sum() or np.nan
        plain, by_square, squared = totals[:, position].T
        means[loss] = mean = plain / weight
        spread = squared - 2 * mean * by_square + mean**2 * (weights**2).sum()
        errors[loss] = np.sqrt(spread.clip(0)) / weight
    changed = totals[:, 3, 0].round().astype(np.int64)
    counted = int(judged.sum())
    without_voters = len(judged) - counted
    return Losses(means, errors, changed, counted, without_voters, counted - int(decided.sum()))


@inlined
def row_losses(
    rows: PricedRows, row: int, prediction: Floats, expected: Floats
) -> tuple[tuple[float, float, float], int]:
    """Return the losses of one row's prediction, in the order of `Loss`, and its action.

    A row whose costs are unknown costs 0 and is UNDECIDED. `expected` is space for the actions'
    expected costs.
    """
    truth = rows.outcomes[row]
    case = row if len(rows.costs) > 1 else 0
    brier = 0.0
    cost = 0.0
    action = UNDECIDED
    for outcome in range(len(prediction)):
        brier += (prediction[outcome] - (outcome == truth)) ** 2
    error = 1.0 if most_probable_class(prediction, rows.class_priority) != truth else 0.0
    if not np.isnan(rows.margins[case]):
        costs = rows.costs[case]
        margin = rows.margins[case]
        action = cheapest_action(prediction, costs, margin, rows.action_priority, expected)
        cost = rows.realised[row if len(rows.costs) > 1 else truth, action]
    return (brier, error, cost), action


@kernel
def _all_leaves(splits: Splits, tree_starts: Indices, matrix: Floats, votes: Bools) -> Indices:
    """Return the leaves as rows by trees, with the root where a tree does not vote."""
    leaves = np.empty(votes.shape[::-1], dtype=np.int32)
    for tree in range(len(votes)):
        for row, leaf in enumerate(find_leaves(splits, tree_starts[tree], matrix, votes[tree])):
            leaves[row, tree] = leaf
    return leaves


@lean_kernel
def _add_changes(
    trees: _Trees,
    rows: PricedRows,
    first_row: int,
    leaves: Indices,
    votes: Bools,
    space: _Workspace,
    changes: Floats,
) -> None:
    """Add to `changes` how the losses of a block of rows change at each step."""
    for row in range(len(leaves)):
        voting = 0
        for tree, leaf in enumerate(leaves[row]):
            space.climbing[voting] = leaf
            voting += votes[tree, row]
        _note_shifts(trees, voting, space)
        _follow_shifts(rows, first_row + row, voting, space, changes)


@inlined
def _note_shifts(trees: _Trees, voting: int, space: _Workspace) -> None:
    """Note in `space` how one row's summed votes shift at each step.

    It climbs all of the row's trees together, so that no look-up waits for the one before.
    """
    probabilities = trees.probabilities
    shifts = space.shifts
    climbing = space.climbing
    for leaf in climbing[:voting]:
        space.has_shift[0] |= 1
        for outcome in range(shifts.shape[1]):
            shifts[0, outcome] += probabilities[unsigned(leaf), outcome]
    while voting:
        nodes, voting = climbing[:voting], 0
        for node in nodes:
            heir = trees.heirs[unsigned(node), 0]
            step = trees.heirs[unsigned(node), 1]
            if heir == NO_HEIR or step == len(shifts):  # a root, or no step cuts that high
                continue
            space.has_shift[unsigned(step >> 6)] |= 1 << (step & 63)
            for outcome in range(shifts.shape[1]):
                shift = (
                    probabilities[unsigned(heir), outcome] - probabilities[unsigned(node), outcome]
                )
                shifts[unsigned(step), outcome] += shift
            climbing[unsigned(voting)] = heir
            voting += 1


@inlined
def _follow_shifts(
    rows: PricedRows, row: int, voting: int, space: _Workspace, changes: Floats
) -> None:
    """Add to `changes` how one row's losses change at each step, and clear the noted shifts.

    For each loss l with weight w the totals are w l, w^2 l and (w l)^2, which give its mean and its
    standard error. After the losses comes the number of changed decisions.
    """
    weight = rows.weights[row]
    share = 1 / voting
    votes = space.votes
    before = (0.0, 0.0, 0.0)
    first_action = UNDECIDED
    differed = 0
    votes[:] = 0.0
    for position, word in enumerate(space.has_shift):
        space.has_shift[position] = 0
        while word:
            step = unsigned(64 * position + lowest_bit(word))
            word &= word - 1
            for outcome in range(len(votes)):
                votes[outcome] += space.shifts[step, outcome]
                space.shifts[step, outcome] = 0.0
                space.prediction[outcome] = votes[outcome] * share
            now, action = row_losses(rows, row, space.prediction, space.expected)
            for loss in range(3):
                change = weight * (now[loss] - before[loss])
                if change != 0:
                    changes[step, loss, 0] += change
                    changes[step, loss, 1] += weight * change
                    changes[step, loss, 2] += weight * change * (now[loss] + before[loss])
            first_action = action if step == 0 else first_action
            differs = int(action != first_action)
            changes[step, 3, 0] += differs - differed
            before = now
            differed = differs


@kernel
def find_heirs(right: Indices, alphas: Floats, steps: Floats) -> Indices:
    """Return two columns: each node's heir, and the step at which the heir takes over.

    The heir is the next node above it to become a leaf as alpha rises through `steps`. A root has
    NO_HEIR. A node that is cut off at the very step at which it would be a leaf is passed over.
    """
    heirs = np.full((len(right), 2), NO_HEIR, dtype=np.int32)
    for node in range(len(right)):
        if right[node] != LEAF:
            step = np.searchsorted(steps, alphas[node])
            is_passed_over = heirs[node, 1] == step
            for child in (node + 1, np.int64(right[node])):
                heirs[child, 0] = heirs[node, 0] if is_passed_over else node
                heirs[child, 1] = step
    return heirs
