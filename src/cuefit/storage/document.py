"""`analysis.toml` as sections of plain values, and the checksums that show an edit of them."""

import json
import tomllib
from collections.abc import Mapping, Sequence
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import Any

import tomli_w

from cuefit.data.reading import SIDE_TABLES, Reading
from cuefit.errors import InputError, unknown
from cuefit.fitting.settings import Settings
from cuefit.storage.studies import relative

Document = dict[str, Any]

FORMAT = 2
NAME = "analysis.toml"
FITTED_WITH = "settings_checksum"
"""In [results]: the digest of the settings that gave them."""
_SECTIONS = ("data", "fit", "models", "defaults", "checksums", "versions", "results")
_ENTRIES = ("format", "own_models", *_SECTIONS)


def load_document(path: Path) -> Document:
    """An analysis file of any format that cuefit has written, with every section present."""
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}.") from None
    if document.get("format") not in (1, FORMAT):
        raise InputError(
            f"{path} has format {document.get('format')!r}, and this cuefit reads up to format "
            f"{FORMAT}. Upgrade cuefit, or begin a file of your own with `format = {FORMAT}`."
        )
    for section in document.keys() - _ENTRIES:
        raise unknown("section", section, _ENTRIES, str(path))
    for section in _SECTIONS:
        if not isinstance(document.setdefault(section, {}), dict):
            raise InputError(f"{path}: {section} must be a section, headed [{section}].")
    return document


def document_of(files: Sequence[str], reading: Reading, settings: Settings, home: Path) -> Document:
    """The user's settings, with paths for a file in the folder `home`."""
    data = {"files": [relative(each, home) for each in files], **reading.given()}
    data |= {name: relative(data[name], home) for name in SIDE_TABLES if name in data}
    fit = settings.given()
    models = {name: each.given() for name, each in fit.pop("per_model", {}).items()}
    return {"format": FORMAT, "data": data, "fit": fit, "models": models}


def write_document(document: Document, folder: Path) -> None:
    versions = {name: version(name) for name in ("cuefit", "jax", "numpy", "pandas")}
    whole = document | {"versions": versions | {"python": python_version()}}
    text = tomli_w.dumps({name: value for name, value in whole.items() if value})
    (folder / NAME).write_text(text, encoding="utf-8")


def digest(value: Any) -> str:
    """The same for values that TOML stores alike."""
    return sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def settings_digest(document: Mapping[str, Any]) -> str:
    """Of the settings, but not of the files' paths, which users correct when they move them."""
    data = {name: v for name, v in document["data"].items() if name not in ("files", *SIDE_TABLES)}
    settings = [data, document["fit"], document["models"]]
    return digest(settings if document["format"] == 1 else [*settings, document["format"]])
