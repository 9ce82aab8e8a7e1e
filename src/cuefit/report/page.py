"""One self-contained HTML page from sections of text, tables and plots."""

import re
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from cuefit.report.charts.chart import Chart
from cuefit.report.charts.svg import svg
from cuefit.report.tables import Column, Grid, Table, grid

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Location = str | PathLike[str]
ALWAYS_PRINTED = 2
"""The sections of more participants than this are printed only on request."""


@dataclass(frozen=True, eq=False)
class Plot:
    """A picture on a page. Plots in a row sit side by side where they fit.

    Attributes
    ----------
    drawn : matplotlib Figure, or any Axes of it
    caption : str
    """

    drawn: "Axes | Figure | Chart"
    caption: str = ""


class Card(NamedTuple):
    """A narrow column under a small heading. Cards in a row sit side by side."""

    title: str
    blocks: Sequence["Block"]


class Person(NamedTuple):
    """One participant's section. Their name in any table's `participant` column links to it."""

    name: str
    title: str
    blocks: Sequence["Block"]


class People(NamedTuple):
    """The participants' sections, under a list of links to them."""

    each: Sequence[Person]


Block = str | Table | Plot | Grid | Card | People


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
    path: Location,
    title: str,
    sections: Sequence[Section],
    lead: str = "",
    alarm: bool = False,
    *,
    figures: Location | None = None,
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
    figures
        A folder in which to save each figure as an SVG file too, numbered as on the page.
    """
    people = [p for s in sections for b in s.blocks if isinstance(b, People) for p in b.each]
    # Anchors are numbers, so that no name of the user's has to be valid as one.
    content = _Content({each.name: f"participant-{i}" for i, each in enumerate(people, 1)})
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
        sections=[(each.title, content.shown(each.blocks, each.title)) for each in sections],
        version=version("cuefit"),
    )
    Path(path).write_text(html, encoding="utf-8")
    if figures is not None:
        for name, picture in content.figures.items():
            Path(figures).mkdir(parents=True, exist_ok=True)
            Path(figures, name).write_text(picture, encoding="utf-8")


@dataclass
class _Content:
    """Makes blocks ready for the template, and gathers the figures on the way."""

    anchors: dict[str, str]
    figures: dict[str, str] = field(default_factory=dict)

    def shown(self, blocks: Sequence[Block], section: str | None) -> list[dict[str, Any]]:
        """Plots are numbered and saved under their `section`. A participant's own have none."""
        return [self._block(block, section) for block in blocks if block != ""]

    def _block(self, block: Block, section: str | None) -> dict[str, Any]:
        match block:
            case Plot():
                return self._plot(block, section)
            case Table():
                return self._block(grid(block), section)
            case Grid():
                parts = [self._table(columns) for columns in block.parts()]
                return {"kind": "table", "parts": parts, **block._asdict()}
            case Card():
                blocks = self.shown(block.blocks, section)
                return {"kind": "card", "title": block.title, "blocks": blocks}
            case People():
                each = [(p, self.anchors[p.name], self.shown(p.blocks, None)) for p in block.each]
                return {"kind": "people", "each": each, "many": len(each) > ALWAYS_PRINTED}
        return {"kind": "text", "text": block}

    def _plot(self, plot: Plot, section: str | None) -> dict[str, Any]:
        shown: dict[str, Any] = {"kind": "plot", "caption": plot.caption, "number": None}
        if isinstance(plot.drawn, Chart):
            picture = svg(plot.drawn)
            shown |= {"svg": Markup(picture), "width": plot.drawn.width}  # `svg` escapes all text
        else:
            from cuefit.report.style import as_svg  # matplotlib takes 0.4 s to import

            picture, width = as_svg(plot.drawn)
            # Its styles and ids would clash with the page's, so it is an image.
            shown |= {"svg": None, "data": b64encode(picture.encode()).decode(), "width": width}
        if section is not None:
            shown["number"] = len(self.figures) + 1
            words = re.findall("[a-z0-9]+", section.lower()[:40])
            self.figures["-".join([f"{shown['number']:02}", *words]) + ".svg"] = picture
        return shown

    def _table(self, columns: Sequence[Column]) -> dict[str, Any]:
        rows = zip(*map(self._cells, columns), strict=True)
        body = "".join(f"<tr>{''.join(row)}</tr>\n" for row in rows)
        return {"columns": columns, "body": Markup(body)}

    def _cells(self, column: Column) -> list[str]:
        """Each distinct text is escaped once, which the template would do for every cell."""
        look = ' class="n"' if column.numeric else ' class="long"' if column.wraps else ""
        anchors = self.anchors if column.name == "participant" else {}
        cells = {}
        for text in set(column.cells):
            shown = escape(text)
            inside = f'<a href="#{anchors[text]}">{shown}</a>' if text in anchors else shown
            cells[text] = f"<td{look}>{inside}</td>"
        return [cells[text] for text in column.cells]
