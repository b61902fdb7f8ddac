"""What each column is for."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property

import numpy as np

from csdesk.engine.base.findings import Finding, InputError, Severity
from csdesk.engine.base.wording import listing, quote
from csdesk.engine.data.campaign import ACTED, MODEL_ID, columns_of_the_list, is_named_as_in_a_list
from csdesk.engine.data.encoding import FEWEST_ROWS_OF_A_LABEL
from csdesk.engine.data.recipe.recipe import NO_RECIPE, Recipe
from csdesk.engine.data.tables.labels import find_label, is_named_as_identifier
from csdesk.engine.data.tables.options import ARFF_WEIGHT, ColumnType
from csdesk.engine.data.tables.table import Column, Made, Table

_FEWEST_ROWS_FOR_IDENTIFIER = 20
_DISTINCT_SHARE_OF_IDENTIFIER = 0.95
_DISTINCT_SHARE_OF_NAMES = 0.7
_RARE_SHARE_OF_NAMES = 0.9


class Role(StrEnum):
    """What a column is used for."""

    FEATURE = "feature"
    TARGET = "target"
    IDENTIFIER = "identifier"
    GROUP = "group"
    TIME = "time"
    WEIGHT = "weight"
    PROTECTED = "protected"
    ACTED = "acted"  # what was done to the case, by an action that can change its outcome
    AFTERWARDS = "afterwards"  # known only once the outcome is
    IGNORED = "ignored"


ONE_COLUMN_ONLY = {Role.TARGET, Role.GROUP, Role.TIME, Role.WEIGHT, Role.ACTED}


@dataclass(frozen=True)
class Roles:
    """The roles that the user chose, over the ones suggested for the table.

    A column that is known only afterwards is no feature, whatever was chosen for it.
    """

    suggested: Mapping[str, Role]
    chosen: Mapping[str, Role] = field(default_factory=dict)
    known: frozenset[str] = frozenset()  # the user says that these are known when deciding
    recipe: Recipe = NO_RECIPE  # which says what each column is computed from

    def __getitem__(self, column: str) -> Role:
        """Return the role that a column has in effect."""
        role = self._entered(column)
        if role is not Role.FEATURE:
            return role
        if column in self.afterwards:
            return Role.AFTERWARDS
        return Role.IGNORED if column in self._withheld else role

    def _entered(self, column: str) -> Role:
        """Return the role that was chosen for a column, or else the suggested one.

        A suggested role that only one column can have gives way if it was chosen for another.
        """
        if column in self.chosen:
            return self.chosen[column]
        role = self.suggested[column]
        is_taken = role in ONE_COLUMN_ONLY and role in self.chosen.values()
        return Role.IDENTIFIER if is_taken else role

    @cached_property
    def afterwards(self) -> dict[str, str]:
        """The columns that are known only afterwards, each with the column that makes it so."""
        recipe = self.recipe
        history = recipe.history
        causes = {name: name for name, role in self.chosen.items() if role is Role.AFTERWARDS}
        certain = {*self.known, *(history.names + history.case_columns if history else ())}
        certain |= {name for name, role in self.chosen.items() if role is Role.TIME}
        for target in (name for name, role in self.chosen.items() if role is Role.TARGET):
            causes |= {name: target for name in recipe.origins(target) if name not in certain}
            causes[target] = target
        if history:
            causes |= {
                summary.name: summary.name for summary in history.summaries if summary.is_later
            }
        for name in recipe.lineage(step.name for step in recipe.steps):
            if cause := next((read for read in recipe.reads(name) if read in causes), None):
                causes.setdefault(name, cause)
        return {name: cause for name, cause in causes.items() if name in self.suggested}

    @cached_property
    def _withheld(self) -> dict[str, str]:
        """The added columns that would bring back a protected or ignored one, each with that one.

        A formula over an ignored column is taken to be meant, since the user wrote it.
        """
        recipe = self.recipe
        history = recipe.history
        causes = {name: name for name, role in self.chosen.items() if role is Role.PROTECTED}
        ignored = {}
        for summary in history.summaries if history and history.is_own else ():
            read = recipe.lineage([summary.column])
            if cause := next((name for name in read if name in causes), None):
                causes[summary.name] = cause
            elif self.chosen.get(summary.column) is Role.IGNORED:
                ignored[summary.name] = summary.column
        for name in recipe.lineage(step.name for step in recipe.steps):
            if cause := next((causes[read] for read in recipe.reads(name) if read in causes), None):
                causes.setdefault(name, cause)
        return {
            name: cause for name, cause in (causes | ignored).items() if name not in self.chosen
        }

    def is_certain(self, column: str) -> bool:
        """Whether a column is known when deciding, by the user's word or by how it is made."""
        history = self.recipe.history
        summaries = history.summaries if history else ()
        earlier = {summary.name for summary in summaries if not summary.is_later}
        is_known = (name in self.known or name in earlier for name in self.recipe.origins(column))
        return column in self.known or all(is_known)

    def columns(self, role: Role) -> list[str]:
        """List the columns that have this role in effect."""
        return [column for column in self.suggested if self[column] is role]

    def column(self, role: Role) -> str | None:
        """Return the first column that has this role, or None."""
        return next(iter(self.columns(role)), None)

    def assign(self, column: str, role: Role) -> "Roles":
        """Return the roles with this one chosen for a column.

        A role that only one column can have is taken from the column that had it.
        """
        kept = self.release(role) if role in ONE_COLUMN_ONLY else self
        known = self.known - {column} if role is Role.AFTERWARDS else self.known
        return replace(self, chosen={**kept.chosen, column: role}, known=known)

    def as_known(self, column: str) -> "Roles":
        """Return the roles with a column declared as known when deciding.

        Raise InputError if it cannot be, as when it is computed from the outcome.
        """
        chosen = {
            name: role
            for name, role in self.chosen.items()
            if (name, role) != (column, Role.AFTERWARDS)
        }
        roles = replace(self, chosen=chosen, known=self.known | {column})
        if (cause := roles.afterwards.get(column)) is None:
            return roles
        reason = f"it is computed from {quote(cause)}, which is known only afterwards"
        if cause == column:
            is_target = self.chosen.get(column) is Role.TARGET
            reason = "it is the outcome" if is_target else "it is about the days that follow"
        raise InputError(f"{quote(column)} cannot be known when deciding: {reason}.")

    def all_known(self) -> "Roles":
        """Declare every column as known when deciding, except those known only afterwards."""
        return replace(self, known=self.known | self.suggested.keys() - self.afterwards.keys())

    def carried_to(self, other: "Roles") -> "Roles":
        """Return `other` with these choices, for the columns that both tables have."""
        names = list(other.suggested)
        new_names = {name: find_label(name, names) for name in (*self.chosen, *self.known)}
        kept = {new: role for name, role in self.chosen.items() if (new := new_names[name])}
        return replace(
            other, chosen=kept, known=frozenset(filter(None, map(new_names.get, self.known)))
        )

    def renamed(self, old: str, new: str) -> "Roles":
        """Return these choices under a column's new name, ready for `carried_to`."""
        chosen = {new if name == old else name: role for name, role in self.chosen.items()}
        known = frozenset(new if name == old else name for name in self.known)
        return replace(self, chosen=chosen, known=known)

    def release(self, role: Role) -> "Roles":
        """Take this role from every column. Each goes back to its suggested one, if it can."""
        kept = {name: old_role for name, old_role in self.chosen.items() if old_role is not role}
        by_default = (name for name, old_role in self.suggested.items() if old_role is role)
        return replace(self, chosen=dict.fromkeys(by_default, Role.IDENTIFIER) | kept)

    def findings(self) -> list[Finding]:
        """Return notes on the columns that are left out although the user did not ask for that."""
        findings = []
        for code, reason, names in self._reasons_for_leaving_out():
            if names:
                message = f"Not used for predicting, because {reason}: {listing(names)}."
                findings.append(Finding(code, Severity.NOTE, message, tuple(names)))
        return findings

    def _reasons_for_leaving_out(self) -> Iterator[tuple[str, str, list[str]]]:
        """Yield each reason as a finding's code, its words, and the columns that it concerns."""

        def unasked(role: Role) -> list[str]:
            return [name for name in self.columns(role) if self.chosen.get(name) is not role]

        key = self.recipe.history and self.recipe.history.key
        identifiers = [name for name in unasked(Role.IDENTIFIER) if name != key]
        yield "identifier_columns", "nearly every row has its own label or number", identifiers
        ignored = unasked(Role.IGNORED)
        withheld = self._withheld
        constant = [name for name in ignored if self.suggested[name] is Role.IGNORED]
        list_columns = [
            name for name in constant if is_named_as_in_a_list(name) and {*MODEL_ID} & {*constant}
        ]
        yield "list_columns", "csdesk added them to this list", list_columns
        yield (
            "constant_columns",
            "every row has the same value",
            [name for name in constant if name not in list_columns],
        )
        inherited = [name for name in ignored if name not in constant]
        causes = listing(dict.fromkeys(withheld[name] for name in inherited))
        yield "withheld_columns", f"they are made from {causes} (--feature)", inherited
        afterwards = unasked(Role.AFTERWARDS)
        target_origins = self.recipe.origins(self.column(Role.TARGET) or "")
        read = [
            name for name in afterwards if name in target_origins and self.afterwards[name] != name
        ]
        yield "read_by_target", "the outcome is made from them (--known)", read
        others = [name for name in afterwards if name not in read]
        yield "afterwards_columns", "they are known only afterwards", others


