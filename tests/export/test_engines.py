"""Every format in its real engine. Those that need Java or a server skip where these are absent."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.tables.table import Column
from csdesk.engine.export.check import compare, make_up_cases, select_rows, typed_frame
from csdesk.engine.export.engines import find_engine
from csdesk.engine.export.targets import TARGETS, export_model
from csdesk.engine.forest.settings import Engine, ForestSettings, Kind
from csdesk.engine.model.calibration import Calibrate
from csdesk.engine.model.scenario import Scenario
from csdesk.engine.pipeline.stages import Immediate, prepare, wire
from csdesk.engine.selection.options import Options, Pick
from csdesk.engine.selection.spec import Spec
from tests.support import CREDIT, REVIEW, costs_of, dataset_of, loans

JOB = "job \"a'b`\\ <i>日本"
EVERY_OPERATION = CostTable(
    ("it's ${ok} \\", "<deny> --", "wait"),
    ("good", "bad"),
    (
        (
            "if(branch > 20, -abs(amount) / 900, (branch <= 3) + (branch = 4))",
            "max(amount / 300, 2, branch ^ 0.5)",
        ),
        (
            "min(amount / (branch - 7), 3) + (branch <> 9)",
            "(branch - 5) ^ 2 / 900 + (income >= 60)",
        ),
        ("1 + 0 * (branch - 2) ^ 0.5", "1.5 - (branch < 12)"),
    ),
)
CASES = {
    "compact, formulas": (
        "status",
        EVERY_OPERATION,
        Options(ForestSettings(8)).with_method("compact", 50),
        (),
    ),
    "sigmoid, base rate": (
        "status",
        REVIEW,
        Options(ForestSettings(22, engine=Engine.SKLEARN)).with_method("global", 150),
        (("bad", 0.1),),
    ),
    "isotonic": (
        "status",
        CREDIT,
        Options(ForestSettings(6, max_depth=4), calibrate=Calibrate.ISOTONIC).with_method("none"),
        (),
    ),
    "ties": (
        JOB,
        None,
        Options(ForestSettings(2, min_leaf=12), calibrate=Calibrate.NONE).with_method("none"),
        (),
    ),
    "classes, compact": (
        JOB,
        None,
        Options(ForestSettings(4), calibrate=Calibrate.ISOTONIC).with_method("compact", 40),
        (),
    ),
    "a bare root": (
        "status",
        CREDIT,
        Options(ForestSettings(kind=Kind.SINGLE_TREE), Pick.BEST, max_leaves=1),
        (),
    ),
}


@cache
def trained(case):
    target, costs, options, rates = CASES[case]
    frame = loans(500).drop(columns="id").rename(columns={"job": JOB})
    frame[JOB] = frame[JOB].replace({"farmer": 'O\'Neil \\ "é" <b>&', "pilot": "看護師"})
    frame["opened"] = pd.Timestamp("2021-03-01") + pd.to_timedelta(
        frame.amount * 397 + (frame.status == "bad") * 200_000, "min"
    )
    frame["town"] = "T" + (
        frame.amount % 7 * 2 + (frame.status == "bad") * (frame.branch % 2)
    ).astype(str)
    frame.loc[::17, "opened"] = None
    dataset = dataset_of(frame, target)
    spec = Spec(
        None, costs_of(costs) if isinstance(costs, str) else costs, options, Scenario(rates)
    )
    model = wire(spec, Immediate(Runner(), {prepare: dataset})).model
    return model, select_rows(model, dataset.test.table, dataset.test.rows)


def with_made_up(model, table):
    both = zip(table.columns, make_up_cases(model).columns, strict=True)
    return replace(
        table,
        columns=tuple(
            Column(
                one.spec,
                pd.concat([one.cells, other.cells]),
                np.append(one.values, other.values),
                np.append(one.unreadable, other.unreadable),
            )
            for one, other in both
        ),
    )


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("key", TARGETS)
def test_the_engine_decides_as_csdesk_does(key, case, tmp_path):
    if not find_engine(key):
        pytest.skip(f"no engine for {TARGETS[key].title} is installed")
    model, table = trained(case)
    agreement, _ = export_model(
        model, TARGETS[key], tmp_path / "out", "cases", with_made_up(model, table), Runner()
    )
    assert agreement.matching == agreement.rows > 400
    assert agreement.greatest_gap < 1e-9


def test_the_check_notices_an_export_of_another_model(tmp_path):
    (model, table), (other, _) = trained("isotonic"), trained("a bare root")
    export_model(other, TARGETS["sqlite"], tmp_path / "out", "cases", None, Runner())
    result = find_engine("sqlite")(tmp_path / "out", typed_frame(table))
    assert list(result)[-3:] == ["decision", "p_bad", "p_good"]
    assert len(result.columns) == len(table.columns) + 4
    assert compare(model, table, result, Runner()).matching < table.rows
