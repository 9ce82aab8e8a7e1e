"""Which of a learning model's parameters one person's trials can recover.

    python scripts/learning_recovery.py [--models exit,diva] [--simulations 30]

Simulated people, with parameters drawn over the typical values, learn to predict the weather from
four cues for 200 trials. Each is refitted by the model that made them.
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit

import cuefit

CUES = ["x1", "x2", "x3", "x4"]
LOG_ODDS = [2.0, 0.7, -0.7, -2.0]
"""What each cue says for the first outcome: two are strong, and two are weak."""
MODELS = "delta-rule,alcove,sustain,exit,diva,covis"


def weather(trials: int = 200) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    patterns = np.array([each for each in product((0, 1), repeat=4) if 0 < sum(each) < 4])
    cues = patterns[rng.permutation(trials) % len(patterns)]
    outcome = np.where(rng.random(trials) < expit(cues @ LOG_ODDS), "rain", "sun")
    return pd.DataFrame(cues, columns=CUES).assign(outcome=outcome)


def recovered(model: str, simulations: int, bounds: list[str]) -> pd.DataFrame:
    plan = cuefit.make_plan(weather(), model, features=CUES, feedback="outcome", bounds=bounds)
    recovery = cuefit.inference.recover(plan, simulations=simulations, lengths="1")
    rows = [
        {
            "model": model,
            "parameter": name,
            "rank correlation": each["true"].corr(each["estimate"], method="spearman"),
            "within a factor of 2": (each["estimate"] / each["true"]).between(0.5, 2).mean(),
        }
        for name, each in recovery.estimates.groupby("parameter", sort=False)
        if each["true"].nunique() > 1
    ]
    return pd.DataFrame(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", default=MODELS)
    parser.add_argument("--simulations", type=int, default=30)
    parser.add_argument("--bounds", action="append", default=[], help="frees a preset: beta=0..10")
    given = parser.parse_args()
    for model in given.models.split(","):
        table = recovered(model, given.simulations, given.bounds)
        print(table.round(2).to_string(index=False), flush=True)


if __name__ == "__main__":
    main()
