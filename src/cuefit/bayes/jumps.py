"""Metropolis steps that reach what NUTS cannot glide to, such as a person's second mode.

Given the group, people are independent, so each accepts or refuses a jump alone. A jump draws some
of the person's effects afresh from the population, and is accepted by its likelihood ratio.

They stay because chains do not mix without them where people have several modes. For
`bound-conjunctive` on the categories example, the worst participant's R-hat was 10.8 after 400
draws without jumps, and 1.16 after 200 with them. Elsewhere they neither cost nor saved time.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from cuefit.bayes.geometry import State
from cuefit.models.parameters import Array

TRIES = 10
"""For each person, after each step of NUTS."""


class Jumps(NamedTuple):
    """The random numbers, with axes of tries and people."""

    redrawn: Array
    e: Array
    hurdle: Array

    @classmethod
    def drawn(cls, size: tuple[int, int], rng: np.random.Generator) -> "Jumps":
        """`size` counts the people and their effects."""
        shape = (TRIES, *size)
        share = max(size[1], 1) ** -rng.random((*shape[:2], 1))  # from one effect to all
        hurdle = -rng.standard_exponential(shape[:2])
        return cls(rng.random(shape) < share, rng.standard_normal(shape), hurdle)


def jump(state: State, jumps: Jumps, log_likelihoods: Callable[[State], Array]) -> State:
    """`log_likelihoods` gives one per person."""

    def attempt(current: tuple[Array, Array], one: Jumps) -> tuple[tuple[Array, Array], None]:
        e, before = current
        proposed = jnp.where(one.redrawn, one.e, e)
        after = log_likelihoods(state._replace(e=proposed))
        taken = after - before > one.hurdle
        return (jnp.where(taken[:, None], proposed, e), jnp.where(taken, after, before)), None

    (e, _), _ = jax.lax.scan(attempt, (state.e, log_likelihoods(state)), jumps)
    return state._replace(e=e)
