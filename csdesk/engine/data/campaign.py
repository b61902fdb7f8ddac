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
LISTED = "_listed"  # after such a name, once an input of the same name has it back

_OF_A_LIST = re.compile(
    "|".join([*DECISION, *ACTED, *CONTROL, *MODEL_ID])
    + r"|(?i:rank|flags|limit|at.stake|reason.\d+)|gain|(p|cost|expected)_.+"
    + r"|Expected gain|Chance of .+|Estimated .+|Likeliest|Its chance"
)
_BY_CHANCE = 1e-4  # for all the features together
_WEAKEST_BIAS = 0.05  # Cramér's V


@dataclass(frozen=True)
class Acted:
    """How to read a column that records what was done."""

    column: str = ""
    mapped: tuple[tuple[str, str], ...] = ()  # labels, each with its action
    actions: tuple[str, ...] = ()  # of the cost table
    with_effect: tuple[str, ...] = ()  # those of them that change the outcome

    def action_of(self, label: str) -> str | None:
        named = next(
            (action for given, action in self.mapped if find_class(given, (label,))), label
        )
        return find_class(named, self.actions)

    def read(self, column: Column) -> Ints:
        """Return each row's action as its position, or NOT_RECORDED for a blank."""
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
    """For every row of a table, what was done to it."""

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
        """Whether a row's action is known to leave its outcome as it would have been."""
        has_no_effect = [name not in self.acted.with_effect for name in self.acted.actions]
        return np.array([*has_no_effect, False])[self.done]

    def standing_for_all(self, rows: Ints, weights: Floats) -> Floats:
        """Weight those of the rows that were left alone up to their strata, and the others to 0."""
        strata, is_left_alone = self.strata[rows], self.is_left_alone[rows]
        whole = np.bincount(strata, weights)
        seen = np.bincount(strata, weights * is_left_alone)
        if len(np.unique(strata)) == 1:
            whole = seen
        factors = np.divide(whole, seen, out=np.zeros(len(seen)), where=seen > 0)
        return np.asarray(weights * is_left_alone * factors[strata])


def find_list_column(table: Table, names: tuple[str, str]) -> Column | None:
    """Return one of the columns that a saved list has, under either of its names."""
    spellings = *(name + LISTED for name in names), *names
    return next((table.column(name) for name in spellings if name in table.names), None)


def listed_by(table: Table) -> str | None:
    """Return the identity of the model that made a table, if that is a saved list."""
    column = find_list_column(table, MODEL_ID)
    if not (column and find_list_column(table, DECISION)):
        return None
    return next((level for level in column.levels if level.startswith(MODEL_PREFIX)), None)


def columns_of_the_list(table: Table) -> list[str]:
    """Name the columns that csdesk added, if a table is a saved list."""
    return list(filter(is_named_as_in_a_list, table.names)) if listed_by(table) else []


def is_named_as_in_a_list(name: str) -> bool:
    return bool(_OF_A_LIST.fullmatch(name))


def read_campaign(table: Table, acted: Acted) -> Campaign:
    """Read what was done from a column, and from a saved list also what was planned."""
    planned = None
    if find_list_column(table, CONTROL) and (decisions := find_list_column(table, DECISION)):
        labels = map(decisions.label, decisions.distinct_values())
        if all(find_label(label, acted.actions) for label in labels):
            planned = Acted(actions=acted.actions).read(decisions)
    return Campaign(acted, acted.read(table.column(acted.column)), planned)


def find_bias(campaign: Campaign, rows: Ints, matrix: Floats, features: Sequence[Feature]) -> str:
    """Say why the actions were plainly not drawn at random, or return nothing if they may be."""
    from scipy.stats import chi2  # slow to import

    done, strata = campaign.done[rows], campaign.strata[rows]
    worst, culprit = 0.0, ""
    for feature, values in zip(features, matrix.T, strict=True):
        bins = find_marks(feature, values, bins=5).bin(feature, values)
        statistic = freedom = cases = 0.0
        for stratum in np.unique(strata):
            is_inside = (strata == stratum) & (done != NOT_RECORDED)
            counts = _cross_count(done[is_inside], bins[is_inside])
            if min(counts.shape) > 1:
                expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
                # A cell that expects next to nothing would raise false alarms.
                statistic += ((counts - expected) ** 2 / expected.clip(min=5)).sum()
                freedom += (counts.shape[0] - 1) * (counts.shape[1] - 1)
                cases += counts.sum()
        if freedom and chi2.sf(statistic, freedom) < _BY_CHANCE / len(features):
            strength = float(np.sqrt(statistic / cases))
            if strength > max(worst, _WEAKEST_BIAS):
                worst, culprit = strength, feature.column
    if not culprit:
        return ""
    return (
        f"The actions in {quote(campaign.acted.column)} were not given at random: those who got "
        f"one differ from the others in {quote(culprit)}. So a difference in their outcomes is no "
        "effect."
    )


def _cross_count(first: Ints, second: Ints) -> Floats:
    """Count the cases by each pair of values that the two codes take."""
    rows, columns = (np.unique(codes, return_inverse=True)[1] for codes in (first, second))
    counts = np.zeros((rows.max(initial=-1) + 1, columns.max(initial=-1) + 1))
    np.add.at(counts, (rows, columns), 1)
    return counts
