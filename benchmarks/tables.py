"""The public tables that benchmarks use. docs/benchmarks.md says where to get them."""

import argparse
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from sklearn import datasets

from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.table import CostTable, every_error_costs_one
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.preparing import prepare_dataset
from csdesk.engine.data.roles import Role, suggest_roles
from csdesk.engine.data.split import RANDOM_SPLIT, SplitPlan
from csdesk.engine.data.tables.reading import read_table, table_from_frame
from csdesk.engine.data.tables.table import Table

_COST_COLUMNS = ("C_FP", "C_FN", "C_TP", "C_TN")


class Source(NamedTuple):
    target: str
    ignored: tuple[str, ...] = ()


SOURCES = {
    "adult": Source("income"),
    "bank_marketing": Source("y", _COST_COLUMNS),
    "cardiotocography": Source("fetal_health"),
    "covertype_sample": Source("Cover_Type"),
    "creditcard_fraud_subset": Source("Class"),
    "german_credit": Source("class"),
    "give_me_some_credit": Source("SeriousDlqin2yrs", _COST_COLUMNS),
    "kdd98_sample": Source("TargetB", ("ID", "TargetD")),
    "letter": Source("class"),
    "magic": Source("class"),
    "mozilla4": Source("state"),
    "phoneme": Source("class"),
    "sales_fraud": Source("Insp"),
    "spambase": Source("class"),
    "taiwan_default": Source("default_payment_next_month", ("ID", *_COST_COLUMNS)),
    "telco_churn": Source("Churn", ("customerID",)),
    "winequality-red": Source("quality"),
    "winequality-white": Source("quality"),
}
_BY_COLUMNS = ("C_TN", "C_FN"), ("C_FP", "C_TP")
COSTS = {
    "german_credit": CostTable(("approve", "deny"), ("good", "bad"), (("0", "5"), ("1", "0"))),
    "telco_churn": CostTable(
        ("leave alone", "make offer"),
        ("No", "Yes"),
        (("0", "12*MonthlyCharges"), ("2*MonthlyCharges", "0")),
    ),
    "bank_marketing": CostTable(("skip", "call"), ("no", "yes"), _BY_COLUMNS),
    "taiwan_default": CostTable(("approve", "deny"), ("0", "1"), _BY_COLUMNS),
    "give_me_some_credit": CostTable(("approve", "deny"), ("0", "1"), _BY_COLUMNS),
}
_BUNDLED = {"iris": datasets.load_iris, "digits": datasets.load_digits}
_MADE = "synthetic", *_BUNDLED


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds the tables")
    return parser


def load_dataset(folder: Path, name: str, seed: int = 0, test_share: float = 0.25) -> Dataset:
    table, source = (
        _read(folder, name),
        SOURCES.get(name, Source("target" if name in _MADE else "y")),
    )
    roles = suggest_roles(table).assign(source.target, Role.TARGET)
    for column in source.ignored:
        roles = roles.assign(column, Role.IGNORED)
    # At random, as in the papers and the peers that these figures are compared with.
    return prepare_dataset(table, roles, SplitPlan(test_share, seed=seed, waived=RANDOM_SPLIT))


def load_costs(name: str, dataset: Dataset) -> CostTable:
    return COSTS.get(name) or every_error_costs_one(dataset.classes)


def data_file(folder: Path, name: str) -> Path:
    plain = folder / f"{name}.csv"
    return plain if plain.exists() else folder / f"{name}.csv.gz"


def synthetic(rows: int) -> pd.DataFrame:
    matrix, outcomes = datasets.make_classification(
        rows, n_features=30, n_informative=12, flip_y=0.05, weights=[0.85], random_state=0
    )
    return pd.DataFrame(matrix).add_prefix("x").assign(target=outcomes)


@cache
def _read(folder: Path, name: str) -> Table:
    if name == "synthetic":
        return table_from_frame(name, synthetic(100_000), Runner())
    if name in _BUNDLED:
        return table_from_frame(name, _BUNDLED[name](as_frame=True).frame, Runner())
    return read_table(data_file(folder, name), Runner())
