"""`analysis.toml`: every setting of a run, from which it can be repeated. It holds no code."""

import json
import os
import tomllib
import warnings
from collections.abc import Mapping, Sequence
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import Any

import pandas as pd
import tomli_w

from cuefit.data.reading import Reading
from cuefit.data.selectors import overridden
from cuefit.errors import InputError, unknown
from cuefit.fitting.plan import Plan, plan_for
from cuefit.fitting.settings import Settings
from cuefit.models.model import Model
from cuefit.models.names import Name
from cuefit.options import texts
from cuefit.storage.studies import relative

FORMAT = 1
NAME = "analysis.toml"
FITTED_WITH = "settings_checksum"
_SECTIONS = ("format", "data", "fit", "models", "own_models", "checksums", "versions", "results")
_TABLES = ("exemplars", "stimuli", "key_table")


def load_document(path: Path) -> dict[str, Any]:
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}.") from None
    for section in document.keys() - _SECTIONS if document.get("format") == FORMAT else ():
        raise unknown("section", section, _SECTIONS, str(path))
    if document.get("format") != FORMAT:
        raise InputError(
            f"{path} has format {document.get('format')!r}, and this cuefit reads format {FORMAT}. "
            f"Upgrade cuefit, or begin a file of your own with `format = {FORMAT}`."
        )
    for section in set(_SECTIONS) - {"format", "own_models"}:
        if not isinstance(document.setdefault(section, {}), dict):
            raise InputError(f"{path}: {section} must be a section, headed [{section}].")
    return document


def read_analysis(
    path: str | os.PathLike[str],
    own: Sequence[Model] = (),
    *,
    unchanged: bool = False,
    **options: Any,
) -> Plan:
    """The plan of an analysis file, or of a folder of results. Its paths are relative to it.

    `own` are the user's models that it names, and `options` override its own. Data that have
    changed since it was written give a warning, or an error if they must be `unchanged`, as must
    the settings of saved fits then.
    """
    path = Path(path) / NAME if Path(path).is_dir() else Path(path)
    document, home = load_document(path), path.parent.resolve()
    if unchanged and document["results"].get(FITTED_WITH) not in (None, _digest(document)):
        raise InputError(f"The settings in {path} were edited after its fits. Fit again first.")
    data, fit = dict(document["data"]), {"per_model": document["models"], **document["fit"]}
    files = data.pop("files", None)
    files = files if isinstance(files, list) else [files]
    if not files or not all(isinstance(each, str) for each in files):
        raise InputError(f'{path} needs the data files: add files = ["trials.csv"] under [data].')
    for name in document["checksums"].keys() & files:
        if not (home / name).exists():
            raise InputError(f"{path} needs {name}, relative to its folder. Correct [data] files.")
    files = [_joined(home, each) for each in files]
    data |= {name: _joined(home, str(data[name])) for name in _TABLES if name in data}
    for name in options.keys() & {"where", "train", "fit_on", "test_on"}:
        options[name] = overridden(texts(data.get(name, ())), texts(options[name] or ""))
    data |= {name: options.pop(name) for name in Reading.names() if name in options}
    try:
        reading, settings = Reading.of(data), Settings.of(fit)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    settings = settings.updated(options)
    for name in set(document.get("own_models", ())) - {model.name for model in own}:
        if any(Name.parse(each).family == name for each in settings.models):
            raise InputError(
                f"{path} uses your own model {name!r}, whose code it does not hold. "
                "Name its file with --model-file, or pass the model in Python."
            )
    plan = plan_for(files, reading, settings, own)
    found = {relative(name, home): digest for name, digest in plan.study.sources.items()}
    changed = [
        name for name, digest in document["checksums"].items() if found.get(name, digest) != digest
    ]
    if changed and unchanged:
        raise InputError(f"{', '.join(changed)} changed after {path} was written. Fit again first.")
    if changed:
        warnings.warn(f"{', '.join(changed)} changed after {path} was written.", stacklevel=2)
    return plan


def _digest(document: Mapping[str, Any]) -> str:
    """Of the settings, but not of the files' paths, which users correct when they move them."""
    data = {name: v for name, v in document["data"].items() if name not in ("files", *_TABLES)}
    settings = json.dumps([data, document["fit"], document["models"]], sort_keys=True, default=str)
    return sha256(settings.encode()).hexdigest()


def _joined(home: Path, name: str) -> str:
    return os.path.normpath(home / name)


def write_analysis(
    folder: Path,
    home: Path,
    files: Any,
    reading: Reading,
    settings: Settings,
    more: Mapping[str, Any],
) -> None:
    """Write into `folder`, with paths for when it has become `home`. Frames are stored too."""

    def stored(name: str, source: Any) -> str:
        if isinstance(source, str):
            return relative(source, home.resolve())
        frame = (
            source
            if isinstance(source, pd.DataFrame)
            else pd.DataFrame(source.to_dict(as_series=False))
        )
        frame.to_csv(
            folder / f"{name}.csv.gz",
            index=False,
            compression={"method": "gzip", "compresslevel": 1},
        )
        return f"{name}.csv.gz"

    # Without a column of participants, a frame's person is "1", and a file's is its name.
    name = "trials" if reading.participant or reading.participant_columns else "1"
    data = {"files": [stored(name, each) for each in files], **reading.given()}
    data |= {name: stored(name, data[name]) for name in _TABLES if name in data}
    fit = settings.given()
    per_model = {name: each.given() for name, each in fit.pop("per_model", {}).items()}
    versions = {name: version(name) for name in ("cuefit", "jax", "numpy", "pandas")}
    document = {"format": FORMAT, "data": data, "fit": fit, "models": per_model, **more}
    if "results" in document:
        document["results"] = {**document["results"], FITTED_WITH: _digest(document)}
    document["versions"] = versions | {"python": python_version()}
    text = tomli_w.dumps({name: value for name, value in document.items() if value})
    (folder / NAME).write_text(text, encoding="utf-8")


def write_plan(folder: Path, home: Path, plan: Plan, results: Mapping[str, Any]) -> None:
    study = plan.study
    more = {
        "own_models": [model.name for model in plan.own],
        "checksums": {
            relative(name, home.resolve()): digest for name, digest in study.sources.items()
        },
        "results": results,
    }
    write_analysis(folder, home, study.origin, study.reading, plan.settings, more)
