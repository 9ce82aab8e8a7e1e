"""The manual's recipes for three published studies, run on their authors' files."""

import re
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax

import cuefit

PAGE = Path(__file__).parents[2] / "docs" / "learning.md"
# Marked `py`, since the blocks marked `python` are run in an empty folder.
WEATHER, WEATHER_FIT, SIX, SIX_FIT, BASE_RATES = re.findall(
    r"^```py\n(.*?)^```", PAGE.read_text("utf-8"), re.M | re.S
)


def delta_rule_loss(log_values, study):
    (rate, phi), weights, loss = np.exp(log_values), np.zeros((2, 4)), 0
    for cues, shown, answer in zip(study.stimuli, study.feedback, study.response, strict=True):
        output = weights @ cues
        loss -= log_softmax(phi * output)[int(answer)]
        weights += rate * np.outer((np.arange(2) == shown) - output, cues)
    return loss


def test_weather_prediction_for_a_learner_and_a_guesser(shared, monkeypatch):
    monkeypatch.chdir(shared / "real" / "weather-prediction")
    ran = {}
    exec(WEATHER, ran)
    ran["columns"]["where"] = "id=C2,C9"
    exec(WEATHER_FIT, ran)
    # With larger shifts, a spike in the likelihood of `exit` wins for the second, who guesses.
    assert ran["fits"].best["model"].tolist() == ["exit", "biased-guessing"]
    found = ran["fits"].table.query("participant == 'C2'").set_index("model")
    ran["columns"]["where"] = "id=C2"
    assert found["n_parameters"].tolist() == [1, 2, 3, 2, 3]
    best = minimize(delta_rule_loss, [-2, 1], args=(cuefit.read("WPT.rda", **ran["columns"]),))
    assert found.loc["delta-rule", "log_likelihood"] == pytest.approx(-best.fun, abs=1e-4)
    guessing, *learners = found["log_likelihood"]
    assert min(learners) > guessing + 30


def test_the_six_problems_at_the_manuals_estimates(shared, monkeypatch):
    monkeypatch.chdir(shared / "real" / "nosofsky-1994")
    ran = {}
    exec(SIX, ran)
    ran["models"] = ["alcove"]
    ran["design"]["fix"] = {"c": 6.34, "phi": 1.94, "attention_rate": 0.378, "learning_rate": 0.077}
    exec(SIX_FIT, ran)
    curves = ran["curves"]
    means = curves.points.groupby("type")[["observed", "predicted"]].mean()
    assert means["observed"].round(3).tolist() == [0.015, 0.051, 0.092, 0.102, 0.111, 0.195]
    stated = [0.037, 0.057, 0.120, 0.121, 0.122, 0.126]
    assert means["predicted"].tolist() == pytest.approx(stated, abs=0.001)
    assert curves.table["n_points"][0] == 96
    assert curves.table["sse"][0] < 0.15


def test_only_exit_has_the_inverse_base_rate_effect(shared, monkeypatch):
    monkeypatch.chdir(shared / "real" / "kruschke-1996")
    ran = {}
    exec(BASE_RATES, ran)

    def lead_of_the_rare_disease(*present):
        shares = ran["items"].loc[tuple(int(cue in present) for cue in ran["cues"])]
        return shares["p_R"] - shares["p_C"]

    conflict = lead_of_the_rare_disease("PC", "PR")
    assert conflict["exit"] > 0.15
    assert (conflict.drop("exit") < 0).all()
    assert lead_of_the_rare_disease("I")["exit"] < -0.5
