"""Small charts as SVG, which needs no window."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from csdesk.engine.base.colours import SERIES
from csdesk.engine.base.wording import amounts_like, figure, percent
from csdesk.engine.costs.thresholds import ActionBand
from csdesk.engine.data.tables.names import Names
from csdesk.engine.evaluation.applied_rule import AppliedRule
from csdesk.engine.evaluation.card import Curve
from csdesk.engine.report.svg import INK, LETTER_WIDTH, WIDTH, Chart, box, chart, line, text

_HEIGHT = 230
_LEFT = 80
_RIGHT = 605
_TOP = 24
_BOTTOM = 188
_COLOURS = ("#0072b2", "#009e73", "#8c8c8c")
_PALE = "#aab4c0"
_LOSS = "#c62f2f"
_GRID = "#dddddd"
_MUTED = "#5d6673"
_LINE_HEIGHT = 12  # pixels
_BAR_HEIGHT = 9  # pixels
_MOST_COLUMNS = 10
_SPREAD_HEIGHT = 48
_STRIP_HEIGHT = 7


class Bar(NamedTuple):
    """One bar of a bar chart."""

    name: str
    value: float
    text: str  # the value in words
    interval: tuple[float, float] | None = None
    is_main: bool = True  # else it is drawn in grey


def worth_bars(rises: Mapping[str, float], unit: str, names: Names) -> list[Bar]:
    """Return a bar for what each column is worth per case.

    `rises` has the greatest first. Only the first few columns are shown, with the decimals that
    suit the greatest.
    """
    rises = dict(islice(rises.items(), _MOST_COLUMNS))
    spell = amounts_like(list(rises.values())[:1], unit)
    return [Bar(names.column(name), rise, spell(rise)) for name, rise in rises.items()]


def bar_chart(title: str, bars: Sequence[Bar], width: int = WIDTH) -> Chart:
    """Draw each bar below its name and value, so that long names have room."""
    extents = [0, *(x for bar in bars for x in (bar.value, *(bar.interval or ())))]
    low, high = min(extents), max(extents)

    def x_at(value: float) -> float:
        return 2 + (width - 4) * (value - low) / ((high - low) or 1)

    has_one_main = sum(bar.is_main for bar in bars) == 1
    parts = []
    top = 0.0
    for bar in bars:
        is_bold = bar.is_main and has_one_main
        parts.append(text(width, top + 9, bar.text, "end", is_bold=is_bold))
        letters = max(12, int(width / LETTER_WIDTH) - len(bar.text) - 1)
        for words in textwrap.wrap(bar.name, letters, max_lines=3, placeholder="…") or [""]:
            parts.append(text(0, top + 9, words, "start", is_bold=is_bold))
            top += _LINE_HEIGHT
        left, right = sorted([x_at(0), x_at(bar.value)])
        colour = _PALE
        if bar.is_main:
            colour = _LOSS if bar.value < 0 else _COLOURS[0]
        parts += [
            box(0, top + 1, width, _BAR_HEIGHT, "#f0f2f5"),
            box(left, top + 1, right - left, _BAR_HEIGHT, colour),
            line([(x_at(0), top), (x_at(0), top + _BAR_HEIGHT + 2)], _MUTED),
        ]
        if bar.interval:
            middle = top + 1 + _BAR_HEIGHT / 2
            ends = list(map(x_at, bar.interval))
            parts.append(line([(x, middle) for x in ends], INK, 1.2))
            parts += (line([(x, middle - 3), (x, middle + 3)], INK, 1.2) for x in ends)
        top += _BAR_HEIGHT + 5
    return chart(title, parts, round(top), width)


def bands_to_draw(applied: AppliedRule) -> tuple[ActionBand, ...]:
    """Return the rule's bands, or none if they say little about the cases' actions."""
    return applied.bands if applied.is_telling else ()


def label_actions(applied: AppliedRule) -> dict[str, str]:
    """Return each action's label, with the chances that get it: its band's, or else those seen."""
    labels = {
        action: f"{action}: seen from {percent(least)} to {percent(greatest)}"
        for action, (least, greatest) in applied.reach.items()
    }
    bands = bands_to_draw(applied)
    mostly = "mostly " if applied.varies else ""
    band_labels = {
        band.action: f"{band.action}: {mostly}from {percent(band.start)}" for band in bands
    }
    if bands:
        first = bands[0]
        reach = f"below {percent(first.end)}" if bands[1:] else "at any chance"
        band_labels[first.action] = f"{first.action}: {mostly}{reach}"
    return band_labels | {
        action: text for action, text in labels.items() if action not in band_labels
    }


def rule_chart(title: str, applied: AppliedRule, actions: Sequence[str]) -> Chart:
    """Draw the spread of the chances in the colours of their actions, over the rule's bands."""
    spread = np.array(applied.spread)
    colours = {action: SERIES[at % len(SERIES)] for at, action in enumerate(actions)}
    left, right = 12, WIDTH - 24
    step = (right - left) / spread.shape[1]

    def x_at(chance: float) -> float:
        return left + (right - left) * min(chance / applied.top, 1)

    heights = spread * _SPREAD_HEIGHT / (spread.sum(axis=0).max() or 1)
    tops = _SPREAD_HEIGHT - heights.cumsum(axis=0)
    parts = [
        box(left + at * step, tops[row, at], step - 1, heights[row, at], colours[actions[row]])
        for row, at in zip(*heights.nonzero(), strict=True)
    ]
    strip = _SPREAD_HEIGHT + 3
    for band in bands_to_draw(applied):
        start, end = x_at(band.start), x_at(band.end)
        parts.append(box(start, strip, end - start, _STRIP_HEIGHT, colours[band.action]))
        if band.start:
            parts.append(line([(start, 0), (start, strip + _STRIP_HEIGHT)], INK))
    scale = strip + _STRIP_HEIGHT + _LINE_HEIGHT
    for tick in filter(applied.top.__ge__, np.round(_ticks([0, applied.top]), 9).tolist()):
        more = "+" if tick == applied.top < 1 else ""
        parts.append(text(x_at(tick), scale, percent(tick) + more, colour=_MUTED))

    x, y = float(left), scale + _LINE_HEIGHT + 3
    for action, label in label_actions(applied).items():
        width = 30 + LETTER_WIDTH * len(label)
        if x > left and x + width > WIDTH:
            x, y = left, y + _LINE_HEIGHT + 2
        parts += [box(x, y - 8, 9, 9, colours[action]), text(x + 13, y, label, "start")]
        x += width
    return chart(title, parts, y + 4)


