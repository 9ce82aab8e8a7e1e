"""How a result shows itself in a notebook."""

from collections.abc import Iterable
from html import escape

import pandas as pd


def as_html(
    headline: str, table: pd.DataFrame, notes: Iterable[str] = (), number_format: str = "{:.2f}"
) -> str:
    """A headline, a table without its index, and a paragraph for each note. All text is escaped."""
    shown = table.to_html(index=False, float_format=number_format.format, na_rep="")
    paragraphs = "".join(f"<p>{escape(note)}</p>" for note in notes)
    return f"<p><b>{escape(headline)}</b></p>{shown}{paragraphs}"
