"""What a study's files leave open about its participants' memory."""

from dataclasses import dataclass, replace
from functools import cached_property
from shlex import quote

import numpy as np
import pandas as pd

from cuefit.data import values
from cuefit.data.history import conflicts, names, order, phases
from cuefit.data.history.order import Order
from cuefit.data.history.phases import Hint
from cuefit.data.history.record import Record
from cuefit.data.reading import Reading
from cuefit.data.selectors import column_of, select
from cuefit.data.study import Study
from cuefit.data.table import InputTable
from cuefit.data.values import Codes, Mask

_SAME_LESSONS = 0.8
"""Another task on the same stimuli would share about half of its answers, or fewer."""


@dataclass(frozen=True, eq=False)
class History:
    """What is known of the input's rows before any are left out."""

    record: Record
    """The rows that have a stimulus, in the order of the files."""
    answered: Mask
    """The rows of the input that hold feedback."""
    teaches: Mask
    """Those of them that --train and --test-on allow into memory."""
    order: Order
    single_trials: bool
    """False for counts and summaries, which have no order."""

    @cached_property
    def turn(self) -> Codes:
        """Each input row's place among its person's, or -1 if it has no stimulus or is unwanted."""
        turn, person = np.full((2, len(self.record.table)), -1)
        person[self.record.rows] = self.record.person
        turn[self.order.rows] = turns(person[self.order.rows], np.arange(len(self.order.rows)))
        return turn

    @property
    def chosen(self) -> dict[str, tuple[str, ...]]:
        """The --trial-order that gives the order which was found, where one surely does."""
        if self.record.reading.trial_order or self.order.doubt or not self.order.stated:
            return {}
        if self.order.counter:
            return {"trial_order": (self.order.counter,)}
        given = self.record.rows[self.turn[self.record.rows] >= 0]
        return {"trial_order": ("rows",)} if np.array_equal(given, self.order.rows) else {}


def turns(person: Codes, time: Codes) -> Codes:
    """Number each person's rows from 0 in the order of `time`, and then of the rows."""
    ordered = np.lexsort([time, person])
    turn, rows = np.empty(len(person), np.intp), np.bincount(person)
    first = np.cumsum(rows) - rows
    turn[ordered] = np.arange(len(person)) - first[person[ordered]]
    return turn


def ask(study: Study, trials: InputTable, history: History, source_rows: Codes) -> dict[str, str]:
    """The messages of `Study.questions`.

    Parameters
    ----------
    study : Study
    trials : InputTable
        The study's rows.
    history : History
    source_rows : array of int
        The position of each of the study's rows in the input.

    Returns
    -------
    dict
        A message for each of `memory_by`, `train`, `where` and `trial_order` that is needed.
    """
    if not study.trains.any():
        return {}
    reading, person = study.reading, study.person
    item = np.zeros(len(history.record.table), np.intp)
    item[history.record.rows] = history.record.item
    rows = np.lexsort([study.turn, person])
    record = Record(trials, reading, rows, person[rows], item[source_rows][rows])
    # Each memory is examined as if it were a person of its own.
    memories = replace(record, person=record.cells(study.memory_level[rows]))
    memories = memories.take(memories.sorting())
    taught = memories.take(study.trains[memories.rows])
    feedback = study.feedback[taught.rows]
    outcome = values.combinations([study.response[taught.rows], feedback])[0]

    found: dict[str, Hint | str | None] = {}
    if not reading.memory_by:
        found["memory_by"] = conflicts.question(taught, study, outcome)
    elif reading.memory_columns and history.single_trials:
        together = replace(taught, person=person[taught.rows])
        found["memory_by"] = conflicts.untrained_level(together, study, outcome)
    if not reading.train:
        found["train"] = _phases(study, history, memories, taught, outcome)
    train_all = reading.train and not reading.train_selectors
    if history.single_trials and not train_all and set(reading.where) - set(reading.train):
        found["where"] = _lessons_removed(history, reading, source_rows)
    doubt = history.order.doubt
    if not doubt and not history.order.stated:
        scored = study.fitted | study.tested
        doubt = order.tests_first(record, study.trains[rows], scored[rows])
    if doubt:
        found["trial_order"] = f"{doubt} With --memory all, the order is not needed."
    return {option: values.printable(str(text)) for option, text in found.items() if text}


def _phases(
    study: Study, history: History, record: Record, taught: Record, outcome: Codes
) -> Hint | None:
    reading, rows = study.reading, record.rows
    if sign := phases.called_a_test(taught, history.record.table):
        return sign
    in_order = history.single_trials and not history.order.doubt
    if in_order and phases.ends_without_feedback(record, ~np.isnan(study.feedback[rows])):
        return None
    sign = phases.in_columns(taught, outcome, history.single_trials)
    if not sign and in_order:
        sign = phases.new_stimuli(taught)
    if not sign and reading.fit_on:
        how = f"--fit-on {' and '.join(reading.fit_on)}"
        picked = study.select(reading.fit_on)[rows]
        sign = phases.picked_and_new(record, picked, study.trains[rows], how)
    if not sign and reading.where and history.single_trials:
        sign = _training_removed(history)
    return sign


