"""The ways in which SQL engines differ, as one `Dialect` for each."""

import sqlite3
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import lru_cache, partial
from typing import NamedTuple

_PLAIN_NUMBER = "^[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)(e[+-]?[0-2]?[0-9]?[0-9])?$"


class Value(NamedTuple):
    """A column of one step of the query."""

    name: str
    sql: str
    needs: frozenset[str] = frozenset()  # the earlier values that it reads
    is_text: bool = False


def _double(value: float) -> str:
    """Spell a number with an exponent, or some engines would take it for a decimal."""
    text = repr(value) if "e" in repr(value) else f"{value!r}e0"
    return f"({text})" if text.startswith("-") else text


@lru_cache(maxsize=4096)
def _sqlite_double(value: float) -> str:
    """Spell a number so that SQLite reads it exactly, as a fraction if need be.

    SQLite can misread the last digit, which would move a value that is on a threshold.
    """
    with closing(sqlite3.connect(":memory:")) as engine:
        if abs(value) < 1e-9 or engine.execute(f"SELECT {value!r}").fetchone()[0] == value:
            return _double(value)
    numerator, denominator = value.as_integer_ratio()
    return (
        f"({numerator} / pow(2e0, {denominator.bit_length() - 1}))"
        if denominator > 1
        else _double(value)
    )


def _quote(mark: str, text: str) -> str:
    return mark + text.replace(mark, 2 * mark) + mark


_NAME = partial(_quote, '"')
_TEXT = partial(_quote, "'")


def _spark_text(text: str) -> str:
    """Quote a text for Spark, which reads backslashes and replaces ${...} even inside quotes."""
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'").replace("$", "\\u0024") + "'"


def _mysql_text(text: str) -> str:
    return "_utf8mb4" + _TEXT(text.replace("\\", "\\\\"))


def _json_table(values: Sequence[Value], alias: str) -> str:
    """Join a step's values by JSON_TABLE, which can stand in for the LATERAL that MariaDB lacks."""
    kinds = "DOUBLE", "TEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin"
    columns = ", ".join(
        f"{value.name} {kinds[value.is_text]} PATH '$[{at}]'" for at, value in enumerate(values)
    )
    array = ",".join(f"\n    {value.sql}" for value in values)
    return f"CROSS JOIN JSON_TABLE(JSON_ARRAY({array}\n), '$' COLUMNS ({columns})) AS {alias}"


def _cross_apply(values: Sequence[Value], alias: str) -> str:
    """Join a step's values by CROSS APPLY."""
    items = ",".join(f"\n    {value.sql} AS {value.name}" for value in values)
    return f"CROSS APPLY (SELECT TOP (1){items}\n) AS {alias}"


class Join(Enum):
    """How the decision comes to stand beside the table's own columns."""

    LATERAL = auto()
    JSON = auto()  # for an engine whose only lateral join is that of a table-valued function
    WHOLE_ROW = auto()  # the steps carry the row along as one value
    STEPWISE = auto()  # each step is joined to the table


@dataclass(frozen=True)
class Dialect:
    """How one SQL engine spells things, and its limits.

    In a template, {0} stands for a column or a value.
    """

    title: str
    join: Join
    double: str  # the name of the type for floating point numbers
    as_text: str  # a template for any column
    as_number: str  # a template that reads a column of a number type, and gives NULL for text
    parse: str  # a template that reads text, and gives NULL unless it is a plain number
    as_date_text: str = ""  # if `as_text` does not give year-month-day with any zone
    as_zoned_text: str = ""  # likewise, for a column that had zones in training
    as_integer: str = "CAST({0} AS INTEGER)"
    position: str = "instr({0}, {1})"  # where the text {1} is in {0}
    functions: Mapping[str, str] = field(default_factory=dict)  # those that have other names
    has_booleans: bool = True
    casts_times: bool = True  # or else even trying to make a number of a time is an error
    encoding: str = "utf-8"  # of a query that is not all ASCII
    whole_row: str = ""  # a row of the table as one value, for Join.WHOLE_ROW
    step: Callable[[Sequence[Value], str], str] = _cross_apply  # joins a step, for Join.STEPWISE
    # It keeps a step from being merged into the next, which would repeat the trees for each use.
    barrier: str = ""
    row_order: str = ""  # for a window that numbers the rows. {0} stands for the model's columns
    once: str = "MATERIALIZED "  # before a subquery that must not be worked out twice
    most_leaves: int = 30_000
    most_steps: int = 1000
    most_terms: int | None = None  # names and constants in one expression
    longest_name: int | None = None
    # These spell a number, the threshold of a split, an identifier and a text.
    number: Callable[[float], str] = _double
    threshold: Callable[[float], str] = _double
    name: Callable[[str], str] = _NAME
    text: Callable[[str], str] = _TEXT

    def call(self, function: str, *arguments: object) -> str:
        """Return a call of a function, under the name that it has in this engine."""
        name = self.functions.get(function, function)
        if name == "||":
            return f"({' || '.join(map(str, arguments))})"
        return f"{name}({', '.join(map(str, arguments))})"


