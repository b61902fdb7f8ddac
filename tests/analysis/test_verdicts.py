"""The verdict on simulated populations whose change is known."""

from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from csdesk.engine.base.runner import Runner
from csdesk.engine.monitoring.check import check_model
from csdesk.engine.monitoring.records import Records, Sources
from csdesk.engine.pipeline.stages import package
from tests.support import CREDIT, dataset_of, run_of, table_of


def population(rows, seed, shift=0.0, slope=1.0):
    random = np.random.default_rng(seed)
    a, b, c = random.normal(size=(3, rows)).round(3)
    is_bad = random.random(rows) < 1 / (1 + np.exp(2.4 - shift - slope * (1.2 * a - 0.8 * b)))
    return pd.DataFrame({"a": a, "b": b, "c": c, "status": np.where(is_bad, "bad", "good")})


@cache
def saved_model(seed):
    return package(run_of(dataset_of(population(4000, seed)), CREDIT, prune="auto"), Runner())


def verdicts(times, **change):
    def verdict(at):
        table = table_of(population(1500, 100 + at, **change))
        records = Records(Sources(Path("new.csv")), (), table)
        return check_model(saved_model(at % 4), records, Runner()).diagnosis.verdict

    return Counter(map(verdict, range(times)))


def test_an_unchanged_population_is_kept():
    assert verdicts(100)["keep"] >= 95


def test_a_doubled_base_rate_needs_recalibrating():
    rates = [(population(50_000, 0, shift).status == "bad").mean() for shift in (0, 1.15)]
    assert rates[1] / rates[0] == pytest.approx(2, abs=0.1)
    assert verdicts(20, shift=1.15) == {"recalibrate": 20}


def test_a_reversed_relationship_needs_retraining():
    assert verdicts(20, slope=-1) == {"retrain": 20}
