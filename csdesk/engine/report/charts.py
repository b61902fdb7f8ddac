"""Small line charts as SVG, which needs no window."""

import math
from collections.abc import Sequence
from html import escape

import numpy as np

from csdesk.engine.base.wording import figure
from csdesk.engine.evaluation.card import Curve

WIDTH, HEIGHT = 600, 250
_LEFT, _RIGHT, _TOP, _BOTTOM = 70, 565, 28, 205
_COLOURS = ("#0072b2", "#009e73", "#8c8c8c")


def line_chart(
    curves: Sequence[Curve], bottom: str, left: str, is_log: bool = False, mark: float | None = None
) -> str:
    """The curves as SVG, with an upright line at `mark`."""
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
    size = f'width="{WIDTH}" height="{HEIGHT}" viewBox="0 0 {WIDTH} {HEIGHT}"'
    font = 'font-family="sans-serif" font-size="12"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>{"".join(parts)}</svg>'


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
