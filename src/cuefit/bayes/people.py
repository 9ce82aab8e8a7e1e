"""Each participant's draws, with the discrete signs put back in."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import jax
import numpy as np

from cuefit.bayes.hierarchy import Hierarchy
from cuefit.bayes.sampler.geometry import State
from cuefit.execution.runtime import compiled, numerics
from cuefit.execution.workers import spread_out
from cuefit.models.parameters import Array

CHUNK = 200
"""Draws in one compiled call. The last call is filled up with the first draws again."""


class Person(NamedTuple):
    """One unit's draws, the chains one after another."""

    at: Array
    signs: Array


def over_draws(key: Hashable, function: Callable[..., Array], draws: Any, *rest: Any) -> Array:
    """`function(draw, *rest)` for each draw. Any number of draws shares one compilation."""

    def chunk(draws: Any, *rest: Any) -> Array:
        return jax.lax.map(lambda draw: function(draw, *rest), draws)

    def evaluated(count: int, first: int) -> Array:
        taken = np.arange(first, first + CHUNK) % count
        some = jax.tree.map(lambda array: array[taken], draws)
        with numerics():
            return np.asarray(compiled(key, chunk, some, *rest, small=True)(some, *rest))

    # In threads, because Ctrl-C cannot interrupt a compilation.
    count = len(jax.tree.leaves(draws)[0])
    found = dict(spread_out(evaluated, count, range(0, count, CHUNK)))
    return np.concatenate([found[i] for i in sorted(found)])[:count]


def people_of(hierarchy: Hierarchy, state: State, rng: np.random.Generator) -> list[Person]:
    """One per unit. Signs are drawn from their exact distribution given everything else."""
    at = np.concatenate(hierarchy.population.people(*state))
    combinations = hierarchy.coordinates.combinations
    picked = np.zeros((len(at), len(hierarchy.units)), int)
    if len(combinations) > 1:
        joint = over_draws(("signs", hierarchy.key), hierarchy.log_joint, at, hierarchy.data)
        picked = (joint + rng.gumbel(size=joint.shape)).argmax(-1)
    return [
        Person(hierarchy.by_part(at)[:, unit.person, unit.part], combinations[picked[:, i]])
        for i, unit in enumerate(hierarchy.units)
    ]
