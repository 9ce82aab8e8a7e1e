"""The [defaults] section of an analysis file: the choices that the user left to cuefit.

They let a later version, whose defaults may differ, repeat the run. They hold only for the very
data and settings that they were chosen for, so that none answers a question in the user's stead.
"""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from cuefit.data.reading import Reading
from cuefit.errors import InputError
from cuefit.fitting.plan import Plan
from cuefit.fitting.settings import ModelSettings, Settings
from cuefit.storage.document import Document, digest, settings_digest

NOTE = (
    "This version of cuefit would choose other defaults than those that the analysis file records. "
    "The recorded ones were used. To choose afresh, delete the file's [defaults] sections."
)
_UNRELATED = {
    "seed",
    "start",
    "starts",
    "bootstrap",
    "cross_validate",
    "folds",
    "repeats",
    "split_by",
}
"""The options on which no default depends."""


def chosen(plan: Plan, reading: Reading) -> dict[str, Any]:
    """The options that a plan and this reading of it leave unset, with the values that they got."""
    study, data = plan.study, {}
    if study.trains.any():
        answers = {"train": ("all",), "memory_by": ("none",), **study.chosen}
        settled = (name for name in answers if name not in study.questions)
        data = {name: answers[name] for name in settled if not getattr(reading, name)}
    models = {name: each for name, each in plan.defaults["models"].items() if each}
    sections = {"data": data, "fit": plan.defaults["fit"], "models": models}
    return {name: section for name, section in sections.items() if section}


def section(plan: Plan, reading: Reading, document: Document) -> dict[str, Any]:
    """What to write for a plan, whose other settings are in the document."""
    choices = chosen(plan, reading)
    return {"chosen_for": settings_digest(document), "checksum": digest(choices), **choices}


def recorded(document: Document, path: Path, overridden: Collection[str]) -> dict[str, Any]:
    """The document's choices, or none if the settings that they were made for have changed."""
    choices = dict(document["defaults"])
    chosen_for, checksum = choices.pop("chosen_for", None), choices.pop("checksum", None)
    if choices and checksum != digest(choices):
        raise InputError(
            f"{path}: [defaults] only records what cuefit chose, but it has been edited. Put your "
            "own choices under [data], [fit] or [models.NAME], and delete the [defaults] sections."
        )
    unchanged = chosen_for == settings_digest(document) and _UNRELATED.issuperset(overridden)
    return choices if unchanged else {}


def applied(
    choices: Mapping[str, Any], reading: Reading, settings: Settings
) -> tuple[Reading, Settings]:
    """The options, as if the user had made these choices."""
    sections = {
        name: settings.per_model.get(name, ModelSettings()).updated(each)
        for name, each in choices.get("models", {}).items()
    }
    fit = {**choices.get("fit", {}), "per_model": sections}
    return reading.updated(choices.get("data", {})), settings.updated(fit)
