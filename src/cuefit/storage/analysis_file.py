"""`analysis.toml`: every setting of a run, from which it can be repeated. It holds no code."""

import os
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack

from cuefit.data.reading import SIDE_TABLES, Reading
from cuefit.data.selectors import overridden
from cuefit.data.study import Study
from cuefit.errors import InputError
from cuefit.fitting import selection
from cuefit.fitting.plan import Plan, plan_for, study_for
from cuefit.fitting.settings import Settings
from cuefit.folder import checksum
from cuefit.keywords import AnalysisOptions
from cuefit.models.model import Model
from cuefit.models.names import Name
from cuefit.options import takes, texts
from cuefit.storage import defaults, format_1, frames
from cuefit.storage.document import (
    FITTED_WITH,
    NAME,
    Document,
    digest,
    load_document,
    settings_digest,
)

_SELECTORS = {"where", "train", "fit_on", "test_on"}


@takes(Reading, Settings)
def read_analysis(
    path: str | os.PathLike[str],
    own: Sequence[Model] = (),
    *,
    unchanged: bool = False,
    **options: Unpack[AnalysisOptions],
) -> Plan:
    """Read an analysis file and the data that it names.

    A file of format 1 keeps the defaults of that format, and the plan's notes say so.

    Parameters
    ----------
    path
        An analysis file, or a folder of results. The paths in it are relative to it.
    own
        Those of your own models that it names.
    unchanged
        Refuse data or settings that have changed since the results beside them were fitted.
        Otherwise changed data give a warning.
    **options
        Options of `fit`, which replace those of the file. Constraints merge by parameter, and
        selectors by column.

    Returns
    -------
    Plan
        For `run`, `inference.recover` or `bayes.sample`.
    """
    path = Path(path) / NAME if Path(path).is_dir() else Path(path)
    document = load_document(path)
    unedited = document["results"].get(FITTED_WITH) == settings_digest(document)
    if unchanged and FITTED_WITH in document["results"] and not unedited:
        raise InputError(f"The settings in {path} were edited after its fits. Fit again first.")
    analysis = _analysis(document, path, own, options)
    same_data = _check_data(document, path, analysis, unchanged)
    if document["format"] == 1:
        study = format_1.study_of(analysis.study, analysis.reading, analysis.files)
        comparable = same_data and unedited and not options.keys() & Reading.names()
        difference = format_1.difference(study, path.parent) if comparable else ""
        if difference and unchanged:
            raise InputError(f"{difference} Fit again first.")
        if difference:
            warnings.warn(difference, stacklevel=2)
        plan = _of_format_1(
            analysis, format_1.named_as_saved(study) if unchanged else study, options
        )
    else:
        choices = defaults.recorded(document, path, options)
        plan = _of_format_2(analysis, options, choices if same_data else {})
    return replace(plan, file=path.resolve())


@dataclass(frozen=True)
class _Analysis:
    """What a file asks for, once the caller's options have replaced its own."""

    files: list[str]
    reading: Reading
    settings: Settings
    own: Sequence[Model]

    def study(self, reading: Reading) -> Study:
        records = frames.records_beside(self.files)
        for record in records:
            frames.check_stored(record, frames.columns_used(reading, self.settings))
        study = study_for(self.files, reading, self.settings, self.own)
        for record in records:
            study = frames.restored(study, record)
        return study

    def plan(self, study: Study, *notes: str) -> Plan:
        plan = plan_for(study, Reading(task=self.reading.task), self.settings, self.own)
        return replace(plan, notes=(*plan.notes, *notes))


