import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits

from csdesk.engine.base.runner import Runner
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.forest.predict import predict
from csdesk.engine.forest.settings import ForestSettings
from csdesk.engine.pruning.compaction.synthetic import make_up_rows
from csdesk.engine.selection import frontier
from tests.selection.test_survey import survey_of
from tests.support import dataset_of, loans, ranked_forest


def test_made_up_rows_keep_categories_gaps_ranges_and_common_values():
    frame = loans().assign(debt=lambda rows: rows.amount * (rows.branch < 10))
    dataset = dataset_of(frame)
    forest, matrix = ranked_forest(dataset, ForestSettings(15)).forest, dataset.train.matrix
    names = [feature.name for feature in dataset.features]
    starts, made = make_up_rows(forest, dataset, 4500, 0, Runner())
    real, new = (pd.DataFrame(rows, columns=names) for rows in (matrix, made))
    assert (np.bincount(starts) == 10).all()
    assert set(new.job.dropna()) == set(real.job.dropna())
    assert ((new.min() >= real.min()) & (new.max() <= real.max())).all()
    assert new.isna().mean().to_numpy() == pytest.approx(real.isna().mean().to_numpy(), abs=0.02)
    assert (new.debt == 0).mean() == pytest.approx((real.debt == 0).mean(), abs=0.02)
    assert new.income.nunique() > 5 * real.income.nunique()
    assert new.income.corr(real.income[starts].reset_index(drop=True)) > 0.9


def test_noise_does_not_move_a_value_that_fills_much_of_its_column():
    random = np.random.default_rng(0)
    change = random.normal(size=600).round(3) * (random.random(600) < 0.5)
    dataset = dataset_of(loans().assign(change=change))
    forest = ranked_forest(dataset, ForestSettings(15)).forest
    _, made = make_up_rows(forest, dataset, 4500, 0, Runner())
    column = dataset.feature_columns.index("change")
    real_share = (dataset.train.matrix[:, column] == 0).mean()
    assert (made[:, column] == 0).mean() == pytest.approx(real_share, abs=0.03)


def test_distilling_helps_small_compact_forests_to_read_digits(monkeypatch):
    dataset = dataset_of(load_digits(as_frame=True).frame, "target", SplitPlan(0.8))

    def accuracy():
        small = [
            candidate for candidate in survey_of(dataset).candidates[1:] if candidate.leaves <= 500
        ]
        forests = [candidate.cut.compacted.forest for candidate in small]
        chances = np.array([predict(forest, dataset.test.matrix, Runner()) for forest in forests])
        return np.mean(chances.argmax(axis=2) == dataset.test.outcomes)

    distilled = accuracy()
    monkeypatch.setattr(frontier, "ROWS_TO_DISTIL", ())
    assert distilled > accuracy()
