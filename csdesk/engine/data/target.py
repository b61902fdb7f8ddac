"""The column to predict, as classes."""

import numpy as np

from csdesk.engine.base.arrays import Ints
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import figure, listing, quote
from csdesk.engine.data.tables.labels import find_label
from csdesk.engine.data.tables.numbers import spell_number
from csdesk.engine.data.tables.table import Column

MOST_CLASSES = 100
NO_OUTCOME = -1


def find_classes(target: Column) -> tuple[str, ...]:
    values = target.distinct_values()
    name = quote(target.name)
    if len(values) == 0:
        raise InputError(f"The target {name} is empty in every row.")
    if len(values) == 1:
        raise InputError(
            f"The target {name} has only one class, {quote(target.label(values[0]))}. "
            "A model needs cases of at least two."
        )
    if len(values) > MOST_CLASSES:
        raise InputError(
            f"The target {name} has {figure(len(values))} different values, so it looks like an "
            f"amount or an identifier. Choose a column with at most {MOST_CLASSES} classes."
        )
    return tuple(map(target.label, values))


def find_class(label: str, classes: tuple[str, ...]) -> str | None:
    """The class that a label names, whatever its case, and whether it is written 1 or 1.0."""
    try:
        as_number = spell_number(float(label.replace(",", ".")))
    except ValueError:
        as_number = label
    return find_label(label, classes) or find_label(as_number, classes)


def require_class(label: str, classes: tuple[str, ...]) -> int:
    """Its position."""
    if (found := find_class(label, classes)) is None:
        raise InputError(f"There is no class {quote(label)}, only {listing(classes)}.")
    return classes.index(found)


def read_outcomes(target: Column, classes: tuple[str, ...]) -> Ints:
    """Each row's position in `classes`, or NO_OUTCOME where the target is missing."""
    outcomes = np.full(len(target.values), NO_OUTCOME, dtype=np.int64)
    strangers = []
    for value in target.distinct_values():
        if found := find_class(target.label(value), classes):
            outcomes[target.values == value] = classes.index(found)
        else:
            strangers.append(target.label(value))
    if strangers:
        raise InputError(
            f"The test file has {listing(strangers)} in {quote(target.name)}, but the classes of "
            f"the training file are {listing(classes)}."
        )
    return outcomes
