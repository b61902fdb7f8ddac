"""The ways of pruning, behind one description of a cut."""

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from csdesk.engine.base.arrays import Bools
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.rule import CostRule, error_rule
from csdesk.engine.data.dataset import Cases
from csdesk.engine.forest.flat import Forest
from csdesk.engine.forest.grow import GrownForest
from csdesk.engine.pruning.alphas import with_alphas
from csdesk.engine.pruning.elkan import collapse_same_actions, prune_by_laplace
from csdesk.engine.pruning.independent import prune_independently
from csdesk.engine.pruning.losses import Loss
from csdesk.engine.pruning.path import judging_alphas
from csdesk.engine.pruning.risks import Risk, cost_risks, impurity_risks


class Method(StrEnum):
    GLOBAL = "global"
    INDEPENDENT = "independent"
    LAPLACE = "laplace"


@dataclass(frozen=True)
class Cut:
    """By default it cuts nothing."""

    method: Method = Method.GLOBAL
    alpha: float = 0.0  # for the global method
    loss: Loss = Loss.BRIER  # for the independent one
    collapse: bool = False  # afterwards, the branches that share one action

    @property
    def is_on_path(self) -> bool:
        """Any other cut depends on the cost rule."""
        return self.method is Method.GLOBAL and not self.collapse

    def check(self, is_single_tree: bool, smoothed: bool, rule: CostRule | None) -> None:
        if self.method is Method.INDEPENDENT and is_single_tree:
            raise InputError(
                "A single tree has no out-of-bag rows of its own for independent pruning. "
                "Global pruning chooses its alpha by cross-validation."
            )
        if self.method is Method.LAPLACE and not smoothed:
            raise InputError("Laplace pruning needs Laplace smoothing.")
        if self.collapse and not is_single_tree:
            raise InputError(
                "Only a single tree can be collapsed: a forest averages its probabilities, so its "
                "decisions would change."
            )
        if self.collapse and rule and rule.table.columns:
            raise InputError(
                "Collapsing needs constant costs: with formulas, a leaf has no one best action."
            )


def rank_branches(
    grown: GrownForest,
    train: Cases,
    risk: Risk,
    smoothed: bool,
    rule: CostRule | None,
    runner: Runner,
) -> GrownForest:
    """The same trees, with the alpha at which each node collapses. Only cost risk needs a rule."""

    def rank(each: GrownForest) -> Forest:
        if risk is Risk.COST:
            assert rule
            risks = cost_risks(each, train, rule)
        else:
            risks = impurity_risks(each.forest, risk)
        return replace(with_alphas(each.forest, risks, runner), smoothing=float(smoothed))

    return grown.transform(rank)


def remaining_splits(
    grown: GrownForest, train: Cases, cut: Cut, rule: CostRule | None, runner: Runner
) -> tuple[Bools, Bools]:
    """Those of the forest, and those of its judge. With no rule, every error costs 1."""
    own = _remaining(grown, train, cut, rule, runner)
    if grown.folds is None:
        return own, own
    # At alpha 0 nothing is cut, even if the tree itself happens to be a bare root.
    alpha = cut.alpha and float(judging_alphas(grown, np.array([cut.alpha]))[0])
    return own, _remaining(grown.folds, train, replace(cut, alpha=alpha), rule, runner)


def _remaining(
    grown: GrownForest, train: Cases, cut: Cut, rule: CostRule | None, runner: Runner
) -> Bools:
    remaining = grown.forest.alphas > cut.alpha
    if cut.is_on_path:
        return remaining
    rule = rule or _any_rule(grown.forest.class_weights.shape[1])
    if cut.method is Method.INDEPENDENT:
        remaining = prune_independently(grown, train, rule, cut.loss, runner)
    elif cut.method is Method.LAPLACE:
        remaining = prune_by_laplace(grown, train, rule, runner)
    return collapse_same_actions(grown.forest, remaining, rule) if cut.collapse else remaining


def _any_rule(classes: int) -> CostRule:
    names = tuple(map(str, range(classes)))
    return error_rule(names, names)
