"""One transition of NumPyro's NUTS, as it is compiled."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from numpyro.infer.hmc_util import build_tree, euclidean_kinetic_energy

from cuefit.bayes.hierarchy import Hierarchy, Population
from cuefit.bayes.sampler.geometry import Geometry, State
from cuefit.bayes.sampler.leapfrog import Point, splitting_leapfrog
from cuefit.models.parameters import Array
from cuefit.models.similarity import for_gradients

MOST_DOUBLINGS = 10
"""Of a NUTS trajectory, as by default in NumPyro."""


class Draws(NamedTuple):
    """One draw, or arrays that begin with axes of chains and draws."""

    state: State
    stats: dict[str, Array]
    """Under the names that ArviZ expects."""


class Chance(NamedTuple):
    """A step's random numbers. Those that NumPy can draw need not be compiled."""

    momentum: Array
    key: Array

    @classmethod
    def drawn(cls, state: State, rng: np.random.Generator) -> "Chance":
        return cls(
            rng.standard_normal(sum(each.size for each in state)),
            rng.integers(2**32, size=2, dtype=np.uint32),
        )


class Limits(NamedTuple):
    step_size: float
    doublings: int
    """The most of the trajectory."""
    halvings: int
    """The most of a single step."""


def glide(
    potential: Callable[[Array], Array], x: Array, chance: Chance, limits: Limits
) -> tuple[Array, dict[str, Array]]:
    """The next draw of a density with unit masses, and its statistics."""
    with_gradient = jax.jit(jax.value_and_grad(potential))  # so that it is traced once
    value, gradient = with_gradient(x)
    tree = build_tree(
        splitting_leapfrog(with_gradient, limits.halvings),
        euclidean_kinetic_energy,
        (x, chance.momentum, value, Point(value, gradient, jnp.array(0), jnp.array(False))),
        jnp.ones_like(chance.momentum),
        limits.step_size,
        jax.random.wrap_key_data(chance.key, impl="threefry2x32"),
        max_tree_depth=(limits.doublings, MOST_DOUBLINGS),
    )
    left, right = tree.z_left_grad, tree.z_right_grad
    return tree.z_proposal, {
        "diverging": tree.diverging & ~left.one_way & ~right.one_way,
        "acceptance_rate": tree.sum_accept_probs / tree.num_proposals,
        "n_steps": left.cost + right.cost,
        "energy": tree.z_proposal_energy,
        "step_size": limits.step_size,
    }


def transition(
    hierarchy: Hierarchy,
    state: State,
    chance: Chance,
    limits: Limits,
    geometry: Geometry,
    population: Population,
    data: Any,
) -> Draws:
    """`data` are the hierarchy's. The geometry takes the place of a mass matrix."""

    def potential(x: Array) -> Array:
        state, volume = geometry.state(x, population)
        log_likelihood = hierarchy.log_likelihood(population.people(*state), data)
        return -(population.log_prior(*state) + volume + log_likelihood)

    with for_gradients():
        x, stats = glide(potential, geometry.vector(state, population), chance, limits)
    return Draws(geometry.state(x, population)[0], stats)
