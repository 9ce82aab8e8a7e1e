"""From files or a data frame to a `Study`."""

from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np
import pandas as pd

from cuefit.data import features, files, layouts, screening, values
from cuefit.data.answers import codes, keys, outcomes, times
from cuefit.data.answers.outcomes import AnswerColumn, Outcomes
from cuefit.data.exclusions import OUTSIDE_WHERE, Ledger
from cuefit.data.history import memory, questions
from cuefit.data.inputs import Gathered, gather
from cuefit.data.reading import Reading
from cuefit.data.selectors import select
from cuefit.data.study import Exemplars, Study
from cuefit.data.table import InputTable, fill_or_drop
from cuefit.data.values import Codes, Floats, Mask
from cuefit.errors import InputError
from cuefit.keywords import ReadOptions
from cuefit.options import takes


@dataclass(frozen=True, eq=False)
class _Rows:
    """The trials that are kept, and what the selectors make of each."""

    table: InputTable
    source: Codes
    """Each row's position in the input."""
    selected: Mask
    """Rows of --fit-on or --test-on."""
    held_out: Mask
    may_train: Mask

    def take(self, rows: Mask | Codes) -> "_Rows":
        masks = (self.selected[rows], self.held_out[rows], self.may_train[rows])
        return _Rows(self.table.take(rows), self.source[rows], *masks)


@takes(Reading)
def read(source: Any, **options: Unpack[ReadOptions]) -> Study:
    """Read and check a study's trials.

    Parameters
    ----------
    source : path, list of paths or data frame
        A file, a folder, a pattern such as "data/sub*.csv", a list of these, or a pandas or
        Polars frame.
    **options
        The fields of `Reading`, such as `features`, `response`, `feedback` and `participant`.

    Returns
    -------
    Study
        Its `questions` hold what must still be settled for models with a memory.

    Raises
    ------
    InputError
        If something has two possible meanings. The message names the option that settles it.

    Examples
    --------
    >>> import cuefit
    >>> path = cuefit.example("categories")
    >>> cuefit.read(path, features="length,angle", response="response").labels
    ('A', 'B')
    """
    return read_with(source, Reading.of(options))


def read_with(source: Any, reading: Reading) -> Study:
    """As `read`, for options that are a `Reading` already.

    Parameters
    ----------
    source : path, list of paths or data frame
    reading : Reading

    Returns
    -------
    Study
    """
    inputs = gather(source, reading)
    reading, exemplars = inputs.reading, inputs.exemplars
    ledger = Ledger(reading, inputs.participant)
    ledger.entries += inputs.trials.skipped_by(inputs.participant)
    rows, count, task, coded = _answers(_choose(inputs, ledger), inputs)
    rows, count, coded = _without_excluded_people(rows, count, coded, ledger)
    trials = rows.table

    group, groups = _groups(trials, inputs)
    stimuli, codings = _stimuli(trials, group, inputs)
    person = values.levels(trials[inputs.participant], ids=True)[0] + 1
    selected = rows.selected & (count > 0)
    usable, timed_out, rt = screening.screen(trials, coded, selected, person, count, ledger)
    if not usable.any():
        raise ledger.nothing_left(trials)
    trains = rows.may_train & ~np.isnan(coded.feedback[0]) & (count > 0)
    given = None
    if exemplars is not None:
        given = Exemplars(stimuli[1], coded.feedback[1], memory.strengths(exemplars, reading))
    study = Study(
        reading=reading,
        task=task,
        sources={name: digest for each in inputs.tables() for name, digest in each.sources.items()},
        origin=tuple(inputs.trials.sources) or (copy(source),),
        trials=trials.frame,
        features=reading.features,
        labels=coded.labels,
        groups=groups,
        group=group,
        training_only=frozenset(np.flatnonzero(np.bincount(group, rows.selected) == 0)),
        stimuli=stimuli[0],
        response=coded.response,
        feedback=coded.feedback[0],
        count=count,
        rt=rt,
        rt_variance=times.variance(trials, reading, usable) if reading.rt_sd else None,
        trains=trains,
        fitted=usable & ~rows.held_out,
        tested=usable & rows.held_out,
        selected=selected,
        timed_out=timed_out,
        exemplars=given,
        exclusions=ledger.frame(),
        memory=memory.describe(reading, exemplars, trains),
        place=trials.place,
        turn=questions.turns(person, inputs.history.turn[rows.source]),
        memory_level=memory.levels(trials, reading),
        chosen=inputs.history.chosen,
        codings=codings,
        notes=tuple(dict.fromkeys(note for each in inputs.tables() for note in each.notes)),
    )
    return replace(study, questions=questions.ask(study, trials, inputs.history, rows.source))


