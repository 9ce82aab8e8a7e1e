"""Notice rows that were sorted after the session, and so no longer tell its order."""

from collections.abc import Iterator
from dataclasses import replace
from math import lgamma

import numpy as np

from cuefit.data import values
from cuefit.data.history import names
from cuefit.data.history.record import Record
from cuefit.data.values import Codes

_STANDARD_ERRORS = 5
"""So that chance raises no alarm in thousands of people with a dozen columns each."""
_CERTAINTY = 14
"""As -log p: shuffled rows come out in perfect order less than once in a million files."""


def sorted_by(record: Record) -> str | None:
    """Where and by what the rows are sorted, as a whole or within blocks."""
    for name, key in _keys(record):
        if (at := _sorted_at(record, key)) is not None:
            return f"From {record.place(at)} on, the rows are sorted by {name}"
    for name in _outcomes(record):
        if _in_perfect_order(record, name):
            return f"From {record.place(0)} on, the rows are sorted by {name!r}"
    for name in filter(names.counts_parts, record.spare_columns):
        if levels := record.levels(name):
            back = record.steps(levels[0]) < 0
            # Blocks hold several trials each, so even ones that restart seldom step back.
            if back.sum() > max(len(record) / 8, 2):
                return f"{record.place(back.argmax())}: column {name!r} keeps going back"
    return None


def _outcomes(record: Record) -> list[str]:
    spare = [name for name in record.spare_columns if names.is_a(names.OUTCOME, name)]
    return [name for name in (record.reading.response, *spare) if name and name in record.table]


def _in_perfect_order(record: Record, name: str) -> bool:
    """People repeat themselves, and err early, so only an order without exception is a sign."""
    if values.is_numeric(record.table[name]):
        key = record.numbers(name)
    else:
        codes = values.levels(record.table[name])[0][record.rows]
        key = np.where(codes < 0, np.nan, codes)
    parts = [record.levels(each) for each in record.spare_columns if names.counts_parts(each)]
    starts = ~record.follows
    for codes in (record.file, *(each[0] for each in parts if each)):
        starts |= record.switches(codes)
    runs = replace(record, person=starts.cumsum()).take(~np.isnan(key))
    key = key[~np.isnan(key)]
    step = runs.steps(key)
    if not len(runs) or ((step > 0).any() and (step < 0).any()):
        return False
    orders = _log_factorials(runs.person) - _log_factorials(runs.cells(key))
    return orders > _CERTAINTY


def _log_factorials(codes: Codes) -> float:
    return sum(lgamma(size + 1) for size in np.bincount(codes))


def _keys(record: Record) -> Iterator[tuple[str, np.ndarray]]:
    reading, table = record.reading, record.table
    yield "stimulus", record.item
    for name in (reading.stimulus, reading.feedback, *reading.features, reading.rt):
        if name and name in table:
            numeric = values.is_numeric(table[name])
            key = record.numbers(name) if numeric else values.levels(table[name])[0][record.rows]
            yield repr(name), key
    items = record.distinct(record.item)
    for name in record.spare_columns:
        # Where no stimulus is repeated, a clock too has one value for each.
        could_name_items = items <= len(record) / 2 or names.is_a(names.ITEM, name)
        if could_name_items and (levels := record.levels(name)):
            codes = levels[0]
            if record.distinct(codes) == items and record.distinct(codes, record.item) == items:
                yield repr(name), codes
                # Most programs sort img10 before img9.
                yield repr(name), np.argsort(np.argsort(levels[1]))[codes]


def _sorted_at(record: Record, key: np.ndarray) -> np.intp | None:
    """The first row of a person whose key rises or falls far less often than by chance."""
    step = record.steps(key)
    rises, falls = np.bincount(record.person, step > 0), np.bincount(record.person, step < 0)
    known = record.take(~np.isnan(key))
    chance = np.zeros(len(rises))
    if len(known):
        chance[: known.person.max() + 1] = known.switches_by_chance(key[~np.isnan(key)]) / 2
    # Blanks hide the steps beside them.
    rows = np.bincount(record.person)
    chance *= np.bincount(record.person, ~np.isnan(key)) / np.maximum(rows, 1)
    fewer, more = np.minimum(rises, falls), np.maximum(rises, falls)
    alone = _too_few(fewer, more, chance, rows)
    if alone.any():
        return np.searchsorted(record.person, alone.argmax())
    together = _too_few(*(each.sum(keepdims=True) for each in (fewer, more, chance, rows)))
    # The rarer of two directions is under half by itself, which short sequences add up.
    return np.intp(0) if together[0] and rows.max() >= 8 else None


def _too_few(fewer: np.ndarray, more: np.ndarray, chance: np.ndarray, rows: Codes) -> np.ndarray:
    """The falls in a shuffled sequence of n rows have a variance of at most (n + 1) / 12."""
    clear = (fewer <= chance / 2) | (fewer <= more / 3)
    return clear & (chance - fewer > _STANDARD_ERRORS * np.sqrt((rows + 1) / 12))
