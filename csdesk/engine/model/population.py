"""Carrying probabilities over to a population with other class shares (Elkan, Theorem 2)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from csdesk.engine.base.arrays import Floats
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import figure, percent, quote
from csdesk.engine.data.dataset import Cases, Dataset
from csdesk.engine.data.target import require_class

_ROUNDING = 1e-6


@dataclass(frozen=True)
class Population:
    """The class shares of the training rows, and those of the cases to come."""

    sample: tuple[float, ...]
    real: tuple[float, ...]

    @property
    def factors(self) -> Floats:
        """Each class's real share over its share of the sample, or 0 if the sample lacks it."""
        return _ratios(np.array(self.real), np.array(self.sample))

    @property
    def most_changed(self) -> int:
        """The index of the class whose share moves by the greatest factor."""
        sample = np.array(self.sample)
        real = np.array(self.real)
        return int(_ratios(np.abs(real - sample), real + sample).argmax())

    def adjust(self, probabilities: Floats) -> Floats:
        """Carry probabilities, as cases by classes, from the sample's shares to the real ones."""
        odds = probabilities * self.factors
        return np.asarray(odds / np.einsum("nk->n", odds)[:, None])

    def against_the_rest(self, outcome: int, chances: Floats) -> Floats:
        """Adjust the chances of the class at this index, if the others keep their proportions."""
        sample_share = self.sample[outcome]
        real_share = self.real[outcome]
        two_classes = Population((sample_share, 1 - sample_share), (real_share, 1 - real_share))
        return two_classes.adjust(np.column_stack([chances, 1 - chances]))[:, 0]

    def reweight(self, cases: Cases) -> Cases:
        """Return the cases, weighted to the real shares.

        Otherwise their savings would be those of another population.
        """
        totals = np.bincount(cases.outcomes, cases.weights, len(self.real)).astype(np.float64)
        weights = cases.weights * _ratios(np.array(self.real), totals)[cases.outcomes]
        return replace(cases, weights=weights * (totals.sum() / weights.sum()))


def find_population(dataset: Dataset, rates: Sequence[tuple[str, float]]) -> Population | None:
    """Return the population with these base rates, or None if none are given.

    The other classes share the rest in proportion.
    """
    if not rates:
        return None
    if dataset.past_campaign:
        raise InputError(
            "A past campaign takes no base rates, since its actions changed the shares of the "
            "outcomes. If it is a sample, give each row a weight (--weight)."
        )
    sample = dataset.class_shares
    real = np.zeros(len(dataset.classes))
    for name, rate in rates:
        position = require_class(name, dataset.classes)
        if not 0 < rate < 1:
            raise InputError(
                f"The base rate of {quote(name)} is between 0 and 1, not {figure(rate, 'g')}."
            )
        if real[position]:
            raise InputError(f"{quote(name)} has two base rates.")
        if not sample[position]:
            raise InputError(f"No training row is {quote(name)}, so it can have no base rate.")
        real[position] = rate
    others = sample * (real == 0)
    rest = 1 - real.sum()
    if not (rest > 0 if others.any() else abs(rest) < _ROUNDING):
        wanted = "leave room for the other classes" if others.any() else "add up to 100%"
        raise InputError(f"The base rates add up to {percent(real.sum())}, and must {wanted}.")
    real += others * rest / (others.sum() or 1)
    return Population(tuple(sample.tolist()), tuple(real.tolist()))


def _ratios(wanted: Floats, had: Floats) -> Floats:
    """Divide `wanted` by `had`, with 0 where `had` is not positive."""
    return np.asarray(np.divide(wanted, had, out=np.zeros_like(wanted), where=had > 0))