def _choose(inputs: Gathered, ledger: Ledger) -> _Rows:
    reading, trials = inputs.reading, inputs.trials
    wanted = select(trials, reading.where, "--where")
    trials = ledger.keep(trials, wanted, OUTSIDE_WHERE)
    looked_up = inputs.stimuli is not None
    columns = (reading.stimulus or "",) if looked_up else reading.features
    shown = features.shown(trials, columns, reading)
    trials = ledger.keep(trials, shown, "no stimulus")
    if not len(trials):
        raise InputError(f"No row of {trials.title} has a value in {values.listed(columns)}.")

    picked = select(trials, reading.fit_on, "--fit-on")
    held_out = select(trials, reading.test_on, "--test-on") & bool(reading.test_on)
    # --train may repeat a selector of --where, whose value no longer occurs in these rows.
    training = [each for each in reading.train_selectors if each not in reading.where]
    may_train = select(trials, training, "--train") & ~held_out
    may_train &= inputs.exemplars is None
    if reading.train and not may_train.any():
        raise InputError("--test-on takes every row of --train, and its rows never fill memory.")

    parts = [values.levels(trials[inputs.participant], ids=True)[0]]
    parts += [values.levels(trials[name])[0] for name in reading.by]
    selected = picked | held_out
    for name, level in zip((inputs.participant, *reading.by), parts, strict=True):
        problem = f"does not say whose fit this row is in. {fill_or_drop(name)}"
        trials.refuse((level < 0) & (selected | may_train), name, problem)
    group = values.combinations(parts)[0]
    fitted_people = np.isin(parts[0], parts[0][selected])
    kept = (np.bincount(group, selected)[group] > 0) | (may_train & fitted_people)
    ledger.drop(trials, ~kept, "in a group outside --fit-on")
    return _Rows(trials, np.flatnonzero(wanted)[shown], selected, held_out, may_train).take(kept)


def _answers(rows: _Rows, inputs: Gathered) -> tuple[_Rows, Floats, str, Outcomes]:
    """A row for each response, how many trials it stands for, the task, and the coded answers."""
    reading, exemplars = inputs.reading, inputs.exemplars
    taught = []
    if exemplars is not None:
        taught = [AnswerColumn.of(exemplars, memory.feedback_column(exemplars, reading))]
    shown = reading.feedback if reading.feedback and reading.feedback in rows.table else None
    if reading.summarised:
        both = [AnswerColumn.of(rows.table, shown, rows.may_train), *taught]
        known = outcomes.categories(AnswerColumn.of(rows.table, None), both, reading)
        expanded, chosen, count = layouts.per_label(rows.table, reading, known)
        rows = rows.take(expanded)
        response = AnswerColumn(rows.table, reading.count or "", rows.selected, chosen)
    else:
        count = np.ones(len(rows.table))
        if reading.count:
            count = layouts.counts(rows.table, reading.count)
        response = AnswerColumn.of(rows.table, reading.response, rows.selected)
    feedback = AnswerColumn.of(rows.table, shown, rows.may_train)
    if inputs.keys is not None:
        response, feedback = keys.translate(response, feedback, inputs.keys, reading)
    task = reading.task or outcomes.infer_task(response, [feedback, *taught], reading)
    coded = outcomes.interpret(task, response, [feedback, *taught], reading)
    for given, values_taught in zip(taught, coded.feedback[1:], strict=True):
        problem = "gives this exemplar no feedback. Fill it in, or remove the row."
        given.table.refuse(np.isnan(values_taught), given.column, problem)
    return rows, count, task, coded


