"""A cost table as the user typed it: named actions (rows) by named outcomes (columns)."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from itertools import chain

import numpy as np

from csdesk.engine.base.arrays import Floats, Ints
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import amount, listing, quote
from csdesk.engine.data.recipe.formula import (
    Amount,
    Apply,
    Formula,
    Numbers,
    Term,
    Values,
    Variable,
    find_source,
    parse_formula,
    try_formula,
)
from csdesk.engine.data.recipe.sources import SourceColumn
from csdesk.engine.data.tables.labels import find_label, label_key
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Table
from csdesk.engine.data.target import find_class

SPEND = "spend"
MEASURED = "measured"  # in place of an effect's share


class Accounting(StrEnum):
    """Whether the cells of a table state costs or benefits."""

    COST = "cost"
    BENEFIT = "benefit"

    @property
    def word(self) -> str:
        """The word that users see for a figure of this kind."""
        return "cost" if self is Accounting.COST else "profit"

    @property
    def opposite(self) -> "Accounting":
        return Accounting.BENEFIT if self is Accounting.COST else Accounting.COST

    @property
    def sign(self) -> int:
        """The factor, 1 or -1, that turns a cost into a figure of this kind, and back."""
        return 1 if self is Accounting.COST else -1


@dataclass(frozen=True)
class Effect:
    """An action's turning a share of the `source` outcome into the `target` outcome."""

    action: str
    source: str
    target: str
    share: str  # a formula, or MEASURED


