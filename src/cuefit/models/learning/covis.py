"""COVIS: a system that tests rules competes with one that learns from rewards.

Its runs make discrete random choices, so their mean jumps as a parameter changes, and no search
could follow it. The runs are therefore made once, on a grid of the three estimated parameters,
and the prediction is a spline through that grid.
"""

from functools import cache, lru_cache
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np

from cuefit.errors import InputError
from cuefit.models.choice import logistic
from cuefit.models.inputs import Inputs
from cuefit.models.learning import covis_runs
from cuefit.models.learning.lessons import LEARNER, feedback
from cuefit.models.model import Model, model
from cuefit.models.parameters import Array, Range, Values

ASHBY = (
    "Ashby, F. G., Paul, E. J., & Maddox, W. T. (2011). COVIS. In E. M. Pothos & A. J. Wills "
    "(Eds.), Formal approaches in categorization. Cambridge University Press."
)
MOST_UNITS = 32
"""Sensory units. So many cover two features finely, at the usual `width`."""
_KEPT = 64
"""Tables that are remembered, since a fit, its folds and its simulations need the same ones."""


class Axis(NamedTuple):
    """A parameter's values in the grid: from 0 to `high`, and in equal ratios beyond `small`."""

    small: float
    high: float
    points: int
    typical: tuple[float, float]

    @property
    def declared(self) -> Range:
        limits = self.small / 10, self.high
        return Range(0, self.high, typical=self.typical, log=True, limits=limits)

    @property
    def step(self) -> float:
        return float(np.arcsinh(self.high / self.small)) / (self.points - 1)

    @property
    def values(self) -> Array:
        return self.small * np.sinh(self.step * np.arange(self.points))

    def weights(self, value: Array) -> Array:
        """What each of the grid's values contributes to the natural cubic spline at `value`."""
        knots = np.arange(self.points)
        # Such a spline is a line plus a cubic of the distance to each knot, whose coefficients
        # are orthogonal to every line.
        line = np.stack([np.ones(self.points), knots])
        system = np.block([[abs(knots - knots[:, None]) ** 3, line.T], [line, np.zeros((2, 2))]])
        place = jnp.arcsinh(value / self.small) / self.step
        basis = jnp.r_[abs(place - knots) ** 3, 1, place]
        return basis @ np.linalg.inv(system)[:, : self.points]


AXES = {
    "rule_noise": Axis(0.04, 2.5, 9, typical=(0.1, 0.6)),
    "perseveration": Axis(1, 200, 7, typical=(1, 30)),
    "striatal_noise": Axis(0.003, 1, 6, typical=(0.005, 0.2)),
}


def _constant(value: float, high: float = np.inf) -> Range:
    return Range(0, high, typical=(value, value), preset=value, estimable=False)


# Those of Ashby et al. (2011), and the width that catlearn's manual suggests.
CONSTANTS = {
    "criterion": _constant(0.5, 1),
    "selection": _constant(5, 1000),
    "salience_gain": _constant(0.0025),
    "salience_loss": _constant(0.02),
    "width": _constant(0.14),
    "strengthening": _constant(0.65),
    "weakening": _constant(0.19),
    "fading": _constant(0.02),
    "nmda": _constant(0.0022),
    "ampa": _constant(0.01),
    "trust_gain": _constant(0.01, 1),
    "trust_loss": _constant(0.04, 1),
}


def sensory_units(exemplars: Array) -> Array:
    """The distinct training stimuli or, if they are many, some that are spread over them."""
    distinct = np.unique(exemplars, axis=0)
    chosen, distance = [0], np.full(len(distinct), np.inf)
    while len(chosen) < min(len(distinct), MOST_UNITS):
        distance = np.minimum(distance, ((distinct - distinct[chosen[-1]]) ** 2).sum(1))
        chosen.append(int(distance.argmax()))
    return distinct[chosen]


Rows = tuple[tuple[float, ...], ...]


@lru_cache(_KEPT)
def _log_odds(
    stimuli: Rows,
    units: Rows,
    shown: tuple[float, ...],
    constants: tuple[float, ...],
    oriented: bool,
) -> Array:
    """Of the first label: `(trials, *grid)`. The arguments are tuples, so that they can be kept."""
    c = dict(zip(CONSTANTS, constants, strict=True))
    rule_noise, perseveration, striatal_noise = (axis.values for axis in AXES.values())
    below = c["criterion"] - np.array(stimuli)
    offsets = below if oriented else np.c_[below, -below]
    squares = ((np.array(stimuli)[:, None] - np.array(units)) ** 2).sum(-1)
    sensed = np.exp(-squares / max(c["width"], 1e-12))
    noises, perseverations = np.meshgrid(rule_noise, perseveration, indexing="ij")
    share = covis_runs.share_of_first(
        covis_runs.explicit_system(offsets, shown, noises.ravel(), perseverations.ravel(), c),
        covis_runs.procedural_system(sensed, shown, striatal_noise, c),
    )
    # Half a run more for each label, since no finite number of runs rules an answer out.
    half = 0.5 / covis_runs.RUNS
    return np.log((share + half) / (1 - share + half)).reshape(len(share), *noises.shape, -1)


@cache
def covis(oriented: bool = False) -> Model:
    def table(x: Inputs) -> Array:
        stimuli, units = (
            tuple(map(tuple, each)) for each in (x.probes, sensory_units(x.exemplars))
        )
        constants = tuple((x.constants or {}).get(n, each.preset) for n, each in CONSTANTS.items())
        return _log_odds(stimuli, units, tuple(feedback(x) @ [1, -1]), constants, oriented)

    @model(
        parameters={**{name: axis.declared for name, axis in AXES.items()}, **CONSTANTS},
        prepare=table,
        n_labels=2,
        strategy="two systems",
        unit_free=False,
        feature_units="trained",
        references=[ASHBY],
        **LEARNER,
    )
    def covis(p: Values, x: Inputs) -> Array:
        """A system that tests rules on single features competes with one that learns from rewards.

        The system whose confidence times trust is larger gives the answer. The prediction is the
        mean of many runs.
        """
        if x.schedule:
            raise InputError(
                "Its parameters hold from the first trial to the last. With --vary, give each "
                "level a memory of its own by --memory-by, or leave --vary out."
            )
        log_odds = x.prepared
        for name, axis in reversed(AXES.items()):
            log_odds = log_odds @ axis.weights(p[name])
        return logistic(log_odds)

    return covis
