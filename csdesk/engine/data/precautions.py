"""What csdesk finds in a table and acts on unasked, so that the figure is an honest one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from csdesk.engine.base.arrays import Floats, Ints
from csdesk.engine.base.findings import Finding, Fix, InputError, Severity
from csdesk.engine.base.wording import quote
from csdesk.engine.data.giveaways import column_giveaway
from csdesk.engine.data.repeats import (
    are_copies,
    find_entity,
    join_groups,
    number_copies,
    repeat_beyond_chance,
)
from csdesk.engine.data.roles import Role, Roles
from csdesk.engine.data.split import Precaution, SplitPlan, latest_rows
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Table
from csdesk.engine.data.timing import find_case_date

TARGET_LEAK = "target_leak"
_ROWS_CHECKED = 10_000


@dataclass(frozen=True)
class Precautions:
    """What was done about one table. A project stores it, since its forest depends on it."""

    group: str = ""  # the column whose rows stay together
    time: str = ""  # the column whose latest rows are held out
    compared: tuple[str, ...] = ()  # the columns in which copies are equal, if there are copies
    complete_until: str = ""  # later cases are left out
    giveaways: tuple[tuple[str, str], ...] = ()  # columns, each with how it reveals the outcome

    def applied_to(self, roles: Roles) -> Roles:
        """Return the roles as they count in training. A feature that was asked for stays one."""
        if self.group and roles.chosen.get(self.group) is not Role.FEATURE:
            roles = roles.assign(self.group, Role.GROUP)
        if self.time and self.time not in roles.chosen and roles[self.time] is Role.FEATURE:
            roles = roles.assign(self.time, Role.TIME)
        for name, _ in self.giveaways:
            roles = roles.assign(name, Role.AFTERWARDS)
        return roles

    def groups(self, table: Table) -> Ints | None:
        """Number the rows so that those which must stay together share a number.

        Return None if no rows must stay together.
        """
        groups = number_groups(table, self.group)
        if not self.compared:
            return groups
        copies = number_copies(table, self.compared)
        return copies if groups is None else join_groups(groups, copies)

    def times(self, table: Table) -> Floats | None:
        """Return each row's value in the time column, or None if there is no such column."""
        if self.time and table.column(self.time).type is ColumnType.CATEGORY:
            raise InputError(f"The time column {quote(self.time)} holds neither dates nor numbers.")
        return table.column(self.time).values if self.time else None

    def report_giveaways(self, target: str) -> Iterator[Finding]:
        """Yield a note for each column that was taken out, with a fix that edits the roles."""
        for name, pattern in self.giveaways:
            message = (
                f"{quote(name)} gives away {quote(target)}: it is {pattern}. So it counts as known "
                "only afterwards, and is not used for predicting (--known)."
            )
            fix = Fix("It is known when deciding", partial(Roles.as_known, column=name))
            yield Finding(TARGET_LEAK, Severity.NOTE, message, (name,), fixes=(fix,))


def of_roles(roles: Roles) -> Precautions:
    """Return the precautions that the roles ask for, with nothing found."""
    return Precautions(roles.column(Role.GROUP) or "", roles.column(Role.TIME) or "")


def number_groups(table: Table, name: str | None) -> Ints | None:
    """Number each row's group in the named column, or return None if no column is named.

    A row with no group is a group of its own.
    """
    if not name:
        return None
    return np.unique(table.column(name).values, return_inverse=True, equal_nan=False)[1]


def case_date(table: Table, roles: Roles, rows: Ints) -> str | None:
    """Return the column that says when each case happened, even if it is ignored."""
    if chosen := roles.column(Role.TIME):
        return chosen
    dates = [*roles.columns(Role.FEATURE), *roles.columns(Role.IGNORED)]
    history = roles.recipe.history
    moment = [name for name in dates if history and name == history.moment_column]
    return find_case_date(table, moment, rows) or find_case_date(table, dates, rows)


def plan_split(
    table: Table,
    roles: Roles,
    plan: SplitPlan,
    date: str | None,
    rows: Ints,
    outcomes: Ints,
    classes: tuple[str, ...],
) -> Precautions:
    """Find what the split must respect among these rows, unless the plan waives it."""
    found = Precautions()
    if date and Precaution.TIME not in plan.waived:
        days = table.column(date).values[rows]
        if roles[date] is Role.TIME or _can_split_by(days, outcomes, plan.test_share):
            found = replace(found, time=date)
    history = roles.recipe.history
    are_separate = bool(history and history.is_one_per_key)
    if Precaution.GROUPS not in plan.waived:
        group = roles.column(Role.GROUP)
        if not (group or are_separate):
            group = find_entity(table, roles, rows, outcomes)
        found = replace(found, group=group or "")
    if are_separate or Precaution.COPIES in plan.waived:
        return found
    compared = [name for name in roles.columns(Role.FEATURE) if name != found.group]
    if not _has_copies(table, compared, rows, outcomes):
        return found
    # Rows that agree in a giveaway agree in their outcome, though they are separate cases.
    giveaways = dict(find_giveaways(table, roles, rows, outcomes, classes))
    without_giveaways = [name for name in compared if name not in giveaways]
    if without_giveaways == compared or _has_copies(table, without_giveaways, rows, outcomes):
        return replace(found, compared=tuple(without_giveaways))
    return found


def _has_copies(table: Table, columns: Sequence[str], rows: Ints, outcomes: Ints) -> bool:
    """Whether some of these rows are copies of one case, going by these columns."""
    if not columns:
        return False
    numbers = number_copies(table, columns)[rows]
    return are_copies(numbers, outcomes) and repeat_beyond_chance(table, columns, rows, numbers)


def _can_split_by(days: Floats, outcomes: Ints, share: float) -> bool:
    """Whether the earlier and the later rows each have both of the commonest classes."""
    if not np.nanmin(days, initial=np.inf) < np.nanmax(days, initial=-np.inf):
        return False
    is_late = latest_rows(days, share or SplitPlan.test_share)
    commonest = np.argsort(-np.bincount(outcomes))[:2]
    return all(np.isin(commonest, outcomes[side]).all() for side in (is_late, ~is_late))


def find_giveaways(
    table: Table, roles: Roles, rows: Ints, outcomes: Ints, classes: tuple[str, ...]
) -> tuple[tuple[str, str], ...]:
    """List the features that plainly reveal the outcome of these training rows, and how."""
    sample = np.random.default_rng(0).choice(len(rows), min(len(rows), _ROWS_CHECKED), False)
    patterns = (
        (name, column_giveaway(table.column(name), rows[sample], outcomes[sample], classes))
        for name in roles.columns(Role.FEATURE)
        if not roles.is_certain(name)
    )
    return tuple((name, pattern) for name, pattern in patterns if pattern)