@dataclass(frozen=True)
class CostTable:
    """The money for each action, by the outcome that is seen after it.

    Cells are text, so that a table can hold a formula that the user has yet to correct.
    """

    actions: tuple[str, ...]
    outcomes: tuple[str, ...]
    cells: tuple[tuple[str, ...], ...]
    accounting: Accounting = Accounting.COST
    right_actions: Mapping[str, str] = field(default_factory=dict)  # by outcome, where stated
    no_cashflow: frozenset[str] = frozenset()  # actions in which no money changes hands
    unit: str = ""
    assumptions: Mapping[str, str] = field(default_factory=dict)  # named values, as typed
    spend: tuple[str, ...] = ()  # by action, what it takes from a budget; none if not stated
    rows_are_actual: bool = False  # its file said so, though both sides name the classes
    # The columns that its formulas read, once it has been checked against data.
    sources: tuple[SourceColumn, ...] = field(default=(), compare=False)
    effects: tuple[Effect, ...] = ()

    def __post_init__(self) -> None:
        _check_names(self.actions, "action")
        _check_names(self.outcomes, "outcome")
        if [len(row) for row in self.cells] != [len(self.outcomes)] * len(self.actions):
            raise InputError("A cost table needs one cell for each action and outcome.")
        if len(self.spend) not in (0, len(self.actions)):
            raise InputError("A cost table needs one spend for each action, or none.")
        _check_distinct(tuple(self.assumptions), "assumption")
        _check_effects(self)

    @cached_property
    def seen_formulas(self) -> list[list[Formula]]:
        """The cells parsed as they were typed, before any effect, by action and outcome."""
        return [list(map(self.formula, row, self.outcomes)) for row in self.cells]

    @cached_property
    def formulas(self) -> list[list[Formula]]:
        """The formulas to decide by, by action and by the outcome of a case that is left alone.

        Where an action has an effect, the cell is a mix of the source's and the target's cells.
        """
        formulas = [list(row) for row in self.seen_formulas]
        for effect in self.effects:
            action = self.actions.index(effect.action)
            source = self.outcomes.index(effect.source)
            target = self.outcomes.index(effect.target)
            share = self.formula(effect.share, effect.source).terms
            turned = self.seen_formulas[action][target].terms
            kept = self.seen_formulas[action][source].terms
            minus, plus, times = (Apply(sign, 2) for sign in "-+*")
            # share * turned + (1 - share) * kept, in postfix order
            formulas[action][source] = Formula(
                (*share, *turned, times, 1.0, *share, minus, *kept, times, plus)
            )
        return formulas

    @cached_property
    def idle_action(self) -> int | None:
        """The index of the action that a control group gets: the one that is cheapest in itself.

        It is None if the table has no effect, if a cost is not finite, or if all actions tie.
        """
        if not self.effects:
            return None
        costs = self.as_seen.evaluate(lambda _: np.ones(1))[0].sum(axis=1)
        return int(costs.argmin()) if np.isfinite(costs).all() and np.ptp(costs) else None

    def has_effect(self, action: int, outcome: int) -> bool:
        """Say whether the action at this index turns some of this outcome into another."""
        cell = self.actions[action], self.outcomes[outcome]
        return any((effect.action, effect.source) == cell for effect in self.effects)

    @property
    def as_seen(self) -> "CostTable":
        """The table without its effects, which prices an outcome as it was seen afterwards."""
        return replace(self, effects=()) if self.effects else self

    @cached_property
    def spend_formulas(self) -> list[Formula]:
        """The formula for what each action takes from a budget. Empty if no spend is stated."""
        return [self.formula(text or "0") for text in self.spend]

    def formula(self, text: str, outcome: str = "") -> Formula:
        """Parse a cell's text, and put each assumption's value in place of its name.

        Any `expected(column)` in it becomes that column's amount under `outcome`.
        """

        def bind(term: Term) -> Iterator[Term]:
            name = isinstance(term, str) and find_label(term, list(self.assumptions))
            for part in self.assumed(name).terms if name else (term,):
                yield Amount(part.column, outcome) if isinstance(part, Amount) else part

        names = [*self.assumptions, *(source.spec.name for source in self.sources)]
        return Formula(tuple(chain.from_iterable(map(bind, parse_formula(text, names).terms))))

    def assumed(self, name: str) -> Formula:
        """Return an assumption's value: one number, or a formula over the columns."""
        text = self.assumptions[name]
        formula = try_formula(text)
        if formula is None or math.isnan(formula.constant or 0):
            raise InputError(
                f"The assumption {quote(name)} must be a number, such as 12 or 35%, or a column, "
                + (f"and not {quote(text)}." if text else "and is empty.")
            )
        if any(find_label(column, list(self.assumptions)) for column in formula.columns):
            raise InputError(f"The assumption {quote(name)} cannot read an assumption itself.")
        return formula if formula.constant is None else Formula((formula.constant,))

    @cached_property
    def variables(self) -> list[Variable]:
        """The distinct columns and estimated amounts that make the costs vary by case."""
        found = (
            variable for row in self.formulas for formula in row for variable in formula.variables
        )
        return list(dict.fromkeys(found))

    @property
    def columns(self) -> list[str]:
        """The data columns that the cells read when a case is decided."""
        return [variable for variable in self.variables if isinstance(variable, str)]

    @property
    def amounts(self) -> list[Amount]:
        """The amounts that the cells estimate, because they are known only afterwards."""
        return [variable for variable in self.variables if isinstance(variable, Amount)]

    @property
    def spend_columns(self) -> list[str]:
        """The data columns that the spend formulas read."""
        return list(
            dict.fromkeys(name for formula in self.spend_formulas for name in formula.columns)
        )

    def reader(self, table: Table, rows: Ints | slice = slice(None)) -> Numbers:
        """Return a function from a column's name to its values in these rows, as numbers."""

        def read(name: str) -> Floats:
            source = find_source(name, self.sources)
            return (source.values(table) if source else table.numbers(name))[rows]

        return read

    def is_number(self, variable: Variable) -> bool:
        """Say whether a variable holds numbers, and not labels or dates."""
        source = find_source(variable, self.sources)
        return source is None or source.spec.type is ColumnType.NUMBER

    def evaluate_spend(self, values: Values) -> Floats:
        """Return what each action takes from a budget, as cases by actions.

        If no spend formula reads a column, a single case stands for all.
        """
        spent = (formula.evaluate(values, self.sources) for formula in self.spend_formulas)
        return np.stack(np.broadcast_arrays(*spent)).T

    def evaluate(self, values: Values) -> Floats:
        """Return the costs as cases by actions by outcomes, with benefits negated.

        A table without variables gives a single case, which stands for all.
        """
        cells = [formula.evaluate(values, self.sources) for row in self.formulas for formula in row]
        # Each cell's values lie together in memory, where numpy compares cells many times faster.
        planes = np.stack(np.broadcast_arrays(*cells))
        planes *= self.accounting.sign
        planes += 0.0  # turns -0 into 0
        return planes.reshape(len(self.actions), len(self.outcomes), -1).transpose(2, 0, 1)

    def shown(self, cost: float) -> str:
        """Format a cost as this table states it: in its unit, and negated if it holds benefits."""
        return amount(self.accounting.sign * cost, self.unit)

    def find_action(self, name: str) -> str:
        """Return the table's spelling of an action, or raise InputError if it has none."""
        if found := find_label(name, self.actions):
            return found
        raise InputError(
            f"The cost table has no action {quote(name)}, only {listing(self.actions)}."
        )

    def find_outcome(self, name: str) -> str:
        """Return the table's spelling of an outcome, or raise InputError if it has none."""
        if found := find_class(name, self.outcomes):
            return found
        raise InputError(f"There is no outcome {quote(name)}, only {listing(self.outcomes)}.")

    def find_assumption(self, name: str) -> str:
        """Return the table's spelling of an assumption, or raise InputError if it has none."""
        if found := find_label(name, list(self.assumptions)):
            return found
        others = f"only {listing(self.assumptions)}" if self.assumptions else "nor any other"
        raise InputError(f"The cost table has no assumption {quote(name)}, {others}.")

    def fits(self, classes: tuple[str, ...]) -> bool:
        """Say whether the outcomes name exactly these classes, in any order or spelling."""
        return _names_the_classes(self.outcomes, classes)

    def is_transposed(self, classes: tuple[str, ...]) -> bool:
        """Say whether the rows, and not the columns, stand for the actual classes."""
        is_in_doubt = self.rows_are_actual or not self.fits(classes)
        return is_in_doubt and _names_the_classes(self.actions, classes)

    def for_classes(self, classes: tuple[str, ...]) -> "CostTable":
        """Return the table with its outcomes spelled and ordered as the classes, which must fit."""
        outcome_of = {find_class(outcome, classes): outcome for outcome in self.outcomes}
        order = [self.outcomes.index(outcome_of[name]) for name in classes]
        stated = self.right_actions
        class_of = {outcome_of[name]: name for name in classes}
        return replace(
            self,
            effects=tuple(
                replace(effect, source=class_of[effect.source], target=class_of[effect.target])
                for effect in self.effects
            ),
            outcomes=classes,
            cells=tuple(tuple(row[position] for position in order) for row in self.cells),
            right_actions={
                name: stated[outcome_of[name]] for name in classes if outcome_of[name] in stated
            },
        )


