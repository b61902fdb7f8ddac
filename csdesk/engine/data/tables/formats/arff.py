"""Weka's ARFF files, dense or sparse. No library reads both sparse rows and dates."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from csdesk.engine.base.findings import Finding, InputError, Severity
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import figure, quote
from csdesk.engine.data.tables.cells import Cells, as_cells
from csdesk.engine.data.tables.formats.grid import Grid, text_frame
from csdesk.engine.data.tables.formats.limits import check_bytes, check_shape
from csdesk.engine.data.tables.options import ARFF_WEIGHT, ColumnType

_START = re.compile(rb"(?:\s|%[^\r\n]*+)*+@relation\s", re.IGNORECASE)
_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_TOKEN = re.compile(rf"{_QUOTED}|[{{}},]|%.*|[^\s{{}},%]+")
_DATE_LETTERS = {"yy": "%y", "MMM": "%b", "MMMM": "%B"} | {
    java: f"%{python}" for java, python in zip("yMdHhmsSaEZX", "YmdHIMSfpazz", strict=True)
}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


class _Attribute(NamedTuple):
    name: str
    type: ColumnType | None
    default: str  # what a sparse row holds where it omits the attribute
    date_format: str = ""  # in Java's letters


def is_arff(text: bytes) -> bool:
    """Return whether a text starts with @relation, after any comments."""
    return bool(_START.match(text))


def parse_arff(text: bytes, name: str, runner: Runner) -> Grid:
    """Parse ARFF text into a grid. Any row weights become a last column."""
    lines = enumerate(map(_tokens, re.split(r"\r\n|\r|\n", text.decode())), start=1)
    attributes = list(_attributes(lines, name))
    if not attributes:
        raise InputError(f"{name} declares no attributes.")
    header = [attribute.name for attribute in attributes]
    defaults = [attribute.default for attribute in attributes]
    declared = {
        position: attribute.type for position, attribute in enumerate(attributes) if attribute.type
    }
    check_shape(name, columns=len(header))
    check_bytes(name, 8 * len(header) * text.count(b"\n"))

    rows = []
    weights = []
    for number, tokens in lines:
        runner.stop_if_cancelled()
        weight = "1"
        if len(tokens) > 4 and tokens[-4:-2] == [",", "{"]:
            weight = tokens[-2]
            tokens = tokens[:-4]
        if tokens:
            if (row := _row([token for token in tokens if token != ","], defaults)) is None:
                raise InputError(
                    f"Line {figure(number)} of {name} does not fit its {figure(len(header))} "
                    "attributes."
                )
            rows.append(row)
            weights.append(weight)
    body = text_frame(rows, len(header))
    findings = []
    if set(weights) - {"1"}:
        body[len(header)] = as_cells(weights)
        header.append(ARFF_WEIGHT)
        message = f"The row weights of {name} are in the column {quote(ARFF_WEIGHT)}."
        findings.append(Finding("arff_weights", Severity.NOTE, message))
    for position, attribute in enumerate(attributes):
        if attribute.date_format:
            body[position] = _as_iso_dates(body[position], attribute.date_format)
    return Grid(header, body, findings=tuple(findings), declared=declared)


def _as_iso_dates(cells: Cells, pattern: str) -> Cells:
    """Respell dates in this Java pattern as ISO dates. A cell that does not follow it stays."""

    def translate(run: re.Match[str]) -> str:
        return run[1] or _DATE_LETTERS.get(run[0]) or _DATE_LETTERS.get(run[0][0], run[0])

    def spell(cell: str) -> str:
        with suppress(ValueError, re.error):
            return datetime.strptime(cell, strptime_format).isoformat(" ").removesuffix(" 00:00:00")
        return cell

    strptime_format = re.sub(r"'([^']+)'|([A-Za-z])\2*", translate, pattern.replace("%", "%%"))
    return as_cells(list(map(spell, cells)))


def _attributes(lines: Iterator[tuple[int, list[str]]], name: str) -> Iterator[_Attribute]:
    """Yield the attributes that the header declares, and leave `lines` at the first row of data."""
    for number, tokens in lines:
        keyword, kind = (tokens[at].lower() if len(tokens) > at else "" for at in (0, 2))
        if keyword == "@data":
            return
        if keyword != "@attribute":
            continue
        if kind in ("", "relational") or (kind == "{" and len(tokens) < 5):
            raise InputError(
                f"Line {figure(number)} of {name} has an attribute that cannot be read."
            )
        if kind == "{":
            yield _Attribute(_value(tokens[1]), ColumnType.CATEGORY, _value(tokens[3]))
        elif kind in ("numeric", "real", "integer"):
            yield _Attribute(_value(tokens[1]), ColumnType.NUMBER, "0")
        else:
            pattern = _value(tokens[3]) if kind == "date" and len(tokens) > 3 else ""
            yield _Attribute(_value(tokens[1]), None, "", pattern)


def _tokens(line: str) -> list[str]:
    """Split a line into its tokens, without any comment."""
    return [token for token in _TOKEN.findall(line) if not token.startswith("%")]


def _value(token: str) -> str:
    """Return a token's text without quotes and escapes, or "" for the missing value."""
    if token[0] in "'\"" and len(token) > 1 and token[-1] == token[0]:
        return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])
    return "" if token == "?" else token


def _row(tokens: list[str], defaults: list[str]) -> list[str] | None:
    """Return the cells of a dense or sparse row, or None if it does not fit the attributes.

    What a sparse row omits is 0, or a nominal attribute's first level.
    """
    if tokens[:1] != ["{"]:
        return list(map(_value, tokens)) if len(tokens) == len(defaults) else None
    if tokens[-1] != "}" or len(tokens) % 2:
        return None
    row = defaults.copy()
    for position, token in zip(tokens[1:-1:2], tokens[2:-1:2], strict=True):
        if not (position.isdecimal() and len(position) < 9 and int(position) < len(row)):
            return None
        row[int(position)] = _value(token)
    return row
