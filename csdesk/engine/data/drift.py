"""Noticing that new cases are unlike the training rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from csdesk.engine.base.arrays import Floats, Ints
from csdesk.engine.base.findings import Finding, Severity
from csdesk.engine.base.wording import listing
from csdesk.engine.data.encoding import Encoded, Feature

_BINS = 10
MAJOR_SHIFT = 0.25  # the usual mark for the population stability index
_BEYOND_CHANCE = 40  # a chi-square of ten degrees exceeds it once in 60,000 times
_FEWEST_ROWS = 30


@dataclass(frozen=True)
class Profile:
    """A feature's spread over a few bins. The last holds the missing values."""

    marks: tuple[float, ...]  # a number's deciles, or the codes of the commonest levels
    shares: tuple[tuple[float, ...], ...]  # classes by bins, so that base rates can reweight them

    @property
    def deciles(self) -> tuple[float, ...]:
        """The nine deciles of a number. Unlike `marks`, they may repeat a value."""
        cumulative = np.sum(self.shares, axis=0)[:-1].cumsum()
        bins = np.searchsorted(cumulative, cumulative[-1] * (np.arange(1, 10) / 10 - 1e-3))
        return tuple(
            self.marks[min(position, len(self.marks) - 1)] for position in bins if self.marks
        )

    def bin(self, feature: Feature, values: Floats) -> Ints:
        """Return the position of each value's bin."""
        values = np.ascontiguousarray(values)
        bins = np.zeros(len(values), np.int64)
        for mark in self.marks:  # for so few, this is quicker than a search
            bins += values > mark
        if feature.levels:
            bins[~np.isin(values, self.marks)] = len(self.marks)
        return np.where(np.isnan(values), len(self.marks) + 1, bins)

    def count(self, feature: Feature, values: Floats, weights: Floats | None = None) -> Floats:
        """Count the values in each bin, by weight if weights are given."""
        counts = np.bincount(self.bin(feature, values), weights, len(self.marks) + 2)
        return counts.astype(np.float64)


