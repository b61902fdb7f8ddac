"""Compiling the kernels before they are needed, by training on a toy table."""

import subprocess
import sys
import threading
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from csdesk.engine.base.kernels import must_compile
from csdesk.engine.base.runner import Runner
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.preparing import prepare_dataset
from csdesk.engine.data.roles import Role, suggest_roles
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.data.tables.reading import table_from_frame
from csdesk.engine.forest.grow import grow_forest
from csdesk.engine.forest.native.builder import build_tree
from csdesk.engine.forest.settings import Engine, ForestSettings
from csdesk.engine.pipeline.stages import train_on
from csdesk.engine.pruning.losses import Loss
from csdesk.engine.selection.options import Options, Pick
from csdesk.engine.selection.size_curve import explore


def warm_up(runner: Runner) -> None:
    """Compile the kernels that training needs, for two classes and for more."""
    warm_up_growing(ForestSettings(), runner)
    for classes in (2, 3):
        _train(Options(ForestSettings(trees=3), Pick.COMPACT), classes, runner)


def warm_up_growing(settings: ForestSettings, runner: Runner) -> None:
    """Compile the kernels that grow a forest with these settings.

    numba compiles one kernel at a time, so meanwhile a second process may compile the others.
    """
    is_first = settings.engine is Engine.NATIVE and runner.threads > 1 and must_compile(build_tree)
    if is_first and not getattr(sys, "frozen", False):
        command = [sys.executable, "-m", __name__]
        quiet: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        threading.Thread(target=partial(subprocess.run, command, **quiet), daemon=True).start()
    grow_forest(_toy_dataset(2, runner), ForestSettings(1, engine=settings.engine), runner)


def _train(options: Options, classes: int, runner: Runner) -> None:
    run = train_on(_toy_dataset(classes, runner, test_share=0.25), options, runner)
    explore(run.dataset, run.ranked, run.model.policy.rule, Loss.BRIER, runner)


def _toy_dataset(classes: int, runner: Runner, test_share: float = 0) -> Dataset:
    rows = np.arange(60)
    frame = pd.DataFrame({"x": rows % 7, "y": rows % 5, "outcome": rows % classes})
    table = table_from_frame("toy", frame, runner)
    roles = suggest_roles(table).assign("outcome", Role.TARGET)
    return prepare_dataset(table, roles, SplitPlan(test_share))


if __name__ == "__main__":
    # The second process of `warm_up_growing`, which leaves the native grower to the first.
    _train(Options(ForestSettings(3, engine=Engine.SKLEARN), Pick.COMPACT), 2, Runner(threads=1))
