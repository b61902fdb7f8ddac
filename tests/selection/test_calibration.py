import numpy as np
import pytest
from scipy.special import expit, logit, softmax
from sklearn.isotonic import IsotonicRegression

from csdesk.engine.data.dataset import Cases
from csdesk.engine.model.calibration import Calibrate, calibrated, fit_calibration

METHODS = Calibrate.SIGMOID, Calibrate.ISOTONIC


def cases_of(outcomes, weights=None):
    rows = np.arange(len(outcomes))
    return Cases(None, rows, rows[:, None], np.array(outcomes), weights or np.ones(len(rows)))


def draw(truth, seed=0):
    chosen = np.random.default_rng(seed).random(len(truth))[:, None]
    return cases_of((truth.cumsum(axis=1) < chosen).sum(axis=1))


def both(chance):
    return np.column_stack([1 - chance, chance])


@pytest.mark.parametrize("link", [lambda p: 6 * p - 4, lambda p: 0.5 * logit(p) - 1])
def test_the_sigmoid_finds_platts_curve_and_that_of_the_log_odds(link):
    raw = np.random.default_rng(1).uniform(0.001, 0.999, 40_000)
    truth = both(expit(link(raw)))
    fitted = fit_calibration(Calibrate.SIGMOID, both(raw), draw(truth))
    assert np.abs(calibrated(both(raw), fitted) - truth).mean() < 0.007


@pytest.mark.parametrize("method", METHODS)
def test_overconfidence_in_four_classes_is_undone(method):
    scores = np.random.default_rng(1).normal([0, 0, -1, 1], 1, (20_000, 4))
    truth, raw = softmax(scores, axis=1), softmax(2.5 * scores, axis=1)
    fixed = calibrated(raw, fit_calibration(method, raw, draw(truth)))
    assert fixed.sum(axis=1) == pytest.approx(1)
    assert np.abs(fixed - truth).mean() < np.abs(raw - truth).mean() / 4


def test_isotonic_equals_scikit_learns_within_and_beyond_its_range():
    raw, new = np.random.default_rng(1).uniform(0.1, 0.9, 300).round(2), np.linspace(0, 1, 77)
    cases = draw(both(raw**2))
    expected = IsotonicRegression(out_of_bounds="clip").fit(raw, cases.outcomes).predict(new)
    fitted = fit_calibration(Calibrate.ISOTONIC, both(raw), cases)
    assert calibrated(both(new), fitted)[:, 1] == pytest.approx(expected)


def test_classes_that_do_not_overlap_get_platts_targets_not_certainty():
    raw = both(np.array([0.0] * 8 + [1.0] * 3))
    fitted = fit_calibration(Calibrate.SIGMOID, raw, cases_of([0] * 8 + [1] * 3))
    assert calibrated(raw, fitted)[[0, -1], 1] == pytest.approx([1 / 10, 4 / 5], abs=1e-3)


@pytest.mark.parametrize("method", METHODS)
def test_rows_without_votes_stay_so_and_one_class_is_left_alone(method):
    raw = both(np.array([0.2, np.nan, 0.7, 0.4]))
    fixed = calibrated(raw, fit_calibration(method, raw, cases_of([0, 1, 1, 0])))
    assert np.isnan(fixed).any(axis=1).tolist() == [False, True, False, False]
    assert fit_calibration(method, raw, cases_of([0, 1, 0, 0])) is None
