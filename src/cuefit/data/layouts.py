"""Turn wide and counted tables into one row per response."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cuefit.data import limits, values
from cuefit.data.files.sources import template
from cuefit.data.reading import Reading
from cuefit.data.table import InputTable
from cuefit.data.values import Codes, Floats
from cuefit.errors import InputError

_ROUNDING = 1e-6


def lengthen(table: InputTable, reading: Reading) -> tuple[InputTable, Reading]:
    """Stack the columns of a wide table, and name the two columns that this makes."""
    role = "participant" if reading.participant_columns else "stimulus"
    patterns = reading.participant_columns or reading.stimulus_columns
    if not patterns:
        return table, reading
    names, response = getattr(reading, role) or role, reading.response or "response"
    named = set(map(values.fold, reading.named_columns()))
    found = {
        column: name
        for pattern in patterns
        for column, name in _matching(table, pattern).items()
        if values.fold(column) not in named
    }
    if not found:
        raise InputError(f"--{role}-columns picks only columns that other options name.")
    rest = replace(table, frame=table.frame.drop(columns=list(found)))
    for option, name in ((role, names), ("response", response)):
        if name in rest:
            raise InputError(
                f"{table.title} has a column {name!r} already. In a wide table, "
                f"--{option} names a new column: give it another name."
            )
    limits.check_shape(table.title, len(table) * len(found), rest.frame.shape[1] + 2)
    rows, columns = np.divmod(np.arange(len(table) * len(found)), len(found))
    cells = table.frame[list(found)].to_numpy()[rows, columns]
    long = rest.take(rows).having({names: values.named(columns, found.values()), response: cells})
    note = f"stacked a column per {role}: {values.listed(found)}"
    return long.noting(note), Reading.of(reading.given() | {role: names, "response": response})


def _matching(table: InputTable, pattern: str) -> dict[str, str]:
    """The columns that a name, range or pattern picks, each with the name that it gives."""
    columns = list(table.frame.columns)
    first, dots, last = pattern.partition("..")
    if dots and pattern not in table:
        start, end = sorted(columns.index(table.name(name)) for name in (first, last))
        return {name: name for name in columns[start : end + 1]}
    matches = filter(None, map(template(pattern).fullmatch, columns))
    found = {match[0]: match[1 if match.groups() else 0] for match in matches}
    return found or {table.name(pattern): pattern}


def counts(table: InputTable, column: str) -> Floats:
    found = table.numbers(column)
    table.refuse(~(found >= 0), column, "is not a count. Give a number that is 0 or more.")
    return found


def weights(table: InputTable, reading: Reading) -> Floats:
    """How many trials each row stands for. Only for counting exclusions: nothing is refused."""
    columns = [reading.count] if reading.count else list(_counted(reading).values())
    if not columns:
        return np.ones(len(table))
    found = np.array([values.numbers(table[name], table.decimal)[0] for name in columns])
    return np.where(np.isfinite(found) & (found > 0), found, 0).sum(axis=0)


def _counted(reading: Reading) -> dict[str, str]:
    counted: dict[str, str] = {}
    for pair in reading.label_counts:
        label, _, column = pair.partition("=")
        if not column or values.key(label) in map(values.key, counted):
            raise InputError(
                f"--label-counts cannot hold {pair!r}: give each label once, as A=n_a,B=n_b."
            )
        counted[values.spelling(label)] = column
    return counted


def per_label(
    table: InputTable, reading: Reading, taught: tuple[str, ...]
) -> tuple[Codes, pd.Series, Floats]:
    """Expand a summary table: each new row's old row, its label and its count."""
    counted = _counted(reading)
    labels = reading.labels or taught
    tallies = {label: counts(table, column) for label, column in counted.items()}
    if reading.count:
        total = counts(table, reading.count)
        if reading.proportion:
            labels = labels or ("A", "B")
            share = table.numbers(reading.proportion)
            faulty = ~((share >= 0) & (share <= 1)) & (total > 0)
            table.refuse(faulty, reading.proportion, "is not a proportion. Give it from 0 to 1.")
            tallies = {labels[0]: np.nan_to_num(share) * total}
        rest = total - sum(tallies.values())
        table.refuse(
            rest < -_ROUNDING, reading.count, "is less than the labels' counts in its row."
        )
        others = [each for each in labels if values.key(each) not in map(values.key, tallies)]
        if len(others) == 1:
            tallies[others[0]] = np.maximum(rest, 0)
        else:
            table.refuse(
                rest > _ROUNDING,
                reading.count,
                f"is more than the count of {values.listed(tallies)}, and the rest have no one "
                "label. Name the categories with --labels, or count more in --label-counts.",
            )
    for label, column in counted.items():
        if taught and not reading.labels and values.key(label) not in map(values.key, taught):
            raise InputError(
                f"--label-counts {label}={column} matches no category of {table.title}. "
                f"The categories are {values.listed(taught)}."
            )
    limits.check_shape(table.title, len(table) * len(tallies), table.frame.shape[1])
    rows, label_of = np.divmod(np.arange(len(table) * len(tallies)), len(tallies))
    return rows, values.named(label_of, tallies), np.column_stack(list(tallies.values())).ravel()
