"""Cost tables whose outcomes the user has yet to match to the classes."""

from collections.abc import Sequence
from dataclasses import dataclass

from csdesk.engine.base.findings import InputError
from csdesk.engine.costs.checks.validity import check_outcomes
from csdesk.engine.costs.editing import rename_outcomes, spend_as_outcome
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.target import find_class

_GRADES_STORY = (
    "A mistake costs 1 for each grade that it is off by. Put the classes in order, and then "
    "replace the numbers with your own."
)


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


def offer_grades(classes: tuple[str, ...]) -> Unmatched:
    """Return a table in which a mistake costs 1 for each grade that it is off by.

    The user has yet to match its grades to the classes.
    """
    grades = range(len(classes))
    names = tuple(f"grade {grade + 1}" for grade in grades)
    cells = tuple(tuple(str(abs(guess - truth)) for truth in grades) for guess in grades)
    return Unmatched(_GRADES_STORY, {"": CostTable(names, names, cells)}, classes)
