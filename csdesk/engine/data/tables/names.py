"""The analyst's names for columns and for their codes. People see these, and programs do not."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from csdesk.engine.base.wording import QUOTED, capitalised, plural_of, quote
from csdesk.engine.data.tables.labels import find_label, label_key

VALUE = "{value}"  # in the wording of a reason
_CASE_OR_QUOTE = re.compile(
    rf"{QUOTED.pattern}|(?P<article>\b[Aa] )?(?<![\w\[/\\.-])(?P<word>[Cc]ases?)(?![\w\]/\\-]|\.\w)"
)


@dataclass(frozen=True)
class Names:
    """What the analyst calls the columns, their codes and a case, and how reasons are worded."""

    columns: Mapping[str, str] = field(default_factory=dict)  # by the name in the file
    # By column, and then by its label or by its number as `spell_number` writes it.
    codes: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    # By column, how a reason puts it, as in “A customer for {value} months”.
    reasons: Mapping[str, str] = field(default_factory=dict)
    case: str = ""  # what one case is called, such as “customer”

    def __or__(self, newer: "Names") -> "Names":
        """Combine two sets of names. The newer win, and an empty one takes a name away."""
        codes = {**self.codes}
        for column, names in newer.codes.items():
            codes[column] = {**codes.get(column, {}), **names}
        columns = {**self.columns, **newer.columns}
        return Names(columns, codes, {**self.reasons, **newer.reasons}, newer.case or self.case)

    def reason(self, column: str) -> str:
        """Return the analyst's wording for a reason, or nothing if there is none."""
        return self.reasons.get(find_label(column, list(self.reasons)) or "", "")

    def column(self, name: str) -> str:
        """Return the analyst's name for a column, or the file's if there is none."""
        return self.columns.get(find_label(name, list(self.columns)) or "") or name

    def feature(self, name: str, column: str) -> str:
        """Name a feature, which may be a part of a column, as in “date (hour)”."""
        return self.column(column) + name.removeprefix(column)

    def codes_of(self, column: str) -> dict[str, str]:
        """Return the names of a column's codes, by code. Codes without a name are left out."""
        named = self.codes.get(find_label(column, list(self.codes)) or "", {})
        return {code: name for code, name in named.items() if name}

    def code(self, column: str, label: str) -> str:
        """Return the analyst's name for a column's label, or else the label itself."""
        named = self.codes_of(column)
        return named.get(find_label(label, list(named)) or "", label)

    def in_text(self, text: str, kept: Collection[str] = ()) -> str:
        """Put the names into one of csdesk's sentences, which has each column in quotes.

        The `kept` words, such as classes and actions, stay even if a column is called so too.
        """
        by_quoted = {
            quote(name): quote(title)
            for name, title in self.columns.items()
            if title and name not in kept
        }
        return QUOTED.sub(lambda found: by_quoted.get(found[0], found[0]), self.for_cases(text))

    def for_cases(self, text: str) -> str:
        """Call the cases by their name in one of csdesk's sentences. Quoted text stays."""
        singular = self.case.partition("/")[0].strip()

        def rename(found: re.Match[str]) -> str:
            if not found["word"]:
                return found[0]
            noun = plural_of(self.case) if found["word"].endswith("s") else singular
            article = found["article"] or ""
            if article and re.match("[aeio]", singular, re.IGNORECASE):
                article = f"{article[0]}n "
            return article + (capitalised(noun) if found["word"].istitle() else noun)

        return _CASE_OR_QUOTE.sub(rename, text) if singular else text

    def renamed(self, old: str, new: str) -> "Names":
        """Return the names after the column `old` has been renamed to `new`."""

        def follow(name: str) -> str:
            return new if name == old else name

        return Names(
            {follow(name): title for name, title in self.columns.items()},
            {follow(name): names for name, names in self.codes.items()},
            {follow(name): wording for name, wording in self.reasons.items()},
            self.case,
        )

    def distinct_among(self, columns: Collection[str]) -> "Names":
        """Add the file's name to each title that two of these columns would share."""
        titles = {name: self.column(name) for name in columns}
        uses = Counter(map(label_key, titles.values()))
        shared = {
            name: f"{title} ({name})"
            for name, title in titles.items()
            if title != name and uses[label_key(title)] > 1
        }
        return self | Names(shared)


NO_NAMES = Names()
