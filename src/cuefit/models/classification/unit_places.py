"""How the search's coordinates place the units of the striatal model.

Two things make the units themselves poor coordinates. Two or three of them can move without
moving their bounds. And the best fit often has two units that touch, where the direction from one
to the other still matters, so that any step is too long.
"""

from collections.abc import Callable
from itertools import combinations
from typing import Any

import numpy as np

from cuefit.models.classification.cutoff_bounds import mean_spread
from cuefit.models.parameters import Array, Scales, namespace

_REACH = 0.8
"""Units that are nearer than this, in about SDs of the stimuli, are drawn together."""
_CORE = 0.17
"""At this share of the reach they touch: 5e-8 of it apart, which leaves their direction exact."""
_NO_TRIANGLE = 1e-100
"""Keeps units that coincide from dividing by 0."""


def placed(values: Array, scales: Scales) -> Array:
    """The units for a point of the search. Of all with the same bounds, those among the stimuli."""

    def place(xp: Any, units: Array) -> Array:
        if units.shape[-2] == 2:
            return _settled_pair(xp, units)
        for pair in combinations(range(units.shape[-2]), 2):
            units = _with_gap(xp, units, pair, _narrowed)
        # The bounds of four or more determine them.
        return _settled_triangle(xp, units) if units.shape[-2] == 3 else units

    return _in_standard_units(place, values, scales)


def searched(values: Array, scales: Scales) -> Array:
    """A point of the search that gives the bounds of these units."""

    def undo(xp: Any, units: Array) -> Array:
        for pair in reversed(list(combinations(range(units.shape[-2]), 2))):
            units = _with_gap(xp, units, pair, _widened)
        return units

    return _in_standard_units(undo, values, scales)


def _in_standard_units(move: Callable[[Any, Array], Array], values: Array, scales: Scales) -> Array:
    center, size = scales.center[..., None, :], mean_spread(scales, {})[..., None] / 2
    *batch, count = values.shape  # which -1 could not be worked out from, if the batch is empty
    units = (values.reshape(*batch, count // 2, 2) - center) / size
    moved = center + size * move(namespace(values), units)
    return moved.reshape(*moved.shape[:-2], count)


def _narrowed(xp: Any, gap: Array) -> Array:
    """As steep as the gap itself at 1, and flat towards 0."""
    return xp.exp((1 - gap.clip(_CORE, 1) ** -2) / 2)


def _widened(xp: Any, gap: Array) -> Array:
    return (1 - 2 * xp.log(gap.clip(max=1))) ** -0.5


def _with_gap(
    xp: Any, units: Array, pair: tuple[int, ...], change: Callable[[Any, Array], Array]
) -> Array:
    """Change the gap between two units that are within reach, keeping its middle and direction."""
    first, second = np.eye(units.shape[-2])[list(pair), :, None]
    apart = ((first - second) * units).sum(-2, keepdims=True)
    gap = xp.sqrt(_dot(apart, apart) + _NO_TRIANGLE) / _REACH
    return units + (first - second) * apart * xp.where(gap < 1, change(xp, gap) / gap - 1, 0) / 2


def _dot(first: Array, second: Array) -> Array:
    return (first * second).sum(-1, keepdims=True)


def _settled_pair(xp: Any, units: Array) -> Array:
    """A distance of 1 to either side of the bound, where that is nearest to the origin."""
    middle = units.mean(-2, keepdims=True)
    across = (units - middle) / xp.sqrt(_dot(units - middle, units - middle) + _NO_TRIANGLE)
    return across * (1 + _dot(across, middle))


def _settled_triangle(xp: Any, units: Array) -> Array:
    """Three units can move towards the point V where their bounds meet without shifting those.

    This puts them at the distance `sqrt(1 + |V|**2)` from V. Parallel bounds meet at infinity,
    so each length about V is taken times `area`, which is then 0.
    """
    first = units[..., :1, :]
    a, b = units[..., 1:2, :] - first, units[..., 2:, :] - first
    turned_a, turned_b = (each[..., ::-1] * np.array([1, -1]) for each in (a, b))
    area = 2 * _dot(a, turned_b)  # of four such triangles
    to_vertex = turned_b * _dot(a, a) - turned_a * _dot(b, b)
    vertex, radius_squared = area * first + to_vertex, _dot(to_vertex, to_vertex) + _NO_TRIANGLE
    growth = xp.sqrt((area**2 + _dot(vertex, vertex) + _NO_TRIANGLE) / radius_squared)
    # This is (growth**2 - 1) / area, written without the division.
    excess = (area * (1 + _dot(first, first)) + 2 * _dot(first, to_vertex)) / radius_squared
    return units + excess / (growth + 1) * (area * (units - first) - to_vertex)
