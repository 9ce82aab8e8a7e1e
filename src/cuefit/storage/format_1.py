"""Read an analysis of format 1 as cuefit 0.1.0 did.

That format recorded no defaults, so every one that has changed since is spelt out here.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cuefit.data import values
from cuefit.data.files import load
from cuefit.data.inputs import gather
from cuefit.data.reading import Reading
from cuefit.data.study import Study
from cuefit.errors import InputError
from cuefit.fitting import selection
from cuefit.fitting.settings import ModelSettings, Settings
from cuefit.models.model import Model
from cuefit.models.names import Name
from cuefit.tables import read_csv

NOTE = (
    "This analysis file has format 1, so the defaults of that format were kept: memory holds later "
    "trials too unless it is set, each level of --by has a memory of its own, trials are in the "
    "order of the rows, rows of averages count as trials, features keep their units except in "
    "ALCOVE and SUSTAIN, prototypes are centroids, and the standard sets have no constant model "
    "and no lapses. The present defaults are safer. To use them, change the file's first line to "
    "`format = 2` and fit again."
)
_STANDARD = (
    "mapping exemplar exemplar-simple regression unit-weight mean gcm prototype bound-1d "
    "bound-conjunctive bound-linear bound-quadratic bound-optimal guessing biased-guessing"
)
_FOR_CHOICES: dict[str, Any] = dict.fromkeys(("metric", "kernel", "lapse"))
"""Options that did nothing to the models of estimates."""
_RESCALING = ("alcove", "sustain")
_POINT_IN_DOUBT = re.compile(r"\.\d{3}' could be two numbers")
"""The question about 1.250, which format 1 took for a fraction."""
_TOTALS = {"total", "totals", "grand total", "sum", "mean"}
"""The labels of the only summaries that format 1 did not fit, if they ended a file."""
_TRAINING = re.compile(r"(?<![a-z])(train|learn)", re.IGNORECASE)
_TESTING = re.compile(r"(?<![a-z])((pre|post|re)?test|transfer|generali[sz])", re.IGNORECASE)


def study_of(read: Callable[[Reading], Study], reading: Reading, files: Sequence[str]) -> Study:
    """Read the study with format 1's answer to each question that reading now asks."""
    answers: dict[str, Any] = {
        "trial_order": "rows",
        "real": "all",
        "short_rows": "end",
        "copies": "keep",
        "ask": "classification",
    }
    if reading.feedback and reading.exemplars is None:
        answers |= {"train": "all", "memory_by": reading.by or "none"}
    study = _read_with_points(read, _with_summaries(Reading.of(answers | reading.given()), files))
    if selectors := _levels_with_fits(study):
        study = read(_only_within(study, selectors))
    study = replace(study, questions={})  # Format 1 asked none of those that no option settles.
    return study if reading.train else _still_asking(study, files)


def _read_with_points(read: Callable[[Reading], Study], reading: Reading) -> Study:
    """The decimal mark is given only if it is asked for, as it would misread other files."""
    try:
        return read(reading)
    except InputError as error:
        if reading.decimal or not _POINT_IN_DOUBT.search(str(error)):
            raise
    return read(replace(reading, decimal="point"))


def _with_summaries(reading: Reading, files: Sequence[str]) -> Reading:
    """Format 1 fitted every row, apart from the totals that end a file."""
    if reading.summary_rows:
        return reading
    keeping = replace(reading, summary_rows="keep")
    table, totals = load(files, keeping), []
    for last in np.flatnonzero(np.diff(table.file, append=-1)):
        for row in range(last, 0, -1):
            cells = table.frame.iloc[row].dropna()
            if cells.empty or values.fold(cells.iloc[0]).rstrip(":") not in _TOTALS:
                break
            name, label = cells.index[0], values.clean(cells.iloc[0])
            if values.among(table[name][table.file == table.file[row]], [label]).sum() > 1:
                break
            totals.append(f"{name}!={label}")
    return replace(keeping, where=(*reading.where, *dict.fromkeys(totals)))


def _levels_with_fits(study: Study) -> list[str]:
    """Selectors without the levels of --by that have only --test-on rows, and so had no fit."""
    selectors = []
    for column in study.reading.by:
        codes, names = study.levels(column)
        unfitted = np.setdiff1d(codes[study.tested], codes[study.fitted | study.timed_out])
        selectors += [f"{column}!={names[level]}" for level in unfitted]
    return selectors


def _only_within(study: Study, selectors: list[str]) -> Reading:
    reading, tested = study.reading, (study.tested & study.select(selectors)).any()
    return replace(
        reading,
        train=(*reading.train_selectors, *selectors) if reading.train else (),
        fit_on=(*reading.fit_on, *selectors),
        test_on=(*reading.test_on, *selectors) if tested else (),
    )


