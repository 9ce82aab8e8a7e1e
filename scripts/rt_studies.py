"""The figures of docs/response-times.md: `python scripts/rt_studies.py STUDY [--size N]`.

`search` and `recency` need `--little FOLDER`, with the data of Little, Wang and Nosofsky (2016)
from github.com/knowlabUnimelb/MODGARNER. Everything else is simulated. A model without `+past` or
`+recency` remembers all of the training, as in Nosofsky and Stanton (2005).
"""

import argparse
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from paper_designs import whole_memory
from scipy import stats

import cuefit

TRUTH = {
    **{"c": 1.5, "w_x": 0.6, "criterion_a": 3, "criterion_b": 4},
    **{"step_time": 25, "residual_time": 400, "residual_sd": 80, "lapse": 0.01},
}
LITTLE = {
    "columns": "participant,condition,day,task,practice,trial,item,saturation,brightness,"
    "category,response,correct,rt",
    "features": "saturation,brightness",
    "feedback": "category",
    **{role: role for role in ("participant", "response", "rt")},
    "train": "all",
    "trial_order": "rows",
    "memory_by": "none",
    "fit_on": ["task=5,6", "practice=0"],
}


def simulated(model: str, fix: dict[str, float], people: int, seed: int = 0) -> cuefit.Simulated:
    """3,400 trials each in Nosofsky and Stanton's Condition 4/8, each in an order of their own."""
    design, rng = cuefit.papers.nosofsky_stanton_design("4/8"), np.random.default_rng(seed)
    block = np.repeat(np.arange(len(design)), design["strength"])
    trials = pd.concat(
        design.iloc[rng.permutation(np.resize(block, 3400))].assign(participant=i)
        for i in range(people)
    )
    columns = {"features": "x,y", "feedback": "category", "participant": "participant"}
    options = {"objective": "likelihood", "fix": fix, "seed": seed, **whole_memory(model)}
    return cuefit.simulate(trials, model, **columns, **options)


def little(folder: Path, people: slice, **options: Any) -> cuefit.Study:
    files = sorted(folder.glob("GARNER_WITHIN*.dat"))[6 * people.start : 6 * people.stop]
    return cuefit.read(files, task="classification", **(LITTLE | options))


def estimates(table: pd.DataFrame, column: str = "value") -> pd.DataFrame:
    return table.pivot(index="participant", columns="parameter", values=column)


def recovery(size: int, folder: Path) -> None:
    """Both objectives on the same data, and the CPU time of a fit once compiled."""
    for lapse in (0, 0.01):
        truth = pd.Series(TRUTH | {"lapse": lapse})
        study, errors = simulated("exemplar-rw", truth.to_dict(), size).study, {}
        for objective in ("likelihood", "wssd"):
            first = simulated("exemplar-rw", TRUTH, 1).study
            cuefit.fit(first, "exemplar-rw", objective=objective, memory="all")
            start = time.process_time()
            fits = cuefit.fit(study, "exemplar-rw", objective=objective, memory="all")
            print(f"{objective}: {(time.process_time() - start) / size:.3f} s of CPU per fit")
            error = estimates(fits.parameters).reindex(columns=truth.index) - truth
            errors[objective, "median"] = error.abs().median()
            errors[objective, "rms"] = (error**2).mean() ** 0.5
            errors[objective, "bias"] = error.mean()
            se = estimates(fits.parameters, "se").reindex(columns=truth.index)
            errors[objective, "within 2 SE"] = (error.abs() < 2 * se).sum() / se.count()
        print(f"Errors of {size} fits\n", pd.DataFrame(errors).round(4).to_string(), flush=True)


def search(size: int, folder: Path) -> None:
    """How far the default fit falls short of one from another seed with 40 more starts."""
    data = [("drawn", "exemplar-rw", simulated("exemplar-rw", {}, size).study)]
    real = little(folder, slice(0, size))
    data += [("little", model, real) for model in ("exemplar-rw", "prototype-rw", "bound-rw")]
    for name, model, study in data:
        options = {"objective": "likelihood", **whole_memory(model)}
        default, wide = (
            cuefit.fit(study, model, **options, **more).table["log_likelihood"]
            for more in ({}, {"starts": 40, "seed": 1})
        )
        print(name, model, (wide - default).round(2).tolist(), flush=True)


def feedback(size: int, folder: Path) -> None:
    """The probabilistic colours' accuracy and RT, by the feedback that each had last."""
    walk = TRUTH | {"lapse": 0}
    line = {"direction_x": -(0.5**0.5), "direction_y": 0.5**0.5, "offset": 0, "noise": 2}
    models = {
        "exemplar-rw+recency": walk | {"decay": 0.01},
        "exemplar-rw+past": walk,
        "exemplar-rw": walk,
        "prototype-rw": walk,
        "bound-rw": {n: v for n, v in walk.items() if n not in ("c", "w_x")} | line,
    }
    for seed, (model, fix) in enumerate(models.items()):
        table = cuefit.analysis.recent_feedback(simulated(model, fix, size, seed).study)
        means = table.set_index(["previous", "participant"])[["ideal_accuracy", "mean_rt"]]
        cost = means.loc["inconsistent"] - means.loc["consistent"]
        both = ((cost["ideal_accuracy"] < 0) & (cost["mean_rt"] > 0)).sum()
        print(model, f"less accurate and slower: {both} of {size}")
        print(cost.agg(["mean", "sem"]).round(4), flush=True)


def recency(size: int, folder: Path, **options: Any) -> None:
    """Held-out fit in the filtering task, with the trials of every task in memory."""
    models = ["exemplar-rw", "exemplar-rw+past", "exemplar-rw+recency"]
    folds, gains = {"cross_validate": True, "folds": 2, "split_by": "trial"}, []
    for person in range(size):
        study = little(folder, slice(person, person + 1), **options)
        fits = cuefit.fit(study, models, memory="all", **folds)
        scores = fits.table.set_index("model")[["log_likelihood", "cv_log_likelihood"]]
        gain = scores.iloc[-1] - scores.iloc[:-1]
        gains.append(gain["cv_log_likelihood"])
        decay = fits.parameters.query("parameter == 'decay'")[["participant", "value", "se"]]
        print(*decay.to_numpy().ravel(), gain.round(1).to_dict(), flush=True)
    for model, gain in pd.DataFrame(gains).items():
        print(f"Over {model}: {gain.mean():.1f}; signed-rank p = {stats.wilcoxon(gain).pvalue:.2f}")


def recency_filtering(size: int, folder: Path) -> None:
    """The same with only the filtering trials in memory."""
    recency(size, folder, where="task=5,6")


if __name__ == "__main__":
    studies = {f.__name__: f for f in (recovery, search, feedback, recency, recency_filtering)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=studies)
    parser.add_argument("--size", type=int, default=8, help="participants")
    parser.add_argument("--little", type=Path, default=Path("little-2016"))
    given = parser.parse_args()
    studies[given.study](given.size, given.little)
