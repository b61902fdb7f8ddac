"""The best single tree of a few leaves, whose rules a person can apply by hand.

One greedy tree is often led astray by its first splits. So trees are grown on many samples, each is
pruned on all the rows, and the one that fits those best is kept (Tibshirani and Knight's bumping).
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from operator import itemgetter

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats, Ints
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import count
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.folds import fold_dataset
from csdesk.engine.evaluation.assessment import assess
from csdesk.engine.forest.flat import Forest
from csdesk.engine.forest.grow import grow_forest
from csdesk.engine.forest.predict import predict
from csdesk.engine.forest.settings import ForestSettings
from csdesk.engine.forest.walks import sum_at_nodes
from csdesk.engine.pruning.alphas import LEAST_ALPHA, with_alphas
from csdesk.engine.pruning.compaction.compactor import Compacted, TreeSource, real_examples
from csdesk.engine.pruning.cut import keep_splits, reached_nodes
from csdesk.engine.pruning.directions import Direction, enforce_directions, find_signs
from csdesk.engine.pruning.losses import Loss
from csdesk.engine.pruning.risks import Risk, impurity_risks
from csdesk.engine.selection.selector import Selection, recommend
from csdesk.engine.selection.sentences import describe_loss
from csdesk.engine.selection.survey import CompactCut, make_candidate, survey_folds
from csdesk.engine.selection.tradeoff import Tradeoff, costs_under_limits, weigh

_TREES = 40
_MOST_ROWS = 30_000
_ROWS_PER_LEAST_LEAF = 300
_LEAST_LEAF = 5
_SHARES_OF_THE_MOST = 1 / 4, 1 / 2, 3 / 4, 1


def find_rules(
    dataset: Dataset,
    forests: Tradeoff,
    most: int,
    seed: int,
    directions: tuple[Direction, ...],
    runner: Runner,
) -> Selection:
    """Choose the best single tree with at most `most` leaves.

    The selection's reason says what it loses against the recommended forest on held-out rows.
    """
    reference = forests.candidates[recommend(forests)]
    stakes = _stakes(dataset, forests)
    sizes = sorted({max(round(most * share), min(most, 2)) for share in _SHARES_OF_THE_MOST})
    quiet = runner.quietly()
    signs = find_signs(directions, dataset)
    # A stored survey may have had other folds, so the rows are matched by their numbers.
    judged = np.searchsorted(dataset.train.rows, reference.held_out.cases.rows)
    folds = [fold for fold in survey_folds(dataset, seed, wants_all=True) if fold[1][judged].any()]
    chances = np.zeros((len(sizes), *reference.held_out.probabilities.shape))
    for done, (learn, judge) in enumerate(folds):
        runner.report("Finding the rules", done / (len(folds) + 1))
        trees = _best_trees(fold_dataset(dataset, learn, judge), stakes, sizes, seed, signs, quiet)
        matrix = reference.held_out.cases.matrix[judge[judged]]
        chances[:, judge[judged]] = [predict(tree, matrix, quiet) for tree in trees]

    candidates = [reference]
    trees = _best_trees(dataset, stakes, sizes, seed, signs, quiet)
    for tree, of_stand_ins in zip(trees, chances, strict=True):
        held_out = reference.held_out.with_probabilities(of_stand_ins)
        cut = CompactCut(Compacted(tree, np.arange(0), TreeSource.RULES), held_out)
        candidates.append(make_candidate(cut, tree, held_out, dataset))
    tradeoff = weigh(candidates, forests.policy, forests.scenario, forests.goal, quiet)
    at = recommend(tradeoff, np.arange(len(candidates)) > 0)
    reason = (
        f"One tree of {count(candidates[at].leaves, 'rule')}. Against the recommended forest, it "
        f"{describe_loss(tradeoff, at)}."
    )
    return Selection(candidates[at].cut, reason=reason)


def _stakes(dataset: Dataset, forests: Tradeoff) -> Floats:
    """Return how much a row of each class matters, so that splits lie near the switch point."""
    policy = forests.policy
    classes = len(dataset.classes)
    stakes = np.ones(classes)
    if forests.goal is Loss.COST:
        assessment = assess(forests.candidates[0].held_out, policy)
        regrets = np.ptp(costs_under_limits([assessment]), axis=1).mean(axis=0)
        stakes = regrets / regrets.max() if regrets.any() else stakes
    stakes = stakes * (policy.population.factors if policy.population else 1)
    return np.asarray((stakes / stakes.max()).clip(1e-6))


def _best_trees(
    dataset: Dataset,
    stakes: Floats,
    sizes: Sequence[int],
    seed: int,
    signs: Ints | None,
    runner: Runner,
) -> list[Forest]:
    """Return, for each size, the best tree of at most that many leaves."""
    train = dataset.train
    drawn = np.sort(np.random.default_rng(seed).permutation(len(train.rows))[:_MOST_ROWS])
    settings = ForestSettings(
        _TREES,
        seed=seed,
        features_per_split=math.ceil(len(dataset.features) / 2),
        max_depth=math.ceil(math.log2(max(sizes))) + 2,
        min_leaf=max(_LEAST_LEAF, len(drawn) // _ROWS_PER_LEAST_LEAF),
        class_weights=tuple(zip(dataset.classes, stakes.tolist(), strict=True)),
    )
    grown = grow_forest(replace(dataset, train=train.select(drawn)), settings, runner).forest
    matrix, outcomes, weights = real_examples(train, len(stakes))

    def count_rows(tree: int) -> Floats:
        return sum_at_nodes(grown, tree, matrix, weights, outcomes)

    counts = np.concatenate(list(runner.map("", count_rows, range(_TREES))))
    weighted = replace(grown, class_weights=counts * stakes)
    # Errors alone would tie too often, and impurity alone spends rules that change no decision.
    gini, errors = (impurity_risks(weighted, risk) for risk in (Risk.GINI, Risk.ERROR))
    forest = replace(grown, class_weights=counts, smoothing=1.0)
    forest = with_alphas(forest, lambda tree: gini(tree) + errors(tree), runner)
    risks = np.concatenate([gini(tree) + errors(tree) for tree in range(_TREES)])

    def pruned(tree: int, size: int) -> tuple[float, Bools, Bools]:
        is_in_tree = np.zeros(len(risks), np.bool_)
        is_in_tree[forest.nodes_of(tree)] = True
        strongest = np.sort(np.append(forest.alphas[is_in_tree], np.zeros(size)))[::-1]
        splits = is_in_tree & (forest.alphas > max(strongest[size - 1], LEAST_ALPHA))
        alone = np.arange(_TREES) == tree
        return risks[reached_nodes(forest, splits, alone) & ~splits].sum(), splits, alone

    best = (
        min((pruned(tree, size) for tree in range(_TREES)), key=itemgetter(0)) for size in sizes
    )
    return [
        enforce_directions(keep_splits(forest, splits, alone), signs) for _, splits, alone in best
    ]
