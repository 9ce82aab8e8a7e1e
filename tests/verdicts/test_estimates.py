"""No estimate or interval says what the data do not."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq, minimize
from scipy.special import log_expit, softmax

import cuefit

JUDGMENTS = {"features": "x1,x2", "response": "resp", "feedback": "crit"}


def test_no_rule_user_reads_as_an_exemplar_user(cases):
    fits = cuefit.fit(cases / "rule-users.csv", "rulex-j,regression", participant="id", **JUDGMENTS)
    blend = fits.parameters.query("model == 'rulex-j'")
    values = blend.pivot(index="participant", columns="parameter", values="value")
    assert values["alpha"].min() > 0.6
    assert values[["b_x1", "b_x2"]].max().max() < 8
    larger, simpler = fits.table["log_likelihood"].to_numpy().reshape(-1, 2).T
    assert (larger >= simpler - 1e-6).all()
    flags = fits.table.query("model == 'rulex-j'").set_index("participant")["flags"]
    assert "not identifiable: alpha" in flags["r10"]
    # With broad similarities any weight fits a rule user, and the intervals must not deny that.
    assert blend.query("parameter == 'alpha'")["low"].max() < 0.5


def test_exemplar_users_keep_a_small_weight_on_the_rule(cases):
    design = pd.read_csv(cases / "rule-users.csv").query("id == 'r0'").drop(columns="resp")
    options = {"features": "x1,x2", "feedback": "crit", "fit_on": "phase=test"}
    fix = {"s_*": 0.2, "sigma": 2}
    simulated = cuefit.simulate(design, "exemplar", participants=20, fix=fix, **options)
    alpha = cuefit.fit(simulated.study, "rulex-j").parameters.query("parameter == 'alpha'")
    assert alpha["value"].median() < 0.15
    assert alpha["value"].max() < 0.5


def test_an_optimum_beside_a_bound_that_idles_the_rule(shared):
    fits = cuefit.fit(
        shared / "cases" / "verdicts" / "missed-optimum.csv",
        "rulex-j",
        **JUDGMENTS | {"feedback": "value"},
        train="phase=train",
        fit_on="phase=test",
        missing=-1,
        tie={"s_x1": "exp(-b_x1)", "s_x2": "exp(-b_x2)"},
        bounds={"b_*": (0, 10), "intercept": (-10, 10)},
    )
    assert fits.table["log_likelihood"][0] == pytest.approx(-242.53, abs=0.01)
    assert fits.parameters["value"][:2].tolist() == pytest.approx([0.03, -10], abs=0.005)


def test_a_small_weight_has_the_interval_of_its_profile(cases):
    table = pd.read_csv(cases / "small-weight.csv")
    x = table[list("abcd")].to_numpy()
    k, n = table["k"].to_numpy(), table["n"].to_numpy()
    centroids = [
        np.average(x[own], 0, n[own]) for own in (table["cat"] == "A", table["cat"] == "B")
    ]

    def least(w_d):
        def loss(free):
            w = np.r_[softmax(np.r_[0, free[:2]]) * (1 - w_d), w_d]
            near, far = (np.sqrt((x - centroid) ** 2 @ w) for centroid in centroids)
            odds = free[2] * (far - near) + free[3]
            return -(k @ log_expit(odds) + (n - k) @ log_expit(-odds))

        return minimize(loss, [0, 0, 1.5, 0]).fun

    options = {"features": "a,b,c,d", "feedback": "cat", "label_counts": "A=k", "count": "n"}
    fits = cuefit.fit(table, "prototype", **options)
    limit = 1.92073 - fits.table["log_likelihood"][0]
    high = brentq(lambda w_d: least(w_d) - limit, 0.02, 0.5)
    found = fits.parameters.set_index("parameter").loc["w_d"]
    assert high == pytest.approx(0.123, abs=0.001)
    assert [found["low"], found["high"]] == pytest.approx([0, high], abs=0.006)


def test_a_bound_along_an_axis_has_a_narrow_direction():
    x = np.random.default_rng(0).uniform(0, 10, (200, 2))
    x = np.r_[x, x * [1, -1] + [0, 10]]  # mirrored, so that the second feature has no weight
    first = np.tile(x[:200, 0] + np.random.default_rng(1).normal(0, 1, 200) > 5, 2)
    trials = pd.DataFrame({"u": x[:, 0], "v": x[:, 1], "r": np.where(first, "A", "B")})
    trials.loc[:19, "v"] += 3
    found = cuefit.fit(trials, "bound-linear", features="u,v", response="r").parameters
    along, across = found.iloc[0], found.iloc[1]
    assert along["low"] == pytest.approx(np.sqrt(1 - max(-across["low"], across["high"]) ** 2))


def test_the_residual_time_cannot_outlast_the_responses():
    analysis = cuefit.example("speeded").with_suffix(".toml")
    fits = cuefit.run(cuefit.read_analysis(analysis, models="prototype-rw,bound-distance"))
    slowest = fits.predictions.groupby("participant")["observed_rt"].max()
    times = fits.parameters.query("parameter == 'residual_time'")
    assert (times["high"] < times["participant"].map(slowest)).all()


def test_design_draws_parameters_as_simulate_does():
    request = {"environment": "5-4", "models": "gcm,prototype", "training": 9, "steps": 1}
    chosen = cuefit.experiments.design(**request, bounds="c=0..5", simulations=20, extras=4)
    drawn = chosen.recovery.estimates.query("parameter == 'c'")["true"]
    assert drawn.quantile([0.25, 0.5, 0.75]).tolist() == pytest.approx([1.25, 2.5, 3.75], abs=0.3)
