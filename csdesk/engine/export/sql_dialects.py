"""Where SQL engines differ."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache, partial


def _double(value: float) -> str:
    """With an exponent, or some engines would take it for a decimal."""
    text = repr(value) if "e" in repr(value) else f"{value!r}e0"
    return f"({text})" if text.startswith("-") else text


@lru_cache(maxsize=4096)
def _sqlite_double(value: float) -> str:
    """SQLite can misread the last digit, which would move a value that is on a threshold."""
    with closing(sqlite3.connect(":memory:")) as engine:
        if abs(value) < 1e-9 or engine.execute(f"SELECT {value!r}").fetchone()[0] == value:
            return _double(value)
    top, bottom = value.as_integer_ratio()
    return f"({top} / pow(2e0, {bottom.bit_length() - 1}))" if bottom > 1 else _double(value)


def _quote(mark: str, text: str) -> str:
    return mark + text.replace(mark, 2 * mark) + mark


_NAME = partial(_quote, '"')
_TEXT = partial(_quote, "'")


def _spark_text(text: str) -> str:
    """Spark reads backslashes, and replaces ${...} even inside quotes."""
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'").replace("$", "\\u0024") + "'"


class Join(Enum):
    """How the decision comes to stand beside the table's own columns."""

    LATERAL = auto()
    JSON = auto()  # for an engine whose only lateral join is that of a table-valued function
    WHOLE_ROW = auto()  # the steps carry the row along as one value


@dataclass(frozen=True)
class Dialect:
    """In a template, the braces stand for a column."""

    title: str
    double: str
    text_type: str
    days: str  # a template for the days since 1970
    join: Join
    whole_row: str = ""
    # It keeps a step from being merged into the next, which would repeat the trees for each use.
    barrier: str = ""
    blank_as_null: str = "{}"  # a template for a number, before it is cast
    row_order: str = ""  # for a window that numbers the rows as they are read
    once: str = "MATERIALIZED "  # before a subquery that must not be worked out twice
    most_leaves: int = 30_000
    number: Callable[[float], str] = _double
    threshold: Callable[[float], str] = _double
    name: Callable[[str], str] = _NAME
    text: Callable[[str], str] = _TEXT


DIALECTS = {
    "sqlite": Dialect(
        "SQLite",
        "REAL",
        "TEXT",
        "round((julianday({}) - 2440587.5) * 86400000) / 86400000.0",
        Join.JSON,
        barrier=" LIMIT -1 OFFSET 0",
        blank_as_null="NULLIF({}, '')",  # it would take an empty text for 0
        threshold=_sqlite_double,
    ),
    "duckdb": Dialect(
        "DuckDB",
        "DOUBLE",
        "VARCHAR",
        "epoch(CAST({} AS TIMESTAMP)) / 86400",
        Join.WHOLE_ROW,
        whole_row="csdesk_case",
    ),
    "postgresql": Dialect(
        "PostgreSQL",
        "float8",
        "text",
        "extract(epoch FROM CAST({} AS timestamp))::float8 / 86400",
        Join.LATERAL,
        barrier=" OFFSET 0",
        number=lambda value: f"{_double(value)}::float8",
    ),
    "spark": Dialect(
        "Spark SQL",
        "DOUBLE",
        "STRING",
        "timestampdiff(MILLISECOND, TIMESTAMP_NTZ'1970-01-01', CAST({} AS TIMESTAMP_NTZ))"
        " / 86400000e0",
        Join.WHOLE_ROW,
        whole_row="struct(csdesk_case.*)",
        row_order="ORDER BY monotonically_increasing_id()",
        once="",
        most_leaves=10_000,
        name=partial(_quote, "`"),
        text=_spark_text,
    ),
}


def aliased(columns: dict[str, str], dialect: Dialect) -> str:
    return ",\n".join(f"  {sql} AS {dialect.name(name)}" for name, sql in columns.items())
