"""The fitting jobs. Each is simulated from a seed, and saved as CSV that every tool reads.

Unless a job learns, memory is a table of exemplars, so that every trial remembers all of them, as
the other tools assume.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tomli_w

import cuefit

Tables = tuple[pd.DataFrame, pd.DataFrame]
"""The stimuli that each participant answers, and the exemplars."""


@dataclass(frozen=True)
class Job:
    name: str
    design: Callable[[np.random.Generator], Tables]
    generators: dict[str, dict[str, Any]]
    """The models that answer, in turn, each with the options of its simulation."""
    fit: dict[str, Any]
    people: int = 100
    times: int = 1
    learns: bool = False
    """Whether memory is instead each person's own trials, in an order of their own."""

    def write(self, folder: Path, people: int, seed: int, times: int = 1) -> Path:
        rng = np.random.default_rng(seed)
        stimuli, exemplars = self.design(rng)
        features, parts = list(stimuli), []
        for i, (model, options) in enumerate(list(self.generators.items())[:people]):
            count = len(range(i, people, len(self.generators)))
            given = {"exemplars": exemplars, "participants": count, "times": self.times * times}
            if self.learns:
                stimuli = _in_own_orders(exemplars, count, self.times * times, rng)
                given = {"feedback": "feedback", "participant": "participant"}
            simulated = cuefit.simulate(
                stimuli, model, features=features, seed=seed + i, **given, **options
            )
            number = (simulated.trials["participant"].astype(int) - 1) * len(self.generators) + i
            parts.append(simulated.trials.assign(participant=number + 1))
        folder.mkdir(parents=True)
        trials = pd.concat(parts).sort_values("participant", kind="stable")
        trials.to_csv(folder / "trials.csv", index=False, float_format="%.3f")
        exemplars.to_csv(folder / "exemplars.csv", index=False)
        data: dict[str, Any] = {
            role: role for role in ("participant", "response", "rt") if role in trials
        }
        data |= {"files": ["trials.csv"], "features": features}
        data |= {"feedback": "feedback"} if self.learns else {"exemplars": "exemplars.csv"}
        analysis = {"format": 2, "data": data, "fit": self.fit}
        (folder / "analysis.toml").write_text(tomli_w.dumps(analysis))
        return folder


def _in_own_orders(
    lessons: pd.DataFrame, people: int, blocks: int, rng: np.random.Generator
) -> pd.DataFrame:
    order = np.concatenate([rng.permutation(len(lessons)) for _ in range(people * blocks)])
    person = 1 + np.arange(len(order)) // (blocks * len(lessons))
    return lessons.iloc[order].assign(participant=person).reset_index(drop=True)


def items(points: np.ndarray, **more: Any) -> pd.DataFrame:
    return pd.DataFrame(points, columns=[f"x{i + 1}" for i in range(points.shape[1])]).assign(
        **more
    )


def profiles(features: int) -> np.ndarray:
    return np.indices([2] * features).reshape(features, -1).T


def five_four(rng: np.random.Generator) -> Tables:
    """The structure of Medin & Schaffer (1978)."""
    every = profiles(4)
    trained = every[[14, 10, 11, 13, 7, 12, 6, 1, 0]]
    return items(every), items(trained, feedback=[1] * 5 + [2] * 4)


def six_cues(rng: np.random.Generator) -> Tables:
    cues = rng.permutation(profiles(6))
    criterion = 15 + cues[:16] @ [22, 18, 13, 9, 6, 4]
    return items(cues[8:38]), items(cues[:16], feedback=criterion)


def colours(rng: np.random.Generator) -> Tables:
    design = cuefit.papers.nosofsky_stanton_design("4/8")
    points = design[["x", "y"]].to_numpy()
    feedback = np.where(design["category"] == "A", 1, 2)
    shown = points.repeat((4 * design["strength"]).round().astype(int), axis=0)
    return items(shown), items(points, feedback=feedback, strength=design["strength"].to_numpy())


def normal_categories(rng: np.random.Generator, trials: int = 600) -> Tables:
    category = np.arange(trials) % 2
    probes, stored = np.array([[42, 58], [58, 42]])[category] + rng.normal(0, 12, (2, trials, 2))
    return items(probes.round(3)), items(stored.round(3), feedback=category + 1)