def _without_excluded_people(
    rows: _Rows, count: Floats, coded: Outcomes, ledger: Ledger
) -> tuple[_Rows, Floats, Outcomes]:
    if not ledger.reading.exclude_if:
        return rows, count, coded
    person = values.levels(rows.table[ledger.participant], ids=True)[0] + 1
    kept = np.ones(len(person), dtype=bool)
    for rule in ledger.reading.exclude_if:
        meeting = screening.people_meeting(rule, rows.table, coded, person, count, rows.selected)
        ledger.record(rows.table, meeting & kept, f"participant with {rule}", count)
        kept &= ~meeting
    if not kept.any():
        raise ledger.nothing_left(rows.table)
    return rows.take(kept), count[kept], coded.take(kept)


def _groups(trials: InputTable, inputs: Gathered) -> tuple[Codes, pd.DataFrame]:
    parts = {"participant": values.levels(trials[inputs.participant], ids=True)}
    parts |= {name: values.levels(trials[name]) for name in inputs.reading.by}
    group, first = values.combinations(level for level, _ in parts.values())
    columns = {name: [names[i] for i in level[first]] for name, (level, names) in parts.items()}
    return group, pd.DataFrame(columns)


def _stimuli(
    trials: InputTable, group: Codes, inputs: Gathered
) -> tuple[list[Floats], features.Codings]:
    """The trials' features, followed by those of any exemplars."""
    reading, exemplars = inputs.reading, inputs.exemplars
    tables = [trials] if exemplars is None else [trials, exemplars]
    if reading.stimulus and inputs.stimuli is not None:
        tables[0] = features.look_up(trials, reading.stimulus, inputs.stimuli)
        if exemplars is not None and not all(name in exemplars for name in reading.features):
            tables[1] = features.look_up(exemplars, reading.stimulus, inputs.stimuli)
    stimuli, codings = features.coordinates(tables, reading, features.orders(reading))
    for table, array in zip(tables, stimuli, strict=True):
        for name, column in zip(reading.features, array.T, strict=True):
            if name not in codings:
                codes.check_numbers(table, name, column, reading, feature=True)
    if reading.stimulus and inputs.stimuli is None:
        # Names may be assigned afresh to each person, so they need only agree within a fit.
        names = values.levels(trials[reading.stimulus], ids=True)[0]
        ids = np.where(names < 0, -1, values.combinations([group, names])[0])
        features.check_one_meaning(trials, reading.stimulus, ids, list(stimuli[0].T))
    return stimuli, codings


def read_stimuli(source: Any, study: Study) -> Floats:
    """The features of further stimuli, one row each, with words coded as in the study.

    Parameters
    ----------
    source : path or data frame
    study : Study

    Returns
    -------
    array of float
    """
    reading = Reading(features=study.features, decimal=study.reading.decimal)
    return features.coordinates([files.load(source, reading)], reading, study.codings)[0][0]


def for_task(study: Study, task: str) -> Study:
    """The study itself, or its responses and feedback taken as those of the other task.

    Parameters
    ----------
    study : Study
    task : {"estimation", "classification"}

    Returns
    -------
    Study
    """
    reading = replace(study.reading, task=task)
    if reading.task == study.task:
        return study

    def answers(coded: Floats, column: str, matters: Mask | None = None) -> AnswerColumn:
        cells = pd.Series(coded)
        if study.labels:
            cells = values.named(np.nan_to_num(coded, nan=-1).astype(np.intp), study.labels)
        return AnswerColumn.of(InputTable.of(cells.to_frame(column), "the study"), column, matters)

    response = answers(study.response, reading.response or "response", study.fitted | study.tested)
    feedback = [answers(study.feedback, reading.feedback or "feedback", study.trains)]
    exemplars = study.exemplars
    if exemplars:
        feedback.append(answers(exemplars.feedback, "the exemplars' feedback"))
    coded = outcomes.interpret(reading.task or "", response, feedback, reading)
    return replace(
        study,
        reading=reading,
        task=reading.task or "",
        labels=coded.labels,
        response=coded.response,
        feedback=coded.feedback[0],
        exemplars=replace(exemplars, feedback=coded.feedback[1]) if exemplars else None,
    )
