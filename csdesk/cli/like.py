"""Carrying a model's reading and roles over to the table that `--like` trains on."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from csdesk.cli.printing import print_findings
from csdesk.engine.base.findings import Finding, InputError, Severity
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import listing, quote
from csdesk.engine.data.roles import ONE_COLUMN_ONLY, Role, Roles, suggest_roles
from csdesk.engine.data.tables.labels import find_label
from csdesk.engine.data.tables.options import DETECT, ColumnType, Reading
from csdesk.engine.data.tables.reading import read_table
from csdesk.engine.data.tables.table import ColumnSpec, Table
from csdesk.engine.selection.spec import Template

_UNUSED = Role.IGNORED, Role.IDENTIFIER
_OF_THE_FILE = "sheet", "encoding", "separator", "header", "decimal", "dates"


def read_like(like: Template, path: Path, given: Reading, runner: Runner) -> Table:
    """Read the table with the earlier options, and so that its columns keep their types."""
    changes = {name: each for name, each in vars(given).items() if each != getattr(DETECT, name)}
    retyped = [name for name, _ in given.types]
    kept = [each for each in like.reading.types if not find_label(each[0], retyped)]
    reading = replace(replace(like.reading, **changes), types=(*kept, *given.types))
    if earlier := [name for name in _OF_THE_FILE if vars(reading)[name] != vars(given)[name]]:
        # Said before reading, since a file that was saved in another way may fail because of it.
        flags = listing(f"--{name}" for name in earlier)
        message = f"Reading {quote(path.name)} with the earlier model's {flags}."
        print_findings([Finding("earlier_reading", Severity.NOTE, message)])
    table = read_table(path, runner, reading=reading)

    def is_read_otherwise(spec: ColumnSpec) -> bool:
        if not find_label(spec.name, table.names) or find_label(spec.name, retyped):
            return False
        now = table.column(spec.name).spec
        is_alike = now.type is spec.type and set(spec.missing) <= set(now.missing)
        may_differ = spec.type is ColumnType.NUMBER or not spec.notation  # as in a decimal mark
        return not (is_alike and (may_differ or now.notation == spec.notation))

    unlike = list(filter(is_read_otherwise, like.columns))
    return read_table(path, runner, unlike, reading) if unlike else table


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
