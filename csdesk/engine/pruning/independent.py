"""Independent pruning: each tree takes the alpha with the least loss on its own out-of-bag rows."""

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats, Indices
from csdesk.engine.base.kernels import lean_kernel
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.data.dataset import Cases
from csdesk.engine.forest.grow import GrownForest
from csdesk.engine.forest.routing import find_leaves
from csdesk.engine.pruning.losses import (
    NO_HEIR,
    Loss,
    PricedRows,
    find_heirs,
    judged_rows,
    row_losses,
)
from csdesk.engine.pruning.path import last_minimum


def prune_independently(
    grown: GrownForest, train: Cases, rule: CostRule, loss: Loss, runner: Runner
) -> Bools:
    """Mark the splits that remain when each tree is cut at its own best alpha.

    A tree with no row to judge it on stays whole.
    """
    forest = grown.forest
    rows = judged_rows(train, rule)
    loss_index = list(Loss).index(loss)
    can_judge = np.isfinite(rows.margins) | (loss is not Loss.COST)

    def remaining_in(tree: int) -> Bools:
        nodes = forest.nodes_of(tree)
        unseen = grown.out_of_bag[:, tree] & can_judge
        alphas = forest.alphas[nodes]
        if not unseen.any():
            return alphas > 0
        leaves = find_leaves(forest.splits, forest.tree_starts[tree], train.matrix, unseen)
        distinct = np.unique(alphas)
        heirs = find_heirs(forest.local_right(tree), alphas, distinct)
        shifts = np.zeros(len(distinct))
        expected = np.empty(len(rule.action_priority))
        leaves -= nodes.start
        _add_shifts(
            forest.probabilities[nodes], heirs, rows, unseen, leaves, loss_index, expected, shifts
        )
        return np.asarray(alphas > distinct[last_minimum(shifts.cumsum())])

    return np.concatenate(list(runner.map("Pruning each tree", remaining_in, range(forest.trees))))


@lean_kernel
def _add_shifts(
    probabilities: Floats,
    heirs: Indices,
    rows: PricedRows,
    unseen: Bools,
    leaves: Indices,
    loss: int,
    expected: Floats,
    shifts: Floats,
) -> None:
    """Add to `shifts` how one tree's loss on its unseen rows changes at each pruning step.

    `loss` is a position in `Loss`, and `expected` is space for the actions' expected costs.
    """
    for row, is_unseen in enumerate(unseen):
        node = leaves[row] if is_unseen else NO_HEIR
        step = 0
        before = 0.0
        while node != NO_HEIR:
            now = row_losses(rows, row, probabilities[node], expected)[0][loss]
            shifts[step] += rows.weights[row] * (now - before)
            node, step, before = heirs[node, 0], heirs[node, 1], now
