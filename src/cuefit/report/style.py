"""The look that every plot shares. Nothing here touches pyplot or outlasts a call."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain, count
from math import ceil
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.colors import hsv_to_rgb, to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

INK, GREY, FAINT = "#222222", "#8a8a8a", "#dddddd"

# Okabe and Ito's colours, then Paul Tol's muted ones: both sets suit colour-blind readers.
PALETTE = (
    *("#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9"),
    *("#332288", "#999933", "#882255", "#44AA99", "#117733", "#AA4499"),
)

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

Size = tuple[float, float]
"""Width and height in inches. A page's column is 8 inches wide."""


MANY_DOTS = 1000
"""More dots than this are drawn as an image, which keeps a vector file small and quick."""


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
    # Control characters would make an SVG file invalid.
    shown = "".join(c if c.isprintable() or c == "\n" else " " for c in str(text))
    shown = shown.replace("$", r"\$")
    return f"\N{ZERO WIDTH SPACE}{shown}" if shown.startswith("_") else shown


def brief(text: object, most: int = 28) -> str:
    """A label without its middle, if it would leave the plot no room. It still needs `plain`."""
    text, half = str(text), most // 2
    return text if len(text) <= most else f"{text[: half - 1]}…{text[-half:]}"


def number(value: float, digits: int | None = None) -> str:
    """For reading: by default three significant figures, or one decimal place if that is more."""
    if digits is not None:
        text = f"{value:z,.{digits}f}"
    elif 99.95 <= abs(value) < 1e7:
        text = f"{value:,.1f}"
    else:
        text = f"{value:#.3g}" if value else "0"
    return text.replace("-", "\N{MINUS SIGN}").replace("inf", "∞")


def colours(names: Iterable[str]) -> dict[str, str]:
    """Give each name a colour, by its position.

    Parameters
    ----------
    names
        Pass `fits.models`, and a model has the colour that it has in the report.

    Returns
    -------
    dict
        Each name's colour.
    """
    further = (to_hex(tuple(hsv_to_rgb((i * 0.382 % 1, 0.45, 0.7)))) for i in count())
    return dict(zip(dict.fromkeys(names), chain(PALETTE, further), strict=False))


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
    ax.legend(list(handles.values()), [plain(brief(name)) for name in handles], **options)


def dots(ax: Axes, x: ArrayLike, y: ArrayLike, colour: str, **options: Any) -> Line2D:
    """Points that grow smaller and fainter as they grow in number."""
    n = np.size(x)
    crowding = min(1.0, (30 / max(n, 1)) ** 0.25)
    look: dict[str, Any] = {
        "marker": "o",
        "ms": max(4.5 * crowding, 1.5),
        "alpha": 0.85 * crowding,
        "mew": 0,
    }
    return ax.plot(x, y, ls="", color=colour, rasterized=n > MANY_DOTS, **look | options)[0]


def jitter(n: int, width: float = 0.22) -> ArrayLike:
    """Offsets that set the dots of a strip apart, the same every time."""
    return ((np.arange(n) * 0.618 + 0.5) % 1 * 2 - 1) * width


def name_rows(ax: Axes, names: Iterable[object]) -> None:
    """Label the rows at 0, 1, ..., from the top down."""
    labels = [plain(brief(name)) for name in names]
    ax.set_yticks(range(len(labels)), labels)
    ax.set_ylim(max(len(labels), 1) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
