"""Fit the learning curves of the six problems of Shepard, Hovland and Jenkins.

    python scripts/six_problems.py nosof94tld.rda [--models alcove] [--people 5]

The trials are those of Nosofsky, Gluck, Palmeri, McKinley and Glauthier (1994), as published at
github.com/ajwills72/sixproblems. They are not part of cuefit.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
import rdata

import cuefit

NUMERALS = dict(enumerate(["I", "II", "III", "IV", "V", "VI"], 1))
OPTIONS = {
    "points": "type,block",
    "error": "error",
    "features": "a,b,c",
    "feedback": "cat",
    "participant": "subj",
    "train": "all",
    "trial_order": "rows",  # as `read_trials` sorts them
}


def read_trials(path: str) -> pd.DataFrame:
    """The first 16 blocks. After the learning criterion, the authors count trials as correct."""
    with warnings.catch_warnings(action="ignore"):  # about R classes that have no counterpart
        trials = rdata.read_rda(path)["nosof94tld"].astype(float).query("block <= 16")
    # Those trials were never run: they have no category, and list the stimuli in a fixed order.
    category = trials.groupby(["type", "logstim"])["cat"].transform("first")
    order = trials["trial"].where(
        trials["cat"].notna(), 99 + np.random.default_rng(0).random(len(trials))
    )
    features = {name: (trials["logstim"] - 1) // 2**i % 2 for i, name in enumerate("abc")}
    trials = trials.assign(cat=category, order=order, type=trials["type"].map(NUMERALS), **features)
    return trials.sort_values(["subj", "subblock", "order"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--models", default="alcove,sustain")
    parser.add_argument("--people", type=int, default=40, help="sequences per problem to fit with")
    given = parser.parse_args()
    trials = read_trials(given.file)
    trials["error"] = trials.groupby(["type", "block"])["error"].transform("mean")
    some = trials[trials.groupby("type")["subj"].rank(method="dense") <= given.people]
    fitted = cuefit.fit_curves(some, given.models, **OPTIONS)
    values = {
        model: {"fix": dict(zip(rows["parameter"], rows["value"], strict=True))}
        for model, rows in fitted.parameters.groupby("model")
    }
    curves = cuefit.fit_curves(trials, given.models, per_model=values, **OPTIONS)
    means = curves.points.pivot_table("predicted", "model", "type")
    means.loc["observed"] = curves.points.groupby("type")["observed"].mean()
    means["easiest first"] = [" ".join(row.sort_values().index) for _, row in means.iterrows()]
    for table in (fitted.table, fitted.parameters, curves.table, means):
        print(table.round(4).to_string(), end="\n\n")


if __name__ == "__main__":
    main()
