"""Notice codes for "no answer" that would otherwise pass for a number or a category."""

import re

import numpy as np

from cuefit.data import values
from cuefit.data.reading import Reading
from cuefit.data.table import InputTable
from cuefit.data.values import Floats

_NINES = [10**digits - 1 for digits in range(2, 10)]
_LARGE = [*_NINES, 77, 88, 97, 98, *range(111, 999, 111), 997, 998, 7777, 8888, 9997, 9998]
_CUSTOMARY = np.array([-1, -7, -8, -9, *_LARGE, *(-code for code in _LARGE)], dtype=float)
_NO_ANSWER = re.compile(
    r"time[d _-]*out|too[ _-]?(slow|late|fast)|miss(ed|ing)?|no[ _-]?(resp(onse)?|answer|key)|"
    r"invalid|skip(ped)?|-1|-?99+",
    re.IGNORECASE,
)
_SHORTEST_SCALE = 5
"""Fewer different numbers than this do not show what a scale is."""
_FEW_CATEGORIES = 6
"""Among more categories than this, some are rarely chosen in the ordinary way."""


def check_numbers(
    table: InputTable, column: str, found: Floats, reading: Reading, feature: bool = False
) -> None:
    """Stop at a customary code that lies off the scale of its column.

    Parameters
    ----------
    table : InputTable
    column : str
    found : array of float
        The column's numbers, with NaN for declared codes and for rows that do not matter.
    reading : Reading
    feature : bool
        Whether this is a feature, of which -1 is an ordinary level.
    """
    real = set(map(values.key, reading.real))
    suspects = np.unique(found[np.isin(found, _CUSTOMARY)])
    codes = [c for c in suspects if values.key(c) not in real and off_scale(found, c, feature)]
    apart = [] if feature else _apart_from_a_scale(found)
    codes += [c for c in apart if values.key(c) not in real and c not in codes]
    if reading.all_real or not codes:
        return
    rest = found[~np.isin(found, codes) & ~np.isnan(found)]
    named = ",".join(map(values.clean, codes))
    table.refuse(
        np.isin(found, codes),
        column,
        f"looks like a code for no value, as the others run from {rest.min():g} to {rest.max():g}. "
        f"If so, give --missing={','.join([*reading.missing, named])}; if it is real, give "
        f"--real={','.join([*reading.real, named])}.",
    )


def _apart_from_a_scale(numbers: Floats) -> list[float]:
    """Small codes: the only negative number, or a 9 after a gap in a scale such as 1 to 7."""
    levels = np.unique(numbers[~np.isnan(numbers)])
    if len(levels) <= _SHORTEST_SCALE:
        return []
    lone_negative = levels[0] < -1 and levels[0] % 1 == 0 and levels[1] >= 0
    late_nine = levels[-1] == 9 and levels[-2] <= 7 and (np.diff(levels[:-1]) == 1).all()
    return [code for code, odd in ((levels[0], lone_negative), (9.0, late_nine)) if odd]


def off_scale(numbers: Floats, code: float, feature: bool = False) -> bool:
    """Whether a value lies so far from a column's others that it is likely to be a code.

    Parameters
    ----------
    numbers : array of float
    code : float
    feature : bool
        Whether this is a feature, of which -1 is an ordinary level.

    Returns
    -------
    bool
    """
    rest = numbers[~np.isin(numbers, [*_CUSTOMARY, code]) & ~np.isnan(numbers)]
    if not len(rest):
        return False
    times = np.count_nonzero(numbers == code)
    low, high = rest.min(), rest.max()
    if code > 0:
        # Someone may well answer 77 on a scale to 30, but hardly 99 on one to 45.
        return bool(code > (2 if code in _NINES and not feature else 3) * np.abs(rest).max())
    if code < -9:
        return bool(code < 3 * min(low, 0))
    if feature:
        levels = len(np.unique(rest))
        return bool(low >= 0 and levels > 1 and times < len(rest) / levels / 4)
    if code < -1:
        return bool(low >= 0 or code < low - (high - low) / 2)
    if low >= 0:
        return not np.isin(rest, (0, 1)).all()
    # In the tail of a scale, -1 is no more common than the values just above it.
    return bool(low > -1 and times > max(2, (rest < 1).sum()))


def stray_labels(labels: tuple[str, ...], chosen: Floats | None) -> list[str]:
    """The responses that look like a slip or a code beside the real categories.

    Parameters
    ----------
    labels : tuple of str
    chosen : array of float or None
        How often each label was the response, if only the responses name the categories.

    Returns
    -------
    list of str
    """
    if len(labels) < 3 or set(labels) == {"-1", "0", "1"}:
        return []
    strays = set(filter(_NO_ANSWER.fullmatch, labels))
    if chosen is not None and len(labels) <= _FEW_CATEGORIES:
        second = np.sort(chosen)[-2]
        lengths = np.array([len(label) for label in labels])
        rare = (chosen < second / 8) | ((chosen == 1) & (second >= 4))
        word_among_keys = (lengths > 3) & (np.median(lengths) == 1) & (chosen < second)
        strays |= set(np.array(labels)[rare | word_among_keys].tolist())
    return [label for label in labels if label in strays]
