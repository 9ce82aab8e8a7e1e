"""Cases of one shape, and the one compiled function that descends on any of them."""

from collections.abc import Sequence
from functools import cached_property, partial
from operator import itemgetter
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from cuefit.engine.candidate import Candidate, Case, Problem
from cuefit.engine.layout import Layout
from cuefit.engine.solver import Limits, Quadratic, descend, quadratic
from cuefit.execution.runtime import compiled
from cuefit.models.parameters import Array, Scales, Values
from cuefit.responses.response import Arrays

JOBS = 512
"""Descents per call. The count used is an argument, so any number shares one compilation."""


def capacity(case: Case) -> int:
    """How many cases of this size make a batch: fewer if large, to bound memory and share work."""
    x = case.design.inputs
    work = max(x.probes.size * (len(x.exemplars) if x.strength.any() else 16), 4 * len(case.fitted))
    return max(64 >> (work >> 17).bit_length(), 1)


class Reached(NamedTuple):
    points: Array
    loss: Array
    converged: Array


class Batch:
    def __init__(self, candidate: Candidate, cases: Sequence[Case], problems: Sequence[Problem]):
        self.candidate, self.cases, self.problems = candidate, cases, problems
        self.layout = candidate.layout(cases[0].design.levels)
        self.scales = Scales(*map(np.stack, zip(*(p.scales for p in problems), strict=True)))
        self.box, self.typical = self.layout.boxes(self.scales)
        self.outputs: Arrays = {}
        """With `information`: for each case, at the last point that was evaluated."""
        self.information = np.zeros((len(cases), self.layout.n_moving, self.layout.n_moving))

    def __len__(self) -> int:
        return len(self.cases)

    def decode(self, points: Array) -> dict[str, Array]:
        """Of `(cases, any number, slots)` points."""
        return self.layout.decode(points, Scales(*(each[:, None] for each in self.scales)))

    def encode(self, starts: Sequence[Sequence[Values]], base: Array) -> Array:
        """Points for each case's list of starts. `base` fills in what a start does not name."""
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
    def _stacked(self) -> Problem:
        size = max(capacity(self.cases[0]), len(self))
        padded = [*self.problems, *[self.problems[0]] * (size - len(self))]
        return jax.device_put(jax.tree.map(lambda *arrays: np.array(arrays), *padded))

    def evaluate(self, case: Array, points: Array) -> Array:
        """The loss at each point, on its case."""
        return self.descend(case, points, 1).loss

    def descend(
        self,
        case: Array,
        points: Array,
        evaluations: int,
        tolerance: float = 0.0,
        rival: Array = np.inf,
        held: Array = False,
        box: Array | None = None,
    ) -> Reached:
        """Descend from each point, on its case, without moving the slots that are `held`.

        `box` gives each descent limits of its own, `(2, descents, slots)`.
        """
        moving, each = self.layout.n_moving, np.ones(len(case))
        box = np.where(held, points, self.box[:, case] if box is None else box)[..., :moving]
        jobs = (
            case,
            points,
            Limits(box[0], box[1], each * evaluations, each * tolerance, each * rival),
        )
        reached = Reached(points.copy(), np.empty(len(case)), np.empty(len(case), bool))
        key = (self.candidate.code, self.layout.signature)
        function = partial(_run_jobs, self.candidate, self.layout)
        for first in range(0, len(case), JOBS):
            used = np.arange(first, min(first + JOBS, len(case)))
            padded = jax.tree.map(itemgetter(np.resize(used, JOBS)), jobs)
            arguments = (self._stacked, padded, len(used))
            per_job, per_case = compiled(key, function, *arguments)(*arguments)
            ends, loss, converged = (np.asarray(a)[: len(used)] for a in per_job)
            reached.points[used, :moving], reached.converged[used] = ends, converged
            reached.loss[used] = np.where(np.isnan(loss), np.inf, loss)
            self.outputs = {name: np.asarray(output) for name, output in per_case[0].items()}
            self.information = np.asarray(per_case[1])[: len(self)]
        return reached


def _run_jobs(
    candidate: Candidate, layout: Layout, problems: Problem, jobs: Any, count: Array
) -> Any:
    """One job after another: side by side, every descent would last as long as the slowest."""
    moving = layout.n_moving

    @jax.jit  # traced once, for its shapes and for the loop
    def evaluate(problem: Problem, rest: Array, at: Array) -> tuple[Quadratic, Arrays]:
        def outputs(at: Array) -> Arrays:
            values = layout.decode(jnp.concatenate([at, rest]), problem.scales)
            return candidate.outputs(layout, values, problem)

        derivative = jax.vmap(lambda along: jax.jvp(outputs, (at,), (along,)), out_axes=(None, 0))
        found, jacobians = derivative(jnp.eye(moving))
        return quadratic(
            candidate.objective.terms(found, problem.observed), found, jacobians
        ), found

    def run(i: Array, results: Any) -> Any:
        case, point, limits = jax.tree.map(itemgetter(i), jobs)
        start = point[:moving]
        on_case = partial(evaluate, jax.tree.map(itemgetter(case), problems), point[moving:])
        if moving:
            end = descend(on_case, start, blank, limits)
            per_job = (end.point, end.here.loss, end.converged)
            per_case = (end.outputs, end.here.information)
        else:
            here, outputs = on_case(start)
            per_job, per_case = (start, here.loss, True), (outputs, here.information)
        return (
            jax.tree.map(lambda whole, one: whole.at[i].set(one), results[0], per_job),
            jax.tree.map(lambda whole, one: whole.at[case].set(one), results[1], per_case),
        )

    points, problem = jobs[1], jax.tree.map(itemgetter(0), problems)
    _, blank = evaluate.eval_shape(problem, points[0, moving:], points[0, :moving])
    blank, n_cases = jax.tree.map(jnp.zeros_like, blank), len(problems.inputs.probes)
    per_job = (points[:, :moving], jnp.zeros(JOBS), jnp.zeros(JOBS, bool))
    per_case = jax.tree.map(
        lambda a: jnp.zeros((n_cases, *a.shape)), (blank, jnp.zeros((moving, moving)))
    )
    return jax.lax.fori_loop(0, count, run, (per_job, per_case))