def named_as_saved(study: Study) -> Study:
    """The study with a level 1.10 of --by called 1.1, as it is in the tables of format 1."""
    groups = study.groups.copy()
    for column in study.reading.by:
        numbered = groups[column].str.fullmatch(r"\d+\.\d+")
        groups.loc[numbered, column] = groups.loc[numbered, column].map(values.key)
    return study if groups.duplicated().any() else replace(study, groups=groups)


def difference(study: Study, folder: Path) -> str:
    """Says so if the study is not divided into the groups that the folder has fits of."""
    if not (folder / "fits.csv").is_file():
        return ""
    keys = list(study.groups.columns)
    saved = read_csv(folder / "fits.csv", keys)
    fitted = np.unique(study.group[study.fitted | study.timed_out])
    then, now = (
        set(each[keys].itertuples(index=False, name=None))
        for each in (saved, named_as_saved(study).groups.iloc[fitted])
    )
    if not now - then:
        return ""
    new = values.listed(" ".join(each) for each in sorted(now - then))
    return (
        f"The fits in {folder} have none for {new}, as format 1 took names such as 7 and 007, or "
        "1.1 and 1.10, for one. They are now kept apart, so a new fit gives other numbers."
    )


def _still_asking(study: Study, files: Sequence[str]) -> Study:
    """For a file that named no training: the study, open to question where format 1 refused it."""
    if not study.trains.any() or not (_trains_on_a_test(study, files) or _fits_novelties(study)):
        return study
    question = (
        "Some rows look like a test, yet they hold correct answers, which would enter memory. Say "
        "which rows showed feedback, as --train phase=training, or give --train all."
    )
    questions = {**study.questions, "train": question}
    return replace(study, reading=replace(study.reading, train=()), questions=questions)


def _trains_on_a_test(study: Study, files: Sequence[str]) -> bool:
    """Whether a column that has words for training and test calls a row in memory a test."""
    for name, column in gather(files, study.reading).trials.frame.items():
        words = values.levels(column)[1] if column.dtype.kind == "O" else ()
        testing = [word for word in words if _TESTING.search(word)]
        training = [word for word in words if _TRAINING.search(word) and word not in testing]
        if training and testing and values.among(study.trials[name], testing)[study.trains].any():
            return True
    return False


def _fits_novelties(study: Study) -> bool:
    """Whether --fit-on picks stimuli with feedback that a person met nowhere else."""
    picked, group = study.select(study.reading.fit_on), study.group
    item = values.combinations([group, *study.stimuli.T])[0]
    novel = np.isin(group, group[~picked]) & ~np.isin(item, item[~picked])
    return bool((picked & study.trains & novel).any())


def models_of(study: Study | None, own: Sequence[Model]) -> tuple[str, ...]:
    """Those of a file that lists none: the standard set of its task, if it has one, and `own`."""
    today = selection.chosen(study, Settings(), ())[1].models if study else ()
    return *(name for name in today if name in _STANDARD.split()), *(model.name for model in own)


def settings_of(settings: Settings, own: Sequence[Model]) -> Settings:
    """The settings, with format 1's defaults where they leave something unset."""
    kept = settings.updated({"feature_units": settings.feature_units or "given"})
    models = selection.named(settings, own)
    if any(model.task == "estimation" for model in models):
        sections = {name: replace(each, **_FOR_CHOICES) for name, each in kept.per_model.items()}
        kept = replace(kept, per_model=sections, **_FOR_CHOICES)
    if any(model.memory == "all" for model in models):
        kept = kept.updated({"memory": settings.memory or "all"})
    if any("prototypes" in model.options for model in models):
        kept = kept.updated({"prototypes": settings.prototypes or "centroid"})
    if settings.feature_units:
        return kept
    families = {Name.parse(name).family.casefold() for name in kept.models}
    rescaled = {
        name: replace(kept.per_model.get(name, ModelSettings()), feature_units="trained")
        for name in _RESCALING
        if name in families
    }
    if families == rescaled.keys():  # "given" would then concern no model, and be refused
        kept = replace(kept, feature_units=None)
    return kept.updated({"per_model": rescaled})


def fit_section(section: dict[str, Any]) -> dict[str, Any]:
    """Without the options that leaving out each item made void."""
    void = ("repeats", "split_by") if section.get("folds") == "items" else ()
    return {name: value for name, value in section.items() if name not in void}


def results_section(section: dict[str, Any]) -> dict[str, Any]:
    """With what format 1 left to be worked out from the rest."""
    joint = (section.get("task"), section.get("objective")) == ("speeded", "likelihood")
    return {"censored": joint, "notes": [NOTE], **section}
