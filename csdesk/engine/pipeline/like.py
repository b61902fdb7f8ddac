"""Carrying a model's roles over to another table."""

from collections.abc import Mapping, Sequence

from csdesk.engine.base.findings import Finding, InputError, Severity
from csdesk.engine.base.wording import listing, quote
from csdesk.engine.data.roles import ONE_COLUMN_ONLY, Role, Roles, suggest_roles
from csdesk.engine.data.tables.labels import find_label
from csdesk.engine.data.tables.table import Table
from csdesk.engine.selection.spec import Template

_UNUSED = Role.IGNORED, Role.IDENTIFIER


def roles_like(
    like: Template, table: Table, given: Mapping[str, Role], ignored: Sequence[str]
) -> tuple[Roles, list[Finding]]:
    """The earlier roles under the given ones. A column that is new is not used unless given."""
    taken = ONE_COLUMN_ONLY & set(given.values())
    earlier = {name: Role.IGNORED if role in taken else role for name, role in like.roles.items()}
    absent = (name for name in earlier if not find_label(name, table.names))
    needed = (name for name in absent if earlier[name] not in _UNUSED)
    if lacking := [name for name in needed if not find_label(name, ignored)]:
        raise InputError(
            f"{quote(table.name)} lacks {listing(lacking)}, which the earlier model used. "
            "To train without a column, name it with --ignore."
        )
    roles = suggest_roles(table)
    kept = {own: role for name, role in earlier.items() if (own := find_label(name, table.names))}
    kept |= given
    findings = []
    if new := tuple(name for name in roles.columns(Role.FEATURE) if name not in kept):
        message = f"Not used, as the earlier model lacked them (--feature): {listing(new)}."
        findings.append(Finding("new_columns", Severity.NOTE, message, new))
    if not like.is_whole:
        message = (
            "The earlier model is in format 1, which kept its settings only in its memo's words. "
            "Options of reading and --today must be given again. Its project has them all."
        )
        findings.append(Finding("settings_from_memo", Severity.NOTE, message))
    return Roles(roles.suggested, dict.fromkeys(new, Role.IGNORED) | kept), findings
