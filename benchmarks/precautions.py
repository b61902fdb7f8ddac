"""The time that looking for leaks, customers, copies and dates adds to training a million rows.

Run as `python benchmarks/precautions.py`. It needs no data and takes about three minutes.
"""

import time
from dataclasses import replace

import numpy as np
import pandas as pd
from tables import synthetic
from timing import alternate

from csdesk.engine.analysis.inquiry import inquire
from csdesk.engine.base.runner import Runner
from csdesk.engine.data.choices import DataChoices, start_choices
from csdesk.engine.data.dataset import Layout
from csdesk.engine.data.preparing import prepare_choices
from csdesk.engine.data.recipe.fitting import Extract
from csdesk.engine.data.roles import Role
from csdesk.engine.data.tables.reading import table_from_frame
from csdesk.engine.model.scenario import Scenario
from csdesk.engine.pipeline.stages import Immediate, ask_first, wire
from csdesk.engine.pipeline.warm_up import warm_up_growing
from csdesk.engine.selection.options import Options
from csdesk.engine.selection.spec import Spec

ROWS = 1_000_000


def choices(frame: pd.DataFrame) -> DataChoices:
    data = start_choices(Extract(table_from_frame("table", frame, Runner())))
    return replace(data, roles=data.roles.assign("target", Role.TARGET))


def measure(name: str, data: DataChoices) -> None:
    """Count as checks all that preparing takes beyond preparing from a stored layout."""
    call, spec = Immediate(Runner()), Spec(data, None, Options(), Scenario())
    started = time.perf_counter()
    ask_first(spec, call)
    dataset = wire(spec, call).dataset
    training = time.perf_counter() - started
    assert dataset.test
    rows = dataset.train.rows, dataset.test.rows
    layout = Layout(dataset.classes, dataset.features, dataset.split, *rows, dataset.parts)
    works = (lambda: prepare_choices(data)), (lambda: prepare_choices(data, layout))
    (with_checks, without), _ = alternate(works, 2)
    checks = with_checks - without + call.seconds[inquire]
    print(f"{name}: {checks:.1f} s of {training:.0f} s, adding {checks / (training - checks):.1%}")


def main() -> None:
    warm_up_growing(Options().growing, Runner())
    frame, random = synthetic(ROWS), np.random.default_rng(0)
    measure("Numbers alone", choices(frame))
    frame["customer_id"] = random.integers(0, ROWS // 3, ROWS)
    frame["day"] = pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(0, 700, ROWS), "D")
    with_copies = frame.iloc[np.arange(ROWS) % (ROWS - ROWS // 20)]
    measure("With customers, a date and copies", choices(with_copies))


if __name__ == "__main__":
    main()
