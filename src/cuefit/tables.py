"""CSV files that are safe to open in a spreadsheet, and that read back as they were."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

# A spreadsheet would run these as a formula, unless they are a number or a lone sign.
_RISKY = re.compile(r"(?![+-]?\d*\.?\d*(e[+-]?\d+)?\Z)(\s*[=+\-@]|['\t\r])", re.IGNORECASE)


def _quoted(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _RISKY.match(cell) else cell


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table that is safe to open in a spreadsheet.

    Parameters
    ----------
    table : pandas.DataFrame
        Text in it that could be taken for a formula gains a leading apostrophe.
    path : path
        The file to write.
    """
    safe = table.rename(columns=_quoted)
    for name in safe.columns[[kind.kind == "O" for kind in safe.dtypes]]:
        risky = {
            cell: _quoted(cell) for cell in safe[name].dropna().unique() if _quoted(cell) != cell
        }
        if risky:
            safe[name] = (
                safe[name].astype(object).map(lambda cell, risky=risky: risky.get(cell, cell))
            )
    safe.to_csv(path, index=False, lineterminator="\n")


def read_csv(path: Path, texts: Iterable[str]) -> pd.DataFrame:
    """What `write_csv` wrote. The columns in `texts` stay text, even `007` or `NA`."""
    verbatim = {_quoted(name): str for name in texts}
    table = pd.read_csv(
        path, converters=verbatim, keep_default_na=False, na_values="", engine="python"
    )
    for name in table.columns[[kind.kind == "O" for kind in table.dtypes]]:
        cells = table[name].fillna("") if name in verbatim else table[name]
        table[name] = cells.map(
            lambda cell: cell.removeprefix("'") if isinstance(cell, str) else cell
        )
    return table.rename(columns=lambda name: name.removeprefix("'"))


def beside(
    users: Mapping[str, Any], ours: Mapping[str, Any], taken: Iterable[str] = ()
) -> dict[str, Any]:
    """The user's columns, then ours. One of theirs that has a name of ours, or one that is
    `taken`, gains an underscore."""
    clashing = {*ours, *taken}
    renamed = {f"{name}_" if name in clashing else name: each for name, each in users.items()}
    return renamed | dict(ours)
