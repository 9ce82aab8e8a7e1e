"""What fills memory: a file of exemplars, or the trials."""

from pathlib import Path

import numpy as np

from cuefit.data import limits, values
from cuefit.data.reading import Reading
from cuefit.data.table import InputTable, fill_or_drop
from cuefit.data.values import Codes, Floats, Mask
from cuefit.errors import InputError


def spare_columns(table: InputTable, reading: Reading) -> list[str]:
    """Those of a table of exemplars or prototypes that describe neither stimulus nor strength."""
    taken = set(map(values.fold, (*reading.features, reading.stimulus, "strength")))
    return [name for name in table.frame.columns if values.fold(name) not in taken]


def feedback_column(exemplars: InputTable, reading: Reading) -> str:
    """The column of an exemplars file that holds the feedback: as named, or the one left over."""
    limits.check(exemplars.title, exemplars=len(exemplars))
    if not len(exemplars):
        raise InputError(f"{exemplars.title} holds no exemplars. Give it one row for each.")
    if reading.feedback:
        return exemplars.name(reading.feedback)
    left = spare_columns(exemplars, reading)
    if len(left) != 1:
        raise InputError(
            f"{exemplars.title} needs one column of feedback besides the features, and has "
            f"{values.listed(left) or 'none'}. Name it with --feedback."
        )
    return left[0]


def category_column(prototypes: InputTable, reading: Reading) -> str:
    """The same for a table of prototypes, which may also call its categories something else."""
    named = reading.feedback and reading.feedback in prototypes
    left = spare_columns(prototypes, reading)
    if not named and len(left) != 1:
        raise InputError(
            f"{prototypes.title} needs one column of categories besides the features, and has "
            f"{values.listed(left) or 'none'}. Give it the name of the column of --feedback."
        )
    return prototypes.name(reading.feedback or "") if named else left[0]


def one_each(prototypes: InputTable, category: Floats, labels: tuple[str, ...]) -> Codes:
    """Each label's row in a table of prototypes."""
    if not labels:
        raise InputError("--prototype-table gives the prototypes of categories, not of estimates.")
    for i, label in enumerate(labels):
        if (count := np.count_nonzero(category == i)) != 1:
            raise InputError(
                f"{prototypes.title} has {count} rows for category {label!r}. Give it one for "
                f"each of {values.listed(labels)}."
            )
    return np.argsort(category)


def strengths(exemplars: InputTable, reading: Reading) -> Floats:
    is_cue = "strength" in map(values.fold, (*reading.features, reading.feedback))
    if is_cue or "strength" not in exemplars:
        return np.ones(len(exemplars))
    strength = exemplars.numbers("strength")
    exemplars.refuse(~(strength > 0), "strength", "is not a strength. Give a positive number.")
    return strength


def levels(trials: InputTable, reading: Reading) -> Codes:
    """Each trial's level of --memory-by."""
    parts = [np.zeros(len(trials), np.intp)]
    for name in reading.memory_columns:
        parts.append(values.levels(trials[name])[0])
        problem = f"does not say which memory this row belongs to. {fill_or_drop(name)}"
        trials.refuse(parts[-1] < 0, name, problem)
    return values.combinations(parts)[0]


def describe(reading: Reading, exemplars: InputTable | None, trains: Mask) -> str:
    """Which rows fill memory, in words."""
    if exemplars is not None:
        return f"the {len(exemplars):,} exemplars of {Path(exemplars.title).name}"
    if not trains.any():
        return "no rows, as none has feedback"
    text = "all rows with feedback"
    if reading.train_selectors:
        text = f"rows with {' and '.join(reading.train_selectors)} and feedback"
    if reading.test_on:
        text += f", except those with {' and '.join(reading.test_on)}"
    if others := [where for where in reading.asks.values() if "=" in where]:
        text += f", but none with {' or '.join(others)}"
    if reading.memory_columns:
        same = " and ".join(reading.memory_columns)
        text += f", of the same {same} (or of any, for a level that has none)"
    return text
