"""The default fit against the best optima known for three simulated workloads."""

from pathlib import Path

import pandas as pd

import cuefit

WORKLOADS = Path(__file__).parent / "workloads"


def test_small_gcm():
    fits = cuefit.fit(
        WORKLOADS / "gcm-small.csv.gz",
        "gcm",
        features="x1,x2,x3,x4",
        participant="id",
        count="n",
        label_counts="1=k",
        exemplars=WORKLOADS / "gcm-small-exemplars.csv",
        metric="city-block",
    )
    best = pd.read_csv(WORKLOADS / "gcm-small-best.csv")["nll"]
    assert (-fits.table["log_likelihood"] <= best + 0.01).all()


def test_exemplar_judgments():
    fits = cuefit.fit(
        WORKLOADS / "judgments.csv.gz",
        "exemplar,exemplar-simple",
        features="x1,x2,x3,x4,x5,x6",
        participant="id",
        response="y",
        exemplars=WORKLOADS / "judgments-exemplars.csv",
    )
    full, simple = (fits.table["rmsd"].to_numpy().reshape(-1, 2) ** 2).T
    assert (full <= pd.read_csv(WORKLOADS / "judgments-best.csv")["mse"] + 0.01).all()
    assert (full <= simple + 1e-6).all()


def test_bounds():
    models = "bound-1d,bound-linear,bound-conjunctive,bound-quadratic"
    options = {"features": "x,y", "participant": "id", "response": "resp"}
    fits = cuefit.fit(WORKLOADS / "bounds.csv.gz", models, **options)
    ours = -fits.table["log_likelihood"].to_numpy().reshape(-1, 5)
    known = pd.read_csv(WORKLOADS / "bounds-best.csv").pivot(index="id", columns="model")["nll"]
    assert (ours[:, :4] <= known[["udx", "udy", "glc", "cj"]].to_numpy() + 0.01).all()
    x, y, linear, conjunctive, quadratic = ours.T
    for larger, smaller in [
        (quadratic, linear),
        (linear, x),
        (linear, y),
        (conjunctive, x),
        (conjunctive, y),
    ]:
        assert (larger <= smaller + 1e-6).all()
