"""The probability that a point in the plane, moved by normal noise, ends nearest to each unit.

A point's own region starts with probability 1. Each bound then passes on, to the region behind it,
the probability of the shadow that it casts as seen from the point. The noise has an SD of 1.
"""

from math import pi, sqrt
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from cuefit.models.parameters import Array

_ENDLESS = 40.0
"""At so many SDs a normal tail is 0 in floating point."""
_PARALLEL = 1e-12
"""Bounds at a smaller angle are taken to have this one, so that they meet somewhere."""
_APART = 1e-100
"""Keeps units that coincide, and a point on a bound, from dividing by 0."""
_ASIDE = 1e-9 * np.array([1, sqrt(2)])
"""Seen from the very corner where they meet, bounds cast no shadows. Points step off it by this."""
_FAR = 3.0
"""From here on a shadow is integrated directly. Nearer, it is the difference of two larger ones."""
# So many nodes give every shadow a relative error below 1e-7.
_LEGENDRE, _LAGUERRE = np.polynomial.legendre.leggauss(10), np.polynomial.laguerre.laggauss(10)


def nearest_unit(units: Array, points: Array) -> Array:
    """`(points, units)` probabilities, which keep their relative precision far into the tails."""
    first, second = np.triu_indices(len(units), 1)
    middle, apart = (units[first] + units[second]) / 2, units[second] - units[first] + _APART
    across = apart / jnp.linalg.norm(apart, axis=-1, keepdims=True)
    along = across[:, ::-1] * np.array([-1, 1])
    # A bound ends where a third unit comes as near: at `room / slope` along it from the middle.
    rivals = units - units[first, None]
    slope = (rivals * along[:, None]).sum(-1)
    room = (rivals * (units - units[second, None])).sum(-1) / 2
    third = (np.arange(len(units)) != first[:, None]) & (np.arange(len(units)) != second[:, None])
    slope = jnp.where(abs(slope) < _PARALLEL, _PARALLEL, slope)
    low = jnp.where(third & (slope < 0), room / slope, -jnp.inf).max(-1)
    high = jnp.where(third & (slope > 0), room / slope, jnp.inf).min(-1)

    # For the sake of speed the points run along the last axis, and no matrix product is used.
    x, y = (points + _ASIDE).T[:, None] - middle.T[..., None]
    ahead = -(across[:, :1] * x + across[:, 1:] * y)
    foot = along[:, :1] * x + along[:, 1:] * y
    nearer_first = ahead >= 0
    side = jnp.where(nearer_first, 1.0, -1.0)
    ends = (jnp.stack([low, high])[..., None] - foot).clip(-_ENDLESS, _ENDLESS)
    shadow = jnp.where((low < high)[:, None], _shadow((side * ahead).clip(max=_ENDLESS), ends), 0)
    is_first, is_second = np.eye(len(units))[:, first], np.eye(len(units))[:, second]
    own = is_first @ ~nearer_first + is_second @ nearer_first == 0
    passed = side * shadow
    return (own * 1.0).at[second].add(passed).at[first].subtract(passed).clip(0).T


def _tail(z: Array) -> Array:
    return jax.lax.erfc(z / sqrt(2)) / 2


@jax.custom_jvp
def _shadow(distance: Array, ends: Array) -> Array:
    """Of a segment on a line at this distance. Its ends count from the line's nearest point."""
    beyond = jnp.where(ends < 0, -1, 1) * _shadow_beyond(distance + _APART, abs(ends))
    return jnp.where((ends[0] < 0) & (ends[1] >= 0), _tail(distance), 0) + beyond[0] - beyond[1]


@_shadow.defjvp
def _shadow_jvp(primals: Any, tangents: Any) -> tuple[Array, Array]:
    (distance, ends), (d_distance, d_ends) = primals, tangents
    square = distance**2 + ends**2 + _APART
    turning = jnp.exp(-square / 2) / (2 * pi * square)
    beyond = jnp.where(ends < 0, -1, 1) * _tail(abs(ends))
    between = ((ends[0] < 0) & (ends[1] >= 0)) + beyond[0] - beyond[1]
    receding = jnp.exp(-(distance**2) / 2) / sqrt(2 * pi) * between
    swept = turning * (distance * d_ends - ends * d_distance)
    return _shadow(distance, ends), swept[1] - swept[0] - receding * d_distance


def _shadow_beyond(distance: Array, end: Array) -> Array:
    """Of all of the line past `end`. That is the tail at `distance`, halved, less Owen's T."""
    square = distance**2 + end**2
    integral = sum(
        weight * jax.lax.rsqrt(end**2 + 2 * node) / (square + 2 * node)
        for node, weight in zip(*_LAGUERRE, strict=True)
    )
    far = distance * jnp.exp(-square / 2) * integral / (2 * pi)

    larger, smaller = jnp.maximum(distance, end), jnp.minimum(distance, end)
    ratio, nodes = smaller / larger, (_LEGENDRE[0] + 1) / 2
    owen = sum(
        weight * jnp.exp(-(larger**2 + (smaller * node) ** 2) / 2) / (1 + (ratio * node) ** 2)
        for node, weight in zip(nodes, _LEGENDRE[1], strict=True)
    )
    near = _tail(larger) / 2 - ratio * owen / (4 * pi)
    # The shadows of a corner's two edges make up its quadrant.
    near = jnp.where(end <= distance, near, _tail(larger) * _tail(smaller) - near)
    return jnp.where(end >= _FAR, far, near)
