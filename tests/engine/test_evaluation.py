import numpy as np
import pandas as pd
import pytest

from csdesk.engine.base.runner import Runner
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.evaluation.summary import evaluate
from csdesk.engine.evaluation.verdict import headline, provenance
from csdesk.engine.forest.settings import ForestSettings
from csdesk.engine.model.predictions import Predictions, Source
from csdesk.engine.pipeline import workflow
from tests.support import CREDIT, dataset_of, loans, ranked_forest, rule_of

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
    return evaluate(Predictions(dataset.train, Source.TEST, probabilities), rule_of(costs, dataset))


def test_five_loans_worked_by_hand():
    evaluation = evaluate_five(CREDIT)
    spending = evaluation.spending
    assert evaluation.accuracy == pytest.approx(4 / 5)
    assert spending.counts == [[0, 2], [2, 1]]
    assert spending.totals == [[0, 0], [0, 1]]
    assert (spending.cost, spending.single.cost, spending.half_cut.cost) == pytest.approx(
        (1 / 5, 3 / 5, 5 / 5)
    )
    assert headline(evaluation, "€") == (
        "These decisions save €0.400 per case (66.7%) against choosing “deny” for everyone."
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
        return dataset, workflow.trace_path(
            grown, dataset.train, rule_of(CREDIT, dataset), Runner()
        )

    frame = loans()
    dataset, path = train(frame)
    frame.loc[dataset.test.rows, ["income", "job"]] = [1e6, "astronaut"]
    np.testing.assert_array_equal(train(frame)[1].losses.means["brier"], path.losses.means["brier"])
