"""Intervals from the curvature and from the bootstrap, against textbook formulas."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, logit

import cuefit
from cuefit.fitting.intervals import bootstrap

COLUMNS = ["se", "low", "high"]
Z = stats.norm.ppf(0.975)


def parameters(trials, model, **options):
    fits = cuefit.fit(trials, model, response="response", **options)
    return fits.parameters.set_index("parameter")


@pytest.fixture(scope="module")
def line():
    rng = np.random.default_rng(0)
    x = rng.normal(size=12)
    return pd.DataFrame({"x": x, "response": 3 + 2 * x + rng.normal(size=12)})


def least_squares(line):
    found, spare = stats.linregress(line["x"], line["response"]), len(line) - 2
    t, squares = stats.t.ppf(0.975, spare), found.stderr**2 * spare * line["x"].var() * (spare + 1)
    slope = [found.stderr, found.slope - t * found.stderr, found.slope + t * found.stderr]
    return slope, np.sqrt(squares / stats.chi2.ppf([0.975, 0.025], spare))


def test_regression_has_the_exact_t_and_chi_squared_intervals(line):
    found, (slope, sigma) = parameters(line, "regression", features="x"), least_squares(line)
    np.testing.assert_allclose(found.loc["b_x", COLUMNS].astype(float), slope, rtol=1e-5)
    np.testing.assert_allclose(found.loc["sigma", COLUMNS[1:]].astype(float), sigma, rtol=1e-5)


def test_bootstrap_of_a_regression_approaches_the_exact_intervals(line):
    found = parameters(line, "regression", features="x", bootstrap=1500)
    slope, sigma = least_squares(line)
    assert found.loc["b_x", "se"] == pytest.approx(slope[0], rel=0.05)
    assert found.loc["b_x", COLUMNS[1:]].tolist() == pytest.approx(slope[1:], abs=0.2 * slope[0])
    assert found.loc["sigma", COLUMNS[1:]].tolist() == pytest.approx(sigma, rel=0.05)


def test_a_known_sigma_needs_no_t_correction_and_has_no_interval(line):
    found = parameters(line, "regression", features="x", fix={"sigma": 2})
    se = 2 / np.sqrt(line["x"].var() * 11)
    assert found.loc["b_x", "se"] == pytest.approx(se, rel=1e-5)
    assert found.loc["b_x", "high"] == pytest.approx(found.loc["b_x", "value"] + Z * se)
    assert found.loc["sigma", COLUMNS].isna().all()


def test_at_a_bound_the_interval_is_one_sided_and_the_others_do_not_shrink(line):
    shifted = line.assign(x=line["x"] + 5)
    found = parameters(shifted, "regression", features="x", bounds={"b_x": (3, 10)})
    x = np.c_[np.ones(12), shifted["x"]]
    se = found.loc["sigma", "value"] * np.sqrt(np.diag(np.linalg.inv(x.T @ x)) * 12 / 10)
    assert np.isnan(found.loc["b_x", "se"])
    assert found.loc["b_x", "low"] == 3
    assert found.loc["b_x", "high"] == pytest.approx(3 + stats.t.ppf(0.975, 10) * se[1])
    assert found.loc["intercept", "se"] == pytest.approx(se[0])


@pytest.mark.parametrize("options", [{}, {"bootstrap": 40}])
def test_what_the_data_cannot_tell_is_blank(line, options):
    twins = parameters(line.assign(z=line["x"]), "regression", features="x,z", **options)
    assert twins.loc[["b_x", "b_z"], COLUMNS].isna().all(axis=None)
    assert twins.loc["intercept", COLUMNS].notna().all()
    assert (
        parameters(line[:2], "regression", features="x", **options)[COLUMNS].isna().all(axis=None)
    )


def guesses(a, b, **options):
    counts = pd.DataFrame({"x": 1, "response": ["A", "B"], "n": [a, b]})
    return parameters(counts, "biased-guessing", features="x", count="n", labels="A,B", **options)


def test_a_share_has_the_logit_interval():
    expected = expit(logit(0.8) + np.array([-Z, Z]) * np.sqrt(1 / 40 + 1 / 10))
    found = guesses(40, 10).loc["bias_A"]
    assert found[COLUMNS].tolist() == pytest.approx([np.sqrt(0.16 / 50), *expected], rel=1e-5)


def test_bootstrap_of_a_share_is_binomial():
    found = guesses(40, 10, bootstrap=1000).loc["bias_A"]
    expected = stats.binom.ppf([0.025, 0.975], 50, 0.8) / 50
    assert found[COLUMNS[1:]].tolist() == pytest.approx(expected, abs=0.021)


@pytest.mark.parametrize("options", [{}, {"bootstrap": 40}])
def test_one_response_only_promises_no_precision(options):
    assert guesses(50, 0, **options)[COLUMNS].isna().all(axis=None)


@cuefit.model(
    task="classification",
    memory="none",
    parameters={"c": cuefit.Range(0, typical=(0.5, 2), log=True)},
)
def odds(p, x):
    return -x.xp.logaddexp(0, p["c"] * x.xp.array([-1.0, 1.0]) + 0 * x.probes)


def test_a_positive_parameter_has_a_log_interval_or_an_open_one():
    def fitted(a, b):
        counts = pd.DataFrame({"x": 1, "response": ["A", "B"], "n": [a, b]})
        return parameters(counts, odds, features="x", count="n").loc["c"]

    c, se = np.log(4), np.sqrt(1 / 80 + 1 / 20)
    expected = [se, c * np.exp(-Z * se / c), c * np.exp(Z * se / c)]
    assert fitted(80, 20)[COLUMNS].tolist() == pytest.approx(expected, rel=1e-5)
    assert fitted(11, 9)[["low", "high"]].tolist() == [0, np.inf]


@cuefit.model(
    task="estimation",
    memory="none",
    parameters={
        "floor": cuefit.Range(typical=(-5, 5)),
        "height": cuefit.Range(0, typical=(1, 10), log=True),
        "rate": cuefit.Range(0, typical=(0.1, 3), log=True),
    },
)
def decay(p, x):
    return p["floor"] + p["height"] * x.xp.exp(-p["rate"] * x.probes[:, 0])


def test_an_interval_follows_a_ridge_to_the_end_of_the_profile_likelihood():
    x = np.linspace(0, 1, 20)
    y, sigma = 5 * np.exp(-2.5 * x), 0.7
    trials = pd.DataFrame({"x": x, "response": y})
    found = parameters(trials, decay, features="x", fix={"sigma": sigma}).loc["floor"]
    floor, rate = np.ix_(np.linspace(-30, 3, 1000), np.geomspace(0.01, 30, 500))
    rest, shape = y - floor[..., None], np.exp(-rate[..., None] * x)
    squares = (rest**2).sum(-1) - (rest * shape).sum(-1) ** 2 / (shape**2).sum(-1)
    lowest = floor[squares.min(1) < (Z * sigma) ** 2].min()
    slopes = np.c_[np.ones(20), y / 5, x * y]
    wald = -Z * sigma * np.sqrt(np.linalg.inv(slopes.T @ slopes)[0, 0])
    assert lowest < 2 * wald
    assert found["low"] == pytest.approx(lowest, rel=0.2)
    assert found["high"] == pytest.approx(-wald, rel=1e-3)


@cuefit.model(task="speeded", memory="none", parameters={"time": cuefit.Range(typical=(300, 700))})
def steady(p, x):
    return cuefit.Timed(x.xp.full((len(x.probes), 2), np.log(0.5)), p["time"] + 0 * x.probes[:, 0])


def mean_time(means, **options):
    """Of four stimuli with 100 trials each, whose mean RTs have a standard error of 10."""
    summary = pd.DataFrame({"x": range(4), "p": 0.5, "n": 100, "rt": means, "sd": 100})
    reading = {"features": "x", "proportion": "p", "count": "n", "rt": "rt", "rt_sd": "sd"}
    return cuefit.fit(summary, steady, labels="A,B", **reading, **options).parameters.iloc[0]


def test_wssd_errors_grow_with_the_misfit_but_never_shrink():
    assert mean_time([500, 500, 500, 500])["se"] == pytest.approx(5)
    assert mean_time([400, 400, 600, 600])["se"] == pytest.approx(5 * np.sqrt(400 / (8 - 1)))


def test_bootstrap_of_wssd_takes_the_spread_of_rts_from_the_data():
    assert mean_time([500, 500, 500, 500], bootstrap=500)["se"] == pytest.approx(5, rel=0.1)
    rng = np.random.default_rng(0)
    trials = pd.DataFrame({"x": np.arange(400) % 4, "response": rng.choice(["A", "B"], 400)})
    trials["rt"] = rng.normal(500, 20, 400)
    found = parameters(trials, steady, features="x", rt="rt", bootstrap=500)
    assert found.loc["time", "se"] == pytest.approx(trials["rt"].sem(), rel=0.1)


def test_bootstrap_of_wssd_leaves_late_trials_out():
    rng = np.random.default_rng(0)
    trials = pd.DataFrame({"x": np.arange(400) % 4, "response": rng.choice(["A", "B"], 400)})
    trials["rt"] = rng.normal(500, 20, 400) + 1000 * (np.arange(400) < 100)
    found = parameters(trials, steady, features="x", rt="rt", deadline=1000, bootstrap=40)
    assert 490 < found.loc["time", "low"] < found.loc["time", "high"] < 510


def test_a_participants_bootstrap_does_not_depend_on_the_others(line):
    both = pd.concat([line.assign(who="a"), line.assign(who="b")])
    options = {"features": "x", "participant": "who", "bootstrap": 40}
    together = parameters(both, "regression", **options)
    alone = parameters(both[12:], "regression", **options)
    pd.testing.assert_frame_equal(together[3:], alone)
    assert together["se"].nunique() == 6


def test_failed_refits_are_counted_and_void_the_interval(line, monkeypatch):
    solve = bootstrap.solve
    monkeypatch.setattr(bootstrap, "solve", lambda *given: [None] * 5 + solve(*given)[5:])
    fits = cuefit.fit(line, "regression", features="x", response="response", bootstrap=40)
    assert "bootstrap refits failed: 5" in fits.table["flags"].item()
    assert fits.parameters[COLUMNS].isna().all(axis=None)


def test_coverage_on_the_design_of_helversen_and_rieskamp():
    items = cuefit.papers.helversen_rieskamp_items("small")
    plan = cuefit.make_plan(
        items,
        "exemplar-simple",
        features=[f"cue{i}" for i in range(1, 7)],
        feedback="criterion",
        train="set=training",
        fit_on="set=test",
    )
    ranges = {"s": (0.1, 0.5), "sigma": (2, 6)}
    found = cuefit.inference.recover(plan, simulations=600, lengths="1", ranges=ranges).parameters
    assert found["coverage"].between(0.92, 0.98).all()
    assert (found["with_interval"] > 0.99).all()


def test_the_interval_of_sigma_stays_exact_where_it_lies_above_the_estimate():
    rng = np.random.default_rng(0)
    trials = pd.DataFrame(rng.normal(size=(80, 41))).add_prefix("x")
    fits = cuefit.fit(trials, "regression", features="x1..x40", response="x0")
    sigma = fits.parameters.set_index("parameter").loc["sigma"]
    exact = sigma["value"] * np.sqrt(80 / stats.chi2.ppf([0.975, 0.025], 80 - 41))
    assert sigma["value"] < exact[0]
    assert [sigma["low"], sigma["high"]] == pytest.approx(exact, rel=1e-4)
