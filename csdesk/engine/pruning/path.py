"""The global pruning path: how the forest does on its out-of-bag rows as one alpha grows."""

from dataclasses import dataclass

import numpy as np

from csdesk.engine.base.arrays import Floats, Ints
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.data.dataset import Cases
from csdesk.engine.forest.flat import Forest
from csdesk.engine.forest.grow import GrownForest
from csdesk.engine.pruning.losses import Loss, Losses, trace_losses

# With more distinct alphas than this, the path visits a selection, evenly spaced in log size.
MOST_STEPS = 2000
_ROUNDING = 1e-10


@dataclass(frozen=True, eq=False)
class PruningPath:
    """The alpha, size and losses of a forest at each step of its pruning.

    Step 0 is the unpruned forest, and the last has only bare roots.
    """

    alphas: Floats
    leaves: Ints
    losses: Losses

    def best_step(self, loss: Loss, max_leaves: int | None = None, one_se: bool = False) -> int:
        """Return the step with the least loss among those with at most `max_leaves` leaves.

        With `one_se`, return the last step within a standard error of that. If no step is within
        the budget, return the last.
        """
        losses = self.losses.means[loss]
        if np.isnan(losses).any():
            raise InputError("No row that a tree left out has known costs to choose the size by.")
        first = 0 if max_leaves is None else int((self.leaves[:-1] > max_leaves).sum())
        best = first + last_minimum(losses[first:])
        slack = self.losses.standard_errors[loss][best] if one_se else 0.0
        return best + last_minimum(losses[best:], slack)

    def nearest_step(self, leaves: float) -> int:
        """Return the step whose number of leaves is nearest to this, on a logarithmic scale."""
        return nearest_size(self.leaves, leaves)


def nearest_size(sizes: Ints, wanted: float) -> int:
    """Return the position of the nearest size on a logarithmic scale; of equals, the first."""
    return int(np.abs(np.log(sizes / wanted)).argmin())


def last_minimum(losses: Floats, slack: float = 0.0) -> int:
    """Return the last position whose loss is within `slack` of the least.

    So ties go to the later step, which is the smaller forest.
    """
    limit = losses.min() + slack + _ROUNDING * np.abs(losses).max()
    return int(np.flatnonzero(losses <= limit)[-1])


def trace_path(grown: GrownForest, train: Cases, rule: CostRule, runner: Runner) -> PruningPath:
    """Measure a ranked forest's out-of-bag losses at up to `MOST_STEPS` sizes."""
    judge = grown.judge
    cases, voters = grown.judging(train)
    if not voters.any():
        raise InputError(
            "Every tree saw every training row, so nothing is left to judge the pruning on. "
            "Grow more trees, or use more rows or groups."
        )
    alphas, leaves = spaced_sizes(grown.forest, MOST_STEPS)
    judged_at = judging_alphas(grown, alphas)
    losses = trace_losses(judge.forest, judged_at, cases, voters, rule, runner)
    return PruningPath(alphas, leaves, losses)


def judging_alphas(grown: GrownForest, alphas: Floats) -> Floats:
    """Return the alphas at which to cut the judge, to stand for the forest cut at `alphas`.

    A forest that is its own judge keeps them. Stand-ins have other alphas, so as in CART they are
    cut at each step's geometric middle.
    """
    if grown.folds is None:
        return alphas
    distinct = np.append(np.unique(grown.forest.alphas), np.inf)
    following = distinct[np.searchsorted(distinct, alphas, side="right")]
    middles = np.sqrt(alphas * np.nan_to_num(following, posinf=0))
    return np.where(np.isinf(following), np.inf, middles)


def all_sizes(forest: Forest) -> tuple[Floats, Ints]:
    """Return 0 and each alpha at which the forest shrinks, and the number of leaves at each."""
    alphas, splits = np.unique(forest.alphas[~forest.is_leaf], return_counts=True)
    return np.append(0.0, alphas), forest.leaves - np.append(0, np.cumsum(splits))


def spaced_sizes(forest: Forest, most: int) -> tuple[Floats, Ints]:
    """Return up to `most` of the alphas and sizes of `all_sizes`, evenly spaced in log size."""
    alphas, leaves = all_sizes(forest)
    if len(alphas) <= most:
        return alphas, leaves
    sizes = np.round(np.geomspace(leaves[0], leaves[-1], most))
    chosen = np.unique(np.searchsorted(-leaves, -sizes))
    return alphas[chosen], leaves[chosen]
