"""A table made ready for training: classes, encoded features, weights and the split."""

import zlib
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats, Ints
from csdesk.engine.base.findings import Finding
from csdesk.engine.base.runner import row_blocks
from csdesk.engine.data.campaign import Campaign
from csdesk.engine.data.drift import Profile, profile_features
from csdesk.engine.data.encoding import Feature
from csdesk.engine.data.giveaways import comparable_values, find_giveaway
from csdesk.engine.data.precautions import Precautions
from csdesk.engine.data.recipe.recipe import NO_RECIPE, Computed, Recipe
from csdesk.engine.data.roles import Roles
from csdesk.engine.data.shaping import UNSHAPED, Shaping
from csdesk.engine.data.sketch import Sketch, sketch_rows
from csdesk.engine.data.split import SplitMethod
from csdesk.engine.data.tables.table import Table
from csdesk.engine.data.target import require_class
from csdesk.engine.data.timing import Maturity, Period

_ROWS_PROFILED = 50_000
_ROWS_ORDERING = 2000


@dataclass(frozen=True, eq=False)
class Layout:
    """All that preparing a table decides. A project stores it, since its forest depends on it."""

    classes: tuple[str, ...]
    features: tuple[Feature, ...]
    split: SplitMethod
    train_rows: Ints
    test_rows: Ints  # none if the test rows are in a second table
    parts: tuple[Computed, ...] = ()  # of dates, which are among the features
    precautions: Precautions = field(default_factory=Precautions)


