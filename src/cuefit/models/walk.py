"""The random walk from evidence to a choice and its time (Nosofsky & Palmeri, 1997)."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from cuefit.models.choice import pair
from cuefit.models.exit_times import exit_steps
from cuefit.models.parameters import Array, Parameter, Range, Scales, Values, namespace

CRITERION = Range(1, typical=(1.2, 8), log=True, limits=(1, 1000), steps=True)
RESIDUAL_TIME = Range(100, typical=(0.4, 0.9), unit=lambda scales, p: scales.rt)


def criteria_product(p: Values) -> Array:
    """For units: the product of two criteria, or the square of a typical one among more."""
    try:
        return p["criterion_a"] * p["criterion_b"]
    except KeyError:  # a unit's values are decoded when asked for, so `in` cannot tell
        xp = namespace(p["criterion"])
        return xp.exp(2 * xp.log(p["criterion"]).mean(-1, keepdims=True))


def _step_unit(scales: Scales, p: Values) -> Array:
    return 1.5 * scales.rt / criteria_product(p)


WALK: dict[str, Parameter] = {
    "criterion_a": CRITERION,
    "criterion_b": CRITERION,
    "step_time": Range(0, typical=(0.1, 0.6), log=True, unit=_step_unit, limits=(1e-8, 1e3)),
    "residual_time": RESIDUAL_TIME,
}


class Walk(NamedTuple):
    """A counter steps from 0 until it reaches `criterion_a` or `-criterion_b`.

    The textbook formulas are 0/0 at p = .5 and overflow far from it, so they are written here in
    terms of two functions that are smooth everywhere.

    Attributes
    ----------
    drift : array of shape (probes,)
        `log(p / q)`, where p is the probability of a step towards the first label.
    criterion_a, criterion_b : float
        How far the counter must go for the first label, and for the second.
    step_time : float, or array of shape (probes,)
        In milliseconds.
    residual_time : float
        The mean time of everything but the walk, in milliseconds.
    """

    drift: Array
    criterion_a: Array
    criterion_b: Array
    step_time: Array
    residual_time: Array

    @classmethod
    def of(cls, drift: Array, p: Values) -> "Walk":
        """The walk with this drift and the parameters declared in `WALK`.

        Parameters
        ----------
        drift : array of shape (probes,)
        p : dict
            The model's parameters.

        Returns
        -------
        Walk
        """
        return cls(drift, *(p[name] for name in WALK))

    @property
    def log_p(self) -> Array:
        """`P(A) = (1 - r**B) / (1 - r**(A + B))` with `r = q / p`, and its mirror image."""
        a, b = self.criterion_a, self.criterion_b
        return pair(log_reaching_first(self.drift, a, b), log_reaching_first(-self.drift, b, a))

    @property
    def steps_given_choice(self) -> Array:
        """`E[N | A] = ((A + B) T(A + B) - B T(B)) / (p - q)`, and its mirror image."""
        return pair(*steps_to_either_end(self.drift, self.criterion_a, self.criterion_b))

    @property
    def steps(self) -> Array:
        return (jnp.exp(self.log_p) * self.steps_given_choice).sum(-1)

    @property
    def mean_rt(self) -> Array:
        return self.residual_time + self.step_time * self.steps

    @property
    def whole_criteria(self) -> tuple[Array, Array]:
        """For A and B: the whole number below, and how often the next one up takes its place."""
        criteria = jnp.array([self.criterion_a, self.criterion_b], float)
        whole = jnp.floor(criteria)
        return whole, jnp.where(whole >= 1, criteria - whole, jnp.nan)

    def mixed(self) -> tuple[Array, Array]:
        """Each label's probability and the mean RT, over the four pairs of whole criteria."""

        def at(criteria: Array) -> tuple[Array, Array]:
            walk = self._replace(criterion_a=criteria[0], criterion_b=criteria[1])
            return jnp.exp(walk.log_p), walk.mean_rt

        (whole, up), corners = self.whole_criteria, np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
        weights = jnp.where(corners, up, 1 - up).prod(1)
        p, mean_rt = jax.vmap(at)(whole + corners)
        return jnp.tensordot(weights, p, 1), weights @ mean_rt

    def run(self, probe: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """Simulate one walk per entry of `probe`: the label chosen, and the time spent stepping.

        A real criterion is one of its whole neighbours, the nearer the more often. Each walk
        leaps as far, up or down, as its nearer criterion is, so a few leaps end the longest.
        """
        a, b = (
            np.floor(criterion + rng.random(len(probe))).astype(int)
            for criterion in (self.criterion_a, self.criterion_b)
        )
        drift, counter = np.asarray(self.drift), np.zeros_like(a)
        steps, going = np.zeros(len(probe)), np.arange(len(probe))
        while len(going):
            leap = np.minimum(a[going] - counter[going], counter[going] + b[going])
            up = 2 * rng.random(len(going)) - 1 < np.tanh(leap * drift[probe[going]] / 2)
            counter[going] += np.where(up, leap, -leap)
            steps[going] += exit_steps(drift, probe[going], leap, rng)
            going = going[(counter[going] < a[going]) & (counter[going] > -b[going])]
        return (counter < 0) * 1, steps * np.broadcast_to(self.step_time, self.drift.shape)[probe]


def log_reaching_first(drift: Array, up: Array, down: Array) -> Array:
    """The log probability that a walk gets to `up` before it gets to `-down`."""

    def smooth(length: Array) -> Array:
        return _log_sinhc(length * drift / 2) + jnp.log(length)

    return smooth(down) - smooth(up + down) - up * (_size(drift) - drift) / 2


def steps_to_either_end(drift: Array, up: Array, down: Array) -> tuple[Array, Array]:
    """The mean number of steps of the walks that end at `up`, and of those that end at `-down`."""

    def term(length: Array) -> Array:
        return length**2 * _coth_remainder(length * drift / 2)

    factor, whole = 1 + (drift / 2) ** 2 * term(1.0), term(up + down)
    return factor * (whole - term(down)), factor * (whole - term(up))


def _size(x: Array) -> Array:
    """`|x|`, with a slope of 1 at 0 in every use, so that its kinks cancel."""
    return jnp.where(x < 0, -x, x)


def _log_sinhc(y: Array) -> Array:
    """`log(sinh(y) / y) - |y|`."""
    size, near = _size(y), abs(y) < 0.01
    safe = jnp.where(near, 1.0, size)
    series = y**2 * (1 / 6 - y**2 * (1 / 180 - y**2 / 2835)) - size
    return jnp.where(near, series, jnp.log(-jnp.expm1(-2 * safe) / (2 * safe)))


def _coth_remainder(y: Array) -> Array:
    """`(y * coth(y) - 1) / y**2`."""
    near, square = abs(y) < 0.05, y**2
    safe = jnp.where(near, 1.0, y)
    series = 1 / 3 - square * (1 / 45 - square * (2 / 945 - square / 4725))
    return jnp.where(near, series, (safe / jnp.tanh(safe) - 1) / safe**2)
