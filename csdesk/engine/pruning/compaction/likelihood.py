"""The log loss of leaf scores that add up, with its derivatives summed at each node."""

import math
from dataclasses import dataclass

import numpy as np

from csdesk.engine.base.arrays import Codes, Floats
from csdesk.engine.base.kernels import inlined, kernel, lean_kernel, unsigned
from csdesk.engine.base.runner import Runner, row_blocks

# Each block has sums of its own. Their number is fixed, so that threads do not change the rounding.
_MOST_BLOCKS = 8
_LEAST_ROWS = 2048


@dataclass(frozen=True, eq=False)
class RoutedRows:
    leaves: Codes  # rows by trees
    targets: Floats  # rows by scores: the chances to fit, which for a real row are 0 or 1
    weights: Floats

    def sweep(self, scores: Floats, runner: Runner, second: bool = False) -> tuple[float, Floats]:
        """The loss, and at each leaf its first or second derivative by that leaf's scores."""

        def sweep_block(rows: slice) -> tuple[float, Floats]:
            sums = np.zeros_like(scores)
            space = np.empty(scores.shape[1])
            own = self.leaves[rows], self.targets[rows], self.weights[rows]
            sweep_rows = _sweep_two_classes if len(space) == 1 else _sweep_more_classes
            return sweep_rows(*own, scores, second, sums, space), sums

        rows = len(self.targets)
        pairs = min(max(rows // (2 * _LEAST_ROWS), 0.5), _MOST_BLOCKS // 2)
        blocks = row_blocks(rows, math.ceil(rows / (2 * pairs)))
        (loss, sums), *others = runner.map("Refitting", sweep_block, blocks)
        for other_loss, other_sums in others:
            loss += other_loss
            sums += other_sums
        return loss, sums


@inlined
def _derivative(chance: float, target: float, second: bool) -> float:
    return chance * (1 - chance) if second else chance - target


@inlined
def _add(values: Floats, totals: Floats) -> None:
    for at in range(len(values)):
        totals[unsigned(at)] += values[unsigned(at)]


@inlined
def _total(scores: Floats, leaves: Codes) -> float:
    """In two halves, so that an addition need not wait for the one before."""
    half, first, second = len(leaves) >> 1, 0.0, 0.0
    for at in range(half):
        first += scores[leaves[unsigned(at)]]
        second += scores[leaves[unsigned(half + at)]]
    return first + second + (scores[leaves[-1]] if len(leaves) & 1 else 0.0)


@kernel
def _sweep_two_classes(
    leaves: Codes,
    targets: Floats,
    weights: Floats,
    scores: Floats,
    second: bool,
    sums: Floats,
    _: Floats,
) -> float:
    loss, flat_scores, flat_sums = 0.0, scores.reshape(scores.size), sums.reshape(sums.size)
    for row in range(len(leaves)):
        score = _total(flat_scores, leaves[row])
        small, target = math.exp(-abs(score)), targets[row, 0]
        loss += weights[row] * (max(score, 0.0) + math.log1p(small) - score * target)
        chance = (1.0 if score > 0 else small) / (1 + small)
        derivative = weights[row] * _derivative(chance, target, second)
        for tree in range(leaves.shape[1]):
            flat_sums[leaves[row, tree]] += derivative
    return loss


@lean_kernel
def _sweep_more_classes(
    leaves: Codes,
    targets: Floats,
    weights: Floats,
    scores: Floats,
    second: bool,
    sums: Floats,
    own: Floats,
) -> float:
    loss, classes = 0.0, len(own)
    for row in range(len(leaves)):
        own[:] = 0.0
        for tree in range(leaves.shape[1]):
            _add(scores[leaves[row, tree]], own)
        greatest, total, truth = own[0], 0.0, 0.0
        for outcome in range(classes):
            greatest = max(greatest, own[outcome])
            truth += own[outcome] * targets[row, outcome]
        for outcome in range(classes):
            own[outcome] = math.exp(own[outcome] - greatest)
            total += own[outcome]
        loss += weights[row] * (greatest + math.log(total) - truth)
        for outcome in range(classes):
            chance = own[outcome] / total
            own[outcome] = weights[row] * _derivative(chance, targets[row, outcome], second)
        for tree in range(leaves.shape[1]):
            _add(own, sums[leaves[row, tree]])
    return loss
