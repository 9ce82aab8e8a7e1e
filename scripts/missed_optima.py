"""How often the default search ends short of a much wider one.

    python scripts/missed_optima.py [FOLDER]

FOLDER holds other labs' data, as `real` under CUEFIT_SHARED does. Without it, only the built-in
and the simulated data are fitted.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from paper_designs import RT_MODELS, speeded_fits

import cuefit

WORKLOADS = Path(__file__).parents[1] / "tests" / "fitting" / "workloads"
FURTHER_STARTS = 100
TOLERANCE = 0.01
"""In log-likelihood units."""

Job = tuple[str, Callable[..., cuefit.Fits]]


def built_in() -> Iterator[Job]:
    yield "Nosofsky and Stanton", partial(speeded_fits, f"{RT_MODELS},bound-rw")
    judgments = cuefit.read(
        WORKLOADS / "judgments.csv.gz",
        features="x1..x6",
        participant="id",
        response="y",
        exemplars=WORKLOADS / "judgments-exemplars.csv",
    )
    yield "Simulated exemplar users", partial(cuefit.fit, judgments, "rulex-j")
    choices = cuefit.read(
        WORKLOADS / "gcm-small.csv.gz",
        features="x1..x4",
        participant="id",
        count="n",
        label_counts="1=k",
        exemplars=WORKLOADS / "gcm-small-exemplars.csv",
    )
    yield "Simulated city-block choices", partial(cuefit.fit, choices, "gcm", metric="euclidean")


def other_labs(folder: Path) -> Iterator[Job]:
    judgments = cuefit.read(
        folder / "seitz-exp1" / "experiment1-behavioral.csv",
        features="x1,x2",
        response="resp",
        feedback="value",
        participant="subj",
        missing=-1,
        where="var=crit",
        train="phase=train",
        fit_on="phase=test",
    )
    yield "Seitz et al.", partial(cuefit.fit, judgments, "exemplar,rulex-j")

    trials = pd.concat(map(pd.read_csv, sorted(folder.glob("crossley-unlearn/sub_*"))))
    blocks = cuefit.read(
        trials.assign(block=trials["trial"] // 100).query("block in (0, 2, 6)"),
        features="x,y",
        response="resp",
        feedback="cat",
        participant="subject",
        labels="A,B",
        by="block",
        memory_by="block",
        train="all",
    )
    yield "Crossley", partial(cuefit.fit, blocks, task="classification")


def log_likelihoods(fits: cuefit.Fits) -> pd.Series:
    """WSSD is a deviance, so half of it is in the same units."""
    table = fits.table
    return table["log_likelihood"].fillna(-table["wssd"] / 2)


def misses(fit: Callable[..., cuefit.Fits]) -> pd.DataFrame:
    default, wide = fit(), fit(starts=FURTHER_STARTS, seed=1)
    short = np.maximum(log_likelihoods(wide) - log_likelihoods(default), 0)
    table = default.table.assign(short=short, missed=short > TOLERANCE)
    table["flagged"] = table["missed"] & (table["flags"] != "")
    return table.groupby("model", sort=False).agg(
        fits=("short", "count"),
        missed=("missed", "sum"),
        of_those_flagged=("flagged", "sum"),
        largest=("short", "max"),
    )


if __name__ == "__main__":
    real = other_labs(Path(sys.argv[1])) if sys.argv[1:] else ()
    for data, fit in (*built_in(), *real):
        print(data, misses(fit).round(3), sep="\n", flush=True)
