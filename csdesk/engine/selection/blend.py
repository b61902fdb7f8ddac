"""The teacher for two classes: the forest, blended with boosted trees and a linear model.

Forests share their blind spots, so these learners are unlike each other. Rows that each fold held
out choose their settings and their weights in the blend.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from operator import call
from typing import Any

import numpy as np

from csdesk.engine.base.arrays import Floats, Ints
from csdesk.engine.base.optimising import minimise, one_blas_thread
from csdesk.engine.base.runner import Runner
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.forest.boosting import Booster, Folds, Parameters
from csdesk.engine.forest.flat import Forest
from csdesk.engine.forest.predict import from_scores, predict, sum_scores
from csdesk.engine.forest.settings import ForestSettings
from csdesk.engine.selection.distillation import grow_extra_trees

LogOdds = Callable[[Floats], Floats]  # a fitted model: from rows to the second class's log odds

_CAUTIOUS = {"learning_rate": 0.1, "cat_smooth": 50, "cat_l2": 50, "max_cat_threshold": 8}
_SMALL_TREES = _CAUTIOUS | {"num_leaves": 4, "feature_fraction": 0.5}
# Large trees would find luck among many labels, so they leave the rare ones to the linear model.
_LARGE_TREES = _CAUTIOUS | {"num_leaves": 31, "feature_fraction": 0.8, "max_bin": 255}
_LARGE_TREES |= {"cat_smooth": 200, "cat_l2": 200}
_RANDOM_CUTS = _CAUTIOUS | {"num_leaves": 16, "feature_fraction": 0.8, "extra_trees": True}
_MORE_TREES = 1.1  # for all the rows, as a multiple of what suited the folds
_INVERSE_PENALTIES = 0.02, 0.3  # of the linear model
_SOFT_LIMIT = 3  # standard deviations, which a number approaches but never passes
_LEAST_VOTE = 0.01  # so that a unanimous forest has finite log odds
_PULL_TO_EQUAL_WEIGHTS = 20  # in units of the summed log loss
_FOREST_LEADS = 0.45  # of the weights
_LEAST_WEIGHT = 0.03  # a member with less is not worth its time


@dataclass(frozen=True, eq=False)
class Blend:
    """A weighted sum of the log odds of several models."""

    members: Sequence[LogOdds]
    weights: Floats
    offset: float
    forest_share: float  # of the weights. It is high where near rows have the same outcome
    size: float  # the leaves of a typical member, by which a pupil's are planned

    def predict(self, matrix: Floats) -> Floats:
        """Return each row's chances of the two classes."""
        weighted = zip(self.members, self.weights, strict=True)
        log_odds = sum((weight * member(matrix) for member, weight in weighted), self.offset)
        return from_scores(np.asarray(log_odds)[:, None])


@dataclass(frozen=True, eq=False)
class _Learner:
    """One way to learn, as it was tried on the folds."""

    by_fold: Sequence[LogOdds]
    held_out: Floats  # the log odds of the judged rows, fold after fold
    fit_all_rows: Callable[[], LogOdds]
    size: int  # in leaves, or for a linear model in features


def fit_blends(
    datasets: Sequence[Dataset],
    forests: Sequence[Forest],
    folds: Folds,
    booster: Booster,
    settings: ForestSettings,
    runner: Runner,
) -> list[Blend]:
    """Return a blend for each dataset and its forest: those of the folds, and then the whole."""
    dataset = datasets[-1]
    train = datasets[-1].train
    weights = train.weights / train.weights.mean()
    judged = np.concatenate([np.flatnonzero(judge) for _, judge in folds])
    alone = runner.on_one_thread()

    def tried(
        by_fold: Sequence[LogOdds], fit_all_rows: Callable[[], LogOdds], size: int
    ) -> _Learner:
        pairs = zip(by_fold, folds, strict=True)
        held_out = np.concatenate([model(train.matrix[judge]) for model, (_, judge) in pairs])
        return _Learner(by_fold, held_out, fit_all_rows, size)

    def try_boosting(parameters: Parameters) -> _Learner:
        rows = train.matrix, train.outcomes.astype(float), weights
        boosted = booster.boost_folds(*rows, folds, parameters)
        trees = math.ceil(_MORE_TREES * max(forest.trees for forest in boosted))
        return tried(
            [partial(_summed_scores, forest, alone) for forest in boosted],
            lambda: partial(_summed_scores, booster.boost(*rows, trees, parameters), alone),
            boosted[0].leaves,
        )

    def try_line(inverse_penalty: float) -> _Learner:
        def fit(weights: Floats) -> LogOdds:
            runner.stop_if_cancelled()
            return lines.fit(inverse_penalty, weights)

        return tried(
            [fit(weights * learn) for learn, _ in folds],
            partial(fit, weights),
            len(dataset.features),
        )

    def try_forests(forests: Sequence[Forest]) -> _Learner:
        *by_fold, whole = (partial(_votes_as_log_odds, forest, alone) for forest in forests)
        return tried(by_fold, lambda: whole, forests[-1].leaves)

    def loss(learner: _Learner) -> float:
        return _log_loss(learner.held_out, train.outcomes[judged], weights[judged])

    def weigh(learners: Sequence[_Learner]) -> tuple[Floats, float]:
        held_out = np.column_stack([learner.held_out for learner in learners])
        return _fit_weights(held_out, train.outcomes[judged], weights[judged])

    lines = _LinearModels(dataset)
    trials = [
        *(partial(try_boosting, trees) for trees in (_RANDOM_CUTS, _LARGE_TREES, _SMALL_TREES)),
        *(partial(try_line, inverse_penalty) for inverse_penalty in _INVERSE_PENALTIES),
        partial(try_forests, forests),
    ]
    with one_blas_thread():
        random_cuts, large, small, *linear, forest = runner.map("", call, trials)
        learners = [random_cuts, min(large, small, key=loss), min(linear, key=loss), forest]
        shares, offset = weigh(learners)
        if shares[-1] > _FOREST_LEADS * shares.sum():  # then its smoother kin is worth growing
            extra = [grow_extra_trees(rows, settings, runner).forest for rows in datasets]
            learners.append(try_forests(extra))
            shares, offset = weigh(learners)
        kept = [learner for learner, share in zip(learners, shares, strict=True) if share]
        whole = list(runner.map("", call, [learner.fit_all_rows for learner in kept]))
    by_fold = zip(*(learner.by_fold for learner in kept), strict=True)
    size = math.exp(np.average(np.log([learner.size for learner in learners]), weights=shares))
    forest_share = float(shares[learners.index(forest) :].sum() / shares.sum())
    return [
        Blend(members, shares[shares > 0], offset, forest_share, size)
        for members in (*by_fold, whole)
    ]


