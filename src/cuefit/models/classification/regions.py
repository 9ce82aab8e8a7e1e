"""Rules among three or more labels: cutoffs on single features."""

from collections.abc import Sequence
from itertools import permutations, product
from typing import Any

import jax.numpy as jnp
import numpy as np

from cuefit.models.choice import log_normal_tails, log_normal_within
from cuefit.models.classification.cutoff_bounds import ASHBY_GOTT, NOISE, cutoff, mean_spread
from cuefit.models.inputs import Inputs, Seen
from cuefit.models.model import model
from cuefit.models.parameters import Array, Order, Range, Sign, Values, namespace

MOST_LABELS = 12
"""The work of the bounds grows with the cube of the number of labels."""
_RULE: dict[str, Any] = {
    "task": "classification",
    "memory": "none",
    "search": "adaptive",
    "strategy": "rule",
    "references": [ASHBY_GOTT],
}
_VAGUE, _SHARP = 0.5, 0.05
"""Starting values of `noise`, in SDs of the stimuli. Once the labels have their places, a rule has
one optimum, which a vague start finds. With lapses, a sharp rule may be another."""
_GRID = 60
"""At most so many cutoffs on a feature are tried for a start."""


def by_label(by_place: Array, p: Values) -> Array:
    """The last axis, in the order of the labels and not of their places."""
    return by_place[..., p["place"].astype(int) - 1]


def answered(x: Inputs, seen: Seen) -> tuple[Array, Array]:
    """The probes that were answered, and how often each got each label."""
    return x.probes[seen.n > 0], (seen.n[:, None] * seen.mean)[seen.n > 0]


