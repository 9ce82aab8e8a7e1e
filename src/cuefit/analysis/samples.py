"""Arrange a long table by participant, so that no test depends on the order of its rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from cuefit.analysis.cells import Names, beside
from cuefit.data import files, values
from cuefit.data.files import InputTable
from cuefit.data.reading import Reading
from cuefit.data.values import Codes
from cuefit.errors import InputError, unknown
from cuefit.options import words


def strata(source: Any, by: Names) -> Iterator[tuple[dict[str, Any], InputTable]]:
    """The rows of each level of `by`, with that level."""
    table = files.load(source, Reading())
    if not len(table):
        raise InputError(f"{table.title} has no rows to test.")
    names = [table.name(name) for name in words(by)]
    parts = [np.zeros(len(table)), *(values.levels(table[name])[0] for name in names)]
    stratum, first = values.combinations(parts)
    for i, row in enumerate(first):
        yield {name: table[name].iloc[row] for name in names}, table.take(stratum == i)


def levels(table: InputTable, column: str, ids: bool = False) -> tuple[Codes, tuple[str, ...]]:
    codes, names = values.levels(table[column], ids)
    table.refuse(codes < 0, column, "does not say where this row belongs. Fill it in, or drop it.")
    return codes, names


def by_participant(
    table: InputTable, participant: str, factor: str, asked: Any, value: str
) -> pd.DataFrame:
    """The values, with a row per participant and a column per level. NaN where there is none."""
    person, people = levels(table, participant, ids=True)
    level, names = levels(table, factor)
    known = {values.key(name): i for i, name in enumerate(names)}
    for name in words(asked or ()):
        if values.key(name) not in known:
            raise unknown("level", name, names, f"column {factor!r}")
    wanted = list(dict.fromkeys(known[values.key(name)] for name in words(asked or names)))
    if len(wanted) < 2:
        raise InputError(f"A test needs two levels of {factor!r}, not only {names[wanted[0]]!r}.")
    used = np.isin(level, wanted)
    table.refuse(
        used & pd.Series(person * len(names) + level).duplicated().to_numpy(),
        participant,
        f"has several rows for one level of {factor!r}. Keep or average to one row each, or give "
        "`by` the column that tells them apart.",
    )
    wide = np.full((len(people), len(names)), np.nan)
    wide[person, level] = table.numbers(value)
    present = np.unique(person[used])
    return pd.DataFrame(wide, list(people), list(names)).iloc[present, wanted]


def groups(table: InputTable, participant: str, factor: str) -> pd.Series:
    """Each participant's level of a factor that differs between participants."""
    person, people = levels(table, participant, ids=True)
    level, names = levels(table, factor)
    own = level[np.unique(person, return_index=True)[1]]
    table.refuse(
        own[person] != level,
        participant,
        f"occurs under more than one level of {factor!r}. Use a test within participants or, if "
        "these are different people, give them different names.",
    )
    return pd.Series(np.array(names, object)[own], list(people))


def place(level: dict[str, Any]) -> str:
    """A level of `by`, for a message."""
    return "".join(f", with {name}={value}" for name, value in level.items())


def results(keys: list[dict[str, Any]], rows: list[dict[str, Any]]) -> pd.DataFrame:
    return beside(pd.DataFrame(keys, range(len(keys))), dict(pd.DataFrame(rows).items()))