def _summed_scores(forest: Forest, runner: Runner, matrix: Floats) -> Floats:
    return sum_scores(forest, matrix, runner)[:, 0]


def _votes_as_log_odds(forest: Forest, runner: Runner, matrix: Floats) -> Floats:
    votes = predict(forest, matrix, runner) + _LEAST_VOTE
    return np.asarray(np.log(votes[:, 1] / votes[:, 0]))


def _log_loss(log_odds: Floats, outcomes: Ints, weights: Floats) -> float:
    return float(weights @ (np.logaddexp(0, log_odds) - outcomes * log_odds))


def _fit_weights(log_odds: Floats, outcomes: Ints, weights: Floats) -> tuple[Floats, float]:
    """Fit a logistic regression with no negative weights, and return those and its offset."""
    members = log_odds.shape[1]
    columns = np.column_stack([log_odds, np.ones(len(log_odds))])
    equal = np.append(np.full(members, 1 / members), 0.0)

    def objective(parameters: Floats) -> tuple[float, Floats]:
        blended = columns @ parameters
        apart = parameters - equal
        errors = weights * (from_scores(blended[:, None])[:, 1] - outcomes)
        loss = _log_loss(blended, outcomes, weights) + _PULL_TO_EQUAL_WEIGHTS * apart @ apart / 2
        return loss, errors @ columns + _PULL_TO_EQUAL_WEIGHTS * apart

    best = minimise(objective, equal, 100, 1e-9, [(0, None)] * members + [(None, None)])
    is_used = best[:-1] >= min(_LEAST_WEIGHT, best[:-1].max())
    bounds = [(1e-9, None) if used else (0, 0) for used in is_used]
    best = minimise(objective, best, 100, 1e-9, [*bounds, (None, None)])
    return best[:-1], float(best[-1])


class _LinearModels:
    """Fits logistic regressions on standardised numbers, with a column for each label."""

    def __init__(self, dataset: Dataset) -> None:
        train = dataset.train
        order = dataset.train.feature_order
        levels = np.array([len(feature.levels) for feature in dataset.features])
        self._numbers = order[levels[order] == 0]
        self._categories = order[levels[order] > 0]
        self._blank_codes = levels[self._categories]
        self._outcomes = train.outcomes

        numbers = train.matrix[:, self._numbers]
        self._has_blanks = np.isnan(numbers).any(axis=0)
        # Dividing by the largest value first keeps the squares from overflowing.
        self._largest = np.abs(np.nan_to_num(numbers)).max(axis=0).clip(1e-300)
        scaled = np.ma.masked_invalid(numbers / self._largest)
        self._means = scaled.mean(axis=0).filled(0)
        self._deviations = scaled.std(axis=0).filled(1).clip(1e-12)
        self._design = self._encode(train.matrix)

    def fit(self, inverse_penalty: float, weights: Floats) -> LogOdds:
        """Fit to the training rows that have a weight."""
        from sklearn.linear_model import LogisticRegression  # slow to import

        model = LogisticRegression(C=inverse_penalty, tol=1e-3, max_iter=1000)
        model.fit(self._design, self._outcomes, sample_weight=weights)
        return lambda matrix: np.asarray(model.decision_function(self._encode(matrix)))

    def _encode(self, matrix: Floats) -> Any:
        from scipy import sparse

        numbers = matrix[:, self._numbers]
        standard = np.nan_to_num((numbers / self._largest - self._means) / self._deviations)
        softened = standard / np.hypot(1, standard / _SOFT_LIMIT)
        dense = np.hstack([softened, np.isnan(numbers[:, self._has_blanks])])
        if not len(self._categories):
            return dense
        codes = matrix[:, self._categories]
        codes = np.where(np.isnan(codes), self._blank_codes, codes).astype(np.int64)
        ends = np.cumsum(self._blank_codes + 1)
        columns = codes + ends - (self._blank_codes + 1)
        row_starts = np.arange(len(matrix) + 1) * len(ends)
        labels = sparse.csr_array(
            (np.ones(columns.size), columns.ravel(), row_starts), (len(matrix), ends[-1])
        )
        return sparse.hstack([sparse.csr_array(dense), labels], format="csr")
