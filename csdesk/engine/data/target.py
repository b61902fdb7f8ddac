"""The column to predict, as classes."""

from collections.abc import Mapping

import numpy as np

from csdesk.engine.base.arrays import Bools, Ints
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import figure, listing, quote
from csdesk.engine.data.tables.labels import TRUTHS, find_label, label_key
from csdesk.engine.data.tables.numbers import spell_number
from csdesk.engine.data.tables.table import Column

MOST_CLASSES = 100
NO_OUTCOME = -1


def find_labels(target: Column, kept: Bools) -> tuple[str, ...]:
    """The target's distinct values, in the kept rows."""
    values = np.unique(target.values[kept])
    values = values[~np.isnan(values)]
    if len(values) > MOST_CLASSES:
        raise InputError(
            f"The target {quote(target.name)} has {figure(len(values))} different values, so it "
            f"looks like an amount or an identifier. Choose a column with at most {MOST_CLASSES} "
            "classes."
        )
    return tuple(map(target.label, values))


def find_classes(target: Column, kept: Bools, names: Mapping[str, str]) -> tuple[str, ...]:
    """The labels under their names. They keep their order, so a new name changes no model."""
    classes: dict[str, str] = {}
    for name in (name_class(each, names) for each in find_labels(target, kept)):
        classes.setdefault(label_key(name) if names else name, name)
    if not classes:
        raise InputError(f"The target {quote(target.name)} is empty in every row.")
    if len(classes) == 1:
        raise InputError(
            f"The target {quote(target.name)} has only one class, {listing(classes.values())}. "
            "A model needs cases of at least two."
        )
    return tuple(classes.values())


def name_class(label: str, names: Mapping[str, str]) -> str:
    return names.get(find_class(label, tuple(names)) or "", label)


def find_class(label: str, classes: tuple[str, ...]) -> str | None:
    """The class that a label names, whatever its case, and whether it is written 1 or 1.0."""
    try:
        as_number = spell_number(float(label.replace(",", ".")))
    except ValueError:
        as_number = label
    spellings = label, as_number, f"{as_number}.0"
    if found := next(filter(None, (find_label(each, classes) for each in spellings)), None):
        return found
    if label.casefold() in ("true", "false") or {each.casefold() for each in classes} == {
        "true",
        "false",
    }:
        alike = [
            each
            for each in classes
            if TRUTHS.get(each.casefold(), -1) == TRUTHS.get(as_number.casefold())
        ]
        return alike[0] if len(alike) == 1 else None
    return None


def require_class(label: str, classes: tuple[str, ...]) -> int:
    """Its position."""
    if (found := find_class(label, classes)) is None:
        raise InputError(f"There is no class {quote(label)}, only {listing(classes)}.")
    return classes.index(found)


def read_outcomes(
    target: Column, classes: tuple[str, ...], kept: Bools, names: Mapping[str, str]
) -> Ints:
    """Each row's position in `classes`, or NO_OUTCOME if it has none or is not kept."""
    outcomes = np.full(len(target.values), NO_OUTCOME, dtype=np.int64)
    strangers = []
    for value in np.unique(target.values[kept & ~np.isnan(target.values)]):
        if found := find_class(name_class(target.label(value), names), classes):
            outcomes[kept & (target.values == value)] = classes.index(found)
        else:
            strangers.append(target.label(value))
    if strangers:
        raise InputError(
            f"The file to test on has {listing(strangers)} in {quote(target.name)}, but the "
            f"classes of the training file are {listing(classes)}."
        )
    return outcomes
