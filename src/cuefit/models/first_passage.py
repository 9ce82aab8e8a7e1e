"""The distribution of a walk's choice and response time, as a sum over its number of steps.

With whole criteria, a walk that ends at the criterion `a` after `m` steps the other way has
taken `a + 2m` steps, and has the probability `paths(m) * p**a * (pq)**m`. The number of paths
depends on the criteria alone. The RT is the time of those steps plus a lognormal residual.
"""

from functools import partial
from math import lgamma, log, pi, sqrt
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.special import ndtr
from jax.scipy.stats import norm

from cuefit.models.parameters import Array, namespace
from cuefit.models.walk import Walk

BLOCK = 256
"""Trials that share one grid of step counts. The sum is quickest if they have similar RTs."""
TOLERANCE = 1e-5
"""A sum is complete when twice as many terms change it by less than this share."""
MOST_TERMS = 4096
_FIRST_TERMS, _CHUNK = 32, 8


class LognormalTime(NamedTuple):
    """A time whose logarithm has the mean `mu` and the standard deviation `sigma`."""

    mu: Array
    sigma: Array

    @classmethod
    def of(cls, mean: Array, sd: Array) -> "LognormalTime":
        xp = namespace(mean)
        variance = xp.log1p((sd / mean) ** 2)
        return cls(xp.log(mean) - variance / 2, xp.sqrt(variance))

    @property
    def mean(self) -> Array:
        return np.exp(self.mu + self.sigma**2 / 2)

    def at(self, time: Array, cumulative: bool = False) -> Array:
        """The density, or the distribution function."""
        safe = jnp.where(time > 0, time, 1.0)
        z = (jnp.log(safe) - self.mu) / self.sigma
        return (time > 0) * (ndtr(z) if cumulative else norm.pdf(z) / (self.sigma * safe))

    def draw(self, size: int, rng: np.random.Generator) -> Array:
        return rng.lognormal(self.mu, self.sigma, size)


def log_paths(m: Array, own: Array, other: Array) -> Array:
    """`log(paths / 4**m)`, of the paths that first reach `own`, and never `-other`, at `own + 2m`.

    Short walks are counted by reflection and long ones by the eigenvalues of the walk, as either
    series alone would cancel to noise. Four terms leave a relative error below 1e-10.
    """
    steps, width = own + 2 * m, own + other
    j, k = (
        np.reshape(each, (4,) + (1,) * max(steps.ndim, width.ndim))
        for each in ([0, -1, 1, -2], [1, 2, 3, 4])
    )
    image = own + 2 * j * width
    back = (steps - abs(image)) / 2
    ways = jnp.where(back >= 0, -_log_factorial(back) - _log_factorial(steps - back), -jnp.inf)
    reflected = (image * jnp.exp(ways - ways[0])).sum(0)
    short = _log_factorial(steps - 1) + ways[0] - m * log(4), reflected

    angle = pi * k / width
    decay = (steps - 1) * jnp.log(jnp.where(2 * k < width, jnp.cos(angle), 1))
    modes = jnp.sin(angle) * jnp.sin(angle * own) * jnp.exp(decay - decay[0])
    long = own * log(2) + decay[0], 2 / width * jnp.where(2 * k < width, modes, 0).sum(0)

    scale, series = (
        jnp.where(4 * steps <= width**2, *pair) for pair in zip(short, long, strict=True)
    )
    return scale + jnp.log(series)


def _log_factorial(n: Array) -> Array:
    """By table and Stirling's series, which take a tenth of the time of `gammaln`."""
    table = jnp.array([lgamma(i + 1) for i in range(32)])
    series = (1 / 12 - (1 / 360 - 1 / (1260 * n**2)) / n**2) / n
    stirling = (n + 0.5) * jnp.log(n) - n + log(2 * pi) / 2 + series
    return jnp.where(n < len(table), table[n.clip(0, len(table) - 1).astype(int)], stirling)


