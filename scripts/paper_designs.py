"""The two papers' designs, as the studies of recovery and coverage use them."""

from typing import Any

import numpy as np
import pandas as pd

import cuefit

RT_MODELS = "exemplar-rw,prototype-rw,bound-distance"
CUES = [f"cue{i}" for i in range(1, 7)]


def whole_memory(models: str) -> dict[str, Any]:
    """The papers' convention, that every trial remembers all of the training, where it applies."""
    applies = any(cuefit.find_model(name).memory == "all" for name in models.split(","))
    return {"memory": "all"} if applies else {}


def speeded_fits(models: str, **options: Any) -> cuefit.Fits:
    """Fits to the 13 participants of Nosofsky and Stanton's Condition 4/8, from their means.

    The paper gives no counts or SDs: these take 3,400 trials, and an SD of a quarter of the mean.
    """
    design = cuefit.papers.nosofsky_stanton_design("4/8")
    colours = design.groupby(["colour", "x", "y"], as_index=False)["strength"].sum()
    means = cuefit.papers.nosofsky_stanton_results()
    means = means.query("source == 'observed' and condition == '4/8'").merge(colours)
    means = means.assign(n=3400 * means["strength"] / 32, sd=means["mean_rt_ms"] / 4)
    return cuefit.fit(
        means,
        models,
        features="x,y",
        participant="participant",
        proportion="p_a",
        count="n",
        labels="A,B",
        rt="mean_rt_ms",
        rt_sd="sd",
        feedback="category",
        exemplars=design[["x", "y", "category", "strength"]],
        **options,
    )


def speeded_plan(models: str, **options: Any) -> cuefit.Plan:
    """3,400 trials of Condition 4/8, not yet answered."""
    design = cuefit.papers.nosofsky_stanton_design("4/8")
    trials = design.loc[np.resize(design.index.repeat(design["strength"]), 3400)]
    options |= {"train": "all", "memory_by": "none", **whole_memory(models)}
    return cuefit.make_plan(trials, models, features="x,y", feedback="category", **options)


def judgment_plan(name: str, models: str, **options: Any) -> cuefit.Plan:
    """A design of von Helversen and Rieskamp's, with its test items twice, not yet answered."""
    items = cuefit.papers.helversen_rieskamp_items(name)
    trials = pd.concat([items, items.query("set == 'test'")])
    return cuefit.make_plan(
        trials,
        models,
        features=CUES,
        feedback="criterion",
        train="set=training",
        fit_on="set=test",
        **whole_memory(models),
        **options,
    )
