"""Class probabilities from a flat forest."""

import math
from collections.abc import Callable

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats, Indices
from csdesk.engine.base.kernels import kernel, unsigned
from csdesk.engine.base.runner import Runner, row_blocks
from csdesk.engine.forest.flat import Forest, Splits
from csdesk.engine.forest.routing import find_leaves

_LARGEST_BLOCK = 16_384


def predict(forest: Forest, matrix: Floats, runner: Runner, voters: Bools | None = None) -> Floats:
    """Return the class probabilities, rows by classes.

    `voters`, rows by trees, limits each row to some trees. In a forest that averages, a row with
    none gets NaN.
    """
    leaf_values = forest.probabilities if forest.scores is None else forest.scores

    def finish(sums: Floats, votes: Bools) -> Floats:
        if forest.scores is not None:
            return from_scores(sums)
        with np.errstate(invalid="ignore"):
            return np.asarray(sums / votes.sum(axis=0)[:, None])

    return _walk(forest, leaf_values, matrix, voters, finish, runner)


def sum_scores(
    forest: Forest, matrix: Floats, runner: Runner, voters: Bools | None = None
) -> Floats:
    """Return the sum of the scores of each row's leaves, in the trees that `voters` allows."""
    assert forest.scores is not None
    return _walk(forest, forest.scores, matrix, voters, lambda sums, _: sums, runner)


def _walk(
    forest: Forest,
    leaf_values: Floats,
    matrix: Floats,
    voters: Bools | None,
    finish: Callable[[Floats, Bools], Floats],
    runner: Runner,
) -> Floats:
    """Sum `leaf_values` over each row's leaves, passing each block of sums through `finish`."""

    def walk_block(rows: slice) -> Floats:
        votes = votes_in(rows, voters, forest.trees)
        sums = _sum_leaves(forest.splits, forest.tree_starts, leaf_values, matrix[rows], votes)
        return finish(sums, votes)

    # No sum runs across rows, so blocks can be as large as keeps every thread equally busy.
    rounds = math.ceil(len(matrix) / (runner.threads * _LARGEST_BLOCK))
    blocks = row_blocks(len(matrix), math.ceil(len(matrix) / (runner.threads * rounds)))
    return np.concatenate(list(runner.map("Scoring", walk_block, blocks)))


def from_scores(sums: Floats) -> Floats:
    """Turn summed scores into probabilities. A single column is the second class's log odds."""
    return softmax(np.hstack([np.zeros_like(sums), sums]) if sums.shape[1] == 1 else sums)


def softmax(scores: Floats) -> Floats:
    """Turn each row of scores into probabilities that sum to 1."""
    by_class = np.ascontiguousarray(scores.T)  # numpy is slow along a short last axis
    odds = np.exp(by_class - by_class.max(axis=0))
    return np.ascontiguousarray((odds / odds.sum(axis=0)).T)


def votes_in(rows: slice, voters: Bools | None, trees: int) -> Bools:
    """Return which trees vote on a block of rows, as trees by rows. Without `voters`, all do."""
    if voters is None:
        return np.ones((trees, rows.stop - rows.start), dtype=np.bool_)
    return np.ascontiguousarray(voters[rows].T)


@kernel
def _sum_leaves(
    splits: Splits, tree_starts: Indices, leaf_values: Floats, matrix: Floats, votes: Bools
) -> Floats:
    sums = np.zeros((len(matrix), leaf_values.shape[1]))
    for tree in range(len(tree_starts) - 1):  # outermost, so that one tree stays in the cache
        leaves = find_leaves(splits, tree_starts[tree], matrix, votes[tree])
        for row in range(len(matrix)):
            leaf = unsigned(leaves[row])
            vote = votes[tree, row]
            for outcome in range(leaf_values.shape[1]):
                sums[row, outcome] += vote * leaf_values[leaf, outcome]
    return sums