class _Smooth(NamedTuple):
    """Per trial, all that the sum has a derivative in."""

    log_return: Array
    """`log(4pq)`"""
    step_time: Array
    mu: Array
    sigma: Array
    other_up: Array
    """How often the criterion that is not reached is its upper neighbour."""


def passage(
    walk: Walk, residual_sd: Array, probe: Array, choice: Array, rt: Array, cumulative: bool = False
) -> tuple[Array, Array]:
    """The density per ms of each choice at its RT, or the probability of that choice by then.

    Also gives each value's estimated error, which is 0 unless `MOST_TERMS` were too few.
    """

    def per_trial(value: Array) -> Array:
        return jnp.broadcast_to(value, walk.drift.shape)[probe]

    whole, up = walk.whole_criteria
    first = choice == 0
    log_a, log_b = (per_trial(jax.nn.log_sigmoid(sign * walk.drift)) for sign in (1, -1))
    residual = LognormalTime.of(jnp.asarray(walk.residual_time, float), residual_sd)
    step_time, mu, sigma = map(per_trial, (walk.step_time, *residual))
    smooth = _Smooth(log_a + log_b + log(4), step_time, mu, sigma, up[1 - choice])
    sums, errors = _sum_over_steps(cumulative, smooth, whole, first, rt)
    straight = jnp.exp((whole[choice] + np.arange(2)[:, None]) * jnp.where(first, log_a, log_b))
    weight = jnp.stack([1 - up[choice], up[choice]]) * straight
    return (weight * sums).sum(0), jax.lax.stop_gradient(weight * errors).sum(0)


@partial(jax.custom_jvp, nondiff_argnums=(0,))
def _sum_over_steps(cumulative: bool, *arguments: Any) -> tuple[Array, Array]:
    """`(2, trials)` sums and errors: for the lower and the upper neighbour of the criterion."""
    sums, errors = _in_blocks(cumulative, *arguments)
    return sums[0], errors


@_sum_over_steps.defjvp
def _sum_over_steps_jvp(cumulative: bool, primals: Any, tangents: Any) -> Any:
    # A loop of unknown length cannot be run backwards, so it sums the derivatives as it goes.
    sums, errors = _in_blocks(cumulative, *primals)
    return (sums[0], errors), (
        sum(map(jnp.multiply, sums[1:], tangents[0])),
        jnp.zeros_like(errors),
    )


def _in_blocks(cumulative: bool, smooth: _Smooth, whole: Array, first: Array, rt: Array) -> Any:
    size = min(BLOCK, len(rt))

    def split(array: Array) -> Array:
        return jnp.pad(array, (0, -len(rt) % size), "edge").reshape(-1, size)

    def join(array: Array) -> Array:
        return jnp.moveaxis(array, 0, -2).reshape(*array.shape[1:-1], -1)[..., : len(rt)]

    blocks = jax.tree.map(split, (smooth, first, rt))
    return jax.tree.map(join, jax.lax.map(lambda b: _refine(cumulative, whole, *b), blocks))


