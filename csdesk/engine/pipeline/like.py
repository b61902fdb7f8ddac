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
    """The earlier roles under the given ones. A new column is used only if given or added."""
    table, suggested = data.table, data.roles
    taken = ONE_COLUMN_ONLY & set(given.values())
    earlier = {name: Role.IGNORED if role in taken else role for name, role in like.roles.items()}
    absent = (name for name in earlier if not find_label(name, table.names))
    needed = (name for name in absent if earlier[name] not in _UNUSED)
    if lacking := [name for name in needed if not find_label(name, ignored)]:
        raise InputError(
            f"{quote(table.name)} lacks {listing(lacking)}, which the earlier model used. "
            "To train without a column, name it with --ignore."
        )
    kept = {own: role for name, role in earlier.items() if (own := find_label(name, table.names))}
    kept |= given
    findings = []
    if new := tuple(
        name for name in suggested.columns(Role.FEATURE) if name not in (*kept, *added)
    ):
        message = f"Not used, as the earlier model lacked them (--feature): {listing(new)}."
        findings.append(Finding("new_columns", Severity.NOTE, message, new))
    chosen = dict.fromkeys(new, Role.IGNORED) | kept
    is_same_target = Role.TARGET not in taken or all(
        like.roles.get(name) is role for name, role in given.items() if role is Role.TARGET
    )
    # What was known for one outcome need not be for another.
    known = (find_label(name, table.names) for name in like.known if is_same_target)
    return replace(suggested, chosen=chosen, known=frozenset(filter(None, known))), findings
