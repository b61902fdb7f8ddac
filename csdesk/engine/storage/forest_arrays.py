"""A forest as plain little-endian arrays."""

from typing import Any

from numpy.typing import NDArray

from csdesk.engine.forest.flat import Forest, Splits
from csdesk.engine.storage.archive import Members, as_array, as_member

_TYPES = {
    "tree_starts": "<i4",
    "feature": "<i4",
    "right": "<i4",
    "threshold": "<f8",
    "missing_left": "?",
    "category_set": "<i4",
    "set_starts": "<i4",
    "set_bits": "u1",
    "class_weights": "<f8",
    "alphas": "<f8",
    "scores": "<f8",
}


def forest_arrays(forest: Forest) -> dict[str, NDArray[Any]]:
    arrays = vars(forest) | forest.splits._asdict()
    return {
        name: arrays[name].astype(dtype, copy=False)
        for name, dtype in _TYPES.items()
        if arrays[name] is not None
    }


def pack_forest(forest: Forest, folder: str) -> Members:
    return {
        f"{folder}/{name}": as_member(each, each.dtype)
        for name, each in forest_arrays(forest).items()
    }


def unpack_forest(
    members: Members, folder: str, classes: int, smoothing: float = 0.0, is_refitted: bool = False
) -> Forest:
    """It has yet to be checked."""
    arrays: dict[str, Any] = {
        name: as_array(members[f"{folder}/{name}"], dtype)
        for name, dtype in _TYPES.items()
        if name != "scores" or is_refitted
    }
    return Forest(
        arrays["tree_starts"],
        Splits(*(arrays[name] for name in Splits._fields)),
        arrays["class_weights"].reshape(-1, classes),
        arrays["alphas"],
        smoothing,
        arrays["scores"].reshape(-1, 1 if classes == 2 else classes) if is_refitted else None,
    )
