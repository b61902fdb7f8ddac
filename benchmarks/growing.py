"""The native grower against its peers: speed, accuracy, scoring and cancelling.

It needs `pip install ".[benchmarks]"`. Everything runs on all the cores, with fully grown trees.
"""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from tables import SOURCES, argument_parser, load_dataset
from timing import alternate

from csdesk.engine.base.runner import CancelledError, Runner
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.forest.grow import grow_forest
from csdesk.engine.forest.predict import predict
from csdesk.engine.forest.settings import ForestKind, ForestSettings

TIMED = ("synthetic", "give_me_some_credit", "adult", "letter", "covertype_sample")
THREADS = os.cpu_count()
REPEATS = 3
SEEDS = range(5)


def growers(dataset: Dataset) -> dict[str, Callable[[], object]]:
    """The peers get categories as codes. Binning is part of each."""
    import ydf
    from sklearnex.ensemble import RandomForestClassifier as IntelForest

    matrix, outcomes = dataset.train.matrix, dataset.train.outcomes
    filled = np.nan_to_num(
        matrix, nan=-1
    )  # or scikit-learn-intelex would hand over to scikit-learn
    columns = {f"x{at}": values.astype(np.float32) for at, values in enumerate(matrix.T)}
    yggdrasil = ydf.RandomForestLearner(
        "y",
        num_trees=100,
        max_depth=-1,
        min_examples=1,
        num_threads=THREADS,
        compute_oob_performances=False,
        discretize_numerical_columns=True,
    )
    return {
        "csdesk": lambda: grow_forest(dataset, ForestSettings(), Runner()),
        "scikit-learn": lambda: RandomForestClassifier(n_jobs=THREADS).fit(matrix, outcomes),
        "scikit-learn-intelex": lambda: IntelForest(n_jobs=THREADS).fit(filled, outcomes),
        "YDF": lambda: yggdrasil.train(columns | {"y": outcomes}, verbose=0),
    }


def speed(folder: Path) -> None:
    print("| Table | Times faster than scikit-learn | scikit-learn-intelex | YDF | Scoring |")
    print("|---" * 5 + "|")
    rows = []
    for name in TIMED:
        dataset = load_dataset(folder, name)
        assert dataset.test
        # Not in turns: whatever follows YDF pays for tidying up the memory that it has freed.
        timed = [alternate([grow], REPEATS) for grow in growers(dataset).values()]
        ours, *peers = (seconds for (seconds,), _ in timed)
        grown, peer, *_ = (result for _, (result,) in timed)
        test = dataset.test.matrix
        scorers = [
            partial(predict, grown.forest, test, Runner()),
            partial(peer.predict_proba, test),
        ]
        (scoring, peer_scoring), _ = alternate(scorers, 3 * REPEATS)
        rows.append([*(peer / ours for peer in peers), peer_scoring / scoring])
        print(f"| {name} | {' | '.join(f'{ratio:.1f}' for ratio in rows[-1])} |", flush=True)
    means = np.exp(np.log(rows).mean(axis=0))
    print(f"| geometric mean | {' | '.join(f'{ratio:.1f}' for ratio in means)} |")


def accuracy(folder: Path) -> None:
    gaps = {}
    for name in SOURCES:
        runs = []
        for seed in SEEDS:
            dataset = load_dataset(folder, name, seed)
            train, test = dataset.train, dataset.test
            assert test
            forest = grow_forest(dataset, ForestSettings(seed=seed), Runner()).forest
            peer = RandomForestClassifier(n_jobs=THREADS, random_state=seed)
            theirs = peer.fit(train.matrix, train.outcomes).predict(test.matrix)
            ours = predict(forest, test.matrix, Runner()).argmax(axis=1)
            runs.append([100 * np.mean(predicted == test.outcomes) for predicted in (ours, theirs)])
        mean, peer_mean = np.mean(runs, axis=0)
        gaps[name] = mean - peer_mean
        print(f"{name}: {mean:.2f}%, {gaps[name]:+.2f} points from scikit-learn", flush=True)
    print(f"Mean {np.mean([*gaps.values()]):+.2f} points, worst {min(gaps.values()):+.2f}")


def cancelling(folder: Path) -> None:
    dataset, asked = load_dataset(folder, "synthetic"), []

    def cancel() -> None:
        asked.append(time.perf_counter())
        runner.cancel()

    def cancel_soon(task: str, fraction: float) -> None:
        if (task, fraction) == ("Growing trees", 0):
            threading.Timer(0.05, cancel).start()

    runner = Runner(cancel_soon)
    with suppress(CancelledError):
        grow_forest(dataset, ForestSettings(kind=ForestKind.SINGLE_TREE), runner)
    print(f"Cancelling in the middle of a tree: {1000 * (time.perf_counter() - asked[0]):.0f} ms")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, cancelling, accuracy)}
    parser = argument_parser(__doc__)
    parser.add_argument("--only", choices=parts, nargs="+", default=parts)
    options = parser.parse_args()
    for chosen in options.only:
        parts[chosen](options.data)
