"""Small charts as SVG, which needs no window."""

import math
from base64 import b64encode
from collections.abc import Mapping, Sequence
from html import escape
from itertools import islice, starmap
from typing import NamedTuple

import numpy as np

from csdesk.engine.base.wording import amounts_like, figure
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.tables.names import Names
from csdesk.engine.evaluation.baselines import Baseline
from csdesk.engine.evaluation.card import Curve
from csdesk.engine.evaluation.summary import Spending
from csdesk.engine.evaluation.verdict import name_baselines, savings_like

WIDTH, HEIGHT = 600, 250
_LEFT, _RIGHT, _TOP, _BOTTOM = 70, 565, 28, 205
_COLOURS = ("#0072b2", "#009e73", "#8c8c8c")
_PALE, _LOSS = "#aab4c0", "#c62f2f"
_BAR_ROW, _TITLE_ROW = 38, 22  # pixels
_MOST_COLUMNS = 10
_LETTERS = 84  # that fit on a line


class Chart(NamedTuple):
    title: str
    source: str  # for an <img>
    width: int
    height: int


class Bar(NamedTuple):
    name: str
    value: float
    text: str  # the value in words
    interval: tuple[float, float] | None = None
    is_main: bool = True  # else it is drawn in grey


def baseline_bars(spending: Spending, costs: CostTable) -> list[Bar]:
    """The saving against each baseline, the headline's first. It is a year's, if that is known."""
    baselines, scale = name_baselines(spending, costs), spending.decided_a_year or 1
    spell = savings_like([each.saved for each in baselines.values()], spending, costs.unit)
    main = next(name for name, each in baselines.items() if each == spending.against)

    def bar(name: str, own: Baseline) -> Bar:
        ends = f" ({' to '.join(map(spell, own.interval))})" if own.interval else ""
        interval = own.interval and (scale * own.interval[0], scale * own.interval[1])
        return Bar(name, scale * own.saved, spell(own.saved) + ends, interval, name == main)

    return sorted(starmap(bar, baselines.items()), key=lambda each: not each.is_main)


def worth_bars(rises: Mapping[str, float], unit: str, names: Names) -> list[Bar]:
    """What the columns are worth per case, with the decimals that suit the greatest."""
    rises = dict(islice(rises.items(), _MOST_COLUMNS))
    spell = amounts_like(list(rises.values())[:1], unit)
    return [Bar(names.column(name), rise, spell(rise)) for name, rise in rises.items()]


def bar_chart(title: str, bars: Sequence[Bar]) -> Chart:
    """Each bar lies below a line with its name and value, so that long names have room."""
    reach = [0, *(x for each in bars for x in (each.value, *(each.interval or ())))]
    low, high = min(reach), max(reach)

    def x_at(value: float) -> float:
        return 2 + (WIDTH - 4) * (value - low) / ((high - low) or 1)

    parts = []
    for at, bar in enumerate(bars):
        top, (left, right) = at * _BAR_ROW, sorted([x_at(0), x_at(bar.value)])
        colour = _LOSS if bar.value < 0 and bar.is_main else _COLOURS[0] if bar.is_main else _PALE
        room = _LETTERS - len(bar.text)
        parts += [
            _text(
                0,
                top + 12,
                bar.name if len(bar.name) <= room else f"{bar.name[: room - 1]}…",
                "start",
            ),
            _text(WIDTH, top + 12, bar.text, "end"),
            _line([(0, top + 24), (WIDTH, top + 24)], "#f0f2f5", 14),
            _line([(left, top + 24), (right, top + 24)], colour, 14),
            _line([(x_at(0), top + 15), (x_at(0), top + 33)], "#888", 1),
        ]
        if bar.interval:
            ends = [x_at(each) for each in bar.interval]
            parts.append(_line([(x, top + 24) for x in ends], "#1c2128", 1.2))
            parts += (_line([(x, top + 20), (x, top + 28)], "#1c2128", 1.2) for x in ends)
    return _chart(title, parts, len(bars) * _BAR_ROW)


