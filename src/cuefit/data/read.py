"""From files or a data frame to a `Study`."""

from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cuefit.data import features, files, keys, layouts, outcomes, times, values
from cuefit.data.exclusions import LATE, Ledger
from cuefit.data.history import memory, questions
from cuefit.data.inputs import Gathered, gather
from cuefit.data.outcomes import Answers
from cuefit.data.reading import Reading
from cuefit.data.selectors import select
from cuefit.data.study import Exemplars, Study
from cuefit.data.table import InputTable, fill_or_drop
from cuefit.data.values import Codes, Floats, Mask
from cuefit.errors import InputError


def read(source: Any, **options: Any) -> Study:
    """Read and check a study's trials.

    `source` is a file, a folder, a pattern such as "data/sub*.csv", a list of these, or a pandas
    or Polars frame. The options are the fields of `Reading`.
    """
    inputs = gather(source, Reading.of(options))
    reading, exemplars = inputs.reading, inputs.exemplars
    ledger = Ledger(reading, inputs.participant)
    ledger.entries += inputs.trials.skipped_by(inputs.participant)
    trials, source_rows, picked, held_out, may_train = _choose(inputs, ledger)

    taught = []
    if exemplars is not None:
        taught = [Answers.of(exemplars, memory.feedback_column(exemplars, reading))]
    shown = reading.feedback if reading.feedback and reading.feedback in trials else None
    if reading.summarised:
        both = [Answers.of(trials, shown, may_train), *taught]
        known = outcomes.categories(Answers.of(trials, None), both, reading)
        rows, chosen, count = layouts.per_label(trials, reading, known)
        trials, source_rows = trials.take(rows), source_rows[rows]
        picked, held_out, may_train = picked[rows], held_out[rows], may_train[rows]
        response = Answers(trials, reading.count or "", picked | held_out, chosen)
    else:
        count = layouts.counts(trials, reading.count) if reading.count else np.ones(len(trials))
        response = Answers.of(trials, reading.response, picked | held_out)
    feedback = Answers.of(trials, shown, may_train)
    if inputs.keys is not None:
        response, feedback = keys.translate(response, feedback, inputs.keys, reading)
    task = reading.task or outcomes.infer_task(response, [feedback, *taught], reading)
    coded = outcomes.interpret(task, response, [feedback, *taught], reading)

    group, groups = _groups(trials, inputs)
    stimuli, codings = _stimuli(trials, group, inputs)
    selected = (picked | held_out) & (count > 0)
    person = pd.factorize(groups["participant"])[0][group]
    usable, timed_out, rt = _screen(trials, coded, selected, person, count, ledger)
    if not usable.any():
        reasons = values.listed(dict.fromkeys(reason for _, reason, _ in ledger.entries))
        raise InputError(
            f"No trial of {trials.title} is left to fit: {reasons or 'every count is 0'}. "
            "Check the columns and options with cuefit inspect."
        )
    trains = may_train & ~np.isnan(coded.feedback[0]) & (count > 0)
    given = None
    if exemplars is not None:
        problem = "gives this exemplar no feedback. Fill it in, or remove the row."
        exemplars.refuse(np.isnan(coded.feedback[1]), taught[0].column, problem)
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
        training_only=frozenset(np.flatnonzero(np.bincount(group, picked | held_out) == 0)),
        stimuli=stimuli[0],
        response=coded.response,
        feedback=coded.feedback[0],
        count=count,
        rt=rt,
        rt_variance=times.variance(trials, reading, usable) if reading.rt_sd else None,
        trains=trains,
        fitted=usable & ~held_out,
        tested=usable & held_out,
        timed_out=timed_out,
        exemplars=given,
        exclusions=ledger.frame(),
        memory=memory.describe(reading, exemplars, trains),
        turn=questions.turns(person, inputs.history.turn[source_rows]),
        memory_level=memory.levels(trials, reading),
        codings=codings,
        notes=tuple(dict.fromkeys(note for each in inputs.tables() for note in each.notes)),
    )
    return replace(study, questions=questions.ask(study, trials, inputs.history, source_rows))


