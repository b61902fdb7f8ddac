"""Draws test accuracy against leaves for csdesk, the poster's methods and LightGBM.

It needs `pip install ".[benchmarks]"`, and writes docs/images/frontier.png.
"""

import warnings
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.model_selection import train_test_split
from tables import argument_parser, load_dataset

from csdesk.engine.base.runner import Runner
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.forest.grow import grow_forest
from csdesk.engine.forest.predict import predict
from csdesk.engine.forest.settings import ForestSettings
from csdesk.engine.pipeline.stages import train_on
from csdesk.engine.selection.options import Exact, Family, Options, Pick

TABLES, SEEDS = ("magic", "spambase", "phoneme", "letter"), range(3)
SIZES = 200, 500, 1_000, 2_000, 4_000, 8_000, 16_000
BOOSTERS = list(product((4, 16, 64), (0.05, 0.2, 0.5)))  # leaves a tree, and learning rate
STYLES = {
    "csdesk": ("#0072b2", "o-"),
    "LightGBM": ("#e69f00", "s-"),
    "Poster, global": ("#009e73", "^-"),
    "Poster, independent": ("#009e73", "D"),
    "Full forest": ("black", "*"),
}
Point = tuple[str, int, int, float]  # the method, the size asked for, the leaves, the accuracy


def ours(dataset: Dataset, seed: int) -> Iterator[Point]:
    runner, settings = Runner(threads=1), ForestSettings(seed=seed)
    ready = {grow_forest: grow_forest(dataset, settings, runner)}
    picks = [("Poster, global", size, Exact(Family.PATH, size)) for size in SIZES]
    picks += [("Poster, independent", 0, Pick.INDEPENDENT), ("Full forest", 0, Pick.FULL)]
    for method, size, pick in picks:
        run = train_on(dataset, Options(settings, pick), runner, ready=ready)
        yield method, size, run.model.predictor.forest.leaves, run.card.evaluation.accuracy
    for candidate in train_on(dataset, Options(settings), runner, ready=ready).tradeoff.candidates:
        size = min(SIZES, key=lambda size: abs(size - candidate.leaves))
        if candidate.family is Family.COMPACT and abs(size - candidate.leaves) < size / 20:
            chances = predict(candidate.cut.compacted.forest, dataset.test.matrix, runner)
            yield (
                "csdesk",
                size,
                candidate.leaves,
                np.mean(chances.argmax(1) == dataset.test.outcomes),
            )


def boosted(dataset: Dataset, seed: int) -> Iterator[Point]:
    """At each size, the settings that do best on a fifth of the training rows."""
    train, test, classes = dataset.train, dataset.test, len(dataset.classes)
    most, fifth, most_outcomes, fifth_outcomes = train_test_split(
        train.matrix, train.outcomes, test_size=0.2, stratify=train.outcomes, random_state=seed
    )
    trees_a_round, tried = classes if classes > 2 else 1, []
    for leaves, rate in BOOSTERS:
        rounds = {size: size // (leaves * trees_a_round) for size in SIZES}
        booster = partial(
            LGBMClassifier, num_leaves=leaves, learning_rate=rate, n_estimators=rounds[SIZES[-1]]
        )
        shared = {"colsample_bytree": 0.5, "reg_lambda": 1, "verbose": -1, "n_jobs": 1}
        trial = booster(**shared).fit(most, most_outcomes)
        whole = booster(**shared).fit(train.matrix, train.outcomes)
        for size in filter(rounds.get, SIZES):
            held_out = np.mean(trial.predict(fifth, num_iteration=rounds[size]) == fifth_outcomes)
            tested = whole.predict(test.matrix, num_iteration=rounds[size]) == test.outcomes
            tried.append({"size": size, "held_out": held_out, "tested": tested.mean()})
    for size, at_size in pd.DataFrame(tried).groupby("size"):
        yield "LightGBM", size, size, at_size.tested[at_size.held_out.idxmax()]


def run_once(folder: Path, name: str, seed: int) -> list[tuple[str, *Point]]:
    dataset = load_dataset(folder, name, seed)
    with warnings.catch_warnings(action="ignore"):
        return [(name, *point) for point in (*ours(dataset, seed), *boosted(dataset, seed))]


def draw(means: pd.DataFrame) -> None:
    figure, plots = plt.subplots(2, 2, figsize=(9, 6), layout="constrained")
    for name, plot in zip(TABLES, plots.flat, strict=True):
        of_table = means.loc[name]
        for method, (colour, style) in STYLES.items():
            points = of_table.loc[method]
            plot.plot(points.leaves, 100 * points.accuracy, style, color=colour, label=method)
        full = 100 * of_table.loc["Full forest"].accuracy.item()
        plot.axhline(full, color="black", linestyle=":", linewidth=1)
        plot.set(title=name, xscale="log", ylim=(full - (20 if name == "letter" else 7), full + 1))
    figure.legend(*plot.get_legend_handles_labels(), loc="outside upper center", ncols=5)
    figure.supxlabel("Leaves")
    figure.supylabel("Test accuracy in %")
    figure.savefig(Path(__file__).parents[1] / "docs/images/frontier.png", dpi=90)


if __name__ == "__main__":
    folder = argument_parser(__doc__).parse_args().data
    with ProcessPoolExecutor() as pool:
        runs = pool.map(partial(run_once, folder), *zip(*product(TABLES, SEEDS), strict=True))
        columns = ["table", "method", "size", "leaves", "accuracy"]
        found = pd.DataFrame([point for run in runs for point in run], columns=columns)
    means = found.groupby(columns[:3]).mean()
    print((100 * means.accuracy).unstack().round(2).to_string())
    draw(means)