def line_chart(
    title: str,
    curves: Sequence[Curve],
    bottom: str,
    left: str,
    is_log: bool = False,
    mark: float | None = None,
) -> Chart:
    """Draw up to three curves, with an upright line at `mark`.

    `bottom` and `left` are the titles of the axes. `is_log` makes the bottom one logarithmic.
    """
    scale = math.log10 if is_log else float
    across = [scale(x) for curve in curves for x in curve.across]
    if mark:
        across.append(scale(mark))
    x_ticks = _whole_ticks(across) if is_log else _ticks(across)
    y_ticks = _ticks([y for curve in curves for y in curve.up])

    def x_at(value: float) -> float:
        return float(np.interp(value, [x_ticks[0], x_ticks[-1]], [_LEFT, _RIGHT]))

    def y_at(value: float) -> float:
        return float(np.interp(value, [y_ticks[0], y_ticks[-1]], [_BOTTOM, _TOP]))

    parts = [
        text((_LEFT + _RIGHT) / 2, _HEIGHT - 8, bottom),
        f'<g transform="rotate(-90)">{text(-(_TOP + _BOTTOM) / 2, 14, left)}</g>',
    ]
    for tick in x_ticks:
        parts += [
            line([(x_at(tick), _TOP), (x_at(tick), _BOTTOM)], _GRID),
            text(x_at(tick), _BOTTOM + 16, figure(10**tick if is_log else tick, ",.10g")),
        ]
    for tick in y_ticks:
        parts += [
            line([(_LEFT, y_at(tick)), (_RIGHT, y_at(tick))], _GRID),
            text(_LEFT - 6, y_at(tick) + 4, figure(tick, ",.8g"), "end"),
        ]
    for at, (curve, colour) in enumerate(zip(curves, _COLOURS, strict=False)):
        points = [(x_at(scale(x)), y_at(y)) for x, y in zip(curve.across, curve.up, strict=True)]
        parts += [
            line(points, colour, 1.5),
            text(_LEFT + 200 * at, 16, f"● {curve.name}", "start", colour),
        ]
        parts += [f'<circle cx="{x:.1f}" cy="{y:.1f}" r="2.5" fill="{colour}"/>' for x, y in points]
    if mark:
        parts += [
            line([(x_at(scale(mark)), _TOP), (x_at(scale(mark)), _BOTTOM)], "#b26200", 2),
            text(_RIGHT, 16, "| this model", "end", "#b26200"),
        ]
    return chart(title, parts, _HEIGHT)


def _whole_ticks(values: Sequence[float]) -> list[float]:
    """Return the consecutive whole numbers that span the values."""
    return list(range(math.floor(min(values)), math.floor(max(values)) + 2))


def _ticks(values: Sequence[float]) -> list[float]:
    """Return evenly spaced round numbers that span the values."""
    low = min(values)
    high = max(values)
    rough = ((high - low) or abs(high) or 1) / 5
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(digit * power for digit in (1, 2, 5, 10) if digit * power >= rough)
    first = math.floor(low / step)
    return [at * step for at in range(first, max(math.ceil(high / step), first + 1) + 1)]
