"""A kind of response of the user's own, and a model that sees earlier responses."""

from typing import ClassVar

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from jax.scipy.stats import norm, poisson, t
from scipy import stats
from scipy.optimize import minimize

import cuefit

SPREAD = cuefit.Range(0, typical=(0.3, 3), log=True)
READING = {"features": "x", "response": "r", "participant": "p"}


class Student(cuefit.Response):
    """Errors with heavy tails."""

    parameters: ClassVar = {"width": SPREAD}

    def log_density(self, prediction, p, response):
        return t.logpdf(response, 3, prediction, p["width"])

    def draw(self, prediction, p, rng):
        return prediction + p["width"] * rng.standard_t(3, len(prediction))


class EitherOf(cuefit.Response):
    """One of two suggested values, with normal errors."""

    parameters: ClassVar = {"sigma": SPREAD, "share": cuefit.Range(0, 1)}

    def log_density(self, prediction, p, response):
        each = norm.pdf(response[:, None], prediction, p["sigma"])
        return jnp.log(each @ jnp.array([p["share"], 1 - p["share"]]) + 1e-300)

    def draw(self, prediction, p, rng):
        first = rng.random(len(prediction)) < p["share"]
        return rng.normal(np.where(first, *prediction.T), p["sigma"])

    def mean(self, prediction, p):
        return prediction @ jnp.array([p["share"], 1 - p["share"]])


ROBUST = cuefit.find_model("regression").with_response(Student())


@cuefit.model(response=EitherOf(), memory="none", parameters={"b": cuefit.Range(0, typical=(1, 5))})
def up_or_down(p, x):
    return p["b"] * x.probes * jnp.array([1.0, -1.0])


@pytest.fixture(scope="module")
def trials():
    rng, x = np.random.default_rng(0), np.tile(np.arange(10.0), 18)
    r = (4 + 2 * x + rng.standard_t(3, len(x))).round(1)
    return pd.DataFrame({"p": np.arange(len(x)) // 60, "x": x, "r": r, "half": x > 4})


@pytest.fixture(scope="module")
def fits(trials):
    return cuefit.fit(trials, [ROBUST, "regression"], **READING)


def test_it_is_fitted_beside_a_built_in_response(trials, fits):
    own = trials.query("p == 0")
    best = minimize(
        lambda v: -stats.t.logpdf(own["r"], 3, v[0] + v[1] * own["x"], np.exp(v[2])).sum(),
        [4, 2, 0],
    )
    assert fits.table["log_likelihood"][0] == pytest.approx(-best.fun, abs=1e-5)
    found = fits.parameters[:3]
    assert found["value"].tolist() == pytest.approx([*best.x[:2], np.exp(best.x[2])], abs=1e-3)
    assert found["se"][1] == pytest.approx(np.sqrt(best.hess_inv[1, 1]), rel=0.3)
    line = found["value"][0] + found["value"][1] * own["x"]
    assert fits.table["rmsd"][0] == pytest.approx(np.sqrt(((own["r"] - line) ** 2).mean()))
    assert fits.trials("regression-student")["estimate"][:60].tolist() == pytest.approx(line)


def test_it_varies_and_is_held_out(trials):
    own = trials.query("p == 0").assign(late=np.arange(60) >= 40)
    fits = cuefit.fit(own, ROBUST, vary="width:half", test_on="late=True", **READING)
    intercept, slope, *widths = fits.parameters["value"]
    late = own[own["late"]]
    width = np.where(late["half"], widths[1], widths[0])
    expected = stats.t.logpdf(late["r"], 3, intercept + slope * late["x"], width).sum()
    assert fits.table["test_log_likelihood"][0] == pytest.approx(expected)


def test_it_is_reported_and_recovered(fits, tmp_path):
    cuefit.save(fits, tmp_path / "out")
    assert "Errors with heavy tails" in (tmp_path / "out" / "report.html").read_text()
    recovery = cuefit.inference.recover(fits, simulations=20, lengths="1")
    assert (recovery.summary["recovered"] > 0.6).all()


def test_it_is_sampled(trials, fits):
    posterior = cuefit.bayes.sample(trials, ROBUST, **READING)
    typical = posterior.summary.set_index("parameter")["typical"]
    assert typical["b_x"] == pytest.approx(2, abs=0.15)
    fitted = fits.table.query("model == 'regression-student'")["log_likelihood"].sum()
    assert fitted - 15 < posterior.loo["elpd"][0] < fitted


def test_a_mixture_is_checked_simulated_and_refitted():
    truth = {"b": 3, "sigma": 1, "share": 0.7}
    items = pd.DataFrame({"x": [1.0, 2, 3]})
    simulated = cuefit.simulate(items, up_or_down, features="x", times=200, fix=truth)
    fits = cuefit.fit(simulated.study, [up_or_down, "regression"])
    assert fits.parameters["value"][:3].tolist() == pytest.approx([*truth.values()], rel=0.08)
    assert fits.best["model"][0] == "up-or-down"
    cuefit.check_model(ROBUST)


def test_responses_on_different_scales_are_not_compared(trials):
    class Counts(Student):
        scale = "counts"

    other = cuefit.find_model("regression").with_response(Counts())
    with pytest.raises(cuefit.InputError, match="different scales"):
        cuefit.fit(trials, [other, "regression"], **READING)


def test_a_response_rule_of_ones_own():
    class Tempered(cuefit.Choices):
        parameters: ClassVar = {"temperature": SPREAD}

        def log_p(self, prediction, p):
            return jax.nn.log_softmax(prediction / p["temperature"])

    @cuefit.model(response=Tempered(), memory="none", n_labels=2)
    def leaning(p, x):
        return x.probes * jnp.array([1.0, 0.0])

    counts = pd.DataFrame({"x": 1.0, "r": ["A", "B"], "n": [30, 10]})
    fits = cuefit.fit(counts, leaning, features="x", response="r", count="n")
    assert fits.parameters["value"][0] == pytest.approx(1 / np.log(3))


@cuefit.model(
    task="estimation",
    memory="none",
    sees_responses=True,
    parameters={"pull": cuefit.Range(0, 1)},
)
def anchoring(p, x):
    return x.probes[:, 0] + p["pull"] * jnp.nan_to_num(x.previous - x.probes[:, 0])


def test_a_model_sees_the_previous_response():
    items = pd.DataFrame({"x": np.random.default_rng(0).uniform(0, 20, 120).round(1)})
    fix = {"pull": 0.4, "sigma": 1}
    simulated = cuefit.simulate(items, anchoring, features="x", fix=fix)
    x, r = simulated.trials["x"], simulated.trials["response"]
    gap = (r.shift() - x).fillna(0)
    slope = gap @ (r - x) / (gap @ gap)
    assert slope == pytest.approx(0.4, abs=0.03)
    assert cuefit.fit(simulated.study, anchoring).parameters["value"][0] == pytest.approx(slope)
    cuefit.check_model(anchoring)


def test_the_checker_finds_a_look_at_the_next_response():
    @cuefit.model(task="estimation", memory="none", sees_responses=True)
    def cheats(p, x):
        return jnp.nan_to_num(jnp.roll(x.previous, -1))

    with pytest.raises(cuefit.InputError, match="before it was given"):
        cuefit.check_model(cheats)


@cuefit.model(task="estimation", memory="none")
def first_cue(p, x):
    return 9 + x.probes[:, 0]


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ({"log_density": lambda self, m, p, r: stats.norm.logpdf(r, m)}, "Use jax.numpy in place"),
        ({"log_density": lambda self, m, p, r: norm.logpdf(r, m).sum()}, "one result for each"),
        ({"log_density": lambda self, m, p, r: norm.logpdf(r, m, p["sd"])}, "Declare it"),
        ({"log_density": cuefit.Response.log_density}, "Mine needs `log_density"),
        ({"draw": cuefit.Response.draw}, "Mine needs `draw"),
        ({"draw": lambda self, m, p, rng: rng.normal(m[0])}, "`draw` of Mine must give one"),
        ({"draw": lambda self, m, p, rng: rng.normal(m, 3 * p["width"])}, "does not describe"),
        (
            {
                "log_density": lambda self, m, p, r: -0.5 * (r - m) ** 2,
                "draw": lambda self, m, p, rng: rng.normal(m),
            },
            "keep every constant",
        ),
        (
            {
                "log_density": lambda self, m, p, r: r * jnp.log(m) - m,
                "draw": lambda self, m, p, rng: rng.poisson(m),
            },
            "keep every constant",
        ),
    ],
)
def test_the_checker_names_a_mistake_in_a_response(methods, message):
    with pytest.raises(cuefit.InputError, match=message):
        cuefit.check_model(first_cue.with_response(type("Mine", (Student,), methods)()))


