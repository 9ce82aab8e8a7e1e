"""Each person's best model by LOO in Izydorczyk and Bröder's foods, beside the published one.

python scripts/foods_loo.py FOLDER OUT

FOLDER holds their data_analysis_food.csv, design_data_food.csv and best_mods.csv. Each model's
posterior goes to a folder in OUT, and one that is there already is not sampled again.
"""

import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import cuefit
from cuefit.progress import progress

RETRIEVAL = {"metric": "euclidean", "memory": "all", "draws": 300}
MODELS: dict[str, tuple[str, dict[str, Any]]] = {
    "constant": ("RGUESS", {}),
    "regression": ("CAM", {}),
    "mapping+unscaled": ("MAPP", {"directions": "-,-,-,-,-,-,+,+,+,+,-,-,-,-", "memory": "all"}),
    "exemplar": ("GCM", RETRIEVAL),
    "rulex-j": ("RULEXJ", RETRIEVAL | {"chains": 2}),
}
"""Their name for each, and its options."""

folder, out = map(Path, sys.argv[1:])
study = cuefit.read(
    folder / "data_analysis_food.csv",
    participant_columns="qza2yw7qkddd..j4tufliz4ct6",
    stimuli=folder / "design_data_food.csv",
    stimulus="item",
    features="V1..V14",
    feedback="crit",
    train="training=1",
    fit_on="training=0",
    task="estimation",
)
scores = {}
for model, (name, options) in MODELS.items():
    if not (out / model).exists():
        began = time.process_time()
        with progress(f"Sampling {model}") as update:
            posterior = cuefit.bayes.sample(
                study, model, errors="truncated", scale="0..100", progress=update, **options
            )
        posterior.write(out / model)
        print(f"{time.process_time() - began:.0f} s of CPU time")
    trials = pd.read_csv(out / model / "trials.csv")
    scores[name] = trials.groupby("participant")["elpd"].sum()
    print(pd.read_csv(out / model / "diagnostics.csv").to_csv(index=False), end="")
    unreliable = (~trials["reliable"]).sum()
    print(f"elpd {trials['elpd'].sum():.0f}; {unreliable} unreliable trials\n", flush=True)

theirs = pd.read_csv(folder / "best_mods.csv", sep=";").query("domain == 'Food'").set_index("ID")
theirs, elpd = theirs["best_mod"], pd.DataFrame(scores).loc[theirs.index]
uniform = -np.log(100) * trials.groupby("participant")["n"].sum()
for guessing, table in {"constant": elpd, "uniform": elpd.assign(RGUESS=uniform)}.items():
    ours, ranked = table.idxmax(axis=1), np.sort(table, axis=1)
    behind = table.max(axis=1) - [table.loc[each] for each in theirs.items()]
    print(f"With {guessing} guessing, the same winner for {(ours == theirs).sum()}.")
    print(f"Theirs is within 2 log units of ours for {(behind <= 2).sum()}.")
    print(f"Ours leads by less than 2 for {(ranked[:, -1] - ranked[:, -2] < 2).sum()}.")
    print(pd.crosstab(theirs, ours), end="\n\n")
