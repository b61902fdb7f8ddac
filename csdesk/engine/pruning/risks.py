"""R(t): what a node would lose as a leaf, on its tree's own sample."""

from collections.abc import Callable
from enum import StrEnum

import numpy as np

from csdesk.engine.base.arrays import Floats
from csdesk.engine.costs.rule import CostRule, has_costs
from csdesk.engine.data.dataset import Cases
from csdesk.engine.forest.flat import Forest
from csdesk.engine.forest.grow import GrownForest
from csdesk.engine.forest.walks import sum_at_nodes

TreeRisks = Callable[[int], Floats]  # given a tree, a figure for each of its nodes


class Risk(StrEnum):
    """The measure by which branches are ranked for pruning."""

    GINI = "gini"
    ERROR = "error"
    COST = "cost"


def impurity_risks(forest: Forest, risk: Risk) -> TreeRisks:
    """Return a function that gives each node of a tree its impurity times its sample share."""

    def of_tree(tree: int) -> Floats:
        weights = forest.class_weights[forest.nodes_of(tree)]
        totals = np.einsum("nk->n", weights)
        if risk is Risk.GINI:
            correct = np.einsum("nk,nk->n", weights, weights) / totals
        else:
            correct = weights.max(axis=1)
        return np.asarray((totals - correct) / totals[0])

    return of_tree


def cost_risks(grown: GrownForest, train: Cases, rule: CostRule) -> TreeRisks:
    """Return a function that gives each node of a tree its cost, per row of the tree's sample.

    That is what the node's rows cost under their cheapest single action.
    """
    realised = rule.realised(train).T
    weights = costs_by_row(train, rule)[1] * ~np.isnan(realised).any(axis=1)

    def of_tree(tree: int) -> Floats:
        sample = weights * grown.counts[:, tree]
        spent = sum_at_nodes(grown.forest, tree, train.matrix, sample, realised)
        return np.asarray(spent.min(axis=1) / (sample.sum() or 1.0))

    return of_tree


def costs_by_row(train: Cases, rule: CostRule) -> tuple[Floats, Floats]:
    """Return the costs as rows by actions by outcomes, and the rows' weights.

    A row whose costs are unknown has the weight 0.
    """
    costs = rule.price(train)
    weights = train.weights * has_costs(costs)
    return np.broadcast_to(costs, (len(weights), *costs.shape[1:])), weights
