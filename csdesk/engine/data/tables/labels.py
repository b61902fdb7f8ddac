"""Text labels: which spellings are one label, and which mean that nothing is known."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from csdesk.engine.base.arrays import Bools, Floats, Ints
from csdesk.engine.data.tables.cells import Cells, matches
from csdesk.engine.data.tables.guarding import unguard

EXACT, LOOSE = "exact", "loose"
# The words for false (0) and true (1), as databases, programs and spreadsheets write them.
TRUTHS = {
    word: value
    for value, words in enumerate(
        (
            "false 0 0.0 no n f falsch faux falso onwaar falskt fałsz ложь",
            "true 1 1.0 yes y t wahr vrai verdadero vero verdadeiro waar sant prawda истина",
        )
    )
    for word in words.split()
}
_REGIONS = {"EMEA", "APAC", "APJ", "LATAM", "ANZ", "MENA"}
# The punctuation that loose matching drops. It stays beside a digit, and a dash goes only inside a
# word, since 1.5 and A- would mean something else without theirs.
_PUNCTUATION = re.compile(r"(?<!\d)[.,;:!'’\"](?!\d)|(?<=\d)[.,;:!]$|(?<=[^\W\d])[-_ ](?=[^\W\d])")
_IDENTIFIER_NAME = re.compile(
    r"(?i:(^|[\W_])(id|no|nr|nbr|key|index|number|nummer|numéro|número)\W*$|^id[\W_]|^unnamed)|[a-z](Id|ID)$"
)
_PERSON = (
    "(cust(omer)?|client|patient|member|user|account|acct|person|employee|student|donor|buyer|"
    "borrower|household|subscriber|guest|card(holder)?|kunden?|cliente|e ?mail)"
)
_PEOPLE = re.compile(
    rf"^{_PERSON}$|\b{_PERSON} ?(id|no|nr|nbr|num|number|nummer|code|ref|key|name)$"
)
_COUNTERS = re.compile(r"\b(week|day|month|year|quarter|hour|period|line|seq|floor|visit|step)\b")

# Spreadsheet errors are translated, but keep their shape.
_SPREADSHEET_ERROR = (
    r"#[^0-9]{1,16}[!?]|#.{1,5}/0[!?]|#\S/\S|#nv|#yok|#hiányzik|#brak|#n\.a\.|err:[0-9]{3}|#{4,}"
)
_MISSING = {"", "?", "na", "n/a", "n.a.", "nan", "null", "<na>", "\\n", "(null)", "(blank)"}
# Among labels these can be real answers; among numbers and dates they cannot.
_MISSING_AMONG_NUMBERS = _MISSING | {
    *("none", "missing", "unknown", "nat", "nil"),
    *("n/d", "n.d.", "k.a.", "k. a.", "n.v.t.", "s/o", "s/d"),
    *(".", "..", "...", "-", "--", "---", "\u2013", "\u2014", "0000-00-00", "0000-00-00 00:00:00"),
}


class Spellings(NamedTuple):
    """A column's distinct texts, and which of them each cell holds."""

    positions: Ints  # of each cell among the distinct ones
    distinct: list[str]


def find_spellings(cells: Cells) -> Spellings:
    positions, distinct = pd.factorize(cells)
    return Spellings(positions, distinct.tolist())


def label_key(text: str) -> str:
    """Return a key for a label that ignores its case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def loose_key(text: str) -> str:
    """Return a key like `label_key` that also ignores punctuation."""
    key = label_key(text)
    return key if is_missing_label(key) else _PUNCTUATION.sub("", key).strip() or key


def key_for(notation: str) -> Callable[[str], str]:
    """Return the function that gives a label's key under `EXACT`, `LOOSE` or the default."""
    keys: dict[str, Callable[[str], str]] = {EXACT: str.strip, LOOSE: loose_key}
    return keys.get(notation, label_key)


def find_label(label: str, known: Sequence[str]) -> str | None:
    """Return the known name that `label` spells, or None if there is not exactly one.

    An exact match wins. Otherwise, case and spacing may differ.
    """
    if label in known:
        return label
    alike = [name for name in known if label_key(name) == label_key(label)]
    return alike[0] if len(alike) == 1 else None


def unique_name(wanted: str, taken: Collection[str]) -> str:
    """Return the wanted name, with a suffix such as _2 if it is taken."""
    name, copy = wanted, 1
    while name in taken:
        copy += 1
        name = f"{wanted}_{copy}"
    return name


