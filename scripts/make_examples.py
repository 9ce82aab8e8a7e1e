"""Write the bundled examples again: `python scripts/make_examples.py`. All are simulated."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import cuefit

FOLDER = Path(__file__).parents[1] / "src" / "cuefit" / "examples"


def people(
    design: pd.DataFrame, models: list[tuple[str, dict[str, Any]]], **options: Any
) -> pd.DataFrame:
    """One participant per model, who knows only the feedback of earlier trials.

    The column `generated_by` keeps the truth.
    """
    each = [
        cuefit.simulate(design, model, fix=fix, seed=seed, **options).trials.assign(
            participant=f"p{seed:02}", generated_by=model
        )
        for seed, (model, fix) in enumerate(models, 1)
    ]
    return pd.concat(each)


def judgments(rng: np.random.Generator) -> pd.DataFrame:
    cues = [f"cue{i}" for i in range(1, 7)]
    profiles = pd.DataFrame(np.indices([2] * 6).reshape(6, -1).T, columns=cues)
    profiles["criterion"] = (
        (0.68 * np.exp(profiles[cues] @ [22, 20, 17, 15, 14, 12] / 20)).round().clip(upper=100)
    )
    profiles = profiles.astype(int).iloc[[0, 63, *rng.permutation(np.arange(1, 63))]]
    blocks = [
        profiles[:16].sample(frac=1, random_state=rng).assign(phase="training", block=b)
        for b in (1, 2, 3)
    ]
    blocks += [
        profiles[10:34]
        .sample(frac=1, random_state=rng)
        .assign(phase="test", block=b, criterion=None)
        for b in (4, 5)
    ]
    models = [("mapping", {"sigma": s}) for s in (2, 3, 4, 5, 3)]
    models += [("exemplar-simple", {"sigma": 3, "s": s}) for s in (0.05, 0.1, 0.2, 0.3)]
    models += [("unit-weight", {"sigma": 4, "intercept": 2, "slope": 8})]
    # With an empty memory a model gives the mean response, so this is everyone's first guess.
    design = pd.concat(blocks).assign(response=15)
    trials = people(design, models, features=cues, feedback="criterion", response="response")
    trials["response"] = trials["response"].round().clip(1, 100)
    return trials[["participant", "phase", "block", *cues, "criterion", "response", "generated_by"]]


def categories(rng: np.random.Generator) -> pd.DataFrame:
    category = rng.permutation(np.arange(200) % 2)
    points = (
        rng.multivariate_normal([0, 0], [[230, 150], [150, 230]], 200)
        + np.array([[42, 58], [58, 42]])[category]
    )
    design = pd.DataFrame(points.round(1), columns=["length", "angle"])
    design = design.assign(block=1 + np.arange(200) // 100, category=np.array(["A", "B"])[category])
    corner = {
        "cutoff_length": 56,
        "cutoff_angle": 44,
        "side_length": -1,
        "side_angle": 1,
        "region": 1,
    }
    models: list[tuple[str, dict[str, Any]]] = [
        ("bound-1d[length]", {"cutoff": 50, "side": -1, "noise": 7}),
        ("bound-1d[angle]", {"cutoff": 47, "side": 1, "noise": 9}),
        (
            "bound-linear",
            {"direction_length": -0.6, "direction_angle": 0.8, "offset": 16, "noise": 6},
        ),
        (
            "bound-linear",
            {"direction_length": -0.8, "direction_angle": 0.6, "offset": -5, "noise": 8},
        ),
        ("bound-conjunctive", {**corner, "noise": 4}),
        ("guessing", {}),
    ]
    return people(design, models, features="length,angle", feedback="category")


def speeded(rng: np.random.Generator) -> pd.DataFrame:
    colour = rng.permutation(
        np.repeat(np.arange(1, 13), [32, 32, 32, 64, 64, 32, 32, 64, 64, 32, 32, 32])
    )
    flipped = np.isin(colour, (4, 8)) & (rng.random(len(colour)) < 0.25)
    design = pd.DataFrame(
        {
            "colour": colour,
            "x": np.array([1, 2, 1, 2, 3, 4, 2, 3, 4, 5, 4, 5])[colour - 1],
            "y": np.array([4, 5, 2, 3, 4, 5, 1, 2, 3, 4, 1, 2])[colour - 1],
            "category": np.where((colour <= 6) != flipped, "A", "B"),
        }
    )
    walk = {"w_x": 0.55, "criterion_a": 3, "criterion_b": 3, "step_time": 40, "residual_time": 350}
    models = [("exemplar-rw", {**walk, "c": c}) for c in (1.5, 2.2)]
    models += [("prototype-rw", {**walk, "c": c}) for c in (0.9, 1.1)]
    return people(design, models, features="x,y", feedback="category").round({"rt": 0})


if __name__ == "__main__":
    for make in (judgments, categories, speeded):
        table = make(np.random.default_rng(0))
        table.to_csv(FOLDER / f"{make.__name__}.csv", index=False, float_format="%g")
