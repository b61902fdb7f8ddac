import numpy as np
import pandas as pd
import pytest

from csdesk.cli.main import main
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.data.choices import DataChoices
from csdesk.engine.data.preparing import prepare_dataset
from csdesk.engine.data.roles import Role, suggest_roles
from csdesk.engine.data.shaping import Condition, Relation, Shaping
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.storage.model_file import load_model
from csdesk.engine.storage.project_file import Project, save_project
from tests.support import CREDIT, loans, run_of, table_of

FRAME = loans().assign(day=pd.date_range("2025-01-01", periods=600, freq="7h"))


def shaping_of(*conditions, **names):
    parsed = tuple(
        Condition(column, Relation(relation), *value) for column, relation, *value in conditions
    )
    return Shaping(parsed, names)


def prepared(shaping, target="status", second=None):
    table = table_of(FRAME)
    roles = suggest_roles(table).assign(target, Role.TARGET)
    return prepare_dataset(table, roles, SplitPlan(test_table=second), shaping)


@pytest.mark.parametrize(
    ("conditions", "query"),
    [
        ([("income", "is at least", "50.5")], "income >= 50.5"),
        (
            [("income", "is missing"), ("amount", "is below", "900")],
            "income.isna() and amount < 900",
        ),
        ([("job", "is", "NURSE"), ("job", "is", "pilot")], "job in ['nurse', 'pilot']"),
        ([("job", "is not", "nurse")], "job != 'nurse'"),
        ([("job", "is", "king")], "job == 'king'"),
        ([("day", "is at most", "2025-03-01")], "day < '2025-03-02'"),
    ],
)
def test_a_filter_keeps_the_rows_that_pandas_keeps(conditions, query):
    kept = shaping_of(*conditions).kept_rows(table_of(FRAME))
    assert np.flatnonzero(kept).tolist() == FRAME.query(query).index.tolist()


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        (("job", "is above", "clerk"), "no order"),
        (("day", "is above", "spring"), "needs a date"),
        (("income", "is above", "500"), "No row of"),
        (("status", "is", "bad"), "only one class"),
        (("wage", "is missing"), "no column “wage”"),
    ],
)
def test_a_filter_that_cannot_work_names_the_cause(condition, cause):
    with pytest.raises(InputError, match=cause):
        prepared(shaping_of(condition))


def test_classes_are_merged_and_dropped_in_both_files():
    shaping = shaping_of(("job", "is not", "pilot"), job={"clerk": "Indoors", "nurse": "indoors"})
    second = loans(200, seed=1)
    dataset = prepared(shaping, "job", table_of(second.assign(day=FRAME.day)))
    assert dataset.classes == ("Indoors", "farmer")
    for cases, frame in ((dataset.train, FRAME), (dataset.test, second)):
        jobs = frame.job.value_counts()
        assert np.bincount(cases.outcomes).tolist() == [jobs.clerk + jobs.nurse, jobs.farmer]


def test_new_cases_outside_the_filter_are_flagged():
    model = run_of(prepared(shaping_of(("amount", "is below", "3000"))), CREDIT).model
    flags = model.decide(table_of(FRAME), Runner()).flags
    outside = flags["outside the filter that chose the training rows"]
    assert outside.tolist() == (FRAME.amount >= 3000).tolist()


def test_training_again_keeps_the_names_and_the_filter(tmp_path):
    shaping = shaping_of(("amount", "is below", "3000"), status={"bad": "lost"})
    table = table_of(FRAME)
    data = DataChoices(
        table, suggest_roles(table).assign("status", Role.TARGET), SplitPlan(), shaping
    )
    save_project(Project(data), None, tmp_path / "p.csdesk", Runner())
    FRAME.to_csv(tmp_path / "new.csv", index=False)
    main(
        [
            "train",
            f"{tmp_path}/new.csv",
            f"--like={tmp_path}/p.csdesk",
            "--trees=3",
            f"-o{tmp_path}/m",
        ]
    )
    saved = load_model(tmp_path / "m")
    assert (saved.model.predictor.classes, saved.template.shaping) == (("lost", "good"), shaping)
    assert (
        saved.model.predictor.training_rows + saved.card.evaluation.rows
        == (FRAME.amount < 3000).sum()
    )
