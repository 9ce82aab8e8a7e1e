"""Draw a chart with matplotlib."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from cuefit.report.charts.chart import NOTE_GAP, Axis, Boxes, Chart, Curve, Dots, Lines, Mark, Note
from cuefit.report.labels import text_width
from cuefit.report.style import PIXELS_PER_INCH, canvas, legend, plain

POINTS_PER_PIXEL = 72 / PIXELS_PER_INCH
TEXT = 8
"""In points."""
MANY = 1000
"""More dots or lines than this are drawn as an image, which keeps a vector file small."""
BESIDE_AXES, KEY_WIDTH = 0.8, 1.4
"""The inches that a new figure gains in height for its labels, and in width for its key."""


def draw(chart: Chart, ax: Axes | None) -> Axes:
    width = chart.width / PIXELS_PER_INCH + (KEY_WIDTH if chart.key else 0.3)
    with canvas(ax, (width, chart.height / PIXELS_PER_INCH + BESIDE_AXES)) as ax:
        for mark in chart.marks:
            _mark(ax, mark)
        if chart.x.linear_until:
            ax.set_xscale("asinh", linear_width=chart.x.linear_until)
            ax.minorticks_off()
        _axis(ax, "x", chart.x)
        _axis(ax, "y", chart.y)
        ax.set(xlim=chart.x.ends, ylim=chart.y.ends, title=plain(chart.title))
        _fit_names(ax, chart)
        if chart.key:
            handles = {name: _handle(mark) for name, mark in chart.key.items()}
            legend(ax, handles, handlelength=1.4, ncols=2 if len(handles) > 11 else 1)
    return ax


def _axis(ax: Axes, which: str, axis: Axis) -> None:
    drawn, spine = (ax.xaxis, "bottom") if which == "x" else (ax.yaxis, "left")
    drawn.set_label_text(plain(axis.title))
    if axis.ticks is None:
        drawn.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    else:
        drawn.set_ticks(list(axis.ticks), [plain(label) for label in axis.ticks.values()])
    if axis.named:
        drawn.set_tick_params(length=0)
        ax.spines[spine].set_visible(False)


def _fit_names(ax: Axes, chart: Chart) -> None:
    """On axes of any size, names turn or shrink rather than print over each other."""
    # Labels and a key may yet take up to this share of the axes' present size.
    width, height = 0.75 * np.array(ax.bbox.size) / ax.figure.dpi * 72
    if names := chart.x.ticks:
        each = width / len(names)
        if max(map(text_width, names.values())) * TEXT > each:
            ax.tick_params(axis="x", labelrotation=90, labelsize=min(TEXT, each))
    if names := chart.y.ticks:
        size = min(TEXT, height / len(names))
        ax.tick_params(axis="y", labelsize=size)
        if chart.beside:
            right = ax.secondary_yaxis("right")
            right.set_yticks(list(names), map(plain, chart.beside))
            right.tick_params(length=0, labelsize=min(TEXT - 1, size))
            right.spines["right"].set_visible(False)


def _mark(ax: Axes, mark: Mark) -> None:
    """All have one `zorder`, so that they lie in the order given."""
    look: dict[str, Any] = {"color": mark.colour, "zorder": 2}
    match mark:
        case Dots() if np.ndim(mark.size):
            area = (mark.size * POINTS_PER_PIXEL) ** 2
            look |= {"lw": 0, "alpha": mark.opacity, "rasterized": len(area) > MANY}
            ax.scatter(mark.x, mark.y, area, marker=mark.shape, **look)
        case Dots() | Curve():
            ax.add_line(_line(mark)).set_rasterized(np.size(mark.x) > MANY)
        case Lines():
            look |= {"lw": mark.width * POINTS_PER_PIXEL, "rasterized": len(mark.lines) > MANY}
            ax.add_collection(LineCollection(mark.lines, alpha=mark.opacity, **look))
        case Boxes():
            corners = mark.edges[:, [0, 2, 1, 2, 1, 3, 0, 3]].reshape(-1, 4, 2)
            ax.add_collection(PolyCollection(list(corners), alpha=mark.opacity, lw=0, **look))
        case Note():
            gap = {"left": 1, "center": 0, "right": -1}[mark.align] * NOTE_GAP * POINTS_PER_PIXEL
            look |= {"textcoords": "offset points", "ha": mark.align, "va": "center", "size": TEXT}
            ax.annotate(plain(mark.text), (mark.x, mark.y), (gap, 0), **look)


def _line(mark: Dots | Curve) -> Line2D:
    x, y = np.atleast_1d(mark.x, mark.y)
    if isinstance(mark, Curve):
        width = mark.width * POINTS_PER_PIXEL
        return Line2D(x, y, color=mark.colour, lw=width, ls=(0, mark.dashes or None))
    edge = 0.6 if mark.shape == "x" else 0  # a cross is all edge
    look: dict[str, Any] = {"ms": mark.size * POINTS_PER_PIXEL, "mew": edge, "alpha": mark.opacity}
    return Line2D(x, y, ls="", color=mark.colour, marker=mark.shape, **look)


def _handle(mark: Mark) -> Artist:
    if isinstance(mark, Dots | Curve):
        return _line(mark)
    return Patch(color=mark.colour, alpha=getattr(mark, "opacity", 1), lw=0)
