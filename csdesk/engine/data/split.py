"""Setting the test rows aside."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats, Ints
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import figure
from csdesk.engine.data.tables.table import Table


class SplitMethod(StrEnum):
    NONE = "none"
    STRATIFIED = "stratified"
    GROUP = "group"
    TIME = "time"
    FILE = "file"


@dataclass(frozen=True)
class SplitPlan:
    """Where the test rows come from: a second table, or else a share of the first."""

    test_share: float = 0.25
    test_table: Table | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if not 0 <= self.test_share < 1:
            raise InputError(
                "The test share must be at least 0 and below 1, not "
                f"{figure(self.test_share, 'g')}."
            )


def stratified_test_rows(outcomes: Ints, share: float, seed: int) -> Bools:
    """The same share of every class. A class with a single row stays in training."""
    from sklearn.model_selection import train_test_split  # slow to import

    eligible = np.flatnonzero(np.bincount(outcomes)[outcomes] > 1)
    try:
        _, chosen = train_test_split(
            eligible, test_size=share, stratify=outcomes[eligible], random_state=seed
        )
    except ValueError:
        raise InputError(
            f"There are too few rows ({figure(len(outcomes))}) to have every class in both the "
            "training and the test rows. Add rows, or change the test share; 0 sets none aside."
        ) from None
    return np.isin(np.arange(len(outcomes)), chosen)


def grouped_test_rows(groups: Ints, share: float, seed: int) -> Bools:
    """Whole groups in random order, until they hold about the share of the rows."""
    names, positions = np.unique(groups, return_inverse=True)
    if len(names) < 2:
        raise InputError("The group column has a single value, so no group can be set aside.")
    return _highest(np.random.default_rng(seed).permutation(len(names))[positions], share)


def latest_rows(times: Floats, share: float) -> Bools:
    """The last rows in time. Rows with no time stay in training."""
    times = np.nan_to_num(times, nan=-np.inf)
    if times.min() == times.max():
        raise InputError("The time column has a single value, so no later rows can be set aside.")
    return _highest(times, share)


def _highest(keys: Floats | Ints, share: float) -> Bools:
    """The rows from the key that comes nearest to the share; equal keys stay together."""
    distinct, counts = np.unique(keys, return_counts=True)
    rows_above = len(keys) - np.cumsum(counts)[:-1]
    last_kept = distinct[np.abs(rows_above - share * len(keys)).argmin()]
    return np.asarray(keys > last_kept)