def _between(feature: Array) -> Array:
    """Cutoffs to try: between neighbouring stimuli, and beyond both ends."""
    values = np.unique(feature)
    margin = np.ptp(values) / 4 or 1.0
    inner = (values[1:] + values[:-1]) / 2
    return np.r_[values[0] - margin, inner[:: 1 + len(inner) // _GRID], values[-1] + margin]


def blurred(starts: Sequence[Values], probes: Array) -> list[Values]:
    """Each start with much noise, and the first, which is the likeliest, with little too."""
    spread = probes.std(0).mean() or 1.0
    vague = [{**start, "noise": _VAGUE * spread} for start in starts]
    return [{**starts[0], "noise": _SHARP * spread}, *vague]


def cutoffs(p: Values) -> Array:
    """All of those of `bound-ordered`."""
    xp = namespace(p["width"])
    return p["cutoff"] + xp.concatenate([xp.zeros(1), p["width"].cumsum()])


def _near_orders(size: int) -> list[tuple[int, ...]]:
    """Every order of up to four; of more, those that swap two neighbours."""
    if size <= 4:
        return list(permutations(range(size)))
    swaps = [(*range(i), i + 1, i, *range(i + 2, size)) for i in range(size - 1)]
    return [tuple(range(size)), *swaps]


def _ordered_starts(x: Inputs, seen: Seen) -> Sequence[Values]:
    """The labels in the order of their mean stimuli, and in the orders most like that."""
    probes, counts = answered(x, seen)
    feature, grid = probes[:, 0], _between(probes[:, 0])
    below = (feature < grid[:, None]) @ counts
    order = np.argsort(feature @ counts / counts.sum(0))  # a label never given comes last
    starts = []
    for each in (order[list(shuffled)] for shuffled in _near_orders(len(order))):
        lower = below[:, each].cumsum(1)[:, :-1]  # responses below a cutoff that belong there
        found = np.sort(grid[(2 * lower - below.sum(1, keepdims=True)).argmax(0)])
        width = np.diff(found).clip(np.ptp(grid) / 20)
        starts.append({"cutoff": found[0], "width": width, "place": np.argsort(each) + 1})
    return blurred(starts, probes)


@model(
    parameters={
        "cutoff": cutoff(),
        "width": Range(0, typical=(0.2, 1), log=True, per="inner", unit=mean_spread),
        "place": Order(),
        "noise": NOISE,
    },
    n_features=1,
    n_labels=range(3, MOST_LABELS + 1),
    unit_free=True,
    bound=lambda p, x: (x.probes - cutoffs(p)).prod(-1),
    start=_ordered_starts,
    **_RULE,
)
def bound_ordered(p: Values, x: Inputs) -> Array:
    """Cutoffs on one feature divide it into an interval for each label."""
    z = (cutoffs(p) - x.probes) / p["noise"]
    half, away = (z[:, 1:] - z[:, :-1]) / 2, abs(z[:, 1:] + z[:, :-1]) / 2
    inner, _ = log_normal_within(half, away)
    first, last = log_normal_tails(z[:, :1])[0], log_normal_tails(z[:, -1:])[1]
    return by_label(jnp.concatenate([first, inner, last], axis=1), p)


def _quadrant_counts(x: Inputs, seen: Seen) -> tuple[Array, Array]:
    """Corners `(corners, 2)`, and the responses `(corners, x above, y above, labels)`."""
    probes, counts = answered(x, seen)
    grids = [_between(feature) for feature in probes.T]
    sides = [
        np.stack([feature < grid[:, None], feature > grid[:, None]], axis=1) * 1.0
        for feature, grid in zip(probes.T, grids, strict=True)
    ]
    inside = np.einsum("iap,jbp,pl->ijabl", *sides, counts, optimize=True)
    return np.array(list(product(*grids))), inside.reshape(-1, *inside.shape[2:])


def _assignments(corners: Array, layouts: Sequence[tuple[Values, Array]]) -> list[Values]:
    """Each way to label the regions, at its best corner, by how many responses agree with it.

    A layout is some parameters' values, and the responses `(corners, places, labels)` it implies.
    """
    found = []
    for values, inside in layouts:
        labels = np.arange(inside.shape[-1])
        for place in map(np.array, permutations(labels)):
            agreeing = inside[:, place, labels].sum(1)
            best = corners[agreeing == agreeing.max()]
            start = {**values, "cutoff": best[len(best) // 2], "place": place + 1}
            found.append((agreeing.max(), start))
    return [start for _, start in sorted(found, key=lambda pair: -pair[0])]


def _quadrant_starts(x: Inputs, seen: Seen) -> Sequence[Values]:
    corners, inside = _quadrant_counts(x, seen)
    return blurred(_assignments(corners, [({}, inside.reshape(-1, 4, 4))]), x.probes)


@model(
    parameters={"cutoff": cutoff("feature"), "place": Order(), "noise": NOISE},
    n_features=2,
    n_labels=4,
    unit_free=False,
    bound=lambda p, x: (x.probes - p["cutoff"]).prod(-1),
    start=_quadrant_starts,
    **_RULE,
)
def bound_quadrants(p: Values, x: Inputs) -> Array:
    """A cutoff on each of two features, with a label for each quadrant.

    The places are low-low, low-high, high-low and high-high.
    """
    sides = jnp.stack(log_normal_tails((p["cutoff"] - x.probes) / p["noise"]), axis=-1)
    return by_label((sides[:, 0, :, None] + sides[:, 1, None, :]).reshape(-1, 4), p)


def _stepwise_starts(x: Inputs, seen: Seen) -> Sequence[Values]:
    (corners, inside), layouts = _quadrant_counts(x, seen), []
    for first, side in product((1, -1), (1, -1)):
        below, above = np.moveaxis(inside, 1 if first > 0 else 2, 0)
        whole, divided = (above, below) if side > 0 else (below, above)
        places = np.concatenate([whole.sum(1, keepdims=True), divided], axis=1)
        layouts.append(({"first": first, "side": side}, places))
    return blurred(_assignments(corners, layouts), x.probes)


def _two_steps(p: Values, x: Inputs) -> tuple[Array, Array]:
    """How far each probe lies within the undivided side, and above the other cutoff."""
    past = x.probes - p["cutoff"]
    one, other = namespace(past).where(p["first"] > 0, past, past[:, ::-1]).T
    return p["side"] * one, other


def _divided_sides(p: Values, x: Inputs) -> Array:
    """The bounds of places 2 and 3, which between them have all of place 1's."""
    within, above = _two_steps(p, x)
    return np.minimum(-within[:, None], np.c_[-above, above])


@model(
    parameters={
        "cutoff": cutoff("feature"),
        "first": Sign(),
        "side": Sign(),
        "place": Order(),
        "noise": NOISE,
    },
    n_features=2,
    n_labels=3,
    unit_free=False,
    bound=_divided_sides,
    start=_stepwise_starts,
    **_RULE,
)
def bound_stepwise(p: Values, x: Inputs) -> Array:
    """A cutoff on one feature settles one label, and a cutoff on the other parts the other two.

    The first feature is looked at first if `first` is +1. Place 1 lies above its cutoff if `side`
    is +1. Places 2 and 3 lie below and above the other cutoff.
    """
    (within, beyond), (above, below) = (log_normal_tails(z / p["noise"]) for z in _two_steps(p, x))
    return by_label(jnp.stack([within, beyond + below, beyond + above], axis=-1), p)