@dataclass(frozen=True, eq=False)
class Cases:
    """Some rows of a table, with their encoded features, outcomes and weights."""

    table: Table
    rows: Ints
    matrix: Floats
    outcomes: Ints
    weights: Floats
    # These two have an entry for every row of the table, and not only for `rows`.
    groups: Ints | None = None
    times: Floats | None = None
    campaign: Campaign | None = None  # if an action may have changed some of the outcomes

    @cached_property
    def sampling_units(self) -> Ints:
        """For each case, the number of its group, from 0. Without groups, each is its own unit."""
        if self.groups is None:
            return np.arange(len(self.rows))
        return np.unique(self.groups[self.rows], return_inverse=True)[1]

    @cached_property
    def feature_order(self) -> Ints:
        """The positions of the features, in an order that depends only on their values.

        Random draws follow it, so that the order of the table's columns does not change them.
        """
        sample = self.matrix[:: len(self.matrix) // _ROWS_ORDERING + 1]
        ranks = np.ascontiguousarray(sample.T.argsort(axis=1, kind="stable"), "<i8")
        with np.errstate(over="ignore", invalid="ignore"):
            sums = sum(
                np.nansum(self.matrix[rows], axis=0) for rows in row_blocks(len(self.matrix))
            )
        return np.lexsort((sums, list(map(zlib.crc32, ranks))))

    def numbers(self, column: str) -> Floats:
        """Return a column's numbers for these cases."""
        return self.table.numbers(column)[self.rows]

    @cached_property
    def shows_class(self) -> Bools:
        """For each case, whether its outcome is what it would have been with no action."""
        if self.campaign is None:
            return np.ones(len(self.rows), np.bool_)
        return self.campaign.is_left_alone[self.rows]

    def left_alone(self) -> "Cases":
        """Return the cases whose outcome no action changed, weighted to stand for all."""
        if self.campaign is None:
            return self
        weights = self.campaign.control_weights(self.rows, self.weights)
        return replace(self, weights=weights, campaign=None).select(self.shows_class)

    def select(self, chosen: Bools | Ints | slice) -> "Cases":
        """Return some of the cases. `chosen` indexes these cases, and not the table's rows."""
        return replace(
            self,
            rows=self.rows[chosen],
            matrix=self.matrix[chosen],
            outcomes=self.outcomes[chosen],
            weights=self.weights[chosen],
        )


@dataclass(frozen=True, eq=False)
class Dataset:
    """The training and test cases, with the classes and features that they share."""

    target: str
    classes: tuple[str, ...]
    features: tuple[Feature, ...]
    train: Cases
    test: Cases | None
    split: SplitMethod
    findings: tuple[Finding, ...]
    shaping: Shaping = UNSHAPED
    recipe: Recipe = NO_RECIPE  # with the parts of dates
    roles: Roles = field(default_factory=lambda: Roles({}))  # as they count, with the precautions
    precautions: Precautions = field(default_factory=Precautions)
    periods: tuple[Period, ...] = ()  # of the cases' own date
    maturity: Maturity | None = None
    # Of a past campaign, `train` and `test` have only the cases that were left alone. These are
    # the two sides of the split with the others too.
    campaign_sides: tuple[Cases, Cases | None] | None = None
    campaign_bias: str = ""  # why its actions were plainly not drawn at random
    _giveaways: dict[str, str | None] = field(default_factory=dict, init=False, repr=False)
    # What was learned for the costs, so that editing them does not learn it again.
    learned: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def past_campaign(self) -> Cases | None:
        """The training cases, acted on or not, or None if no effect can be measured on them."""
        return self.campaign_sides[0] if self.campaign_sides and not self.campaign_bias else None

    @property
    def judged(self) -> Cases | None:
        """The test cases on which the money is measured, if there are any.

        After a campaign that was drawn at random, they include the cases that were acted on.
        """
        return self.campaign_sides[1] if self.campaign_sides and self.past_campaign else self.test

    def class_of(self, label: str) -> int:
        """Return the position of the class that a label names, or raise InputError."""
        return require_class(label, self.classes)

    @cached_property
    def sketch(self) -> Sketch:
        """A sample of hashes by which the training rows can be recognised later."""
        return sketch_rows(self.train.matrix)

    def giveaway(self, column: str) -> str | None:
        """Say how a column reveals the outcome of the training rows, or return None."""
        if column not in self._giveaways:
            train = self.train
            values = comparable_values(train.table.column(column), train.rows)
            self._giveaways[column] = find_giveaway(values, train.outcomes, self.classes)
        return self._giveaways[column]

    @property
    def afterwards(self) -> Collection[str]:
        """The columns that are known only once the outcome is."""
        return self.roles.afterwards

    def has_gaps(self, feature: int) -> bool:
        """Whether any training row lacks a value for the feature at this position."""
        train = self.train
        definition = self.features[feature]
        is_complete = not definition.levels and not train.table.column(definition.spec.name).missing
        return not is_complete and bool(np.isnan(train.matrix[:, feature]).any())

    @cached_property
    def profiles(self) -> tuple[Profile, ...]:
        """Each feature's spread over the training rows."""
        rows = np.random.default_rng(0).permutation(len(self.train.rows))[:_ROWS_PROFILED]
        sample = self.train.select(rows)
        is_class = sample.outcomes == np.arange(len(self.classes))[:, None]
        return profile_features(self.features, sample.matrix, sample.weights * is_class)

    @property
    def feature_columns(self) -> list[str]:
        """The columns that the features come from, each once."""
        return list(dict.fromkeys(feature.column for feature in self.features))

    @property
    def parts(self) -> tuple[Computed, ...]:
        """The parts of dates that csdesk added as columns, such as a weekday."""
        return tuple(step for step in self.recipe.steps if step.part_of)

    @cached_property
    def class_shares(self) -> Floats:
        """Each class's share of the training rows, by weight."""
        totals = np.bincount(self.train.outcomes, self.train.weights, len(self.classes))
        return np.asarray(totals / totals.sum())

    @property
    def rarest_first(self) -> tuple[str, ...]:
        """The classes from the rarest to the commonest. In a tie, the later one comes first."""
        shares = self.class_shares
        order = sorted(range(len(shares)), key=lambda position: (shares[position], -position))
        return tuple(self.classes[position] for position in order)
