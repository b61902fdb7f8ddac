"""The quantities of a cost table that can be varied, and its formulas in words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import product

from csdesk.engine.base.wording import QUOTED, capitalised, exact_amount, percent, quote
from csdesk.engine.costs.editing import rewrite_formulas, set_assumptions
from csdesk.engine.costs.exchange.notation import as_typed
from csdesk.engine.costs.interview import find_question
from csdesk.engine.costs.rewriting import OPEN_ESTIMATE, as_factor, scale_column, split_terms
from csdesk.engine.costs.table import Accounting, CostTable
from csdesk.engine.costs.trades import AnswerKind
from csdesk.engine.data.recipe.formula import (
    TOKEN,
    WORDS,
    Amount,
    Formula,
    Term,
    column_tokens,
    try_formula,
)
from csdesk.engine.data.tables.labels import find_label, label_key

_TIMES = re.compile(rf"({QUOTED.pattern})|\s*\*\s*")

Cell = tuple[int, int]  # the indices of an action and an outcome


class Place(Enum):
    """Where in the table a quantity is."""

    ASSUMPTION = auto()
    COLUMN = auto()
    TERM = auto()  # of the sums in the cells
    EFFECT = auto()


@dataclass(frozen=True)
class Quantity:
    """Something that the costs rest on. To vary it is to vary it wherever it occurs."""

    source: Place
    key: str  # the name, the term as it is written, or the position of the effect
    title: str
    value_in_words: str
    constant: float | None  # None if it differs by case, and so is varied by a factor
    cells: tuple[Cell, ...] = ()  # that have the term

    @property
    def stated(self) -> float:
        """The value as the table has it, or the factor 1 if it differs by case."""
        return 1.0 if self.constant is None else self.constant

    @property
    def is_share(self) -> bool:
        """Whether it is a constant that is written in per cent."""
        return self.constant is not None and self.value_in_words.endswith("%")


def list_quantities(table: CostTable) -> list[Quantity]:
    """List the assumptions, constant effects, columns and lone terms that can be varied."""
    assumptions = [
        Quantity(
            Place.ASSUMPTION,
            name,
            title_assumption(name, table),
            state_assumption(name, table),
            table.assumed(name).constant,
        )
        for name in table.assumptions
    ]
    named = (name for row in table.cells for text in row for _, name in column_tokens(text))
    read = [
        variable.column if isinstance(variable, Amount) else variable
        for variable in table.variables
    ]
    columns = [
        Quantity(Place.COLUMN, name, quote(name), "each case's own", None)
        for name in dict.fromkeys(find_label(name, read) for name in named)
        if name and table.is_number(name)
    ]
    effects = [
        Quantity(
            Place.EFFECT, str(position), f"Effect of {quote(effect.action)}", percent(share), share
        )
        for position, effect in enumerate(table.effects)
        if (typed := try_formula(effect.share)) and (share := typed.constant) is not None
    ]
    return [*assumptions, *effects, *columns, *_separate_terms(table)]


def with_value(table: CostTable, quantity: Quantity, value: float) -> CostTable:
    """Return the table with a quantity set to `value`, or multiplied by it if it varies by case."""
    if quantity.source is Place.COLUMN:
        return rewrite_formulas(table, lambda text: scale_column(text, quantity.key, value))

    if quantity.source is Place.EFFECT:
        effects = list(table.effects)
        effects[int(quantity.key)] = replace(effects[int(quantity.key)], share=repr(value))
        return replace(table, effects=tuple(effects))

    if quantity.source is Place.ASSUMPTION:
        text = _changed(table.assumptions[quantity.key], quantity, value)
        return set_assumptions(table, [(quantity.key, text)])

    def rewrite(text: str) -> str:
        terms = split_terms(text)
        changed = [(sign, _changed_term(term, quantity, value)) for sign, term in terms]
        return text if changed == terms else " ".join(f"{sign} ({term})" for sign, term in changed)

    cells = [list(row) for row in table.cells]
    for action, outcome in quantity.cells:
        cells[action][outcome] = rewrite(cells[action][outcome])
    return replace(table, cells=tuple(map(tuple, cells)), spend=tuple(map(rewrite, table.spend)))


def _changed(text: str, quantity: Quantity, value: float) -> str:
    """Return the formula for a quantity at `value`, where `text` is its formula now."""
    return f"{value!r} * {as_factor(text)}" if quantity.constant is None else repr(value)


def _changed_term(term: str, quantity: Quantity, value: float) -> str:
    """Give the quantity `value` in a term that is the quantity, or is a multiple of it."""
    if _key(term) == _key(quantity.key):
        return _changed(term, quantity, value)
    for token in reversed(_numbers_in(term)):
        if _key(token[0]) == _key(quantity.key):
            term = f"{term[: token.start()]}({value!r}){term[token.end() :]}"
    return term


def title_assumption(name: str, table: CostTable) -> str:
    """Return an assumption's title: that of its question, or else its name in plain words."""
    question = find_question(name, table)
    return question.title if question else capitalised(name.replace("_", " "))


def state_assumption(name: str, table: CostTable) -> str:
    """Give an assumption's value in words, with its unit where that is known."""
    question = find_question(name, table)
    constant = table.assumed(name).constant
    if question and question.kind is AnswerKind.MONEY and constant is not None:
        return exact_amount(constant, table.unit)
    return formula_in_words(table.assumptions[name], table)