def type_four(rng: np.random.Generator) -> Tables:
    """Of Shepard, Hovland & Jenkins (1961)."""
    every = profiles(3)
    return items(every), items(every, feedback=1 + (every.sum(1) >= 2))


def embeddings(rng: np.random.Generator, stimuli: int) -> Tables:
    """512 features. Ten categories overlap in a few dimensions, of which each feature is a mix."""
    category, mixing = np.arange(stimuli) % 10, rng.normal(size=(12, 512)) / 12**0.5
    latent = rng.normal(size=(10, 12))[category] + rng.normal(size=(2, stimuli, 12))
    probes, stored = latent @ mixing + rng.normal(0, 0.3, (2, stimuli, 512))
    return items(probes.round(3)), items(stored.round(3), feedback=category + 1)


_CITY = {"metric": "city-block"}
_GCM = {"gamma": (0.7, 3), "bias_1": (0.35, 0.65)}
_WALK = {"c": (1, 3), "w_x1": (0.3, 0.7), "criterion_*": (2, 5), "step_time": (15, 60)}
_NOISE = {"noise": (4, 14)}
_DIAGONAL = {"direction_x1": -0.6, "direction_x2": 0.8}
_CORNER = {"side_x1": -1, "side_x2": 1, "region": 1}
_ALCOVE = {"c": (2, 8), "phi": (1, 3), "learning_rate": (0.02, 0.2), "attention_rate": (0.005, 0.1)}
SIX = ["bound-1d", "bound-linear", "bound-conjunctive", "bound-quadratic", "biased-guessing"]

JOBS = [
    Job(
        "small-gcm",
        five_four,
        {"gcm": {"bounds": {"c": (2, 10), **_GCM}, **_CITY}},
        {"models": ["gcm"], **_CITY},
        times=20,
    ),
    Job(
        "judgments",
        six_cues,
        {"exemplar": {"bounds": {"s_*": (0.05, 0.8), "sigma": (3, 6)}}},
        {"models": ["exemplar"]},
    ),
    Job(
        "exemplar-rw",
        colours,
        {"exemplar-rw": {"bounds": {**_WALK, "residual_time": (300, 500)}}},
        {"models": ["exemplar-rw"]},
        times=53,
    ),
    Job(
        "large-gcm",
        normal_categories,
        {"gcm": {"bounds": {"c": (0.05, 0.3), "w_x1": (0.2, 0.8), **_GCM}}},
        {"models": ["gcm"]},
        people=6,
    ),
    Job(
        "six-bounds",
        normal_categories,
        {
            "bound-linear": {"bounds": {**_NOISE, "offset": (2, 18)}, "fix": _DIAGONAL},
            "bound-1d[x1]": {"bounds": {**_NOISE, "cutoff": (42, 58)}, "fix": {"side": -1}},
            "bound-conjunctive": {"bounds": {**_NOISE, "cutoff_*": (42, 58)}, "fix": _CORNER},
            "guessing": {},
        },
        {"models": SIX},
    ),
    Job(
        "alcove",
        type_four,
        {"alcove": {"bounds": _ALCOVE}},
        {"models": ["alcove"]},
        people=32,
        times=32,
        learns=True,
    ),
    Job(
        "sustain",
        type_four,
        {"sustain": {"bounds": {"r": (3, 12), "beta": (1, 6), "d": (2, 12), "eta": (0.04, 0.2)}}},
        {"models": ["sustain"]},
        people=16,
        times=32,
        learns=True,
    ),
]
_EMBEDDED = {"gcm+equal": {"bounds": {"c": (3, 4), "gamma": (1, 1.5)}}}
FREE_WEIGHTS = Job(
    "free-weights", partial(embeddings, stimuli=300), _EMBEDDED, {"models": ["gcm"]}, 1, times=50
)
EQUAL_WEIGHTS = Job(
    "equal-weights", partial(embeddings, stimuli=10_000), _EMBEDDED, {"models": ["gcm+equal"]}, 1
)
BY_NAME = {job.name: job for job in JOBS}
