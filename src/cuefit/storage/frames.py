"""Store the data frames of an analysis beside its results, and no more of them than it needs.

Results get shared, and a frame may hold addresses, or people who withdrew. So only the columns in
use and the rows within --where are stored. A record beside them says what is missing.
"""

import json
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cuefit.data import features, files, values
from cuefit.data.exclusions import OUTSIDE_WHERE, Ledger
from cuefit.data.inputs import Gathered, gather
from cuefit.data.layouts import ROW
from cuefit.data.reading import MATRICES, SIDE_TABLES, Reading
from cuefit.data.selectors import column_of, select
from cuefit.data.study import Study
from cuefit.data.table import find, not_saved
from cuefit.data.values import fold
from cuefit.fitting.plan import Plan
from cuefit.fitting.settings import Settings

_APPLIED = ("where", "block_size", "participant_columns", "stimulus_columns", "columns")
"""The options whose effect is in the stored trials already."""
_RESTATED = ("where", "block_size", "trial_order", "summary_rows")
"""The options that a report tells of, and that the stored trials need with other values."""
_RECORD = ".left-out.json"


def columns_used(reading: Reading, settings: Settings) -> list[str]:
    """The columns of the trials that the options name, in selectors too."""
    selectors = (*reading.where, *reading.train_selectors, *reading.fit_on, *reading.test_on)
    order = () if reading.rows_in_order else reading.trial_order
    rules = [part for rule in reading.exclude_if for part in re.split(r" in | and |[<>]", rule)]
    selected = [column_of(each) for each in (*selectors, *order, *rules, *reading.split)]
    sections = (settings, *settings.per_model.values())
    varying = [column for each in sections for column in each.vary.values()]
    return [*reading.named_columns(), *reading.memory_columns, *selected, *varying]


def store_trials(file: Path, plan: Plan, columns: Iterable[str]) -> Reading:
    """Write the frame that a plan's study was read from, with these further columns.

    Returns the options that read the same study from the file.
    """
    study = plan.study
    given = gather(study.origin[0], study.reading)
    ledger = Ledger(given.reading, given.participant)
    ledger.entries += given.trials.skipped_by(given.participant)
    within = select(given.trials, given.reading.where)
    trials = ledger.keep(given.trials, within, OUTSIDE_WHERE).frame

    options = {name: v for name, v in study.reading.given().items() if name not in _APPLIED}
    options |= {"participant": given.participant, "trial_order": (), "summary_rows": "keep"}
    if options.get("stimulus") == ROW:  # under that name, the rows would be numbered anew
        options["stimulus"] = _unused("stimulus", trials)
        trials = trials.rename(columns={ROW: options["stimulus"]})
    reading = Reading.of(options)
    keys = [] if given.keys is None else list(given.keys.frame.columns)
    asked = [given.trials.name(name) for name in columns]
    stored = _only(trials, [*columns_used(reading, plan.settings), *keys, *asked], reading)
    if given.history.single_trials and "trial_order" not in study.questions:
        stored, reading = _with_order(stored, reading, given.history.turn[within])
    _write(stored, file, reading)
    available = {*stored.columns, *_split_off(reading)}
    if given.stimuli is not None and given.stimuli.sources:
        available.update(given.stimuli.frame.columns)
    told = replace(study.reading, where=_without_secrets(study.reading.where, available))
    record = {
        "columns": [name for name in trials.columns if name not in available],
        "exclusions": ledger.entries,
        "questions": study.questions,
        "restated": {
            name: {"given": getattr(told, name), "stored": getattr(reading, name)}
            for name in _RESTATED
        },
    }
    _record_of(file).write_text(json.dumps(record, indent=1), encoding="utf-8")
    return _of_kept_people(reading, given, trials)


def _with_order(
    trials: pd.DataFrame, reading: Reading, turn: np.ndarray
) -> tuple[pd.DataFrame, Reading]:
    """The order may have come from columns that are not stored, such as a time stamp."""
    name = _unused("turn", trials)
    return trials.assign(**{name: turn}), replace(reading, trial_order=(name,))


def _unused(name: str, trials: pd.DataFrame) -> str:
    return _unused(name + "_", trials) if find(name, trials.columns) else name


