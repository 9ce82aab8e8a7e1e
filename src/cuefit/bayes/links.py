"""Scales without bounds, on which people's parameters are normally distributed.

A link turns such coordinates into entries of the layout's vector, under NumPy or JAX. Coordinates
are standardised: the default prior of each one's group mean is normal(0, 1).
"""

from collections.abc import Sequence
from math import exp, pi, sqrt
from typing import NamedTuple

import numpy as np
from scipy.linalg import helmert, null_space
from scipy.special import logit

from cuefit.engine.constraints import Slot
from cuefit.models.parameters import Array, Parameter, Range, Shares, Similarity, namespace

WIDTH = 1.5
"""The prior SD on a log or logit scale: nearly flat over 0 to 1, or a factor of 20 either way."""
BEND = 5
"""A similarity's scale is the log of its rate up to about here, and the rate itself beyond.

Only the nearest exemplars count by then. On a log scale, the change from one nearest exemplar to
another would be a cliff.
"""


class Axis(NamedTuple):
    """One coordinate."""

    member: str
    """Its name in every condition."""
    slot: str
    """A parameter that it moves, with the condition."""
    family: str | None
    """Axes of one family share their SD between people. None for one that belongs to the group."""


def log_sigmoid(x: Array) -> Array:
    return -namespace(x).logaddexp(0, -x)


def _bend(declared: Parameter, slot: Slot) -> float:
    """Where a log scale turns linear, or 0 if it never does. Bounds keep cliffs away themselves."""
    if isinstance(declared, Range) and declared.saturates and not slot.bounded:
        return exp(declared.starts[1])
    return BEND if isinstance(declared, Similarity) else 0.0


class Intervals:
    """Single numbers: a logit between two limits, a log distance from one, or else linear.

    With an upper limit far away, as for `c`, the logit is a logarithm in all but name.
    """

    def __init__(
        self, slots: Sequence[Slot], declared: Sequence[Parameter], box: Array, typical: Array
    ):
        self.slots = slots
        self.axes = [Axis(slot.member, slot.name, slot.member) for slot in slots]
        self._rate = np.array([isinstance(each, Similarity) for each in declared], bool)
        self._log = np.array([isinstance(d, Range) and d.log for d in declared], bool)
        self._bend = np.array(list(map(_bend, declared, slots)))
        self._least_rate = np.where(self._rate, np.expm1(box[0]), 0)
        self._low, self._high = self._natural(box)
        self._below, self._above = np.isfinite([self._low, self._high])
        # Bounds may leave a similarity no typical values but the whole search, far beyond its ends.
        usual = np.log1p(self._least_rate + np.expm1(Similarity.starts[1]))
        typical = np.where(self._rate, typical.clip(max=usual), typical)
        # A typical range that reaches a limit would be endless on these scales.
        margin = 0.05 * np.where(typical[1] > typical[0], typical[1] - typical[0], 1)
        inner = np.where(typical <= box[0], box[0] + margin, typical)
        first, last = self._unbounded(np.where(typical >= box[1], box[1] - margin, inner))
        self._center, span = (first + last) / 2, abs(last - first)
        curved = self._below | self._above
        self._width = np.where(
            self._log | self._rate | (span == 0),
            WIDTH,
            np.where(curved, span.clip(max=WIDTH), span),
        )

    def _natural(self, entries: Array) -> Array:
        """Without the solver's logarithm, and with a bend undone.

        For a similarity, these are the odds against `s ** (1 / BEND)`.
        """
        x: Array = np.where(self._log, np.exp(entries), entries)
        x = np.where(self._rate, np.expm1(entries) - self._least_rate, x)
        unbent = np.expm1(np.minimum(x / self._bend, 200))  # which cannot overflow
        return np.where(self._bend > 0, unbent, x)

    def _unbounded(self, entries: Array) -> Array:
        x = self._natural(entries).clip(self._low, self._high)
        up = np.where(self._below, np.log(x - self._low), 0)
        down = np.where(self._above, np.log(self._high - x), 0)
        return np.where(self._below | self._above, up - down, x)

    def locate(self, entries: Array) -> Array:
        return (self._unbounded(entries) - self._center) / self._width

    def place(self, at: Array) -> Array:
        xp, v = namespace(at), self._center + self._width * at
        both, curved = self._below & self._above, self._below | self._above
        start = np.where(self._below, self._low, np.where(self._above, self._high, 0))
        gain = np.where(both, self._high - self._low, np.where(self._above, -1, 1))
        growth = np.where(curved, np.sign(gain), 0)  # a linear one must not overflow the exp
        power = xp.where(both, log_sigmoid(v), v * growth)
        x = xp.where(curved, start + gain * xp.exp(power), v)
        bent = self._bend > 0
        x = xp.where(bent, self._bend * xp.log1p(xp.where(bent, x, 0)), x)
        x = xp.where(self._rate, xp.log1p(xp.where(self._rate, self._least_rate + x, 0)), x)
        return xp.where(self._log, xp.log(xp.where(self._log, x, 1)), x)


