"""The tables of a study, with the options checked against them."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from cuefit.data import features, files, layouts, limits, patterns, values
from cuefit.data.answers import asked, derived, keys
from cuefit.data.distances import Distances, read_distances
from cuefit.data.history import memory
from cuefit.data.history.names import PEOPLE
from cuefit.data.history.order import Order, arrange
from cuefit.data.history.questions import History
from cuefit.data.history.record import Record
from cuefit.data.reading import ONE_COLUMN, SEVERAL_COLUMNS, Reading
from cuefit.data.selectors import column_of, select
from cuefit.data.table import InputTable, find
from cuefit.errors import InputError

_NEEDS = {
    "proportion": ("count",),
    "rt_sd": ("rt", "count"),
    "min_rt": ("rt",),
    "trim_sd": ("rt",),
    "trim_by": ("trim_sd",),
    "similarities": ("stimulus",),
    "distances": ("stimulus",),
    "accuracy": ("response",),
    "keys": ("response",),
    "key_table": ("response",),
}
_TAKEN = re.compile(
    r"model|parameter|value|se|low|high|n|n_parameters|flags|set|repeat|fold|k|score|delta|best|"
    r"strategy|tie|tied|runner_up|margin|estimate|mean_rt|[ab]ic|\w+_weight|observed\w*|"
    r"(\w+_)?(log_likelihood|rmsd|wssd)|(test|old|new)_n"
)
"""The columns of the results, beside which a --by column will stand."""
_CONFLICTS = {
    "proportion": ("response", "label_counts", "min_rt", "trim_sd"),
    "label_counts": ("response", "min_rt", "trim_sd"),
    "rt_sd": ("min_rt", "trim_sd"),
    "exemplars": ("train", "memory_by"),
    "keys": ("key_table",),
    "similarities": ("distances", "stimuli", "stimuli_by", "prototype_table"),
    "distances": ("stimuli", "stimuli_by", "prototype_table"),
    "participant_columns": ("stimulus_columns",),
}


@dataclass(frozen=True, eq=False)
class Gathered:
    reading: Reading
    """With each column spelt as in the tables."""
    trials: InputTable
    participant: str
    """The trials' column of participants, which may have been made from the files' names."""
    history: History
    stimuli: InputTable | None
    exemplars: InputTable | None
    keys: InputTable | None
    prototypes: InputTable | None
    distances: Distances | None

    def tables(self) -> list[InputTable]:
        every = (self.trials, self.stimuli, self.exemplars, self.keys, self.prototypes)
        return [table for table in every if table is not None]


def gather(source: Any, reading: Reading) -> Gathered:
    """Load the tables, make the columns that the options call for, and find the trials' order.

    Parameters
    ----------
    source : path, list of paths or data frame
    reading : Reading

    Returns
    -------
    Gathered
    """
    limits.check("--features", features=len(reading.features))
    trials, reading = layouts.lengthen(files.load(source, reading), reading)
    _check_options(reading)
    if not len(trials):
        raise InputError(f"{trials.title} holds no trials. Give a table with a row for each.")

    def beside(option: str) -> InputTable | None:
        given = getattr(reading, option)
        return None if given is None else files.load_beside(given, _flag(option), reading)

    stimuli, exemplars = beside("stimuli"), beside("exemplars")
    if distances := read_distances(reading):
        stimuli = distances.stimuli
    reading = patterns.expanded(reading, trials, stimuli)
    key_table = keys.key_map(reading.keys) if reading.keys else beside("key_table")
    trials, reading = derived.with_category(derived.merged(trials, reading), key_table, reading)
    if reading.asks:
        trials, exemplars, reading = _for_questions(trials, exemplars, reading)
    if reading.train and not reading.feedback:
        raise InputError("--train needs --feedback. Give that too.")
    if stimuli is not None:
        stimuli = features.catalogue(stimuli, reading)
        trials = features.with_catalogue(trials, stimuli, reading)
        if not reading.features:
            named = set(map(values.fold, reading.named_columns()))
            rest = [name for name in stimuli.frame.columns[1:] if values.fold(name) not in named]
            reading = replace(reading, features=tuple(rest))
    participant = reading.participant and trials.name(reading.participant)
    if not participant and "{participant}" in (reading.file_names or ""):
        participant = "participant"
    if not participant:
        participant = "participant (file)" if "participant" in trials else "participant"
        trials = _noting_people(trials).having({participant: files.people(trials)})
    if participant == "participant" and not reading.participant:  # the column was made here
        own = ["none" if values.fold(each) == participant else each for each in reading.memory_by]
        reading = replace(reading, memory_by=tuple(own))
    history = _arranged(trials, participant, stimuli is not None, reading)
    if reading.block_size:
        trials = _in_blocks(trials, history, reading.block_size)
    if not (history.single_trials or reading.memory_by or exemplars is not None):
        # Counts have no order in which memory could pass from one level of --by to the next.
        reading = replace(reading, memory_by=reading.by)
    reading = _resolved(reading, trials, exemplars)
    prototypes = beside("prototype_table")
    return Gathered(
        reading, trials, participant, history, stimuli, exemplars, key_table, prototypes, distances
    )


def _for_questions(
    trials: InputTable, exemplars: InputTable | None, reading: Reading
) -> tuple[InputTable, InputTable | None, Reading]:
    """What was studied for recognition needs no categories, and then gets a single one."""
    if reading.task == "estimation":
        raise InputError("--ask is about categories, so it cannot go with models of estimation.")
    uncategorised = reading.feedback in (None, asked.STUDIED)
    if exemplars is not None:
        if not memory.spare_columns(exemplars, reading) and uncategorised:
            exemplars = asked.with_studied(exemplars)
        return trials, exemplars, reading
    if not reading.train and ("" in reading.asks.values() or not reading.feedback):
        if reading.prototype_table is not None and not reading.feedback:
            return trials, None, reading
        raise InputError(
            f"For {' and '.join(reading.asks)}, say what was studied: give --train, as --train "
            "phase=study, or list it in --exemplars."
        )
    if uncategorised:
        return asked.with_studied(trials), None, replace(reading, feedback=asked.STUDIED)
    return trials, None, reading


def _noting_people(trials: InputTable) -> InputTable:
    for name in filter(PEOPLE.fullmatch, map(str, trials.frame.columns)):
        if (count := trials[name].nunique()) > len(trials.files):
            return trials.noting(
                f"column {name!r} has {count:,} values, yet each file counts as one person "
                "unless --participant is given"
            )
    return trials


def _arranged(trials: InputTable, participant: str, looked_up: bool, reading: Reading) -> History:
    """The order of the rows that have a stimulus and meet --where, answered or not."""

    def meeting(selectors: tuple[str, ...], option: str) -> values.Mask:
        # The column that --block-size makes depends on the order, and is not there yet.
        known = [each for each in selectors if not reading.block_size or column_of(each) != "block"]
        return select(trials, known, option)

    columns = (reading.stimulus or "",) if looked_up else reading.features
    shown = features.shown(trials, columns, reading)
    person = values.levels(trials[participant], ids=True)[0] + 1
    cells = [trials[name] for name in columns] or [pd.Series(np.arange(len(trials)))]
    keys = (each if values.is_numeric(each) else values.levels(each)[0] for each in cells)
    record = Record.of(trials, reading, person, values.combinations(keys)[0], shown)
    answered = np.zeros(len(trials), dtype=bool)
    if reading.feedback and reading.feedback in trials:
        answered = ~values.among(trials[reading.feedback], ["", "none", *reading.missing])
    teaches = answered & meeting(reading.train_selectors, "--train")
    if reading.test_on and not (held_out := meeting(reading.test_on, "--test-on")).all():
        teaches &= ~held_out
    kept = record.take(meeting(reading.where, "--where")[record.rows])
    if reading.summarised or (layouts.weights(trials, reading) != 1).any():
        unordered = Order(kept.rows, stated=True)
        return History(record, answered, teaches, unordered, single_trials=False)
    return History(record, answered, teaches, arrange(kept, teaches), single_trials=True)


def _in_blocks(trials: InputTable, history: History, size: int) -> InputTable:
    if "block" in trials:
        raise InputError(f"{trials.title} has a column 'block' already. Leave --block-size out.")
    if history.order.doubt:
        raise InputError(f"--block-size needs the order of the trials. {history.order.doubt}")
    # A row that is not counted, such as a pause, goes with the row above it.
    turn = pd.Series(history.turn).where(history.turn >= 0).ffill().fillna(0)
    return trials.having({"block": turn.to_numpy(dtype=int) // size + 1})


def _flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def _check_options(reading: Reading) -> None:
    given = reading.given()
    for option in given:
        for other in _CONFLICTS.get(option, ()):
            if other in given:
                raise InputError(f"{_flag(option)} cannot go with {_flag(other)}. Leave one out.")
        for other in _NEEDS.get(option, ()):
            if other not in given:
                raise InputError(f"{_flag(option)} needs {_flag(other)}. Give that too.")


def _resolved(reading: Reading, trials: InputTable, exemplars: InputTable | None) -> Reading:
    def name(role: str, asked: str) -> str:
        if role == "feedback" and exemplars is not None:
            return find(asked, trials.frame.columns) or exemplars.name(asked)
        return trials.name(asked)

    given = reading.given()
    names: dict[str, Any] = {role: name(role, given[role]) for role in ONE_COLUMN if role in given}
    for role in SEVERAL_COLUMNS:
        names[role] = tuple(name(role, each) for each in getattr(reading, role))
        for column in names[role]:
            if names[role].count(column) > 1:
                raise InputError(f"{_flag(role)} names {column!r} twice. Name it once.")
    names["memory_by"] = tuple(
        trials.name(each) if each in reading.memory_columns else each for each in reading.memory_by
    )
    response = names.get("response")
    if response and response in (*names["features"], names.get("feedback"), names.get("rt")):
        raise InputError(f"Column {response!r} cannot be the response and something else too.")
    for column in names["by"]:
        if column in ("participant", names.get("participant")):
            raise InputError(f"Leave out --by {column}: each participant is fitted separately.")
        if _TAKEN.fullmatch(column):
            raise InputError(f"The results have a column {column!r}. Rename yours to use --by.")
    return replace(reading, **names)
