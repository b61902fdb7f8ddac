"""Compiling the kernels before they are needed, by training on a toy table."""

import numpy as np
import pandas as pd

from csdesk.engine import workflow
from csdesk.engine.costs.table import every_error_costs_one
from csdesk.engine.data.reading import table_from_frame
from csdesk.engine.data.roles import Role, suggest_roles
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.exploration import explore
from csdesk.engine.forest.settings import ForestSettings
from csdesk.engine.pruning.losses import Loss
from csdesk.engine.pruning.methods import Cut
from csdesk.engine.pruning.risks import Risk
from csdesk.engine.runner import Runner


def warm_up(runner: Runner) -> None:
    rows = np.arange(60)
    frame = pd.DataFrame({"x": rows % 7, "y": rows % 5, "outcome": rows % 3 == 0})
    table = table_from_frame("toy", frame, runner)
    roles = suggest_roles(table).assign("outcome", Role.TARGET)
    dataset = workflow.prepare_dataset(table, roles, SplitPlan())
    costs = every_error_costs_one(dataset.classes)
    rule = workflow.review_costs(costs, dataset, runner).require_rule()
    grown = workflow.grow_forest(dataset, ForestSettings(trees=3), runner)
    grown = workflow.rank_branches(grown, dataset.train, Risk.GINI, False, rule, runner)
    explore(dataset, grown, rule, Loss.BRIER, runner)
    workflow.build_model(dataset, workflow.prune(dataset, grown, Cut(), rule, runner), rule)
