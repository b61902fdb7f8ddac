"""Kiran and Serra's experiment: how much out-of-bag pruning removes, and what accuracy it costs."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from tables import argument_parser, load_dataset

from csdesk.engine.base.runner import Runner
from csdesk.engine.forest.grow import grow_forest
from csdesk.engine.forest.settings import ForestKind, ForestSettings
from csdesk.engine.model.calibration import Calibrate
from csdesk.engine.pipeline.stages import train_on
from csdesk.engine.pruning.losses import Loss
from csdesk.engine.pruning.risks import Risk
from csdesk.engine.selection.options import Options, Pick

KINDS = {
    "RF": ForestKind.RANDOM_FOREST,
    "ET": ForestKind.EXTRA_TREES,
    "BT": ForestKind.BAGGED_TREES,
}
# From a separate implementation over scikit-learn 1.9 forests, with seeds 0 to 9: the size and
# accuracy ratios of independent pruning, then those of global pruning.
REFERENCE = {
    ("iris", "RF"): (0.59, 1.003, 0.52, 1.011),
    ("iris", "ET"): (0.61, 1.006, 0.24, 1.006),
    ("iris", "BT"): (0.63, 1.000, 0.56, 0.997),
    ("digits", "RF"): (0.80, 0.998, 0.96, 1.001),
    ("digits", "ET"): (0.80, 0.998, 0.94, 0.999),
    ("digits", "BT"): (0.79, 0.993, 0.99, 1.000),
    ("winequality-red", "RF"): (0.28, 0.959, 0.82, 1.005),
    ("winequality-red", "ET"): (0.45, 0.981, 0.88, 0.998),
    ("winequality-red", "BT"): (0.24, 0.944, 0.90, 1.003),
    ("winequality-white", "RF"): (0.67, 0.998, 0.89, 1.001),
    ("winequality-white", "ET"): (0.79, 1.001, 0.89, 1.001),
    ("winequality-white", "BT"): (0.61, 0.993, 0.95, 1.001),
}


def run_once(folder: Path, table: str, kind: ForestKind, seed: int) -> list[float]:
    """The unpruned accuracy, then the four ratios."""
    dataset, growing = load_dataset(folder, table, seed), ForestSettings(seed=seed, kind=kind)
    options = Options(growing, risk=Risk.ERROR, loss=Loss.ERROR, calibrate=Calibrate.NONE)
    ready = {grow_forest: grow_forest(dataset, growing, Runner())}
    full, *pruned = (
        train_on(dataset, replace(options, pick=pick), Runner(), ready=ready)
        for pick in (Pick.FULL, Pick.INDEPENDENT, Pick.BEST)
    )
    figures = [accuracy := full.card.evaluation.accuracy]
    for run in pruned:
        size = run.model.predictor.forest.leaves / run.card.unpruned_leaves
        figures += [size, run.card.evaluation.accuracy / accuracy]
    return figures


def main() -> None:
    folder = argument_parser(__doc__).parse_args().data
    print(
        "| Table | Forest | Unpruned accuracy | Independent size | Accuracy ratio "
        "| Global size | Accuracy ratio |\n" + "|---" * 7 + "|"
    )
    gaps = []
    for (table, kind), reference in REFERENCE.items():
        runs = np.array([run_once(folder, table, KINDS[kind], seed) for seed in range(10)])
        means, deviations = runs.mean(axis=0), runs.std(axis=0)
        cells = [table, kind, f"{means[0]:.3f}"]
        for size in (1, 3):
            cells.append(f"{means[size]:.2f} ± {deviations[size]:.2f} ({reference[size - 1]:.2f})")
            cells.append(f"{means[size + 1]:.3f} ({reference[size]:.3f})")
        print(f"| {' | '.join(cells)} |", flush=True)
        gaps.append(np.abs(means[1:] - reference))
    size, accuracy = np.reshape(gaps, (-1, 2)).max(axis=0)
    print(f"\nGreatest gap to the reference, in brackets: size {size:.2f}, accuracy {accuracy:.3f}")


if __name__ == "__main__":
    main()
