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

    def finish(sums: Floats, votes: Bools) -> Floats:
        if forest.scores is not None:
            return from_scores(sums)
        with np.errstate(invalid="ignore"):
            return np.asarray(sums / votes.sum(axis=0)[:, None])

    return _walk(forest, matrix, voters, finish, runner)


def sum_scores(
    forest: Forest, matrix: Floats, runner: Runner, voters: Bools | None = None
) -> Floats:
    """Return the sum of the scores of each row's leaves, in the trees that `voters` allows."""
    assert forest.scores is not None
    return _walk(forest, matrix, voters, lambda sums, _: sums, runner)


def _walk(
    forest: Forest,
    matrix: Floats,
    voters: Bools | None,
    finish: Callable[[Floats, Bools], Floats],
    runner: Runner,
) -> Floats:
    """Sum the scores or class shares of each row's leaves, and pass each block through `finish`."""

    def walk_block(rows: slice) -> Floats:
        votes = votes_in(rows, voters, forest.trees)
        block = forest.splits, forest.tree_starts, matrix[rows], votes
        if forest.scores is None:
            sums = _sum_shares(*block, forest.class_weights, float(forest.smoothing))
        else:
            sums = _sum_scores(*block, forest.scores)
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
def _sum_scores(
    splits: Splits, tree_starts: Indices, matrix: Floats, votes: Bools, scores: Floats
) -> Floats:
    sums = np.zeros((len(matrix), scores.shape[1]))
    for tree in range(len(tree_starts) - 1):  # outermost, so that one tree stays in the cache
        leaves = find_leaves(splits, tree_starts[tree], matrix, votes[tree])
        for row in range(len(matrix)):
            leaf = unsigned(leaves[row])
            vote = votes[tree, row]
            for outcome in range(scores.shape[1]):
                sums[row, outcome] += vote * scores[leaf, outcome]
    return sums


@kernel
def _sum_shares(
    splits: Splits,
    tree_starts: Indices,
    matrix: Floats,
    votes: Bools,
    weights: Floats,
    smoothing: float,
) -> Floats:
    """Sum the leaves' class shares. Working them out for all nodes would take much memory."""
    classes = weights.shape[1]
    sums = np.zeros((len(matrix), classes))
    for tree in range(len(tree_starts) - 1):
        leaves = find_leaves(splits, tree_starts[tree], matrix, votes[tree])
        for row in range(len(matrix)):
            leaf = unsigned(leaves[row])
            vote = votes[tree, row]
            total = 0.0
            for outcome in range(classes):
                total += weights[leaf, outcome] + smoothing
            for outcome in range(classes):
                sums[row, outcome] += vote * ((weights[leaf, outcome] + smoothing) / total)
    return sums
