import numpy as np
import pandas as pd
import pytest

from csdesk.engine.forest.settings import ForestSettings
from csdesk.engine.pruning.compaction.synthetic import make_up_rows
from csdesk.engine.selection import frontier
from tests.selection.test_survey import survey_of
from tests.support import dataset_of, loans, ranked_forest


def test_made_up_rows_keep_categories_gaps_ranges_and_common_values():
    frame = loans().assign(debt=lambda own: own.amount * (own.branch < 10))
    dataset = dataset_of(frame)
    forest, matrix = ranked_forest(dataset, ForestSettings(15)).forest, dataset.train.matrix
    names = [each.name for each in dataset.features]
    starts, made = make_up_rows(forest, matrix, np.array(names) == "job", 4500, 0)
    real, new = (pd.DataFrame(each, columns=names) for each in (matrix, made))
    assert (np.bincount(starts) == 10).all()
    assert set(new.job.dropna()) == set(real.job.dropna())
    assert ((new.min() >= real.min()) & (new.max() <= real.max())).all()
    assert new.isna().mean().to_numpy() == pytest.approx(real.isna().mean().to_numpy(), abs=0.02)
    assert (new.debt == 0).mean() == pytest.approx((real.debt == 0).mean(), abs=0.02)
    assert new.income.nunique() > 5 * real.income.nunique()
    assert new.income.corr(real.income[starts].reset_index(drop=True)) > 0.9


def test_distilling_helps_a_compact_forest_on_a_table_with_little_noise(monkeypatch):
    points = pd.DataFrame(np.random.default_rng(0).normal(size=(800, 4))).add_prefix("x")
    dataset = dataset_of(points.assign(status=np.sin(2 * points.x0) + points.x1 * points.x2 > 0))

    def accuracy():
        held_out = survey_of(dataset).candidates[1].held_out
        return np.mean(held_out.probabilities.argmax(axis=1) == held_out.cases.outcomes)

    distilled = accuracy()
    monkeypatch.setattr(frontier, "MOST_ROWS", 0)
    assert distilled > accuracy()