def find_marks(feature: Feature, values: Floats, bins: int = _BINS) -> Profile:
    """Choose the bins for a feature's values, and return them as a profile with no shares."""
    present = values[~np.isnan(values)]
    if feature.levels:
        codes, counts = np.unique(present, return_counts=True)
        marks = codes[np.argsort(-counts, kind="stable")[: bins - 1]]
    elif len(present):
        marks = np.sort(present)[np.arange(1, bins) * len(present) // bins]
    else:
        marks = present
    return Profile(tuple(np.unique(marks).tolist()), ())


def _with_ties_apart(bins: Profile, feature: Feature, values: Floats) -> Profile:
    """Give a number that many rows have a bin of its own, such as the 1 of a flag."""
    if feature.levels:
        return bins
    common = (mark for mark in bins.marks if (values == mark).mean() >= 1 / _BINS)
    below = (np.max(values, where=values < mark, initial=-np.inf) for mark in common)
    return Profile(tuple(sorted({*bins.marks, *map(float, below)} - {-np.inf})), ())


def profile_features(
    features: Sequence[Feature], matrix: Floats, weights: Floats
) -> tuple[Profile, ...]:
    """Return each feature's spread over its bins, by class.

    `weights` are classes by rows, with 0 where a row is of another class.
    """
    profiles = []
    for feature, values in zip(features, np.ascontiguousarray(matrix.T), strict=True):
        bins = _with_ties_apart(find_marks(feature, values), feature, values)
        binned = bins.bin(feature, values)
        size = len(bins.marks) + 2
        totals = [np.bincount(binned, class_weights, size) for class_weights in weights]
        shares = np.array(totals) / weights.sum()
        profiles.append(Profile(bins.marks, tuple(map(tuple, shares.round(6).tolist()))))
    return tuple(profiles)


@dataclass(frozen=True)
class Shift:
    """How far a column's spread has moved, as the population stability index."""

    column: str
    psi: float
    noise: float  # what luck alone would give on average
    is_marked: bool


class DriftMonitor:
    """Counts new rows piece by piece, and compares them with the training rows."""

    def __init__(self, features: Sequence[Feature], profiles: Sequence[Profile], rows: int) -> None:
        self._watched = list(zip(features, profiles, strict=True))
        self._training_rows = rows
        # One more bin than in training, for the labels that were never seen.
        self._counts = [np.zeros(len(profile.marks) + 3) for profile in profiles]
        self._by_label = [np.zeros(len(feature.levels)) for feature in features]

    def add(self, encoded: Encoded, weights: Floats | None = None) -> None:
        """Count one more piece of new rows."""
        weights = np.ones(len(encoded.matrix)) if weights is None else weights / weights.mean()
        for position, (feature, profile) in enumerate(self._watched):
            bins = profile.bin(feature, encoded.matrix[:, position])
            counts = self._counts[position]
            if (is_flagged := encoded.flags.get(feature.flag)) is not None:
                bins[is_flagged] = len(counts) - 1
            counts += np.bincount(bins, weights, len(counts))
            if len(feature.levels) > _BINS:
                is_other = bins == len(profile.marks)
                codes = encoded.matrix[is_other, position].astype(np.int64)
                self._by_label[position] += np.bincount(
                    codes, weights[is_other], len(feature.levels)
                )

    def shifts(self, class_factors: Floats) -> list[Shift]:
        """Measure each column's shift.

        `class_factors` reweight the classes of the training rows to their real shares.
        """
        rows = float(self._counts[0].sum())
        noise_unit = (
            1 / rows + 1 / self._training_rows
        )  # the index that luck gives per degree of freedom
        floor = 0.5 / min(rows, self._training_rows)
        limit = max(MAJOR_SHIFT, _BEYOND_CHANCE * noise_unit) if rows >= _FEWEST_ROWS else np.inf
        found: dict[str, Shift] = {}  # of a date's parts, the one that has moved most
        for position, (feature, _) in enumerate(self._watched):
            before, now = self._spreads(position, class_factors)
            psi = _stability_index(before, now, floor)
            if feature.column not in found or psi > found[feature.column].psi:
                noise = (int(np.count_nonzero(before)) - 1) * noise_unit
                found[feature.column] = Shift(feature.column, psi, noise, psi > limit)
        return list(found.values())

    def _spreads(self, position: int, class_factors: Floats) -> tuple[Floats, Floats]:
        """Return a feature's shares in training and now, over bins that are fair to compare."""
        feature, profile = self._watched[position]
        before = np.append(class_factors @ profile.shares, 0)
        before = before / before.sum()
        now = self._counts[position] / self._counts[position].sum()
        other = len(profile.marks)  # the bin of all labels outside the commonest
        if feature.is_of_the_calendar:  # which always moves on, so only its gaps count
            return np.add.reduceat(before, [0, other + 1]), np.add.reduceat(now, [0, other + 1])
        # No label outside the commonest was more common than those, but one may have taken over.
        leading = self._by_label[position].max(initial=0) / self._counts[position].sum()
        at_most = before[: other + 1].min()
        if leading <= at_most:
            return before, now
        before[other] -= at_most
        now[other] = max(now[other] - leading, 0)
        return np.append(before, at_most), np.append(now, leading)

    def findings(self, class_factors: Floats) -> list[Finding]:
        """Return a warning that names the columns with a marked shift, if there are any."""
        if not self._counts[0].any():
            return []
        shifts = sorted(self.shifts(class_factors), key=lambda shift: -shift.psi)
        names = [shift.column for shift in shifts if shift.is_marked]
        if not names:
            return []
        message = (
            f"These cases differ markedly from the training rows in {listing(names)}, so the "
            "measured saving may not hold. Check the units, or train on newer data."
        )
        return [Finding("shifted_columns", Severity.WARNING, message, tuple(names))]


def _stability_index(before: Floats, now: Floats, floor: float) -> float:
    """Return the population stability index. `floor` keeps it finite for an empty bin."""
    before, now = before / before.sum(), now / now.sum()
    return float(((now - before) * np.log((now + floor) / (before + floor))).sum())
