"""The three functions that are compiled for a model. Each takes the arrays of a whole batch."""

from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from cuefit.engine.candidate import Candidate, Reduced
from cuefit.engine.descent.lanes import Jobs, run_jobs
from cuefit.engine.descent.solver import Quadratic, quadratic
from cuefit.engine.layout import Layout
from cuefit.models.parameters import Array
from cuefit.models.similarity import for_gradients
from cuefit.responses.sums import Arrays


class Objective(NamedTuple):
    """What is compiled in: a model, its coordinates, and how many descents run side by side."""

    candidate: Candidate
    layout: Layout
    width: int

    def outputs(self, reduced: Reduced, point: Array) -> Arrays:
        values = self.layout.decode(point, reduced.scales)
        return self.candidate.outputs(self.layout, values, reduced)

    def loss(self, reduced: Reduced, point: Array) -> Array:
        return self.candidate.response.terms(self.outputs(reduced, point), reduced.observed).loss


def descents(objective: Objective, batch: Reduced, jobs: Jobs, count: Array) -> Any:
    """As `run_jobs`."""
    moving = objective.layout.n_moving

    def evaluate(problem: Array, point: Array) -> tuple[Quadratic, Arrays]:
        reduced = jax.tree.map(itemgetter(problem), batch)

        def outputs(at: Array) -> Arrays:
            return objective.outputs(reduced, jnp.concatenate([at, point[moving:]]))

        def derivative(along: Array) -> tuple[Arrays, Arrays]:
            return jax.jvp(outputs, (point[:moving],), (along,))

        found, jacobians = jax.vmap(derivative, out_axes=(None, 0))(jnp.eye(moving))
        terms = objective.candidate.response.terms(found, reduced.observed)
        return quadratic(terms, found, jacobians), found

    return run_jobs(evaluate, objective.width, jobs, count)


def losses(objective: Objective, batch: Reduced, problem: Array, points: Array) -> Array:
    """At several points of one problem. Without derivatives, each costs a tenth of a step."""
    reduced = jax.tree.map(itemgetter(problem), batch)
    return jax.vmap(partial(objective.loss, reduced))(points)


def loss_and_gradient(objective: Objective, batch: Reduced, problem: Array, point: Array) -> Any:
    """In reverse mode, whose cost does not grow with the number of coordinates."""
    reduced = jax.tree.map(itemgetter(problem), batch)
    with for_gradients():
        return jax.value_and_grad(partial(objective.loss, reduced))(point)
