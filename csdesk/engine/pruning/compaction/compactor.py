"""Shrinking a forest by turns: fit all its leaves together, then cut the splits that add least."""

from dataclasses import dataclass, replace
from enum import StrEnum, auto
from typing import NamedTuple

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats, Ints
from csdesk.engine.base.optimising import minimise
from csdesk.engine.base.runner import Runner, row_blocks
from csdesk.engine.data.dataset import Cases
from csdesk.engine.forest.flat import Forest
from csdesk.engine.forest.predict import predict
from csdesk.engine.forest.routing import find_leaves
from csdesk.engine.forest.walks import node_depths, sum_upwards
from csdesk.engine.pruning.alphas import with_alphas
from csdesk.engine.pruning.compaction.contrasts import Contrasts
from csdesk.engine.pruning.compaction.likelihood import RoutedRows
from csdesk.engine.pruning.cut import keep_splits, reached_nodes
from csdesk.engine.pruning.directions import enforce_directions, nearest_obeying

MOST_TREES = 100
MOST_LEAVES = 30_000  # so that a node's number fits in 16 bits
_STEPS = 15  # of the optimiser, which starts from the last fit
_TOLERANCE = 1e-4
_PRICE_OF_A_TREE = 5  # in splits
_TRUST_IN_SMALL_NODES = 0.25  # a contrast's prior variance goes with this power of its reach
_STIFFNESS = 30  # of the directions, against the curvature of the loss
_DAMPING = 3  # contrasts that the penalty dominates are the least in need of long steps


class TreeSource(StrEnum):
    """Where the trees of a small forest come from."""

    FOREST = auto()  # they are the tops of the full forest's trees
    BOOSTING = auto()  # they were boosted to follow a teacher
    RULES = auto()  # the one tree was chosen to be read


@dataclass(frozen=True, eq=False)
class Compacted:
    """A small forest, and where its trees came from."""

    forest: Forest
    origins: Ints  # each node's number in the full forest; empty if it is no part of that
    source: TreeSource


class Examples(NamedTuple):
    """The rows that leaves are fitted to."""

    matrix: Floats
    chances: Floats  # rows by classes
    weights: Floats


def real_examples(cases: Cases, classes: int) -> Examples:
    """Return the cases as examples, with a chance of 1 for the truth and a mean weight of 1."""
    chances = np.eye(classes)[cases.outcomes]
    return Examples(cases.matrix, chances, cases.weights / cases.weights.mean())


