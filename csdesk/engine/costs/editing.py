"""Changes to a cost table. Each returns a new table."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import count

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import quote
from csdesk.engine.costs.rewriting import as_factor, negate, replace_column, subtract
from csdesk.engine.costs.table import SPEND, Accounting, CostTable, Effect
from csdesk.engine.data.recipe.formula import rename_column, spell_column
from csdesk.engine.data.tables.labels import find_label, label_key, unique_name
from csdesk.engine.data.target import find_class


def set_cell(table: CostTable, row: int, column: int, text: str) -> CostTable:
    cells = [list(texts) for texts in table.cells]
    cells[row][column] = text.strip()
    return replace(table, cells=tuple(map(tuple, cells)))


def rewrite_cells(table: CostTable, rewrite: Callable[[str, int], str]) -> CostTable:
    """Replace each cell by what `rewrite` makes of its text and its column's index."""
    columns = range(len(table.outcomes))
    return replace(table, cells=tuple(tuple(map(rewrite, row, columns)) for row in table.cells))


def rewrite_formulas(table: CostTable, rewrite: Callable[[str], str]) -> CostTable:
    """Rewrite every formula alike: the cells, the spends, the effects and the assumptions."""
    return replace(
        rewrite_cells(table, lambda text, _: rewrite(text)),
        spend=tuple(map(rewrite, table.spend)),
        effects=tuple(replace(effect, share=rewrite(effect.share)) for effect in table.effects),
        assumptions={name: rewrite(text) for name, text in table.assumptions.items()},
    )


def add_action(table: CostTable) -> CostTable:
    """Add an action with an unused name.

    Its cells are empty rather than 0, which would make the action a free winner.
    """
    names = (f"action {number}" for number in count(len(table.actions) + 1))
    name = next(name for name in names if not find_label(name, table.actions))
    empty = ("",) * len(table.outcomes)
    spend = table.spend and (*table.spend, "0")
    return replace(table, actions=(*table.actions, name), cells=(*table.cells, empty), spend=spend)


def set_spend(table: CostTable, row: int, text: str) -> CostTable:
    """Set what the action in this row takes from a budget. An empty text means 0."""
    spend = table.spend or ("0",) * len(table.actions)
    return replace(table, spend=(*spend[:row], text.strip() or "0", *spend[row + 1 :]))


def set_assumptions(table: CostTable, values: Iterable[tuple[str, str]]) -> CostTable:
    """Give new values to assumptions that the table has."""
    changes = {table.find_assumption(name): text.strip() for name, text in values}
    return replace(table, assumptions={**table.assumptions, **changes})


def add_assumption(table: CostTable) -> CostTable:
    """Add an assumption with an unused name and the value 1."""
    name = unique_name("assumption", list(map(label_key, table.assumptions)))
    return replace(table, assumptions={**table.assumptions, name: "1"})


def rename_assumption(table: CostTable, old: str, new: str) -> CostTable:
    """Rename an assumption, in the formulas that read it too."""
    new = new.strip()
    if new != old and new in table.assumptions:
        raise InputError(f"There is an assumption {quote(new)} already.")
    renamed = {new if name == old else name: text for name, text in table.assumptions.items()}
    return replace(_substitute(table, old, spell_column(new)), assumptions=renamed)


def remove_assumption(table: CostTable, name: str) -> CostTable:
    """Remove an assumption. The formulas take its value, so no cost changes."""
    kept = {other: text for other, text in table.assumptions.items() if other != name}
    return replace(_substitute(table, name, as_factor(table.assumptions[name])), assumptions=kept)


def _substitute(table: CostTable, name: str, replacement: str) -> CostTable:
    return rewrite_formulas(table, lambda text: replace_column(text, name, replacement))


def spend_as_outcome(table: CostTable, classes: tuple[str, ...]) -> CostTable:
    """Turn the spend column into an outcome, if the data has a class that is called “spend”."""
    if not (table.spend and find_class(SPEND, classes)) or find_label(SPEND, table.outcomes):
        return table
    cells = tuple((*row, text) for row, text in zip(table.cells, table.spend, strict=True))
    return replace(table, outcomes=(*table.outcomes, SPEND), cells=cells, spend=())


