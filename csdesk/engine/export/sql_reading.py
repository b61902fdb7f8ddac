"""Reading a column in SQL, whatever type the database gave it.

Each is read through its text, in the forms that training had, with functions that engines share.
"""

import re
from collections.abc import Sequence
from functools import partial

from csdesk.engine.data.tables.dates import ZONED
from csdesk.engine.data.tables.labels import EXACT
from csdesk.engine.data.tables.options import ColumnType, DateOrder
from csdesk.engine.data.tables.quantities import CLOCK
from csdesk.engine.export.inputs import Input
from csdesk.engine.export.sql_dialects import Dialect, Value

_END = 4000  # a length that takes the rest of a text
# The ways in which a time zone ends a text: a LIKE pattern, and the length of the zone.
_ZONES = (
    ("%z", 1),
    ("% utc", 4),
    ("%+__:__", 6),
    ("%-__:__", 6),
    ("%+____", 5),
    ("%-____", 5),
    ("%+__", 3),
    ("%-__", 3),
)


class ColumnReader:
    """Works out the SQL that reads one input.

    `values` are the steps that lead to the input, and `flags` has the condition for each flag.
    """

    def __init__(self, source: Input, dialect: Dialect) -> None:
        self._source = source
        self._dialect = dialect
        self._call = dialect.call
        self._column = f"csdesk_case.{dialect.name(source.spec.name)}"
        self.values: list[Value] = []
        self.flags: dict[str, str] = {}
        read = {ColumnType.NUMBER: self._number, ColumnType.DATE: self._date}
        text, value = read.get(source.spec.type, self._label)()
        self._add(source.name, value)
        gaps = ", ".join(map(dialect.text, source.gaps))
        is_unread = f"{source.name} IS NULL AND {text} NOT IN ({gaps})"
        if source.flag:
            self.flags[source.flag] = is_unread
        if source.tells_others:
            self._add(source.other, f"CASE WHEN {is_unread} THEN 1 ELSE 0 END")

    def _add(self, name: str, sql: str, is_text: bool = False) -> str:
        """Add a value, noting which earlier ones it reads, and return its name."""
        needs = {value.name for value in self.values} & set(re.findall(r"\w+", sql))
        self.values.append(Value(name, sql, frozenset(needs), is_text))
        return name

    def _let(self, hint: str, sql: str) -> str:
        return self._add(f"{self._source.name}_{hint}", sql)

    def _let_text(self, hint: str, sql: str) -> str:
        return self._add(f"{self._source.name}_{hint}", sql, is_text=True)

    def _lowered(self, template: str) -> str:
        """Return the column as trimmed text in lower case, by the template or else `as_text`."""
        return f"lower(trim({(template or self._dialect.as_text).format(self._column)}))"

    def _parse(self, text: str) -> str:
        return self._dialect.parse.format(text)

    def _part(self, text: str, start: object, length: object = _END) -> str:
        """Return the SQL for a substring. `start` counts from 1."""
        return self._call("substr", text, start, length)

    def _label(self) -> tuple[str, str]:
        """Return the name of the column's text, and the SQL for the label's code."""
        source = self._source
        dialect = self._dialect
        exact = f"trim({dialect.as_text.format(self._column)})"
        text = self._let_text("text", exact if source.spec.notation == EXACT else self._lowered(""))
        codes = source.lowered_codes.items()
        whens = " ".join(f"WHEN {dialect.text(key)} THEN {code}" for key, code in codes)
        if not codes:  # always NULL, but of a number type
            return text, f"CASE WHEN {text} IS NULL AND {text} = '' THEN 0 END"
        return text, f"CASE {text} {whens} END"

    def _number(self) -> tuple[str, str]:
        """Return the name of the column's text, and the SQL for its number."""
        source = self._source
        typed = self._dialect.as_number.format(self._column)
        if CLOCK in source.spec.units and not self._dialect.casts_times:
            typed = f"CAST(NULL AS {self._dialect.double})"
        text = self._let_text("text", f"CASE WHEN {typed} IS NULL THEN {self._lowered('')} END")
        readings = [self._let("typed", typed), self._parse(self._digits(text))]
        if CLOCK in source.spec.units:
            readings.append(f"{self._seconds(text)} / 3600e0")
        if source.is_binary:
            truths = (
                "WHEN 'true' THEN 1e0 WHEN 'yes' THEN 1e0 WHEN 'false' THEN 0e0 WHEN 'no' THEN 0e0"
            )
            readings.append(f"CASE {text} {truths} END")
        return text, f"coalesce({', '.join(readings)})"

    def _digits(self, text: str) -> str:
        """Strip a text of the units and marks that training had, and return the result's name."""
        source = self._source
        literal = self._dialect.text
        bare = text
        if source.signs or source.thousands or "%" in source.spec.units:
            for sign in source.signs:
                bare = f"replace({bare}, {literal(sign)}, '')"
            for old, new in (("\N{NO-BREAK SPACE}", " "), (" %", "%"), ("%", "e-2")):
                bare = f"replace({bare}, {literal(old)}, {literal(new)})"
            bare = f"trim({bare})"
            bare = self._let_text("bare", bare)
            negated = self._call(
                "concat", "'-'", f"trim(replace(replace({bare}, '(', ''), ')', ''))"
            )
            bare = self._let_text(
                "signed",
                f"CASE WHEN {bare} LIKE '(%)' THEN {negated} "
                f"WHEN {bare} = '-' AND {text} <> '-' THEN '0' ELSE {bare} END",
            )
        if source.has_trailing_minus:
            negated = self._call("concat", "'-'", f"replace({bare}, '-', '')")
            is_trailing = f"{bare} LIKE '_%-' AND {bare} NOT LIKE '%-%-'"
            bare = self._let_text(
                "turned", f"CASE WHEN {is_trailing} THEN {negated} ELSE {bare} END"
            )
        point = source.spec.notation
        digits = bare
        if mark := source.thousands:

            def like(value: str, *patterns: str) -> str:
                return (
                    f"({' OR '.join(f'{value} LIKE {literal(pattern)}' for pattern in patterns)})"
                )

            unsigned = f"replace({bare}, '-', '')"
            is_grouped = (
                f"{like(unsigned, *(f'{digits}{mark}%' for digits in ('_', '__', '___')))} "
                f"AND {like(bare, f'%{mark}___', f'%{mark}___{point}%')} "
                f"AND NOT {like(unsigned, '0%', f'%{point}%{mark}%')}"
            )
            digits = (
                f"CASE WHEN {is_grouped} THEN replace({bare}, {literal(mark)}, '') ELSE {bare} END"
            )
        digits = f"replace({digits}, ',', '.')" if point == "," else digits
        return bare if digits == bare else self._let_text("digits", digits)

    def _seconds(self, text: str) -> str:
        """Return the SQL for the seconds in a time such as 8:05, 26:15:00.5 or 8:05 pm."""
        clock = self._let_text("clock", f"trim(replace(replace({text}, 'am', ''), 'pm', ''))")
        colon = self._dialect.position.format(clock, "':'")
        end = self._part(clock, f"{colon} + 4")
        parts = {
            "hour": self._part(clock, 1, f"{colon} - 1"),
            "minute": self._part(clock, f"{colon} + 1", 2),
            "second": f"CASE WHEN {clock} LIKE '%:__:%' THEN {end} ELSE '0' END",
        }
        is_a_time = f"({clock} LIKE '_%:__' OR {clock} LIKE '_%:__:_%') AND {clock} NOT LIKE '-%'"
        texts = (
            self._let_text(f"{name}s", f"CASE WHEN {is_a_time} THEN {sql} END")
            for name, sql in parts.items()
        )
        hour, minute, second = (
            self._let(name, self._parse(part_text))
            for name, part_text in zip(parts, texts, strict=True)
        )
        of_day = (
            f"CASE WHEN {text} LIKE '%am' AND {hour} = 12 THEN 0e0 "
            f"WHEN {text} LIKE '%pm' AND {hour} < 12 THEN {hour} + 12 ELSE {hour} END"
        )
        return f"CASE WHEN {minute} < 60 THEN 60 * (60 * {of_day} + {minute}) + {second} END"

    def _date(self) -> tuple[str, str]:
        """Return the name of the column's text, and the SQL for its days since 1970."""
        source = self._source
        dialect = self._dialect
        zoned_template = dialect.as_zoned_text if ZONED in source.spec.units else ""
        text = self._let_text("text", self._lowered(zoned_template or dialect.as_date_text))
        iso = self._with_dashes(self._year_first(text))
        is_iso = f"({iso} LIKE '____-__-__%' OR {iso} LIKE '____/__/__%')"
        year, month, day = (
            self._let(name, f"CASE WHEN {is_iso} THEN {self._parse(self._part(iso, *place))} END")
            for name, place in (("year", (1, 4)), ("month", (6, 2)), ("day", (9, 2)))
        )
        rest = self._part(iso, 12)
        length = self._call("length", iso)
        whens = " ".join(
            f"WHEN {rest} LIKE '{pattern}' THEN {self._part(iso, f'{length} - {size - 1}')}"
            for pattern, size in _ZONES
        )
        zone = self._let_text("zone", f"CASE {whens} ELSE '' END")
        time = self._let_text(
            "time",
            f"CASE WHEN {length} = 10 THEN '0:00' WHEN {zone} = '' THEN {rest} ELSE "
            f"replace({rest}, {zone}, '') END",
        )
        offset = f"replace({zone}, ':', '')"
        hours, minutes = (
            f"coalesce({self._parse(self._part(offset, at, 2))}, 0e0)" for at in (2, 4)
        )
        shift = self._let(
            "shift", f"(60 * {hours} + {minutes}) * CASE WHEN {zone} LIKE '-%' THEN -60 ELSE 60 END"
        )
        if source.zone_flag:
            has_zone = f"{zone} {'=' if ZONED in source.spec.units else '<>'} ''"
            self.flags[source.zone_flag] = f"{source.name} IS NOT NULL AND {has_zone}"
        days = self._let("days", _count_days(year, month, day))
        return text, f"({days} * 86400e0 + ({self._seconds(time)} - {shift})) / 86400e0"

    def _with_dashes(self, text: str) -> str:
        """Turn 19970101 into 1997-01-01, in a column whose dates had no marks in training."""
        if self._source.spec.separator:
            return text
        year, month, day = (self._part(text, *place) for place in ((1, 4), (5, 2), (7, 2)))
        dashed = self._call("concat", year, "'-'", month, "'-'", day)
        has_eight_digits = f"({text} LIKE '________' OR {text} LIKE '________.0')"
        is_compact = f"{has_eight_digits} AND {self._parse(text)} IS NOT NULL"
        return self._let_text("dashed", f"CASE WHEN {is_compact} THEN {dashed} ELSE {text} END")

    def _year_first(self, text: str) -> str:
        """Rewrite as year-month-day the dates that have training's order and separator."""
        spec = self._source.spec
        join = partial(self._call, "concat")
        if not (mark := spec.separator) or spec.notation == DateOrder.YEAR_FIRST:
            return text

        def insert(hint: str, value: str, patterns: Sequence[str], at: int, new: str) -> str:
            test = " OR ".join(
                f"{value} LIKE '{pattern.replace('/', mark)}'" for pattern in patterns
            )
            longer = join(self._part(value, 1, at), new, self._part(value, at + 1))
            return self._let_text(hint, f"CASE WHEN {test} THEN {longer} ELSE {value} END")

        text = insert("padded", insert("begun", text, ["_/%"], 0, "'0'"), ["__/_/%"], 3, "'0'")
        century, last = divmod(spec.last_year, 100)
        is_old = f"{self._part(text, 7, 2)} > '{last:02}'"
        hundreds = f"CASE WHEN {is_old} THEN '{century - 1}' ELSE '{century}' END"
        text = insert("whole", text, ["__/__/__", "__/__/__ %"], 6, hundreds)
        month, day = (4, 1) if spec.notation == DateOrder.DAY_FIRST else (1, 4)
        turned = join(
            self._part(text, 7, 4),
            "'-'",
            self._part(text, month, 2),
            "'-'",
            self._part(text, day, 2),
            self._part(text, 11),
        )
        return self._let_text(
            "iso", f"CASE WHEN {text} LIKE '__{mark}__{mark}____%' THEN {turned} ELSE {text} END"
        )


def _count_days(year: str, month: str, day: str) -> str:
    """Return the SQL for the days since 1970, which is NULL if there is no such day.

    Its years start in March, so that the leap day comes last.
    """
    years = f"({year} - CASE WHEN {month} < 3 THEN 1 ELSE 0 END)"
    months = f"({month} + CASE WHEN {month} < 3 THEN 9 ELSE -3 END)"
    longest = (
        f"CASE WHEN {month} IN (4, 6, 9, 11) THEN 30 WHEN {month} <> 2 THEN 31 "
        f"WHEN {year} = 100 * floor({year} / 100e0) AND {year} <> 400 * floor({year} / 400e0) "
        "THEN 28 "
        f"WHEN {year} = 4 * floor({year} / 4e0) THEN 29 ELSE 28 END"
    )
    return (
        f"CASE WHEN {month} BETWEEN 1 AND 12 AND {day} BETWEEN 1 AND {longest} "
        f"THEN 365 * {years} + floor({years} / 4e0) - floor({years} / 100e0) "
        f"+ floor({years} / 400e0) + floor((153 * {months} + 2) / 5e0) + {day} - 719469 END"
    )
