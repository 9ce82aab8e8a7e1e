"""Write an experiment out: trial lists for PsychoPy, a task for the browser, and its analysis."""

import hashlib
import json
import os
import secrets
from importlib.resources import files
from itertools import product
from pathlib import Path
from typing import Any

import jinja2
import tomli_w

from cuefit.errors import InputError
from cuefit.experiments import psychopy
from cuefit.experiments.completion import is_about_jobs
from cuefit.experiments.jspsych import ASSETS
from cuefit.experiments.payoff import answer_range, payoff
from cuefit.experiments.trials import Experiment
from cuefit.folder import check_folder, new_folder

WEB = files("cuefit.experiments") / "web"
SHARED_SCRIPTS = ("screens.js", "runs.js", "server.js", "identity.js", "experimenter.js")
PAGE_OPTIONS = (
    *("title", "instructions", "participants", "sessions", "blocks"),
    *("fixation", "feedback_time", "gap", "deadline", "bonus", "currency"),
)
DATA_FILES = "data/**/*.csv"
"""At any depth, since JATOS exports each file in folders of its own."""


def export(experiment: Experiment, out: str | os.PathLike[str]) -> None:
    """Write the trial lists, the browser task, the experimenter's page and the analysis.

    Two exports of one experiment differ only in a random identifier, which keeps the sessions
    that a browser has stored for one apart from those of the other.

    Parameters
    ----------
    experiment : Experiment
        What `experiment` returned.
    out : path
        The folder that gets `lists/`, `task/`, `experimenter.html`, an empty `data/` and, unless
        the task is to rate similarity, `analysis.toml`. An earlier export there is replaced,
        unless its `data/` holds files.
    """
    data = Path(out) / "data"
    check_folder(out, "experiment")
    if any(data.glob("[!.]*")):
        raise InputError(f"{data} holds data from the task that is there. Give --out a new folder.")
    written = _trial_lists(experiment)
    settings = _settings(experiment)
    fingerprint = hashlib.sha256(_script("settings", settings))
    for content in written.values():
        fingerprint.update(content)
    settings |= {"fingerprint": fingerprint.hexdigest()[:16], "export": secrets.token_hex(8)}
    written |= _pages(experiment, settings)
    for name, directions in experiment.analyses.items():
        written[name] = tomli_w.dumps(_analysis(experiment, directions)).encode()

    with new_folder(out, "experiment") as folder:
        for subfolder in {Path(name).parent for name in written}:
            (folder / subfolder).mkdir(parents=True, exist_ok=True)
        for name, content in written.items():
            (folder / name).write_bytes(content)
    data.mkdir(exist_ok=True)


def _script(name: str, value: Any) -> bytes:
    """Data as a script, because a page opened from disk may load scripts but not fetch files."""
    return f"window.{name} = {json.dumps(value, separators=(',', ':'))};\n".encode()


def _trial_lists(experiment: Experiment) -> dict[str, bytes]:
    """Every session's list, once for PsychoPy and once for the browser."""
    how, written = experiment.procedure, {}
    # Cards and figures are drawn for each person. Other pictures are the same within a group.
    personal = experiment.picture in ("card", "figure")
    distinct = how.participants if personal else len(experiment.groups)
    for first in range(1, distinct + 1):
        displays = experiment.displays(first)
        conditions = psychopy.Lists(displays)
        content = {
            "assignment": experiment.assignment(first),
            "columns": list(displays),
            "displays": displays.to_numpy(object).tolist(),
        }
        alike = range(first, how.participants + 1, distinct)
        for participant, session in product(alike, range(1, how.sessions + 1)):
            blocks = experiment.blocks(participant, session)
            name = f"participant-{participant:03}-session-{session}"
            written[f"lists/{name}.csv"] = conditions.file(participant, session, blocks)
            content["blocks"] = [[block.columns, block.shown.tolist()] for block in blocks]
            written[f"task/lists/{participant}-{session}.js"] = _script("trialList", content)
    return written


def _pages(experiment: Experiment, settings: dict[str, Any]) -> dict[str, bytes]:
    """The participants' page with all that it loads, and the experimenter's."""
    how = experiment.procedure
    scripts = [*SHARED_SCRIPTS, f"{how.task}.js", "main.js"]
    written = {f"task/{name}": (WEB / name).read_bytes() for name in [*scripts, "task.css"]}
    if how.jspsych:
        written |= {f"task/{asset.copy}": asset.read(Path(how.jspsych)) for asset in ASSETS}
    page = {"task": how.task, "assets": ASSETS, "offline": bool(how.jspsych)}
    return written | {
        "task/settings.js": _script("settings", settings),
        "task/index.html": _filled("index.html", scripts=scripts, **page, **settings),
        "experimenter.html": _filled("experimenter.html", **settings),
    }


def _filled(template: str, **values: Any) -> bytes:
    source = (WEB / template).read_text(encoding="utf-8")
    page = jinja2.Template(source, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return page.render(values).encode()


def _settings(experiment: Experiment) -> dict[str, Any]:
    how, items = experiment.procedure, experiment.items
    settings = {name: getattr(how, name) for name in PAGE_OPTIONS}
    if how.task == "estimation":
        lowest, highest = answer_range(items, how)
        return settings | {
            "lowest": lowest,
            "highest": highest,
            "payoff": {name: payoff(items.within(name), how) for name in items.conditions},
            "about_jobs": is_about_jobs(items, how),
        }
    keys = list(experiment.groups[0].get("keys", {}).values())
    return settings | {"noun": experiment.picture.split()[-1], "keys": keys}


def _analysis(experiment: Experiment, directions: str | None) -> dict[str, Any]:
    """The analysis file that fits the task's data: the test phase, or else all of training."""
    how, items = experiment.procedure, experiment.items
    data: dict[str, Any] = {
        "files": [DATA_FILES],
        "task": how.task,
        "participant": "participant",
        "features": list(items.features),
        "response": "response",
        "feedback": items.outcome,
        "train": ["phase=training"],
        "trial_order": ["session", "trial_number"],
        "memory_by": ["none"],
        "real": ["all"],  # the task has no codes, so an estimate of 99 is an estimate
    }
    if how.test_blocks and items.tested.any():
        data["fit_on"] = ["phase=test"]
    if how.task == "classification":
        data |= {"rt": "rt"} | ({"deadline": how.deadline} if how.deadline else {})
    fit: dict[str, Any] = {"models": experiment.models, "seed": how.seed}
    if len(experiment.analyses) > 1:
        data["where"] = [f"directions={directions}"]
    if directions == "shown":
        fit["directions"] = ["+"] * len(items.features)
    if experiment.feature_units:
        fit["feature_units"] = experiment.feature_units
    return {"format": 2, "data": data, "fit": fit}
