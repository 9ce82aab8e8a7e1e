"""What a chart shows, apart from how it is drawn. Lengths are in CSS pixels, 96 to the inch.

A report has a chart for every participant and block. Matplotlib takes a tenth of a second for
each, so pages write charts as SVG themselves, and matplotlib draws them only for users to edit.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil, floor, log10
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cuefit.models.parameters import Array
from cuefit.report.labels import distinct, distinct_numbers
from cuefit.report.palette import INK

if TYPE_CHECKING:
    from matplotlib.axes import Axes

COLUMN = 330
"""The usual width. It is a journal's column, fits a phone, and goes twice across a printed page."""
PAGE = 672
"""The width of two columns with the gap between them."""
SMALL = 200
"""The width of a chart that goes three times across a printed page."""
ROW = 18
"""The height of a named row."""


class Dots(NamedTuple):
    x: Array
    y: Array
    colour: str
    size: Array = 5.0
    """The diameter: one for all, or one each."""
    shape: str = "o"
    """One of the markers "o^sDv<>x" of matplotlib."""
    opacity: float = 1.0


class Curve(NamedTuple):
    x: Array
    y: Array
    colour: str
    width: float = 1.6
    dashes: tuple[float, ...] = ()
    """The lengths of dashes and gaps in turn, in units of the width."""


class Lines(NamedTuple):
    lines: Sequence[Array]
    """Each is `(points, 2)`."""
    colour: str
    width: float = 1.0
    opacity: float = 1.0


class Boxes(NamedTuple):
    """Rectangles. A number stands for the same edge of them all."""

    left: Array
    right: Array
    bottom: Array
    top: Array
    colour: str
    opacity: float = 1.0

    @property
    def edges(self) -> Array:
        """`(boxes, 4)`: left, right, bottom and top."""
        return np.column_stack(np.broadcast_arrays(*map(np.atleast_1d, self[:4])))


class Note(NamedTuple):
    x: float
    y: float
    text: str
    align: str = "left"
    """"left", "center" or "right". A note at the side of its point keeps a gap from it."""
    colour: str = INK


Mark = Dots | Curve | Lines | Boxes | Note
NOTE_GAP = 6


class Axis(NamedTuple):
    title: str
    ends: tuple[float, float]
    ticks: Mapping[float, str] | None = None
    """By default, round numbers."""
    named: bool = False
    """Whether its ticks name rows or columns, which need no line to measure along."""
    linear_until: float | None = None
    """If given, the scale is linear up to about this value, and logarithmic beyond."""


@dataclass(frozen=True, eq=False)
class Chart:
    x: Axis
    y: Axis
    marks: Sequence[Mark]
    """In the order drawn."""
    key: Mapping[str, Mark] = field(default_factory=dict)
    """Each entry of the legend, with a mark that looks like what it explains."""
    title: str = ""
    width: float = COLUMN
    """Of the whole picture."""
    height: float = 190
    """Of the area within the axes."""
    beside: Sequence[str] = ()
    """A text to the right of each named row."""

    def on(self, ax: "Axes | None") -> "Axes":
        """Draw it on matplotlib's axes, or on those of a new figure."""
        from cuefit.report.charts.axes import draw  # matplotlib takes 0.4 s to import

        return draw(self, ax)


def swatch(colour: str, opacity: float = 1.0) -> Boxes:
    """The look of an area, for a key."""
    return Boxes(0, 0, 0, 0, colour, opacity)


def spanning(title: str, *values: Array, margin: float = 0.05) -> Axis:
    """An axis that holds the finite values, with a margin at each end."""
    every = np.concatenate([np.ravel(each) for each in values]).astype(float)
    every = every[np.isfinite(every)]
    low, high = (every.min(), every.max()) if len(every) else (0.0, 1.0)
    room = margin * ((high - low) or abs(high) or 1)
    return Axis(title, (low - room, high + room))


def rows(names: Iterable[object], title: str = "", most: int = 24) -> Axis:
    """Rows at 0, 1, ..., from the top down, with names of at most about `most` letters."""
    labels = distinct(names, most)
    ticks: dict[float, str] = dict(enumerate(labels))
    return Axis(title, (max(len(labels), 1) - 0.4, -0.6), ticks, named=True)


def columns(names: Iterable[object], title: str = "", most: int = 20) -> Axis:
    """The same from left to right."""
    axis = rows(names, title, most)
    return axis._replace(ends=axis.ends[::-1])


def round_ticks(ends: tuple[float, float], most: int, least_step: float = 0) -> dict[float, str]:
    """Multiples of 1, 2 or 5 times a power of ten, with at most `most` steps between the ends."""
    low, high = sorted(ends)
    shortest = max((high - low) / most, least_step)
    power = 10.0 ** floor(log10(shortest))
    step = next(power * each for each in (1, 2, 5, 10) if power * each >= shortest)
    at = [step * i for i in range(ceil(low / step), floor(high / step) + 1)]
    # As many figures as it takes to write the last digit of the step.
    figures = floor(log10(max(abs(low), abs(high), step))) - floor(log10(step)) + 1
    return dict(zip(at, distinct_numbers(at, least=max(figures, 6)), strict=True))


def crowd(x: Array, y: Array, colour: str, **look: Any) -> Dots:
    """Dots that grow smaller and fainter as they grow in number, beyond 30."""
    room = min(1.0, (30 / max(np.size(x), 1)) ** 0.25)
    return Dots(x, y, colour, max(6 * room, 2), opacity=0.85 * room)._replace(**look)


def jitter(n: int, width: float = 0.22) -> Array:
    """Offsets that set the dots of a strip apart. Steps of the golden ratio spread them evenly."""
    return ((np.arange(n) * 0.618 + 0.5) % 1 * 2 - 1) * width


def upright(x: Array, low: Array, high: Array) -> list[Array]:
    """A line from `low` to `high` at each x, for `Lines`."""
    x, low, high = np.broadcast_arrays(np.atleast_1d(x), low, high)
    return list(np.stack([x, low, x, high], axis=1).reshape(-1, 2, 2))
