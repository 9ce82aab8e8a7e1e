"""Decision bounds that can be put into words: cutoffs on single features."""

from collections.abc import Sequence
from itertools import product

import jax.numpy as jnp
import numpy as np

from cuefit.models.choice import log_normal_tails, log_normal_within, pair, probit
from cuefit.models.classification.linear_bounds import BOUND, line_starts, near_steps
from cuefit.models.inputs import Inputs, Seen
from cuefit.models.model import Nested, model
from cuefit.models.parameters import Array, Per, Range, Scales, Sign, Values

ASHBY_GOTT = (
    "Ashby, F. G., & Gott, R. E. (1988). Decision rules in the perception and categorization of "
    "multidimensional stimuli. Journal of Experimental Psychology: Learning, Memory, and "
    "Cognition, 14, 33-53."
)

_RULE = {**BOUND, "task": "classification", "strategy": "rule"}


def mean_spread(scales: Scales, p: Values) -> Array:
    return scales.spread.mean(-1, keepdims=True)


NOISE = Range(0, typical=(0.1, 2), log=True, unit=mean_spread, limits=(1e-4, 1e5))


def cutoff(per: Per = None) -> Range:
    return Range(
        typical=(-0.5, 0.5),
        per=per,
        origin=lambda scales, p: scales.center,
        unit=lambda scales, p: scales.spread + p["noise"],
        prior_unit=lambda scales, p: scales.spread / 2,  # among the stimuli
    )


def _labelled(inside: Array, outside: Array, region: Array) -> Array:
    """The region belongs to the first label if `region` is +1, and else to the second."""
    return pair(jnp.where(region > 0, inside, outside), jnp.where(region > 0, outside, inside))


def _cutoff_starts(x: Inputs, seen: Seen) -> Sequence[Values]:
    return [
        {**line, "cutoff": line["direction"] * line["offset"], "side": line["direction"]}
        for line in line_starts(x, seen)
    ]


def _past_cutoffs(p: Values, x: Inputs) -> Array:
    """`(probes, features)`: how far each probe lies on the chosen side of each cutoff."""
    return p["side"] * (x.probes - p["cutoff"])


def _within_corner(p: Values, x: Inputs) -> Array:
    return _past_cutoffs(p, x).min(-1)


@model(
    parameters={"cutoff": cutoff(), "side": Sign(), "noise": NOISE},
    n_features=1,
    unit_free=True,
    bound=_within_corner,
    start=_cutoff_starts,
    search="local",
    **_RULE,
)
def bound_1d(p: Values, x: Inputs) -> Array:
    """A cutoff on one feature. The first label lies above it if `side` is +1."""
    return probit(_past_cutoffs(p, x)[:, 0] / p["noise"])


def _beyond(x: Inputs, p: Values) -> Array:
    """For each feature, a distance at which a cutoff no longer touches any probe."""
    return np.ptp(x.probes, axis=0) + 8 * p["noise"]


def _open_interval(p: Values, x: Inputs) -> Values:
    top = max(x.probes.max(), p["cutoff"]) + _beyond(x, p)[0]
    return {**p, "lower": p["cutoff"], "upper": top, "region": p["side"]}


@model(
    parameters={
        "lower": cutoff(),
        "upper": Range(
            typical=(0.1, 1.5), limits=(0, 1e3), origin=lambda s, p: p["lower"], unit=mean_spread
        ),
        "region": Sign(),
        "noise": NOISE,
    },
    n_features=1,
    unit_free=True,
    bound=lambda p, x: np.minimum(x.probes - p["lower"], p["upper"] - x.probes)[:, 0],
    nests=[Nested(bound_1d, _open_interval)],
    **_RULE,
)
def bound_interval(p: Values, x: Inputs) -> Array:
    """Two cutoffs on one feature. The first label lies between them if `region` is +1."""
    half = abs(p["upper"] - p["lower"]) / 2
    away = abs(x.probes[:, 0] - (p["upper"] + p["lower"]) / 2)
    return _labelled(*log_normal_within(half / p["noise"], away / p["noise"]), p["region"])


