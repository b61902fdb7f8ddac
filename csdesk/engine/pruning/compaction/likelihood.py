"""The log loss of leaf scores that add up, with its derivatives summed at each node.

Sweeps go tree by tree, so that a tree's scores stay in the cache and no addition waits for another.
"""

import math
from dataclasses import dataclass

import numpy as np

from csdesk.engine.base.arrays import Codes, Floats, Singles
from csdesk.engine.base.kernels import LANES, add_lanes, inlined, kernel, unsigned
from csdesk.engine.base.runner import Runner, row_blocks

# Each block has sums of its own. Their number is fixed, so that threads do not change the rounding.
_MOST_BLOCKS = 8
_LEAST_ROWS = 8192


@dataclass(frozen=True, eq=False)
class RoutedRows:
    """The rows to fit, with the leaf that each reaches in each tree."""

    leaves: Codes  # trees by rows
    targets: Floats  # rows by scores: the chances to fit, which for a real row are 0 or 1
    weights: Floats

    def sweep(self, scores: Floats, runner: Runner, second: bool = False) -> tuple[float, Floats]:
        """Return the loss under these node scores, and its derivative by each leaf's scores.

        With `second`, they are second derivatives.
        """
        columns = scores.shape[1]
        # With several scores in each leaf, they are added as whole vectors, in single precision.
        padded = None if columns == 1 else _in_lanes(scores)

        def sweep_block(rows: slice) -> tuple[float, Floats | Singles]:
            block_arguments = (
                self.leaves,
                rows.start,
                self.targets[rows],
                self.weights[rows],
                second,
            )
            if padded is None:
                return _sweep_two_classes(*block_arguments, scores[:, 0])
            return _sweep_more_classes(*block_arguments, padded)

        rows = len(self.targets)
        pairs = min(max(rows // (2 * _LEAST_ROWS), 0.5), _MOST_BLOCKS // 2)
        blocks = row_blocks(rows, math.ceil(rows / (2 * pairs)))
        (loss, sums), *others = runner.map("Refitting", sweep_block, blocks)
        for other_loss, other_sums in others:
            loss += other_loss
            sums += other_sums
        return loss, np.ascontiguousarray(sums[:, :columns], np.float64)


def _in_lanes(scores: Floats) -> Singles:
    """Return the scores in single precision, padded with zeros to whole vectors of `LANES`."""
    padded = np.zeros((len(scores), math.ceil(scores.shape[1] / LANES) * LANES), np.float32)
    padded[:, : scores.shape[1]] = scores
    return padded


@inlined
def _derivative(chance: float, target: float, second: bool) -> float:
    return chance * (1 - chance) if second else chance - target


@kernel
def _sweep_two_classes(
    leaves: Codes, first: int, targets: Floats, weights: Floats, second: bool, scores: Floats
) -> tuple[float, Floats]:
    """Do `RoutedRows.sweep` for the block of rows from `first`, with one score for each node."""
    loss = 0.0
    totals = np.zeros(len(weights))
    sums = np.zeros(len(scores))
    for tree in range(len(leaves)):
        for row in range(len(totals)):
            totals[row] += scores[leaves[tree, unsigned(first + row)]]
    for row, score in enumerate(totals):
        small = math.exp(-abs(score))
        target = targets[row, 0]
        loss += weights[row] * (max(score, 0.0) + math.log1p(small) - score * target)
        chance = (1.0 if score > 0 else small) / (1 + small)
        totals[row] = weights[row] * _derivative(chance, target, second)
    for tree in range(len(leaves)):
        for row in range(len(totals)):
            sums[leaves[tree, unsigned(first + row)]] += totals[row]
    return loss, sums.reshape(-1, 1)


@inlined
def _turn_to_derivatives(totals: Singles, targets: Floats, weight: float, second: bool) -> float:
    """Replace one row's total scores by the derivatives of its loss, which is returned."""
    greatest = totals[0]
    total = 0.0
    truth = 0.0
    for outcome in range(len(targets)):
        greatest = max(greatest, totals[outcome])
        truth += totals[outcome] * targets[outcome]
    for outcome in range(len(targets)):
        totals[outcome] = math.exp(totals[outcome] - greatest)
        total += totals[outcome]
    for outcome in range(len(targets)):
        totals[outcome] = weight * _derivative(totals[outcome] / total, targets[outcome], second)
    return float(weight * (greatest + math.log(total) - truth))


@kernel
def _sweep_more_classes(
    leaves: Codes, first: int, targets: Floats, weights: Floats, second: bool, scores: Singles
) -> tuple[float, Singles]:
    """Do `RoutedRows.sweep` for the block of rows from `first`, with a score for each class."""
    loss = 0.0
    rows = len(weights)
    width = scores.shape[1]
    totals = np.zeros((rows, width), np.float32)
    sums = np.zeros_like(scores)
    for tree in range(len(leaves)):
        for lane in range(0, width, LANES):
            for row in range(rows):
                leaf = leaves[tree, unsigned(first + row)]
                add_lanes(scores, leaf * width + lane, totals, row * width + lane)
    for row in range(rows):
        loss += _turn_to_derivatives(totals[row], targets[row], weights[row], second)
    for tree in range(len(leaves)):
        for lane in range(0, width, LANES):
            for row in range(rows):
                leaf = leaves[tree, unsigned(first + row)]
                add_lanes(totals, row * width + lane, sums, leaf * width + lane)
    return loss, sums