def words_of(name: str) -> str:
    """Spell a column's name as words in lower case: "PatientId" becomes "patient id"."""
    return " ".join(re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def is_named_as_identifier(name: str) -> bool:
    """Return whether a column's name suggests an identifier, as "order_id" and "Ref No" do."""
    return bool(_IDENTIFIER_NAME.search(name))


def names_people(name: str) -> bool:
    """Return whether a column's name suggests that it identifies people, as "customer_id" does."""
    return bool(_PEOPLE.search(words_of(name)))


def is_named_as_key(name: str) -> bool:
    """Return whether a column's name suggests that it says whose a row is.

    The name of a counter, such as "week number", does not.
    """
    is_key = is_named_as_identifier(name) and not _COUNTERS.search(words_of(name))
    return is_key or names_people(name)


def is_gap(cell: str) -> bool:
    """Return whether a cell among numbers or dates is blank or says "no value", as n/a does."""
    key = cell.strip().lower()
    return key in _MISSING_AMONG_NUMBERS or is_missing_label(key)


def find_gaps(cells: Cells) -> Bools:
    """Mark the cells that are blank or say "no value", as `is_gap` does for one cell."""
    keys = cells.str.strip().str.lower()
    is_error = matches(keys, f"^({_SPREADSHEET_ERROR})$")
    return (keys.isin(_MISSING_AMONG_NUMBERS) | is_error).to_numpy()


def find_levels(spellings: Spellings, notation: str, kept: Sequence[str]) -> tuple[str, ...]:
    """Return the distinct labels, sorted, each under its most frequent spelling.

    `notation` says how alike two spellings must be to be one label. Markers of a missing value are
    left out, except for those in `kept`.
    """
    key_of = key_for(notation)
    counts: Counter[str] = Counter()
    frequencies = np.bincount(spellings.positions).tolist()
    for text, times in zip(spellings.distinct, frequencies, strict=True):
        counts[text.strip()] += times
    labels: dict[str, str] = {}
    for spelling, _ in counts.most_common():
        labels.setdefault(key_of(spelling), spelling)
    kept_keys = set(map(key_of, kept)) - {""}
    levels = [
        label
        for key, label in labels.items()
        if key in kept_keys or not is_missing_label(key.lower())
    ]
    gaps = set(labels.values()) - set(levels)
    if "NA" in gaps and _are_region_codes(levels, has_other_marker=bool(gaps - {"NA", ""})):
        levels.append("NA")  # Namibia, or North America
    return tuple(sorted(levels))


def match_levels(
    spellings: Spellings, levels: Sequence[str], notation: str
) -> tuple[Floats, Bools]:
    """Return each cell's position in `levels` (NaN if none), and a mask of unknown labels."""
    key_of = key_for(notation)
    position_of = {level: position for position, level in enumerate(levels)}
    positions, texts = spellings
    codes = np.array([position_of.get(text, np.nan) for text in texts], dtype=np.float64)
    unknown = np.zeros(len(texts), np.bool_)
    if len(others := np.flatnonzero(np.isnan(codes))):
        known = {key_of(unguard(level)): position for level, position in position_of.items()}
        known = (
            _by_truth(levels)
            | known
            | {key_of(level): position for level, position in position_of.items()}
        )
        by_number = _by_number(levels)
        for position in others:
            key = key_of(texts[position])
            codes[position] = known.get(key, by_number.get(_as_number(key), np.nan))
            unknown[position] = np.isnan(codes[position]) and not is_missing_label(key.lower())
    return codes.take(positions), unknown.take(positions)


def match_texts(texts: Sequence[str], levels: Sequence[str], notation: str) -> Floats:
    """Return each text's position in `levels`, or NaN if it is none of them."""
    return match_levels(Spellings(np.arange(len(texts)), list(texts)), levels, notation)[0]


def is_missing_label(key: str) -> bool:
    """Return whether a text in lower case marks a missing value, even among labels."""
    return key in _MISSING or (key[:1] in "#e" and bool(re.fullmatch(_SPREADSHEET_ERROR, key)))


def _as_number(key: str) -> str:
    """Return a key for a numeric code, or "" for any other text.

    The key survives a spreadsheet, which drops a code's zeros and may change its decimal mark.
    """
    found = re.fullmatch(r"(-?)0*([0-9]+)(?:[.,]([0-9]*?)0*)?", key) if len(key) < 40 else None
    return f"{found[1]}{found[2]}.{found[3] or ''}" if found else ""


def _by_number(levels: Sequence[str]) -> dict[str, int]:
    """Return the position of each numeric level by its `_as_number` key, unless two share that."""
    numbers = [_as_number(level) if level[:1] in "-0123456789" else "" for level in levels]
    times = Counter(numbers)
    return {
        number: position for position, number in enumerate(numbers) if number and times[number] == 1
    }


def _by_truth(levels: Sequence[str]) -> dict[str, int]:
    """Return a level's position for each word for true or false, if the levels leave no doubt."""
    truths = [TRUTHS.get(level.casefold()) for level in levels]
    if len(levels) > 1 and not truths.count(0) == truths.count(1) == 1:
        return {}
    return {word: truths.index(value) for word, value in TRUTHS.items() if value in truths}


def _are_region_codes(levels: list[str], has_other_marker: bool) -> bool:
    """Return whether the levels look like codes of countries or regions, so that NA is one too."""
    longest = 6 if has_other_marker else 2
    are_codes = len(levels) > 1 and all(
        re.fullmatch(f"[A-Z]{{2,{longest}}}", level) for level in levels
    )
    return are_codes or any(level.upper() in _REGIONS for level in levels)
