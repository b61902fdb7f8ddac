"""Which columns pushed one case, and what each column is worth to the whole model."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from csdesk.engine.base.arrays import Floats, Indices
from csdesk.engine.base.kernels import kernel
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.amounts import with_estimates
from csdesk.engine.data.tables.reading import table_of_one_case
from csdesk.engine.evaluation.assessment import Assessment
from csdesk.engine.forest.flat import LEAF, Splits
from csdesk.engine.forest.routing import find_leaves
from csdesk.engine.model.model import Model
from csdesk.engine.model.policy import Decisions

_MOST_ROWS_SHUFFLED = 20_000
_CASES_TO_SHUFFLE = 5000  # a small table is shuffled again and again, up to about so many


@dataclass(frozen=True, eq=False)
class Explanation:
    """How each column pushed one case.

    The start and the pushes add up to the forest's score for the outcome, before calibration.
    """

    decisions: Decisions  # of the one case, without any limit
    outcome: int
    start: float
    pushes: dict[str, float]  # by column
    is_probability: bool

    @property
    def score(self) -> float:
        return self.start + sum(self.pushes.values())


def explain_case(model: Model, cells: Mapping[str, str], runner: Runner) -> Explanation:
    """Explain a case, crediting each split on its paths with the change that it makes.

    The outcome is the rarer of two; of more, the likeliest that the decision is right for.
    """
    table = table_of_one_case(cells, model.columns)
    forest = model.predictor.forest
    decisions = model.without_limits().decide(table, runner)
    is_binary = len(model.predictor.classes) == 2
    if is_binary:
        outcome = model.policy.rule.class_priority[0]
    else:
        is_served = np.array(model.policy.rule.right_actions) == decisions.actions[0]
        outcome = int((is_served + decisions.probabilities[0] / 2).argmax())
    if forest.scores is None:
        scores = forest.probabilities[:, outcome] / forest.trees
    elif is_binary:
        scores = forest.scores[:, 0] * (1 if outcome else -1)
    else:
        scores = forest.scores[:, outcome] - forest.scores.mean(axis=1)
    one_row = model.encode(table).matrix
    pushes = _pushes(forest.splits, forest.tree_starts, scores, one_row)
    by_column = {name: float(pushes[own].sum()) for name, own in _features_by_column(model).items()}
    start = float(scores[forest.tree_starts[:-1]].sum())
    return Explanation(decisions, outcome, start, by_column, forest.scores is None)


def price_columns(model: Model, assessment: Assessment, runner: Runner) -> dict[str, float]:
    """How much the cost per case rises when a column is shuffled among the cases.

    Amounts are estimated from the shuffled values, but formulas read the true ones.
    No limit applies.
    """
    random = np.random.default_rng(0)
    rows = len(assessment.shares)
    chosen = np.sort(random.permutation(rows)[:_MOST_ROWS_SHUFFLED])
    chosen = np.tile(chosen, max(1, _CASES_TO_SHUFFLE // len(chosen)))
    cases = assessment.cases.select(chosen)
    policy = model.policy.without_limits()
    realised, shares = assessment.realised[:, chosen], cases.weights / cases.weights.sum()
    donors = random.choice(len(chosen), len(chosen), p=shares)

    def cost(matrix: Floats) -> float:
        probabilities = policy.adjust(model.predictor.predict(matrix, runner.quietly()))
        estimates = {each.amount: each.estimate(matrix) for each in policy.rule.amounts}
        actions = policy.claims(probabilities, with_estimates(cases.numbers, estimates)).actions
        return float(np.einsum("n,n->", realised[actions, np.arange(len(actions))], shares))

    matrix = cases.matrix.copy()
    usual = cost(cases.matrix)
    columns = _features_by_column(model)
    rises = dict.fromkeys(columns, 0.0)
    forests = model.predictor.forest, *(each.forest for each in policy.rule.amounts)
    used = {at for forest in forests for at in np.unique(forest.splits.feature).tolist()}
    for done, (name, own) in enumerate(columns.items()):
        runner.report("Pricing the columns", done / len(columns))
        if used & set(own):
            matrix[:, own] = cases.matrix[:, own][donors]
            rises[name] = cost(matrix) - usual
            matrix[:, own] = cases.matrix[:, own]
    return dict(sorted(rises.items(), key=lambda each: -each[1]))


def _features_by_column(model: Model) -> dict[str, list[int]]:
    """The positions of each column's features. A date gives several."""
    columns: dict[str, list[int]] = {}
    for position, feature in enumerate(model.predictor.features):
        columns.setdefault(feature.spec.name, []).append(position)
    return columns


@kernel
def _pushes(splits: Splits, tree_starts: Indices, scores: Floats, one_row: Floats) -> Floats:
    pushes, wanted = np.zeros(one_row.shape[1]), np.ones(1, np.bool_)
    for tree in range(len(tree_starts) - 1):
        node = tree_starts[tree]
        leaf = find_leaves(splits, node, one_row, wanted)[0]
        while splits.feature[node] != LEAF:
            child = node + 1 if leaf < splits.right[node] else splits.right[node]
            pushes[splits.feature[node]] += scores[child] - scores[node]
            node = child
    return pushes