DIALECTS = {
    "sqlite": Dialect(
        "SQLite",
        Join.JSON,
        "REAL",
        "CAST({0} AS TEXT)",
        "CASE WHEN typeof({0}) IN ('integer', 'real') THEN CAST({0} AS REAL) END",
        # The comparison turns text into a number only if all of it is one.
        "CASE WHEN CAST({0} AS NUMERIC) = {0} THEN CAST({0} AS REAL) END",
        functions={"concat": "||"},
        barrier=" LIMIT -1 OFFSET 0",
        threshold=_sqlite_double,
    ),
    "duckdb": Dialect(
        "DuckDB",
        Join.WHOLE_ROW,
        "DOUBLE",
        "CAST({0} AS VARCHAR)",
        "CASE WHEN typeof({0}) <> 'VARCHAR' THEN TRY_CAST({0} AS DOUBLE) END",
        "TRY_CAST(replace({0}, '_', '?') AS DOUBLE)",
        whole_row="csdesk_case",
    ),
    "postgresql": Dialect(
        "PostgreSQL",
        Join.LATERAL,
        "float8",
        "CAST({0} AS text)",
        f"CASE WHEN pg_typeof({{0}})::text !~ 'text|char' AND {{0}}::text ~ '{_PLAIN_NUMBER}' "
        "THEN {0}::text::float8 END",
        f"CASE WHEN {{0}} ~ '{_PLAIN_NUMBER}' THEN CAST({{0}} AS float8) END",
        position="strpos({0}, {1})",
        barrier=" OFFSET 0",
        number=lambda value: f"{_double(value)}::float8",
    ),
    "mysql": Dialect(
        "MySQL or MariaDB",
        Join.STEPWISE,
        "DOUBLE",
        "CONVERT({0} USING utf8mb4) COLLATE utf8mb4_bin",
        f"CASE WHEN collation({{0}}) = 'binary' AND {{0}} REGEXP '{_PLAIN_NUMBER}' "
        "THEN CAST(CAST({0} AS CHAR) AS DOUBLE) END",
        f"CASE WHEN {{0}} REGEXP '{_PLAIN_NUMBER}' THEN CAST({{0}} AS DOUBLE) END",
        as_integer="{0}",
        functions={"length": "char_length"},
        step=_json_table,
        row_order="ORDER BY uuid_short()",  # which rises as the rows are read
        once="",
        most_steps=60,  # a join has at most 61 tables
        name=partial(_quote, "`"),
        text=_mysql_text,
    ),
    "sqlserver": Dialect(
        "SQL Server",
        Join.STEPWISE,
        "float",
        "CAST({0} AS nvarchar(4000)) COLLATE Latin1_General_100_BIN2",
        "CASE WHEN CAST({0} AS nvarchar(4000)) <> N'' THEN TRY_CAST({0} AS float) END",
        "CASE WHEN {0} <> N'' THEN TRY_CAST({0} AS float) END",
        as_date_text="CONVERT(nvarchar(4000), {0}, 121) COLLATE Latin1_General_100_BIN2",
        position="charindex({1}, {0})",
        functions={"ln": "log", "pow": "power", "length": "len", "substr": "substring"},
        has_booleans=False,
        casts_times=False,
        encoding="utf-8-sig",  # without the mark, sqlcmd reads the local code page
        row_order="ORDER BY {0}",  # its rows have no order, and are numbered twice
        once="",
        most_leaves=10_000,
        most_terms=65_535,
        longest_name=128,
        name=lambda name: f"[{name.replace(']', ']]')}]",
        text=lambda text: f"N{_TEXT(text)}",
    ),
    "spark": Dialect(
        "Spark SQL",
        Join.WHOLE_ROW,
        "DOUBLE",
        "CAST({0} AS STRING)",
        "CASE WHEN typeof({0}) IN ('double', 'int', 'bigint') THEN try_cast({0} AS DOUBLE) "
        "WHEN typeof({0}) <> 'string' THEN try_cast(CAST({0} AS STRING) AS DOUBLE) END",
        f"CASE WHEN {{0}} RLIKE '{_PLAIN_NUMBER}' THEN try_cast({{0}} AS DOUBLE) END",
        as_zoned_text="CASE WHEN typeof({0}) = 'timestamp' "
        "THEN date_format(CAST({0} AS TIMESTAMP), "
        "'yyyy-MM-dd HH:mm:ss.SSSSSSxxx') ELSE CAST({0} AS STRING) END",
        whole_row="struct(csdesk_case.*)",
        row_order="ORDER BY monotonically_increasing_id()",
        once="",
        most_leaves=10_000,
        name=partial(_quote, "`"),
        text=_spark_text,
    ),
}


def aliased(columns: dict[str, str], dialect: Dialect) -> str:
    """Return the items of a SELECT, given each column's SQL by its name."""
    return ",\n".join(f"  {sql} AS {dialect.name(name)}" for name, sql in columns.items())
