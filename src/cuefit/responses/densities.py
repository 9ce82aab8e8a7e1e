"""Estimates whose errors are skewed or bounded, that may lapse, or that have several modes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from math import log, pi, sqrt
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from cuefit.models.choice import log_normal_tails, safe_log
from cuefit.models.model import Mixture, Model
from cuefit.models.parameters import Array, Parameter, Range, Values, namespace
from cuefit.problems.problem import Answers
from cuefit.responses.choices import LAPSE, drawn_labels
from cuefit.responses.estimates import SIGMA
from cuefit.responses.response import Response

NARROWEST = 0.01
"""With lapses, the least SD of the errors, as a share of the responses' SD. Errors that could
shrink to nothing would explain a few equal responses, such as those at a slider's end, so well that
it would pay to call all of the others lapses."""


def _log_bell(z: Array) -> Array:
    return -(z**2) / 2 - log(2 * pi) / 2


@dataclass(frozen=True)
class Normal:
    """Errors around one value. The other kinds have the same methods."""

    name = "normal errors"
    sigma = SIGMA

    def impossible(self, response: Array) -> Array:
        return namespace(response).zeros(response.shape, bool)

    def unit(self, response: Array, weight: Array) -> float:
        """The SD that a small `sigma` gives a typical response, as a multiple of that `sigma`."""
        return 1.0

    def log_density(self, value: Array, sigma: Array, response: Array) -> Array:
        return _log_bell((response - value) / sigma) - jnp.log(sigma)

    def mean(self, value: Array, sigma: Array) -> Array:
        return value

    def variance(self, value: Array, sigma: Array) -> Array:
        return sigma**2

    def draw(self, value: Array, sigma: Array, rng: np.random.Generator) -> Array:
        return rng.normal(value, sigma)


@dataclass(frozen=True)
class Lognormal(Normal):
    """The value is the median, and `sigma` the SD of the logarithm."""

    least: float
    """The smallest median. A rule may give a negative estimate, which has no logarithm."""

    name = "lognormal errors"
    sigma = Range(0, typical=(0.1, 0.6), log=True, limits=(1e-12, 100), floor=SIGMA.floor)

    def impossible(self, response: Array) -> Array:
        return response <= 0

    def unit(self, response: Array, weight: Array) -> float:
        """The geometric mean, with which a perfect fit is as likely as under normal errors."""
        counted = (weight > 0) & (response > 0)
        if not counted.any():
            return 1.0
        return np.exp(np.average(np.log(response[counted]), weights=weight[counted]))

    def log_density(self, value: Array, sigma: Array, response: Array) -> Array:
        logs = jnp.log(jnp.maximum(value, self.least)), sigma, jnp.log(response)
        return super().log_density(*logs) - jnp.log(response)

    def mean(self, value: Array, sigma: Array) -> Array:
        return jnp.maximum(value, self.least) * jnp.exp(sigma**2 / 2)

    def variance(self, value: Array, sigma: Array) -> Array:
        return self.mean(value, sigma) ** 2 * jnp.expm1(sigma**2)

    def draw(self, value: Array, sigma: Array, rng: np.random.Generator) -> Array:
        return rng.lognormal(np.log(np.maximum(value, self.least)), sigma)


@dataclass(frozen=True)
class Truncated(Normal):
    """A normal distribution, cut to the response scale and rescaled to an area of 1."""

    low: float
    high: float

    name = "normal errors truncated to the response scale"
    sigma = replace(SIGMA, limits=(1e-12, 100))  # by then it is as good as uniform

    def _log_area(self, value: Array, sigma: Array) -> Array:
        """Within the scale. Taken from the nearer end, it stays exact far outside it."""
        half, away = (self.high - self.low) / 2, abs(value - (self.high + self.low) / 2)
        near, far = (log_normal_tails((end - away) / sigma)[0] for end in (half, -half))
        return near + jnp.log(-jnp.expm1(far - near))

    def log_density(self, value: Array, sigma: Array, response: Array) -> Array:
        return super().log_density(value, sigma, response) - self._log_area(value, sigma)

    def mean(self, value: Array, sigma: Array) -> Array:
        at_low, at_high = (
            jnp.exp(self.log_density(value, sigma, end)) for end in (self.low, self.high)
        )
        return jnp.clip(value + sigma**2 * (at_low - at_high), self.low, self.high)

    def variance(self, value: Array, sigma: Array) -> Array:
        at_low, at_high = (
            (end - value) * jnp.exp(self.log_density(value, sigma, end))
            for end in (self.low, self.high)
        )
        variance = sigma**2 * (1 + at_low - at_high) - (self.mean(value, sigma) - value) ** 2
        return jnp.maximum(variance, 1e-12 * sigma**2)  # far off the scale, the terms cancel

    def draw(self, value: Array, sigma: Array, rng: np.random.Generator) -> Array:
        from scipy.stats import truncnorm  # slow to load, and only simulations need it

        ends = (self.low - value) / sigma, (self.high - value) / sigma
        drawn = truncnorm.rvs(*ends, value, sigma, size=len(value), random_state=rng)
        return drawn.clip(self.low, self.high)


def _sigma(prediction: Mixture, p: Values) -> Array:
    return p["sigma"] if prediction.sigma is None else prediction.sigma


def _averaged(prediction: Any, p: Values, function: Callable[[Array, Array], Array]) -> Array:
    """A function of the estimate and `sigma`, or its mean over the values that may be retrieved."""
    if isinstance(prediction, Mixture):
        return prediction._replace(values=function(prediction.values, _sigma(prediction, p))).mean
    return function(prediction, p["sigma"])


@dataclass(frozen=True, kw_only=True)
class Densities(Response):
    """One value is retrieved from the model's `Mixture`, or is its estimate; errors are added.

    Every kind of error is a density on the responses' own scale, so their likelihoods compare.
    """

    errors: Normal
    competes: bool
    """Whether the model returns a `Mixture`."""
    guesses: tuple[float, float] | None
    """The scale over which a lapse is uniform, if there are lapses."""

    @property
    def parameters(self) -> Mapping[str, Parameter]:
        return {"sigma": self.errors.sigma} | ({"lapse": LAPSE} if self.guesses else {})

    @property
    def resting(self) -> Mapping[str, float]:
        return {"lapse": 0.0} | ({"sigma": np.nan} if type(self.errors) is Normal else {})

    def adapt(self, model: Model) -> Model:
        further = {name: self.errors.sigma for name in model.sigmas if name != "sigma"}
        model = replace(model, parameters={**model.parameters, **further})
        if not self.guesses:
            return super().adapt(model)
        simpler = [*model.special_cases, {"lapse": 0.0}]
        return replace(model, special_cases=simpler, search="global")

    def expects(self, prediction: Any, n_probes: int, n_labels: int) -> str:
        if self.competes and not isinstance(prediction, Mixture):
            return "a cuefit.Mixture"
        return super().expects(prediction, n_probes, n_labels)

    def refuses(self, response: Array) -> tuple[Array, str]:
        reason = (
            "has no logarithm, so lognormal errors cannot give it. Choose other errors or, if it "
            "stands for no answer, name it in --missing."
        )
        return self.errors.impossible(response), reason

    def sizes(self, answers: Answers, weight: Array) -> tuple[float, float, float]:
        """The resolution sets the floor of `sigma`, and so is given in its units."""
        center, spread, step = super().sizes(answers, weight)
        if self.guesses:
            step = max(step, NARROWEST * spread * sqrt(12))
        return center, spread, step / self.errors.unit(answers.response, weight)

    def log_density(self, prediction: Any, p: Values, response: Array) -> Array:
        # A file cannot hold an impossible response, but a rival's simulated data can.
        impossible = self.errors.impossible(response)
        density = self._log_density(prediction, p, jnp.where(impossible, 1.0, response))
        return jnp.where(impossible, -jnp.inf, density)

    def _log_density(self, prediction: Any, p: Values, response: Array) -> Array:
        if isinstance(prediction, Mixture):
            sigma = _sigma(prediction, p)
            each = self.errors.log_density(prediction.values, sigma, response[:, None])
            density = jax.nn.logsumexp(prediction.log_p + each, axis=-1)
        else:
            density = self.errors.log_density(prediction, p["sigma"], response)
        if not self.guesses:
            return density
        # A file's responses lie within the scale, but simulated normal errors can leave it.
        low, high = self.guesses
        kept = safe_log(1 - p["lapse"]) + density
        either = jnp.logaddexp(kept, safe_log(p["lapse"]) - log(high - low))
        return jnp.where((response >= low) & (response <= high), either, kept)

    def mean(self, prediction: Any, p: Values) -> Array:
        mean = _averaged(prediction, p, self.errors.mean)
        return mean + p["lapse"] * (np.mean(self.guesses) - mean) if self.guesses else mean

    def variance(self, prediction: Any, p: Values) -> Array:
        mean = self.mean(prediction, p)
        center = mean[:, None] if isinstance(prediction, Mixture) else mean

        def squared_distance(value: Array, sigma: Array) -> Array:
            offset = self.errors.mean(value, sigma) - center
            return self.errors.variance(value, sigma) + offset**2

        attentive = _averaged(prediction, p, squared_distance)
        if not self.guesses:
            return attentive
        guessing = np.ptp(self.guesses) ** 2 / 12 + (np.mean(self.guesses) - mean) ** 2
        return attentive + p["lapse"] * (guessing - attentive)

    def draw(self, prediction: Any, p: Values, rng: np.random.Generator) -> Array:
        value, sigma = prediction, p["sigma"]
        if isinstance(prediction, Mixture):
            retrieved = np.arange(len(prediction.values)), drawn_labels(prediction.log_p, rng)
            each = np.broadcast_arrays(prediction.values, _sigma(prediction, p))
            value, sigma = (array[retrieved] for array in each)
        response = self.errors.draw(value, sigma, rng)
        if not self.guesses:
            return response
        lapsed = rng.random(len(response)) < p["lapse"]
        return np.where(lapsed, rng.uniform(*self.guesses, len(response)), response)

    @property
    def description(self) -> str:
        around = "the value of one retrieved exemplar" if self.competes else "the estimate"
        lapses = ", with a share of lapses that are uniform over the scale" if self.guesses else ""
        return f"the likelihood of {self.errors.name} around {around}{lapses}"
