"""From files or a data frame to a `Study`."""

from copy import copy
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import pandas as pd

from cuefit.data import features, files, screening, values
from cuefit.data.answers import asked, codes, offered, outcomes, times
from cuefit.data.answers.outcomes import AnswerColumn, Outcomes
from cuefit.data.answers.rows import Rows, answers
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
    rows, count, task, coded = answers(_choose(inputs, ledger), inputs)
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
    given, prototypes = None, None
    if exemplars is not None:
        given = Exemplars(stimuli[1], coded.feedback[1], memory.strengths(exemplars, reading))
    if inputs.prototypes is not None:
        prototypes = stimuli[-1][
            memory.one_each(inputs.prototypes, coded.feedback[-1], coded.labels)
        ]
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
        prototypes=prototypes,
        asked=coded.asked,
        exclusions=ledger.frame(),
        memory=memory.describe(reading, exemplars, trains),
        place=trials.place,
        turn=questions.turns(person, inputs.history.turn[rows.source]),
        memory_level=memory.levels(trials, reading),
        chosen=inputs.history.chosen,
        codings=codings,
        notes=tuple(dict.fromkeys(note for each in inputs.tables() for note in each.notes)),
    )
    if inputs.distances:
        inputs.distances.check_complete(study.stimuli, study.remembered[0])
        checked = inputs.distances.with_direction_checked(*study.remembered, task)
        study = replace(study, distances=checked)
    if "typicality" in reading.asks:
        study = replace(study, asked=asked.with_trained_categories(study))
    unsettled = questions.ask(study, trials, inputs.history, rows.source)
    study = replace(study, questions=unsettled | offered.question(study))
    return _pooled(study, inputs.participant, rows.selected) if reading.pool else study


def _pooled(study: Study, column: str, selected: Mask) -> Study:
    """One fit for everyone at each level of --by. All that came before was person by person."""
    parts = [
        np.zeros(len(selected), np.intp),
        *(study.levels(name)[0] for name in study.reading.by),
    ]
    group, first = values.combinations(parts)
    memories = values.combinations([study.person, study.memory_level])[0]
    return replace(
        study,
        groups=study.groups.iloc[study.group[first]]
        .assign(participant="all")
        .reset_index(drop=True),
        group=group,
        training_only=frozenset(np.flatnonzero(np.bincount(group, selected) == 0)),
        memory_level=study.memory_level if study.exemplars else memories,
        member=study.person,
        member_column=column,
    )


def _choose(inputs: Gathered, ledger: Ledger) -> Rows:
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
    return Rows(trials, np.flatnonzero(wanted)[shown], selected, held_out, may_train).take(kept)


def _without_excluded_people(
    rows: Rows, count: Floats, coded: Outcomes, ledger: Ledger
) -> tuple[Rows, Floats, Outcomes]:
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
    """The trials' features, followed by those of any exemplars and prototypes."""
    reading = inputs.reading
    tables = [each for each in (trials, inputs.exemplars, inputs.prototypes) if each is not None]
    if reading.stimulus and inputs.stimuli is not None:
        tables[0] = features.look_up(trials, reading.stimulus, inputs.stimuli)
        for i, table in enumerate(tables[1:], 1):
            if not all(name in table for name in reading.features):
                tables[i] = features.look_up(table, reading.stimulus, inputs.stimuli)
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
    if not study.distances:
        return features.coordinates([files.load(source, reading)], reading, study.codings)[0][0]
    column = study.reading.stimulus or ""
    named = files.load(source, Reading(stimulus=column))
    stimuli = features.look_up(named, column, study.distances.stimuli).frame[list(study.features)]
    study.distances.check_complete(stimuli.to_numpy(float), study.remembered[0])
    return stimuli.to_numpy(float)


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
    if study.asks or study.prototypes is not None:
        raise InputError("--ask and --prototype-table are about categories, and not for estimates.")

    def column_of(coded: Floats, column: str, matters: Mask | None = None) -> AnswerColumn:
        cells = pd.Series(coded)
        if study.labels:
            cells = values.named(np.nan_to_num(coded, nan=-1).astype(np.intp), study.labels)
        return AnswerColumn.of(InputTable.of(cells.to_frame(column), "the study"), column, matters)

    response = column_of(
        study.response, reading.response or "response", study.fitted | study.tested
    )
    feedback = [column_of(study.feedback, reading.feedback or "feedback", study.trains)]
    exemplars = study.exemplars
    if exemplars:
        feedback.append(column_of(exemplars.feedback, "the exemplars' feedback"))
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
