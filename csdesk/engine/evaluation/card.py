"""What a model keeps for its memo: summaries and curves, and no rows of data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Curve:
    name: str
    across: tuple[float, ...]
    up: tuple[float, ...]


@dataclass(frozen=True)
class Dossier:
    rule: str
    reason: str  # for the size
    doubts: tuple[str, ...]  # which stand beside the headline
    warnings: tuple[str, ...]
    pruning: tuple[Curve, ...]  # cost per case against leaves
    positive: str
    reliability: Curve
    worth: dict[str, float]  # of the most important columns
    facts: dict[str, str]  # all that is needed to make the model again
