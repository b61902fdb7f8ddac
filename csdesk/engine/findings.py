"""The two ways the engine speaks to the user: findings, and errors that stop the work."""

from dataclasses import dataclass
from enum import StrEnum


class InputError(Exception):
    """The user's input cannot be used. The message names the cause and is shown as it is."""


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Severity
    message: str
    columns: tuple[str, ...] = ()
    cells: tuple[tuple[str, str], ...] = ()  # (action, outcome) in the cost table
