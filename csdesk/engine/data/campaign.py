"""What was done to each case, where an action changes the outcome.

Only the cases that were left alone show their class. The others show what the action made of it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats, Ints
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import listing, quote
from csdesk.engine.data.drift import find_marks
from csdesk.engine.data.encoding import Feature
from csdesk.engine.data.tables.labels import find_label
from csdesk.engine.data.tables.table import Column, Table
from csdesk.engine.data.target import find_class

NOT_RECORDED = -1
NOT_AT_RANDOM = "not_at_random"
# The columns by which a saved list records its plan: their names for programs and for people.
DECISION = "decision", "Decision"
ACTED = "acted", "To do"
CONTROL = "control", "Control group"
MODEL_ID = "model", "Model"
MODEL_PREFIX = "cs-"
LISTED = "_listed"  # the suffix of such a column when an input column has the same name

_LIST_COLUMN_NAME = re.compile(
    "|".join([*DECISION, *ACTED, *CONTROL, *MODEL_ID])
    + r"|(?i:rank|flags|limit|at.stake|reason.\d+)|gain|(p|cost|expected)_.+"
    + r"|Expected gain|Chance of .+|Estimated .+|Likeliest|Its chance"
)
_SIGNIFICANCE = 1e-4  # the significance level, for all the features together
_WEAKEST_BIAS = 0.05  # Cramér's V


@dataclass(frozen=True)
class Acted:
    """How to read a column that records what was done."""

    column: str = ""
    mapped: tuple[tuple[str, str], ...] = ()  # labels, each with its action
    actions: tuple[str, ...] = ()  # of the cost table
    with_effect: tuple[str, ...] = ()  # those of them that change the outcome

    def action_of(self, label: str) -> str | None:
        """Return the action that a label of the column stands for, or None if there is none."""
        named = next(
            (action for given, action in self.mapped if find_class(given, (label,))), label
        )
        return find_class(named, self.actions)

    def read(self, column: Column) -> Ints:
        """Return each row's action as its position in `actions`, or NOT_RECORDED for a blank."""
        done = np.full(len(column.values), NOT_RECORDED)
        for value in column.distinct_values():
            if (action := self.action_of(column.label(value))) is None:
                raise InputError(
                    f"{quote(column.name)} holds {quote(column.label(value))}. Say which action "
                    f"that is (--acted-as), of {listing(self.actions)}."
                )
            done[column.values == value] = self.actions.index(action)
        return done


@dataclass(frozen=True, eq=False)
class Campaign:
    """The action that each row of a table got, as a position in `acted.actions`."""

    acted: Acted
    done: Ints
    # The decisions of a saved list, whose control group was drawn within each. Without them, the
    # actions are taken to have been drawn among all the cases.
    planned: Ints | None = None

    @property
    def strata(self) -> Ints:
        """A number for each set of rows within which the actions were drawn."""
        return np.zeros(len(self.done), np.int64) if self.planned is None else self.planned + 1

    @property
    def is_left_alone(self) -> Bools:
        """For each row, whether its action is known to leave the outcome unchanged."""
        has_no_effect = [name not in self.acted.with_effect for name in self.acted.actions]
        return np.array([*has_no_effect, False])[self.done]

    def control_weights(self, rows: Ints, weights: Floats) -> Floats:
        """Reweight these rows so that the ones left alone stand for all of their stratum.

        The other rows get the weight 0. With a single stratum, no weight is scaled up.
        """
        strata = self.strata[rows]
        is_left_alone = self.is_left_alone[rows]
        total_weight = np.bincount(strata, weights)
        left_alone_weight = np.bincount(strata, weights * is_left_alone)
        if len(np.unique(strata)) == 1:
            total_weight = left_alone_weight
        factors = np.divide(
            total_weight,
            left_alone_weight,
            out=np.zeros(len(left_alone_weight)),
            where=left_alone_weight > 0,
        )
        return np.asarray(weights * is_left_alone * factors[strata])


def find_list_column(table: Table, names: tuple[str, str]) -> Column | None:
    """Return a saved list's column under either of its names, or None if the table lacks it."""
    spellings = *(name + LISTED for name in names), *names
    return next((table.column(name) for name in spellings if name in table.names), None)


def listed_by(table: Table) -> str | None:
    """Return the identity of the model that made a saved list, or None for any other table."""
    column = find_list_column(table, MODEL_ID)
    if not (column and find_list_column(table, DECISION)):
        return None
    return next((level for level in column.levels if level.startswith(MODEL_PREFIX)), None)


def columns_of_the_list(table: Table) -> list[str]:
    """Name the columns that csdesk added, if a table is a saved list."""
    return list(filter(is_named_as_in_a_list, table.names)) if listed_by(table) else []


def is_named_as_in_a_list(name: str) -> bool:
    """Whether csdesk gives this name to a column that it adds to a saved list."""
    return bool(_LIST_COLUMN_NAME.fullmatch(name))


def read_campaign(table: Table, acted: Acted) -> Campaign:
    """Read what was done from a column, and from a saved list also what was planned."""
    planned = None
    if find_list_column(table, CONTROL) and (decisions := find_list_column(table, DECISION)):
        labels = map(decisions.label, decisions.distinct_values())
        if all(find_label(label, acted.actions) for label in labels):
            planned = Acted(actions=acted.actions).read(decisions)
    return Campaign(acted, acted.read(table.column(acted.column)), planned)


def find_bias(campaign: Campaign, rows: Ints, matrix: Floats, features: Sequence[Feature]) -> str:
    """Say why the actions were plainly not drawn at random, or return "" if they may have been.

    Each feature is tested against the actions by chi-square, within the strata. `matrix` holds the
    encoded features of `rows`.
    """
    from scipy.stats import chi2  # slow to import

    done = campaign.done[rows]
    strata = campaign.strata[rows]
    strongest = 0.0
    biased_column = ""
    for feature, values in zip(features, matrix.T, strict=True):
        bins = find_marks(feature, values, bins=5).bin(feature, values)
        statistic = degrees_of_freedom = cases = 0.0
        for stratum in np.unique(strata):
            is_inside = (strata == stratum) & (done != NOT_RECORDED)
            counts = _cross_count(done[is_inside], bins[is_inside])
            if min(counts.shape) > 1:
                expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
                # A cell that expects next to nothing would raise false alarms.
                statistic += ((counts - expected) ** 2 / expected.clip(min=5)).sum()
                degrees_of_freedom += (counts.shape[0] - 1) * (counts.shape[1] - 1)
                cases += counts.sum()
        if degrees_of_freedom and chi2.sf(statistic, degrees_of_freedom) < _SIGNIFICANCE / len(
            features
        ):
            strength = float(np.sqrt(statistic / cases))
            if strength > max(strongest, _WEAKEST_BIAS):
                strongest = strength
                biased_column = feature.column
    if not biased_column:
        return ""
    return (
        f"The actions in {quote(campaign.acted.column)} were not given at random: those who got "
        f"one differ from the others in {quote(biased_column)}. So a difference in their outcomes "
        "is no effect."
    )


def _cross_count(first: Ints, second: Ints) -> Floats:
    """Count the cases by each pair of values that the two codes take."""
    rows, columns = (np.unique(codes, return_inverse=True)[1] for codes in (first, second))
    counts = np.zeros((rows.max(initial=-1) + 1, columns.max(initial=-1) + 1))
    np.add.at(counts, (rows, columns), 1)
    return counts
