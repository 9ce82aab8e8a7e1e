"""Tables for a reader: numbers rounded, and never wider than a printed page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isnan
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cuefit.report.labels import number, text_width

LONG_TABLE, MOST_ROWS = 25, 3000
# Widths are in units of the font's size, which is 11 pixels in print.
PRINTED = 61
"""A4 leaves 680 pixels, or just under 62 of these."""
SHORT = 13
"""A column with no cell wider than this is never wrapped."""
WRAPPED, PADDING, BOLD = 9, 1.2, 1.1
"""The least width of any other column, that of a cell's margins (both as in the page's style), and
how much wider a heading's type is."""


@dataclass(frozen=True, eq=False)
class Table:
    """A data frame, shown without its index. A long one is folded away under its caption.

    Past 3,000 rows it is cut short, and says so. One that is too wide for a printed page is
    continued below, with its leading columns of text repeated.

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


class Column(NamedTuple):
    name: str
    cells: Sequence[str]
    numeric: bool = False

    @property
    def widest(self) -> float:
        return max(map(text_width, set(self.cells)), default=0)

    @property
    def wraps(self) -> bool:
        return not self.numeric and self.widest > SHORT

    @property
    def heading(self) -> float:
        """The width of its heading's longest word."""
        return BOLD * max(map(text_width, self.name.split()), default=0)

    @property
    def breaks(self) -> bool:
        """Whether its heading has to break within a word."""
        return self.heading > SHORT

    @property
    def least_width(self) -> float:
        cells = WRAPPED if self.wraps else self.widest
        return max(cells, WRAPPED if self.breaks else self.heading) + PADDING


class Grid(NamedTuple):
    """A table whose cells are text already. Thousands of these cost less than data frames would."""

    columns: Sequence[Column]
    caption: str = ""
    folded: bool = False

    def parts(self) -> list[list[Column]]:
        """As many tables as it takes to fit a printed page. Each begins with what names a row."""
        widths = [column.least_width for column in self.columns]
        if sum(widths) <= PRINTED:
            return [list(self.columns)]
        naming = max(next((i for i, c in enumerate(self.columns) if c.numeric), 1), 1)
        while naming > 1 and sum(widths[:naming]) > PRINTED * 0.6:
            naming -= 1
        parts: list[list[Column]] = []
        room = 0.0
        for column, width in zip(self.columns[naming:], widths[naming:], strict=True):
            if width > room:
                parts.append(list(self.columns[:naming]))
                room = PRINTED - sum(widths[:naming])
            parts[-1].append(column)
            room -= width
        return parts or [list(self.columns)]


def grid(table: Table) -> Grid:
    columns = [
        Column(str(name), _cells(column, table.digits), column.dtype.kind in "iuf")
        for name, column in table.frame.head(MOST_ROWS).items()
    ]
    length, caption = len(table.frame), table.caption
    folded = table.folded or length > LONG_TABLE
    if folded:
        first = f"the first {MOST_ROWS} of " if length > MOST_ROWS else ""
        caption = f"{caption} ({first}{length} {'row' if length == 1 else 'rows'})"
    return Grid(columns, caption, folded)


def spaced(frame: pd.DataFrame) -> pd.DataFrame:
    """With headings that read as words, and can wrap."""
    return frame.rename(columns=lambda name: name.replace("_", " "))


def _cells(column: pd.Series, asked: int | Mapping[str, int] | None) -> list[str]:
    digits = asked.get(str(column.name)) if isinstance(asked, Mapping) else asked
    if column.dtype.kind == "f" and digits is None:
        values = column.to_numpy(float, na_value=np.nan)
        finite = values[np.isfinite(values)]
        digits = 0 if ((finite == finite.round()) & (abs(finite) < 1e12)).all() else None
    return [cell(value, digits) for value in column.tolist()]


def cell(value: Any, digits: int | None = None) -> str:
    if isinstance(value, float):
        # Written out in full, a runaway estimate would be wider than the page.
        return "" if isnan(value) else number(value, digits if abs(value) < 1e12 else None)
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    return "" if pd.isna(value) else str(value)
