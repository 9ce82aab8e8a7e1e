"""One self-contained HTML page from sections of text, tables and plots."""

import warnings
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from cuefit.report.style import STYLE, number

LONG_TABLE, MOST_ROWS = 25, 3000
SHORT_CELL = 24
"""A column with no cell longer than this is never wrapped."""


@dataclass(frozen=True, eq=False)
class Table:
    """A data frame, shown without its index. A long one is folded away under its caption.

    Past 3,000 rows it is cut short, and says so.

    Attributes
    ----------
    frame : pandas.DataFrame
    caption : str
    digits : int or dict, optional
        Decimal places, for all columns or by name. The default is three significant figures.
    folded : bool
        Whether to fold it away however short it is.
    """

    frame: pd.DataFrame
    caption: str = ""
    digits: int | Mapping[str, int] | None = None
    folded: bool = False


@dataclass(frozen=True, eq=False)
class Plot:
    """A picture on a page. Plots in a row sit side by side where they fit.

    Attributes
    ----------
    drawn : matplotlib Figure, or any Axes of it
    caption : str
    """

    drawn: Axes | Figure
    caption: str = ""


Block = str | Table | Plot


@dataclass(frozen=True)
class Section:
    """A heading and what stands under it.

    Attributes
    ----------
    title : str
    blocks : sequence of str, Table or Plot
        A string is a paragraph of plain text.
    """

    title: str
    blocks: Sequence[Block]


def write_page(
    path: str | PathLike[str],
    title: str,
    sections: Sequence[Section],
    lead: str = "",
    alarm: bool = False,
) -> None:
    """Write a page that needs no other file and runs no script.

    Parameters
    ----------
    path
        The HTML file to write.
    title
        The page's heading.
    sections
        Its content. All text is shown as text, never read as HTML.
    lead
        The main finding, which stands under the title.
    alarm
        Whether to show the lead as a warning.
    """
    templates = Environment(
        loader=PackageLoader("cuefit.report", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    html = templates.get_template("page.html").render(
        title=title,
        lead=lead,
        alarm=alarm,
        sections=[(each.title, [_shown(block) for block in each.blocks]) for each in sections],
        version=version("cuefit"),
    )
    Path(path).write_text(html, encoding="utf-8")


def _shown(block: Block) -> dict[str, Any]:
    if isinstance(block, Plot):
        return {"kind": "plot", "caption": block.caption, "svg": _svg(block.drawn)}
    if isinstance(block, Table):
        columns = [column for _, column in block.frame.head(MOST_ROWS).items()]
        return {
            "kind": "table",
            "caption": block.caption,
            "names": list(block.frame.columns),
            "classes": [_style(column) for column in columns],
            "rows": list(zip(*(_cells(column, block.digits) for column in columns), strict=True)),
            "length": len(block.frame),
            "folded": block.folded or len(block.frame) > LONG_TABLE,
        }
    return {"kind": "text", "text": block}


def _svg(drawn: Axes | Figure) -> str:
    figure = drawn.figure.figure if isinstance(drawn, Axes) else drawn
    out = BytesIO()
    # Text stays text, so the browser supplies any glyph that matplotlib's font lacks.
    keep_text: dict[Any, Any] = {"svg.fonttype": "none", "svg.hashsalt": "cuefit"}
    with rc_context(STYLE | keep_text), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        # `savefig` would draw everything twice, the first time only to lay it out.
        canvas, dpi = figure.canvas, figure.dpi
        try:
            figure.set_dpi(150)
            FigureCanvasSVG(figure).print_svg(out, metadata={"Date": None})
        finally:
            figure.set_canvas(canvas)
            figure.set_dpi(dpi)
    return b64encode(out.getvalue()).decode()


def _style(column: pd.Series) -> str:
    if column.dtype.kind in "iuf":
        return "n"
    return "short" if all(len(str(value)) <= SHORT_CELL for value in column.unique()) else "long"


def _cells(column: pd.Series, asked: int | Mapping[str, int] | None) -> list[str]:
    digits = asked.get(str(column.name)) if isinstance(asked, Mapping) else asked
    if column.dtype.kind == "f" and digits is None:
        values = column.to_numpy(float, na_value=np.nan)
        finite = values[np.isfinite(values)]
        digits = 0 if ((finite == finite.round()) & (abs(finite) < 1e12)).all() else None
    return [_cell(value, digits) for value in column.tolist()]


def _cell(value: Any, digits: int | None) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if pd.isna(value):
        return ""
    return number(value, digits) if isinstance(value, float) else str(value)
