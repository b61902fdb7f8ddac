"""A cost table as the user typed it: named actions (rows) by named outcomes (columns)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property

import numpy as np

from csdesk.engine.base.arrays import Floats
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import amount, listing, quote
from csdesk.engine.data.formula import Formula, Numbers, parse_formula
from csdesk.engine.data.tables.labels import find_label, label_key
from csdesk.engine.data.target import find_class


class Accounting(StrEnum):
    COST = "cost"
    BENEFIT = "benefit"

    @property
    def opposite(self) -> "Accounting":
        return Accounting.BENEFIT if self is Accounting.COST else Accounting.COST

    @property
    def sign(self) -> int:
        """What turns a cost into a figure of this kind, and back."""
        return 1 if self is Accounting.COST else -1


@dataclass(frozen=True)
class CostTable:
    """Cells are text, so that a table can hold a formula that the user has yet to correct."""

    actions: tuple[str, ...]
    outcomes: tuple[str, ...]
    cells: tuple[tuple[str, ...], ...]
    accounting: Accounting = Accounting.COST
    right_actions: Mapping[str, str] = field(default_factory=dict)  # by outcome, where stated
    no_cashflow: frozenset[str] = frozenset()  # actions in which no money changes hands
    unit: str = ""

    def __post_init__(self) -> None:
        _check_names(self.actions, "action")
        _check_names(self.outcomes, "outcome")
        if [len(row) for row in self.cells] != [len(self.outcomes)] * len(self.actions):
            raise InputError("A cost table needs one cell for each action and outcome.")

    @cached_property
    def formulas(self) -> list[list[Formula]]:
        return [[parse_formula(cell) for cell in row] for row in self.cells]

    @property
    def columns(self) -> list[str]:
        """The data columns that the formulas read."""
        names = (name for row in self.formulas for formula in row for name in formula.columns)
        return list(dict.fromkeys(names))

    def evaluate(self, numbers: Numbers) -> Floats:
        """Costs as cases by actions by outcomes, with benefits negated.

        A table without columns gives a single case, which stands for all.
        """
        cells = [formula.evaluate(numbers) for row in self.formulas for formula in row]
        # Each cell's values lie together in memory, where numpy compares cells many times faster.
        planes = np.stack(np.broadcast_arrays(*cells))
        planes *= self.accounting.sign
        planes += 0.0  # turns -0 into 0
        return planes.reshape(len(self.actions), len(self.outcomes), -1).transpose(2, 0, 1)

    def shown(self, cost: float) -> str:
        """A cost as this table would state it: negated if it holds benefits, and in its unit."""
        return amount(self.accounting.sign * cost, self.unit)

    def find_action(self, name: str) -> str:
        if found := find_label(name, self.actions):
            return found
        raise InputError(
            f"The cost table has no action {quote(name)}, only {listing(self.actions)}."
        )

    def fits(self, classes: tuple[str, ...]) -> bool:
        return _names_the_classes(self.outcomes, classes)

    def is_transposed(self, classes: tuple[str, ...]) -> bool:
        return _names_the_classes(self.actions, classes) and not self.fits(classes)

    def for_classes(self, classes: tuple[str, ...]) -> "CostTable":
        """The same table with its outcomes spelled and ordered as the classes, which must fit."""
        own = {find_class(outcome, classes): outcome for outcome in self.outcomes}
        order = [self.outcomes.index(own[name]) for name in classes]
        stated = self.right_actions
        return replace(
            self,
            outcomes=classes,
            cells=tuple(tuple(row[position] for position in order) for row in self.cells),
            right_actions={name: stated[own[name]] for name in classes if own[name] in stated},
        )


def every_error_costs_one(classes: tuple[str, ...]) -> CostTable:
    cells = tuple(tuple("0" if guess == truth else "1" for truth in classes) for guess in classes)
    return CostTable(classes, classes, cells)


def _names_the_classes(names: Sequence[str], classes: tuple[str, ...]) -> bool:
    found = {find_class(name, classes) for name in names}
    return len(names) == len(classes) and found == set(classes)


def _check_names(names: tuple[str, ...], kind: str) -> None:
    if len(names) < 2:
        raise InputError(f"A cost table needs at least two {kind}s.")
    keys = [label_key(name) for name in names]
    if "" in keys:
        raise InputError(f"Every {kind} in a cost table needs a name.")
    for name, key in zip(names, keys, strict=True):
        if keys.count(key) > 1:
            raise InputError(f"Two {kind}s in the cost table are both called {quote(name)}.")
