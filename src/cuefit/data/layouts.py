"""Turn wide and counted tables into one row per response."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from cuefit.data import limits, patterns, values
from cuefit.data.reading import Reading
from cuefit.data.table import InputTable
from cuefit.data.values import Codes, Floats
from cuefit.errors import InputError

ROW = "stimulus row"
"""The column that numbers each person's rows, for a table of stimuli that is joined by row."""
# Counts that come from proportions need not add up to the last digit.
_ROUNDING = 1e-6


def lengthen(table: InputTable, reading: Reading) -> tuple[InputTable, Reading]:
    """Bring a table into the long layout, with a column for everything that the options name.

    Parameters
    ----------
    table
        The trials as they were saved.
    reading
        The options, which say how the table is laid out.

    Returns
    -------
    InputTable, Reading
        The long table, and the options with the names of its new columns.
    """
    if reading.participant_columns or reading.stimulus_columns:
        table, reading = _stacked(table, reading)
    if reading.stimuli_by and reading.stimuli is None:
        raise InputError("--stimuli-by needs --stimuli. Give that too.")
    if reading.stimuli_by == "row" and reading.stimulus in (None, ROW):
        table, reading = _numbered(table, reading), replace(reading, stimulus=ROW)
    return patterns.split(table, reading, required=reading.stimuli is None), reading


def _numbered(table: InputTable, reading: Reading) -> InputTable:
    person = values.levels(table[reading.participant], ids=True)[0] if reading.participant else 0
    rows = pd.DataFrame({"file": table.file, "person": person})
    return table.having({ROW: rows.groupby(["file", "person"]).cumcount() + 1})


def _stacked(table: InputTable, reading: Reading) -> tuple[InputTable, Reading]:
    """A row for each cell of a wide table, with a new column that says whose or of what it is."""
    role = "participant" if reading.participant_columns else "stimulus"
    asked, flag = reading.participant_columns or reading.stimulus_columns, f"--{role}-columns"
    named = {role: getattr(reading, role) or role}
    if not reading.summarised:
        named["response"] = reading.response or "response"
    measures = _measures(table, reading.updated(named), flag)
    if len(measures) not in (1, len(asked)):
        raise InputError(
            f"{table.title} has no columns {values.listed(measures)}. Correct their names, or give "
            f"{flag} one pattern for each, in this order, as 'first_{{}},second_{{}}'."
        )
    groups = [asked] if len(measures) == 1 else [[each] for each in asked]
    found = [_picked(table, group, reading, flag) for group in groups]
    owners = list(found[0].values())
    stacked = [list(found[0]), *(_paired(each, owners, flag) for each in found[1:])]
    rest = replace(table, frame=table.frame.drop(columns=[c for each in stacked for c in each]))
    for option, name in named.items():
        if name in rest:
            raise InputError(
                f"{table.title} has a column {name!r} already. In a wide table, "
                f"--{option} names a new column: give it another name."
            )
    limits.check_shape(table.title, len(table) * len(owners), rest.frame.shape[1] + 1 + len(found))
    rows, owner = np.divmod(np.arange(len(table) * len(owners)), len(owners))
    cells = [table.frame[columns].to_numpy()[rows, owner] for columns in stacked]
    new = {named[role]: values.named(owner, owners), **dict(zip(measures, cells, strict=True))}
    note = f"stacked a column per {role}: {values.listed(stacked[0])}"
    return rest.take(rows).having(new).noting(note), reading.updated(named)


def _measures(table: InputTable, reading: Reading, flag: str) -> list[str]:
    """What a wide table's cells hold: whatever the options name that is not a column yet."""
    others = [*_counted(reading).values(), reading.proportion, reading.count, reading.rt]
    absent = [name for name in (*others, reading.rt_sd) if name and name not in table]
    if reading.summarised and not absent:
        raise InputError(
            f"With {flag}, --label-counts or --proportion names a new column for the table's "
            "cells. Give it a name that the table does not have, as --label-counts A=k."
        )
    return absent if reading.summarised else [reading.response or "", *absent]


def _picked(table: InputTable, asked: Sequence[str], reading: Reading, flag: str) -> dict[str, str]:
    """The columns to stack, each with the name of its participant or stimulus."""
    taken = set(map(values.fold, reading.named_columns()))
    found: dict[str, str] = {}
    for pattern in asked:
        matches = patterns.matching(pattern, list(table.frame.columns), table.title)
        for column, owner in matches.items():
            if values.fold(column) not in taken:
                found[column] = owner
    if not found:
        raise InputError(f"{flag} picks only columns that other options name.")
    return found


def _paired(found: dict[str, str], owners: list[str], flag: str) -> list[str]:
    """A further pattern's columns, in the order of the first pattern's."""
    column = {owner: name for name, owner in found.items()}
    if sorted(found.values()) != sorted(set(owners)) or len(column) < len(owners):
        raise InputError(
            f"{flag}: one pattern finds {values.listed(owners)}, and another "
            f"{values.listed(found.values())}. Write {{}} in each for the name that they share."
        )
    return [column[owner] for owner in owners]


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
