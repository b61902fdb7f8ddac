"""The two simplifications of Elkan's section 4.3. Each gives the splits that remain."""

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats, Indices, Ints
from csdesk.engine.base.kernels import kernel
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.data.dataset import Cases
from csdesk.engine.data.recipe.formula import no_data
from csdesk.engine.forest.flat import LEAF, Forest
from csdesk.engine.forest.grow import GrownForest
from csdesk.engine.forest.walks import connected_splits, sum_at_nodes
from csdesk.engine.pruning.risks import costs_by_row

_ROUNDING = 1e-10
_MIXED = -1


def prune_by_laplace(grown: GrownForest, train: Cases, rule: CostRule, runner: Runner) -> Bools:
    """Mark the splits that remain after pruning by expected cost.

    From the leaves up, it cuts where a node's expected cost is below that of what is left under it.
    The forest must be smoothed; otherwise no split ever raises the expected cost.
    """
    forest = grown.forest
    costs, weights = costs_by_row(train, rule)
    probabilities = forest.probabilities
    by_row = bool(rule.table.variables)
    values = np.ascontiguousarray(costs).reshape(len(costs), -1) if by_row else None

    def expected_costs(tree: int) -> Floats:
        nodes = forest.nodes_of(tree)
        if values is None:
            action_costs = probabilities[nodes] @ costs[0].T
            return np.asarray(action_costs.min(axis=1) * forest.class_weights[nodes].sum(axis=1))
        sums = sum_at_nodes(forest, tree, train.matrix, weights * grown.counts[:, tree], values)
        tables = sums.reshape(-1, *costs.shape[1:])
        return np.asarray(np.einsum("nak,nk->na", tables, probabilities[nodes]).min(axis=1))

    losses = np.concatenate(list(runner.map("Pruning", expected_costs, range(forest.trees))))
    return connected_splits(forest, _splits_that_pay(forest.splits.right, losses))


def collapse_same_actions(forest: Forest, remaining: Bools, rule: CostRule) -> Bools:
    """Mark the splits that still remain once branches whose leaves all take one action are cut.

    It is for constant costs and a single tree.
    """
    actions, _ = rule.choose(forest.probabilities, rule.table.evaluate(no_data))
    shared = _shared_actions(forest.splits.right, remaining, actions)
    # Smoothing can make a node disagree with all its leaves, and then it cannot replace them.
    return connected_splits(forest, remaining & (shared != actions))


@kernel
def _splits_that_pay(right: Indices, losses: Floats) -> Bools:
    """Mark the splits that do not raise the loss, from the leaves up. It overwrites `losses`."""
    pays = np.zeros(len(right), dtype=np.bool_)
    for node in range(len(right) - 1, -1, -1):
        if right[node] != LEAF:
            below = losses[node + 1] + losses[right[node]]
            pays[node] = losses[node] >= below - _ROUNDING * abs(below)
            losses[node] = below if pays[node] else losses[node]
    return pays


@kernel
def _shared_actions(right: Indices, remaining: Bools, actions: Ints) -> Ints:
    """Return for each node the action that all its remaining leaves take, or _MIXED."""
    shared = actions.copy()
    for node in range(len(right) - 1, -1, -1):
        if remaining[node]:
            shared[node] = shared[node + 1] if shared[node + 1] == shared[right[node]] else _MIXED
    return shared
