"""Lay a chart out and write it as SVG. Its text stays text."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import ceil

import numpy as np

from cuefit.models.parameters import Array
from cuefit.report.charts.chart import (
    Axis,
    Boxes,
    Chart,
    Curve,
    Dots,
    Lines,
    Mark,
    Note,
    round_ticks,
)
from cuefit.report.charts.shapes import TEXT, element, text
from cuefit.report.labels import distinct, text_width, wrapped
from cuefit.report.palette import GREY, INK

FONT = "Arial,Helvetica,'Liberation Sans',sans-serif"
LINE, GAP, TICK, SWATCH = 14, 5, 3, 18
"""In pixels: a line of text, the gap beside a text, a tick, and the sample in a key."""
PER_TICK = 26
"""The least room in pixels for each round number along an axis."""
KEY_LETTERS = 44
"""As many as a line of the key holds."""


@dataclass(frozen=True)
class _Scale:
    """From an axis's values to the pixels between `start` and `end`."""

    axis: Axis
    start: float
    end: float

    def __call__(self, values: Array) -> Array:
        (low, high), width = self.axis.ends, self.axis.linear_until
        values = np.asarray(values, float)
        if width:
            low, high, values = (np.arcsinh(each / width) for each in (low, high, values))
        return self.start + (values - low) / (high - low) * (self.end - self.start)


def svg(chart: Chart) -> str:
    """One `<svg>` element, for a page or a file of its own."""
    up = _ticks(chart.y, chart.height)
    up_title = wrapped(chart.y.title, (chart.height + 2 * LINE) / TEXT)
    left = LINE * len(up_title) + _widest(up) + 2 * GAP
    right = chart.width - _widest(dict(enumerate(chart.beside))) - 2 * GAP
    title = wrapped(chart.title, 0.9 * chart.width / TEXT)  # bold type is a tenth wider
    top = LINE * len(title) + GAP + TICK
    bottom = top + chart.height
    x, y = _Scale(chart.x, left, right), _Scale(chart.y, bottom, top)

    parts = [
        text(0, LINE * (i + 0.5), line, "left", ' font-weight="bold"')
        for i, line in enumerate(title)
    ]
    parts += [element(_placed(mark, x, y)) for mark in chart.marks]
    for i, line in enumerate(up_title):
        parts.append(text(LINE * (i + 0.5), (top + bottom) / 2, line, "center", turned=True))
    heights = y(list(up)).tolist()
    parts += [text(left - GAP, *each, "right") for each in zip(heights, up.values(), strict=True)]
    parts += [text(right + GAP, *each, "left") for each in zip(heights, chart.beside, strict=False)]
    if not chart.y.named:
        ticks = "".join(f"M{left:.1f} {at:.1f}h{-TICK}" for at in heights)
        parts.append(_rule(f"M{left:.1f} {top}V{bottom:.1f}{ticks}"))
    below, used = _below(x, bottom, chart.width)
    key = list(_key(chart, left))
    parts += below
    for across, line_number, name, mark in key:
        middle = used + GAP + LINE * (line_number + 0.5)
        parts += [_sample(mark, across, middle), text(across + SWATCH, middle, name, "left")]
    width, height = ceil(chart.width), ceil(used + GAP + LINE * (key[-1][1] + 1 if key else 0))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="{FONT}" font-size="{TEXT}" fill="{INK}">'
        f"{''.join(parts)}</svg>"
    )


def _ticks(axis: Axis, length: float, room: float = PER_TICK) -> Mapping[float, str]:
    # With three steps allowed, at least one round number lies between the ends.
    return round_ticks(axis.ends, max(int(length / room), 3)) if axis.ticks is None else axis.ticks


def _widest(labels: Mapping[float, str]) -> float:
    return TEXT * max(map(text_width, labels.values()), default=0)


def _rule(path: str) -> str:
    return f'<path d="{path}" fill="none" stroke="{GREY}" stroke-width=".8"/>'


def _below(x: _Scale, bottom: float, width: float) -> tuple[list[str], float]:
    """The lower axis, and how far down it reaches. Labels turn if they would touch."""
    length = x.end - x.start
    labels = _ticks(x.axis, length, max(PER_TICK, _widest(_ticks(x.axis, length)) + 3 * GAP))
    places = x(list(labels)).tolist()
    halves = np.array([TEXT * text_width(label) / 2 for label in labels.values()])
    turned = bool((np.diff(places) < halves[1:] + halves[:-1] + GAP + TICK).any())
    parts = []
    for at, half, label in zip(places, halves, labels.values(), strict=True):
        if turned:
            parts.append(text(at, bottom + GAP, label, "right", turned=True))
        else:
            parts.append(text(min(at, width - half), bottom + TICK + LINE / 2, label, "center"))
    if not x.axis.named:
        ticks = "".join(f"M{at:.1f} {bottom:.1f}v{TICK}" for at in places)
        parts.append(_rule(f"M{x.start:.1f} {bottom:.1f}H{x.end:.1f}{ticks}"))
    used = bottom + GAP + (_widest(labels) if turned else LINE if labels else 0)
    for line in wrapped(x.axis.title, width / TEXT):
        middle = min((x.start + x.end) / 2, width - TEXT * text_width(line) / 2)
        parts.append(text(middle, used + LINE / 2, line, "center"))
        used += LINE
    return parts, used


def _key(chart: Chart, indent: float) -> Iterator[tuple[float, int, str, Mark]]:
    """Each entry's place from the left and its line. They run on like words."""
    names = distinct(chart.key, int(min(KEY_LETTERS, KEY_LETTERS * chart.width / 330)))
    widths = [SWATCH + TEXT * text_width(name) + 2 * GAP for name in names]
    start = indent if sum(widths) <= chart.width - indent else 0
    across, line = start, 0
    for name, width, mark in zip(names, widths, chart.key.values(), strict=True):
        if across > start and across + width - 2 * GAP > chart.width:
            across, line = start, line + 1
        yield across, line, name, mark
        across += width


def _sample(mark: Mark, x: float, y: float) -> str:
    if isinstance(mark, Dots):
        return element(mark._replace(x=x + SWATCH / 2, y=y))
    if isinstance(mark, Curve):
        return element(mark._replace(x=[x, x + SWATCH - TICK], y=[y, y]))
    opacity = getattr(mark, "opacity", 1)
    return element(Boxes(x + GAP, x + SWATCH - TICK, y + GAP, y - GAP, mark.colour, opacity))


def _placed(mark: Mark, x: _Scale, y: _Scale) -> Mark:
    """The mark in pixels."""
    match mark:
        case Dots() | Curve() | Note():
            return mark._replace(x=x(mark.x), y=y(mark.y))
        case Lines():
            if not len(mark.lines):
                return mark
            points = np.concatenate(mark.lines)
            ends = np.cumsum([len(line) for line in mark.lines])[:-1]
            return mark._replace(lines=np.split(np.c_[x(points[:, 0]), y(points[:, 1])], ends))
        case Boxes():
            return Boxes(x(mark.left), x(mark.right), y(mark.bottom), y(mark.top), *mark[4:])