def _choose(inputs: Gathered, ledger: Ledger) -> tuple[InputTable, Codes, Mask, Mask, Mask]:
    """The trials kept, their rows in the input, and those for --fit-on, --test-on and memory."""
    reading, trials = inputs.reading, inputs.trials
    wanted = select(trials, reading.where, "--where")
    trials = ledger.keep(trials, wanted, "outside --where")
    looked_up = inputs.stimuli is not None
    columns = (reading.stimulus or "",) if looked_up else reading.features
    shown = features.shown(trials, columns, reading)
    trials = ledger.keep(trials, shown, "no stimulus")
    if not len(trials):
        raise InputError(f"No row of {trials.title} has a value in {values.listed(columns)}.")

    picked = select(trials, reading.fit_on, "--fit-on")
    held_out = select(trials, reading.test_on, "--test-on") & bool(reading.test_on)
    may_train = select(trials, reading.train_selectors, "--train") & ~held_out
    may_train &= inputs.exemplars is None
    if reading.train and not may_train.any():
        raise InputError("--test-on takes every row of --train, and its rows never fill memory.")

    parts = [values.levels(trials[inputs.participant], ids=True)[0]]
    parts += [values.levels(trials[name])[0] for name in reading.by]
    selected = picked | held_out
    for name, codes in zip((inputs.participant, *reading.by), parts, strict=True):
        problem = f"does not say whose fit this row is in. {fill_or_drop(name)}"
        trials.refuse((codes < 0) & (selected | may_train), name, problem)
    group = values.combinations(parts)[0]
    fitted_people = np.isin(parts[0], parts[0][selected])
    kept = (np.bincount(group, selected)[group] > 0) | (may_train & fitted_people)
    trials = ledger.keep(trials, kept, "in a group outside --fit-on")
    rows = np.flatnonzero(wanted)[shown][kept]
    return trials, rows, picked[kept], held_out[kept], may_train[kept]


def _groups(trials: InputTable, inputs: Gathered) -> tuple[Codes, pd.DataFrame]:
    parts = {"participant": values.levels(trials[inputs.participant], ids=True)}
    parts |= {name: values.levels(trials[name]) for name in inputs.reading.by}
    group, first = values.combinations(codes for codes, _ in parts.values())
    columns = {name: [names[i] for i in codes[first]] for name, (codes, names) in parts.items()}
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
    if reading.stimulus and inputs.stimuli is None:
        # Names may be assigned afresh to each person, so they need only agree within a fit.
        names = values.levels(trials[reading.stimulus], ids=True)[0]
        ids = np.where(names < 0, -1, values.combinations([group, names])[0])
        features.check_one_meaning(trials, reading.stimulus, ids, list(stimuli[0].T))
    return stimuli, codings


def _screen(
    trials: InputTable,
    coded: outcomes.Outcomes,
    selected: Mask,
    person: Codes,
    count: Floats,
    ledger: Ledger,
) -> tuple[Mask, Mask, Floats | None]:
    """The selected trials that can be scored, those that timed out, and the RTs."""
    reading, usable = ledger.reading, selected.copy()

    def exclude(rows: Mask, reason: str) -> Mask:
        rows = rows & usable
        ledger.record(trials, rows, reason, count)
        usable[rows] = False
        return rows

    exclude(coded.invalid, "response not in --labels")
    silent = np.isnan(coded.response) & bool(reading.response)
    rt = np.full(len(trials), np.nan)
    if reading.rt:
        rt = times.milliseconds(trials, reading, person, usable & ~silent)
    timed_out = np.zeros(len(trials), dtype=bool)
    if reading.deadline:
        late = rt > reading.deadline * reading.ms_per_unit
        timed_out = exclude(silent | late, LATE)
    exclude(silent, "no response")
    if not reading.rt:
        return usable, timed_out, None
    exclude(np.isnan(rt), "no usable RT")
    if reading.min_rt:
        fast = rt < reading.min_rt * reading.ms_per_unit
        exclude(fast, f"RT under {reading.min_rt:g} {reading.rt_unit}")
    if reading.trim_sd:
        kinds = [values.levels(trials[name])[0] for name in reading.trim_by]
        cell = values.combinations([person, *kinds])[0]
        far = times.outliers(rt, count, cell, usable, reading.trim_sd)
        exclude(far, f"RT beyond {reading.trim_sd:g} SD")
    return usable, timed_out, rt


def read_stimuli(source: Any, study: Study) -> Floats:
    """The features of further stimuli, one row each, with words coded as in the study."""
    reading = Reading(features=study.features, decimal=study.reading.decimal)
    return features.coordinates([files.load(source, reading)], reading, study.codings)[0][0]


def for_task(study: Study, task: str) -> Study:
    """The study itself, or its responses and feedback taken as those of the other task."""
    reading = replace(study.reading, task=task)
    if reading.task == study.task:
        return study

    def answers(coded: Floats, column: str, matters: Mask | None = None) -> Answers:
        cells = pd.Series(coded)
        if study.labels:
            cells = values.named(np.nan_to_num(coded, nan=-1).astype(np.intp), study.labels)
        return Answers.of(InputTable.of(cells.to_frame(column), "the study"), column, matters)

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