def _group_axes(name: str, slots: Sequence[Slot]) -> list[Axis]:
    """One fewer than the members, with one SD, so that the members' order does not matter."""
    return [Axis(f"{name}.{i}", slots[0].name, name) for i in range(1, len(slots))]


class Simplex:
    """Shares, as orthonormal contrasts of their logarithms. For two, this is a logit."""

    def __init__(self, name: str, slots: Sequence[Slot], declared: Shares):
        self.slots, self.axes, self._declared = slots, _group_axes(name, slots), declared
        self._contrasts, self._width = helmert(len(slots)), WIDTH / sqrt(2)

    def locate(self, entries: Array) -> Array:
        return np.log(self._declared.value(entries, 1).clip(0.01)) @ self._contrasts.T / self._width

    def place(self, at: Array) -> Array:
        logs = self._width * at @ self._contrasts
        if self._declared.log:
            return logs
        # Other parameters' units may depend on the entries' mean, so it stays at its typical value.
        sizes = namespace(at).exp(logs)
        return sizes / sizes.mean(-1, keepdims=True) * np.mean(self._declared.starts)


class Sphere:
    """A direction, as the angle by which it turns away from `pole`, along each other axis.

    In two dimensions, people's directions then follow a wrapped normal distribution.
    """

    def __init__(self, name: str, slots: Sequence[Slot], pole: Array):
        self.slots, self.axes = slots, _group_axes(name, slots)
        self.pole, self._across = pole, null_space(pole[None]).T
        self._width = pi / 2 / sqrt(len(self.axes))

    def locate(self, entries: Array) -> Array:
        across = entries @ self._across.T
        size = np.linalg.norm(across, axis=-1, keepdims=True)
        angle = np.arctan2(size, (entries @ self.pole)[..., None])
        return across * angle / size.clip(1e-300) / self._width

    def place(self, at: Array) -> Array:
        xp, turn = namespace(at), self._width * at
        angle = xp.sqrt((turn**2).sum(-1, keepdims=True) + 1e-30)
        return xp.cos(angle) * self.pole + xp.sin(angle) / angle * (turn @ self._across)


class Signs:
    """Each person's signs are discrete. The coordinate is the logit of the share who have +1."""

    def __init__(self, slots: Sequence[Slot]):
        self.slots = slots
        self.axes = [Axis(slot.member, slot.name, None) for slot in slots]

    def locate(self, entries: Array) -> Array:
        """As a start, a person's sign is taken to be that of four people in five."""
        return logit(np.where(entries < 0, 0.2, 0.8)) / WIDTH

    def place(self, at: Array) -> Array:
        """The more common sign."""
        return namespace(at).where(at < 0, -1.0, 1.0)

    def log_probability(self, at: Array, signs: Array) -> Array:
        return log_sigmoid(WIDTH * at * signs)


Link = Intervals | Simplex | Sphere | Signs
