"""What an export needs to know in order to read a column as csdesk does."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from csdesk.engine.data.encoding import Feature
from csdesk.engine.data.tables.cells import as_cells
from csdesk.engine.data.tables.dates import ZONED
from csdesk.engine.data.tables.labels import (
    EXACT,
    TRUTHS,
    find_spellings,
    match_levels,
    match_texts,
)
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.quantities import CLOCK, DEBIT, PLAIN, TRUTH
from csdesk.engine.data.tables.table import ColumnSpec
from csdesk.engine.model.model import Model

# The usual markers of a missing value.
# An export flags a rarer marker, and takes it for missing all the same.
_GAPS = "", "?", "na", "n/a", "nan", "null", "<na>", "#n/a"
_GAPS_AMONG_NUMBERS = *_GAPS, ".", "-", "none", "nat"
_CASINGS = str.lower, str.upper, str.title, str.capitalize


@dataclass(frozen=True)
class Input:
    """A column that an export reads.

    `name` is that of the step with its value: the number, the days since 1970, or the label's
    position among the levels.
    """

    name: str
    feature: Feature
    flag: str  # for a value that cannot be read; empty if that is no surprise
    tells_others: bool = False  # then a formula or a pool of rare labels needs `other`

    @property
    def other(self) -> str:
        """The name of the value that is 1 for a label which is none of the levels, and else 0."""
        return f"{self.name}_other"

    @property
    def spec(self) -> ColumnSpec:
        return self.feature.spec

    @property
    def is_label(self) -> bool:
        return self.spec.type is ColumnType.CATEGORY

    @cached_property
    def codes(self) -> dict[str, int]:
        """The level's position for each spelling that is likely to arrive, as `score` reads it."""
        levels = self.feature.levels
        if not levels:
            return {}
        texts = [
            *levels,
            *self.feature.spellings,
            *(spelling.strip() for spelling in self.feature.spellings),
        ]
        texts += [" ".join(text.split()) for text in texts] + list(TRUTHS)
        for level in levels:  # as a column of numbers would hold a code
            if digits := re.fullmatch(r"(-?)0*([0-9]+)([.,]0*)?", level):
                texts += (f"{digits[1]}{digits[2]}{end}" for end in ("", ".0", ".00"))
        texts += [cased(text) for text in texts for cased in _CASINGS]
        spellings = find_spellings(as_cells(texts))
        found, _ = match_levels(spellings, levels, self.spec.notation)
        return {text: int(code) for text, code in zip(texts, found, strict=True) if code >= 0}

    @cached_property
    def lowered_codes(self) -> dict[str, int]:
        """The `codes` for an engine that trims a label and lowers its case.

        Some engines lower only A to Z. Some go letter by letter, and so differ from Python in a
        dotted capital I and a final sigma.
        """
        if self.spec.notation == EXACT:
            return {text.strip(" "): code for text, code in self.codes.items()}
        return {
            key: code
            for text, code in self.codes.items()
            for key in (
                "".join(letter.lower()[0] for letter in text.strip(" ")),
                text.strip(" ").lower(),
                text.encode().strip(b" ").lower().decode(),
            )
        }

    @property
    def gaps(self) -> list[str]:
        """Texts that mean "no value", and so need no flag."""
        usual = _GAPS if self.is_label else _GAPS_AMONG_NUMBERS
        is_exact = self.spec.notation == EXACT
        from_training = (marker if is_exact else marker.lower() for marker in self.spec.missing)
        return list(
            dict.fromkeys([*usual, *from_training, *(map(str.upper, usual) if is_exact else ())])
        )

    @property
    def typed_gaps(self) -> list[str]:
        """The `gaps` in their usual cases, for an engine that cannot change a text's case."""
        texts = [*self.gaps, *map(str.upper, self.gaps), "NaN", " ", *self.spec.missing]
        return [text for text in dict.fromkeys(texts) if text not in self.codes]

    @property
    def signs(self) -> list[str]:
        """The currencies and units to take off a number, the longest first."""
        units = (unit.lower() for unit in self.spec.units if unit not in ("", "%", CLOCK, TRUTH))
        signs = (unit for unit in units if unit != DEBIT.lower())  # no export reads a debit mark
        return sorted(signs, key=len, reverse=True) if self.spec.type is ColumnType.NUMBER else []

    @property
    def thousands(self) -> str:
        """The mark that may part a number's thousands, if any."""
        return self.spec.separator or ("." if self.spec.notation == "," and self.spec.units else "")

    @property
    def has_trailing_minus(self) -> bool:
        return any(form.rstrip().endswith("9-") for form in self.spec.forms)

    @property
    def is_within_a_day(self) -> bool:
        """Whether no training value was above 24, so that a time is a time of day."""
        return self.feature.span is not None and self.feature.span[1] <= 24

    @property
    def is_binary(self) -> bool:
        """Whether the training values ran from 0 to 1, so that yes and no can stand for them."""
        return self.feature.span == (0, 1)

    @property
    def zone_flag(self) -> str:
        """The flag for a date that has gained or lost a time zone since training, or else ""."""
        change = {PLAIN: "gained", (ZONED,): "lost"}.get(self.spec.units)
        return f"time zone {change} in {self.spec.name}" if change else ""


def list_inputs(model: Model) -> list[Input]:
    """Describe each input, with all the labels that the forests and the formulas know in it."""
    inputs = []
    for at, spec in enumerate(model.columns):
        sources = [source for source in model.formula_sources if source.name == spec.name]
        features = [feature for feature in model.predictor.features if feature.spec == spec]
        first, *others = [*features, *sources] or [Feature(spec)]
        merged = Feature(spec, first.levels, first.spellings, first.span)
        for other in others:
            is_new = np.isnan(match_texts(other.levels, merged.levels, spec.notation))
            levels = *merged.levels, *compress(other.levels, is_new)
            merged = replace(merged, levels=levels, spellings=(*merged.spellings, *other.spellings))
        flag = "" if first.pools_rare else max(feature.flag for feature in (first, *others))
        is_compared = bool(sources) and spec.type is ColumnType.CATEGORY
        inputs.append(Input(f"input__{at}", merged, flag, is_compared or first.pools_rare))
    return inputs
