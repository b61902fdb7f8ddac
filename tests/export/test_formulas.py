"""Random added columns and cost formulas, in every engine that is installed."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.choices import start_choices
from csdesk.engine.data.recipe.fitting import Extract
from csdesk.engine.data.recipe.recipe import Computed, Recipe
from csdesk.engine.data.roles import Role
from csdesk.engine.data.tables.reading import table_from_frame
from csdesk.engine.export.engines import find_engine
from csdesk.engine.export.samples import select_rows
from csdesk.engine.export.targets import TARGETS, export_model
from csdesk.engine.forest.settings import ForestKind, ForestSettings
from csdesk.engine.model.calibration import Calibrate
from csdesk.engine.model.scenario import Scenario
from csdesk.engine.pipeline.stages import Immediate, wire
from csdesk.engine.selection.options import Options
from csdesk.engine.selection.spec import Spec
from tests.recipe.random_formulas import Formulas, cases
from tests.support import table_of

SEEDS = range(3)


def as_extracted(frame):
    """Also with free text, whose rare labels are pooled."""
    random = np.random.default_rng(len(frame))
    rare = [f"title {number}" for number in random.integers(0, 400, len(frame))]
    common = random.choice(["Cook", "driver", "", "rare", "rare"], len(frame))
    title = np.where(common == "rare", rare, common)
    return frame.assign(end=frame.end.dt.strftime("%Y%m%d"), title=title)


@cache
def trained(seed):
    """Its trees split at random on every added column, so a fault in any changes some chance."""
    formulas, frame = Formulas(seed), as_extracted(cases(300, seed))
    steps = [Computed(f"f{at}", formulas.any()[0]) for at in range(12)]
    steps += (
        Computed("band", 'if(a > 0, old_job, "none")'),
        Computed("on", 'band = "nurse" or b > 1'),
    )
    steps += [Computed("cooks", 'title = "cook"')] * (seed == 1)
    frame["y"] = np.random.default_rng(seed + 50).choice(["bad", "good"], len(frame))
    data = start_choices(Extract(table_of(frame)), Recipe(tuple(steps)))
    roles = data.roles.assign("y", Role.TARGET)
    for name in ("a", "b", "start", "month", *["job"] * (seed % 2)):
        roles = roles.assign(name, Role.IGNORED)
    cells = (
        ("0", f"1 + {formulas.condition(2)[0]}"),
        ('if(band = "miner", 3, 1 + (job <> "nurse"))', "0"),
    )
    growing = ForestSettings(
        8, kind=ForestKind.EXTRA_TREES, max_depth=6, features_per_split=2, seed=seed
    )
    options = Options(growing, calibrate=Calibrate.NONE).with_method("none")
    costs = CostTable(("approve", "deny"), ("good", "bad"), cells)
    return wire(
        Spec(replace(data, roles=roles), costs, options, Scenario()), Immediate(Runner())
    ).model


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("key", TARGETS)
def test_the_export_makes_the_same_columns_from_raw_cases(key, seed, tmp_path):
    if not find_engine(key):
        pytest.skip(f"no engine for {TARGETS[key].title} is installed")
    model, new = trained(seed), as_extracted(cases(200, seed + 100, is_new=True))
    assert any(feature.pools_rare for feature in model.predictor.features)
    splits = model.predictor.forest.splits.feature
    assert set(range(len(model.predictor.features))) <= set(splits.tolist())
    table = select_rows(model, table_from_frame("new", new, Runner(), model.columns), slice(None))
    assert {0, 1} <= set(model.decide(table, Runner()).actions)
    for checked in (table, None)[: 2 - (seed > 0)]:
        agreement, _ = export_model(
            model, TARGETS[key], tmp_path / "out", "cases", checked, Runner()
        )
        assert agreement.matching == agreement.rows
