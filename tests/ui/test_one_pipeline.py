"""The window, the command line and the estimator make the same model from the same inputs."""

import numpy as np
import pandas as pd
import pytest

from csdesk import PrunedForestClassifier
from csdesk.cli.main import main
from csdesk.engine.base.runner import Runner
from csdesk.engine.forest.settings import ForestSettings
from csdesk.engine.model.calibration import Calibrate
from csdesk.engine.model.limits import Limit, LimitKind
from csdesk.engine.pipeline.stages import package
from csdesk.engine.selection.options import METHODS, Exact, Family, Pick
from csdesk.engine.storage.model_file import save_model
from csdesk.engine.storage.project_file import save_project
from tests.support import BY_AMOUNT, costs_of, loans

PICKS = [
    {"pick": Pick.RECOMMENDED},
    {"pick": Exact(Family.PATH, 333)},
    {"pick": Exact(Family.PRUNED, 100)},
    {"pick": Exact(Family.PRUNED, 1)},
    {"pick": Exact(Family.COMPACT, 200)},
    {"pick": Pick.COMPACT, "max_bytes": 9000},
    {"pick": Pick.BEST},
    {"pick": Pick.ONE_SE, "max_bytes": None, "max_leaves": 4},
    {"pick": Pick.RECOMMENDED, "max_leaves": 50},
    {"pick": Pick.INDEPENDENT},
    {"pick": Pick.FULL},
    {"pick": Pick.LAPLACE},
]


def test_each_way_of_choosing_a_size_is_made_again_bit_for_bit(
    workspace, analyst, with_loans, loans_file, tmp_path
):
    state, again, sizes = workspace.state, tmp_path / "again.csmodel", set()
    model, project = tmp_path / "m.csmodel", tmp_path / "p.csdesk"
    state.set_costs(costs_of(BY_AMOUNT))
    analyst.train(trees=8)
    state.change_scenario(base_rates=(("bad", 0.1),), limits=(Limit(LimitKind.SHARE, "deny", 0.1),))
    for at, choice in enumerate(PICKS):
        state.pruning.choose(**choice)
        analyst.wait()
        saved = package(state.result.value, Runner())
        save_model(saved, model)
        save_project(state.project, None, project, Runner())
        like = (model, project)[at % 2]
        assert main(["train", str(loans_file), f"--like={like}", "-o", str(again)]) == 0
        assert again.read_bytes() == model.read_bytes(), choice
        sizes.add(saved.model.predictor.forest.leaves)
    assert len(sizes) > 8


@pytest.mark.parametrize(("prune", "calibrate"), [("none", "none"), ("auto", "auto")])
def test_all_three_give_the_same_decisions_even_in_ties(
    workspace, analyst, write, tmp_path, prune, calibrate
):
    frame = loans(300)[["income", "amount", "branch", "status"]].replace({"bad": "risky"})
    cases, status = frame.drop(columns="status"), frame.status
    estimator = PrunedForestClassifier(
        costs=[[0, 3], [1, 0]], n_estimators=4, prune=prune, calibrate=calibrate, random_state=0
    ).fit(cases, status)
    if prune == "none":
        assert (estimator.predict_proba(cases)[:, 1] == 0.25).sum() > 20

    data, costs = write(frame.to_csv(index=False)), "cost,good,risky\ngood,0,3\nrisky,1,0\n"
    model, scored = str(tmp_path / "model"), str(tmp_path / "scored.csv")
    options = f"--target status --trees 4 --test-share 0 --prune {prune} --calibrate {calibrate}"
    options = [*options.split(), f"--seed={estimator.seed_}", f"--costs={write(costs, 'costs')}"]
    main(["train", str(data), *options, "-o", model])
    main(["score", model, str(data), "-o", scored])

    state = workspace.state
    analyst.drop(data)
    analyst.pick(workspace.data.target, "status")
    state.set_costs(costs_of(costs))
    state.set_settings(ForestSettings(4, seed=estimator.seed_))
    state.change_plan(test_share=0)
    analyst.wait()
    state.train()
    analyst.wait()
    state.pruning.choose(pick=METHODS[prune], calibrate=Calibrate(calibrate))
    analyst.wait()
    in_the_window = state.result.value.model.decide(state.data.table, Runner())

    assert estimator.predict(cases).tolist() == pd.read_csv(scored).decision.tolist()
    assert estimator.predict(cases).tolist() == estimator.classes_[in_the_window.actions].tolist()
    np.testing.assert_array_equal(estimator.predict_proba(cases), in_the_window.probabilities)
