"""The two ways the engine speaks to the user: findings, and errors that stop the work."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

OUT_OF_MEMORY = "The memory ran out. Close other programs, or use fewer rows or trees."

_OPTIONS = re.compile(r" \((--[a-z, -]+)\)")


class InputError(Exception):
    """The user's input cannot be used. The message names the cause and is shown as it is."""


class Severity(StrEnum):
    """How serious a finding is."""

    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


@dataclass(frozen=True)
class Fix:
    """A repair that is offered with a finding, and the label to offer it under."""

    label: str
    apply: Callable[[Any], Any] = field(compare=False)  # from the faulty input to a repaired one
    afterwards: tuple[str, ...] = ()  # columns that it also marks as known only afterwards
    knows: tuple[str, ...] = ()  # columns that it also marks as known when deciding
    changes_plan: bool = False  # `apply` takes the plan of the test rows, and not the roles


@dataclass(frozen=True)
class Finding:
    """Something to tell the user about the input: what it is, where, and how to repair it."""

    code: str
    severity: Severity
    message: str
    columns: tuple[str, ...] = ()
    cells: tuple[tuple[str, str], ...] = ()  # (action, outcome) in the cost table
    fixes: tuple[Fix, ...] = ()

    @property
    def options(self) -> set[str]:
        """Return the command-line options that the message names, in brackets, as a remedy."""
        return {name for found in _OPTIONS.findall(self.message) for name in found.split(", ")}

    @property
    def message_without_options(self) -> str:
        return without_options(self.message)


def without_options(message: str) -> str:
    """Remove the command-line options that a message names, for the window and the memo."""
    return _OPTIONS.sub("", message)