def suggest_roles(table: Table, recipe: Recipe = NO_RECIPE) -> Roles:
    """Suggest a role for each column of a table that the recipe made."""
    roles = {column.name: _suggest(column) for column in table.shown_columns}
    counters = [
        column.name
        for column in table.shown_columns
        if roles[column.name] is Role.FEATURE and _numbers_the_rows(column)
    ]
    if list(roles.values()).count(Role.FEATURE) - len(counters) > 1:  # else none would be left
        roles |= dict.fromkeys(counters, Role.IDENTIFIER)
    if ARFF_WEIGHT in roles:
        roles[ARFF_WEIGHT] = Role.WEIGHT
    roles |= dict.fromkeys(list_columns := columns_of_the_list(table), Role.IGNORED)
    roles |= {name: Role.ACTED for name in list_columns if name in ACTED}
    if recipe.history and table.has(recipe.history.key):
        # A key's cases share their history, so they must not be on both sides of the split.
        key = table.column(recipe.history.key)
        repeats = len(key.distinct_values()) < table.rows - key.missing
        roles[key.name] = Role.GROUP if repeats else Role.IDENTIFIER
    return Roles(roles, recipe=recipe)


def _numbers_the_rows(column: Column) -> bool:
    """Whether a column counts up by one, or is named as an identifier and hardly repeats."""
    values = column.values
    is_full_of_numbers = column.type is ColumnType.NUMBER and not column.missing
    is_full_of_numbers &= column.made is Made.IN_FILE
    if not is_full_of_numbers or len(values) < _FEWEST_ROWS_FOR_IDENTIFIER:
        return False
    if is_named_as_identifier(column.name):
        are_whole = not (values % 1).any()
        return are_whole and len(np.unique(values)) >= _DISTINCT_SHARE_OF_IDENTIFIER * len(values)
    return bool(values[-1] - values[0] == len(values) - 1 and (np.diff(values) == 1).all())


def _suggest(column: Column) -> Role:
    """Suggest a role from a column's values alone: ignored, identifier or feature."""
    rows = len(column.values)
    missing = column.missing
    least, most = column.extremes
    if missing == rows or (not missing and least == most):
        return Role.IGNORED
    filled = rows - missing
    if (
        column.type is ColumnType.CATEGORY
        and filled >= _FEWEST_ROWS_FOR_IDENTIFIER
        and _is_nearly_all_distinct(column, filled)
    ):
        return Role.IDENTIFIER
    return Role.FEATURE


def _is_nearly_all_distinct(column: Column, filled: int) -> bool:
    """Whether most rows have their own label, and hardly any has one that a tree could learn."""
    if len(column.levels) < _DISTINCT_SHARE_OF_NAMES * filled:
        return False
    counts = np.bincount(column.values[~np.isnan(column.values)].astype(np.int64))
    return bool(counts[counts < FEWEST_ROWS_OF_A_LABEL].sum() >= _RARE_SHARE_OF_NAMES * filled)
