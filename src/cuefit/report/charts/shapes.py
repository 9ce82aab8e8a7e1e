"""The SVG elements for marks whose coordinates are already pixels. Each mark is a few paths."""

from collections.abc import Iterator, Sequence
from html import escape

import numpy as np

from cuefit.models.parameters import Array
from cuefit.report.charts.chart import NOTE_GAP, Boxes, Curve, Dots, Lines, Mark, Note
from cuefit.report.labels import printable

TEXT = 11
"""The size of all text, in pixels."""
MIDLINE = 0.35 * TEXT
"""From the middle of a line of text to its baseline."""
MERGED_ABOVE = 2000
"""Of more dots than this, those on one pixel are written once, and darker."""
_CORNERS: dict[str, list[tuple[float, float]]] = {
    "^": [(-1, 0.9), (1, 0.9), (0, -1.1)],
    "v": [(-1, -0.9), (1, -0.9), (0, 1.1)],
    "<": [(0.9, -1), (0.9, 1), (-1.1, 0)],
    ">": [(-0.9, -1), (-0.9, 1), (1.1, 0)],
    "s": [(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)],
    "D": [(0, -1.2), (1.2, 0), (0, 1.2), (-1.2, 0)],
}
"""Of each shape, in radii from its middle."""


def element(mark: Mark) -> str:
    match mark:
        case Dots():
            return "".join(_dots(mark))
        case Curve():
            dashes = " ".join(f"{each * mark.width:g}" for each in mark.dashes)
            look = f' stroke-dasharray="{dashes}"' if dashes else ""
            return _stroke(_through([np.c_[mark.x, mark.y]]), mark.colour, mark.width, look)
        case Lines():
            return _stroke(_through(mark.lines), mark.colour, mark.width, _opacity(mark.opacity))
        case Boxes():
            outlines = (
                f"M{left:.1f} {top:.1f}H{right:.1f}V{bottom:.1f}H{left:.1f}z"
                for left, right, bottom, top in mark.edges.tolist()
            )
            return _fill("".join(outlines), mark.colour, _opacity(mark.opacity))
        case Note():
            gap = {"left": NOTE_GAP, "center": 0, "right": -NOTE_GAP}[mark.align]
            return text(mark.x + gap, mark.y, mark.text, mark.align, f' fill="{mark.colour}"')


def text(x: float, y: float, words: str, align: str, look: str = "", turned: bool = False) -> str:
    """One line, with its middle at height y. If `turned`, it reads upwards with its middle at x."""
    anchor = {"left": "", "center": ' text-anchor="middle"', "right": ' text-anchor="end"'}[align]
    place = f'x="{x:.1f}" y="{y + MIDLINE:.1f}"'
    if turned:
        place = f'transform="translate({x + MIDLINE:.1f} {y:.1f}) rotate(-90)"'
    return f"<text {place}{anchor}{look}>{escape(printable(words))}</text>"


def _opacity(opacity: float) -> str:
    return f' opacity="{opacity:.2g}"' if opacity < 1 else ""


def _fill(path: str, colour: str, look: str) -> str:
    return f'<path d="{path}" fill="{colour}"{look}/>' if path else ""


def _stroke(path: str, colour: str, width: float, look: str = "") -> str:
    drawn = f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="{width:.2g}"{look}/>'
    return drawn if path else ""


def _through(lines: Sequence[Array]) -> str:
    paths = []
    for line in lines:
        points = _corners(line[np.isfinite(line).all(1)]).tolist()
        if len(points) > 1:
            paths.append("M" + " ".join(f"{x:.1f} {y:.1f}" for x, y in points))
    return "".join(paths)


def _corners(points: Array) -> Array:
    """Without the points at which a line goes straight on, as most of a bound's do."""
    if len(points) < 3:
        return points
    steps = np.diff(points, axis=0)
    turns = abs(np.diff(np.arctan2(steps[:, 1], steps[:, 0]))) > 1e-6
    return points[np.r_[True, turns, True]]


def _dots(dots: Dots) -> Iterator[str]:
    """A path for each size, in steps of half a pixel, and for each depth of merged dots."""
    x, y, size = np.broadcast_arrays(np.atleast_1d(dots.x), dots.y, dots.size)
    table = np.c_[x, y, np.round(2 * size) / 2]
    table = table[np.isfinite(table).all(1)]
    depth = np.ones(len(table))
    if len(table) > MERGED_ABOVE:
        table[:, :2] = table[:, :2].round()
        _, first, counts = np.unique(
            table @ [1, 1e4, 2e8],  # one number for each place and size, as no side is that long
            return_index=True,
            return_counts=True,
        )
        table, depth = table[first], 2 ** np.log2(counts).round()
    paths: dict[tuple[float, float], list[str]] = {}
    for (across, down, diameter), deep in zip(table.tolist(), depth.tolist(), strict=True):
        paths.setdefault((diameter, deep), []).append(f"M{across:.4g} {down:.4g}")
    for (diameter, deep), moves in paths.items():
        yield _shapes(moves, dots, diameter, _opacity(1 - (1 - dots.opacity) ** deep))


def _shapes(moves: list[str], dots: Dots, size: float, look: str) -> str:
    def after_each(steps: str) -> str:
        return steps.join(moves) + steps

    radius = size / 2
    if dots.shape == "o":  # the round ends of a very short line take a third of a circle's bytes
        return _stroke(after_each("h.01"), dots.colour, size, f' stroke-linecap="round"{look}')
    if dots.shape == "x":
        cross = f"m{-radius:g} {-radius:g}l{size:g} {size:g}m0 {-size:g}l{-size:g} {size:g}"
        return _stroke(after_each(cross), dots.colour, 0.8, look)
    steps = np.diff(radius * np.array([(0, 0), *_CORNERS[dots.shape]]), axis=0)
    outline = " ".join(f"{step:.2g}" for step in steps.ravel().tolist())
    return _fill(after_each(f"m{outline}z"), dots.colour, look)
