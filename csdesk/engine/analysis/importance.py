"""What each column is worth to the whole model."""

from collections.abc import Mapping

import numpy as np

from csdesk.engine.base.arrays import Floats
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.amounts import with_estimates
from csdesk.engine.evaluation.assessment import Assessment
from csdesk.engine.model.model import Model

_MOST_ROWS_SHUFFLED = 20_000
_CASES_TO_SHUFFLE = 5000  # a small table is shuffled again and again, up to about so many


def price_columns(model: Model, assessment: Assessment, runner: Runner) -> dict[str, float]:
    """Return how much the cost per case rises when each column is shuffled, the greatest first.

    Amounts are estimated from the shuffled values, but formulas read the true ones. No limit
    applies.
    """
    random = np.random.default_rng(0)
    rows = len(assessment.shares)
    chosen = np.sort(random.permutation(rows)[:_MOST_ROWS_SHUFFLED])
    chosen = np.tile(chosen, max(1, _CASES_TO_SHUFFLE // len(chosen)))
    cases = assessment.cases.select(chosen)
    policy = model.policy.without_limits()
    realised = assessment.realised[:, chosen]
    shares = cases.weights / cases.weights.sum()
    donors = random.choice(len(chosen), len(chosen), p=shares)

    def cost(matrix: Floats) -> float:
        probabilities = policy.adjust(model.predictor.predict(matrix, runner.quietly()))
        estimates = {
            estimator.amount: estimator.estimate(matrix) for estimator in policy.rule.amounts
        }
        values = with_estimates(model.costs.reader(cases.table, cases.rows), estimates)
        actions = policy.case_costs(probabilities, values).actions
        return float(np.einsum("n,n->", realised[actions, np.arange(len(actions))], shares))

    matrix = cases.matrix.copy()
    unshuffled_cost = cost(cases.matrix)
    columns = _features_by_column(model)
    rises = dict.fromkeys(columns, 0.0)
    forests = model.predictor.forest, *(estimator.forest for estimator in policy.rule.amounts)
    used = {at for forest in forests for at in np.unique(forest.splits.feature).tolist()}
    for done, (name, positions) in enumerate(columns.items()):
        runner.report("Pricing the columns", done / len(columns))
        if used & set(positions):
            matrix[:, positions] = cases.matrix[:, positions][donors]
            rises[name] = cost(matrix) - unshuffled_cost
            matrix[:, positions] = cases.matrix[:, positions]
    return dict(sorted(rises.items(), key=lambda item: -item[1]))


def rank_columns(model: Model, worth: Mapping[str, float]) -> list[str]:
    """List the model's columns by falling worth, and the worthless by the rows that they split."""
    forest = model.predictor.forest
    columns = _features_by_column(model)
    is_split = ~forest.is_leaf
    rows = np.einsum("nk->n", forest.class_weights)[is_split]
    rows_split = np.bincount(forest.splits.feature[is_split], rows, len(model.predictor.features))
    return sorted(
        columns, key=lambda name: (-max(worth.get(name, 0), 0), -rows_split[columns[name]].sum())
    )


def _features_by_column(model: Model) -> dict[str, list[int]]:
    """Return the positions of each column's features. A date gives several."""
    columns: dict[str, list[int]] = {}
    for position, feature in enumerate(model.predictor.features):
        columns.setdefault(feature.column, []).append(position)
    return columns
