"""Text labels: which spellings are one label, and which mean that nothing is known."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from csdesk.engine.arrays import Bools, Floats

_SPREADSHEET_ERRORS = {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#nv"}
_MISSING = {"", "?", "na", "n/a", "n.a.", "nan", "null", "<na>", "\\n", *_SPREADSHEET_ERRORS}
# Among labels these can be real answers; among numbers and dates they cannot.
_MISSING_AMONG_NUMBERS = _MISSING | {"none", "missing", "unknown", "nat", ".", "-", "--", "\u2014"}


def label_key(text: str) -> str:
    """Equal for spellings that differ only in case, spacing or how accents are stored."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def find_label(label: str, known: Sequence[str]) -> str | None:
    """The known name that `label` spells, if there is exactly one."""
    if label in known:
        return label
    matches = [name for name in known if label_key(name) == label_key(label)]
    return matches[0] if len(matches) == 1 else None


def marks_a_gap(cells: "pd.Series[str]") -> Bools:
    """The cells of a number or date column that say "no value" on purpose."""
    return cells.str.strip().str.lower().isin(_MISSING_AMONG_NUMBERS).to_numpy()


def find_levels(cells: "pd.Series[str]") -> tuple[str, ...]:
    """The distinct labels, sorted, each under its most frequent spelling."""
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    counts = cells.str.strip().value_counts(sort=False)
    for spelling, times in zip(counts.index.tolist(), counts.tolist(), strict=True):
        spellings[label_key(spelling)][spelling] = times
    labels = {key: found.most_common(1)[0][0] for key, found in spellings.items()}
    levels = [label for key, label in labels.items() if key not in _MISSING]
    if labels.get("na") == "NA" and _are_region_codes(levels):
        levels.append("NA")  # Namibia, or North America
    return tuple(sorted(levels))


def match_levels(cells: "pd.Series[str]", levels: Sequence[str]) -> tuple[Floats, Bools]:
    """Each cell's position in `levels` (NaN if none), and which cells hold some other label."""
    known = {label_key(level): float(position) for position, level in enumerate(levels)}
    positions, distinct = pd.factorize(cells)
    keys = [label_key(text) for text in distinct.tolist()]
    codes = np.array([known.get(key, np.nan) for key in keys], dtype=np.float64)
    unknown = np.array([key not in known and key not in _MISSING for key in keys], dtype=np.bool_)
    return codes[positions], unknown[positions]


def _are_region_codes(levels: list[str]) -> bool:
    return len(levels) > 1 and all(re.fullmatch("[A-Z]{2}", level) for level in levels)
