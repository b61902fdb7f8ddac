import pickle
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import BaggingClassifier, ExtraTreesClassifier, RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import csdesk
from csdesk.cli.main import main
from tests.support import loans

X, Y = load_breast_cancer(return_X_y=True, as_frame=True)


def test_a_dataframe_is_decided_as_its_file_is(loans_file, tmp_path):
    model, scored = str(tmp_path / "model"), str(tmp_path / "scored.csv")
    main(
        ["train", str(loans_file), "--target=status", "--trees=9", "--at-most=bad=30", "-o", model]
    )
    main(["score", model, str(loans_file), "-o", scored])
    decided, expected = (
        csdesk.load_model(model).decide(loans().set_index("id")),
        pd.read_csv(scored, index_col="id"),
    )
    pd.testing.assert_frame_equal(decided.iloc[:, :5], expected.iloc[:, -6:-1])
    with pytest.raises(csdesk.InputError, match="lacks the column “job”"):
        csdesk.load_model(model).decide(loans().drop(columns="job"))


@pytest.mark.parametrize(
    "forest",
    [
        RandomForestClassifier(20, random_state=0),
        ExtraTreesClassifier(20, bootstrap=True, random_state=0),
        BaggingClassifier(n_estimators=20, max_features=0.4, random_state=0),
    ],
)
def test_a_fitted_forest_is_taken_over_exactly_and_pruned(forest, tmp_path):
    forest.fit(X[:400], Y[:400])
    whole = csdesk.prune_forest(forest, X[:400], Y[:400], prune="none", calibrate="none")
    assert whole.decide(X).p_1.to_numpy() == pytest.approx(forest.predict_proba(X)[:, 1])
    csdesk.prune_forest(forest, X[:400], Y[:400], max_leaves=120).save(tmp_path / "model")
    small = csdesk.load_model(tmp_path / "model")
    assert small.leaves <= 120 < whole.leaves
    assert (small.decide(X[400:]).decision == Y[400:].astype(str)).mean() > 0.88


def test_boolean_columns_are_numbers_to_a_forest_that_was_fitted_on_them():
    dummies, status = pd.get_dummies(loans()[["amount", "job"]]), loans().status
    forest = RandomForestClassifier(9, random_state=0).fit(dummies, status)
    model = csdesk.prune_forest(forest, dummies, status.to_frame(), prune="none", calibrate="none")
    decided = model.decide(dummies)
    assert decided.p_bad.to_numpy() == pytest.approx(forest.predict_proba(dummies)[:, 0])


def test_decimals_keep_their_point_for_a_model_that_was_trained_on_commas(write, tmp_path):
    frame = loans()[["income", "status"]]
    data, saved = write(frame.to_csv(index=False, sep=";", decimal=",")), str(tmp_path / "model")
    main(["train", str(data), "--target=status", "--trees=9", "--prune=global", "-o", saved])
    model = csdesk.load_model(saved)
    pd.testing.assert_frame_equal(
        model.decide(pd.DataFrame({"income": [Decimal("20.125")]})),
        model.decide(pd.DataFrame({"income": [20.125]})),
    )


def test_rows_unlike_the_fitted_ones_are_refused():
    forest = RandomForestClassifier(3).fit(X, Y)
    with pytest.raises(csdesk.InputError, match="in its order"):
        csdesk.prune_forest(forest, X.iloc[:, ::-1], Y)
    with pytest.raises(csdesk.InputError, match="table of numbers"):
        csdesk.prune_forest(forest, X.assign(**{X.columns[0]: "text"}), Y)


def test_a_forest_without_out_of_bag_rows_is_refused():
    with pytest.raises(csdesk.InputError, match="bootstrap=True"):
        csdesk.prune_forest(ExtraTreesClassifier(3).fit(X, Y), X, Y)


@parametrize_with_checks([csdesk.PrunedForestClassifier(n_estimators=5)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("form", [list, pd.DataFrame])
def test_costs_move_the_cut_in_a_pipeline(form):
    costs = form([[0, 9], [1, 0]])
    classifier = csdesk.PrunedForestClassifier(costs=costs, n_estimators=10, random_state=0)
    pipeline = make_pipeline(StandardScaler(), classifier).fit(X[:400], Y[:400])
    np.testing.assert_array_equal(pipeline.predict(X), pipeline.predict_proba(X)[:, 1] > 0.1)


def test_the_api_loads_no_qt():
    script = "import sys; from csdesk import *; assert 'PySide6' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_costs_can_be_set_after_fitting():
    classifier = csdesk.PrunedForestClassifier(n_estimators=5, random_state=0).fit(X, Y)
    classifier.set_params(costs=[[0, 1], [9, 0]])
    np.testing.assert_array_equal(classifier.predict(X), classifier.predict_proba(X)[:, 1] > 0.9)


def test_a_pickled_estimator_names_no_internal_class():
    classifier = csdesk.PrunedForestClassifier(n_estimators=5, random_state=0).fit(X, Y)
    assert b"csdesk.engine" not in pickle.dumps(classifier)


def fitted_forest():
    frame = loans(300)
    X, y = frame[["amount", "branch"]].assign(income=frame.income.fillna(40)), frame.status
    return RandomForestClassifier(8, random_state=0, class_weight="balanced").fit(X, y), X, y


def test_costs_in_a_frame_are_matched_by_their_labels():
    _, X, y = fitted_forest()
    costs = pd.DataFrame([[0, 5], [1, 0]], index=["good", "bad"], columns=["good", "bad"])
    model = csdesk.PrunedForestClassifier(costs=costs, n_estimators=5, random_state=0).fit(X, y)
    assert ((model.predict(X) == "bad") == (model.predict_proba(X)[:, 0] > 1 / 6)).all()
    with pytest.raises(ValueError, match="the classes are"):
        model.set_params(costs=costs.rename(index={"bad": "poor"})).predict(X)


def test_slips_raise_the_documented_error_and_doubts_warn():
    forest, X, y = fitted_forest()
    model = csdesk.prune_forest(forest, X, y)
    for slip in (
        lambda: csdesk.prune_forest(forest, X[::-1], y[::-1]),
        lambda: csdesk.prune_forest(forest, X, y, costs=np.eye(2)),
        lambda: csdesk.prune_forest(forest, X, y, max_leaves="many"),
        lambda: csdesk.prune_forest(RandomForestClassifier(), X, y),
        lambda: csdesk.load_model(None),
        lambda: model.decide(X.to_numpy()),
    ):
        with pytest.raises(csdesk.InputError):
            slip()
    with pytest.warns(UserWarning, match="far outside training in amount"):
        model.decide(X[:2].assign(amount=[-999_999, 300], key=b"\xff"))