def every_error_costs_one(classes: tuple[str, ...]) -> CostTable:
    """Return the table whose actions are the classes, and in which a wrong one costs 1."""
    cells = tuple(tuple("0" if guess == truth else "1" for truth in classes) for guess in classes)
    return CostTable(classes, classes, cells)


def _names_the_classes(names: Sequence[str], classes: tuple[str, ...]) -> bool:
    """Say whether the names match the classes one to one."""
    found = {find_class(name, classes) for name in names}
    return len(names) == len(classes) and found == set(classes)


def _check_effects(table: CostTable) -> None:
    for effect in table.effects:
        name = f"The effect of {quote(effect.action)}"
        has_outcomes = {effect.source, effect.target} <= set(table.outcomes)
        if effect.action not in table.actions or not has_outcomes:
            raise InputError(f"{name} names an action or an outcome that the cost table lacks.")
        if effect.source == effect.target:
            raise InputError(f"{name} must turn one outcome into another one.")
    if len({(effect.action, effect.source) for effect in table.effects}) < len(table.effects):
        raise InputError("An action can turn an outcome into only one other, by one effect.")


def _check_names(names: tuple[str, ...], kind: str) -> None:
    if len(names) < 2:
        raise InputError(f"A cost table needs at least two {kind}s.")
    _check_distinct(names, kind)


def _check_distinct(names: tuple[str, ...], kind: str) -> None:
    keys = [label_key(name) for name in names]
    if "" in keys:
        raise InputError(f"Every {kind} in a cost table needs a name.")
    for name, key in zip(names, keys, strict=True):
        if keys.count(key) > 1:
            raise InputError(f"Two {kind}s in the cost table are both called {quote(name)}.")
