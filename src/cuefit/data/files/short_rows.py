"""Rows of a text file that have fewer cells than the others.

Cells that are missing from the end of a row are blanks. One that is missing from the middle moves
every later cell into the wrong column, and the row's last cell then looks like the last column's.
"""

import numpy as np
import pandas as pd

from cuefit.data import values
from cuefit.data.files import summaries
from cuefit.data.table import InputTable
from cuefit.data.values import Codes, Floats
from cuefit.errors import InputError

# Fewer short rows than this are slips, and not a phase that saves fewer columns.
_LEAST_FOR_A_PHASE = 3


def check(table: InputTable, cells: Codes, spaced: bool) -> None:
    """Stop unless the short rows lack only their last cells. `cells` counts each row's.

    Separators such as commas can mark an empty cell, so there it takes a sign of a shift to stop.
    Spaces cannot, so there it takes a sign that nothing has shifted to go on.
    """
    width = table.frame.shape[1]
    full = cells >= width
    if full.all() or not full.any():
        return
    labelled = table.frame.iloc[:, 0].map(summaries.is_label).to_numpy(dtype=bool)
    doubtful = np.zeros(len(table), dtype=bool)
    for n in np.unique(cells[~full]):
        short = (cells == n) & ~labelled
        # A row may end in cells that are always empty, such as a place for remarks.
        used = np.flatnonzero(table.frame.iloc[short, :n].notna().any())
        at = n - 1 if spaced or not len(used) else used[-1]
        last = table.frame.iloc[short, at]
        own = _distance(last, table.frame.iloc[full, at], table.decimal)
        shifted = _distance(last, table.frame.iloc[full, at + width - n], table.decimal)
        if spaced:
            # A written NA looks like any column, so the other short rows speak for its row.
            written = ~values.among(last, [""])
            doubtful[short] = ((shifted <= own) & written) | (written.sum() < _LEAST_FOR_A_PHASE)
        else:
            doubtful[short] = shifted < own
    if doubtful.any():
        first = doubtful.argmax()
        raise InputError(
            f"{table.place(first)} has {cells[first]} cells where others have {width}, and may "
            f"lack one in the middle. Such rows are: {values.listed(table.row[doubtful])}. Write "
            "NA for each missing cell, or give --short-rows end if only last cells are missing."
        )


def last_is_cut_off(table: InputTable, cells: Codes) -> bool:
    """For a file without a final line break: whether its last row is short as no other is."""
    alone = len(cells) > 1 and cells[-1] not in cells[:-1]
    short = cells[-1] < min(table.frame.shape[1], cells.max())
    return bool(alone and short) and not summaries.is_label(table.frame.iloc[-1, 0])


def _distance(cells: pd.Series, column: pd.Series, decimal: str | None) -> Floats:
    """How far each cell lies outside a column's range. A word is near only to other words."""
    numbers, words = values.numbers(cells, decimal)
    known, known_words = values.numbers(column, decimal)
    known = known[np.isfinite(known)]
    distance = np.full(len(cells), np.inf)
    if len(known):
        distance = np.abs(numbers - np.clip(numbers, known.min(), known.max()))
    if known_words.any():
        seen = cells.map(values.fold).isin(set(column[known_words].map(values.fold)))
        distance[words] = np.where(seen[words], 0, 1)
    return np.where(np.isnan(distance), np.inf, distance)
