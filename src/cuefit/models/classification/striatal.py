"""The striatal pattern classifier: a noisy percept goes to the label of the nearest unit."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import product
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from cuefit.errors import InputError
from cuefit.models.classification import linear_bounds, regions, unit_places
from cuefit.models.classification.cutoff_bounds import NOISE, mean_spread
from cuefit.models.inputs import Inputs, Seen
from cuefit.models.model import Model, Nested, model
from cuefit.models.nearest_unit import nearest_unit
from cuefit.models.parameters import Array, Placement, Range, Scales, Values, namespace
from cuefit.models.star_walk import StarWalk, parameters_of_walk, walk_on

ASHBY_WALDRON = (
    "Ashby, F. G., & Waldron, E. M. (1999). On the nature of implicit categorization. "
    "Psychonomic Bulletin & Review, 6, 363-378."
)
_NAMES = ("unit", "unit2", "unit3")
"""Of each label's first, second and third unit."""
_LEAST_P = 1e-250
"""Keeps the logarithm finite for a response more than 33 SDs from its region."""
_TOUCHING = 1e-7
"""Units this far apart, in SDs of the stimuli, have the same bounds with all of the others."""


def _center_of_each(scales: Scales, p: Values) -> Array:
    return namespace(scales.center).tile(scales.center, scales.category_strength.shape[-1])


_ANYWHERE = Range(
    typical=(-0.5, 0.5),
    per="label_feature",
    origin=_center_of_each,
    # Growing with the noise, this unit keeps biased guessing within the search's reach.
    unit=lambda scales, p: mean_spread(scales, p) + p["noise"],
    prior_unit=mean_spread,
    limits=(-1e4, 1e4),
)
# A bound of two units has two numbers of their four, and the bounds of three have five of six.
_UNIT = replace(
    _ANYWHERE,
    spare=lambda members: {4: 2, 6: 1}.get(members, 0),
    placement=Placement(unit_places.placed, unit_places.searched),
)


def _spread(x: Inputs) -> float:
    return x.probes.std(0).mean() or 1.0


def _starts(names: Sequence[str], x: Inputs, seen: Seen) -> Sequence[Values]:
    """Each label's units amid the stimuli that got it; far off, if none did.

    Several units start in a row, which is tried at four angles.
    """
    probes, counts = regions.answered(x, seen)
    given, turn = counts.sum(0)[:, None], np.arange(counts.shape[1])
    far = probes.mean(0) + 6 * _spread(x) * np.c_[np.cos(turn), np.sin(turn)]
    middles = np.where(given > 0, counts.T @ probes / given, far)
    steps = _spread(x) * (np.arange(len(names)) - (len(names) - 1) / 2)

    def row(angle: float) -> Values:
        # The second label's row lies across the first's, as in a chequerboard.
        angles = angle + turn * np.pi / 2
        heading = np.c_[np.cos(angles), np.sin(angles)]
        return {n: (middles + step * heading).ravel() for n, step in zip(names, steps, strict=True)}

    angles = np.arange(4 if len(names) > 1 else 1) * np.pi / 4
    return regions.blurred([row(angle) for angle in angles], probes)


def _from_line(p: Values, x: Inputs) -> Values:
    units = np.outer(p["offset"] + _spread(x) * np.array([1, -1]), p["direction"])
    return {**p, "unit": units.ravel()}


def _in_a_row(axis: int) -> Nested:
    """Neighbouring units mirror each other in their cutoff, so the first places all the others.

    It must leave each within its interval, which is always possible with up to four.
    """

    def embed(p: Values, x: Inputs) -> Values:
        cutoffs = regions.cutoffs(p)
        signs = (-1.0) ** np.arange(len(cutoffs))
        # A unit lies `signs * (gap - taken)` below its cutoff, if the first lies `gap` below.
        taken = np.r_[0, np.cumsum(signs[:-1] * p["width"])]
        gap = (taken[signs > 0].max() + taken[signs < 0].min()) / 2
        below = abs(gap - taken)
        units = np.tile(x.probes.mean(0), (len(cutoffs) + 1, 1))
        units[:, axis] = regions.by_label(np.r_[cutoffs - below, cutoffs[-1] + below[-1]], p)
        return {**p, "unit": units.ravel()}

    return Nested(regions.bound_ordered, embed, (axis,))


def _around_corner(offsets: Array, p: Values, x: Inputs) -> Values:
    return {**p, "unit": (p["cutoff"] + _spread(x) * regions.by_label(offsets.T, p).T).ravel()}


