"""Carrying a model's roles over to another table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from csdesk.engine.base.findings import Finding, InputError, Severity
from csdesk.engine.base.wording import listing, quote
from csdesk.engine.data.choices import DataChoices
from csdesk.engine.data.roles import ONE_COLUMN_ONLY, Role, Roles
from csdesk.engine.data.tables.labels import find_label
from csdesk.engine.selection.spec import Template

_UNUSED = Role.IGNORED, Role.IDENTIFIER, Role.AFTERWARDS


def roles_like(
    like: Template,
    data: DataChoices,
    given: Mapping[str, Role],
    ignored: Sequence[str],
    added: Sequence[str] = (),
) -> tuple[Roles, list[Finding]]:
    """Give a table the roles of an earlier model, except where `given` says otherwise.

    Return the roles, and a note on any new columns, which are used only if `given` or `added`.
    Raise `InputError` if the table lacks a column that the model used, unless it is `ignored`.
    """
    table = data.table
    suggested = data.roles
    reassigned = ONE_COLUMN_ONLY & set(given.values())
    earlier = {
        name: Role.IGNORED if role in reassigned else role for name, role in like.roles.items()
    }
    absent = (name for name in earlier if not find_label(name, table.names))
    needed = (name for name in absent if earlier[name] not in _UNUSED)
    if lacking := [name for name in needed if not find_label(name, ignored)]:
        raise InputError(
            f"{quote(table.name)} lacks {listing(lacking)}, which the earlier model used. "
            "To train without a column, name it with --ignore."
        )
    kept = {
        label: role for name, role in earlier.items() if (label := find_label(name, table.names))
    }
    kept |= given
    findings = []
    features = suggested.columns(Role.FEATURE)
    if new := tuple(name for name in features if name not in (*kept, *added)):
        message = f"Not used, as the earlier model lacked them (--feature): {listing(new)}."
        findings.append(Finding("new_columns", Severity.NOTE, message, new))
    chosen = dict.fromkeys(new, Role.IGNORED) | kept
    is_same_target = Role.TARGET not in reassigned or all(
        like.roles.get(name) is role for name, role in given.items() if role is Role.TARGET
    )
    # What was known for one outcome need not be for another.
    known = (find_label(name, table.names) for name in like.known if is_same_target)
    return replace(suggested, chosen=chosen, known=frozenset(filter(None, known))), findings
