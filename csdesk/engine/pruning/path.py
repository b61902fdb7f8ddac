"""The global pruning path: how the forest does on its out-of-bag rows as one alpha grows.

Nothing is predicted twice. A row walks once down each tree that did not see it, noting at which
step of the path each node on the way becomes its leaf. Its losses are then worked out only at the
steps where its prediction changes, and the changes are summed over rows.
"""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from csdesk.engine.arrays import Bools, Floats, Indices, Ints
from csdesk.engine.costs.rule import CostRule, cheapest_action, most_probable_class, tie_margins
from csdesk.engine.data.dataset import Cases
from csdesk.engine.findings import InputError
from csdesk.engine.forest.flat import LEAF, Forest, Splits, child_for
from csdesk.engine.forest.grow import GrownForest
from csdesk.engine.kernels import inlined, kernel
from csdesk.engine.runner import Runner, row_blocks

# With more distinct alphas than this, the path visits a selection, evenly spaced in log size.
MOST_STEPS = 2000
_ROUNDING = 1e-10


class Loss(StrEnum):
    BRIER = "brier"
    ERROR = "error"
    COST = "cost"


@dataclass(frozen=True, eq=False)
class PruningPath:
    """One entry for each step, from the unpruned forest at step 0 to bare roots at the last."""

    alphas: Floats
    leaves: Ints
    brier: Floats
    error: Floats
    cost: Floats
    rows: int
    rows_never_left_out: int
    undecided: int  # rows that count for the Brier score and the error, but whose costs are unknown

    @property
    def accuracy(self) -> Floats:
        return 1 - self.error

    def best_step(self, loss: Loss, max_leaves: int | None = None) -> int:
        """The step with the least loss within the budget. Ties go to the smaller forest."""
        losses = {Loss.BRIER: self.brier, Loss.ERROR: self.error, Loss.COST: self.cost}[loss]
        if np.isnan(losses).any():
            raise InputError("No out-of-bag row has known costs, so cost cannot choose the size.")
        allowed = self.leaves <= (self.leaves[0] if max_leaves is None else max_leaves)
        if not allowed.any():
            raise InputError(
                f"A forest of {self.leaves[-1]:,} trees has at least that many leaves, so it "
                f"cannot be pruned to {max_leaves:,}. Allow more leaves or grow fewer trees."
            )
        limit = losses[allowed].min() + _ROUNDING * np.abs(losses).max()
        return int(np.flatnonzero(allowed & (losses <= limit))[-1])

    def nearest_step(self, leaves: float) -> int:
        """The step whose size is nearest on a logarithmic scale."""
        return int(np.abs(np.log(self.leaves / leaves)).argmin())


class _Trees(NamedTuple):
    starts: Indices
    splits: Splits
    probabilities: Floats
    leaf_from: Indices  # the step from which each node is a leaf, if it is still reached
    steps: int


class _Rows(NamedTuple):
    matrix: Floats
    out_of_bag: Bools
    outcomes: Ints
    weights: Floats
    costs: Floats
    margins: Floats


def trace_path(grown: GrownForest, train: Cases, rule: CostRule, runner: Runner) -> PruningPath:
    forest = grown.forest
    judged = np.asarray(grown.out_of_bag.any(axis=1))
    if not judged.any():
        raise InputError(
            "Every tree saw every training row, so nothing is left to judge the pruning on. "
            "Grow more trees, or use more rows or groups."
        )
    alphas, leaves = _choose_steps(forest)
    leaf_from = np.searchsorted(alphas, forest.alphas).astype(np.int32)
    trees = _Trees(forest.tree_starts, forest.splits, forest.probabilities, leaf_from, len(alphas))
    costs = rule.table.evaluate(train.numbers)
    margins = tie_margins(costs)
    priorities = np.array(rule.class_priority), np.array(rule.action_priority)

    def changes_in(block: slice) -> Floats:
        cases = block if len(costs) > 1 else slice(None)
        rows = _Rows(
            train.matrix[block],
            grown.out_of_bag[block],
            train.outcomes[block],
            train.weights[block],
            np.ascontiguousarray(costs[cases]),
            margins[cases],
        )
        return _loss_changes(trees, rows, *priorities)

    blocks = runner.map("Trying each size", changes_in, row_blocks(len(judged)))
    brier, error, cost = np.cumsum(sum(blocks, np.zeros((len(alphas), 3))), axis=0).T
    weight = train.weights[judged].sum()
    decided_weight = train.weights[judged & np.isfinite(margins)].sum() or np.nan
    return PruningPath(
        alphas,
        leaves,
        brier / weight,
        error / weight,
        cost / decided_weight,
        rows=int(judged.sum()),
        rows_never_left_out=int((~judged).sum()),
        undecided=int((judged & np.isnan(margins)).sum()),
    )


def _choose_steps(forest: Forest) -> tuple[Floats, Ints]:
    """The alphas to visit and the number of leaves at each."""
    alphas, nodes = np.unique(forest.alphas, return_counts=True)  # the first is 0, for the leaves
    leaves = forest.trees + len(forest.alphas) - np.cumsum(nodes)
    if len(alphas) <= MOST_STEPS:
        return alphas, leaves
    sizes = np.round(np.geomspace(leaves[0], leaves[-1], MOST_STEPS))
    chosen = np.unique(np.searchsorted(-leaves, -sizes))
    return alphas[chosen], leaves[chosen]


@kernel
def _loss_changes(
    trees: _Trees, rows: _Rows, class_priority: Ints, action_priority: Ints
) -> Floats:
    """Steps by (Brier, error, cost): how much each weighted total changes at that step."""
    classes = trees.probabilities.shape[1]
    changes = np.zeros((trees.steps, 3))
    shifts = np.zeros((trees.steps, classes))
    has_shift = np.zeros(trees.steps, dtype=np.bool_)
    votes, prediction = np.empty(classes), np.empty(classes)
    expected = np.empty(len(action_priority))

    for row in range(len(rows.matrix)):
        voters = _note_shifts(trees, rows.matrix[row], rows.out_of_bag[row], shifts, has_shift)
        truth, weight = rows.outcomes[row], rows.weights[row]
        case = row if len(rows.costs) > 1 else 0
        costs, margin = rows.costs[case], rows.margins[case]
        votes[:] = 0.0
        before = (0.0, 0.0, 0.0)
        for step in range(trees.steps):
            if not has_shift[step]:
                continue
            has_shift[step] = False
            brier = cost = 0.0
            for outcome in range(classes):
                votes[outcome] += shifts[step, outcome]
                shifts[step, outcome] = 0.0
                prediction[outcome] = votes[outcome] / voters
                brier += (prediction[outcome] - (outcome == truth)) ** 2
            error = 1.0 if most_probable_class(prediction, class_priority) != truth else 0.0
            if not np.isnan(margin):
                action = cheapest_action(prediction, costs, margin, action_priority, expected)
                cost = costs[action, truth]
            now = (brier, error, cost)
            for loss in range(3):
                changes[step, loss] += weight * (now[loss] - before[loss])
            before = now
    return changes


@inlined
def _note_shifts(
    trees: _Trees, values: Floats, out_of_bag: Bools, shifts: Floats, has_shift: Bools
) -> int:
    """Add up how one row's summed votes shift at each step, and count the trees that vote."""
    splits, probabilities, leaf_from = trees.splits, trees.probabilities, trees.leaf_from
    voters = 0
    for tree in range(len(out_of_bag)):
        if not out_of_bag[tree]:
            continue
        voters += 1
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
    return voters
