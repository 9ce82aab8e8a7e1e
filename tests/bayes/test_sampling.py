import subprocess
import sys
import warnings

import jax
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import norm

import cuefit
from cuefit.bayes.sampling import hierarchies_of
from cuefit.cli.main import main
from cuefit.execution.runtime import numerics

FIRST, TOTAL = np.array([9, 14, 3, 1, 6]), np.array([10, 20, 12, 1, 8])


def guesses():
    """Simulated, ragged counts. The last participant never answered."""
    answers = [[*"A" * a, *"B" * (n - a)] for a, n in zip(FIRST, TOTAL, strict=True)] + [[None]]
    rows = [(f"p{i}", 0, answer) for i, each in enumerate(answers) for answer in each]
    return pd.DataFrame(rows, columns=["who", "x", "answer"])


@pytest.fixture(scope="module")
def guessed():
    reading = {"features": "x", "response": "answer", "participant": "who"}
    return cuefit.bayes.sample(guesses(), "biased-guessing,guessing", draws=900, **reading)


def by_quadrature(first, total):
    """The posterior of the logit's mean and SD on a grid, and the log evidence."""
    mean, sd, e = np.ix_(np.linspace(-6, 6, 121), np.arange(0.025, 7, 0.05), np.linspace(-6, 6, 97))
    weight, p = norm.pdf(mean, 0, 1.5) * norm.pdf(sd, 0, 1.5), expit(mean + sd * e)
    for a, n in zip(first, total, strict=True):
        each = (p**a * (1 - p) ** (n - a) * norm.pdf(e)).sum(-1, keepdims=True)
        weight = weight * each / norm.pdf(e).sum()
    return mean, sd, weight / weight.sum(), np.log(weight.sum())


def test_the_posterior_is_that_of_numerical_integration(guessed):
    mean, sd, weight, _ = by_quadrature(FIRST, TOTAL)
    found = guessed.group.set_index(["parameter", "statistic"]).loc["bias_A"]
    exact = {"typical": expit(mean), "spread": (expit(mean + sd) - expit(mean - sd)) / 2}
    assert guessed.converged
    for statistic, value in exact.items():
        row, expected = found.loc[statistic], (weight * value).sum()
        assert row["mean"] == pytest.approx(expected, abs=4 * row["sd"] / row["ess_bulk"] ** 0.5)
        assert row["sd"] == pytest.approx((weight * (value - expected) ** 2).sum() ** 0.5, rel=0.08)


def test_loo_is_that_of_refitting_without_each_trial(guessed):
    whole, exact = by_quadrature(FIRST, TOTAL)[3], 0
    for i, one in enumerate(np.eye(len(FIRST), dtype=int)):
        for count, first in ((FIRST[i], FIRST - one), (TOTAL[i] - FIRST[i], FIRST)):
            exact += count * (whole - by_quadrature(first, TOTAL - one)[3]) if count else 0
    elpd = guessed.loo.set_index("model")["elpd"]
    assert elpd["biased-guessing"] == pytest.approx(exact, abs=0.3)
    assert elpd["guessing"] == pytest.approx(TOTAL.sum() * np.log(0.5))
    assert "one trial at a time" in repr(guessed)
    assert "no trials to fit: p5" in repr(guessed)


def test_replicates_are_binomial_where_nothing_is_free(guessed):
    rows = guessed.predictive.query("model == 'guessing'").set_index("participant")
    assert list(rows["n"]) == [TOTAL.sum(), *TOTAL]
    assert list(rows["observed"][1:]) == pytest.approx(FIRST / TOTAL)
    assert list(rows.loc["", ["low", "high"]]) == pytest.approx([19 / 51, 32 / 51], abs=0.04)


def test_arviz_opens_the_draws_and_agrees(guessed, tmp_path):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # ArviZ 0.x announces its successor
        import arviz

    guessed.write(tmp_path)
    draws = arviz.from_netcdf(tmp_path / "draws-biased-guessing.nc")
    table = arviz.summary(draws, var_names=["typical"], round_to="none")
    ours = guessed.group.iloc[0]
    for column in ("mean", "ess_bulk"):
        assert table.loc["typical[bias_A]", column] == pytest.approx(ours[column], rel=1e-3)
    rows = draws.log_likelihood["trial"].to_numpy()
    assert list(guesses()["who"][rows]) == list(draws.log_likelihood["participant"].to_numpy())
    theirs = arviz.loo(draws, var_name="response", reff=1.0, pointwise=True)
    np.testing.assert_allclose(
        theirs.pareto_k, guessed.trials.query("model == 'biased-guessing'")["pareto_k"], atol=0.001
    )


def test_the_command_says_first_that_it_has_not_converged(guessed, tmp_path, capsys):
    guesses().to_csv(tmp_path / "trials.csv", index=False)
    (tmp_path / "analysis.toml").write_text(
        'format = 1\n[data]\nfiles = ["trials.csv"]\nfeatures = "x"\nresponse = "answer"\n'
        'participant = "who"\n[fit]\nmodels = "biased-guessing"\n'
    )
    tables = []
    for out in (tmp_path / "first", tmp_path / "second"):
        short = ["--draws", "50", "--chains", "2", "--warmup", "40", "--prior-spread", "bias_A=2"]
        assert main(["sample", str(tmp_path), "--out", str(out), *short]) == 0
        tables.append((out / "group.csv").read_text())
    assert tables[0] == tables[1]
    assert capsys.readouterr().out.startswith("NOT CONVERGED")
    page = (out / "report.html").read_text(encoding="utf-8")
    assert page.index("NOT CONVERGED") < page.index("<table")
    assert 'participant = "who"' in (out / "settings.toml").read_text()
    assert not pd.read_csv(out / "diagnostics.csv")["converged"][0]