def _refine(cumulative: bool, whole: Array, x: _Smooth, first: Array, rt: Array) -> Any:
    """Sum every `stride`-th term, and halve the stride until that changes nothing or it is 1.

    Many terms are needed only when steps are short, and then they usually change slowly.
    """
    count = _terms_needed(cumulative, whole, x, first, rt).max()

    def add(sums: Array, start: Array, spacing: Array) -> Array:
        def chunk(i: Array, sums: Array) -> Array:
            m = start + spacing * (i * _CHUNK + np.arange(_CHUNK))
            return sums + _terms(cumulative, m, whole, x, first, rt)

        chunks = jnp.ceil((count - start) / (spacing * _CHUNK)).astype(int)
        return jax.lax.fori_loop(0, chunks, chunk, sums)

    def halve(state: Any) -> Any:
        stride, coarse, _ = state
        begun = stride <= widest
        sums = add(coarse, begun * stride / 2, jnp.where(begun, stride, widest))
        error = jnp.where(begun, abs(sums[0] - 2 * coarse[0]) * stride / 2, jnp.inf)
        return stride / 2, sums, jnp.where(stride > 2, error, 0)

    def unsettled(state: Any) -> Array:
        stride, sums, error = state
        # Two grids that both step over a narrow residual would agree on 0.
        skips = (rt > 0) & (stride * x.step_time > 4 * x.sigma * jnp.exp(x.mu)) & (sums[0] == 0)
        rough = (error > TOLERANCE * stride * sums[0]) | skips
        return rough.any() & (stride > 1) & (2 * count <= MOST_TERMS * stride)

    widest = 2 ** jnp.ceil(jnp.log2(jnp.maximum(count / _FIRST_TERMS, 1))).astype(int) * 1.0
    nothing = jnp.zeros((1 + len(x), 2, len(rt)))
    stride, sums, error = jax.lax.while_loop(
        unsettled, halve, (2 * widest, nothing, nothing[0] + jnp.inf)
    )
    return stride * sums, jnp.where(error > TOLERANCE * stride * sums[0], error, 0)


def _terms_needed(cumulative: bool, whole: Array, x: _Smooth, first: Array, rt: Array) -> Array:
    """Until the steps alone outlast the RT, or the rest cannot add 1e-12 of the sum."""
    own = jnp.where(first, whole[0], whole[1])
    fits = (rt / x.step_time - own) / 2
    # Long walks die out at this rate, but a slow RT favours them by up to the factor exp(gain).
    rate = -x.log_return - 2 * jnp.log(jnp.cos(pi / (whole.sum() + 2)))
    gain = (not cumulative) * jnp.clip((jnp.log(rt) - x.mu) / x.sigma + x.sigma, 0, 38) ** 2 / 2
    lead = (own + 1) * jnp.minimum(jnp.sqrt(-x.log_return.clip(max=0)), log(2))
    return jnp.nan_to_num(jnp.minimum(fits, (30 + gain + lead) / rate)).clip(1, 2.0**40)


def _terms(cumulative: bool, m: Array, whole: Array, x: _Smooth, first: Array, rt: Array) -> Array:
    """The sum over `m` and its derivative in each field of `x`: `(6, 2, trials)`."""
    m, pair = m[:, None, None], jnp.arange(2)
    # The axes are the other criterion's neighbour, m, the own criterion's neighbour, and the label.
    own, other = whole + pair[:, None], whole[::-1] + pair[:, None, None, None]
    paths = jnp.exp(log_paths(m, own, other))
    low, high = (jnp.where(first, each[..., :1], each[..., 1:]) for each in paths)
    steps = jnp.where(first, own[:, :1], own[:, 1:]) + 2 * m

    # The derivatives are written out because that halves the time of a fit.
    left = rt - steps * x.step_time
    rate, precision = 1 / jnp.where(left > 0, left, 1), 1 / x.sigma
    z = (-jnp.log(rate) - x.mu) * precision
    bell = (left > 0) * jnp.exp(m * x.log_return - z**2 / 2) * (precision / sqrt(2 * pi))
    mixed = low + x.other_up * (high - low)
    if cumulative:
        residual = (left > 0) * jnp.exp(m * x.log_return) * ndtr(z)
        term, by_mu = mixed * residual, -mixed * bell
        by_sigma, by_log_left = z * by_mu, -by_mu
    else:
        residual = bell * rate
        term = mixed * residual
        by_mu = term * z * precision
        by_sigma, by_log_left = z * by_mu - term * precision, -term - by_mu
    slopes = _Smooth(
        m * term, -steps * rate * by_log_left, by_mu, by_sigma, (high - low) * residual
    )
    return jnp.stack([each.sum(0) for each in (term, *slopes)])