def rename_action(table: CostTable, row: int, name: str) -> CostTable:
    names = [*table.actions[:row], name.strip(), *table.actions[row + 1 :]]
    return rename(table, names, table.outcomes)


def rename_outcomes(table: CostTable, names: Sequence[str]) -> CostTable:
    """Give the outcomes these names, in order, and the actions too if they had the same names."""
    renamed = dict(zip(table.outcomes, names, strict=True))
    follow = set(table.actions) == set(table.outcomes)
    return rename(table, [renamed[action] if follow else action for action in table.actions], names)


def remove_action(table: CostTable, action: str) -> CostTable:
    """Remove an action, with its cells, its spend, its marks and its effects."""
    row = table.actions.index(action)
    rights = table.right_actions
    return replace(
        table,
        actions=table.actions[:row] + table.actions[row + 1 :],
        cells=table.cells[:row] + table.cells[row + 1 :],
        spend=table.spend[:row] + table.spend[row + 1 :],
        right_actions={outcome: right for outcome, right in rights.items() if right != action},
        no_cashflow=table.no_cashflow - {action},
        effects=tuple(effect for effect in table.effects if effect.action != action),
    )


def set_right_action(table: CostTable, outcome: str, action: str | None) -> CostTable:
    """State an outcome's right action.

    None leaves it to the rule: the action of the same name, else the cheapest.
    """
    stated = {**table.right_actions, outcome: action}
    return replace(table, right_actions={name: right for name, right in stated.items() if right})


def mark_no_cashflow(table: CostTable, action: str, marked: bool = True) -> CostTable:
    """Mark or unmark an action as one in which no money changes hands."""
    named = {table.find_action(action)}
    actions = table.no_cashflow | named if marked else table.no_cashflow - named
    return replace(table, no_cashflow=actions)


def follow_column(table: CostTable, old: str, new: str) -> CostTable:
    """Rewrite the formulas for a column's new name."""
    return rewrite_formulas(table, lambda text: rename_column(text, old, new))


def restate(table: CostTable, accounting: Accounting) -> CostTable:
    """Express the table as costs or as benefits, negating the cells so that it means the same."""
    if accounting is table.accounting:
        return table
    return reinterpret(rewrite_cells(table, lambda text, _: negate(text)))


def reinterpret(table: CostTable) -> CostTable:
    """Read costs as benefits or the reverse, and leave the cells as they are."""
    return replace(table, accounting=table.accounting.opposite)


def transpose(table: CostTable) -> CostTable:
    """Swap the actions and the outcomes. The spend and the no-cashflow marks are dropped."""
    if table.effects:
        raise InputError("A table with an effect must have its actions as rows.")
    cells = tuple(zip(*table.cells, strict=True))
    rights = {action: outcome for outcome, action in table.right_actions.items()}
    turned = CostTable(table.outcomes, table.actions, cells, table.accounting, rights)
    return replace(turned, unit=table.unit, assumptions=table.assumptions)


def move_to_baseline(table: CostTable, action: str) -> CostTable:
    """Measure everything from this action. No decision changes, since whole columns shift."""
    if table.effects:
        raise InputError("Where an action changes the outcome, the cells must stay plain money.")
    baseline = table.cells[table.actions.index(action)]
    return rewrite_cells(table, lambda text, column: subtract(text, baseline[column]))


def rename(table: CostTable, actions: Sequence[str], outcomes: Sequence[str]) -> CostTable:
    """Give the actions and the outcomes these names, in order, wherever the table has them."""
    new_action = dict(zip(table.actions, actions, strict=True))
    new_outcome = dict(zip(table.outcomes, outcomes, strict=True))
    return replace(
        table,
        actions=tuple(actions),
        outcomes=tuple(outcomes),
        right_actions={
            new_outcome[name]: new_action[right] for name, right in table.right_actions.items()
        },
        no_cashflow=frozenset(new_action[name] for name in table.no_cashflow),
        effects=tuple(
            Effect(
                new_action[effect.action],
                new_outcome[effect.source],
                new_outcome[effect.target],
                effect.share,
            )
            for effect in table.effects
        ),
    )
