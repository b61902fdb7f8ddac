"""What directions cost on give_me_some_credit, and group figures against Fairlearn's on adult.

Run as `python benchmarks/checking.py DATA`. It takes about three minutes.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from fairlearn import metrics
from tables import argument_parser, data_file, load_costs, load_dataset

from csdesk.engine.analysis.fairness import compare_groups
from csdesk.engine.base.runner import Runner
from csdesk.engine.forest.settings import ForestSettings
from csdesk.engine.pipeline.stages import train_on
from csdesk.engine.pruning.directions import Direction
from csdesk.engine.selection.options import Options


def directions(folder: Path, seed: int) -> list[float]:
    dataset = load_dataset(folder, name := "give_me_some_credit", seed)
    late = (column for column in dataset.feature_columns if "Days" in column)
    free = Options(ForestSettings(seed=seed))
    bound = replace(free, directions=tuple(Direction(column, rises=True) for column in late))
    runs = (
        train_on(dataset, variant, Runner(), load_costs(name, dataset)) for variant in (free, bound)
    )
    return [run.card.evaluation.spending.savings for run in runs]


def gap_to_fairlearn(folder: Path) -> float:
    dataset, gaps = load_dataset(folder, "adult"), []
    run = train_on(dataset, Options(), Runner())
    cases, rich = run.assessment.cases, dataset.rarest_first[0]
    rows = pd.read_csv(data_file(folder, "adult"), skipinitialspace=True).iloc[cases.rows]
    rates = metrics.selection_rate, metrics.false_negative_rate, metrics.false_positive_rate
    for grouping in compare_groups(run.model, run.assessment, ["sex", "race"]):
        theirs = metrics.MetricFrame(
            metrics={rate.__name__: rate for rate in rates},
            y_true=rows.income == rich,
            y_pred=np.array(run.model.costs.actions)[run.assessment.actions] == rich,
            sensitive_features=rows[grouping.column],
        ).by_group
        theirs["ratio"] = theirs.selection_rate / theirs.selection_rate.max()
        for group in grouping.groups:
            ours = group.actions[rich], group.misses, group.false_alarms, group.ratios[rich]
            gaps += list(abs(theirs.loc[group.value] - [share.value for share in ours]))
    return max(gaps)


if __name__ == "__main__":
    data = argument_parser(__doc__).parse_args().data
    savings = pd.DataFrame([directions(data, seed) for seed in range(5)], columns=["free", "bound"])
    print(savings.round(4), savings.mean().round(4), sep="\n")
    print(f"The greatest gap to Fairlearn: {gap_to_fairlearn(data):.0e}")
