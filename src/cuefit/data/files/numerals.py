"""Keep a column as text where reading it as numbers would lose how it was written.

As numbers, 007 is 7, the tenth list 1.10 is the first list 1.1, and a German 1.250 is 1.25. Whether
that does harm shows only in the whole study, so each file keeps such text and `settled` decides.
"""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from cuefit.data import values
from cuefit.data.reading import Reading
from cuefit.data.table import InputTable, find

# A column with more values than this holds measurements, and not the names of levels.
_MOST_LEVELS = 1000
_FIRST_ROWS = 10 * _MOST_LEVELS
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}")
# Small whole numbers and rows of nines are customary codes, and say nothing about the scale.
_WHOLE = re.compile(r"[+-]?(?!9+$)[1-9]\d{1,2}")
_LEADING_ZERO = re.compile(rb'0(?<![^\s,;|"]0)\d+(?![^\s,;|"])')
_TRAILING_ZERO = re.compile(rb"\.[1-9]\d*0(?!\d)")
_THREE_DECIMALS = re.compile(rb"\.\d{3}(?!\d)")


def suspects(frame: pd.DataFrame, text: bytes) -> list[int]:
    """The columns of numbers to read again as text. Most files have none, and are read once."""
    by_form: dict[re.Pattern[bytes], list[int]] = defaultdict(list)
    for i, (_, column) in enumerate(frame.items()):
        if not values.is_numeric(column):
            continue
        # The first rows can only clear a column. Those that they leave are examined in full.
        cells = column.to_numpy()
        found = np.abs(pd.unique(cells[:_FIRST_ROWS]))
        if cells.dtype.kind != "f":
            if len(found) <= _MOST_LEVELS:
                by_form[_LEADING_ZERO].append(i)
            continue
        found = found[np.isfinite(found)]
        if not len(found) and np.isnan(cells).all():
            continue
        whole, sizes = found % 1 == 0, found[found > 0]
        if len(found) <= _MOST_LEVELS and whole.all():
            by_form[_LEADING_ZERO].append(i)
        # Numberings and grouped thousands have at most three digits after the point.
        if (sizes >= 1).all() and (abs(found - found.round(3)) < 1e-9).all():
            if len(found) <= _MOST_LEVELS:
                by_form[_TRAILING_ZERO].append(i)
            if (sizes < 1000).all():
                by_form[_THREE_DECIMALS].append(i)
    return sorted({i for form, columns in by_form.items() if form.search(text) for i in columns})


def says_more_than_numbers(texts: Collection[str]) -> bool:
    """Whether one file's cells must stay text until the other files have been seen."""
    dotted = [text for text in texts if "." in text]
    if dotted and all(map(_GROUPED.fullmatch, dotted)):
        return True
    padded = any(text.endswith("0") for text in dotted)
    return padded or any(map(values.is_id, texts))


def settled(table: InputTable, reading: Reading, convert: bool) -> InputTable:
    """Doubt points that may group thousands, and `convert` text that is only numbers."""
    frame = table.frame
    ids = {find(name, frame.columns) for name in (reading.participant, reading.stimulus) if name}
    # Levels are called what the user wrote, so 1.10 stays even where there is no 1.1.
    levels = {find(name, frame.columns) for name in reading.by}
    converted = {}
    for name in frame.columns:
        if name in ids or frame[name].dtype.kind != "O":
            continue
        codes, cells = values.distinct(frame[name])
        some = [values.clean(cell) for cell in cells[:_MOST_LEVELS]]
        numerals = list(filter(values.is_number, some))
        could_group = all(_GROUPED.fullmatch(text) for text in numerals if "." in text)
        if not numerals or not (could_group or len(numerals) == len(some)):
            continue
        texts = [values.clean(cell) for cell in cells]
        if not table.decimal and _thousands_likely(texts):
            table = replace(table, decimal=values.COMMAS_SEEN)
        elif convert and name not in levels and _only_numbers(texts, table.decimal):
            numbers = pd.to_numeric(pd.Series(texts, dtype=object))
            converted[name] = numbers.reindex(codes).to_numpy()
    return replace(table, frame=table.frame.assign(**converted)) if converted else table


def _only_numbers(texts: list[str], decimal: str | None) -> bool:
    doubtful = decimal not in (None, ".") and any("." in text for text in texts)
    return all(map(values.is_number, texts)) and not doubtful and not values.are_names(texts)


def _thousands_likely(texts: list[str]) -> bool:
    """800 beside 1.250: a program that writes three decimals would have written 800.000."""
    dotted = [text for text in texts if "." in text and values.is_number(text)]
    whole = [abs(int(text)) for text in texts if _WHOLE.fullmatch(text)]
    if not dotted or not whole or not all(map(_GROUPED.fullmatch, dotted)):
        return False
    # On a log scale, the square root of 1000 lies halfway between the two readings.
    halfway = np.sqrt(1000) * np.median([abs(float(text)) for text in dotted])
    return any(text.endswith("0") for text in dotted) or bool(np.median(whole) > halfway)
