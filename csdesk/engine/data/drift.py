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
        """A number's nine. The marks have each value only once, however many deciles it is."""
        reached = np.sum(self.shares, axis=0)[:-1].cumsum()
        bins = np.searchsorted(reached, reached[-1] * (np.arange(1, 10) / 10 - 1e-3))
        return tuple(self.marks[min(at, len(self.marks) - 1)] for at in bins if self.marks)

    def bin(self, feature: Feature, values: Floats) -> Ints:
        values, bins = np.ascontiguousarray(values), np.zeros(len(values), np.int64)
        for mark in self.marks:  # for so few, this is quicker than a search
            bins += values > mark
        if feature.levels:
            bins[~np.isin(values, self.marks)] = len(self.marks)
        return np.where(np.isnan(values), len(self.marks) + 1, bins)

    def count(self, feature: Feature, values: Floats, weights: Floats | None = None) -> Floats:
        counts = np.bincount(self.bin(feature, values), weights, len(self.marks) + 2)
        return counts.astype(np.float64)


def find_marks(feature: Feature, values: Floats, bins: int = _BINS) -> Profile:
    """The bins alone."""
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
    """`weights` are classes by rows, with 0 where a row is of another class."""
    profiles = []
    for feature, values in zip(features, np.ascontiguousarray(matrix.T), strict=True):
        bins = _with_ties_apart(find_marks(feature, values), feature, values)
        binned, size = bins.bin(feature, values), len(bins.marks) + 2
        shares = np.array([np.bincount(binned, own, size) for own in weights]) / weights.sum()
        profiles.append(Profile(bins.marks, tuple(map(tuple, shares.round(6).tolist()))))
    return tuple(profiles)


@dataclass(frozen=True)
class Shift:
    """How far a column's spread has moved, as the population stability index."""

    column: str
    psi: float
    noise: float  # what luck alone would give on average
    is_marked: bool


class DriftWatch:
    """Counts new rows piece by piece, and compares them with the training rows."""

    def __init__(self, features: Sequence[Feature], profiles: Sequence[Profile], rows: int) -> None:
        self._watched = list(zip(features, profiles, strict=True))
        self._training_rows = rows
        # One more bin than in training, for the labels that were never seen.
        self._counts = [np.zeros(len(each.marks) + 3) for each in profiles]
        self._by_label = [np.zeros(len(feature.levels)) for feature in features]

    def add(self, encoded: Encoded, weights: Floats | None = None) -> None:
        weights = np.ones(len(encoded.matrix)) if weights is None else weights / weights.mean()
        for at, (feature, profile) in enumerate(self._watched):
            bins, counts = profile.bin(feature, encoded.matrix[:, at]), self._counts[at]
            if (lost := encoded.flags.get(feature.flag)) is not None:
                bins[lost] = len(counts) - 1
            counts += np.bincount(bins, weights, len(counts))
            if len(feature.levels) > _BINS:
                is_other = bins == len(profile.marks)
                codes = encoded.matrix[is_other, at].astype(np.int64)
                self._by_label[at] += np.bincount(codes, weights[is_other], len(feature.levels))

    def shifts(self, class_factors: Floats) -> list[Shift]:
        """Measure each column's shift. The factors carry the training rows to the real shares."""
        rows = float(self._counts[0].sum())
        unit, floor = 1 / rows + 1 / self._training_rows, 0.5 / min(rows, self._training_rows)
        limit = max(MAJOR_SHIFT, _BEYOND_CHANCE * unit) if rows >= _FEWEST_ROWS else np.inf
        found: dict[str, Shift] = {}  # of a date's parts, the one that has moved most
        for at, (feature, _) in enumerate(self._watched):
            before, now = self._spreads(at, class_factors)
            psi = _stability_index(before, now, floor)
            if feature.column not in found or psi > found[feature.column].psi:
                noise = (int(np.count_nonzero(before)) - 1) * unit
                found[feature.column] = Shift(feature.column, psi, noise, psi > limit)
        return list(found.values())

    def _spreads(self, at: int, class_factors: Floats) -> tuple[Floats, Floats]:
        """Return a feature's shares in training and now, over bins that are fair to compare."""
        feature, profile = self._watched[at]
        before, now = np.append(class_factors @ profile.shares, 0), self._counts[at]
        before, now, other = before / before.sum(), now / now.sum(), len(profile.marks)
        if feature.is_of_the_calendar:  # which always moves on, so only its gaps count
            return np.add.reduceat(before, [0, other + 1]), np.add.reduceat(now, [0, other + 1])
        # No label outside the commonest was more common than those, but one may have taken over.
        leading = self._by_label[at].max(initial=0) / self._counts[at].sum()
        at_most = before[: other + 1].min()
        if leading <= at_most:
            return before, now
        before[other], now[other] = before[other] - at_most, max(now[other] - leading, 0)
        return np.append(before, at_most), np.append(now, leading)

    def findings(self, class_factors: Floats) -> list[Finding]:
        shifts = (
            sorted(self.shifts(class_factors), key=lambda each: -each.psi)
            if self._counts[0].any()
            else []
        )
        names = [each.column for each in shifts if each.is_marked]
        if not names:
            return []
        message = (
            f"These cases differ markedly from the training rows in {listing(names)}, so the "
            "measured saving may not hold. Check the units, or train on newer data."
        )
        return [Finding("shifted_columns", Severity.WARNING, message, tuple(names))]


def _stability_index(before: Floats, now: Floats, floor: float) -> float:
    before, now = before / before.sum(), now / now.sum()
    return float(((now - before) * np.log((now + floor) / (before + floor))).sum())
