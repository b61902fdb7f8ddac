"""What each column is for."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from csdesk.engine.base.findings import Finding, Severity
from csdesk.engine.base.wording import listing
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Column, Table

_FEWEST_ROWS_FOR_IDENTIFIER = 20
_DISTINCT_SHARE_OF_IDENTIFIER = 0.95
_IDENTIFIER_NAME = re.compile(
    r"(?i:(^|[\W_])(id|no|nr|key|index|number|nummer|numéro|número)\W*$|^id[\W_]|^unnamed)|[a-z](Id|ID)$"
)


class Role(StrEnum):
    FEATURE = "feature"
    TARGET = "target"
    IDENTIFIER = "identifier"
    GROUP = "group"
    TIME = "time"
    WEIGHT = "weight"
    PROTECTED = "protected"
    IGNORED = "ignored"


ONE_COLUMN_ONLY = {Role.TARGET, Role.GROUP, Role.TIME, Role.WEIGHT}


@dataclass(frozen=True)
class Roles:
    """The roles that the user chose, over the ones suggested for the table."""

    suggested: Mapping[str, Role]
    chosen: Mapping[str, Role] = field(default_factory=dict)

    def __getitem__(self, column: str) -> Role:
        return self.chosen.get(column, self.suggested[column])

    def columns(self, role: Role) -> list[str]:
        return [column for column in self.suggested if self[column] is role]

    def column(self, role: Role) -> str | None:
        return next(iter(self.columns(role)), None)

    def assign(self, column: str, role: Role) -> "Roles":
        """A role that only one column can have is taken from the column that had it."""
        kept = self.release(role) if role in ONE_COLUMN_ONLY else self
        return Roles(self.suggested, {**kept.chosen, column: role})

    def carried_to(self, other: "Roles") -> "Roles":
        """These choices, for the columns that another reading of the table has too."""
        kept = {name: role for name, role in self.chosen.items() if name in other.suggested}
        return Roles(other.suggested, kept)

    def release(self, role: Role) -> "Roles":
        """The columns that were given this role go back to their suggested ones."""
        kept = {name: had for name, had in self.chosen.items() if had is not role}
        return Roles(self.suggested, kept)

    def findings(self) -> list[Finding]:
        """Which columns are left out of training although the user did not ask for that."""
        reasons = {
            Role.IDENTIFIER: ("identifier_columns", "nearly every row has its own label or number"),
            Role.IGNORED: ("constant_columns", "every row has the same value"),
        }
        findings = []
        for role, (code, reason) in reasons.items():
            if names := tuple(name for name in self.columns(role) if name not in self.chosen):
                message = f"Not used for predicting, because {reason}: {listing(names)}."
                findings.append(Finding(code, Severity.NOTE, message, names))
        return findings


def suggest_roles(table: Table) -> Roles:
    roles = {column.name: _suggest(column) for column in table.columns}
    counters = [
        each.name
        for each in table.columns
        if roles[each.name] is Role.FEATURE and _numbers_the_rows(each)
    ]
    if list(roles.values()).count(Role.FEATURE) - len(counters) > 1:  # else none would be left
        roles |= dict.fromkeys(counters, Role.IDENTIFIER)
    return Roles(roles)


def is_named_as_identifier(name: str) -> bool:
    return bool(_IDENTIFIER_NAME.search(name))


def _numbers_the_rows(column: Column) -> bool:
    values = column.values
    is_full_of_numbers = column.type is ColumnType.NUMBER and not column.missing
    if not is_full_of_numbers or len(values) < _FEWEST_ROWS_FOR_IDENTIFIER:
        return False
    if is_named_as_identifier(column.name):
        are_whole = not (values % 1).any()
        return are_whole and len(np.unique(values)) >= _DISTINCT_SHARE_OF_IDENTIFIER * len(values)
    return bool(values[-1] - values[0] == len(values) - 1 and (np.diff(values) == 1).all())


def _suggest(column: Column) -> Role:
    rows = len(column.values)
    missing = column.missing
    least, most = column.extremes
    if missing == rows or (not missing and least == most):
        return Role.IGNORED
    filled = rows - missing
    if (
        column.type is ColumnType.CATEGORY
        and filled >= _FEWEST_ROWS_FOR_IDENTIFIER
        and len(column.levels) >= _DISTINCT_SHARE_OF_IDENTIFIER * filled
    ):
        return Role.IDENTIFIER
    return Role.FEATURE
