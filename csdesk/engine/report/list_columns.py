"""The columns of a list of cases, in the window and in a file."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from csdesk.engine.base.wording import quote
from csdesk.engine.data.roles import Role
from csdesk.engine.data.tables.cells import as_cells
from csdesk.engine.data.tables.labels import find_label, is_named_as_identifier
from csdesk.engine.data.tables.names import Names
from csdesk.engine.data.tables.table import Table
from csdesk.engine.evaluation.gains import expected_gains
from csdesk.engine.model.model import Model
from csdesk.engine.model.policy import Decisions
from csdesk.engine.scoring.batch import Decided
from csdesk.engine.scoring.columns import join_flags, name_actions, name_estimate

_MOST_CHANCES = 3


class ListColumn(NamedTuple):
    """A column that csdesk adds to a list of cases, with a value for each case."""

    name: str  # for programs
    title: str  # for people; empty if they do not need it
    values: Any
    unit: str | None = None  # "%" for a chance, or the unit of a sum
    is_sentence: bool = False


def find_identifiers(model: Model, table: Table, roles: Mapping[str, Role]) -> list[str]:
    """Return the columns that say who a case is, by their roles in training or else their names."""
    used = [spec.name for spec in model.columns]
    known = [name for name, role in roles.items() if role in (Role.IDENTIFIER, Role.GROUP)]
    in_file = (column.name for column in table.shown_columns)
    unused = [name for name in in_file if not find_label(name, used)]
    by_role = [name for name in unused if find_label(name, known)]
    return by_role or [name for name in unused if is_named_as_identifier(name)][:1]


def decision_columns(decided: Decided, default: int | None, names: Names) -> list[ListColumn]:
    """Return the columns that a list adds about each case, with the flags last.

    `default` is the position of the action that gains are measured against. With None, the list has
    no gains.
    """
    decisions = decided.decisions
    rule = decided.decisions.rule
    costs = rule.table
    unit = rule.table.unit
    shown = rule.class_priority[: 1 if len(costs.outcomes) == 2 else _MOST_CHANCES]
    columns = [ListColumn("decision", "Decision", name_actions(decisions))]
    if default is not None:
        columns.append(
            ListColumn("gain", "Expected gain", expected_gains(decisions, default), unit)
        )
    columns += (
        ListColumn(
            f"p_{name}",
            f"Chance of {quote(name)}" if at in shown else "",
            decisions.probabilities[:, at],
            "%",
        )
        for at, name in enumerate(costs.outcomes)
        if len(costs.outcomes) <= _MOST_CHANCES
    )
    if len(costs.outcomes) > _MOST_CHANCES:
        columns += _likeliest(decisions)
    columns += (
        ListColumn(f"reason_{number}", f"Reason {number}", texts, is_sentence=True)
        for number, texts in enumerate(decided.reasons.of_chance, start=1)
    )
    notes = (
        ("at_stake", "At stake", decided.reasons.at_stake),
        ("limit", "Limit", decided.reasons.limit),
    )
    columns += (ListColumn(*note, is_sentence=True) for note in notes if note[2] is not None)
    for amount, values in decisions.estimates.items():
        name = name_estimate(amount, costs)
        title = name.replace(
            f"expected_{amount.column}", f"Estimated {names.column(amount.column)}", 1
        )
        columns.append(ListColumn(name, title, values, ""))
    columns += (
        ListColumn(f"cost_{name}", "", decisions.expected_costs[:, at], unit)
        for at, name in enumerate(costs.actions)
    )
    flags = join_flags(decisions.flags, decided.table.rows)
    return [*columns, ListColumn("flags", "Flags", flags, is_sentence=True)]


def _likeliest(decisions: Decisions) -> list[ListColumn]:
    """Return the likeliest class and its chance for people, and every chance for programs."""
    outcomes = decisions.rule.table.outcomes
    chances = decisions.probabilities
    names = as_cells(outcomes).take(chances.argmax(axis=1)).reset_index(drop=True)
    return [
        ListColumn("", "Likeliest", names),
        ListColumn("", "Its chance", chances.max(axis=1), "%"),
        *(ListColumn(f"p_{name}", "", chances[:, at], "%") for at, name in enumerate(outcomes)),
    ]
