"""One transition of NumPyro's NUTS, as it is compiled."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from numpyro.infer.hmc_util import build_tree, euclidean_kinetic_energy, velocity_verlet

from cuefit.bayes.hierarchy import Hierarchy, Population
from cuefit.bayes.sampler.geometry import Geometry, State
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


@for_gradients()
def transition(
    hierarchy: Hierarchy,
    state: State,
    chance: Chance,
    step_size: Array,
    doublings: Array,
    geometry: Geometry,
    population: Population,
    data: Any,
) -> Draws:
    """`doublings` limits the trajectory, and `data` are the hierarchy's."""

    @jax.jit  # so that it is traced once
    def potential(x: Array) -> Array:
        state, volume = geometry.state(x, population)
        log_likelihood = hierarchy.log_likelihood(population.people(*state), data)
        return -(population.log_prior(*state) + volume + log_likelihood)

    # The geometry takes the place of a mass matrix.
    begin, leapfrog = velocity_verlet(potential, euclidean_kinetic_energy)
    tree = build_tree(
        leapfrog,
        euclidean_kinetic_energy,
        begin(geometry.vector(state, population), chance.momentum),
        jnp.ones_like(chance.momentum),
        step_size,
        jax.random.wrap_key_data(chance.key, impl="threefry2x32"),
        max_tree_depth=(doublings, MOST_DOUBLINGS),
    )
    stats = {
        "diverging": tree.diverging,
        "acceptance_rate": tree.sum_accept_probs / tree.num_proposals,
        "n_steps": tree.num_proposals,
        "energy": tree.z_proposal_energy,
        "step_size": step_size,
    }
    return Draws(geometry.state(tree.z_proposal, population)[0], stats)
