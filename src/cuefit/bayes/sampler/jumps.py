"""Moves that need no gradient: Metropolis jumps of each person, and Gibbs steps of the group.

Given the group, people are independent, so each accepts or refuses a jump alone. A jump draws some
of the person's effects afresh from the population, wholly or in part, and is accepted by its
likelihood ratio. Far jumps reach what NUTS cannot glide to, such as a person's second mode: for
`bound-conjunctive` on the categories example, the worst participant's R-hat was 10.8 after 400
draws without them, and 1.16 after 200 with them. Near ones cross cliffs, at which NUTS stalls.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from cuefit.bayes.hierarchy import Hierarchy, Population
from cuefit.bayes.sampler.geometry import State
from cuefit.models.parameters import Array

TRIES = 10
"""For each person, in one round."""
NEAR = (0.3, 2.0)
"""The shortest and the longest near jump, in SDs between people."""


class Jumps(NamedTuple):
    """The random numbers of one round, with axes of tries and people."""

    fresh: Array
    """The share of each effect's variance that is drawn afresh."""
    e: Array
    hurdle: Array

    @classmethod
    def drawn(cls, size: tuple[int, int], rng: np.random.Generator, near: bool = False) -> "Jumps":
        """`size` counts the people and their effects."""
        shape, each = (1 + TRIES, *size), (1 + TRIES, size[0], 1)
        share = max(size[1], 1) ** -rng.random(each)  # from one effect to all
        lots = rng.random(shape)
        chosen = lots <= np.maximum(share, lots.min(-1, keepdims=True, initial=1))
        length = np.exp(rng.uniform(np.log(NEAR[0]), np.log(NEAR[1]), each)) if near else np.inf
        fresh = np.where(chosen, np.minimum(length**2 / chosen.sum(-1, keepdims=True), 1), 0)
        fresh[0] = 0  # this try scores the present state, so that the likelihood is compiled once
        return cls(fresh, rng.standard_normal(shape), -rng.standard_exponential(shape[:2]))


def jump(
    hierarchy: Hierarchy, state: State, jumps: Jumps, population: Population, data: Any
) -> tuple[Array, Array]:
    """The effects after one round, and `(people, effects)`: how many jumps moved each."""

    def attempt(current: tuple[Array, Array], one: Jumps) -> tuple[tuple[Array, Array], Array]:
        e, before = current
        proposed = jnp.sqrt(1 - one.fresh) * e + jnp.sqrt(one.fresh) * one.e
        at = population.people(state.mean, state.sd, proposed)
        after = hierarchy.log_likelihoods(at, data)
        taken = after - before > one.hurdle
        return (jnp.where(taken[:, None], proposed, e), jnp.where(taken, after, before)), taken

    (e, _), taken = jax.lax.scan(attempt, (state.e, jnp.full(len(state.e), -jnp.inf)), jumps)
    return e, (taken[..., None] & (jumps.fresh > 0)).sum(0)


def regrouped(state: State, population: Population, rng: np.random.Generator) -> State:
    """New means and SDs for the same people. The likelihood stays as it is, so this is free."""
    effects, family, prior = population.effects, population.family, population.prior_sd**-2
    n_people, each = len(state.e), state.sd[family]
    if n_people < 2:
        return state
    # The means move by some amount of each effect, which every person gives up. It is in SDs.
    moved = effects * each
    precision = n_people * np.eye(len(each)) + moved.T * prior @ moved
    pull = state.e.sum(0) - prior * (state.mean - population.prior_mean) @ moved
    noise = np.linalg.cholesky(precision) @ rng.standard_normal(len(each))
    shift = np.linalg.solve(precision, pull + noise)
    e = state.e - shift
    # Each SD is proposed from its posterior under a flat prior, and accepted by its own prior.
    squares, count = np.bincount(family, (e**2).sum(0)), n_people * np.bincount(family)
    factor = np.sqrt(squares / rng.chisquare(count - 1))
    gain = (state.sd / population.prior_spread) ** 2 * (1 - factor**2) / 2
    factor = np.where(gain > -rng.standard_exponential(len(factor)), factor, 1)
    return State(state.mean + moved @ shift, state.sd * factor, e / factor[family])
