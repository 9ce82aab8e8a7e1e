"""The manual's recipes for two published studies, run on their authors' files."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import softmax

import cuefit

PAGE = Path(__file__).parents[2] / "docs" / "judgment.md"
# Marked `py`, since the blocks marked `python` are run in an empty folder.
ALBRECHT, FOODS, FOODS_FIT = re.findall(r"^```py\n(.*?)^```", PAGE.read_text("utf-8"), re.M | re.S)


@pytest.fixture
def files(shared, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for study in ("albrecht-2019", "izydorczyk-food"):
        for file in (shared / "real" / study).iterdir():
            Path(file.name).write_bytes(file.read_bytes())


def cx_com_likelihood(trials, p):
    cues = ["f1", "f2", "f3"]
    stored, tests = trials.query("test == 0"), trials.query("test == 1")
    offsets = tests[cues].to_numpy(float)[:, None] - stored[cues].to_numpy(float)
    s, b = (p[[f"{name}_{cue}" for cue in cues]].to_numpy() for name in "sb")
    # A similarity that is too small for a float has a row for its logarithm.
    log_s = [
        p.get(f"log_s_{c}", np.log(max(each, 1e-308))) for c, each in zip(cues, s, strict=True)
    ]
    similarity = softmax(abs(offsets) @ log_s, axis=1)
    values = stored["crit_correct"].to_numpy(float) + offsets @ b
    density = stats.norm.pdf(tests[["crit_response"]].to_numpy(float), values, p["sigma"])
    return np.log((similarity * density).sum(1)).sum()


def test_albrecht(files):
    ran = {}
    exec(ALBRECHT, ran)
    fits, reference = ran["fits"], pd.read_csv("reference-fits.csv", dtype={"subj": str})
    found = fits.table.pivot(index="participant", columns="model", values="log_likelihood")
    assert found.index.tolist() == reference["subj"].tolist()
    assert (found["cx-com"].to_numpy() > reference["cx_com"] - 0.001).all()
    assert found["regression"].tolist() == pytest.approx(reference["regression"], abs=0.001)
    assert (fits.best["model"] == "cx-com").sum() == 19
    values = fits.parameters.query("model == 'cx-com'").set_index(["participant", "parameter"])
    for person, trials in ran["study"].trials.groupby("subj"):
        name = str(int(person))
        expected = cx_com_likelihood(trials, values.loc[name, "value"])
        assert found.loc[name, "cx-com"] == pytest.approx(expected, abs=0.001)


def test_foods_for_three_people_and_the_quick_models(files):
    ran = {"cuefit": cuefit}
    exec(FOODS, ran)
    people = ran["theirs"].index[:3]
    ran["foods"]["where"] = f"participant={','.join(people)}"
    del ran["names"]["rulex-j"]
    exec(FOODS_FIT, ran)
    assert sorted(ran["ours"].index) == sorted(people)

    design = pd.read_csv("design_data_food.csv", sep=";", decimal=",")
    cues, trained = design.filter(like="V"), design["training"] == 1
    signs = np.where(cues.corrwith(design["crit"]) > 0, "+", "-")
    assert ran["forms"]["directions"] == ",".join(signs)

    fits, person = ran["fits"], people[0]
    scores = fits.table.query("participant == @person").set_index("model")["log_likelihood"]
    answers = pd.read_csv("data_analysis_food.csv").loc[~trained, person]
    assert scores["mean+lapse"] == pytest.approx(-answers.count() * np.log(100))
    own = fits.parameters.query("participant == @person and model == 'exemplar'")
    p = own.set_index("parameter")["value"]
    squares = (cues[~trained].to_numpy()[:, None] - cues[trained].to_numpy()) ** 2
    distance = np.sqrt(squares @ p.filter(like="w_").to_numpy())
    similarity = np.exp(-p["c"] * (distance - distance.min(1, keepdims=True)))
    mean, sigma = similarity @ design["crit"][trained] / similarity.sum(1), p["sigma"]
    density = stats.truncnorm.logpdf(answers, -mean / sigma, (100 - mean) / sigma, mean, sigma)
    assert scores["exemplar"] == pytest.approx(np.nansum(density))
