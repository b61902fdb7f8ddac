"""The recommended model against a tuned LightGBM, on eight tables: saving, log loss, size and time.

Both run on one thread in the same process, from the prepared rows to the test rows' chances.
"""

import json
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from sklearn.metrics import log_loss
from tables import argument_parser, load_dataset
from threadpoolctl import threadpool_limits

from csdesk.engine.base.arrays import Floats
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.forest.settings import ForestSettings
from csdesk.engine.pipeline.stages import train_on
from csdesk.engine.pipeline.warm_up import warm_up
from csdesk.engine.selection.options import Options


def tuned_lightgbm(dataset: Dataset, seed: int) -> Floats:
    """Choose among three sizes of tree by three folds, and fit again with a tenth more trees."""
    categories = [at for at, feature in enumerate(dataset.features) if feature.levels]
    usual = {"objective": "binary", "learning_rate": 0.05, "cat_smooth": 50, "cat_l2": 50}
    usual |= {"max_cat_threshold": 8, "num_threads": 1, "verbose": -1, "seed": seed}

    def rows() -> lightgbm.Dataset:
        train = dataset.train
        return lightgbm.Dataset(train.matrix, train.outcomes, categorical_feature=categories)

    trials = []
    for leaves, columns in ((4, 0.5), (8, 0.5), (31, 0.8)):
        settings = usual | {"num_leaves": leaves, "feature_fraction": columns}
        stopping = [lightgbm.early_stopping(50, verbose=False)]
        losses = lightgbm.cv(settings, rows(), 2000, nfold=3, seed=seed, callbacks=stopping)
        curve = losses["valid binary_logloss-mean"]
        trials.append((curve[-1], len(curve), leaves, settings))
    _, trees, _, settings = min(trials)
    return lightgbm.train(settings, rows(), round(1.1 * trees)).predict(dataset.test.matrix)


def run_once(folder: Path, name: str, miss: float, seed: int) -> list[dict[str, object]]:
    """A false alarm costs 1, and a miss `miss`."""
    dataset = load_dataset(folder, name, seed)
    assert dataset.classes == ("no", "yes")
    costs = CostTable(("pass", "flag"), dataset.classes, (("0", str(miss)), ("1", "0")))
    is_yes = dataset.test.outcomes == 1

    def measure(model: str, chances: Floats, leaves: float, started: float) -> dict[str, object]:
        seconds, flagged = time.process_time() - started, chances >= 1 / (1 + miss)
        cost = miss * (is_yes & ~flagged).sum() + (flagged & ~is_yes).sum()
        saving = 1 - cost / min(miss * is_yes.sum(), (~is_yes).sum())
        figures = {"saving": saving, "log loss": log_loss(is_yes, chances), "seconds": seconds}
        return {"table": name, "model": model, "seed": seed, "leaves": leaves} | figures

    with threadpool_limits(1):
        started = time.process_time()
        options = Options(ForestSettings(seed=seed))
        fitted = train_on(dataset, options, Runner(threads=1), costs).fitted
        leaves = fitted.predictor.forest.leaves
        ours = measure("csdesk", fitted.test.probabilities[:, 1], leaves, started)
        started = time.process_time()
        return [ours, measure("LightGBM", tuned_lightgbm(dataset, seed), np.nan, started)]


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("--seeds", type=int, nargs=2, default=(0, 9), metavar=("FIRST", "LAST"))
    given = parser.parse_args()
    catalogue = json.loads((given.data / "catalog.json").read_text(encoding="utf-8"))
    seeds = range(given.seeds[0], given.seeds[1] + 1)
    with ProcessPoolExecutor(initializer=warm_up, initargs=(Runner(threads=1),)) as pool:
        runs = [
            pool.map(partial(run_once, given.data, name, about["cost_of_a_miss"]), seeds)
            for name, about in catalogue.items()
        ]
        results = pd.DataFrame([row for table in runs for run in table for row in run])
    means = results.pivot_table(["saving", "log loss", "seconds"], "table", "model")
    means.loc["mean"] = means.mean()
    medians = results.groupby("table").leaves.median().to_dict() | {"mean": results.leaves.median()}
    means["median leaves", "csdesk"] = pd.Series(medians)
    print(means.round(3).to_string())
