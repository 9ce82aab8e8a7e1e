"""The generalized context model with sensory and memory noise, for one feature."""

from functools import cache

import jax
import jax.numpy as jnp
import numpy as np

from cuefit.models.choice import luce, probit
from cuefit.models.classification.cutoff_bounds import mean_spread
from cuefit.models.classification.exemplars import gcm
from cuefit.models.inputs import Inputs
from cuefit.models.model import Model, Nested, model
from cuefit.models.papers import NOSOFSKY_STANTON
from cuefit.models.parameters import Array, Range, Values

SD = Range(0, typical=(0.02, 0.6), unit=mean_spread, limits=(0, 10))

_PERCEPTS = 2 * np.sinh(np.linspace(-2, 2, 129))
"""In sensory SDs from the stimulus: 0.06 apart in the middle, and out to 7.25."""
_NOTHING = -1e300


def _blurred_exponential(distance: Array, c: Array, sd: Array) -> Array:
    """`log E[exp(-c * |distance + sd * Z|)]` for a standard normal Z."""
    blur = jnp.maximum(c * sd, 1e-9)
    sides = c * jnp.stack([distance, -distance])
    return blur**2 / 2 + jnp.logaddexp(*(probit(sides / blur - blur)[..., 0] - sides))


def _blurred_gaussian(distance: Array, c: Array, sd: Array) -> Array:
    """`log E[exp(-c * (distance + sd * Z)**2)]`."""
    widening = 1 + 2 * c * sd**2
    return -c * distance**2 / widening - jnp.log(widening) / 2


def _log_mean_logistic(first: Array, last: Array) -> Array:
    """The log of the mean probability while its log odds go linearly from `first` to `last`."""
    width = jnp.maximum(abs(last - first), 1e-6)
    rise = jax.nn.log_sigmoid((first + last - width) / 2) + width + jnp.log(-jnp.expm1(-width))
    log_area = jnp.where(rise < -35, rise, jnp.log(jax.nn.softplus(jnp.maximum(rise, -35))))
    return log_area - jnp.log(width)


def _over_percepts(log_p: Array) -> Array:
    """Average `(percepts, probes, labels)` log probabilities over the sensory distribution.

    A sum over nodes would be jagged where a large `gamma` makes the choice a step between two of
    them. So each interval is integrated exactly, with its log odds taken as linear, and the error
    of that is cancelled against the same sum over every second node (Richardson).
    """
    others = jnp.where(jnp.eye(log_p.shape[-1]) > 0, _NOTHING, log_p[..., None, :])
    odds = log_p - jax.nn.logsumexp(others, -1)

    def integral(stride: int) -> Array:
        z, at = _PERCEPTS[::stride], odds[::stride]
        mass = abs(jnp.diff(jax.lax.erf(z / np.sqrt(2))))[:, None, None]
        return jax.nn.logsumexp(_log_mean_logistic(at[:-1], at[1:]) + jnp.log(mass), 0)

    fine, coarse = integral(1), integral(2)
    return jax.nn.log_softmax(fine + (fine - coarse) / 3)


@cache
def gcm_noise(kernel: str = "exponential") -> Model:
    blurred = {"exponential": _blurred_exponential, "gaussian": _blurred_gaussian}[kernel]
    noiseless = gcm(kernel=kernel)

    @model(
        task="classification",
        parameters={**noiseless.parameters, "sensory_sd": SD, "memory_sd": SD},
        n_features=1,
        nests=[Nested(noiseless, lambda p, x: {**p, "sensory_sd": 0.0, "memory_sd": 0.0})],
        strategy="exemplar",
        references=[NOSOFSKY_STANTON],
    )
    def gcm_noise(p: Values, x: Inputs) -> Array:
        """The context model on one feature, with normal noise in percepts and in memory.

        Similarity is averaged over each exemplar's memory distribution, and the choice
        probabilities over the probe's sensory distribution (Appendix B).
        """

        def summed(percepts: Array, strength: Array) -> Array:
            similarity = blurred(percepts - x.exemplars.T, p["c"], p["memory_sd"])[:, None]
            weight = strength[:, None] * x.category.T
            similarity = jnp.where(weight > 0, similarity, _NOTHING)
            nearest = jax.lax.stop_gradient(similarity.max(-1))
            total = (weight * jnp.exp(similarity - nearest[..., None])).sum(-1)
            return jnp.where(total > 0, jnp.log(jnp.where(total > 0, total, 1)) + nearest, -jnp.inf)

        def choices(z: Array) -> Array:
            perceived = x._replace(probes=x.probes + p["sensory_sd"] * z)
            return luce(perceived.recall(summed, p.get("decay", 0.0)), p["bias"], p["gamma"])

        return _over_percepts(jax.lax.map(choices, _PERCEPTS))

    return gcm_noise
