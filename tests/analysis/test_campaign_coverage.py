"""Whether a campaign's intervals hold the truth as often as they say."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from csdesk.engine.base.runner import Runner
from csdesk.engine.data.campaign import DECISION
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Made, made_column
from csdesk.engine.monitoring.check import check_model
from csdesk.engine.monitoring.records import Records, Sources
from csdesk.engine.pipeline.stages import package
from csdesk.engine.scoring.columns import name_actions
from csdesk.engine.scoring.control import ControlGroup, record_plan
from tests.campaigns import WITH_EFFECT, as_exported, customers, outcomes, true_gain
from tests.support import cost_file, dataset_of, run_of, table_of

TIMES = 300


@cache
def saved_model(seed):
    dataset = dataset_of(as_exported(customers(5000, seed)))
    return package(run_of(dataset, cost_file(WITH_EFFECT), prune="auto"), Runner())


def make_list(seed, rows=3000, share=0.2):
    """Returns a model, its customers, and their list with a control group."""
    saved, frame = saved_model(seed % 4), customers(rows, 100 + seed)
    model, table = saved.model, table_of(frame[["tenure", "bill", "plan"]])
    decisions = model.decide(table, Runner())
    record = record_plan(model, decisions, ControlGroup(share, 0, model.costs))
    record[DECISION] = name_actions(decisions)
    table = table.with_columns(labels(name, cells) for (name, _), cells in record.items())
    return saved, frame, table


def labels(name, cells):
    codes, distinct = pd.factorize(np.asarray(cells).astype(str))
    return made_column(
        name, codes.astype(float), Made.IN_FILE, ColumnType.CATEGORY, distinct.tolist()
    )


def test_the_intervals_hold_the_truth_and_a_sound_model_is_kept():
    results = []
    for seed in range(TIMES):
        saved, frame, listed = make_list(seed)
        got_offer = listed.column("acted").cells == "offer"
        for effect in (0, 0.2, 0.35):
            table = listed.with_columns([labels("status", outcomes(frame, got_offer, effect))])
            check = check_model(saved, Records(Sources(Path("list.csv")), (), table), Runner())
            of_effect, of_money = check.trial.effects[0].interval, check.spending.against.interval
            results.append(
                {
                    "true effect": effect,
                    "effect": of_effect[0] <= effect <= of_effect[1],
                    "money": of_money[0] <= true_gain(frame, got_offer, effect) <= of_money[1],
                    "kept": check.diagnosis.verdict == "keep",
                }
            )
    shares = pd.DataFrame(results).groupby("true effect").mean()
    assert shares[["effect", "money"]].stack().between(0.92, 0.98).all(), shares
    assert (shares.kept >= 0.95).all(), shares
