"""Nosofsky and Stanton (2005): the analyses of single trials, on simulated participants."""

from typing import Any

import numpy as np
import pandas as pd

import cuefit
from cuefit import analysis, report
from cuefit.papers.datasets import CYCLE, nosofsky_stanton_design
from cuefit.papers.nosofsky_stanton_models import MODELS
from cuefit.papers.reproduction import Step
from cuefit.report import Plot, Section, Table

_WALK = {"w_x": 0.55, "criterion_a": 3, "criterion_b": 3, "step_time": 40, "residual_time": 350}
_BOUND = {"direction_x": -(0.5**0.5), "direction_y": 0.5**0.5, "offset": 0, "noise": 0.5}
GENERATORS = {
    "exemplar-rw": {**_WALK, "c": 1.5},
    "exemplar-rw+recency": {**_WALK, "c": 1.5, "decay": 0.02},
    "bound-distance": {**_BOUND, "k": 400, "beta": 1, "residual_time": 450},
    "prototype-rw": {**_WALK, "c": 0.9},
}
PEOPLE, DAYS, TRIALS_A_DAY = 12, 5, 850
TASK: dict[str, Any] = {"features": "x,y", "feedback": "category"}


def _trials() -> pd.DataFrame:
    design = nosofsky_stanton_design("4/8")
    rng = np.random.default_rng(2005)
    drawn = rng.choice(len(design), DAYS * TRIALS_A_DAY, p=design["strength"] / CYCLE)
    session = design.iloc[drawn].assign(day=np.repeat(np.arange(1, DAYS + 1), TRIALS_A_DAY))
    parts = []
    for seed, (model, fix) in enumerate(GENERATORS.items()):
        # The paper's walks store each colour at its overall frequency. A bound has no memory.
        memory: Any = "all" if model in ("exemplar-rw", "prototype-rw") else None
        trials = cuefit.simulate(
            session, model, participants=PEOPLE, fix=fix, seed=seed, memory=memory, **TASK
        ).trials
        parts.append(
            trials.assign(participant=f"{model} " + trials["participant"], generated_by=model)
        )
    return pd.concat(parts)


def experiment() -> Step:
    """The exclusions, the model comparison, the fastest 5%, and the most recent feedback."""
    study = cuefit.read(
        _trials(),
        participant="participant",
        response="response",
        rt="rt",
        where="day!=1",
        train="all",  # the first day is forgotten, and every later trial had feedback
        min_rt=100,
        trim_sd=3,
        trim_by="type",
        **TASK,
    )
    recovery = analysis.best_counts(cuefit.fit(study, MODELS, memory="all"), "generated_by")
    counts = recovery.pivot(index="generated_by", columns="model", values="n").reset_index()
    excluded = study.exclusions.groupby("reason", sort=False)["n"].sum().reset_index()
    fastest = analysis.fastest(study, "generated_by,type", where="type=prob,det")
    speeds = fastest.groupby(["generated_by", "type"])[["mean_rt", "fastest_rt"]].mean()
    recent = analysis.recent_feedback(study, "generated_by")
    levels = ["inconsistent", "consistent"]
    effects = pd.concat(
        analysis.t_test(recent, each, "previous", levels, by="generated_by").assign(measure=each)
        for each in ("ideal_accuracy", "mean_rt")
    )
    effects["difference"] = effects["mean_first"] - effects["mean_second"]
    blocks: list[str | Table] = [
        "The paper's trials are unpublished, so nothing below is a result of the paper. Each of "
        f"four models answers five days of condition 4/8 as {PEOPLE} simulated participants. As in "
        "the paper, we leave out the first day, RTs under 100 ms, and RTs beyond 3 SD of the mean "
        "for their type of stimulus. The paper's three models are then fitted to the trials.",
        Table(excluded, f"Trials left out, of {len(GENERATORS) * PEOPLE * DAYS * TRIALS_A_DAY:,}"),
        Table(counts, "Simulated participants by their best model"),
        Table(speeds.reset_index(), "Mean RT, and the mean of the fastest 5% (ms)", 1),
        "The most recent feedback should matter only where recent exemplars are stronger, as "
        "they are in exemplar-rw+recency.",
        Table(
            effects[["measure", "generated_by", "difference", "t", "df", "p_holm"]],
            "The probabilistic pair: after inconsistent feedback minus after consistent feedback",
            3,
        ),
    ]
    tables = {"simulated_recovery": recovery, "simulated_recent_feedback": effects}
    return Step([Section("Simulated participants: single trials", blocks)], tables=tables)


def similarity_ratings() -> Step:
    """Figure 5's analysis: 39 people rate the 66 pairs ten times, from 1 to 9."""
    colours = nosofsky_stanton_design().drop_duplicates("colour")
    points, names = colours[["x", "y"]].to_numpy(), colours["colour"].to_numpy()
    first, second = np.tile(np.triu_indices(len(colours), 1), 39 * 10)
    similarity = np.exp(-0.4 * np.linalg.norm(points[first] - points[second], axis=1))
    rating = np.random.default_rng(2005).normal(12 * similarity, 1.5).round().clip(1, 9)
    ratings = pd.DataFrame({"first": names[first], "second": names[second], "rating": rating})
    scaling = analysis.scale(ratings)
    blocks: list[str | Plot] = [
        "The ratings are unpublished too. These are simulated from the recovered layout, as an "
        f"exponential function of distance with normal error. {scaling.headline}",
        Plot(report.plot_scaling(scaling), "The colours, scaled from simulated ratings."),
        Plot(report.plot_shepard(scaling), "Each pair, with the fitted function."),
    ]
    section = Section("Simulated participants: similarity scaling", blocks)
    return Step([section], tables={"simulated_scaling": scaling.stimuli})
