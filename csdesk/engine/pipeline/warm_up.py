"""Compiling the kernels before they are needed, by training on a toy table."""

import numpy as np
import pandas as pd

from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.rule import error_rule
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.roles import Role, suggest_roles
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.data.tables.reading import table_from_frame
from csdesk.engine.forest.settings import ForestSettings
from csdesk.engine.model.calibration import Calibrate
from csdesk.engine.pipeline import workflow
from csdesk.engine.pruning.losses import Loss
from csdesk.engine.pruning.risks import Risk
from csdesk.engine.selection.size_curve import explore
from csdesk.engine.selection.survey import Search


def warm_up(runner: Runner) -> None:
    for classes in (2, 3):
        dataset, settings = _toy(classes, runner, test_share=0.25), ForestSettings(trees=3)
        rule = error_rule(dataset.classes, dataset.rarest_first)
        grown = workflow.grow_forest(dataset, settings, runner)
        grown = workflow.rank_branches(grown, dataset.train, Risk.GINI, False, rule, runner)
        explore(dataset, grown, rule, Loss.BRIER, runner)
        cut = workflow.survey_sizes(dataset, grown, Search(settings), runner).candidates[-1].cut
        pruned = workflow.prune(dataset, grown, cut, Calibrate.AUTO, rule, runner)
        workflow.build_model(dataset, pruned, rule)


def warm_up_growing(settings: ForestSettings, runner: Runner) -> None:
    workflow.grow_forest(_toy(2, runner), ForestSettings(1, engine=settings.engine), runner)


def _toy(classes: int, runner: Runner, test_share: float = 0) -> Dataset:
    rows = np.arange(60)
    frame = pd.DataFrame({"x": rows % 7, "y": rows % 5, "outcome": rows % classes})
    table = table_from_frame("toy", frame, runner)
    roles = suggest_roles(table).assign("outcome", Role.TARGET)
    return workflow.prepare_dataset(table, roles, SplitPlan(test_share))
