"""The ways of pruning, behind one description of a cut."""

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from csdesk.engine.base.arrays import Bools
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.rule import CostRule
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
    """How to prune: by one alpha for all trees, by an alpha for each, or by Laplace's rule."""

    GLOBAL = "global"
    INDEPENDENT = "independent"
    LAPLACE = "laplace"


@dataclass(frozen=True)
class Cut:
    """How to prune a ranked forest. By default it cuts nothing."""

    method: Method = Method.GLOBAL
    alpha: float = 0.0  # for the global method
    loss: Loss = Loss.BRIER  # for the independent one
    collapse: bool = False  # afterwards, the branches that share one action

    @property
    def is_on_path(self) -> bool:
        """Whether it is one alpha for all the trees, and nothing more."""
        return self.method is Method.GLOBAL and not self.collapse


def rank_branches(
    grown: GrownForest,
    train: Cases,
    risk: Risk,
    smoothed: bool,
    rule: CostRule | None,
    runner: Runner,
) -> GrownForest:
    """Return the same trees, with the alpha at which each node collapses.

    `smoothed` turns on Laplace smoothing of the leaves. Only cost risk needs a rule.
    """

    def rank(unranked: GrownForest) -> Forest:
        if risk is Risk.COST:
            assert rule
            risks = cost_risks(unranked, train, rule)
        else:
            risks = impurity_risks(unranked.forest, risk)
        return replace(with_alphas(unranked.forest, risks, runner), smoothing=float(smoothed))

    return grown.transform(rank)


def remaining_splits(
    grown: GrownForest, train: Cases, cut: Cut, rule: CostRule, runner: Runner
) -> tuple[Bools, Bools]:
    """Return masks of the splits that the cut leaves in the forest, and in its `judge`."""
    in_forest = _remaining(grown, train, cut, rule, runner)
    if grown.folds is None:
        return in_forest, in_forest
    # At alpha 0 nothing is cut, even if the tree itself happens to be a bare root.
    alpha = cut.alpha and float(judging_alphas(grown, np.array([cut.alpha]))[0])
    return in_forest, _remaining(grown.folds, train, replace(cut, alpha=alpha), rule, runner)


def _remaining(grown: GrownForest, train: Cases, cut: Cut, rule: CostRule, runner: Runner) -> Bools:
    remaining = grown.forest.alphas > cut.alpha
    if cut.is_on_path:
        return remaining
    if cut.method is Method.INDEPENDENT:
        remaining = prune_independently(grown, train, rule, cut.loss, runner)
    elif cut.method is Method.LAPLACE:
        remaining = prune_by_laplace(grown, train, rule, runner)
    return collapse_same_actions(grown.forest, remaining, rule) if cut.collapse else remaining
