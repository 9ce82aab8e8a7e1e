"""What fills memory: a file of exemplars, or the trials."""

from pathlib import Path

import numpy as np

from cuefit.data import limits, values
from cuefit.data.reading import Reading
from cuefit.data.table import InputTable, fill_or_drop
from cuefit.data.values import Codes, Floats, Mask
from cuefit.errors import InputError


def feedback_column(exemplars: InputTable, reading: Reading) -> str:
    """The column of an exemplars file that holds the feedback: as named, or the one left over."""
    limits.check(exemplars.title, exemplars=len(exemplars))
    if not len(exemplars):
        raise InputError(f"{exemplars.title} holds no exemplars. Give it one row for each.")
    if reading.feedback:
        return exemplars.name(reading.feedback)
    taken = set(map(values.fold, (*reading.features, reading.stimulus, "strength")))
    left = [name for name in exemplars.frame.columns if values.fold(name) not in taken]
    if len(left) != 1:
        raise InputError(
            f"{exemplars.title} needs one column of feedback besides the features, and has "
            f"{values.listed(left) or 'none'}. Name it with --feedback."
        )
    return left[0]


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
    if reading.memory_columns:
        same = " and ".join(reading.memory_columns)
        text += f", of the same {same} (or of any, for a level that has none)"
    return text