def _corner_starts(x: Inputs, seen: Seen) -> Sequence[Values]:
    """For each quadrant and label, the corner that best splits the responses."""
    grid, n, first = _quadrant_counts(x, seen, 12)
    share, base = n / seen.n.sum(), seen.n @ seen.mean[:, 0] / seen.n.sum()
    split = (first - base * n) / np.sqrt(share * (1 - share) + 0.01)
    spread = x.probes[seen.n > 0].std(0).mean()
    starts = [
        {**_corner(grid, region * split, [quadrant]), "region": region, "noise": spread / 2}
        for quadrant, region in product(range(4), (1.0, -1.0))
    ]
    if not seen.lapses:
        return starts
    grid, n, first = _quadrant_counts(x, seen, 300)
    # Errors are the first label's responses outside its region and the other's inside it.
    saved = {
        1.0: 2 * first - n - base * seen.n.sum(),
        -1.0: n - 2 * first - (1 - base) * seen.n.sum(),
    }
    region = max(saved, key=lambda region: saved[region].max())
    sharp = {**_corner(grid, saved[region], range(4)), "region": region}
    return [*starts, *near_steps(sharp, -saved[region].max() / seen.n.sum(), spread / 300, spread)]


_SIDES = np.array([(-1.0, -1.0), (-1.0, 1.0), (1.0, -1.0), (1.0, 1.0)])


def _quadrant_counts(x: Inputs, seen: Seen, size: int) -> tuple[list[Array], Array, Array]:
    """A grid of cutoffs; and the trials, and first labels, in each quadrant of each corner."""
    grid = []
    for feature in x.probes[seen.n > 0].T:
        values = np.unique(feature)
        between = (values[1:] + values[:-1]) / 2 if len(values) > 1 else values
        step = -(-len(between) // size)
        grid.append(between[step // 2 :: step])
    rows, columns = map(np.searchsorted, grid, x.probes.T)
    shape = (len(grid[0]) + 1, len(grid[1]) + 1)
    cells = [
        np.bincount(rows * shape[1] + columns, w, shape[0] * shape[1])
        for w in (seen.n, seen.n * seen.mean[:, 0])
    ]
    below = np.reshape(cells, (2, *shape)).cumsum(1).cumsum(2)
    both, left, low, total = (
        below[:, :-1, :-1],
        below[:, :-1, -1:],
        below[:, -1:, :-1],
        below[:, -1:, -1:],
    )
    n, first = np.stack([both, left - both, low - both, total - left - low + both], axis=1)
    return grid, n, first


def _corner(grid: Sequence[Array], merit: Array, quadrants: Sequence[int]) -> Values:
    merit = merit[list(quadrants)]
    which, i, j = np.unravel_index(merit.argmax(), merit.shape)
    return {"cutoff": np.array([grid[0][i], grid[1][j]]), "side": _SIDES[quadrants[which]]}


def _one_cutoff(axis: int, side: float = 1.0, region: float = 1.0, edge: bool = False) -> Nested:
    """The best single cutoff, with the other out of the way, or just touching the stimuli."""

    def embed(p: Values, x: Inputs) -> Values:
        margin = p["noise"] / 2 if edge else _beyond(x, p)
        cutoffs, sides = side * ((side * x.probes).min(0) - margin), np.full(2, side)
        cutoffs[axis], sides[axis] = p["cutoff"], region * p["side"]
        return {**p, "cutoff": cutoffs, "side": sides, "region": region}

    return Nested(bound_1d, embed, (axis,))


@model(
    parameters={
        "cutoff": cutoff("feature"),
        "side": Sign(per="feature"),
        "region": Sign(),
        "noise": NOISE,
    },
    n_features=2,
    unit_free=False,
    bound=_within_corner,
    start=_corner_starts,
    search="local",
    nests=[
        *map(_one_cutoff, (0, 1)),
        *(_one_cutoff(*each, edge=True) for each in product((0, 1), (1.0, -1.0), (1.0, -1.0))),
    ],
    **{**_RULE, "references": [ASHBY_GOTT]},
)
def bound_conjunctive(p: Values, x: Inputs) -> Array:
    """A cutoff on each of two features, both of which must be met.

    The quadrant lies above a cutoff whose `side` is +1, and is the first label's if `region` is +1.
    """
    (met, unmet), (also_met, also_unmet) = (
        log_normal_tails(p["side"][i] / p["noise"] * (x.probes[:, i] - p["cutoff"][i]))
        for i in (0, 1)
    )
    return _labelled(met + also_met, jnp.logaddexp(unmet, met + also_unmet), p["region"])
