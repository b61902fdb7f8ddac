"""Cost tables whose outcomes the user has yet to match to the classes."""

from collections.abc import Sequence
from dataclasses import dataclass

from csdesk.engine.base.findings import InputError
from csdesk.engine.costs.checks.validity import check_outcomes
from csdesk.engine.costs.editing import rename_outcomes, spend_as_outcome
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.target import find_class


@dataclass(frozen=True)
class Unmatched:
    """A cost table, in one or more readings, with a guess at the class of each outcome."""

    explanation: str
    variants: dict[str, CostTable]  # by the answer to `question`; all have the same outcomes
    guess: tuple[str, ...]  # a class for each outcome
    question: str = ""

    @property
    def outcomes(self) -> tuple[str, ...]:
        return next(iter(self.variants.values())).outcomes

    def match(self, variant: str, classes: Sequence[str]) -> CostTable:
        """Return one variant's table, with its outcomes renamed to these classes in order."""
        return rename_outcomes(self.variants[variant], classes)


def match_by_name(table: CostTable, dataset: Dataset) -> CostTable | Unmatched:
    """Return the table if its names say which class is which, and otherwise a guess to confirm."""
    table = spend_as_outcome(table, dataset.classes)
    faults = check_outcomes(table, dataset)
    if not faults:
        return table
    if len(table.outcomes) != len(dataset.classes):
        raise InputError(faults[0].message)
    named = [find_class(outcome, dataset.classes) for outcome in table.outcomes]
    named = [name if named.count(name) == 1 else None for name in named]
    others = (name for name in dataset.classes if name not in named)
    return Unmatched(faults[0].message, {"": table}, tuple(name or next(others) for name in named))
