"""Columns that the file holds only in pieces, or only by implication."""

from dataclasses import replace

import numpy as np

from cuefit.data import patterns, values
from cuefit.data.reading import Reading
from cuefit.data.table import InputTable
from cuefit.errors import InputError

RIGHT = ("1", "true", "correct", "right", "yes", "hit", "richtig")
WRONG = ("0", "-1", "false", "incorrect", "wrong", "error", "no", "falsch")
_NOTHING = ("", "none")


def merged(trials: InputTable, reading: Reading) -> InputTable:
    """The trials with one column for each role that has a column per phase.

    Parameters
    ----------
    trials : InputTable
    reading : Reading
        Where its response, feedback or RT is "a,b" or "*.keys", the new column has that name.

    Returns
    -------
    InputTable
    """
    for asked in (reading.response, reading.feedback, reading.rt):
        if not asked or asked in trials or not ("," in asked or patterns.is_pattern(asked)):
            continue
        columns = list(trials.frame.columns)
        names = [
            n for each in asked.split(",") for n in patterns.matching(each, columns, trials.title)
        ]
        cells, given = np.full(len(trials), None, dtype=object), np.zeros(len(trials), dtype=bool)
        for name in names:
            own = trials[name].to_numpy(dtype=object)
            filled = ~values.among(trials[name], [*_NOTHING, *reading.missing])
            clash = filled & given
            clash[clash] = [
                values.key(a) != values.key(b)
                for a, b in zip(own[clash], cells[clash], strict=True)
            ]
            problem = f"differs from another of {asked} in its row. Name one column a phase."
            trials.refuse(clash, name, problem)
            cells[filled], given = own[filled], given | filled
        trials = trials.having({asked: cells})
    return trials


def with_category(
    trials: InputTable, keys: InputTable | None, reading: Reading
) -> tuple[InputTable, Reading]:
    """Make the feedback from --accuracy: the response if it was right, and else the other one.

    Parameters
    ----------
    trials : InputTable
    keys : InputTable or None
        The response keys, if the responses are keys.
    reading : Reading

    Returns
    -------
    InputTable, Reading
        With the new column, and with that as the feedback.
    """
    if not reading.accuracy:
        return trials, reading
    accuracy, response = trials.name(reading.accuracy), trials[reading.response or ""]
    column = f"category (from {accuracy})"
    if reading.feedback not in (None, column):
        raise InputError("--accuracy cannot go with --feedback. Leave one out.")
    silent = values.among(response, [*_NOTHING, *reading.missing])
    pair = reading.labels or values.levels(response[~silent])[1]
    if keys is not None:
        pair = values.levels(keys["key"])[1]
    if len(pair) != 2:
        raise InputError(
            f"--accuracy tells the category only if there are two, and the responses are "
            f"{values.listed(pair)}. Name the two with --labels, or give --feedback instead."
        )
    first, second = (values.among(response, [each]) for each in pair)
    known = (first | second) & ~values.among(trials[accuracy], [*_NOTHING, *reading.missing])
    right, wrong = (values.among(trials[accuracy], words) for words in (RIGHT, WRONG))
    problem = "is neither right nor wrong. Write 1 or 0, or name it in --missing."
    trials.refuse(known & ~right & ~wrong, accuracy, problem)
    if (known & values.among(trials[accuracy], ["0"])).any():
        trials.refuse(known & values.among(trials[accuracy], ["-1"]), accuracy, problem)
    trials = trials.having({column: values.named(np.where(known, first != right, -1), pair)})
    if unanswered := int((~(first | second) & (right | wrong)).sum()):
        note = f"{unanswered:,} trials without a valid response have no known category"
        trials = trials.noting(note)
    return trials, replace(reading, feedback=column)
