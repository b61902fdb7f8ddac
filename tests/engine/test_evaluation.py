from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from csdesk.engine.base.runner import Runner
from csdesk.engine.data.choices import DataChoices
from csdesk.engine.data.folds import hold_out
from csdesk.engine.data.roles import Role, suggest_roles
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.evaluation.verdict import headline, provenance
from csdesk.engine.forest.settings import ForestSettings
from csdesk.engine.model.limits import Limit, LimitKind
from csdesk.engine.model.predictions import PredictedRows, Predictions
from csdesk.engine.model.scenario import Scenario
from csdesk.engine.monitoring.check import check_model
from csdesk.engine.monitoring.records import Records, Sources
from csdesk.engine.pipeline.cross_validation import cross_validate
from csdesk.engine.pipeline.stages import Immediate, train_on, wire
from csdesk.engine.pruning.path import trace_path
from csdesk.engine.selection.options import Exact, Family, Options
from csdesk.engine.selection.spec import Spec
from csdesk.engine.storage.model_file import SavedModel, load_model, save_model
from tests.support import (
    BY_AMOUNT,
    CREDIT,
    costs_of,
    dataset_of,
    evaluate,
    loans,
    ranked_forest,
    rule_of,
    run_of,
    table_of,
)

FIVE_LOANS = pd.DataFrame(
    {
        "status": ["good", "good", "good", "bad", "bad"],
        "loss": [5, 5, None, 5, 5],
        "weight": [3, 1, 1, 1, 1],
    }
)
CHANCE_OF_BAD = np.array([0.1, 0.1, 0.3, 0.3, 0.9])


def evaluate_five(costs, **roles):
    dataset = dataset_of(FIVE_LOANS, plan=SplitPlan(test_share=0), **roles)
    probabilities = np.column_stack([CHANCE_OF_BAD, 1 - CHANCE_OF_BAD])
    return evaluate(
        Predictions(dataset.train, PredictedRows.TEST, probabilities), rule_of(costs, dataset)
    )


def test_five_loans_worked_by_hand():
    evaluation = evaluate_five(CREDIT)
    spending = evaluation.spending
    assert evaluation.accuracy == pytest.approx(4 / 5)
    assert spending.counts == ((0, 2), (2, 1))
    assert spending.totals == ((0, 0), (0, 1))
    assert (spending.cost, spending.single.cost, spending.half_cut.cost) == pytest.approx(
        (1 / 5, 3 / 5, 5 / 5)
    )
    assert headline(evaluation, "€").startswith("No clear saving against choosing “deny”")
    sure = replace(spending, against=replace(spending.against, interval=(0.1, 0.6)))
    assert headline(replace(evaluation, spending=sure), "€") == (
        "The proposed rule saves €0.40 per case (66.7%) against choosing “deny” for everyone."
    )


def test_weights_count_as_repeated_rows():
    spending = evaluate_five(CREDIT, weight="weight").spending
    assert (spending.cost, spending.single.cost) == pytest.approx((1 / 7, 5 / 7))


def test_benefits_have_a_saving_but_no_share():
    spending = evaluate_five("benefit,good,bad\napprove,1,-5\ndeny,0,0").spending
    assert spending.saved_per_case == pytest.approx(2 / 5)
    assert spending.savings is None


def test_undecided_rows_are_counted_and_not_priced_at_zero():
    evaluation = evaluate_five(CREDIT.replace("5", "loss"))
    assert (evaluation.rows, evaluation.undecided) == (5, 1)
    assert evaluation.spending.single.cost == pytest.approx(2 / 4)
    assert "undecided" in provenance(evaluation)


def test_test_rows_choose_nothing():
    def train(frame):
        dataset = dataset_of(frame)
        grown = ranked_forest(dataset, ForestSettings(10))
        return dataset, trace_path(grown, dataset.train, rule_of(CREDIT, dataset), Runner())

    frame = loans()
    dataset, path = train(frame)
    frame.loc[dataset.test.rows, ["income", "job"]] = [1e6, "astronaut"]
    np.testing.assert_array_equal(train(frame)[1].losses.means["brier"], path.losses.means["brier"])


def test_a_saved_model_is_judged_on_any_labelled_table(tmp_path):
    scenario = Scenario(limits=(Limit(LimitKind.CASES, "deny", 40),))
    run = run_of(dataset_of(loans()), BY_AMOUNT, scenario)
    save_model(SavedModel(run.model, run.card), tmp_path / "model")
    saved, later = load_model(tmp_path / "model"), loans(400, seed=5)
    denied = saved.model.decide(table_of(later), Runner()).actions == 1
    is_bad = later.status == "bad"
    paid = later.amount * np.where(denied, 0.15 * ~is_bad, 0.6 * is_bad)
    records = Records(Sources(tmp_path / "later.csv"), (), table_of(later))
    evaluation = check_model(saved, records, Runner()).evaluation
    assert (evaluation.rows, denied.sum()) == (400, 40)
    assert evaluation.spending.cost == pytest.approx(paid.mean())


def test_cross_validation_judges_the_models_that_the_pipeline_makes():
    frame, options = loans(300), Options(ForestSettings(5), Exact(Family.PATH, 40))
    table = table_of(frame)
    data = DataChoices(table, suggest_roles(table).assign("status", Role.TARGET), SplitPlan(0))
    spec = Spec(data, costs_of(CREDIT), options, Scenario())
    run, paid = wire(spec, Immediate(Runner())), []
    for learn, held in hold_out(run.dataset, 0):
        model = train_on(
            dataset_of(frame[learn], plan=SplitPlan(0)), options, Runner(), spec.costs
        ).model
        denied, is_bad = (
            model.decide(table_of(frame[held]), Runner()).actions == 1,
            frame.status[held] == "bad",
        )
        paid += np.where(denied, ~is_bad, 5 * is_bad).tolist()
    assert cross_validate(run, Runner()).spending.cost == pytest.approx(np.mean(paid))
