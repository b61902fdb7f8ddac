"""The stages in order. The window and the command line both work through these and nothing else.

read_table -> prepare_dataset -> grow_forest -> rank_branches -> trace_path -> prune -> build_model
                     `-> review_costs ------------------------------^-------------------^

Growing never depends on the costs. Ranking and pruning do only for some methods, so by default a
change of costs repeats none of the three.
"""

from dataclasses import dataclass

from csdesk.engine.arrays import Bools, Floats
from csdesk.engine.costs.exchange.reading import read_cost_table
from csdesk.engine.costs.review import review_costs
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.data.dataset import Cases, Dataset, prepare_dataset
from csdesk.engine.data.reading import read_table
from csdesk.engine.decisions.evaluation import Source, evaluate
from csdesk.engine.forest.flat import Forest
from csdesk.engine.forest.grow import GrownForest, grow_forest
from csdesk.engine.forest.predict import predict
from csdesk.engine.model import Decisions, Model
from csdesk.engine.pruning.cut import keep_splits
from csdesk.engine.pruning.methods import Cut, rank_branches, remaining_splits
from csdesk.engine.pruning.path import trace_path
from csdesk.engine.runner import Runner
from csdesk.engine.scoring import ScoredFile, score_file
from csdesk.engine.storage.model_file import load_model, save_model

__all__ = [
    "Pruned",
    "ScoredFile",
    "build_model",
    "decide_test_rows",
    "grow_forest",
    "load_model",
    "prepare_dataset",
    "prune",
    "rank_branches",
    "read_cost_table",
    "read_table",
    "review_costs",
    "save_model",
    "score_file",
    "trace_path",
]


@dataclass(frozen=True, eq=False)
class Pruned:
    """A pruned forest, and its probabilities for the cases that it is judged on."""

    forest: Forest
    remaining: Bools  # the splits of the full forest that it keeps
    unpruned_leaves: int
    cases: Cases
    source: Source
    probabilities: Floats


def prune(
    dataset: Dataset, grown: GrownForest, cut: Cut, rule: CostRule | None, runner: Runner
) -> Pruned:
    """Cut, and predict the test rows. With none, predict the training rows out of bag."""
    remaining, judges = remaining_splits(grown, dataset.train, cut, rule, runner)
    forest = keep_splits(grown.forest, remaining)
    if dataset.test:
        cases, source = dataset.test, Source.TEST
        probabilities = predict(forest, cases.matrix, runner)
    else:
        cases, source = dataset.train, Source.CROSS_VALIDATED if grown.folds else Source.OUT_OF_BAG
        judge = keep_splits(grown.judge.forest, judges)
        probabilities = predict(judge, cases.matrix, runner, grown.judge.out_of_bag)
    return Pruned(forest, remaining, grown.forest.leaves, cases, source, probabilities)


def build_model(dataset: Dataset, pruned: Pruned, rule: CostRule) -> Model:
    """The pruned forest with this rule, evaluated. It walks no tree, so it is quick."""
    return Model(
        dataset.target,
        dataset.features,
        tuple(dataset.train.table.column(name).spec for name in rule.table.columns),
        pruned.forest,
        rule,
        pruned.unpruned_leaves,
        evaluate(pruned.probabilities, pruned.cases, rule, pruned.source),
    )


def decide_test_rows(pruned: Pruned, rule: CostRule) -> Decisions | None:
    if pruned.source is not Source.TEST:
        return None
    actions, expected = rule.choose(pruned.probabilities, rule.table.evaluate(pruned.cases.numbers))
    return Decisions(rule, actions, pruned.probabilities, expected, flags={})
