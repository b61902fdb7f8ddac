"""Whether a campaign's intervals hold the truth as often as they say."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest

from csdesk.engine.base.runner import Runner
from csdesk.engine.monitoring.check import check_model
from csdesk.engine.monitoring.records import Records, Sources
from csdesk.engine.pipeline.stages import package
from csdesk.engine.scoring.control import ControlGroup, record_plan
from tests.campaigns import WITH_EFFECT, as_exported, customers, outcomes, true_gain
from tests.support import cost_file, dataset_of, run_of, table_of

TIMES = 300


@cache
def saved_model(seed):
    dataset = dataset_of(as_exported(customers(5000, seed)))
    return package(run_of(dataset, cost_file(WITH_EFFECT), prune="auto"), Runner())


def run_campaign(seed, effect, rows=3000, share=0.2):
    """Returns the check of a list that was carried out, and what it was really worth."""
    saved, frame = saved_model(seed % 4), customers(rows, 100 + seed)
    model = saved.model
    decisions = model.decide(table_of(as_exported(frame)), Runner())
    record = record_plan(model, decisions, ControlGroup(share, 0, model.costs))
    listed = as_exported(frame).assign(
        decision=np.array(model.costs.actions)[decisions.actions],
        **{name: np.asarray(cells) for (name, _), cells in record.items()},
    )
    got_offer = listed.acted == "offer"
    table = table_of(listed.assign(status=outcomes(frame, got_offer, effect)))
    check = check_model(saved, Records(Sources(Path("list.csv")), (), table), Runner())
    return check, true_gain(frame, got_offer, effect)


@pytest.mark.parametrize("effect", [0, 0.2, 0.35])
def test_the_intervals_hold_the_truth_and_a_sound_model_is_kept(effect):
    of_effect = of_money = kept = 0
    for seed in range(TIMES):
        check, gain = run_campaign(seed, effect)
        low, high = check.trial.effects[0].interval
        of_effect += low <= effect <= high
        low, high = check.spending.against.interval
        of_money += low <= gain <= high
        kept += check.diagnosis.verdict == "keep"
    print(effect, of_effect / TIMES, of_money / TIMES, kept / TIMES)
    assert 0.92 <= of_effect / TIMES <= 0.98
    assert 0.92 <= of_money / TIMES <= 0.98
    assert kept / TIMES >= 0.95
