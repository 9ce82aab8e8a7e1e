"""The manual's recipes for three and four categories, run on their authors' files."""

import re
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import cuefit

PAGE = Path(__file__).parents[2] / "docs" / "many-categories.md"
CROSSLEY, HU = re.findall(r"^```py\n(.*?)^```", PAGE.read_text("utf-8"), re.M | re.S)


def run(recipe, files, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for file in files:
        Path(file.name).write_bytes(file.read_bytes())
    ran = {"cuefit": cuefit, "plt": plt}
    exec(recipe, ran)
    plt.close(ran["figure"])
    return ran["fits"]


def test_crossley_for_the_person_whose_units_touch(shared, tmp_path, monkeypatch):
    file = shared / "real" / "crossley-four" / "sub_1_data.csv"
    fits = run(CROSSLEY, [file], tmp_path, monkeypatch)
    assert fits.best["model"].tolist() == ["bound-ordered[x]", "striatal", "striatal"]
    assert not fits.best["flags"].any()

    last = "model == 'striatal' and block == '3'"
    p, trials = fits.parameters.query(last).set_index("parameter")["value"], pd.read_csv(file)[600:]
    units = p.filter(like="unit").to_numpy().reshape(4, 2)
    noise = np.random.default_rng(0).normal(0, p["noise"], (4000, len(trials), 2))
    nearest = (2 * (trials[["x", "y"]].to_numpy() + noise) @ units.T - (units**2).sum(1)).argmax(-1)
    share = (nearest == trials["resp"].map("ABCD".index).to_numpy()).mean(0)
    drawn = np.log(0.995 * share + 0.005 / 4).sum()
    assert fits.table.query(last)["log_likelihood"].item() == pytest.approx(drawn, abs=2)


def test_hu_and_nosofsky(shared, tmp_path, monkeypatch):
    fits = run(HU, (shared / "real" / "hu-nosofsky-2022").iterdir(), tmp_path, monkeypatch)
    for model, rows in fits.table.groupby("model"):
        stated = next(
            line for line in PAGE.read_text("utf-8").splitlines() if f"| `{model}`" in line
        )
        assert rows["wssd"].tolist() == pytest.approx(
            list(map(float, stated.split("|")[2:-1])), abs=0.06
        )
    assert fits.table["flags"].str.contains("at a bound: [^;]*(?:residual|step)_time").all()