def _training_removed(history: History) -> Hint | None:
    """The sign that --where keeps a test, and drops the training before it."""
    record = history.record.take(history.answered[history.record.rows])
    kept = history.turn[record.rows] >= 0
    before = ~pd.Series(kept).groupby(record.person).cummax().to_numpy()
    before &= np.isin(record.person, record.person[kept])
    # Less than this before the rows that are kept is practice.
    if before.sum() <= kept.sum() / 10:
        return None
    item = record.cells(record.item)
    # Stimuli that never hold an answer are the test, so those that do were trained.
    some_old = np.isin(item[kept], item[before]).any() and not _has_blank_stimuli(history)
    for name in map(column_of, record.reading.where):
        if name not in record.table or not (column := record.levels(name)):
            continue
        codes, levels = column
        if np.isin(codes[before], codes[kept]).all() or names.PEOPLE.fullmatch(name):
            continue
        if names.TRAINING.search(levels[codes[kept.argmax()]]):
            continue
        both = record.take(kept | before)
        old_and_new = some_old and phases.new_stimuli(both, directions=(1,))
        if names.is_a(names.STAGE, name) or old_and_new:
            cause = f"{record.place(kept.argmax())}: --where keeps a late phase that may be a test"
            return Hint(cause, "--train COLUMN=VALUE with --fit-on in place of --where")
    return None


def _has_blank_stimuli(history: History) -> bool:
    """Whether repeated stimuli without any feedback make up a good part of the rows kept."""
    record = history.record.take(history.turn[history.record.rows] >= 0)
    item = record.cells(record.item)
    blank = (np.bincount(item, history.answered[record.rows]) == 0) & (np.bincount(item) > 1)
    return bool(blank[item].mean() > 0.1)


def _lessons_removed(history: History, reading: Reading, source_rows: Codes) -> str | None:
    """The message if --where drops trials from which the same thing was learnt for later ones."""
    everything = history.record
    levels = [
        everything.levels(name) for name in reading.memory_columns if name in everything.table
    ]
    memory = everything.cells(*(each[0] for each in levels if each))
    matters = np.isin(everything.rows, source_rows) | history.teaches[everything.rows]
    record = replace(everything, person=memory).take(matters)
    record = record.take(record.sorting())
    kept = np.isin(record.rows, source_rows)

    def before(time: np.ndarray) -> Mask:
        last = pd.Series(np.where(kept, time, np.nan)).groupby(record.person).transform("max")
        return np.asarray(~kept & (time < last.to_numpy()))

    # The rows that only --block-size's blocks remove have their turn.
    turn = history.turn[record.rows]
    earlier, above = before(np.where(turn < 0, np.nan, turn)), before(np.arange(len(record)))
    feedback = values.levels(record.table[reading.feedback or ""])[0][record.rows]
    for selector in set(reading.where) - set(reading.train):
        if (name := column_of(selector)) not in record.table or names.PEOPLE.fullmatch(name):
            continue
        removed, number = ~select(record.table, [selector])[record.rows], record.numbers(name)
        counts = names.counts_parts(name) or names.is_a(names.COUNTER, name)
        if counts and not np.isnan(number).all():
            earlier |= removed & before(number)
            continue
        # Stretches in between may be another task on the same stimuli. Scattered rows are not.
        opening = ~pd.Series(kept).groupby(record.person).cummax().to_numpy()
        removed &= above & (opening | (not record.in_stretches(removed)))
        if removed.any() and _one_task(record, name, feedback, removed, kept):
            earlier |= removed
    if not earlier.any():
        return None
    forget = " ".join(f"--train {quote(each)}" for each in reading.where if reading.train)
    return (
        f"{record.place(earlier.argmax())}: --where {' and '.join(reading.where)} removes trials "
        "with feedback, which later trials would then not remember. If it was shown, use "
        f"--fit-on in place of --where. Or add {forget or '--train all'} to forget them."
    )


def _one_task(record: Record, column: str, feedback: Codes, removed: Mask, kept: Mask) -> bool:
    """Whether a column drops trials of the task that is kept, and does not name another task."""
    outcomes = map(values.fold, (record.reading.rt, record.reading.response))
    if names.is_a(names.OUTCOME, column) or column in outcomes:
        return True
    lesson = record.cells(record.item, feedback)
    return bool(np.isin(lesson[removed], lesson[kept]).mean() > _SAME_LESSONS)
