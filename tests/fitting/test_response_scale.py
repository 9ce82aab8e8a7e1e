"""Data that are simulated with a response scale can be fitted with it."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import cuefit
from cuefit.engine.simulation import Simulator

ITEMS = pd.DataFrame({"x": np.arange(4.0)})
TRUTH = {"intercept": 5, "b_x": 30, "sigma": 10}


def test_simulated_estimates_stop_at_the_ends_of_the_scale():
    options = {"features": "x", "fix": TRUTH, "times": 500}
    simulated = cuefit.simulate(ITEMS, "regression", scale="0..100", **options)
    answers = simulated.trials["response"]
    free = cuefit.simulate(ITEMS, "regression", **options).trials["response"]
    np.testing.assert_allclose(answers, free.clip(0, 100))
    assert answers.isin([0, 100]).mean() == pytest.approx(2 * norm.cdf(-0.5) / 4, abs=0.02)
    fits = cuefit.fit(simulated.study, "regression", scale="0..100")
    assert fits.table["n"].item() == 2000


def test_recovery_refits_estimates_within_the_scale(monkeypatch):
    recorded, original = [], Simulator.recorded

    def watched(*arguments):
        recorded.append(original(*arguments))
        return recorded[-1]

    simulated = cuefit.simulate(
        ITEMS, "regression", features="x", fix=TRUTH, times=20, scale="0..100"
    )
    fits = cuefit.fit(simulated.study, "regression,constant", scale="0..100")
    monkeypatch.setattr(Simulator, "recorded", watched)
    recovery = cuefit.inference.recover(fits, simulations=3, lengths="1")
    answers = np.concatenate([each.response for each in recorded])
    assert (answers.min(), answers.max(), len(answers)) == (0, 100, 2 * 3 * 80)
    assert recovery.summary.set_index("model")["recovered"]["regression"] == 1
