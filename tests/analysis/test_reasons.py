from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from csdesk.engine.analysis.explanation import explain_case
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.table import every_error_costs_one
from csdesk.engine.data.tables.names import Names
from csdesk.engine.data.tables.reading import table_from_frame
from csdesk.engine.model.limits import Limit, LimitKind
from csdesk.engine.model.scenario import Scenario
from csdesk.engine.scoring.batch import Batch
from csdesk.engine.scoring.columns import name_actions
from csdesk.engine.scoring.pushes import find_pushes
from tests.support import (
    BY_AMOUNT,
    CREDIT,
    FRAUD,
    MAILING,
    cost_file,
    dataset_of,
    donors,
    loans,
    naive_leaf,
    run_of,
)


def decide(model, frame, reasons=4):
    table = table_from_frame("new", frame, Runner(), model.columns)
    decided = Batch(model, reasons).decide(table, Runner())
    listed = frame.reset_index(drop=True).assign(decision=name_actions(decided.decisions))
    found = decided.reasons
    listed = listed.assign(at_stake=found.at_stake, limit=found.limit)
    return listed.assign(**{f"reason_{at}": reason for at, reason in enumerate(found.of_chance, 1)})


def with_causes(rows, seed):
    """A case is bad for the causes that it has. Two columns echo a cause, and eight are noise."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        random.normal(size=(rows, 10)).round(2), columns=["late", "age", *"abcdefgh"]
    )
    frame["plan"] = random.choice(
        ["monthly", "yearly", "family", "staff"], rows, p=[0.15, 0.45, 0.2, 0.2]
    )
    frame["echo"] = (frame.late + 1.5 * random.normal(size=rows)).round(2)
    frame["shop"] = random.integers(0, 30, rows).astype(str) + "th"
    causes = pd.DataFrame(
        {"late": frame.late > 1, "age": frame.age < -1, "plan": frame.plan == "monthly"}
    )
    is_bad = random.random(rows) < expit(-3.2 + 2.8 * causes.sum(axis=1))
    return frame.assign(status=np.where(is_bad, "bad", "good")), causes


@pytest.mark.parametrize("prune", ["auto", "none"])
def test_the_first_reason_is_a_cause_that_the_case_really_has(prune):
    model = run_of(dataset_of(with_causes(4000, 0)[0]), CREDIT, prune=prune).model
    cases, causes = with_causes(2000, 1)
    flagged = decide(model, cases).query("decision == 'deny'")
    if prune == "none":  # so few unpruned trees also flag cases that have no cause to name
        flagged = flagged[causes.any(axis=1)[flagged.index]]
    named = flagged.reason_1.str.split().str[0]
    is_true = [name in causes and causes.at[row, name] for row, name in named.items()]
    assert len(flagged) > 400
    assert np.mean(is_true) >= 0.9


def test_pushes_are_the_changes_along_each_path():
    run = run_of(dataset_of(loans()), CREDIT, prune="none")
    model, table = run.model, run.dataset.test.table.take(run.dataset.test.rows[:15])
    forest, matrix, decisions = (
        model.predictor.forest,
        model.encode(table).matrix,
        model.decide(table, Runner()),
    )
    found = find_pushes(model, table, matrix, decisions, slice(0, 15))
    bad, parents = forest.probabilities[:, 0], {}
    for node in np.flatnonzero(~forest.is_leaf):
        parents[node + 1] = parents[forest.splits.right[node]] = node
    for row, values in enumerate(matrix):
        naive = np.zeros(len(values))
        for tree in range(forest.trees):
            node = naive_leaf(forest, tree, values)
            while node in parents:
                naive[forest.splits.feature[parents[node]]] += bad[node] - bad[parents[node]]
                node = parents[node]
        sign = 1 if model.costs.actions[decisions.actions[row]] == "deny" else -1
        assert found.sizes[row] == pytest.approx(sign * naive / forest.trees)


def test_reasons_state_the_value_and_push_towards_the_action_that_was_taken():
    listed = decide(run_of(dataset_of(loans(3000)), CREDIT, prune="auto").model, loans(400, seed=1))
    said = listed.melt(["decision", "income"], [f"reason_{at}" for at in range(1, 5)])
    for words, action in (
        ("job is farmer", "deny"),
        ("income is missing", "deny"),
        ("job is pilot", "approve"),
    ):
        assert set(said.decision[said.value == words]) == {action}
    poor = said[said.value.str.fullmatch("income .*lower than most") & (said.income < 38)]
    assert set(poor.decision) == {"deny"}
    assert poor.value.tolist() == [
        f"income is {income:g}, lower than most" for income in poor.income
    ]
    assert ((listed.reason_3 == "") <= (listed.reason_4 == "")).all()
    assert (listed.reason_4 == "").any()


def test_an_amount_is_said_to_be_at_stake_and_is_no_reason_for_the_chance():
    frame = loans(2000).replace({"bad": "fraud", "good": "legitimate"})
    model = run_of(
        dataset_of(frame.assign(amount=frame.amount / 50), ignored="amount"), FRAUD, prune="auto"
    ).model
    case = {"income": "52", "job": "nurse", "branch": "3"}
    small, large = (
        explain_case(model, case | {"amount": amount}, Runner()) for amount in ("50", "9000")
    )
    assert (small.action, large.action) == ("approve", "refuse")
    assert large.notes[0] == "At stake: amount is 9000, higher than most."
    assert large.pushes == pytest.approx(small.pushes)


def test_an_amount_that_scales_every_cost_alike_is_no_reason():
    model = run_of(dataset_of(loans(), ignored="amount"), BY_AMOUNT).model
    assert (
        not decide(model, loans(300, seed=1))
        .filter(like="reason")
        .stack()
        .str.startswith("amount")
        .any()
    )


def test_an_estimated_amount_is_named():
    model = run_of(dataset_of(donors(), ignored="gift"), cost_file(MAILING), prune="auto").model
    reasons = decide(model, donors(300, seed=1)).query("decision == 'mail'").at_stake
    assert reasons.str.fullmatch(r"gift is expected to be [\d.]+, higher than most").any()


def test_the_limit_is_noted_apart_for_just_the_cases_that_it_moved():
    scenario = Scenario(limits=(Limit(LimitKind.CASES, "deny", 20),), batch=300)
    model, cases = run_of(dataset_of(loans()), CREDIT, scenario).model, loans(300, seed=1)
    limited, free = decide(model, cases), decide(model.without_limits(), cases)
    is_named = limited.limit == "Missed the limit for “deny”"
    assert is_named.any()
    assert is_named.equals(limited.decision != free.decision)
    assert limited.reason_1.equals(free.reason_1)


def test_a_reason_takes_the_analysts_wording():
    model = run_of(dataset_of(loans(3000)), CREDIT, prune="auto").model
    worded = replace(model, names=Names(reasons={"income": "Earns {value}k", "job": "Risky trade"}))
    cases = loans(400, seed=1)
    plain, reworded = decide(model, cases).reason_1, decide(worded, cases).reason_1
    has_income = plain.str.match(r"income is \d")
    assert reworded[has_income].tolist() == [
        f"Earns {income:g}k" for income in cases.income[has_income]
    ]
    assert set(reworded[plain.str.startswith("job")]) == {"Risky trade"}
    assert set(reworded[plain == "income is missing"]) == {"income is missing"}


def test_among_many_classes_the_reason_is_the_column_that_tells_the_class():
    frame = loans(1500).drop(columns="status").dropna()
    frame["status"] = pd.qcut(frame.income, 5, labels=list("abcde")).astype(str)
    dataset = dataset_of(frame, known=["income"])
    model = run_of(dataset, every_error_costs_one(tuple("abcde")), prune="auto").model
    assert decide(model, frame).reason_1.str.startswith("income").mean() > 0.95
