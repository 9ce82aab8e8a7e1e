"""What a cell says, however it was typed.

Text is examined once per distinct value, so the cost follows the values and not the trials.
"""

import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import lru_cache
from string import ascii_letters, digits, punctuation
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Codes = NDArray[np.intp]

BLANKS = frozenset({"", "na", "n/a", "nan", "<na>", "null", "#n/a", "#null!", "undefined", "[]"})
# These can also be a condition, a cue or a key, so they are blank only where a number belongs.
NO_NUMBER = frozenset({"none", ".", "-", "--", "?"})

COMMAS_SEEN = "commas seen"
"""In place of a decimal mark that the user gave: other cells of the file have decimal commas."""

# The same participants' names are spelt and sorted at several steps of reading.
_remembered = lru_cache(maxsize=2**14)
# Whole numbers that span up to this many times their count are ranked faster than by sorting.
_COUNTABLE = 4
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
# Invisible marks, the typographic minus, and the full-width forms of East Asian keyboards.
_FULL_WIDTH = ord("\N{FULLWIDTH DIGIT ZERO}") - ord("0")
_LOOKALIKES = str.maketrans(
    {"\N{BYTE ORDER MARK}": "", "\N{ZERO WIDTH SPACE}": "", "\N{MINUS SIGN}": "-"}
    | {chr(ord(each) + _FULL_WIDTH): each for each in digits + ascii_letters + punctuation}
)
_PLAIN = re.compile(r"[\w.+-]*", re.ASCII)
# A float holds only 15 digits for certain.
_ID = re.compile(r"0\d+|\d{16,}")
# Parts are numbered 1.1 to 1.9, then 1.10. No part is numbered 0.5, 1.0 or 1.05.
_NUMBERING = re.compile(r"[1-9]\d*(\.[1-9]\d*)?")
# Initials and given names, which are blank anywhere but in a column of ids.
_NAMES = frozenset({"NA", "Na", "na", "Nan"})
_LIST_OF_ONE = re.compile(r"""\[\s*(?:u?'([^']*)'|"([^"]*)"|([^,'"]+))\s*\]""")
_WRITTEN_WITH = {
    ".": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}([, ']\d{3})+)(\.\d*)?(e[+-]?\d+)?", re.IGNORECASE),
    ",": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}([. ']\d{3})+)(,\d+)?(e[+-]?\d+)?", re.IGNORECASE),
}


def clean(cell: Any) -> str:
    """A cell as text, without stray spaces. PsychoPy's `['left']` is `left`."""
    if type(cell) is str and _PLAIN.fullmatch(cell):
        return cell
    if isinstance(cell, float | np.floating):
        # Adding zero turns -0.0 into 0.0.
        return "" if np.isnan(cell) else repr(float(cell) + 0.0).removesuffix(".0")
    if cell is None or cell is pd.NA or cell is pd.NaT:
        return ""
    text = str(cell)
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_LOOKALIKES)
    text = " ".join(text.split())
    listed = _LIST_OF_ONE.fullmatch(text)
    return listed[listed.lastindex or 0].strip() if listed else text


def fold(cell: Any) -> str:
    """The form in which names are compared."""
    return clean(cell).casefold()


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def is_id(text: str) -> bool:
    """Digits that would not survive as a number, such as 007."""
    return bool(_ID.fullmatch(text))


def are_names(texts: Collection[str]) -> bool:
    """Whether numerals name things: one is an id such as 007, or 1.10 occurs beside 1.1 or 1.9."""
    if any(map(is_id, texts)):
        return True
    if not all(map(_NUMBERING.fullmatch, texts)):
        return False
    # A program that writes 1.10 for a number would write 1.90, and not 1.9.
    tenths = {text.removesuffix(".10") for text in texts if text.endswith(".10")}
    counted = any(text[:-2] in tenths for text in texts if text[-2:-1] == ".")
    return counted or len(set(map(float, texts))) < len(set(texts))


def spelling(cell: Any, ids: bool = False) -> str:
    """One spelling for 1, 1.0 and " 1", and "" for any blank. 007 and 1.10 stay as they are.

    As `ids`, so does any other numeral, and NA is a name.
    """
    return _spelling(clean(cell), ids)


@_remembered
def _spelling(text: str, ids: bool) -> str:
    if ids and text in _NAMES:
        return text
    if ids:
        text = re.sub(r"^(\d+)\.0+$", r"\1", text)
    elif is_number(text) and not is_id(text) and not _NUMBERING.fullmatch(text):
        text = clean(float(text))
    return "" if text.casefold() in BLANKS else text


def key(cell: Any) -> str:
    """The form in which values are compared loosely: here 007 is 7, and 1.10 is 1.1."""
    text = spelling(cell).casefold()
    if text.isdecimal():
        return text.lstrip("0") or "0"
    return clean(float(text)) if is_number(text) else text


@_remembered
def natural(text: str) -> tuple[Any, ...]:
    """A sort key that puts numbers in order of size, and day2 before day10."""
    if is_number(text):
        return 0, float(text), text
    parts = re.split(r"(\d+)", text.casefold())
    return 1, [float(part) if i % 2 else part for i, part in enumerate(parts)], text


def distinct(column: pd.Series) -> tuple[Codes, list[Any]]:
    """Each cell's position among the distinct cells. An empty one has -1."""
    try:
        codes, cells = pd.factorize(column)
    except TypeError:  # Lists in cells cannot be hashed.
        codes, cells = pd.factorize(column.map(clean))
    return codes, cells.tolist()


def levels(column: pd.Series, ids: bool = False) -> tuple[Codes, tuple[str, ...]]:
    """Number the different things that a column says, whatever their letter case or spacing.

    Parameters
    ----------
    column
        The cells.
    ids
        Whether they name people or stimuli. See `spelling`.

    Returns
    -------
    array of int, tuple of str
        Each cell's position among the names, or -1 for a blank, and the names in natural order.
    """
    codes, cells = distinct(column)
    spelt = [spelling(cell, ids) for cell in cells]
    names = tuple(sorted(merged(spelt), key=natural))
    position = {name.casefold(): i for i, name in enumerate(names)}
    recoded = [position.get(each.casefold(), -1) for each in spelt]
    return np.array([*recoded, -1], dtype=np.intp)[codes], names


def combinations(columns: Iterable[np.ndarray]) -> tuple[Codes, Codes]:
    """Number the distinct rows of several columns.

    Parameters
    ----------
    columns
        Arrays of one length.

    Returns
    -------
    array of int, array of int
        Each row's position among the distinct rows in sorted order, and the first row of each.
    """
    combined, size = np.zeros((), np.intp), 1
    for column in columns:
        codes, n = _in_order(np.asarray(column))
        # Ranking is the slow part, so it waits until there are too many codes to count.
        if size * n > _COUNTABLE * len(codes):
            combined = _ranks(combined.ravel())
            size = int(combined.max(initial=0)) + 1
        combined, size = combined * n + codes, size * n
    combined = _ranks(combined)
    first = np.full(combined.max(initial=-1) + 1, len(combined))
    np.minimum.at(first, combined, np.arange(len(combined)))
    return combined, first


def _in_order(column: np.ndarray) -> tuple[Codes, int]:
    """Whole numbers from 0 that sort as the entries do, and a bound on them."""
    if column.dtype.kind in "ib" and len(column):
        low, high = int(column.min()), int(column.max())
        if high - low <= _COUNTABLE * len(column):
            whole = column.astype(np.intp, copy=False)
            return whole - low if low else whole, high - low + 1
    codes, found = pd.factorize(column, sort=True, use_na_sentinel=False)
    return codes, len(found)


def _ranks(column: np.ndarray) -> Codes:
    """Each entry's position among the distinct ones, in sorted order."""
    codes, n = _in_order(column)
    present = np.zeros(n, dtype=bool)
    present[codes] = True
    return codes if present.all() else (np.cumsum(present) - 1)[codes]


def merged(names: Iterable[str]) -> list[str]:
    """One of each name, whatever its letter case. Capitals win, so that order does not matter."""
    return list({name.casefold(): name for name in sorted(names, reverse=True) if name}.values())


def named(codes: Codes, names: Iterable[Any]) -> pd.Series:
    """The reverse of `levels`."""
    return pd.Series(np.array([*names, None], dtype=object)[codes], dtype=object)


def among(column: pd.Series, values: Iterable[str]) -> Mask:
    """Find the cells that say one of these values, compared as by `key`.

    Parameters
    ----------
    column
        The cells.
    values
        What to look for. An empty text stands for any blank.

    Returns
    -------
    array of bool
        Whether each cell is one of the values.
    """
    wanted = set(map(key, values))
    if not wanted:
        return np.zeros(len(column), dtype=bool)
    if is_numeric(column):
        given = [float(each or "nan") for each in wanted if is_number(each) or not each]
        return pd.Series(numbers(column)[0]).isin(given).to_numpy(copy=True)
    codes, cells = distinct(column)
    return np.array([*(key(cell) in wanted for cell in cells), "" in wanted])[codes]


def equal(column: pd.Series, value: str) -> Mask:
    """The cells of the level with this name. Only where there is none does 7 stand for 007."""
    if not is_numeric(column):
        # A blank's spelling can only be the name of a person.
        ids = not spelling(value)
        codes, names = levels(column, ids)
        folded, asked = [name.casefold() for name in names], spelling(value, ids).casefold()
        if asked in folded:
            return (codes == folded.index(asked)) | ((codes < 0) & (asked == "na"))
    return among(column, [value])


def is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def readings(text: str) -> dict[str, float]:
    """The number that a text is under each decimal mark. "1,234" has two readings."""
    found = {}
    for mark, form in _WRITTEN_WITH.items():
        if form.fullmatch(text):
            plain = re.sub("[, ']" if mark == "." else "[. ']", "", text).replace(",", ".")
            if is_number(plain):
                found[mark] = float(plain)
    return found


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """The decimal marks that these texts prove."""
    return {mark for each in map(readings, texts) if len(each) == 1 for mark in each}


def numbers(column: pd.Series, decimal: str | None = None) -> tuple[Floats, Mask]:
    """Read a column as numbers.

    Parameters
    ----------
    column
        The cells, as numbers or text.
    decimal
        The decimal mark, if it is known, or `COMMAS_SEEN`.

    Returns
    -------
    array of float, array of bool
        The numbers with NaN for blanks, and the cells that are not clearly either.
    """
    if is_numeric(column):
        values = column.to_numpy(dtype=float, na_value=np.nan, copy=True)
        return values, np.isinf(values)
    codes, cells = distinct(column)
    found = np.array([*_numbers(cells, decimal), np.nan])[codes]
    return found, np.isinf(found)


def _numbers(cells: list[Any], decimal: str | None) -> list[float]:
    written = "".join(cell for cell in cells if isinstance(cell, str))
    # Python reads 1_000 as a number, and a comma anywhere puts the points in doubt.
    if decimal in (None, ".") and "," not in written and "_" not in written:
        return list(map(_plain_number, cells))
    return _written_numbers(cells, decimal)


def _plain_number(cell: Any) -> float:
    try:
        return float(cell)
    except (TypeError, ValueError, OverflowError):
        return _written_numbers([str(cell)], ".")[0]


def _written_numbers(cells: list[Any], decimal: str | None) -> list[float]:
    texts = [fold(cell) for cell in cells]
    proven = decimal_marks(t for t, c in zip(texts, cells, strict=True) if isinstance(c, str))

    def number(cell: Any, text: str) -> float:
        """The cell's number, NaN if it is blank, and infinity if it is unclear."""
        if isinstance(cell, int | float):
            return float(cell)
        if text in BLANKS or text in NO_NUMBER:
            return np.nan
        found = readings(text)
        if len(set(found.values())) == 1:
            return found.popitem()[1]
        if decimal in found:
            return found[decimal]
        if len(proven) == 1:
            return found.get(next(iter(proven)), np.inf)
        # 1.234 is in doubt only beside decimal commas; 1,234 is in doubt unless they are there.
        usual = "," if decimal == COMMAS_SEEN else "."
        return found.get(usual, np.inf) if usual in text and not proven else np.inf

    return list(map(number, cells, texts))


def tidy(column: pd.Series, decimal: str | None = None) -> pd.Series:
    """Numbers if the column holds only numbers, and otherwise its names."""
    if is_numeric(column):
        return column.copy()
    values, unclear = numbers(column, decimal)
    words = unclear.any() or np.isnan(values).all() or column.dtype.kind == "b"
    if words or are_names([text for cell in distinct(column)[1] if (text := spelling(cell, True))]):
        return named(*levels(column)).rename(column.name)
    return pd.Series(values, name=column.name)


def printable(text: str) -> str:
    """Text with its control characters spelt out, so that they do not act on a terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def listed(names: Iterable[Any], most: int = 12) -> str:
    """Names for a message."""
    names = [printable(str(name)[:60]) for name in names]
    return ", ".join(names[:most]) + (", ..." if len(names) > most else "")
