"""What each node of a tree says, for reading the tree or its rules."""

import math
from functools import cache

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats, Ints
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import figure, percent, quote
from csdesk.engine.costs.rule import UNDECIDED
from csdesk.engine.data.dataset import Cases, Dataset
from csdesk.engine.data.recipe.formula import no_data
from csdesk.engine.data.tables.names import NO_NAMES, Names
from csdesk.engine.evaluation.assessment import assess
from csdesk.engine.evaluation.card import FEWEST_SHOWN, LeafRule
from csdesk.engine.forest.flat import Forest
from csdesk.engine.forest.predict import predict
from csdesk.engine.forest.routing import find_leaves
from csdesk.engine.forest.tree_reader import TreeReader
from csdesk.engine.model.calibration import Calibration, calibrated
from csdesk.engine.model.policy import Policy
from csdesk.engine.model.predictions import PredictedRows, Predictions
from csdesk.engine.selection.options import MOST_RULES

_ROWS_FOR_TYPICAL_COSTS = 500


class NodeReader(TreeReader):
    """A `TreeReader` that also gives each node's chances, and its action under a policy."""

    def __init__(
        self, forest: Forest, dataset: Dataset, policy: Policy, names: Names = NO_NAMES
    ) -> None:
        super().__init__(forest, dataset, names)
        self.classes = dataset.classes
        self._policy = policy
        stride = math.ceil(len(dataset.train.rows) / _ROWS_FOR_TYPICAL_COSTS)
        typical = dataset.train.select(np.arange(0, len(dataset.train.rows), stride))
        self._values = cache(policy.rule.known_of(typical))
        self._cases = len(policy.rule.table.evaluate(self._values))
        self.action = cache(self._find_action)

    def cases(self, node: int) -> float:
        """Return the weight of the training cases in a node."""
        return float(self.forest.class_weights[node].sum())

    def shares(self, node: int) -> Floats:
        """Return each class's share of a node, adjusted to the real population."""
        weights = self.forest.class_weights[[node]] + self.forest.smoothing
        return np.asarray(self._policy.adjust(weights / weights.sum())[0])

    def chance(self, node: int) -> str:
        """Spell a node's chance of the rarer of two classes, or else of the likeliest class."""
        shares = self.shares(node)
        rule = self._policy.rule
        shown = rule.class_priority[0] if len(shares) == 2 else rule.most_probable(shares[None])[0]
        return f"{figure(shares[shown], '.0%')} {quote(self.classes[shown])}"

    def _find_action(self, node: int) -> str:
        """Name the action that a node's shares call for, with no limit.

        With cost formulas it can depend on the case, and the commonest is named with "mostly".
        """
        table = self._policy.rule.table
        chances = np.tile(self.shares(node), (self._cases, 1))
        actions = self._policy.without_limits().case_costs(chances, self._values).actions
        counts = np.bincount(actions[actions != UNDECIDED], minlength=1)
        name = table.actions[counts.argmax()] if counts.any() else "undecided"
        return name if counts.max() == counts.sum() else f"mostly {name}"


def list_rules(
    forest: Forest,
    calibration: Calibration,
    policy: Policy,
    dataset: Dataset,
    cases: Cases,
    names: Names,
    runner: Runner,
) -> tuple[LeafRule, ...]:
    """Describe each leaf as a rule, with how it fares on `cases`, by falling chance of its class.

    Return () unless the forest is one small tree that was not refitted.
    """
    if forest.trees > 1 or forest.is_refitted or forest.leaves > MOST_RULES:
        return ()
    chances = calibrated(predict(forest, cases.matrix, runner), calibration)
    judged = assess(Predictions(cases, PredictedRows.TEST, chances), policy)
    weights = judged.predictions.cases.weights
    actions = judged.choice.actions
    reached = find_leaves(forest.splits, 0, cases.matrix, np.ones(len(weights), np.bool_))
    by_node = policy.adjust(calibrated(forest.probabilities, calibration))
    classes = policy.rule.most_probable(by_node)
    if len(dataset.classes) == 2:
        classes[:] = policy.rule.class_priority[0]
    reader = TreeReader(forest, dataset, names)

    def share(part: Bools, whole: Bools) -> float | None:
        total = weights[whole].sum()
        return float(weights[part & whole].sum() / total) if total else None

    def describe(leaf: int) -> LeafRule:
        is_here = reached == leaf
        is_class = cases.outcomes == classes[leaf]
        shares = share(is_class, is_here), share(is_here, is_class), share(~is_here, ~is_class)
        people = len(np.unique(cases.sampling_units[is_here]))
        return LeafRule(
            reader.conditions(leaf),
            _describe_actions(actions[is_here], by_node[[leaf]], policy),
            dataset.classes[classes[leaf]],
            int(is_here.sum()),
            *(shares if people >= FEWEST_SHOWN else (None, None, None)),
            reader.questions(leaf),
        )

    leaves = map(int, np.flatnonzero(forest.is_leaf))
    in_order = sorted(leaves, key=lambda leaf: (classes[leaf], -by_node[leaf, classes[leaf]]))
    return tuple(map(describe, in_order))


def _describe_actions(actions: Ints, chances: Floats, policy: Policy) -> str:
    """Name the commonest action of a leaf's cases, with its share unless they all get it.

    They can differ by their own costs or under a limit. A leaf with no cases goes by `chances`.
    """
    table = policy.rule.table
    actions = actions[actions != UNDECIDED]
    if not len(actions):
        if table.variables or policy.limits:
            return "depends on the case"
        actions = policy.case_costs(chances, no_data).actions
    counts = np.bincount(actions)
    name = table.actions[counts.argmax()]
    if counts.max() == len(actions):
        return name
    return f"{name} for {percent(counts.max() / len(actions))}"
