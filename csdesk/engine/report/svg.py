"""The shapes from which the memo's pictures are made. SVG needs no window."""

import textwrap
from base64 import b64encode
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

WIDTH = 640
LETTER_WIDTH = 6.4  # on average, in the widest of the usual fonts
INK = "#1c2128"
_TITLE_LINE = 15


class Chart(NamedTuple):
    """A finished picture, with its size in pixels."""

    title: str
    source: str  # the SVG as a data URL, for an <img>
    width: int
    height: int


def chart(title: str, parts: Sequence[str], height: int, width: int = WIDTH) -> Chart:
    """Put shapes under a title. It is part of the picture, so that no page break can part them."""
    lines = textwrap.wrap(title, int(width / LETTER_WIDTH / 1.1))
    heading = "".join(
        text(0, at * _TITLE_LINE - 3, words, "start") for at, words in enumerate(lines, start=1)
    )
    top = len(lines) * _TITLE_LINE + 5
    body = (
        f'<g font-weight="bold">{heading}</g><g transform="translate(0 {top})">{"".join(parts)}</g>'
    )
    size = f'width="{width}" height="{top + height}" viewBox="0 0 {width} {top + height}"'
    font = 'font-family="sans-serif" font-size="11"'
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>{body}</svg>'
    source = f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
    return Chart(title, source, width, top + height)


def line(points: Sequence[tuple[float, float]], colour: str, width: float = 1) -> str:
    """Return the SVG of a line through these (x, y) points."""
    spelled = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polyline points="{spelled}" fill="none" stroke="{colour}" stroke-width="{width}"/>'


def box(left: float, top: float, width: float, height: float, fill: str, edge: str = "none") -> str:
    """Return the SVG of a rectangle."""
    place = f'x="{left:.1f}" y="{top:.1f}" width="{width:.1f}" height="{height:.1f}"'
    return f'<rect {place} fill="{fill}" stroke="{edge}"/>'


def text(
    x: float, y: float, words: str, anchor: str = "middle", colour: str = INK, is_bold: bool = False
) -> str:
    """Return the SVG of one line of text, with its baseline at `y`."""
    place = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"'
    weight = ' font-weight="bold"' if is_bold else ""
    return f'<text {place} fill="{colour}"{weight}>{escape(" ".join(words.split()))}</text>'