def _from_quadrants(p: Values, x: Inputs) -> Values:
    return _around_corner(np.array(list(product((-1, 1), repeat=2))), p, x)


def _from_steps(gap: float, p: Values, x: Inputs) -> Values:
    """The rule is the limit in which the two units of the divided side touch."""
    side = float(p["side"])
    offsets = np.array([[side, 0], [-side, -gap], [-side, gap]])
    return _around_corner(offsets if p["first"] > 0 else offsets[:, ::-1], p, x)


def _split(names: Sequence[str], gap: float, p: Values, x: Inputs) -> Values:
    """The last of each label's units, beside its first."""
    beside = np.resize([1.0, len(names)], len(p["unit"])) / len(names)
    return {**p, names[-1]: p["unit"] + gap * _spread(x) * beside}


def _log_p(names: Sequence[str], p: Values, x: Inputs) -> Array:
    units, origin = jnp.stack([p[name] for name in names]).reshape(-1, 2), x.probes[0]
    each = nearest_unit((units - origin) / p["noise"], (x.probes - origin) / p["noise"])
    by_label = each.reshape(len(x.probes), len(names), -1).sum(1)
    return jax.nn.log_softmax(jnp.log(by_label + _LEAST_P))


def _regions(names: Sequence[str], p: Values, x: Inputs) -> Array:
    """For each label: how far a probe lies within the cell of one of its units.

    Unlike a difference of distances, this has the same slope if the units touch.
    """
    units = np.stack([p[name] for name in names]).reshape(-1, 2)
    label = np.arange(len(units)) % (len(units) // len(names))
    apart, middle = units[:, None] - units, (units[:, None] + units) / 2
    length = np.linalg.norm(apart, axis=-1)
    rivals = (label[:, None] != label) & (length > 0)
    beyond = ((x.probes[:, None, None] - middle) * apart).sum(-1) / np.where(rivals, length, 1)
    within = np.where(rivals, beyond, np.inf).min(-1)
    return within.reshape(len(x.probes), len(names), -1).max(1)


_PLANE: dict[str, Any] = {
    "memory": "none",
    "n_features": 2,
    "n_labels": range(2, regions.MOST_LABELS + 1),
    "unit_free": False,
    "search": "adaptive",
}


@cache
def _with_units(count: int) -> Model:
    names = _NAMES[:count]
    # A start that equals a simpler model keeps this one from being worse. One near it descends.
    gaps = (_TOUCHING, 0.3)
    nests = [
        Nested(linear_bounds.bound_linear, _from_line),
        *map(_in_a_row, (0, 1)),
        *(Nested(regions.bound_stepwise, partial(_from_steps, gap)) for gap in gaps),
        Nested(regions.bound_quadrants, _from_quadrants),
    ]
    if count > 1:
        nests = [Nested(_with_units(count - 1), partial(_split, names, gap)) for gap in gaps]

    @model(
        task="classification",
        parameters={**dict.fromkeys(names, _UNIT if count == 1 else _ANYWHERE), "noise": NOISE},
        start=partial(_starts, names),
        nests=nests,
        bound=partial(_regions, names),
        strategy=linear_bounds.INTEGRATION,
        references=[ASHBY_WALDRON],
        **_PLANE,
    )
    def striatal(p: Values, x: Inputs) -> Array:
        """Each label has a unit in the plane, or several, and the nearest to the percept wins."""
        return _log_p(names, p, x)

    return striatal


def striatal(double: bool = False, triple: bool = False) -> Model:
    if double and triple:
        raise InputError("striatal is +double or +triple, not both. Name it once with each.")
    return _with_units(3 if triple else 2 if double else 1)


@cache
def bound_rw(n_labels: int = 2) -> Model:
    if n_labels == 2:
        return linear_bounds.bound_rw

    @model(
        task="speeded",
        parameters={"unit": _UNIT, "noise": NOISE, **parameters_of_walk(n_labels)},
        start=partial(_starts, _NAMES[:1]),
        bound=partial(_regions, _NAMES[:1]),
        strategy=linear_bounds.bound_rw.strategy,
        references=[*linear_bounds.bound_rw.references, ASHBY_WALDRON],
        **{**_PLANE, "n_labels": range(3, regions.MOST_LABELS + 1)},
    )
    def bound_rw(p: Values, x: Inputs) -> StarWalk:
        """Noisy percepts drive a random walk, each towards the label of the nearest unit."""
        return walk_on(_log_p(_NAMES[:1], p, x), p)  # type: ignore[return-value]

    return bound_rw
