"""The recommended model against its peers: savings, size, accuracy and speed.

It needs `pip install ".[benchmarks]"`. The peers get categories as codes.
"""

import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.isotonic import IsotonicRegression
from sklearn.model_selection import train_test_split
from tables import COSTS, SOURCES, argument_parser, data_file, load_costs, load_dataset
from timing import alternate

from csdesk.engine.base.arrays import Floats
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.exchange.files import write_cost_table
from csdesk.engine.costs.review import review_costs
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.evaluation.assessment import assess
from csdesk.engine.evaluation.summary import summarise
from csdesk.engine.forest.grow import grow_forest
from csdesk.engine.forest.predict import predict
from csdesk.engine.forest.settings import ForestSettings
from csdesk.engine.model.policy import Policy
from csdesk.engine.model.predictions import PredictedRows, Predictions
from csdesk.engine.pipeline.stages import train_on
from csdesk.engine.selection.options import Options, Pick
from csdesk.engine.storage.model_file import load_model

PLAIN = ("adult", "magic", "spambase", "phoneme", "letter", "covertype_sample")
Entry = tuple[str, Floats, int]  # a name, its probabilities for the test rows, and its leaves


def ours(dataset: Dataset, costs: CostTable, seed: int) -> Iterator[Entry]:
    runner, settings = Runner(threads=1), ForestSettings(seed=seed)
    grown = grow_forest(dataset, settings, runner)
    for name, pick in (("Recommended", Pick.RECOMMENDED), ("Unpruned, calibrated", Pick.FULL)):
        options = Options(settings, pick)
        fitted = train_on(dataset, options, runner, costs, {grow_forest: grown}).fitted
        yield name, fitted.test.probabilities, fitted.predictor.forest.leaves
    smoothed = replace(grown.forest, smoothing=1.0)
    yield "Unpruned, Laplace", predict(smoothed, dataset.test.matrix, runner), smoothed.leaves


def peers(dataset: Dataset, seed: int) -> Iterator[Entry]:
    import lightgbm

    matrix, outcomes, test = dataset.train.matrix, dataset.train.outcomes, dataset.test.matrix
    forest = RandomForestClassifier(oob_score=True, random_state=seed).fit(matrix, outcomes)
    raw, leaves = forest.predict_proba(test), sum(tree.get_n_leaves() for tree in forest)
    yield "scikit-learn", raw, leaves
    line = IsotonicRegression(out_of_bounds="clip").fit(
        forest.oob_decision_function_[:, 1], outcomes
    )
    yield (
        "scikit-learn, isotonic",
        np.outer(line.predict(raw[:, 1]), [-1, 1]) + np.array([1, 0]),
        leaves,
    )

    booster = partial(
        lightgbm.LGBMClassifier,
        num_leaves=8,
        learning_rate=0.05,
        colsample_bytree=0.5,
        verbose=-1,
        n_jobs=1,
    )
    most, fifth, most_outcomes, fifth_outcomes = train_test_split(
        matrix, outcomes, test_size=0.2, stratify=outcomes, random_state=seed
    )
    stopping = [lightgbm.early_stopping(50, verbose=False)]
    with warnings.catch_warnings(action="ignore"):
        trial = booster(n_estimators=2000).fit(
            most, most_outcomes, eval_set=[(fifth, fifth_outcomes)], callbacks=stopping
        )
        boosted = booster(n_estimators=trial.best_iteration_).fit(matrix, outcomes)
        trees = boosted.booster_.dump_model()["tree_info"]
        yield "LightGBM", boosted.predict_proba(test), sum(tree["num_leaves"] for tree in trees)


def run_once(folder: Path, name: str, seed: int) -> dict[str, tuple[float, int]]:
    """Each model's savings, or with no cost table its accuracy in per cent, and its leaves."""
    dataset = load_dataset(folder, name, seed)
    costs = load_costs(name, dataset)
    rule = review_costs(costs, dataset, Runner()).require_rule()
    figures = {}
    for model, chances, leaves in (
        *ours(dataset, costs, seed),
        *(peers(dataset, seed) if name in COSTS else ()),
    ):
        result = summarise(
            assess(Predictions(dataset.test, PredictedRows.TEST, chances), Policy(rule))
        )
        figures[model] = result.spending.savings if name in COSTS else 100 * result.accuracy, leaves
    return figures


def compare(folder: Path, tables: Sequence[str], seeds: range, digits: int) -> None:
    with ProcessPoolExecutor() as pool:
        runs = [list(pool.map(partial(run_once, folder, name), seeds)) for name in tables]
    models = list(runs[0][0])
    figures = np.array([[list(run.values()) for run in table] for table in runs])
    scores, leaves = figures[..., 0], np.median(figures[..., 1], axis=1)

    def print_row(title: str, by_seed: Floats, sizes: Sequence[str]) -> None:
        gaps = by_seed - by_seed[:, :1]
        errors = gaps.std(axis=0, ddof=1) / np.sqrt(len(gaps))
        cells = [
            f"{gap:+.{digits}f} ± {error:.{digits}f}"
            for gap, error in zip(gaps.mean(0), errors, strict=True)
        ]
        cells[0] = f"{by_seed[:, 0].mean():.{digits}f}"
        print(f"| {title} | {' | '.join(map(str.__add__, cells, sizes))} |")

    print(
        f"| Seeds {seeds[0]} to {seeds[-1]} | {' | '.join(models)} |\n|---{'|---' * len(models)}|"
    )
    for name, by_seed, sizes in zip(tables, scores, leaves, strict=True):
        print_row(name, by_seed, [f" ({size:,.0f})" for size in sizes])
    print_row("mean", scores.mean(axis=0), [""] * len(models))
    print(
        f"\nMedian share of leaves kept: 1/{np.median(leaves[:, 1] / leaves[:, 0]):.0f}\n",
        flush=True,
    )


def speed(folder: Path, _: range) -> None:
    name = "give_me_some_credit"
    dataset, source = load_dataset(folder, name), SOURCES[name]
    peer, test = RandomForestClassifier(n_jobs=-1), dataset.test.matrix
    with tempfile.TemporaryDirectory() as scratch:
        costs, saved = Path(scratch, "costs.csv"), Path(scratch, "model")
        write_cost_table(load_costs(name, dataset), costs)
        command = [sys.executable, "-m", "csdesk", "train", data_file(folder, name), "-o", saved]
        command += ["--target", source.target, "--costs", costs, "--ignore", *source.ignored]
        train = partial(subprocess.run, command, check=True, capture_output=True)
        fit = partial(peer.fit, dataset.train.matrix, dataset.train.outcomes)
        (training, fitting), _ = alternate([train, fit], 3)
        model = load_model(saved).model.predictor
    scorers = [partial(model.predict, test, Runner()), partial(peer.predict_proba, test)]
    (scoring, peer_scoring), _ = alternate(scorers, 15)
    print(f"csdesk train takes {training:.1f} s, {training / fitting:.2f} of a scikit-learn fit")
    print(f"Its {model.forest.leaves:,} leaves score {peer_scoring / scoring:.1f} times as fast")


PARTS: dict[str, Callable[[Path, range], None]] = {
    "savings": lambda folder, seeds: compare(folder, list(COSTS), seeds, 3),
    "accuracy": lambda folder, seeds: compare(folder, PLAIN, seeds, 2),
    "speed": speed,
}

if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    parser.add_argument("--seeds", type=int, nargs=2, default=(0, 4), metavar=("FIRST", "LAST"))
    options = parser.parse_args()
    for part in options.only:
        PARTS[part](options.data, range(options.seeds[0], options.seeds[1] + 1))