def _of_kept_people(reading: Reading, given: Gathered, trials: pd.DataFrame) -> Reading:
    """Without the keys of the people whose trials are not stored."""
    if given.keys is None or not files.is_frame(reading.key_table):
        return reading
    keys = given.keys.frame
    name = find(given.participant, keys.columns) or find("participant", keys.columns)
    if name is None:
        return reading
    people = values.levels(trials[given.participant], ids=True)[1]
    return replace(reading, key_table=keys[values.among(keys[name], people)])


def store_side_tables(
    folder: Path, home: Path, reading: Reading, columns: Sequence[str]
) -> Reading:
    """Write these columns of those that are frames into `folder`, which is to become `home`.

    Returns the options, with the files in place of the frames.
    """
    stored = {}
    for option in SIDE_TABLES:
        source = getattr(reading, option)
        if source is None or isinstance(source, str):
            continue
        load = files.load_matrix if option in MATRICES else files.load_beside
        table = load(source, option, reading)
        frame = table.frame
        if option == "stimuli":
            frame = features.catalogue(table, reading).frame
            frame = _only(frame, [frame.columns[0], *columns], reading)
        if option == "exemplars" and reading.feedback:  # else all of its columns are in use
            frame = _only(frame, ["strength", *columns], reading)
        _write(frame, folder / f"{option}.csv.gz", reading)
        stored[option] = str(home / f"{option}.csv.gz")
    return reading.updated(stored)


def without_personal_columns(
    trials: pd.DataFrame, reading: Reading, used: Iterable[str]
) -> pd.DataFrame:
    """Less the unused columns that have one value for each person, such as an age or an address."""
    unused = trials.drop(columns=_only(trials, used, reading).columns).astype(str)
    most = unused.groupby(trials[reading.participant].to_numpy()).nunique().max()
    return trials.drop(columns=most.index[most <= 1])


def _only(frame: pd.DataFrame, names: Iterable[str], reading: Reading) -> pd.DataFrame:
    found = {find(name, frame.columns) for name in names} - _split_off(reading)
    return frame[[name for name in frame.columns if name in found]]


def _split_off(reading: Reading) -> set[str]:
    """The columns that --split will make again."""
    return {name for each in reading.split for name in re.findall(r"\{(.*?)\}", each)}


def _write(frame: pd.DataFrame, file: Path, reading: Reading) -> None:
    quickest = {"method": "gzip", "compresslevel": 1, "mtime": 0}
    frame.to_csv(file, index=False, decimal=reading.decimal_mark or ".", compression=quickest)


def _record_of(file: str | Path) -> Path:
    return Path(f"{file}{_RECORD}")


def records_beside(data: Iterable[str]) -> list[Path]:
    """The records of those files that are stored frames."""
    return [record for record in map(_record_of, data) if record.is_file()]


def check_stored(record: Path, columns: Collection[str]) -> None:
    """Refuse options that name a column which was not stored."""
    left_out = json.loads(record.read_text(encoding="utf-8"))["columns"]
    for name in columns:
        if find(name, left_out):
            raise not_saved(name)


def restored(study: Study, record: Path) -> Study:
    """The study of a stored frame, with what the rows and columns left out of it implied."""
    left_out = json.loads(record.read_text(encoding="utf-8"))
    earlier = [tuple(entry) for entry in left_out["exclusions"]]
    later = study.exclusions.itertuples(index=False, name=None)
    answered = set(study.reading.given()) - {"where"}
    if "train" in answered:  # which also settles whether --where has emptied memory
        answered.add("where")
    still_open = {
        name: text for name, text in left_out["questions"].items() if name not in answered
    }
    return replace(
        study,
        exclusions=Ledger(study.reading, "", [*earlier, *later]).frame(),
        questions=study.questions | still_open,
        unsaved=tuple(left_out["columns"]),
        restated=_as_given(study.reading, left_out.get("restated", {})),
    )


def _without_secrets(selectors: Iterable[str], stored: Collection[str]) -> tuple[str, ...]:
    """A selector on a column that is left out may quote its values, such as an address."""
    kept = {fold(name) for name in stored}
    return tuple(
        each if column_of(each) in kept else f"{column_of(each)}=(values not stored)"
        for each in selectors
    )


def _as_given(reading: Reading, restated: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """What the frame was read with, unless a later run has given the option another value."""
    given = {}
    for name, value in restated.items():
        first, stored = (
            tuple(v) if isinstance(v, list) else v for v in (value["given"], value["stored"])
        )
        if name == "where":  # the first selectors have removed their rows for good
            given[name] = (*first, *reading.where)
        elif getattr(reading, name) == stored:
            given[name] = first
    return given
