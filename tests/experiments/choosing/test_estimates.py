"""The search sees how estimates scatter, and not only their mean."""

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from jax.scipy.stats import laplace

import cuefit
from cuefit.execution.runtime import numerics
from cuefit.experiments import design
from cuefit.responses.densities import Densities, Lognormal, Normal, Truncated

CURVE = pd.DataFrame({"size": np.arange(1, 10), "criterion": 20 + np.arange(1, 10) ** 2})
CURVE["set"] = np.where(CURVE["size"].isin([3, 5, 7]), "training", "test")
QUICK = {"steps": 1, "simulations": 0}


@pytest.mark.parametrize(("competes", "guesses"), [(False, None), (True, (0.0, 50.0))])
@pytest.mark.parametrize(
    ("errors", "sigma"), [(Normal(), 4), (Lognormal(0.01), 0.3), (Truncated(0, 50), 9)]
)
def test_the_signal_has_the_mean_and_sd_of_the_density(errors, sigma, competes, guesses):
    response = Densities(errors=errors, competes=competes, guesses=guesses)
    p, step = {"sigma": np.float64(sigma), "lapse": np.float64(0.2)}, 0.01
    grid = np.arange(-50 if type(errors) is Normal else 0, getattr(errors, "high", 500), step)
    grid += step / 2
    prediction = np.full(len(grid), 45.0)
    if competes:
        ones = np.ones((len(grid), 1))
        prediction = cuefit.Mixture(ones * np.log([0.3, 0.7]), ones * [8.0, 55.0])
    with numerics():
        signal = np.asarray(jax.jit(response.signal)(prediction, p))[0]
        share = step * np.exp(jax.jit(response.log_density)(prediction, p | {"lapse": 0.0}, grid))
    if guesses:
        share = 0.8 * share + 0.2 * step / 50 * ((grid > 0) & (grid < 50))
    mean = share @ grid
    assert signal[0] == pytest.approx(mean, rel=1e-4)
    assert response.signal_noise(signal) == pytest.approx(np.sqrt(share @ (grid - mean) ** 2), 1e-4)


def test_a_blend_is_told_from_a_competition_with_the_same_mean():
    """The exemplars 45 and 69 on either side of size 6 disagree more than 29 and 45 do."""
    pool = CURVE[CURVE["size"].between(3, 7)]
    options = {"fix": {"sigma": 2, "s_size": 0.1}, "extras": 1, "old": 1, "test_blocks": 20}
    found = design(pool, models="exemplar,exemplar-competitive", **options, **QUICK)
    assert found.predictions["exemplar"].tolist() == pytest.approx(
        found.predictions["exemplar-competitive"].tolist()
    )
    assert found.items.query("set == 'test'")["size"].tolist() == [6]
    assert found.score > 3


def test_a_lognormal_sigma_is_not_taken_for_an_sd_in_the_criterions_unit():
    options = {"models": "mean,mapping", "errors": "lognormal", **QUICK}
    larger = CURVE.assign(criterion=100 * CURVE.criterion)
    assert design(larger, **options).score == pytest.approx(design(CURVE, **options).score, 1e-3)


@pytest.mark.parametrize(
    "models",
    [
        "cx-com+lognormal,prototype-estimation+lapse",
        "linear-experts+truncated,exam+equal",
        "alm,delta-rule",
    ],
)
def test_every_kind_of_model_and_error_learns_the_training_and_is_scored(models):
    scale = {} if models.startswith("alm") else {"scale": "0..150"}
    found = design(CURVE, models=models, old=3, **QUICK, **scale)
    assert found.score > 0
    trained = found.predictions.query("set == 'training'")
    for model in models.split(","):
        assert trained[model].is_monotonic_increasing and np.ptp(trained[model]) > 5


class Laplace(cuefit.Response):
    @property
    def parameters(self):
        return {"width": cuefit.Range(0, typical=(1, 10), log=True)}

    def log_density(self, prediction, p, response):
        return laplace.logpdf(response, prediction, p["width"])

    def draw(self, prediction, p, rng):
        return rng.laplace(prediction, p["width"])


class Spread(Laplace):
    def variance(self, prediction, p):
        return 2 * jnp.square(p["width"])


def test_a_response_of_the_users_own_must_give_its_variance():
    def score(response):
        own = [cuefit.find_model(name).with_response(response) for name in ("mean", "mapping")]
        names = [model.name for model in own]
        return design(CURVE, own=own, models=names, fix="width=5", **QUICK).score

    with pytest.raises(cuefit.InputError, match="give Laplace a method `variance"):
        score(Laplace())
    normal = design(CURVE, models="mean,mapping", fix={"sigma": 5 * np.sqrt(2)}, **QUICK)
    assert score(Spread()) == pytest.approx(normal.score, rel=0.02)


def test_a_fitted_number_of_bins_is_not_taken_for_an_undetermined_parameter():
    chosen = design(CURVE, models="mapping+unscaled,regression", **QUICK)
    assert not [each for each in chosen.warnings if "mapping" in each]