def test_the_checker_accepts_counts_and_a_censored_density():
    class Poisson(cuefit.Response):
        def log_density(self, prediction, p, response):
            return poisson.logpmf(response, prediction)

        def draw(self, prediction, p, rng):
            return rng.poisson(prediction)

    class Censored(cuefit.Response):
        def log_density(self, prediction, p, response):
            below, within = norm.logcdf(6, prediction, 5), norm.logpdf(response, prediction, 5)
            return jnp.where(response <= 6, below, within)

        def draw(self, prediction, p, rng):
            return rng.normal(prediction, 5).clip(6)

    for response in (Poisson(), Censored()):
        assert cuefit.check_model(first_cue.with_response(response)) is None


def test_plain_probabilities_get_no_likelihood():
    @cuefit.model(task="classification", memory="none", n_labels=2)
    def plain(p, x):
        return jax.nn.softmax(x.probes * jnp.array([1.0, 0.0]))

    counts = pd.DataFrame({"x": 1.0, "r": ["A", "B"], "n": [30, 10]})
    with pytest.raises(cuefit.InputError, match="logarithms"):
        cuefit.fit(counts, [plain, "guessing"], features="x", response="r", count="n")


def test_another_response_drops_nothing_from_a_model_silently():
    class Rule(cuefit.Choices):
        pass

    assert cuefit.find_model("gcm[x]+recency").with_response(Rule()).name == "gcm-x-recency-rule"
    for name, message in (("gcm+lapse", "part of the response"), ("mapping", "for estimation")):
        with pytest.raises(cuefit.InputError, match=message):
            cuefit.find_model(name).with_response(Rule())
    ruled, trials = cuefit.find_model("gcm").with_response(Rule()), cuefit.example("categories")
    reading = {"features": "length,angle", "response": "response", "feedback": "category"}
    with pytest.raises(cuefit.InputError, match="--metric would change none"):
        cuefit.fit(trials, ruled, metric="euclidean", participant="participant", **reading)


def test_a_model_file_may_import_its_neighbour_and_define_a_dataclass(tmp_path):
    (tmp_path / "my_constants.py").write_text("DEGREES = 3")
    (tmp_path / "models.py").write_text(
        "from __future__ import annotations\n"
        "import dataclasses, cuefit, my_constants\n"
        "@dataclasses.dataclass(frozen=True)\n"
        "class Heavy(cuefit.Response):\n"
        "    degrees: int = my_constants.DEGREES\n"
        "heavy = cuefit.find_model('regression').with_response(Heavy())\n"
    )
    (heavy,) = cuefit.load_models(tmp_path / "models.py")
    assert heavy.response.degrees == 3