def line_chart(
    title: str,
    curves: Sequence[Curve],
    bottom: str,
    left: str,
    is_log: bool = False,
    mark: float | None = None,
) -> Chart:
    """The curves, with an upright line at `mark`."""
    scale = math.log10 if is_log else float
    across = [scale(x) for each in curves for x in each.across]
    if mark:
        across.append(scale(mark))
    x_ticks = _whole_ticks(across) if is_log else _ticks(across)
    y_ticks = _ticks([y for each in curves for y in each.up])

    def x_at(value: float) -> float:
        return float(np.interp(value, [x_ticks[0], x_ticks[-1]], [_LEFT, _RIGHT]))

    def y_at(value: float) -> float:
        return float(np.interp(value, [y_ticks[0], y_ticks[-1]], [_BOTTOM, _TOP]))

    parts = [
        _text((_LEFT + _RIGHT) / 2, HEIGHT - 8, bottom),
        f'<g transform="rotate(-90)">{_text(-(_TOP + _BOTTOM) / 2, 14, left)}</g>',
    ]
    for tick in x_ticks:
        parts += [
            _line([(x_at(tick), _TOP), (x_at(tick), _BOTTOM)], "#ddd", 1),
            _text(x_at(tick), _BOTTOM + 16, figure(10**tick if is_log else tick, ",.10g")),
        ]
    for tick in y_ticks:
        parts += [
            _line([(_LEFT, y_at(tick)), (_RIGHT, y_at(tick))], "#ddd", 1),
            _text(_LEFT - 6, y_at(tick) + 4, figure(tick, ",.8g"), "end"),
        ]
    for at, (curve, colour) in enumerate(zip(curves, _COLOURS, strict=False)):
        points = [(x_at(scale(x)), y_at(y)) for x, y in zip(curve.across, curve.up, strict=True)]
        parts += [
            _line(points, colour, 1.5),
            _text(_LEFT + 170 * at, 16, f"● {curve.name}", "start", colour),
        ]
        parts += [f'<circle cx="{x:.1f}" cy="{y:.1f}" r="2.5" fill="{colour}"/>' for x, y in points]
    if mark:
        parts += [
            _line([(x_at(scale(mark)), _TOP), (x_at(scale(mark)), _BOTTOM)], "#b26200", 2),
            _text(_RIGHT, 16, "| this model", "end", "#b26200"),
        ]
    return _chart(title, parts, HEIGHT)


def _chart(title: str, parts: Sequence[str], height: int) -> Chart:
    """The title is part of the picture, so that no page break can part them."""
    height += _TITLE_ROW
    heading = f'<g font-weight="bold">{_text(0, 14, title, "start")}</g>'
    body = f'{heading}<g transform="translate(0 {_TITLE_ROW})">{"".join(parts)}</g>'
    size = f'width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}"'
    font = 'font-family="sans-serif" font-size="12"'
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>{body}</svg>'
    return Chart(
        title, f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}", WIDTH, height
    )


def _whole_ticks(values: Sequence[float]) -> list[float]:
    return list(range(math.floor(min(values)), math.floor(max(values)) + 2))


def _ticks(values: Sequence[float]) -> list[float]:
    """Round numbers that span the values."""
    low = min(values)
    high = max(values)
    rough = ((high - low) or abs(high) or 1) / 5
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(digit * power for digit in (1, 2, 5, 10) if digit * power >= rough)
    first = math.floor(low / step)
    return [at * step for at in range(first, max(math.ceil(high / step), first + 1) + 1)]


def _line(points: Sequence[tuple[float, float]], colour: str, width: float) -> str:
    spelled = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polyline points="{spelled}" fill="none" stroke="{colour}" stroke-width="{width}"/>'


def _text(x: float, y: float, text: str, anchor: str = "middle", colour: str = "#444") -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"'
    return f'<text {place} fill="{colour}">{escape(text)}</text>'
