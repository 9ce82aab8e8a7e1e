"""The look of matplotlib's plots. Nothing here touches pyplot or outlasts a call."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from io import StringIO
from math import ceil
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from cuefit.report.labels import distinct, printable
from cuefit.report.palette import GREY, INK

STYLE: dict[Any, Any] = {
    "font.family": "sans-serif",
    "font.size": 9,
    "text.color": INK,
    "text.usetex": False,
    "text.parse_math": True,  # which `plain` counts on
    "axes.titlesize": 9,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.labelsize": 9,
    "axes.labelcolor": INK,
    "axes.edgecolor": GREY,
    "axes.facecolor": "white",
    "axes.linewidth": 0.6,
    "axes.grid": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.facecolor": "white",
    "legend.fontsize": 8,
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 4,
}

PIXELS_PER_INCH = 96
"""Of CSS."""

Size = tuple[float, float]
"""Width and height in inches. A figure up to 3.9 inches wide fits a phone."""


def plain(text: object) -> str:
    """Escape a label, so that matplotlib neither reads `$x$` as maths nor hides `_a`.

    Parameters
    ----------
    text
        The label as a user wrote it.

    Returns
    -------
    str
    """
    shown = "\n".join(map(printable, str(text).split("\n"))).replace("$", r"\$")
    return f"\N{ZERO WIDTH SPACE}{shown}" if shown.startswith("_") else shown


def panels(n: int, columns: int = 3, size: Size = (2.6, 2.4)) -> list[Axes]:
    """Make axes in rows on one new figure.

    Parameters
    ----------
    n
        How many.
    columns
        The most in a row.
    size
        The width and height of each, in inches.

    Returns
    -------
    list of matplotlib.axes.Axes
    """
    columns = min(n, columns)
    rows = ceil(n / columns)
    with rc_context(STYLE):
        figure = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
        made = [figure.add_subplot(rows, columns, i + 1) for i in range(n)]
    for ax in made:  # ticks come into being when drawn, by which time the style has gone
        ax.tick_params(labelsize=8, color=GREY, labelcolor=INK, length=2.5, width=0.6)
    return made


@contextmanager
def canvas(ax: Axes | None = None, size: Size = (4.0, 3.0)) -> Iterator[Axes]:
    """Put the report's style in force for a `with` block.

    Parameters
    ----------
    ax
        The axes to draw on. By default, those of a new figure.
    size
        The width and height of a new figure, in inches.

    Yields
    ------
    matplotlib.axes.Axes
    """
    with rc_context(STYLE):
        yield panels(1, size=size)[0] if ax is None else ax


def legend(ax: Axes, handles: Mapping[str, Any], **options: Any) -> None:
    """Draw a key, to the right of the axes unless `options` place it.

    Parameters
    ----------
    ax
        The axes that it explains.
    handles
        Each label with its artist.
    **options
        Those of matplotlib's `Axes.legend`.
    """
    if "loc" not in options:
        options = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "borderaxespad": 0, **options}
    ax.legend(list(handles.values()), [plain(name) for name in distinct(handles)], **options)


def as_svg(drawn: Axes | Figure) -> tuple[str, float]:
    """A figure as SVG, the same each time, and its width in CSS pixels."""
    figure = drawn.figure.figure if isinstance(drawn, Axes) else drawn
    out = StringIO()
    # Text stays text, so the browser supplies any glyph that matplotlib's font lacks.
    keep_text: dict[Any, Any] = {"svg.fonttype": "none", "svg.hashsalt": "cuefit"}
    with rc_context(STYLE | keep_text), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        # `savefig` would draw everything twice, the first time only to lay it out.
        before, dpi = figure.canvas, figure.dpi
        try:
            figure.set_dpi(150)
            FigureCanvasSVG(figure).print_svg(out, metadata={"Date": None})
        finally:
            figure.set_canvas(before)
            figure.set_dpi(dpi)
    return out.getvalue(), figure.get_figwidth() * PIXELS_PER_INCH