def formula_in_words(text: str, table: CostTable) -> str:
    """Spell a formula for a reader, with columns in quotes and assumptions as plain words."""
    text = as_typed(text.strip().removeprefix("="))
    for token, name in reversed(list(column_tokens(text))):
        start, end = token.span()
        words = quote(name)
        if assumption := find_label(name, list(table.assumptions)):
            words = assumption.replace("_", " ")
        elif estimate := OPEN_ESTIMATE.search(text[:start]):
            start = estimate.start()
            end = text.index(")", end) + 1
            words = f"the estimated {words}"
        elif token["name"] and name.lower() in WORDS:
            continue
        text = f"{text[:start]}{words}{text[end:]}"
    return _TIMES.sub(lambda found: found[1] or " \N{MULTIPLICATION SIGN} ", text)


def _key(term: str) -> tuple[Term, ...]:
    """Return a key that is equal for any two spellings of one term."""
    formula = try_formula(term) or Formula((term,))
    return tuple(label_key(part) if isinstance(part, str) else part for part in formula.terms)


def _numbers_in(term: str) -> list[re.Match[str]]:
    """Find the numbers of a term that has no names, such as 0.7*60. A 1 is only arithmetic."""
    tokens = list(TOKEN.finditer(term))
    if any(token["name"] or token["bracketed"] for token in tokens):
        return []
    return [
        token
        for token in tokens
        if token["number"]
        and float(token[0]) != 1
        and not term[token.end() :].lstrip().startswith("%")
    ]


def _cells_sharing_a_number(term: str, outcome: int, terms: list[tuple[Cell, str]]) -> list[Cell]:
    """List the cells of an outcome in which another term has one of this term's numbers."""
    numbers = {float(token[0]) for token in _numbers_in(term)}
    return [
        cell
        for cell, other in terms
        if cell[1] == outcome
        and _key(other) != _key(term)
        and any(float(token[0]) in numbers for token in _numbers_in(other))
    ]


def _separate_terms(table: CostTable) -> Iterator[Quantity]:
    """Find the terms that have no name, and share no quantity with a term that would stay fixed.

    In 12*bill against 50 + 8*bill, either multiple of the bill is tied to the other. The 50 is
    free, and moves together with every other 50 of the same action or outcome. In 60 against
    0.7*60, the product is tied to the 60, and moves with it.
    """
    terms = [
        ((action, outcome), term)
        for action, outcome in product(range(len(table.actions)), range(len(table.outcomes)))
        for _, term in split_terms(table.cells[action][outcome])
        if _key(term) != (0.0,)
    ]

    def names(term: str) -> set[str]:
        return {label_key(name) for _, name in column_tokens(term)}

    def sharing(cell: Cell, term: str, side: int) -> list[tuple[Cell, str]]:
        """List the other terms of the cell's row (0) or column (1) that read the same names."""
        return [
            (place, other)
            for place, other in (terms if names(term) else ())
            if place[side] == cell[side]
            and _key(other) != _key(term)
            and names(other) & names(term)
        ]

    assumed = set(map(label_key, table.assumptions))
    is_grid_of_classes = len(table.outcomes) > 2  # where equal numbers are a coincidence
    done: set[tuple[Cell, tuple[Term, ...]]] = set()
    for cell, term in terms:
        if (cell, _key(term)) in done or names(term) & assumed:
            continue
        alike = [place for place, other in terms if _key(other) == _key(term)]
        cells = [
            place
            for place in dict.fromkeys(alike)
            if place == cell
            or (place[0] == cell[0] and len(set(table.seen_formulas[cell[0]])) == 1)
            or (not is_grid_of_classes and (place[0] == cell[0] or place[1] == cell[1]))
        ]
        done |= {(place, _key(term)) for place in cells}
        is_tied = any(
            sharing(place, term, 1) or any(sharing(*mate, 1) for mate in sharing(place, term, 0))
            for place in cells
        )
        formula = table.formula(term)
        multiples = _cells_sharing_a_number(term, cell[1], terms)
        if len(formula.terms) == 1:
            cells = list(dict.fromkeys([*cells, *multiples]))
        elif multiples:
            is_tied = True
        is_a_bare_column = len(formula.terms) == 1 and formula.variables
        if not (is_tied or is_a_bare_column):
            value = formula.constant
            words = (
                formula_in_words(term, table) if value is None else exact_amount(value, table.unit)
            )
            yield Quantity(
                Place.TERM, term, _title_term(term, cells, table), words, value, tuple(cells)
            )


def _title_term(term: str, cells: list[Cell], table: CostTable) -> str:
    """Name a term by the action and the outcome that its cells share."""
    action, outcome = cells[0]
    terms = split_terms(table.cells[action][outcome])
    sign = next(sign for sign, other in terms if _key(other) == _key(term))
    kind = "Cost" if (sign == "+") == (table.accounting is Accounting.COST) else "Profit"
    is_a_part = len(cells) == 1 and len(terms) > 1
    title = f"Part of the {kind.lower()}" if is_a_part else kind
    if all(row == action for row, _ in cells):
        title += f" of {quote(table.actions[action])}"
    if all(column == outcome for _, column in cells):
        title += f" when {quote(table.outcomes[outcome])}"
    return title
