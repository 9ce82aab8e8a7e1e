"""The preset that tests extrapolation on three cues. All answers here are simulated."""

from pathlib import Path

import pandas as pd

import cuefit
from cuefit.experiments import experiment

MODELS = ["exam", "linear-experts", "mapping", "exemplar", "regression"]
CUES = ["light", "water", "fertiliser"]
PEOPLE = 5
LEARNT_RULE = {"intercept": 45.5, "b_light": 5.8, "b_water": 14.2, "b_fertiliser": 8.2}


def test_every_new_item_lies_beyond_the_training():
    trials = experiment(preset="extrapolation").trials(1)
    assert trials.phase.value_counts().to_dict() == {"training": 160, "test": 140}
    assert trials.criterion.equals(100 + trials.light * trials.water * trials.fertiliser)
    inside = trials[CUES].isin([2, 3, 4]).all(axis=1)
    assert inside.equals(trials.label == "Test/training")
    assert inside[trials.phase == "training"].all()


def test_the_exported_analysis_recovers_each_model(command):
    status, printed = command("experiment --preset extrapolation --participants 1 --out study")
    assert status == 0, printed
    trials = experiment(preset="extrapolation").trials(1)
    reading = {"features": CUES, "feedback": "criterion", "train": "phase=training"}
    for seed, model in enumerate(MODELS):
        fix = {"sigma": 9} | (LEARNT_RULE if model == "regression" else {})
        simulated = cuefit.simulate(
            trials, model, participants=PEOPLE, fix=fix, seed=seed, **reading
        ).trials
        simulated["participant"] = model + " " + simulated.participant.astype(str)
        simulated["response"] = simulated.response.round()
        assert simulated.response[simulated.phase == "test"].between(0, 300).all()
        simulated.to_csv(Path("study/data") / f"{model}.csv", index=False)

    status, printed = command("fit study/analysis.toml --out results")
    assert status == 0, printed
    fits = pd.read_csv("results/fits.csv")
    assert fits.model.unique().tolist() == MODELS and (fits.n == 140).all()
    winners = fits.loc[fits.groupby("participant").bic.idxmin()]
    generating = winners.participant.str.split().str[0]
    recovered = (winners.model == generating).groupby(generating).mean()
    assert len(recovered) == len(MODELS) and recovered.min() >= 0.8
