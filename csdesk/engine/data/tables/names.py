"""The analyst's names for columns and for their codes. People see these, and programs do not."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from csdesk.engine.base.wording import QUOTED, quote
from csdesk.engine.data.tables.labels import find_label, label_key


@dataclass(frozen=True)
class Names:
    columns: Mapping[str, str] = field(default_factory=dict)  # by the name in the file
    # By column, and then by its label or by its number as `spell_number` writes it.
    codes: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    def __or__(self, newer: "Names") -> "Names":
        """Combine two sets of names. The newer win, and an empty one takes a name away."""
        codes = {**self.codes}
        for column, names in newer.codes.items():
            codes[column] = {**codes.get(column, {}), **names}
        return Names({**self.columns, **newer.columns}, codes)

    def column(self, name: str) -> str:
        return self.columns.get(find_label(name, list(self.columns)) or "") or name

    def feature(self, name: str, column: str) -> str:
        """Name a feature, which may be a part of a column, as in “date (hour)”."""
        return self.column(column) + name.removeprefix(column)

    def codes_of(self, column: str) -> dict[str, str]:
        named = self.codes.get(find_label(column, list(self.codes)) or "", {})
        return {code: name for code, name in named.items() if name}

    def code(self, column: str, label: str) -> str:
        named = self.codes_of(column)
        return named.get(find_label(label, list(named)) or "", label)

    def in_text(self, text: str, kept: Collection[str] = ()) -> str:
        """Put the names into a sentence, which has each column in quotes.

        The `kept` words, such as classes and actions, stay even if a column is called so too.
        """
        by_quoted = {
            quote(name): quote(title)
            for name, title in self.columns.items()
            if title and name not in kept
        }
        return QUOTED.sub(lambda found: by_quoted.get(found[0], found[0]), text)

    def renamed(self, old: str, new: str) -> "Names":
        def follow(name: str) -> str:
            return new if name == old else name

        return Names(
            {follow(name): title for name, title in self.columns.items()},
            {follow(name): names for name, names in self.codes.items()},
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