@cuefit.model(
    task="estimation",
    memory="none",
    parameters={"gain": cuefit.Range(typical=(0, 3)), "shift": cuefit.Range(typical=(-5, 5))},
)
def line(p, x):
    return p["shift"] + p["gain"] * x.probes[:, 0]


def test_effects_within_and_between_people_are_those_of_t_tests():
    rng, n = np.random.default_rng(5), 24
    trials = pd.DataFrame(np.indices((n, 2, 9)).reshape(3, -1).T, columns=["who", "load", "x"])
    trials["x"] -= 4
    trials["arm"] = np.where(trials["who"] % 2, "<b>$x$", "_a")
    # People differ far more than conditions do: only a paired analysis finds the effect of load.
    gain = rng.normal(2, 1, (n, 1)) + rng.normal([0, 0.3], 0.1, (n, 2))
    shift = rng.normal(2 * (np.arange(n) % 2), 1)
    trials["y"] = rng.normal(
        shift[trials["who"]] + gain[trials["who"], trials["load"]] * trials["x"], 0.3
    )
    before = dict(jax.config.values)
    posterior = cuefit.bayes.sample(
        trials,
        line,
        features="x",
        response="y",
        participant="who",
        vary=["gain:load", "shift:arm"],
        fix="sigma=0.3",
    )
    assert dict(jax.config.values) == before
    assert repr(posterior).startswith("Converged")
    effects = posterior.effects.set_index("parameter")
    x, y = np.arange(-4, 5), trials["y"].to_numpy().reshape(n, 2, 9)
    paired = np.diff(y @ x / (x @ x))[:, 0]
    assert effects.loc["gain", "mean"] == pytest.approx(paired.mean(), abs=0.01)
    assert effects.loc["gain", "sd"] == pytest.approx(paired.std(ddof=1) / n**0.5, rel=0.2)
    arms = dict(zip(["_a", "<b>$x$"], y.mean((1, 2)).reshape(-1, 2).T, strict=True))
    first, second = (arms[effects.loc["shift", name]] for name in ("condition", "minus"))
    error = np.sqrt((first.var(ddof=1) + second.var(ddof=1)) / len(first))
    assert effects.loc["shift", "mean"] == pytest.approx(first.mean() - second.mean(), abs=0.1)
    assert effects.loc["shift", "sd"] == pytest.approx(error, rel=0.2)
    own = posterior.participants.query("parameter == 'gain'")["mean"]
    np.testing.assert_allclose(own, gain.ravel(), atol=0.15)
    ticks = cuefit.report.plot_posterior(posterior, "shift").get_xticklabels()
    assert r"<b>\$x\$" in [tick.get_text() for tick in ticks]


def test_a_default_prior_that_the_data_contradict_is_refused():
    trials = pd.DataFrame(np.indices((5, 9)).reshape(2, -1).T, columns=["who", "x"])
    trials["y"] = np.random.default_rng(0).normal(500 + 20 * trials["who"] + trials["x"])
    plan = cuefit.make_plan(trials, line, features="x", response="y", participant="who")
    with pytest.raises(cuefit.InputError, match=r"estimates of shift \(median 54\d\)"):
        cuefit.bayes.sample(plan)
    with numerics():
        (wide,) = hierarchies_of(plan, cuefit.bayes.Sampling(prior="shift=4..396"))
    assert list(wide.population.prior_spread) == pytest.approx([1, 10, 1], rel=1e-3)


def test_a_walk_is_sampled_by_choices_and_their_times():
    truth = {"c": 1.5, "w_x": 0.5, "criterion_a": 3, "criterion_b": 3, "step_time": 30}
    truth |= {"residual_sd": 60, "lapse": 0.01}
    design = pd.read_csv(cuefit.example("speeded"))[:48][["x", "y", "category"]]
    options = {"features": "x,y", "feedback": "category", "objective": "likelihood"}
    simulated = cuefit.simulate(
        design, "exemplar-rw", participants=4, fix=truth | {"residual_time": 400}, **options
    )
    short = {"chains": 2, "warmup": 40, "draws": 50}
    posterior = cuefit.bayes.sample(simulated.study, "exemplar-rw", fix=truth, **short)
    found = posterior.summary.set_index("parameter").loc["residual_time"]
    assert 300 < found["low"] < 400 < found["high"] < 500
    assert posterior.loo["n"].item() == 4 * 48
    times = posterior.predictive.query("measure == 'mean_rt'")
    assert times["observed"].between(times["low"], times["high"]).mean() > 0.85


@pytest.mark.parametrize(
    ("example", "options", "message"),
    [
        ("speeded", ["--models", "bound-distance"], "no likelihood to sample"),
        ("categories", ["--prior", "gama=1..2"], "Did you mean 'gamma'"),
        ("categories", ["--models", "gcm", "--fix", "c=1", "--prior", "c=1..2"], "no free param"),
        ("categories", ["--chains", "1"], "at least 2"),
    ],
)
def test_bad_input_is_refused_before_any_work(example, options, message, tmp_path, capsys):
    analysis = str(cuefit.example(example).with_suffix(".toml"))
    assert main(["sample", analysis, "--out", str(tmp_path / "out"), *options]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_missing_extra_is_named_with_its_command():
    hidden = "dict.fromkeys(['numpyro', 'arviz_stats', 'xarray'])"
    code = f"import sys, cuefit; sys.modules.update({hidden}); cuefit.bayes.sample('trials.csv')"
    error = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert 'pip install ".[bayes]"' in error
