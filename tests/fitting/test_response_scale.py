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


def test_responses_piled_at_the_ends_of_a_slider_do_not_make_a_guesser():
    x, rng = np.tile(np.arange(11.0), 6), np.random.default_rng(3)
    slider = (14 * x - 20 + rng.normal(0, 15, (4, len(x)))).clip(0, 100)
    trials = pd.DataFrame({"x": np.tile(x, 4), "y": slider.ravel(), "who": np.repeat(range(4), 66)})
    roles = {"features": "x", "response": "y", "participant": "who"}
    fits = cuefit.fit(trials, "regression,constant+lapse", scale="0..100", start="level=0", **roles)
    assert set(fits.best["model"]) == {"regression"}
    sigma = fits.parameters.query("model == 'constant+lapse' and parameter == 'sigma'")["value"]
    assert (sigma >= slider.std(1) / 100 - 1e-9).all()


def test_a_perfect_responder_is_as_likely_under_lognormal_errors_as_under_normal_ones():
    trials = pd.DataFrame({"x": [0, 1, 2, 9] * 5}).eval("y = 1 + 10 * x")
    fits = cuefit.fit(trials, "regression,regression+lognormal", features="x", response="y")
    rounding = len(trials) * norm.logpdf(0, scale=12**-0.5)
    np.testing.assert_allclose(fits.table["log_likelihood"], rounding, atol=1e-4)


def test_lognormal_errors_lose_on_simulated_responses_of_0():
    trials = pd.DataFrame({"x": [0, 1, 2, 9] * 5}).eval("y = 1 + 10 * x")
    plan = cuefit.make_plan(trials, "regression,regression+lognormal", features="x", response="y")
    truth = {"intercept": 0, "b_x": 10, "sigma": 1}
    recovery = cuefit.inference.recover(plan, ranges=truth, simulations=4, lengths="1")
    assert "(failed)" not in set(recovery.confusion["selected"])
    assert recovery.summary.set_index("model")["recovered"]["regression"] == 1


def test_a_model_has_one_kind_of_errors():
    with pytest.raises(cuefit.InputError, match=r"only one of \+lognormal and \+truncated"):
        cuefit.make_plan(ITEMS, "regression+lognormal+truncated", features="x", scale="0..100")


@pytest.mark.parametrize("ends", [(2, 12), (3, 5)])
def test_recovery_draws_whole_numbers_from_a_range(ends):
    trials = pd.DataFrame({"x": np.arange(40.0)}).eval("y = x ** 2")
    plan = cuefit.make_plan(trials, "mapping+unscaled", features="x", feedback="y", memory="all")
    ranges = {"bins": ends, "sigma": 1}
    recovery = cuefit.inference.recover(plan, ranges=ranges, simulations=100, lengths="1")
    bins = recovery.estimates.query("parameter == 'bins'")
    assert set(bins["true"]) == set(range(ends[0], ends[1] + 1))
    assert (bins["estimate"] == bins["true"]).all()
