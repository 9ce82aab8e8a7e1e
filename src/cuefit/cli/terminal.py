"""Tables for a person at a terminal."""

import sys
from typing import Any


def show_table(table: Any, digits: int = 2) -> None:
    """Print a data frame's columns. Its text is never read as markup."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    def cell(value: Any) -> Text:
        if isinstance(value, float):
            return Text("" if value != value else f"{value:,.{digits}f}")
        return Text(str(value))

    shown = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for name, kind in table.dtypes.items():
        justify: Any = "right" if kind.kind in "iuf" else "left"
        shown.add_column(Text(str(name).replace("_", " ")), justify=justify, overflow="fold")
    for row in table.itertuples(index=False):
        shown.add_row(*map(cell, row))
    Console(width=None if sys.stdout.isatty() else 160).print(shown)
