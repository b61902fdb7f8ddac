import re

import numpy as np
import pytest

from csdesk.engine.base.runner import Runner
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.forest.settings import ForestKind, ForestSettings
from csdesk.engine.forest.tree_reader import TreeReader
from csdesk.engine.model.calibration import Calibrate
from csdesk.engine.pruning.cut import cut_forest
from csdesk.engine.pruning.losses import Loss
from csdesk.engine.pruning.methods import Cut, Method
from csdesk.engine.selection.size_curve import explore, trace_other_rows
from csdesk.engine.storage.model_file import SavedModel, save_model
from tests.pruning import twins
from tests.support import BY_AMOUNT, dataset_of, loans, ranked_forest, rule_of, run_at


def explored_loans(plan):
    dataset = dataset_of(loans(1500), plan=plan)
    grown, rule = ranked_forest(dataset, ForestSettings(40)), rule_of(BY_AMOUNT, dataset)
    explored = explore(dataset, grown, rule, Loss.BRIER, Runner())

    def build(cut):
        return run_at(dataset, grown, cut, Calibrate.NONE, rule)

    return dataset, grown, rule, explored, build


def depth(forest, node):
    return max((1 + depth(forest, child) for child in twins.children(forest, node)), default=0)


def test_each_point_describes_the_model_that_is_built_there(tmp_path):
    *_, explored, build = explored_loans(SplitPlan(0))
    steps = [explored.path.nearest_step(leaves) for leaves in (1e9, 3000, 500, 1)]
    cuts = [(explored.point(step), Cut(alpha=explored.path.alphas[step])) for step in steps]
    for point, cut in [*cuts, (explored.independent, Cut(Method.INDEPENDENT))]:
        run = build(cut)
        model = run.model
        save_model(SavedModel(model, run.card), tmp_path / "model")
        assert point.leaves == model.predictor.forest.leaves
        assert point.depth == max(
            depth(model.predictor.forest, at) for at in model.predictor.forest.tree_starts[:-1]
        )
        assert point.bytes == pytest.approx((tmp_path / "model").stat().st_size, rel=0.1)
        assert point.losses[Loss.COST] == pytest.approx(run.card.evaluation.spending.cost)
        assert point.losses[Loss.ERROR] == pytest.approx(1 - run.card.evaluation.accuracy)


def test_the_test_curve_is_the_test_figure_of_each_size():
    dataset, grown, rule, explored, build = explored_loans(SplitPlan())
    curve = trace_other_rows(grown, explored.path, dataset.test, rule, Runner())
    for step in range(0, len(explored.path.alphas), 300):
        spending = build(Cut(alpha=explored.path.alphas[step])).card.evaluation.spending
        assert curve.means[Loss.COST][step] == pytest.approx(spending.cost)


def test_a_trees_sequence_gives_its_leaves_at_each_alpha():
    dataset, grown, rule = twins.awkward_case(3)
    alphas, leaves = explore(dataset, grown, rule, Loss.BRIER, Runner()).sequences[2]
    cuts = [cut_forest(grown.forest, alpha) for alpha in alphas]
    assert leaves.tolist() == [cut.is_leaf[cut.nodes_of(2)].sum() for cut in cuts]
    assert leaves[-1] == 1


def rows_that_obey(frame, rule):
    """Reads a rule as a person would."""
    obeys = np.ones(len(frame), dtype=bool)
    for condition in rule.split("\nand "):
        name, allowed = condition.split(" is ", 1)
        values = frame[name]
        present = values.notna() & (allowed != "missing")
        if levels := re.findall("“(.*?)”", allowed):
            present &= values.isin(levels)
        for word, bound in re.findall(r"(over|up to) (-?[\d.]+)", allowed):
            present &= values > float(bound) if word == "over" else values <= float(bound)
        obeys &= present | (values.isna() & allowed.endswith(("missing", "anything")))
    return obeys


def test_a_leafs_rule_holds_for_just_the_rows_that_reach_it():
    frame = loans(200)
    dataset = dataset_of(frame, plan=SplitPlan(0))
    forest = ranked_forest(dataset, ForestSettings(kind=ForestKind.SINGLE_TREE)).forest
    reader = TreeReader(forest, dataset)
    for leaf in np.flatnonzero(forest.is_leaf):
        reached = twins.rows_at(forest, 0, leaf, dataset.train)
        np.testing.assert_array_equal(rows_that_obey(frame, reader.rule(leaf)), reached)
