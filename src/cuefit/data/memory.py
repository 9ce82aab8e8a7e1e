"""Which feedback fills memory, and whether some of it was never shown."""

import re
from pathlib import Path
from shlex import quote

import numpy as np

from cuefit.data import limits, values
from cuefit.data.reading import Reading
from cuefit.data.table import InputTable
from cuefit.data.values import Codes, Floats, Mask
from cuefit.errors import InputError

TRAINING = re.compile(r"(?<![a-z])(train|learn)", re.IGNORECASE)
TESTING = re.compile(r"(?<![a-z])((pre|post|re)?test|transfer|generali[sz])", re.IGNORECASE)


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


def describe(reading: Reading, exemplars: InputTable | None, trains: Mask) -> str:
    if exemplars is not None:
        return f"the {len(exemplars):,} exemplars of {Path(exemplars.title).name}"
    if not trains.any():
        return "no rows, as none has feedback"
    rows = "rows with " + " and ".join([*reading.train, "feedback"])
    but = f", except those with {' and '.join(reading.test_on)}" if reading.test_on else ""
    by = " and ".join(reading.by)
    levels = f", of the same {by} (or of any, for a level that has none)" if by else ""
    return f"{rows if reading.train else 'all ' + rows}{but}{levels}"


def phases(table: InputTable) -> dict[str, tuple[list[str], list[str]]]:
    """The columns that tell training from test, each with its names for the two."""
    found = {}
    for name, column in table.frame.items():
        if column.dtype.kind != "O":
            continue
        words = [cell for cell in values.distinct(column)[1] if isinstance(cell, str)]
        if TESTING.search(" ".join(words)):
            names = sorted(values.merged(map(values.spelling, words)), key=values.natural)
            testing = [word for word in names if TESTING.search(word)]
            training = [word for word in names if TRAINING.search(word) and word not in testing]
            if training:
                found[str(name)] = training, testing
    return found


def named_leak(everything: InputTable, trials: InputTable, trains: Mask) -> str | None:
    """The message if a column calls some of the rows that fill memory a test."""
    for name, (training, testing) in phases(everything).items():
        leaking = trains & values.among(trials[name], testing)
        if leaking.any():
            first = leaking.argmax()
            cell = values.clean(trials[name].iloc[first])
            selector = quote(f"{name}={','.join(training[:12])}")
            return (
                f"{trials.place(first)}, column {name!r}: {cell!r} marks a test row, yet it holds "
                "a correct answer, which would enter memory. Say which rows showed feedback: "
                f"--train {selector}, adding {cell!r} if those did too. "
                "Rows that --where removes cannot train; use --fit-on to choose what is fitted."
            )
    return None


def novel_leak(
    trials: InputTable, group: Codes, stimuli: Floats, picked: Mask, trains: Mask, reading: Reading
) -> str | None:
    """The message if --fit-on picks stimuli with feedback that a person met nowhere else."""
    if not reading.fit_on:
        return None
    item = values.combinations([group, *stimuli.T])[0]
    novel = picked & trains & np.isin(group, group[~picked]) & ~np.isin(item, item[~picked])
    if not novel.any():
        return None
    return (
        f"{trials.place(novel.argmax())}, column {reading.feedback!r}: --fit-on "
        f"{' and '.join(reading.fit_on)} picks a stimulus that occurs nowhere else, and its "
        "correct answer would enter memory. Say which rows showed feedback with --train."
    )
