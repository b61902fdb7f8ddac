"""The column to predict, as classes."""

import re
from collections.abc import Mapping

import numpy as np

from csdesk.engine.base.arrays import Bools, Ints
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import figure, listing, quote
from csdesk.engine.data.recipe.formula import spell_column
from csdesk.engine.data.tables.labels import TRUTHS, find_label, label_key
from csdesk.engine.data.tables.numbers import spell_number
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Column, Made

MOST_CLASSES = 100
_MOST_NUMBERED_CLASSES = 20
_SHARE_OF_ZEROS_THAT_MEAN_NONE = 0.1
NO_OUTCOME = -1
NOT_KNOWN = ""  # as the name of a label whose rows have no outcome yet


def find_labels(target: Column, kept: Bools) -> tuple[str, ...]:
    """Return the target's distinct labels in the kept rows. Raise InputError for too many."""
    values = np.unique(target.values[kept])
    values = values[~np.isnan(values)]
    if len(values) > MOST_CLASSES:
        raise InputError(
            f"The target {quote(target.name)} has {figure(len(values))} different values, so it "
            f"looks like an amount or an identifier. Choose a column with at most {MOST_CLASSES} "
            f"classes{_rule_for(target)}."
        )
    return tuple(map(target.label, values))


def _rule_for(target: Column) -> str:
    """Return a clause that suggests a formula to turn a number into classes, or else ""."""
    if target.type is not ColumnType.NUMBER:
        return ""
    formula = f'if({spell_column(target.name)} > {target.label(usual_bound(target))}, "yes", "no")'
    return f", or make the outcome by a rule such as {formula} (--add)"


def is_amount(column: Column) -> bool:
    """Whether a column has too many numbers for each to be a class."""
    if column.type is not ColumnType.NUMBER or column.missing == len(column.values):
        return False
    values = column.distinct_values()
    has_fractions = len(values) > 2 and bool((values % 1).any())
    return has_fractions or len(values) > _MOST_NUMBERED_CLASSES or column.made is Made.BY_HISTORY


def usual_bound(amount: Column) -> float:
    """Suggest the value above which an amount counts as “yes”."""
    if (amount.values == 0).mean() > _SHARE_OF_ZEROS_THAT_MEAN_NONE and amount.extremes[1] > 0:
        return 0.0
    middle = amount.middle
    return middle if middle < amount.extremes[1] else float(amount.distinct_values()[-2:][0])


def find_classes(target: Column, kept: Bools, names: Mapping[str, str]) -> tuple[str, ...]:
    """Return the classes: the labels in the kept rows, renamed and merged by `names`.

    They keep the labels' order, so a new name changes no model.
    """
    classes: dict[str, str] = {}
    for name in (name_class(label, names) for label in find_labels(target, kept)):
        if name != NOT_KNOWN:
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
    """Return the new name that `names` gives a label, or else the label itself."""
    return names.get(find_class(label, tuple(names)) or "", label)


def find_class(label: str, classes: tuple[str, ...]) -> str | None:
    """Return the class that a label names, or None.

    Capitals do not matter, nor whether it is written 1 or 1.0.
    """
    digits = re.sub(r"(?<=\d) [^\W\d]+$", "", label.strip())  # “36 months” is read as 36
    try:
        as_number = spell_number(float(digits.replace(",", ".")))
    except ValueError:
        as_number = label
    spellings = label, as_number, f"{as_number}.0"
    if found := next(filter(None, (find_label(spelling, classes) for spelling in spellings)), None):
        return found
    are_truths = {name.casefold() for name in classes} == {"true", "false"}
    if label.casefold() in ("true", "false") or are_truths:
        truth = TRUTHS.get(as_number.casefold())
        alike = [name for name in classes if TRUTHS.get(name.casefold(), -1) == truth]
        return alike[0] if len(alike) == 1 else None
    return None


def require_class(label: str, classes: tuple[str, ...]) -> int:
    """Return the position of the class that a label names, or raise InputError."""
    if (found := find_class(label, classes)) is None:
        raise InputError(f"There is no class {quote(label)}, only {listing(classes)}.")
    return classes.index(found)


def read_outcomes(
    target: Column, classes: tuple[str, ...], kept: Bools, names: Mapping[str, str]
) -> Ints:
    """Return each row's position in `classes`, or NO_OUTCOME if it has none or is not kept."""
    outcomes = np.full(len(target.values), NO_OUTCOME, dtype=np.int64)
    unknown_labels = []
    for value in np.unique(target.values[kept & ~np.isnan(target.values)]):
        name = name_class(target.label(value), names)
        if found := find_class(name, classes):
            outcomes[kept & (target.values == value)] = classes.index(found)
        elif name != NOT_KNOWN:
            unknown_labels.append(target.label(value))
    if unknown_labels:
        raise InputError(
            f"The file to test on has {listing(unknown_labels)} in {quote(target.name)}, but the "
            f"classes of the training file are {listing(classes)}."
        )
    return outcomes
