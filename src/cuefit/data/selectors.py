"""Pick rows with `phase=test`, `block=8..10`, `type=a,b` or `day!=1`. Nothing is evaluated."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from cuefit.data import values
from cuefit.data.table import InputTable
from cuefit.data.values import Mask
from cuefit.errors import InputError


def select(table: InputTable, selectors: Iterable[str], option: str = "The selector") -> Mask:
    """The rows that meet every selector. It is an error if there are none."""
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
    column, matched = table[parts[1]], np.zeros(len(table), dtype=bool)
    whole = values.among(column, [parts[3]]) if "," in parts[3] else matched
    for value in [parts[3]] if whole.any() else parts[3].split(","):
        low, dots, high = (each.strip() for each in value.partition(".."))
        if dots and all(values.is_number(end) for end in (low, high) if end):
            numbers, unclear = values.numbers(column, table.decimal)
            table.check_decimal_mark(parts[1], unclear)
            found = ~unclear & (numbers >= float(low or "-inf")) & (numbers <= float(high or "inf"))
        else:
            found = values.equal(column, value)
        # Each value must occur, or a slip in type=a,bb would quietly lose half of the rows.
        if not found.any() and values.key(value):
            raise InputError(
                f"{option} {selector}: no row of {table.title} has {value.strip()!r} in column "
                f"{column.name!r}. Choose from: {values.listed(values.levels(column)[1], 30)}."
            )
        matched |= found
    if not values.is_numeric(column):
        asked = [value.strip() for value in parts[3].split(",")]
        # A word with a full stop after it would be left out without a sign.
        slips = [f"{value}." for value in asked if value and not values.is_number(value)]
        problem = f"is nearly a value of {option} {selector}. Correct it, or list it as well."
        table.refuse(values.among(column, slips) & ~matched, parts[1], problem)
    return ~matched if parts[2] == "!=" else matched


def column_of(selector: str) -> str:
    return values.fold(re.split("!?=", selector)[0])


def overridden(saved: Iterable[str], new: Sequence[str]) -> tuple[str, ...]:
    """New selectors replace those on the same column and join the rest. A blank clears them."""
    columns = set(map(column_of, new))
    kept = [each for each in saved if not columns & {column_of(each), ""}]
    return (*kept, *filter(None, new))
