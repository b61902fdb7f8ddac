"""What can be chosen about a forest."""

import math
from dataclasses import dataclass
from enum import StrEnum

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import count, figure, percent, quote

MOST_TREES = 10_000
MOST_DEPTH = 10_000


class Criterion(StrEnum):
    """The impurity by which splits are chosen."""

    GINI = "gini"
    ENTROPY = "entropy"
    SQRT = "sqrt"


class Engine(StrEnum):
    """What grows the trees: our own histogram grower, or scikit-learn."""

    NATIVE = "native"
    SKLEARN = "sklearn"


class ForestKind(StrEnum):
    """The kind of forest, or a single tree."""

    RANDOM_FOREST = "rf"
    EXTRA_TREES = "et"
    BAGGED_TREES = "bagged"
    SINGLE_TREE = "tree"

    @property
    def in_words(self) -> str:
        return self.name.lower().replace("_", " ")


@dataclass(frozen=True)
class ForestSettings:
    """How to grow a forest. A tree count, share or weight out of range raises `InputError`."""

    trees: int = 100  # unless the kind is a single tree
    criterion: Criterion = Criterion.GINI
    seed: int = 0
    kind: ForestKind = ForestKind.RANDOM_FOREST
    engine: Engine = Engine.NATIVE
    features_per_split: int | None = None  # None: as the kind has it
    max_depth: int | None = None
    min_leaf: int = 1  # in distinct rows
    sample_share: float = 1.0  # the size of each tree's bootstrap sample
    # They steer the splits only. Leaves keep the true shares, or the costs would count twice.
    class_weights: tuple[tuple[str, float], ...] = ()

    def __post_init__(self) -> None:
        if not 1 <= self.trees <= MOST_TREES:
            raise InputError(
                f"A forest has from 1 to {figure(MOST_TREES)} trees, not {figure(self.trees)}."
            )
        if not 0 < self.sample_share <= 1:
            raise InputError(
                f"The sample share is above 0 and up to 1, not {figure(self.sample_share)}."
            )
        for name, weight in self.class_weights:
            if not 0 < weight < math.inf:
                raise InputError(
                    f"The weight of {quote(name)} must be above 0, not {figure(weight)}."
                )

    def check(self, classes: int) -> None:
        """Raise `InputError` if the criterion does not suit the engine or the number of classes."""
        if self.criterion is Criterion.SQRT and self.engine is Engine.SKLEARN:
            raise InputError(
                "scikit-learn cannot split by the sqrt impurity. The native engine can."
            )
        if self.criterion is Criterion.SQRT and classes > 2:
            raise InputError(f"The sqrt impurity is for two classes, and there are {classes}.")

    def features_to_try(self, features: int) -> int:
        """Return how many of the `features` each split tries."""
        tries_all = self.kind in (ForestKind.BAGGED_TREES, ForestKind.SINGLE_TREE)
        usual = features if tries_all else math.isqrt(features)
        return min(self.features_per_split or usual, features)

    def describe(self) -> str:
        """Name the kind of forest, and list the settings that differ from the defaults."""
        defaults = ForestSettings()
        spelled = {
            "trees": "" if self.kind is ForestKind.SINGLE_TREE else count(self.trees, "tree"),
            "criterion": self.criterion.value,
            "engine": "scikit-learn",
            "features_per_split": f"{self.features_per_split} per split",
            "max_depth": f"depth {self.max_depth}",
            "min_leaf": f"leaves of {self.min_leaf}",
            "sample_share": f"{percent(self.sample_share)} samples",
            "class_weights": ", ".join(
                f"{name} x{figure(weight, 'g')}" for name, weight in self.class_weights
            ),
        }
        details = [
            text for key, text in spelled.items() if text and vars(self)[key] != vars(defaults)[key]
        ]
        return self.kind.in_words + (f" ({', '.join(details)})" if details else "")
