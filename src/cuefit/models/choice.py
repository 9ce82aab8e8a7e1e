"""Response rules that turn evidence into the log probability of each label."""

from math import erfc, exp, log, pi, sqrt
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from numpy.polynomial import Chebyshev, Polynomial
from numpy.polynomial.polynomial import polyval

from cuefit.models.parameters import Array, namespace


def safe_log(share: Array) -> Array:
    """A logarithm whose value and slope stay finite when a share reaches its bound of 0."""
    return namespace(share).log(share + 1e-100)


def luce(log_evidence: Array, bias: Array, gamma: Array = 1.0) -> Array:
    """`P(K)` proportional to `bias_K * evidence_K**gamma`.

    A category that is not in memory yet is guessed, with probability 1 / labels.
    """
    known, n_labels = log_evidence > -jnp.inf, log_evidence.shape[-1]
    if n_labels == 2:  # the same rule in terms of the odds, which takes half the time
        lean = safe_log(bias[0]) - safe_log(bias[1])
        return logistic(gamma * log_odds(log_evidence) + lean * known.all(-1))
    nearest = jax.lax.stop_gradient(jnp.where(known, log_evidence, -1e300).max(-1, keepdims=True))
    scaled = gamma * jnp.where(known, log_evidence - nearest, 0) + safe_log(bias)
    log_p = jax.nn.log_softmax(jnp.where(known, scaled, -1e300))
    known_share = jnp.maximum(known.sum(-1, keepdims=True), 1) / n_labels
    return jnp.where(known, log_p + jnp.log(known_share), -log(n_labels))


def log_odds(log_evidence: Array) -> Array:
    """Of the first of two labels; even while either is not in memory."""
    both = (log_evidence > -jnp.inf).all(-1, keepdims=True)
    known = jnp.where(both, log_evidence, 0)
    return known[..., 0] - known[..., 1]


def pair(first: Array, second: Array) -> Array:
    """Side by side along a new last axis. XLA vectorises this, but not `stack`."""
    return jnp.where(jnp.arange(2) == 0, first[..., None], second[..., None])


def logistic(log_odds: Array) -> Array:
    """The log probabilities of two labels."""
    return pair(jax.nn.log_sigmoid(log_odds), jax.nn.log_sigmoid(-log_odds))


def probit(z: Array) -> Array:
    """`log Phi(z)` and `log Phi(-z)` along a new last axis, exact far into the tails."""
    return pair(*log_normal_tails(z))


def log_normal_within(half: Array, away: Array) -> tuple[Array, Array]:
    """The log probability that a standard normal falls inside an interval, and outside it.

    The interval reaches `half` to each side of a middle that lies `away` from 0.
    """
    within_near, past_near = log_normal_tails(half - away)
    past_far, _ = log_normal_tails(-half - away)
    inside = within_near + jnp.log(-jnp.expm1(past_far - within_near))
    return inside, jnp.logaddexp(past_near, past_far)


def _mills_ratio(z: float) -> float:
    """`Phi(-z) / phi(z)`, slowly. Far out, both underflow, and Laplace's fraction takes over."""
    if z < 3:
        return erfc(z / sqrt(2)) * exp(z * z / 2) * sqrt(pi / 2)
    denominator = z
    for k in range(200, 0, -1):
        denominator = z + k / denominator
    return 1 / denominator


def _scaled_ratio(t: Array) -> Array:
    z = _KNEE * (1 + t) / (1 - t)
    return np.vectorize(_mills_ratio)(z) * (z + _KNEE)


_KNEE = 5.3
_RATIO = Chebyshev.interpolate(_scaled_ratio, 22).convert(kind=Polynomial).coef
"""Times `z + _KNEE`, the ratio is so smooth in `(z - _KNEE) / (z + _KNEE)` that this polynomial
has 14 digits for every z from 0 up (Shepherd & Laframboise, 1981). It costs a third of `erfc`."""


def _tails(z: Array) -> tuple[Array, Array, Array, Array]:
    """The logarithm of the smaller tail and of the larger, and the density over each."""
    inverse = 1 / (abs(z) + _KNEE)
    ratio = inverse * polyval(1 - 2 * _KNEE * inverse, _RATIO)
    log_density = -(z * z + log(2 * pi)) / 2
    density = jnp.exp(log_density)
    tail = ratio * density
    # 1 would swallow a small tail's digits, and `log1p` takes twice as long as its series.
    series = polyval(tail, [0, -1, -1 / 2, -1 / 3, -1 / 4, -1 / 5])
    large = jnp.where(tail < 1e-3, series, jnp.log(1 - tail))
    return jnp.log(ratio) + log_density, large, 1 / ratio, density / (1 - tail)


def _sides(z: Array, small: Array, large: Array) -> tuple[Array, Array]:
    return jnp.where(z > 0, large, small), jnp.where(z > 0, small, large)


@jax.custom_jvp
def log_normal_tails(z: Array) -> tuple[Array, Array]:
    """`log Phi(z)` and `log Phi(-z)`, for the price of one."""
    return _sides(z, *_tails(z)[:2])


@log_normal_tails.defjvp
def _tails_jvp(primals: tuple[Array], tangents: tuple[Array]) -> Any:
    (z,), (dz,) = primals, tangents
    small, large, over_small, over_large = _tails(z)
    rise, fall = _sides(z, over_small, over_large)
    return _sides(z, small, large), (rise * dz, -fall * dz)
