"""Problems of one shape, and the one compiled function that descends on any of them."""

from collections.abc import Sequence
from functools import cached_property, partial
from operator import itemgetter
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from cuefit.engine.candidate import Candidate, Reduced
from cuefit.engine.layout import Layout
from cuefit.engine.solver import Limits, Quadratic, descend, quadratic
from cuefit.execution.runtime import compiled
from cuefit.models.parameters import Array, Scales, Values
from cuefit.problems.arrays import SMALLEST
from cuefit.problems.problem import Problem
from cuefit.responses.sums import Arrays

JOBS = 512
"""Descents per call. The count used is an argument, so any number shares one compilation."""
LARGEST_BATCH = 64
SMALL_PROBLEM = 2**17
"""In numbers that one evaluation works through. Each doubling beyond it halves the batch."""


def capacity(problem: Problem) -> int:
    """How many problems of this size make a batch: fewer if large, to bound memory."""
    x = problem.inputs
    exemplars = len(x.exemplars) // problem.memories if x.strength.any() else SMALLEST
    work = max(x.probes.size * exemplars, 4 * len(problem.fitted))
    halvings = (work // SMALL_PROBLEM).bit_length()
    return max(LARGEST_BATCH // 2**halvings, 1)


class Optima(NamedTuple):
    """Where descents ended. The first three have one entry per descent."""

    points: Array
    loss: Array
    converged: Array
    outputs: Arrays
    """With `information`: for each problem of the batch, at the last point that was tried on it."""
    information: Array
    confirmed: Array = None
    """After a search: whether the starts agreed well enough to make a better optimum unlikely."""

    def outputs_of(self, problem: int) -> Arrays:
        return {name: output[problem] for name, output in self.outputs.items()}


class Batch:
    def __init__(
        self, candidate: Candidate, problems: Sequence[Problem], reduced: Sequence[Reduced]
    ):
        self.candidate, self.problems, self.reduced = candidate, problems, reduced
        self.layout = candidate.layout(problems[0].levels)
        self.scales = Scales(*map(np.stack, zip(*(each.scales for each in reduced), strict=True)))
        self.box, self.typical = self.layout.boxes(self.scales)

    def __len__(self) -> int:
        return len(self.problems)

    def decode(self, points: Array) -> dict[str, Array]:
        """Of `(problems, any number, slots)` points."""
        return self.layout.decode(points, Scales(*(each[:, None] for each in self.scales)))

    def encode(self, starts: Sequence[Sequence[Values]], base: Array) -> Array:
        """Points for each problem's list of starts. `base` fills in what a start does not name."""
        given: dict[str, Array] = {}
        for i, each in enumerate(starts):
            for j, start in enumerate(each):
                for name, value in start.items():
                    if name not in given and (block := self.layout.block_of(name)):
                        given[name] = np.full((len(starts), len(each), *block.index.shape), np.nan)
                    if name in given:
                        given[name][i, j] = value
        base = np.broadcast_to(base, (len(starts), len(starts[0]), base.shape[-1]))
        points = self.layout.encode(given, base, Scales(*(s[:, None] for s in self.scales)))
        return np.clip(np.where(np.isnan(points), base, points), *self.box[:, :, None])

    @cached_property
    def _stacked(self) -> Reduced:
        size = max(capacity(self.problems[0]), len(self))
        padded = [*self.reduced, *[self.reduced[0]] * (size - len(self))]
        return jax.device_put(jax.tree.map(lambda *arrays: np.array(arrays), *padded))

    def evaluate(self, problem: Array, points: Array) -> Array:
        """The loss at each point, on its problem."""
        return self.descend(problem, points, 1).loss

    def at(self, points: Array) -> Optima:
        """The loss, the outputs and the information at one point for each problem."""
        return self.descend(np.arange(len(self)), points, 1)._replace(points=points)

    def descend(
        self,
        problem: Array,
        points: Array,
        evaluations: int,
        tolerance: float = 0.0,
        rival: Array = np.inf,
        held: Array = False,
        box: Array | None = None,
    ) -> Optima:
        """Descend from each point, on its problem, without moving the slots that are `held`.

        `box` gives each descent limits of its own, `(2, descents, slots)`.
        """
        moving, each = self.layout.n_moving, np.ones(len(problem))
        box = np.where(held, points, self.box[:, problem] if box is None else box)[..., :moving]
        jobs = (
            problem,
            points,
            Limits(box[0], box[1], each * evaluations, each * tolerance, each * rival),
        )
        ends, loss, converged = points.copy(), np.empty(len(problem)), np.empty(len(problem), bool)
        key = (self.candidate.code, self.layout.signature)
        function = partial(_run_jobs, self.candidate, self.layout)
        for first in range(0, len(problem), JOBS):
            used = np.arange(first, min(first + JOBS, len(problem)))
            padded = jax.tree.map(itemgetter(np.resize(used, JOBS)), jobs)
            arguments = (self._stacked, padded, len(used))
            per_job, per_problem = compiled(key, function, *arguments)(*arguments)
            ends[used, :moving], loss[used], converged[used] = (
                np.asarray(array)[: len(used)] for array in per_job
            )
        outputs, information = jax.tree.map(
            lambda array: np.asarray(array)[: len(self)], per_problem
        )
        return Optima(ends, np.where(np.isnan(loss), np.inf, loss), converged, outputs, information)


def _run_jobs(candidate: Candidate, layout: Layout, batch: Reduced, jobs: Any, count: Array) -> Any:
    """One job after another: side by side, every descent would last as long as the slowest."""
    moving = layout.n_moving

    @jax.jit  # traced once, for its shapes and for the loop
    def evaluate(reduced: Reduced, rest: Array, at: Array) -> tuple[Quadratic, Arrays]:
        def outputs(at: Array) -> Arrays:
            values = layout.decode(jnp.concatenate([at, rest]), reduced.scales)
            return candidate.outputs(layout, values, reduced)

        derivative = jax.vmap(lambda along: jax.jvp(outputs, (at,), (along,)), out_axes=(None, 0))
        found, jacobians = derivative(jnp.eye(moving))
        return quadratic(candidate.response.terms(found, reduced.observed), found, jacobians), found

    def run(i: Array, results: Any) -> Any:
        problem, point, limits = jax.tree.map(itemgetter(i), jobs)
        start = point[:moving]
        on_problem = partial(evaluate, jax.tree.map(itemgetter(problem), batch), point[moving:])
        if moving:
            end = descend(on_problem, start, blank, limits)
            per_job = (end.point, end.here.loss, end.converged)
            per_problem = (end.outputs, end.here.information)
        else:
            here, outputs = on_problem(start)
            per_job, per_problem = (start, here.loss, True), (outputs, here.information)
        return (
            jax.tree.map(lambda whole, one: whole.at[i].set(one), results[0], per_job),
            jax.tree.map(lambda whole, one: whole.at[problem].set(one), results[1], per_problem),
        )

    points, first = jobs[1], jax.tree.map(itemgetter(0), batch)
    _, blank = evaluate.eval_shape(first, points[0, moving:], points[0, :moving])
    blank, n_problems = jax.tree.map(jnp.zeros_like, blank), len(batch.inputs.probes)
    per_job = (points[:, :moving], jnp.zeros(JOBS), jnp.zeros(JOBS, bool))
    per_problem = jax.tree.map(
        lambda a: jnp.zeros((n_problems, *a.shape)), (blank, jnp.zeros((moving, moving)))
    )
    return jax.lax.fori_loop(0, count, run, (per_job, per_problem))
