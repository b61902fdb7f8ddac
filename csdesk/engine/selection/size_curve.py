"""The pruning path with the depth and file size at each step, so that any size is a lookup."""

from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from csdesk.engine.base.arrays import Floats, Ints
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.rule import CostRule, error_rule
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.dataset import Cases, Dataset
from csdesk.engine.data.folds import LARGE
from csdesk.engine.forest.file_size import estimate_bytes
from csdesk.engine.forest.flat import Forest
from csdesk.engine.forest.grow import GrownForest
from csdesk.engine.forest.walks import node_depths
from csdesk.engine.pruning.cut import cut_forest, keep_splits
from csdesk.engine.pruning.losses import Loss, Losses, trace_losses
from csdesk.engine.pruning.methods import Cut, Method, remaining_splits
from csdesk.engine.pruning.path import PruningPath, trace_path
from csdesk.engine.selection.options import Options
from csdesk.engine.selection.survey import CompactCut

_SIZES_MEASURED = 7
_TREES_DRAWN = 100
_ALPHAS_DRAWN = 100
_STEPS_OUTLINED = 200
# The parts of a forest's curve that no change of costs touches.
_shapes: WeakKeyDictionary[Forest, tuple[Ints, Ints, list[tuple[Floats, Ints]]]] = (
    WeakKeyDictionary()
)


@dataclass(frozen=True)
class Point:
    """One pruned forest. Its losses and decisions are those of training rows that it never saw."""

    leaves: int
    depth: int
    bytes: int
    losses: dict[Loss, float]
    changed: int  # decisions, from those of the unpruned forest
    decided: int


@dataclass(frozen=True, eq=False)
class SizeCurve:
    """The pruning path, with the depth and the file size of the forest at each of its steps."""

    path: PruningPath
    depths: Ints
    bytes: Ints
    sequences: list[tuple[Floats, Ints]]  # by tree: its alphas above 0, and its leaves at each
    independent: Point | None = None  # pruning tree by tree, which `explore` adds for a forest

    def point(self, step: int) -> Point:
        """Return the size and the losses of the forest at one step of the path."""
        sizes = self.path.leaves[step], self.depths[step], self.bytes[step]
        return _point(*map(int, sizes), losses=self.path.losses, step=step)

    def step_of(self, cut: Cut | CompactCut) -> int | None:
        """Return the step at a cut's alpha, or None if the cut is not on the path."""
        if not isinstance(cut, Cut) or cut.method is not Method.GLOBAL:
            return None
        return next(map(int, np.flatnonzero(self.path.alphas == cut.alpha)), None)

    def budget(self, options: Options) -> int | None:
        """Return the options' budget in leaves, if any. It is 0 if even roots are too large."""
        if options.max_bytes is None:
            return options.max_leaves
        return int(self.path.leaves[self.bytes <= options.max_bytes].max(initial=0))

    def best_step(self, options: Options, one_se: bool) -> int:
        """Return the step with the least loss within the budget.

        With `one_se`, it is the smallest forest within one standard error of that loss.
        """
        return self.path.best_step(options.path_loss, self.budget(options), one_se)


@dataclass(frozen=True)
class EarlierPath:
    """Some steps of another forest's path on the same rows, kept for comparison."""

    name: str
    costs: CostTable
    alphas: tuple[float, ...]
    leaves: tuple[int, ...]
    bytes: tuple[int, ...]
    losses: dict[Loss, tuple[float | None, ...]]  # None where no row could be judged

    def __post_init__(self) -> None:
        lists = self.leaves, self.bytes, *(self.losses.get(loss, ()) for loss in Loss)
        if {len(self.alphas)} != set(map(len, lists)) or min(self.leaves + self.bytes) < 1:
            raise ValueError("an earlier path is impossible.")


def outline(curve: SizeCurve, name: str, costs: CostTable) -> EarlierPath:
    """Keep a few steps of a curve, to be drawn beside the curve of a later forest."""
    path = curve.path
    spaced = np.geomspace(path.leaves[-1], path.leaves[0], _STEPS_OUTLINED)
    steps = np.unique(np.searchsorted(-path.leaves, -spaced.round()))
    losses = {
        loss: tuple(value if np.isfinite(value) else None for value in values[steps].tolist())
        for loss, values in path.losses.means.items()
    }
    alphas, leaves, sizes = (
        by_step[steps].tolist() for by_step in (path.alphas, path.leaves, curve.bytes)
    )
    return EarlierPath(name, costs, tuple(alphas), tuple(leaves), tuple(sizes), losses)


