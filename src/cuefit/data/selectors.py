"""Pick rows with `phase=test`, `block=8..10`, `type=a,b` or `day!=1`. Nothing is evaluated."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from cuefit.data import values
from cuefit.data.table import InputTable
from cuefit.data.values import Mask
from cuefit.errors import InputError


def select(table: InputTable, selectors: Iterable[str], option: str = "The selector") -> Mask:
    """Find the rows that meet every selector. It is an error if there are none.

    Parameters
    ----------
    table
        The rows to choose from.
    selectors
        Texts such as `phase=test`. Without any, every row is chosen.
    option
        The option that gave the selectors, for messages.

    Returns
    -------
    array of bool
        Whether each row is chosen.
    """
    selectors = tuple(selectors)
    chosen = np.ones(len(table), dtype=bool)
    for selector in selectors:
        chosen &= _matches(table, selector, option)
    if selectors and not chosen.any():
        raise InputError(
            f"{option} {' and '.join(selectors)} leaves no row of {table.title}. A row must meet "
            "every selector; to allow several values, write them in one, as type=a,b."
        )
    return chosen


def _matches(table: InputTable, selector: str, option: str) -> Mask:
    parts = re.fullmatch(r"([^=<>]+?)\s*(!=|==?)(.*)", selector, re.DOTALL)
    if not parts:
        raise InputError(
            f"{option} {selector!r} is not understood. Write COLUMN=VALUES, as phase=test, "
            "type=a,b, block=8..10, block=8.. or day!=1."
        )
    name, comparison, text = parts.groups()
    column, matched = table[name], np.zeros(len(table), dtype=bool)
    # A comma separates values, unless a cell holds the whole text.
    one_value = "," not in text or values.among(column, [text]).any()
    asked = [value.strip() for value in ([text] if one_value else text.split(","))]
    for value in asked:
        found = _having(table, name, value)
        # Each value must occur, or a slip in type=a,bb would quietly lose half of the rows.
        if not found.any() and values.key(value):
            raise InputError(
                f"{option} {selector}: no row of {table.title} has {value!r} in column "
                f"{column.name!r}. Choose from: {values.listed(values.levels(column)[1], 30)}."
            )
        matched |= found
    if not values.is_numeric(column):
        # A word with a full stop after it would be left out without a sign.
        slips = [f"{value}." for value in asked if value and not values.is_number(value)]
        problem = f"is nearly a value of {option} {selector}. Correct it, or list it as well."
        table.refuse(values.among(column, slips) & ~matched, name, problem)
    return ~matched if comparison == "!=" else matched


def _having(table: InputTable, name: str, value: str) -> Mask:
    """The rows with one value, or with a number in one range."""
    low, dots, high = (each.strip() for each in value.partition(".."))
    if not dots or not all(values.is_number(end) for end in (low, high) if end):
        return values.equal(table[name], value)
    numbers, unclear = values.numbers(table[name], table.decimal)
    table.check_decimal_mark(name, unclear)
    return ~unclear & (numbers >= float(low or "-inf")) & (numbers <= float(high or "inf"))


def column_of(selector: str) -> str:
    """The name of the column that a selector looks at, in lower case."""
    return values.fold(re.split("!?=", selector)[0])


def overridden(saved: Iterable[str], new: Sequence[str]) -> tuple[str, ...]:
    """Combine an analysis file's selectors with those given for one run.

    Parameters
    ----------
    saved
        The selectors in the file.
    new
        These replace the saved ones on the same column, and join the rest. A blank clears them.

    Returns
    -------
    tuple of str
        The selectors that apply.
    """
    columns = set(map(column_of, new))
    kept = [each for each in saved if not columns & {column_of(each), ""}]
    return (*kept, *filter(None, new))
