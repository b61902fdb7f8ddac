"""Undo and redo for a value that never changes in place."""

from typing import Generic, TypeVar

Value = TypeVar("Value")


class History(Generic[Value]):
    def __init__(self, first: Value) -> None:
        self.current = first
        self._past: list[Value] = []
        self._future: list[Value] = []

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def record(self, value: Value) -> None:
        if value != self.current:
            self._past.append(self.current)
            self.current, self._future = value, []

    def undo(self) -> None:
        self._move(self._past, self._future)

    def redo(self) -> None:
        self._move(self._future, self._past)

    def _move(self, source: list[Value], destination: list[Value]) -> None:
        if source:
            destination.append(self.current)
            self.current = source.pop()