def trace(dataset: Dataset, grown: GrownForest, rule: CostRule | None, runner: Runner) -> SizeCurve:
    """Work out the curve of a ranked forest. With no rule, every error costs 1."""
    forest = grown.forest
    path = trace_path(grown, dataset.train, rule or error_rule(dataset), runner)
    if forest not in _shapes:
        sequences = [_sequence(forest, tree) for tree in range(min(forest.trees, _TREES_DRAWN))]
        _shapes[forest] = (
            _depths(forest, path.alphas),
            _file_sizes(dataset, forest, path, runner),
            sequences,
        )
    return SizeCurve(path, *_shapes[forest])


def explore(
    dataset: Dataset, grown: GrownForest, rule: CostRule, loss: Loss, runner: Runner
) -> SizeCurve:
    """Work out the curve as the Prune step shows it, with the point of independent pruning."""
    curve = trace(dataset, grown, rule, runner)
    curve.path.best_step(loss)  # which refuses a loss that no row has
    if grown.folds or len(dataset.train.rows) >= LARGE:  # there it is worked out only if chosen
        return curve
    independent = Cut(Method.INDEPENDENT, loss=loss)
    return replace(curve, independent=measure_cut(dataset, grown, independent, rule, runner))


def measure_cut(
    dataset: Dataset, grown: GrownForest, cut: Cut, rule: CostRule, runner: Runner
) -> Point:
    """Measure the size and the out-of-bag losses of a cut that is not a step of the path."""
    remaining, judges = remaining_splits(grown, dataset.train, cut, rule, runner)
    judge = grown.judge
    pruned = keep_splits(grown.forest, remaining)
    # A path of two steps: the splits that go are gone at alpha 1, and the others never go.
    alphas = np.where(judges, np.inf, 1.0 * ~judge.forest.is_leaf)
    two_steps = replace(judge.forest, alphas=alphas), np.array([0.0, 1.0])
    losses = trace_losses(*two_steps, *grown.judging(dataset.train), rule, runner)
    depth = int(node_depths(pruned).max())
    size = estimate_bytes(pruned, dataset.features)
    return _point(pruned.leaves, depth, size, losses=losses, step=1)


def trace_other_rows(
    grown: GrownForest, path: PruningPath, cases: Cases, rule: CostRule, runner: Runner
) -> Losses:
    """Return the path's losses on the test or the training rows, with every tree voting."""
    return trace_losses(grown.forest, path.alphas, cases, None, rule, runner)


def _point(leaves: int, depth: int, size: int, *, losses: Losses, step: int) -> Point:
    means = {loss: float(values[step]) for loss, values in losses.means.items()}
    return Point(
        leaves, depth, size, means, int(losses.changed[step]), losses.rows - losses.undecided
    )


def _depths(forest: Forest, alphas: Floats) -> Ints:
    """Return the depth of the forest when it is cut at each alpha."""
    splits = ~forest.is_leaf
    last_step = np.searchsorted(alphas, forest.alphas[splits]) - 1
    deepest = np.zeros(len(alphas), dtype=np.int64)
    np.maximum.at(deepest, last_step, node_depths(forest)[splits].astype(np.int64) + 1)
    return np.maximum.accumulate(deepest[::-1])[::-1]


def _file_sizes(dataset: Dataset, forest: Forest, path: PruningPath, runner: Runner) -> Ints:
    """Estimate the file size at each step, by measuring a few and interpolating."""
    spaced = np.geomspace(path.leaves[-1], path.leaves[0], _SIZES_MEASURED)
    steps = sorted({path.nearest_step(leaves) for leaves in spaced}, reverse=True)

    def measure(step: int) -> int:
        return estimate_bytes(cut_forest(forest, path.alphas[step]), dataset.features)

    sizes = list(runner.map("Measuring the file", measure, steps))
    return np.asarray(np.interp(path.leaves, path.leaves[steps], sizes)).astype(np.int64)


def _sequence(forest: Forest, tree: int) -> tuple[Floats, Ints]:
    """Return some of one tree's alphas above 0, and the leaves that it has left at each."""
    alphas, nodes = np.unique(forest.alphas[forest.nodes_of(tree)], return_counts=True)
    alphas = alphas[1:]
    leaves = (1 + nodes.sum() - np.cumsum(nodes))[1:]
    if len(alphas) <= _ALPHAS_DRAWN:
        return alphas, leaves
    drawn = np.unique(len(alphas) - np.geomspace(1, len(alphas), _ALPHAS_DRAWN).round().astype(int))
    return alphas[drawn], leaves[drawn]
