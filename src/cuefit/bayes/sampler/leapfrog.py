"""A leapfrog step that splits itself where the posterior is too steep for it.

The likelihood of someone who hardly errs has walls. A step that suits the rest of the posterior
diverges at them, and one that suits them is needlessly short elsewhere. So a step that changes the
energy too much is taken again as 2, 4, 8 or more shorter ones.

The draws stay exact only if the step back would be split alike. That is checked. If it fails, the
trajectory ends before this step, as it does at a divergence.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from cuefit.models.parameters import Array

TOLERANCE = 2.0
"""The change of energy beyond which a step is split. A tuned step seldom changes it by 1."""


class Point(NamedTuple):
    """A place on a trajectory. It takes the place of the gradient in NumPyro's tree."""

    potential: Array
    gradient: Array
    cost: Array
    """The gradients that it took to get here."""
    one_way: Array
    """Whether the step back from here would miss the place before."""


class _Phase(NamedTuple):
    position: Array
    momentum: Array
    potential: Array
    gradient: Array

    @property
    def energy(self) -> Array:
        return self.potential + self.momentum @ self.momentum / 2


class _Search(NamedTuple):
    """It tries ever finer steps forwards until one will do, and then each coarser one backwards."""

    end: _Phase
    level: Array
    """The number of halvings to try next, or -1 when all is done."""
    backwards: Array
    one_way: Array
    cost: Array


def splitting_leapfrog(
    potential: Callable[[Array], tuple[Array, Array]], halvings: Array
) -> Callable[..., Any]:
    """NumPyro's `verlet_update` for unit masses, which halves its step at most so many times.

    `potential` gives its value and its gradient.
    """

    def leaps(start: _Phase, size: Array, count: Array) -> _Phase:
        def leap(_: Array, at: _Phase) -> _Phase:
            momentum = at.momentum - size / 2 * at.gradient
            position = at.position + size * momentum
            value, gradient = potential(position)
            return _Phase(position, momentum - size / 2 * gradient, value, gradient)

        return jax.lax.fori_loop(0, count, leap, start)

    def update(size: Array, _: Any, state: tuple[Array, Array, Array, Point]) -> Any:
        position, momentum, _, point = state
        start = _Phase(position, momentum, point.potential, point.gradient)

        def attempt(search: _Search) -> _Search:
            level, back, count = search.level, search.backwards, 1 << search.level
            origin = _either(back, search.end, start)
            reached = leaps(origin, jnp.where(back, -size, size) / count, count)
            close = abs(reached.energy - origin.energy) <= TOLERANCE
            found = back | close | (level == halvings)
            level = jnp.where(back & close, -1, jnp.where(found, level - 1, level + 1))
            end = _either(back, search.end, reached)
            return _Search(end, level, found, back & close, search.cost + count)

        first = _Search(start, jnp.array(0), jnp.array(False), jnp.array(False), point.cost)
        end, _, _, one_way, cost = jax.lax.while_loop(lambda s: s.level >= 0, attempt, first)
        value = jnp.where(one_way, jnp.inf, end.potential)
        return end.position, end.momentum, value, Point(value, end.gradient, cost, one_way)

    return update


def _either(first_one: Array, first: _Phase, second: _Phase) -> _Phase:
    return _Phase(*(jnp.where(first_one, *pair) for pair in zip(first, second, strict=True)))