def _analysis(
    document: Document, path: Path, own: Sequence[Model], options: Mapping[str, Any]
) -> _Analysis:
    data, fit = dict(document["data"]), {"per_model": document["models"], **document["fit"]}
    files = data.pop("files", None)
    files = files if isinstance(files, list) else [files]
    if not files or not all(isinstance(each, str) for each in files):
        raise InputError(f'{path} needs the data files: add files = ["trials.csv"] under [data].')
    for name in document["checksums"].keys() & files:
        if not Path(_beside(path, name)).exists():
            raise InputError(f"{path} needs {name}, relative to its folder. Correct [data] files.")
    data |= {name: _beside(path, str(data[name])) for name in SIDE_TABLES if name in data}
    changes = dict(options)
    for name in changes.keys() & _SELECTORS:
        saved, new = texts(data.get(name, ())), texts(changes[name] or "")
        # `--train all` is about every column, so it joins no other selector.
        changes[name] = overridden(() if "all" in (*saved, *new) else saved, new)
    data |= {name: changes.pop(name) for name in Reading.names() if name in changes}
    try:
        reading = Reading.of(data)
        settings = Settings.of(format_1.fit_section(fit) if document["format"] == 1 else fit)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    settings = settings.updated(changes)
    for name in set(document.get("own_models", ())) - {model.name for model in own}:
        parts = (part for each in settings.models for part in Name.parse(each).components)
        if name in (*settings.models, *(part.family for part in parts)):
            raise InputError(
                f"{path} uses your own model {name!r}, whose code it does not hold. "
                "Name its file with --model-file, or pass the model in Python."
            )
    return _Analysis([_beside(path, each) for each in files], reading, settings, own)


def _beside(path: Path, name: str) -> str:
    return os.path.normpath(path.parent.resolve() / name)


def _check_data(document: Document, path: Path, analysis: _Analysis, unchanged: bool) -> bool:
    """Warn of the files that have changed. Return whether all are known not to have."""
    known = {_beside(path, name): (name, sha) for name, sha in document["checksums"].items()}
    tables = (getattr(analysis.reading, option) for option in SIDE_TABLES)
    used = [*analysis.files, *(each for each in tables if isinstance(each, str))]
    # A table beside the trials may be named with its sheet, as FILE#SHEET.
    files = [name if name in known else name.partition("#")[0] for name in used]
    found = {file: checksum(Path(file)) for file in files if Path(file).is_file()}
    changed = [name for file, (name, sha) in known.items() if found.get(file, sha) != sha]
    if changed and unchanged:
        raise InputError(f"{', '.join(changed)} changed after {path} was written. Fit again first.")
    if changed:
        warnings.warn(f"{', '.join(changed)} changed after {path} was written.", stacklevel=3)
    return {found.get(file) for file in files} == set(document["checksums"].values())


def _of_format_2(analysis: _Analysis, options: Mapping[str, Any], choices: dict[str, Any]) -> Plan:
    notes: list[str] = []
    if "models" in options:
        analysis, notes = _without_idle(analysis, options)
    if not choices:
        return analysis.plan(analysis.study(analysis.reading), *notes)
    # As long as cuefit still chooses the same, the choices stay defaults in what is saved next.
    with suppress(InputError):
        plan = analysis.plan(analysis.study(analysis.reading))
        if digest(defaults.chosen(plan, analysis.reading)) == digest(choices):
            return plan
    reading, settings = defaults.applied(choices, analysis.reading, analysis.settings)
    analysis = replace(analysis, reading=reading, settings=settings)
    return analysis.plan(analysis.study(analysis.reading), defaults.NOTE)


def _of_format_1(analysis: _Analysis, study: Study, options: Mapping[str, Any]) -> Plan:
    own, task = analysis.own, analysis.reading.task
    models = analysis.settings.models or format_1.models_of(study if task else None, own)
    analysis = replace(analysis, settings=replace(analysis.settings, models=models))
    analysis, notes = _without_idle(analysis, options)
    analysis = replace(analysis, settings=format_1.settings_of(analysis.settings, own))
    return analysis.plan(study, format_1.NOTE, *notes)


def _without_idle(analysis: _Analysis, options: Mapping[str, Any]) -> tuple[_Analysis, list[str]]:
    """Drop the file's settings that concern none of the models. The caller's own are refused."""
    settings = analysis.settings
    if not settings.models:
        return analysis, []
    families = {Name.parse(name).family.casefold() for name in settings.models}
    sections = {
        name: each
        for name, each in settings.per_model.items()
        if Name.parse(name).family.casefold() in families or "models" not in options
    }
    kept = selection.without_idle_options(replace(settings, per_model=sections), analysis.own)
    kept = kept.updated({name: options[name] for name in options.keys() & Settings.names()})
    dropped = [name for name in settings.given() if name not in (*kept.given(), "per_model")]
    dropped += [
        f"{option} of {name}"
        for name, each in settings.per_model.items()
        for option in each.given()
        if name not in kept.per_model or option not in kept.per_model[name].given()
    ]
    note = f"Left out of the analysis file's settings, as no model uses it: {', '.join(dropped)}."
    return replace(analysis, settings=kept), [note] if dropped else []
