"""The stages in order. The window and the command line both work through these and nothing else.

read_table -> prepare_dataset -> grow_forest -> rank_branches -> a cut -> prune -> build_model
                     `-> review_costs -------------------------------------------------^

A cut comes from trace_path or survey_sizes. Growing never depends on the costs.
Ranking and pruning do only for some methods, so by default a change of costs repeats none of them.
"""

from csdesk.engine.analysis.run import Run
from csdesk.engine.costs.exchange.reading import read_cost_table
from csdesk.engine.costs.review import review_costs
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.data.dataset import Dataset, prepare_dataset
from csdesk.engine.data.tables.reading import read_table
from csdesk.engine.evaluation.assessment import open_assessment
from csdesk.engine.evaluation.summary import sum_up
from csdesk.engine.forest.grow import grow_forest
from csdesk.engine.model.model import Model
from csdesk.engine.model.population import find_population
from csdesk.engine.model.scenario import AS_IN_THE_TABLE, Scenario
from csdesk.engine.pruning.methods import rank_branches
from csdesk.engine.pruning.path import trace_path
from csdesk.engine.scoring.files import ScoredFile, score_file
from csdesk.engine.selection.fitting import Fitted, prune
from csdesk.engine.selection.recommendation import recommend
from csdesk.engine.selection.survey import survey_sizes
from csdesk.engine.storage.model_file import load_model, save_model

__all__ = [
    "Fitted",
    "ScoredFile",
    "build_model",
    "grow_forest",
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
    "survey_sizes",
    "trace_path",
    "try_model",
]


def build_model(
    dataset: Dataset, pruned: Fitted, rule: CostRule, conditions: Scenario = AS_IN_THE_TABLE
) -> Model:
    return try_model(dataset, pruned, rule, conditions).model


def try_model(
    dataset: Dataset, pruned: Fitted, rule: CostRule, conditions: Scenario = AS_IN_THE_TABLE
) -> Run:
    """The pruned forest with this rule, on the rows that judge it. It walks no tree."""
    population = find_population(dataset, conditions.base_rates)
    limit = conditions.limit_for(rule)
    judged = conditions.carry(dataset, pruned.judged)
    assessment = open_assessment(judged, rule, limit)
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
        sum_up(judged, assessment, conditions.today),
    )
    return Run(model, dataset, pruned, conditions, judged, assessment)
