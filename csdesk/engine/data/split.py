"""Setting the test rows aside, so that they stand for new cases."""

from collections.abc import Set
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats, Ints
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import figure
from csdesk.engine.data.tables.table import Table

_MOST_GIVEN_UP = 1 / 3  # of the earlier rows, to keep the groups of the later ones apart


class SplitMethod(StrEnum):
    """How the test rows were chosen."""

    NONE = "none"
    STRATIFIED = "stratified"
    GROUP = "group"
    TIME = "time"
    FILE = "file"


class Precaution(StrEnum):
    """What csdesk does unasked, where the table calls for it."""

    GROUPS = "groups"  # a customer's rows stay together
    COPIES = "copies"  # and so do the copies of a case
    TIME = "time"  # the latest rows are the test rows
    MATURITY = "maturity"  # cases that are too recent to have their outcome are left out


RANDOM_SPLIT = frozenset({Precaution.GROUPS, Precaution.COPIES, Precaution.TIME})


@dataclass(frozen=True)
class SplitPlan:
    """Where the test rows come from: a second table, or else a share of the first."""

    test_share: float = 0.25
    test_table: Table | None = None
    seed: int = 0
    waived: frozenset[Precaution] = frozenset()
    complete_until: str = ""  # the last date whose cases have their outcomes, if the user gave it

    def __post_init__(self) -> None:
        if not 0 <= self.test_share < 1:
            raise InputError(
                "The test share must be at least 0 and below 1, not "
                f"{figure(self.test_share, 'g')}."
            )

    def waiving(self, precautions: Set[Precaution], is_waived: bool = True) -> "SplitPlan":
        """Return the plan with these precautions waived, or restored if `is_waived` is false."""
        waived = self.waived | precautions if is_waived else self.waived - precautions
        return replace(self, waived=waived)


def split_rows(
    outcomes: Ints, groups: Ints | None, times: Floats | None, plan: SplitPlan
) -> tuple[SplitMethod, Bools, Bools]:
    """Return the method, and masks of the training and the test rows. A row may be in neither."""
    share = plan.test_share
    seed = plan.seed
    if plan.test_table or share == 0:
        method = SplitMethod.FILE if plan.test_table else SplitMethod.NONE
        is_test = np.zeros(len(outcomes), np.bool_)
    elif times is not None:
        is_late = latest_rows(times, share)
        return SplitMethod.TIME, *separate_groups(~is_late, is_late, groups, seed)
    elif groups is not None:
        method = SplitMethod.GROUP
        is_test = grouped_test_rows(groups, outcomes, share, seed)
    else:
        method = SplitMethod.STRATIFIED
        is_test = stratified_test_rows(outcomes, share, seed)
    return method, ~is_test, is_test


def stratified_test_rows(outcomes: Ints, share: float, seed: int) -> Bools:
    """Mark the same share of every class as test rows, at random.

    A class with a single row stays in training.
    """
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


def grouped_test_rows(groups: Ints, outcomes: Ints, share: float, seed: int) -> Bools:
    """Mark whole groups as test rows, to hold about the share of the rows and of each class."""
    names, positions = np.unique(groups, return_inverse=True)
    if len(names) < 2:
        raise InputError("The group column has a single value, so no group can be set aside.")
    strata = np.zeros(len(names), np.int64)  # by the rarest class that a group has
    rarity_of_class = np.argsort(np.argsort(-np.bincount(outcomes)))
    np.maximum.at(strata, positions, rarity_of_class[outcomes])
    sizes = np.bincount(strata)
    random = np.random.default_rng(seed)
    order = np.lexsort((random.random(len(names)), strata))
    ranks = np.argsort(order) - (np.cumsum(sizes) - sizes)[strata]
    places = (ranks + random.uniform(0.4, 0.6, len(names))) / sizes[strata]
    return _highest(places[positions], share)


def separate_groups(
    early: Bools, late: Bools, groups: Ints | None, seed: int
) -> tuple[Bools, Bools]:
    """Return the masks of the early and the late rows, thinned until no group is in both.

    A group that is tested loses its early rows, and any other its late ones. The groups to test are
    drawn whether or not they have early rows, or newcomers would be tested too often.
    """
    if groups is None:
        return early, late
    candidates = np.random.default_rng(seed).permutation(np.unique(groups[late]))
    given_up = np.cumsum(np.bincount(groups[early], minlength=groups.max() + 1)[candidates])
    affordable = np.searchsorted(given_up, _MOST_GIVEN_UP * early.sum(), "right")
    is_tested = np.isin(groups, candidates[: max(affordable, 1)])
    return early & ~is_tested, late & is_tested


def latest_rows(times: Floats, share: float) -> Bools:
    """Mark about this share of the rows, the latest in time. Rows with no time are not marked."""
    times = np.nan_to_num(times, nan=-np.inf)
    if times.min() == times.max():
        raise InputError("The time column has a single value, so no later rows can be set aside.")
    return _highest(times, share)


def _highest(keys: Floats | Ints, share: float) -> Bools:
    """Mark the rows with the highest keys, as near to the share as ties allow."""
    distinct, counts = np.unique(keys, return_counts=True)
    rows_above = len(keys) - np.cumsum(counts)[:-1]
    last_kept = distinct[np.abs(rows_above - share * len(keys)).argmin()]
    return np.asarray(keys > last_kept)
