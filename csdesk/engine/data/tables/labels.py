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
# As databases, programs and spreadsheets in several languages write them.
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
# Not beside a digit, and a dash only inside a word, since 1.5 and A- mean something else without.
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
    positions: Ints  # of each cell among the distinct ones
    distinct: list[str]


def find_spellings(cells: Cells) -> Spellings:
    positions, distinct = pd.factorize(cells)
    return Spellings(positions, distinct.tolist())


def label_key(text: str) -> str:
    """Equal for spellings that differ only in case, spacing or how letters are stored."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def loose_key(text: str) -> str:
    """Equal also for spellings that differ only by punctuation."""
    key = label_key(text)
    return key if is_missing_label(key) else _PUNCTUATION.sub("", key).strip() or key


def key_for(notation: str) -> Callable[[str], str]:
    keys: dict[str, Callable[[str], str]] = {EXACT: str.strip, LOOSE: loose_key}
    return keys.get(notation, label_key)


def find_label(label: str, known: Sequence[str]) -> str | None:
    """The known name that `label` spells, if there is exactly one."""
    if label in known:
        return label
    matches = [name for name in known if label_key(name) == label_key(label)]
    return matches[0] if len(matches) == 1 else None


def unique_name(wanted: str, taken: Collection[str]) -> str:
    name, copy = wanted, 1
    while name in taken:
        copy += 1
        name = f"{wanted}_{copy}"
    return name


def words_of(name: str) -> str:
    """Spell a column's name as words in lower case: "PatientId" becomes "patient id"."""
    return " ".join(re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def is_named_as_identifier(name: str) -> bool:
    return bool(_IDENTIFIER_NAME.search(name))


def names_people(name: str) -> bool:
    return bool(_PEOPLE.search(words_of(name)))


def is_named_as_key(name: str) -> bool:
    """Whether a column is named as one that says whose a row is. A week number is not."""
    is_key = is_named_as_identifier(name) and not _COUNTERS.search(words_of(name))
    return is_key or names_people(name)


def is_gap(cell: str) -> bool:
    """Whether a cell among numbers or dates says "no value" on purpose."""
    key = cell.strip().lower()
    return key in _MISSING_AMONG_NUMBERS or is_missing_label(key)


def marks_a_gap(cells: Cells) -> Bools:
    keys = cells.str.strip().str.lower()
    is_error = matches(keys, f"^({_SPREADSHEET_ERROR})$")
    return (keys.isin(_MISSING_AMONG_NUMBERS) | is_error).to_numpy()


def find_levels(spellings: Spellings, notation: str, kept: Sequence[str]) -> tuple[str, ...]:
    """The distinct labels, sorted, each under its most frequent spelling."""
    key_of = key_for(notation)
    counts: Counter[str] = Counter()
    frequencies = np.bincount(spellings.positions).tolist()
    for text, times in zip(spellings.distinct, frequencies, strict=True):
        counts[text.strip()] += times
    labels: dict[str, str] = {}
    for spelling, _ in counts.most_common():
        labels.setdefault(key_of(spelling), spelling)
    real = set(map(key_of, kept)) - {""}
    levels = [
        label for key, label in labels.items() if key in real or not is_missing_label(key.lower())
    ]
    gaps = set(labels.values()) - set(levels)
    if "NA" in gaps and _are_region_codes(levels, has_other_marker=bool(gaps - {"NA", ""})):
        levels.append("NA")  # Namibia, or North America
    return tuple(sorted(levels))


def match_levels(
    spellings: Spellings, levels: Sequence[str], notation: str
) -> tuple[Floats, Bools]:
    """Each cell's position in `levels` (NaN if none), and which cells hold some other label."""
    key_of = key_for(notation)
    spelled = {level: at for at, level in enumerate(levels)}
    positions, texts = spellings
    codes = np.array([spelled.get(text, np.nan) for text in texts], dtype=np.float64)
    unknown = np.zeros(len(texts), np.bool_)
    if len(others := np.flatnonzero(np.isnan(codes))):
        known = {key_of(unguard(level)): at for level, at in spelled.items()}
        known = _by_truth(levels) | known | {key_of(level): at for level, at in spelled.items()}
        by_number = _by_number(levels)
        for at in others:
            key = key_of(texts[at])
            codes[at] = known.get(key, by_number.get(_as_number(key), np.nan))
            unknown[at] = np.isnan(codes[at]) and not is_missing_label(key.lower())
    return codes.take(positions), unknown.take(positions)


def match_texts(texts: Sequence[str], levels: Sequence[str], notation: str) -> Floats:
    """Return each text's position in `levels`, or NaN if it is none of them."""
    return match_levels(Spellings(np.arange(len(texts)), list(texts)), levels, notation)[0]


def is_missing_label(key: str) -> bool:
    return key in _MISSING or (key[:1] in "#e" and bool(re.fullmatch(_SPREADSHEET_ERROR, key)))


def _as_number(key: str) -> str:
    """A code as it survives a spreadsheet, which drops its zeros and may change its mark."""
    found = re.fullmatch(r"(-?)0*([0-9]+)(?:[.,]([0-9]*?)0*)?", key) if len(key) < 40 else None
    return f"{found[1]}{found[2]}.{found[3] or ''}" if found else ""


def _by_number(levels: Sequence[str]) -> dict[str, int]:
    numbers = [_as_number(level) if level[:1] in "-0123456789" else "" for level in levels]
    times = Counter(numbers)
    return {number: at for at, number in enumerate(numbers) if number and times[number] == 1}


def _by_truth(levels: Sequence[str]) -> dict[str, int]:
    """Each word for true or false with its level, if the levels leave no doubt of that."""
    truths = [TRUTHS.get(level.casefold()) for level in levels]
    if len(levels) > 1 and not truths.count(0) == truths.count(1) == 1:
        return {}
    return {word: truths.index(value) for word, value in TRUTHS.items() if value in truths}


def _are_region_codes(levels: list[str], has_other_marker: bool) -> bool:
    longest = 6 if has_other_marker else 2
    are_codes = len(levels) > 1 and all(
        re.fullmatch(f"[A-Z]{{2,{longest}}}", each) for each in levels
    )
    return are_codes or any(each.upper() in _REGIONS for each in levels)
