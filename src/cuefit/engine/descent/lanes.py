"""The compiled loop: several descents side by side, each replaced by the next when it ends.

A small problem is evaluated by kernels that take longer to launch than to run, so lanes that
share each launch cost little more than one.
"""

from collections.abc import Callable
from operator import itemgetter
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from cuefit.engine.descent.solver import Descent, Limits, Quadratic, advance, has_ended, unstarted
from cuefit.models.parameters import Array

Evaluate = Callable[[Array, Array], tuple[Quadratic, Any]]
"""From a problem's position and a point on it: the loss nearby, and the model's outputs."""


class Jobs(NamedTuple):
    """One entry for each descent. A point's coordinates that move come first."""

    problem: Array
    points: Array
    limits: Limits


class _Lanes(NamedTuple):
    job: Array
    """That of each lane. Beyond the last one, the lane is idle."""
    descents: Descent
    outputs: Any
    ends: Array


def run_jobs(evaluate: Evaluate, width: int, jobs: Jobs, count: Array) -> tuple[Array, Any, Array]:
    """Do the first `count` jobs.

    The result has a row for each job: its loss, whether it converged, and the coordinates that
    moved. Each lane's last outputs and information follow.
    """
    size, moving = jobs.limits.lower.shape
    each_evaluated = jax.jit(_side_by_side(evaluate, width))  # traced once, and used twice

    def step(lanes: _Lanes) -> _Lanes:
        problem, points, limits = jax.tree.map(itemgetter(lanes.job.clip(max=count - 1)), jobs)
        trials = jnp.concatenate([lanes.descents.trial, points[:, moving:]], axis=1)
        there, outputs = each_evaluated(problem, trials)
        descents = _side_by_side(advance, width)(lanes.descents, there, limits)
        ended = has_ended(descents, limits)
        reached = jnp.column_stack([descents.here.loss, descents.converged, descents.point])
        ends = lanes.ends.at[lanes.job].set(reached, mode="drop", unique_indices=True)
        job = jnp.where(ended, lanes.job.max() + ended.cumsum(), lanes.job)
        return _Lanes(job, _where(ended, begun(job), descents), (outputs, there.information), ends)

    def begun(job: Array) -> Descent:
        return jax.vmap(unstarted)(jobs.points[job.clip(max=count - 1), :moving])

    first = jnp.arange(width)
    there, outputs = each_evaluated.eval_shape(jobs.problem[:width], jobs.points[:width])
    blank = jax.tree.map(jnp.zeros_like, (outputs, there.information))
    start = _Lanes(first, begun(first), blank, jnp.zeros((size, 2 + moving)))
    last = jax.lax.while_loop(lambda lanes: lanes.job.min() < count, step, start)
    return last.ends, *last.outputs


def _side_by_side(function: Callable[..., Any], width: int) -> Callable[..., Any]:
    """`jax.vmap`, but a single lane keeps the branches that it would turn into both sides."""
    if width > 1:
        return jax.vmap(function)
    return lambda *lanes: jax.tree.map(
        lambda a: jnp.asarray(a)[None], function(*jax.tree.map(itemgetter(0), lanes))
    )


def _where(chosen: Array, first: Any, second: Any) -> Any:
    """Choose between two trees of arrays along their first axis."""
    return jax.tree.map(
        lambda a, b: jnp.where(chosen.reshape(-1, *[1] * (a.ndim - 1)), a, b), first, second
    )
