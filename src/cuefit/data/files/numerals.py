"""Keep a column as text where reading it as numbers would lose how it was written.

As numbers, 007 is 7, the tenth list 1.10 is the first list 1.1, and a German 1.250 is 1.25. Whether
that does harm shows only in the whole study, so each file keeps such text and `settled` decides.
"""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from cuefit.data import values
from cuefit.data.reading import Reading
from cuefit.data.table import InputTable, find

# A column with more values than this holds measurements, and not the names of levels.
_MOST_LEVELS = 1000
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}")
# Small whole numbers and rows of nines are customary codes, and say nothing about the scale.
_WHOLE = re.compile(r"[+-]?(?!9+$)[1-9]\d{1,2}")
_LEADING_ZERO = re.compile(rb'0(?<![^\s,;|"]0)\d+(?![^\s,;|"])')
_TRAILING_ZERO = re.compile(rb"\.[1-9]\d*0(?!\d)")
_THREE_DECIMALS = re.compile(rb"\.\d{3}(?!\d)")


def suspects(frame: pd.DataFrame, text: bytes) -> list[int]:
    """The columns of numbers to read again as text. Most files have none, and are read once."""
    numeric = {i: frame[i].to_numpy() for i in frame if values.is_numeric(frame[i])}
    distinct = {i: pd.unique(cells[np.isfinite(cells)]) for i, cells in numeric.items()}
    few = [i for i, found in distinct.items() if 0 < len(found) <= _MOST_LEVELS]
    fractions = [i for i in few if (distinct[i] % 1).any()]
    whole = [i for i in few if i not in fractions]
    floats = [i for i, cells in numeric.items() if cells.dtype.kind == "f"]
    grouped = [i for i in floats if _could_be_thousands(distinct[i])]
    forms = [(whole, _LEADING_ZERO), (fractions, _TRAILING_ZERO), (grouped, _THREE_DECIMALS)]
    return sorted({i for columns, form in forms if columns and form.search(text) for i in columns})


def _could_be_thousands(numbers: np.ndarray) -> bool:
    sizes = np.abs(numbers[numbers != 0])
    return bool(len(sizes)) and sizes.min() >= 1 and sizes.max() < 1000


def says_more_than_numbers(texts: Collection[str]) -> bool:
    """Whether one file's cells must stay text until the other files have been seen."""
    dotted = [text for text in texts if "." in text]
    if dotted and all(map(_GROUPED.fullmatch, dotted)):
        return True
    # Padded cells such as 0.50 show that a 2.50 in another file is no name either.
    padded = any(text.endswith("0") for text in dotted)
    return padded or any(map(values.is_id, texts))


def settled(table: InputTable, reading: Reading, convert: bool) -> InputTable:
    """Doubt points that may group thousands, and `convert` text that is only numbers."""
    frame = table.frame
    ids = {find(name, frame.columns) for name in (reading.participant, reading.stimulus) if name}
    converted = {}
    for name in frame.columns:
        if name in ids or frame[name].dtype.kind != "O":
            continue
        codes, cells = values.distinct(frame[name])
        if not any(values.is_number(values.clean(cell)) for cell in cells[:_MOST_LEVELS]):
            continue
        texts = [values.clean(cell) for cell in cells]
        if not table.decimal and _thousands_likely(texts):
            table = replace(table, decimal=values.COMMAS_SEEN)
        elif convert and _only_numbers(texts, table.decimal):
            numbers = pd.to_numeric(pd.Series(texts, dtype=object))
            converted[name] = numbers.reindex(codes).to_numpy()
    return replace(table, frame=table.frame.assign(**converted)) if converted else table


def _only_numbers(texts: list[str], decimal: str | None) -> bool:
    written = [text for text in texts if text.casefold() not in values.BLANKS]
    doubtful = decimal not in (None, ".") and any("." in text for text in written)
    plain = len(written) == len(texts) and all(map(values.is_number, written))
    return plain and not doubtful and not values.are_names(written)


def _thousands_likely(texts: list[str]) -> bool:
    """800 beside 1.250: a program that writes three decimals would have written 800.000."""
    dotted = [text for text in texts if "." in text and values.is_number(text)]
    whole = [abs(int(text)) for text in texts if _WHOLE.fullmatch(text)]
    if not dotted or not whole or not all(map(_GROUPED.fullmatch, dotted)):
        return False
    # On a log scale, the square root of 1000 lies halfway between the two readings.
    halfway = np.sqrt(1000) * np.median([abs(float(text)) for text in dotted])
    return any(text.endswith("0") for text in dotted) or bool(np.median(whole) > halfway)
