"""Curved decision bounds: any quadratic, and the ideal observer's."""

from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np

from cuefit.models.choice import probit
from cuefit.models.classification.cutoff_bounds import NOISE
from cuefit.models.classification.linear_bounds import (
    BOUND,
    INTEGRATION,
    bound_linear,
    rough_probit,
)
from cuefit.models.classification.prototypes import from_centroids
from cuefit.models.inputs import Inputs, Seen
from cuefit.models.model import Nested, model
from cuefit.models.parameters import Array, Direction, Range, Scales, Values, namespace

ASHBY_MADDOX = (
    "Ashby, F. G., & Maddox, W. T. (1993). Relations between prototype, exemplar, and decision "
    "bound models of categorization. Journal of Mathematical Psychology, 37, 372-400."
)

_CURVED = {
    **BOUND,
    "task": "classification",
    "strategy": INTEGRATION,
    "references": [ASHBY_MADDOX],
}


def _noisy_form(form: Any, noise: Array, criterial_variance: Array = 0.0) -> Array:
    """Normal approximation to `h(percept) > 0`, with the exact mean and variance of `h`.

    For `h(x) = x'Ax + b'x + c`, `form` is h, the squared length of its gradient, trace(A) and
    trace(A A), all at the stimulus.
    """
    value, gradient_squared, trace, trace_of_square = form
    v = noise**2
    variance = 2 * v**2 * trace_of_square + v * gradient_squared + criterial_variance
    return probit((value + v * trace) / jnp.sqrt(variance))


def _term_names(features: Sequence[str]) -> Sequence[str]:
    x, y = features
    return [f"{x}^2", f"{y}^2", f"{x}*{y}", x, y, "constant"]


def _standardising(scales: Scales, p: Values) -> Array:
    """Each column holds the raw coefficients of one term in the standardised features."""
    xp, gain, shift = namespace(scales.spread), 1 / scales.spread, -scales.center / scales.spread
    (g, h), (s, t) = xp.moveaxis(gain, -1, 0), xp.moveaxis(shift, -1, 0)
    o = xp.zeros_like(g)
    columns = [
        [g * g, o, o, 2 * g * s, o, s * s],
        [o, h * h, o, o, 2 * h * t, t * t],
        [o, o, g * h, g * t, h * s, s * t],
        [o, o, o, g, o, s],
        [o, o, o, o, h, t],
        [o, o, o, o, o, o + 1],
    ]
    return xp.stack([xp.stack(column, axis=-1) for column in columns], axis=-1)


def _form(coefficients: Array, x: Array, y: Array) -> tuple[Array, ...]:
    a, b, c, d, e, constant = coefficients
    value = (a * x + c * y + d) * x + (b * y + e) * y + constant
    gradient_squared = (2 * a * x + c * y + d) ** 2 + (2 * b * y + c * x + e) ** 2
    return value, gradient_squared, a + b, a**2 + b**2 + c**2 / 2


def _variance_unit(scales: Scales, p: Values) -> Array:
    """About the variance of h over the stimuli."""
    xp, size = namespace(scales.spread), scales.spread.mean(-1) ** 2
    _, slope, _, curve = _form(xp.moveaxis(p["a"], -1, 0), *xp.moveaxis(scales.center, -1, 0))
    return (size * slope + size**2 * curve)[..., None]


def _regression_starts(x: Inputs, seen: Seen) -> Sequence[Values]:
    """The responses regressed on the six terms, with the noise mostly criterial or perceptual."""
    u, v = x.probes.T
    constant, slopes = rough_probit(np.c_[u * u, v * v, u * v, u, v], seen)
    if not slopes.any():
        return [{}, {}]
    length = np.linalg.norm(np.r_[slopes, constant])
    a = np.r_[slopes, constant] / length
    noise = 1 / length / np.sqrt(_form(a, u, v)[1] @ seen.n / seen.n.sum())
    return [
        {"a": a, "noise": noise * share, "criterial_variance": (1 - share**2) / length**2}
        for share in (0.3, 0.95)
    ]


def _straight(p: Values, x: Inputs) -> Values:
    a = np.r_[0, 0, 0, p["direction"], -p["offset"]]
    return {**p, "a": a / np.linalg.norm(a), "criterial_variance": 0.0}


@model(
    parameters={
        "a": Direction(per=_term_names, basis=_standardising),
        "noise": NOISE,
        "criterial_variance": Range(0, typical=(0, 0.5), unit=_variance_unit),
    },
    n_features=2,
    bound=lambda p, x: _form(p["a"], *x.probes.T)[0],
    start=_regression_starts,
    search="local",
    nests=[Nested(bound_linear, _straight)],
    **_CURVED,
)
def bound_quadratic(p: Values, x: Inputs) -> Array:
    """Any quadratic bound (the general quadratic classifier).

    The first label is chosen where the six terms, weighted by `a`, sum to more than 0.
    """
    return _noisy_form(_form(p["a"], *x.probes.T), p["noise"], p["criterial_variance"])


def _log_likelihood_ratio(x: Inputs) -> tuple[Array, ...]:
    """As a quadratic form: of two normal categories with the moments of the training stimuli."""
    offsets, strength = from_centroids(x)
    spread = np.ptp(x.exemplars, axis=0)
    spread[spread == 0] = 1
    scaled, offsets = (x.exemplars - x.exemplars[0]) / spread, offsets / spread
    centroids = ((x.probes - x.exemplars[0]) / spread)[:, None] - offsets
    weight = np.where(strength > 0, strength, 1)
    squares = x.remembered_sum(np.einsum("ek,ei,ej->ekij", x.category, scaled, scaled))
    covariance = squares / weight[..., None, None] - centroids[..., None] * centroids[..., None, :]
    covariance += 1e-6 * np.eye(len(spread))  # a category may be flat along some direction
    precision = np.linalg.inv(covariance)
    pull = np.einsum("skij,skj->ski", precision, offsets)
    log_density = np.log(weight) - (np.linalg.slogdet(covariance)[1] + (pull * offsets).sum(-1)) / 2
    curve = (precision[:, 1] - precision[:, 0]) / 2 / np.outer(spread, spread)
    slope = (((pull[:, 1] - pull[:, 0]) / spread) ** 2).sum(-1)
    both = (strength > 0).all(-1)
    value, trace = log_density[:, 0] - log_density[:, 1], np.einsum("sii->s", curve)
    return value * both, slope, trace * both, (curve**2).sum((1, 2))


@model(
    parameters={"noise": NOISE},
    prepare=_log_likelihood_ratio,
    bound=lambda p, x: x.prepared[0],
    search="adaptive",
    **{**_CURVED, "memory": "all"},
)
def bound_optimal(p: Values, x: Inputs) -> Array:
    """The ideal observer's bound between two normal categories fitted to the training."""
    return _noisy_form(x.prepared, p["noise"], 1e-100)  # two equal categories would give 0/0
