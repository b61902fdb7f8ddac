"""Turning JSON back into the frozen dataclasses that it was made from, checking each type."""

import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints


def restore(kind: Any, value: Any) -> Any:
    """Raises KeyError for a field that is lacking, and TypeError or ValueError for a misfit."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin is UnionType:
        return None if value is None and NoneType in parts else restore(parts[0], value)
    if origin in (dict, Mapping):
        return {restore(parts[0], key): restore(parts[1], each) for key, each in value.items()}
    if origin:
        items = _checked(value, list)
        is_fixed = origin is tuple and parts[-1] is not ...
        kinds = parts if is_fixed else [parts[0]] * len(items)
        return origin(restore(*each) for each in zip(kinds, items, strict=True))
    if is_dataclass(kind) and isinstance(kind, type):
        hints, names = get_type_hints(kind), (each.name for each in fields(kind) if each.init)
        return kind(**{name: restore(hints[name], value[name]) for name in names})
    if kind is float:
        if not math.isfinite(_checked(value, int | float)):
            raise ValueError("a number is not finite.")
        return float(value)
    return kind(_checked(value, str if issubclass(kind, str) else kind))


def _checked(value: Any, kind: Any) -> Any:
    if not isinstance(value, kind):
        raise TypeError("a value is of the wrong kind.")
    return value
