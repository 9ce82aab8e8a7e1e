"""Every model, fitted to data simulated from itself, on a small and a large design."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from jobs import Job, Tables, colours, items, profiles
from measure import fit_call, fit_command

import cuefit

PEOPLE = 4
VARIANTS = [
    "exemplar+lognormal",
    "gcm+lapse",
    "gcm+recency",
    "gcm~prototype",
    "alcove+prototype",
    "exemplar-rw+past",
]
ONE_FEATURE = ("bound-1d", "bound-interval", "bound-ordered")
LABELS = {"bound-ordered": 3, "bound-stepwise": 3, "bound-quadrants": 4, "striatal": 4}
LEARNERS = ("alcove", "alcove+prototype", "sustain", "delta-rule", "exit", "diva", "covis")


def _cues(rng: np.random.Generator, count: int) -> Tables:
    cues = rng.permutation(profiles(count))
    criterion = 20 * np.exp(cues @ rng.uniform(0.1, 0.5, count))
    return items(cues), items(cues[: len(cues) // 2], feedback=criterion[: len(cues) // 2].round())


def _function(rng: np.random.Generator, count: int) -> Tables:
    cue = np.linspace(1, 100, count)[:, None]
    return items(cue), items(cue, feedback=(30 + 2 * cue[:, 0]).round())


def _clouds(rng: np.random.Generator, count: int, features: int, labels: int) -> Tables:
    category = np.arange(count) % labels
    centres = np.array([[0, 0], [1, 1], [2, 0], [1, -1]])[:, :features] * 20
    points = (centres[category] + rng.normal(50, 9, (count, features))).round(2)
    return items(points), items(points, feedback=category + 1)


def _binary(rng: np.random.Generator, features: int) -> Tables:
    cues = profiles(features)
    return items(cues), items(cues, feedback=1 + (cues[:, :3].sum(1) >= 2))


def _job(name: str, task: str, large: bool) -> Job:
    """The large design has several times the distinct stimuli, or the trials."""
    design: Callable[[np.random.Generator], Tables]
    times, learns = 1, name in LEARNERS or name.endswith(("alm", "+past", "+recency"))
    if name == "alm":
        design, times = partial(_function, count=50 if large else 10), 8
    elif name == "gcm-noise":  # its integral suits only a few dozen stimuli
        design, times = partial(_clouds, count=24 if large else 8, features=1, labels=2), 20
    elif task == "estimation":
        design, times = partial(_cues, count=7 if large else 4), 2
    elif task == "speeded":
        design, times = colours, (40 if large else 10) // (5 if learns else 1)
    elif name in LEARNERS:
        design, times = partial(_binary, features=4 if large else 3), 32 if large else 12
    else:
        shape = {"features": 1 if name in ONE_FEATURE else 2, "labels": LABELS.get(name, 2)}
        design = partial(_clouds, count=480 if large else 60, **shape)
    return Job(name, design, {name: {}}, {"models": [name]}, PEOPLE, times, learns)


def models(scratch: Path, seed: int) -> Iterator[dict[str, Any]]:
    """CPU ms a person through Python, once compiled; and the command for 4 people, in wall s."""
    listed = cuefit.list_models()["model"]
    chosen = os.environ.get("MODELS", "").split(",") if "MODELS" in os.environ else None
    for name in chosen or [*listed, *VARIANTS]:
        row: dict[str, Any] = {"model": f"`{name}`"}
        for size in ("small", "large"):
            job = _job(name, cuefit.find_model(name).task, size == "large")
            folder = job.write(scratch / size / name, PEOPLE, seed)
            cost = fit_call(folder)
            row[f"{size}: trials"] = round(cost.output.table["n"].mean())
            row[f"{size}: ms"] = 1000 * cost.cpu / PEOPLE
        yield row | {"large: command s": fit_command(folder, "--no-report").wall}


def memory(scratch: Path, seed: int) -> Iterator[dict[str, Any]]:
    """`gcm` with the default past-only memory, and with all of the training: CPU ms a person."""
    designs = {
        "480 distinct stimuli": (partial(_clouds, count=480, features=2, labels=2), 1),
        "16 stimuli, 20 times each": (partial(_binary, features=4), 20),
    }
    for title, (design, times) in designs.items():
        job = Job(title, design, {"gcm": {}}, {"models": ["gcm"]}, 32, times, learns=True)
        folder = job.write(scratch / str(times), job.people, seed)
        past, static = (1000 * fit_call(folder, memory=m).cpu / job.people for m in ("past", "all"))
        yield {"trials": title, "past": past, "all": static, "ratio": past / static}
