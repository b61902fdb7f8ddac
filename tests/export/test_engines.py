"""Every format in its real engine. Those that need Java or a server skip where these are absent."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from csdesk.cli.inputs import without_estimated
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.choices import DataChoices
from csdesk.engine.data.roles import Role, suggest_roles
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.data.tables.table import Column
from csdesk.engine.export.check import compare
from csdesk.engine.export.engines import find_engine
from csdesk.engine.export.samples import Sample, make_up_cases, select_rows
from csdesk.engine.export.targets import TARGETS, export_model
from csdesk.engine.forest.settings import Engine, ForestKind, ForestSettings
from csdesk.engine.model.calibration import Calibrate
from csdesk.engine.model.limits import Limit, LimitKind
from csdesk.engine.model.policy import LIMITED
from csdesk.engine.model.scenario import Scenario
from csdesk.engine.model.threshold import Threshold
from csdesk.engine.pipeline.stages import Immediate, prepare, wire
from csdesk.engine.selection.options import Options, Pick
from csdesk.engine.selection.spec import Spec
from tests.support import (
    CAMPAIGN,
    CREDIT,
    REVIEW,
    codes,
    cost_file,
    costs_of,
    dataset_of,
    donors,
    loans,
    table_of,
)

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
        Options(ForestSettings(kind=ForestKind.SINGLE_TREE), Pick.BEST, max_leaves=1),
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


def with_made_up(model, table, key):
    both = zip(table.columns, make_up_cases(model, key == "excel").columns, strict=True)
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
        model, TARGETS[key], tmp_path / "out", "cases", with_made_up(model, table, key), Runner()
    )
    assert agreement.matching == agreement.rows > 400
    assert agreement.greatest_gap < 1e-9


def test_the_check_notices_an_export_of_another_model(tmp_path):
    (model, table), (other, _) = trained("isotonic"), trained("a bare root")
    export_model(other, TARGETS["sqlite"], tmp_path / "out", "cases", None, Runner())
    result = find_engine("sqlite")(tmp_path / "out", Sample(table, tmp_path))
    assert list(result)[-4:] == ["decision", "p_bad", "p_good", "flags"]
    assert len(result.columns) == len(table.columns) + 5
    assert compare(model, table, result, Runner()).matching < table.rows


BY_KM = "benefit,silent,gives\nmail,-km/5,expected(gift)-km/5+0*age\nskip,0,0\n"
FLAT = "cost,silent,gives\nmail,1,0\nvisit,3,-2\nskip,0,6\n"
VISITS, BUDGET = Limit(LimitKind.CASES, "visit", 25), Limit(LimitKind.BUDGET, "", 170)
POLICIES = {
    "a share, with many ties": (FLAT, Scenario(limits=(Limit(LimitKind.SHARE, "mail", 0.23),))),
    "a budget, two amounts": (
        CAMPAIGN.replace("mail,-postage", "mail,expected(km)/90-postage").replace(
            "km/8", "gifts/3"
        ),
        Scenario(limits=(BUDGET,), batch=500),
    ),
    "a threshold and recall": (
        BY_KM,
        Scenario(limits=(Limit(LimitKind.RECALL, "mail", 0.8),), threshold=Threshold(0.4)),
    ),
    "several": (CAMPAIGN, Scenario((("gives", 0.2),), (VISITS, BUDGET), batch=500)),
}


@cache
def with_policy(case):
    costs, scenario = POLICIES[case]
    table = table_of(donors())
    roles = suggest_roles(table).assign("status", Role.TARGET).assign("gift", Role.IGNORED)
    data = DataChoices(table, without_estimated(roles, cost_file(costs)), SplitPlan())
    options = Options(ForestSettings(4)).with_method("global", leaves=14)
    model = wire(Spec(data, cost_file(costs), options, scenario), Immediate(Runner())).model
    return model, select_rows(
        model, table_of(donors(200, seed=1).drop(columns="gift")), slice(None)
    )


@pytest.mark.parametrize("case", POLICIES)
@pytest.mark.parametrize("key", TARGETS)
def test_amounts_thresholds_and_limits_hold_in_the_engine(key, case, tmp_path, monkeypatch):
    if not find_engine(key):
        pytest.skip(f"no engine for {TARGETS[key].title} is installed")
    monkeypatch.setattr("csdesk.engine.forest.regression.TREES", 3)  # engines plan slowly
    model, table = with_policy(case)
    cases = with_made_up(model, table, key)
    agreement, findings = export_model(
        model, TARGETS[key], tmp_path / "out", "cases", cases, Runner()
    )
    assert model.decide(cases, Runner()).flags[LIMITED].sum() > 20
    if case == "several" or key in ("onnx", "pmml", "excel"):
        assert (agreement.matching_alone, codes(findings)[1]) == (500, "limits_as_cutoffs")
    else:
        assert (agreement.matching, codes(findings)[1]) == (500, "limit_exported")
