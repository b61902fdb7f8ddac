"""Findings about the classes of the training rows."""

from collections.abc import Iterator

import numpy as np

from csdesk.engine.base.arrays import Ints
from csdesk.engine.base.findings import Finding, Severity
from csdesk.engine.base.wording import count, listing, quote
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Column

EVEN_CLASSES = "even_classes"

_FEWEST_OF_A_CLASS = 10
_EVEN_FROM = 100  # rows of a class, below which a tie can well be luck
_MANY_VALUES = 20


def check_classes(target: Column, outcomes: Ints, classes: tuple[str, ...]) -> Iterator[Finding]:
    """Yield at most one finding: a continuous target, very rare classes or equal classes."""
    sizes = np.bincount(outcomes, minlength=len(classes))
    rare = [
        name for name, size in zip(classes, sizes, strict=True) if 0 < size < _FEWEST_OF_A_CLASS
    ]
    has_fractions = target.type is ColumnType.NUMBER and (target.distinct_values() % 1).any()
    most_classes = _MANY_VALUES // 2 if has_fractions else _MANY_VALUES
    if target.type is not ColumnType.CATEGORY and len(classes) > most_classes:
        message = (
            f"The target {quote(target.name)} has {len(classes)} values and looks continuous. Each "
            "will be a class of its own, in no order. An outcome by a rule would do better (--add)."
        )
        yield Finding("continuous_target", Severity.WARNING, message, (target.name,))
    elif rare:
        message = (
            f"Very rare, with under {count(_FEWEST_OF_A_CLASS, 'training row')}: {listing(rare)}. "
            "Those chances will be unreliable."
        )
        yield Finding("rare_classes", Severity.WARNING, message, (target.name,))
    elif sizes.min() >= _EVEN_FROM and np.ptp(sizes) <= 1 + sizes.min() / 1000:
        message = (
            "The classes are equally common, as in a sample that was drawn to be so. If they are "
            "not in reality, state the real shares in the Costs step (--base-rate), or the "
            "chances and the saving will be far off."
        )
        yield Finding(EVEN_CLASSES, Severity.NOTE, message, (target.name,))
