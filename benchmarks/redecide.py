"""How long deciding again takes after an edit of the costs, against scikit-learn's prediction.

Run as `python benchmarks/redecide.py`. It needs no data and takes about a minute.
"""

import os
from functools import partial

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from timing import seconds

from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.editing import set_cell
from csdesk.engine.costs.table import Accounting, CostTable
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.preparing import prepare_dataset
from csdesk.engine.data.roles import Role, suggest_roles
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.data.tables.reading import table_from_frame
from csdesk.engine.forest.grow import grow_forest
from csdesk.engine.pipeline.stages import Ready, train_on
from csdesk.engine.pruning.methods import rank_branches
from csdesk.engine.selection.fitting import fit
from csdesk.engine.selection.options import Options, Pick

TRAINING_ROWS = 50_000
DECIDED_ROWS = 100_000
REPEATS = 9
UNPRUNED = Options(pick=Pick.FULL)
TABLES = {
    "constant, 2 actions": {"approve": ("0", "5"), "deny": ("1", "0")},
    "formulas, 2 actions": {"approve": ("-0.02*amount", "amount"), "deny": ("20", "-20")},
    "formulas, 3 actions": {
        "approve": ("-0.02*amount", "amount"),
        "review": ("3 - 0.02*amount", "3"),
        "deny": ("20", "-20"),
    },
}


def make_dataset() -> Dataset:
    rows = TRAINING_ROWS + DECIDED_ROWS
    matrix, outcomes = make_classification(
        rows, n_features=30, n_informative=12, flip_y=0.05, weights=[0.85], random_state=0
    )
    amounts = np.random.default_rng(0).lognormal(4, 1, rows)
    frame = pd.DataFrame(matrix).add_prefix("x").assign(amount=amounts, outcome=outcomes)
    table = table_from_frame("synthetic", frame, Runner())
    roles = suggest_roles(table).assign("outcome", Role.TARGET)
    return prepare_dataset(table, roles, SplitPlan(test_share=DECIDED_ROWS / rows))


def redecide(dataset: Dataset, ready: Ready, costs: CostTable) -> None:
    """All that the window does between an edit and the new result."""
    edited = set_cell(costs, 0, 1, f"1.1 * {costs.cells[0][1]}")
    train_on(dataset, UNPRUNED, Runner(), edited, ready)


def main() -> None:
    dataset = make_dataset()
    assert dataset.test
    peer = RandomForestClassifier(100, n_jobs=-1, random_state=0)
    peer.fit(dataset.train.matrix, dataset.train.outcomes)
    run = train_on(dataset, UNPRUNED, Runner())
    ready = {grow_forest: run.ranked, rank_branches: run.ranked, fit: run.fitted}

    predicting = seconds(partial(peer.predict_proba, dataset.test.matrix), REPEATS)
    print(f"{len(dataset.test.rows):,} rows, {os.cpu_count()} cores")
    print(f"scikit-learn, 100 trees: {1000 * predicting:.0f} ms")
    for name, rows in TABLES.items():
        costs = CostTable(tuple(rows), dataset.classes, tuple(rows.values()), Accounting.COST)
        ours = seconds(partial(redecide, dataset, ready, costs), REPEATS)
        print(f"{name}: {1000 * ours:.0f} ms, {ours / predicting:.3f} of that")


if __name__ == "__main__":
    main()
