"""The stages in order. The window and the command line both work through these and nothing else.

read_table -> prepare_dataset -> grow_forest -> rank_branches -> a cut -> prune -> build_model
                     `-> review_costs -------------------------------------------------^

A cut comes from trace_path or hold_contest. Growing never depends on the costs.
Ranking and pruning do only for some methods, so by default a change of costs repeats none of them.
"""

from csdesk.engine.costs.exchange.reading import read_cost_table
from csdesk.engine.costs.review import review_costs
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.data.dataset import Dataset, prepare_dataset
from csdesk.engine.data.reading import read_table
from csdesk.engine.decisions.conditions import AS_IN_THE_TABLE, Conditions
from csdesk.engine.decisions.evaluation import sum_up
from csdesk.engine.decisions.ledger import open_ledger
from csdesk.engine.decisions.population import find_population
from csdesk.engine.evidence.trial import Trial
from csdesk.engine.finishing import Pruned, prune
from csdesk.engine.forest.grow import grow_forest
from csdesk.engine.model import Model
from csdesk.engine.pruning.methods import rank_branches
from csdesk.engine.pruning.path import trace_path
from csdesk.engine.recommending.choice import recommend
from csdesk.engine.recommending.contest import hold_contest
from csdesk.engine.scoring import ScoredFile, score_file
from csdesk.engine.storage.model_file import load_model, save_model

__all__ = [
    "Pruned",
    "ScoredFile",
    "build_model",
    "grow_forest",
    "hold_contest",
    "load_model",
    "prepare_dataset",
    "prune",
    "rank_branches",
    "read_cost_table",
    "read_table",
    "recommend",
    "review_costs",
    "save_model",
    "score_file",
    "trace_path",
    "try_model",
]


def build_model(
    dataset: Dataset, pruned: Pruned, rule: CostRule, conditions: Conditions = AS_IN_THE_TABLE
) -> Model:
    return try_model(dataset, pruned, rule, conditions).model


def try_model(
    dataset: Dataset, pruned: Pruned, rule: CostRule, conditions: Conditions = AS_IN_THE_TABLE
) -> Trial:
    """The pruned forest with this rule, on the rows that judge it. It walks no tree."""
    population = find_population(dataset, conditions.base_rates)
    limit = conditions.limit_for(rule)
    judged = conditions.carry(dataset, pruned.judged)
    ledger = open_ledger(judged, rule, limit)
    factors = tuple(population.factors.tolist()) if population else (1.0,) * len(dataset.classes)
    model = Model(
        dataset.target,
        dataset.features,
        tuple(dataset.train.table.column(name).spec for name in rule.table.columns),
        pruned.forest,
        pruned.calibration,
        population,
        rule,
        limit,
        pruned.unpruned_leaves,
        len(dataset.train.rows),
        dataset.profiles(factors),
        sum_up(judged, ledger, conditions.today),
    )
    return Trial(model, dataset, pruned, conditions, judged, ledger)
