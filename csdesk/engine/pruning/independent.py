"""Independent pruning: each tree takes the alpha with the least loss on its own out-of-bag rows."""

import numpy as np

from csdesk.engine.arrays import Bools, Floats, Ints
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.data.dataset import Cases
from csdesk.engine.forest.flat import LEAF, Splits, child_for
from csdesk.engine.forest.grow import GrownForest
from csdesk.engine.kernels import kernel
from csdesk.engine.pruning.losses import Judged, Loss, judged_rows, row_losses
from csdesk.engine.pruning.path import last_of_the_least
from csdesk.engine.runner import Runner


def prune_independently(
    grown: GrownForest, train: Cases, rule: CostRule, loss: Loss, runner: Runner
) -> Bools:
    """The splits that remain. A tree with no row to judge it on stays whole."""
    forest, rows = grown.forest, judged_rows(train, rule)
    probabilities, position = forest.probabilities, list(Loss).index(loss)
    can_judge = np.isfinite(rows.margins) | (loss is not Loss.COST)

    def remaining_in(tree: int) -> Bools:
        nodes, unseen = forest.nodes_of(tree), np.flatnonzero(grown.out_of_bag[:, tree] & can_judge)
        alphas = forest.alphas[nodes]
        if not len(unseen):
            return alphas > 0
        shifts = _loss_shifts(
            forest.splits, probabilities, nodes.start, nodes.stop, rows, unseen, position
        )
        distinct, steps = np.unique(alphas, return_inverse=True)
        return np.asarray(alphas > distinct[last_of_the_least(np.bincount(steps, shifts).cumsum())])

    return np.concatenate(list(runner.map("Pruning each tree", remaining_in, range(forest.trees))))


@kernel
def _loss_shifts(
    splits: Splits,
    probabilities: Floats,
    root: int,
    end: int,
    rows: Judged,
    unseen: Ints,
    loss: int,
) -> Floats:
    """For a leaf, its rows' loss. For a split, how their loss changes when it becomes a leaf."""
    shifts, expected = np.zeros(end - root), np.empty(len(rows.action_priority))
    for row in unseen:
        node, parent = root, -1
        while True:
            lost = rows.weights[row] * row_losses(rows, row, probabilities[node], expected)[0][loss]
            shifts[node - root] += lost
            if parent >= 0:
                shifts[parent - root] -= lost
            if splits.feature[node] == LEAF:
                break
            parent, node = node, child_for(splits, node, rows.matrix[row, splits.feature[node]])
    return shifts
