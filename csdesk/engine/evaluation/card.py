"""What is saved beside a model to describe it: figures and curves, and no rows of data."""

from dataclasses import dataclass, field

from csdesk.engine.costs.amounts import AmountFit
from csdesk.engine.evaluation.summary import Evaluation


@dataclass(frozen=True)
class Curve:
    name: str
    across: tuple[float, ...]
    up: tuple[float, ...]


@dataclass(frozen=True)
class ModelCard:
    """A model's test figures, and the memo's parts, which `build_card` fills in."""

    evaluation: Evaluation
    unpruned_leaves: int
    doubts: tuple[str, ...] = ()  # which stand beside the headline
    rule: str = ""
    reason: str = ""  # for the size
    warnings: tuple[str, ...] = ()
    pruning: tuple[Curve, ...] = ()  # cost per case against leaves
    positive: str = ""
    reliability: Curve | None = None
    worth: dict[str, float] = field(default_factory=dict)  # of the most important columns
    facts: dict[str, str] = field(default_factory=dict)  # how it was made, for people
    amounts: tuple[AmountFit, ...] = ()
