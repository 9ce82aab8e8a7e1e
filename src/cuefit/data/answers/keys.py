"""Translate response keys into categories, for everyone or as they were counterbalanced."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cuefit.data import values
from cuefit.data.answers.outcomes import AnswerColumn
from cuefit.data.reading import Reading
from cuefit.data.table import InputTable
from cuefit.errors import InputError


def key_map(pairs: tuple[str, ...]) -> InputTable:
    """The table that `--keys f=A,j=B` stands for."""
    for pair in pairs:
        if not all(pair.rpartition("=")):
            raise InputError(f"--keys cannot hold {pair!r}: give KEY=LABEL, as --keys f=A,j=B.")
    rows = [pair.rsplit("=", 1) for pair in pairs]
    return InputTable.of(pd.DataFrame(rows, columns=["key", "label"]), "--keys")


def translate(
    response: AnswerColumn, feedback: AnswerColumn, keys: InputTable, reading: Reading
) -> tuple[AnswerColumn, AnswerColumn]:
    """Feedback is translated too if it names the correct key and not the category."""
    pressed, meant = (set(map(values.key, keys[name].tolist())) for name in ("key", "label"))
    shown = set(map(values.key, feedback.used(reading)))
    if shown <= pressed and not shown <= meant:
        feedback = _translated(feedback, keys, reading)
    return _translated(response, keys, reading), feedback


def _exact(cell: object) -> str:
    return values.spelling(cell, ids=True).casefold()


def _as_in(column: pd.Series, listed: pd.Series) -> tuple[values.Codes, list[str]]:
    """A column's levels, named as in the table of keys. 007 is 7 only if the table has no 007."""
    known = set(map(_exact, listed.tolist()))
    loose = {values.key(name): name for name in sorted(known)}
    codes, names = values.levels(column, ids=True)
    exact = map(_exact, names)
    return codes, [n if n in known else loose.get(values.key(n), n) for n in exact]


def _translated(answers: AnswerColumn, keys: InputTable, reading: Reading) -> AnswerColumn:
    trials = answers.table
    own = [name for name in keys.frame.columns if values.fold(name) not in ("key", "label")]
    # Any other column says whom a row is for. `participant` stands for the trials' own name for it.
    theirs = [
        reading.participant if name not in trials and values.fold(name) == "participant" else name
        for name in own
    ]
    meaning: dict[tuple[str, ...], str] = {}
    columns = [keys[name].tolist() for name in ("label", *own, "key")]
    for i, (label, *cells) in enumerate(zip(*columns, strict=True)):
        row = (*map(_exact, cells[:-1]), values.key(cells[-1]))
        earlier = meaning.setdefault(row, values.spelling(label))
        if values.key(earlier) != values.key(label):
            keys.refuse(np.arange(len(keys)) == i, "key", "stands for two labels. Keep one.")

    parts = [
        _as_in(trials[their or ""], keys[name]) for their, name in zip(theirs, own, strict=True)
    ]
    pressed, spelt = answers.levels(reading)
    parts.append((pressed, list(map(values.key, spelt))))
    case, first = values.combinations([codes for codes, _ in parts])
    cases = [
        tuple(names[codes[i]] if codes[i] >= 0 else "" for codes, names in parts) for i in first
    ]
    covered = {each[:-1] for each in meaning}
    absent = np.array([bool(each[-1]) and each[:-1] not in covered for each in cases])[case]
    if theirs:
        problem = f"has no row in {keys.title}. Add its keys there."
        trials.refuse(absent & answers.matters, theirs[0] or "", problem)
    # An unknown key is marked, so that a slip onto the A key does not pass for category A.
    labels = [meaning.get(each, each[-1] and f"key {each[-1]}") for each in cases]
    if not reading.labels:
        stray = np.array([bool(each[-1]) and each not in meaning for each in cases])[case]
        problem = f"is not a key in {keys.title}. Add it, or give --labels to exclude such trials."
        trials.refuse(stray & answers.matters, answers.column, problem)
    return replace(answers, cells=values.named(case, labels))
