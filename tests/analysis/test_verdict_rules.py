"""Each rule of the verdict, on chances and outcomes that meet that rule and no earlier one."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from csdesk.engine.analysis.reliability import ranking_power
from csdesk.engine.evaluation.assessment import assess_adjusted
from csdesk.engine.model.predictions import PredictedRows, Predictions
from csdesk.engine.monitoring.diagnosis import diagnose
from tests.support import CREDIT, dataset_of, loans, run_of

ROWS = 40_000


@cache
def trained():
    return run_of(dataset_of(loans()), CREDIT)


def chance(odds):
    return 1 / (1 + np.exp(-odds))


def verdict(said, real, promised_cost=None, rows=ROWS):
    """`said` and `real` turn a normal score into log odds. A cost is a share of the one met."""
    run, random = trained(), np.random.default_rng(0)
    score, bad = random.normal(size=rows), run.dataset.classes.index("bad")
    is_bad = random.random(rows) < chance(real(score))
    cases = replace(
        run.dataset.train.select(np.zeros(rows, int)), outcomes=np.where(is_bad, bad, 1 - bad)
    )
    chances = np.where(
        np.arange(2) == bad, chance(said(score))[:, None], chance(-said(score))[:, None]
    )
    judged = assess_adjusted(Predictions(cases, PredictedRows.TEST, chances), run.model.policy)
    card = replace(
        run.card,
        evaluation=replace(run.card.evaluation, effective_rows=ROWS),
        ranking=ranking_power(chances, chances, cases.weights),
    )
    cost = promised_cost and promised_cost * judged.cost(judged.actions)
    found = diagnose(judged, card, cost, ROWS)
    return found.verdict, found.reason


def line(slope, shift=0.0):
    return lambda score: slope * score + shift


@pytest.mark.parametrize(
    ("said", "real", "promised_cost", "expected", "words"),
    [
        (line(1.5), line(1.5), 1.0, "keep", "still hold, and"),
        (line(1.5), line(1.5), 0.8, "keep", "cost more than those of the test"),
        (line(1.5), line(1.3), 1.0, "keep", "a little less well"),
        (line(1.5), line(1.3), 0.8, "retrain", "as well as promised"),
        (line(1.5), line(0.4), None, "retrain", "as well as promised"),
        (line(1.5), line(-1), None, "retrain", "no longer"),
        (line(1.5), line(1.5, 0.5), None, "recalibrate", "where the model said"),
        (line(1.5), line(1.5, 0.1), None, "keep", "still hold"),
        (line(0.7), line(1.8), None, "recalibrate", "too bold or too timid"),
        (line(1.1), line(1.5), 1.0, "keep", "still hold"),
        (line(1.1), line(1.5), 0.8, "recalibrate", "too bold or too timid"),
    ],
)
def test_each_rule(said, real, promised_cost, expected, words):
    found, reason = verdict(said, real, promised_cost)
    assert (found, words in reason) == (expected, True), reason


def test_a_few_cases_get_no_verdict():
    assert verdict(line(1.5), line(-1), rows=20)[0] is None