class Compactor:
    """Shrinks a forest, and refits its leaves to the examples at each size.

    Boosted trees start whole, with their own scores. A forest that averages starts from the top of
    its first trees, as its alphas rank their splits, and with no scores.
    """

    def __init__(
        self, forest: Forest, examples: Examples, runner: Runner, signs: Ints | None = None
    ) -> None:
        self._runner = runner
        self._signs = signs
        self._source = TreeSource.FOREST if forest.scores is None else TreeSource.BOOSTING
        if forest.scores is None:
            kept, self._forest = _top_of(forest)
            self._origins = np.flatnonzero(kept)
            self._contrasts = Contrasts(self._forest)
            intercept = _usual_scores(examples)
            self._parameters = np.zeros((len(self._contrasts.splits) + 1, len(intercept)))
            self._parameters[-1] = intercept
        else:
            self._forest = forest
            self._origins = np.arange(len(forest.alphas))
            self._contrasts = Contrasts(forest)
            self._parameters = self._contrasts.parameters_of(forest.scores)
        self._penalties = np.zeros((len(self._parameters), 1))
        self.learn_from(examples)

    @property
    def leaves(self) -> int:
        """The number of leaves at the current size."""
        return self._forest.leaves

    @property
    def result(self) -> Compacted:
        """The forest at the current size, with its fitted scores made to obey the directions."""
        scores = self._contrasts.node_scores(self._parameters)
        forest = enforce_directions(replace(self._forest, scores=scores), self._signs)
        origins = self._origins if self._source is TreeSource.FOREST else np.arange(0)
        return Compacted(forest, origins, self._source)

    def predict(self, matrix: Floats) -> Floats:
        """Return the current forest's class probabilities, rows by classes."""
        return predict(self.result.forest, matrix, self._runner)

    def learn_from(self, examples: Examples) -> None:
        """Fit to these examples from now on. Those with no weight are left out."""
        forest = self._forest
        used = np.flatnonzero(examples.weights)
        chances = examples.chances[used]
        weights = examples.weights[used]
        leaves = np.empty((forest.trees, len(used)), np.uint16)

        def route(rows: slice) -> None:  # a block stays in the cache for all the trees
            matrix = examples.matrix[used[rows]]
            all_rows = np.ones(len(matrix), np.bool_)
            for tree, root in enumerate(forest.tree_starts[:-1]):
                leaves[tree, rows] = find_leaves(forest.splits, root, matrix, all_rows)

        list(self._runner.map("Refitting", route, row_blocks(len(used))))
        targets = np.ascontiguousarray(chances[:, 1:] if chances.shape[1] == 2 else chances)
        self._rows = RoutedRows(leaves, targets, weights)

    def refit(self, spread: float) -> None:
        """Fit the scores of all the leaves together, starting from the last fit.

        The penalty is such that, a priori, a row's total score has a standard deviation of about
        `spread`.
        """
        contrasts = self._contrasts
        shape = self._parameters.shape
        variances = contrasts.reach**_TRUST_IN_SMALL_NODES
        total = (variances * contrasts.reach).sum()
        penalties = np.append(total / spread**2 / variances, 0.0)[:, None]  # none on the intercept
        self._penalties = penalties
        scale = 1 / np.sqrt(self._curvature() + _DAMPING * penalties + (penalties == 0))

        def objective(scaled: Floats) -> tuple[float, Floats]:
            parameters = scaled.reshape(shape) * scale
            loss, sums = self._sweep(contrasts.node_scores(parameters))
            pull = penalties * parameters
            gradient = (contrasts.collect(sums, 1) + pull) * scale
            return loss + (pull * parameters).sum() / 2, gradient.ravel()

        best = minimise(objective, (self._parameters / scale).ravel(), _STEPS, _TOLERANCE)
        self._parameters = best.reshape(shape) * scale

    def shrink(self, leaves: int) -> None:
        """Prune to at most so many leaves, weakest links first, without refitting.

        A split is worth what the objective would lose without it.
        """
        old = self._forest
        splits = self._contrasts.splits
        worth = np.zeros(len(old.alphas))
        worth[splits] = ((self._curvature() + self._penalties) * self._parameters**2)[:-1].sum(1)
        risks = sum_upwards(old.splits.right, worth[:, None])[:, 0]
        ranked = with_alphas(old, lambda tree: risks[old.nodes_of(tree)], self._runner)
        for tree in range(old.trees):
            _charge_for_the_tree(ranked.alphas[old.nodes_of(tree)])
        kept, self._forest = _strongest(ranked, leaves)

        # In depth-first order, the last kept node before a lost leaf is the one that replaces it.
        renumbered = (np.cumsum(kept) - 1).astype(np.uint16)
        routes = self._rows.leaves
        trees = np.flatnonzero(kept[old.tree_starts[:-1]])
        for place, earlier in enumerate(trees):
            routes[place] = renumbered.take(routes[earlier])
        self._rows = replace(self._rows, leaves=routes[: len(trees)])
        self._contrasts = Contrasts(self._forest)
        self._origins = self._origins[kept]
        remaining = np.searchsorted(splits, np.flatnonzero(kept)[self._contrasts.splits])
        self._parameters = self._parameters[np.append(remaining, -1)]
        self._penalties = self._penalties[np.append(remaining, -1)]

    def _sweep(self, scores: Floats) -> tuple[float, Floats]:
        """Return the loss and its derivatives at the leaves, with a penalty for disobeying.

        The penalty is for going against a direction. It lets the other leaves make up for those
        that must be moved in the end.
        """
        loss, sums = self._rows.sweep(scores, self._runner)
        if self._signs is None:
            return loss, sums
        forest = self._forest
        rows = self._rows
        gaps = scores - nearest_obeying(forest, scores, self._signs)
        shares = forest.class_weights.sum(axis=1) * forest.is_leaf / forest.class_weights[0].sum()
        rate = np.average(rows.targets[:, 0], weights=rows.weights)
        pull = _STIFFNESS * rows.weights.sum() * rate * (1 - rate) * shares[:, None] * gaps
        return loss + (pull * gaps).sum() / 2, sums + pull

    def _curvature(self) -> Floats:
        """Return the second derivative of the loss by each parameter."""
        scores = self._contrasts.node_scores(self._parameters)
        return self._contrasts.collect(self._rows.sweep(scores, self._runner, second=True)[1], 2)


def _top_of(forest: Forest) -> tuple[Bools, Forest]:
    """Return the nodes that compaction starts from, and their forest."""
    alphas = forest.alphas
    if forest.trees > MOST_TREES:
        alphas = np.where(np.arange(len(alphas)) < forest.tree_starts[MOST_TREES], alphas, 0)
    return _strongest(replace(forest, alphas=alphas, smoothing=0.0), MOST_LEAVES)


def _usual_scores(examples: Examples) -> Floats:
    """Return the scores that give every row the classes' overall shares."""
    logs = np.log(np.einsum("nk,n->k", examples.chances, examples.weights) + 0.5)
    return np.asarray(np.diff(logs) if len(logs) == 2 else logs - logs.max())


def _charge_for_the_tree(alphas: Floats) -> None:
    """Cap one tree's alphas in place, so that it lasts only while it also pays for being a tree."""
    ordered = np.sort(alphas)[::-1]
    limit = (np.cumsum(ordered) / (np.arange(len(ordered)) + 1 + _PRICE_OF_A_TREE)).max()
    np.minimum(alphas, limit, out=alphas)


def _strongest(forest: Forest, leaves: int) -> tuple[Bools, Forest]:
    """Keep the splits with the greatest alphas that fit in so many leaves.

    Return a mask of the nodes that stay, and their forest. Bare roots are dropped, unless no split
    stays, in which case the first root does.
    """
    roots = forest.tree_starts[:-1]
    splits = np.flatnonzero(forest.alphas > 0)
    if len(splits) > leaves:  # spares sorting them all
        alphas = forest.alphas[splits]
        splits = splits[alphas >= np.partition(alphas, -leaves)[-leaves]]
    depths = node_depths(forest)[splits]
    order = np.lexsort((depths, -forest.alphas[splits]))
    remaining = np.zeros(len(forest.alphas), np.bool_)
    leaves_added = 1 + (depths[order] == 0)  # a root's split brings two leaves, and any other one
    is_within_budget = np.cumsum(leaves_added) <= leaves
    remaining[splits[order][is_within_budget]] = True
    trees = remaining[roots] if remaining.any() else roots == 0
    return reached_nodes(forest, remaining, trees), keep_splits(forest, remaining, trees)
