"""Problems of one shape, and the compiled programs that evaluate and descend on any of them."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from operator import itemgetter
from typing import Any, NamedTuple

import jax
import numpy as np

from cuefit.engine.candidate import Candidate, Reduced
from cuefit.engine.descent import programs
from cuefit.engine.descent.lanes import Jobs
from cuefit.engine.descent.quasi_newton import descend_by_gradient, natural_sizes
from cuefit.engine.descent.solver import Limits
from cuefit.execution.runtime import compiled
from cuefit.models.parameters import Array, Scales, Values
from cuefit.problems.arrays import SMALLEST
from cuefit.problems.problem import Problem
from cuefit.responses.sums import Arrays

JOBS = 256
"""Descents per call. The count used is an argument, so any number shares one compilation."""
LANES, SCREENING = 8, 64
"""So many descents, or losses alone, run side by side. More descents would leave lanes idle."""
FEW_PROBES = 64
"""Up to this many, launching a kernel takes longer than running it."""
MANY_PAIRS = 2**14
"""From so many pairs of a probe and an exemplar, the arithmetic is most of a fit's time."""
MANY_COORDINATES = 100
"""With more than this, many steps by the gradient cost less than a few by the Jacobian."""
NEAR = 1e-5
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


class Ends(NamedTuple):
    """Where descents ended, with one entry for each."""

    points: Array
    loss: Array
    converged: Array


class Optima(NamedTuple):
    """One point for each problem of a batch, and what the model makes of it."""

    points: Array
    loss: Array
    converged: Array
    outputs: Arrays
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
    def large(self) -> bool:
        x, memories = self.problems[0].inputs, self.problems[0].memories
        stored = len(x.exemplars) // memories if x.strength.any() else 1
        # A model that has summarised its memory, as prototypes do, works on the summary alone.
        summary = jax.tree.leaves(self.reduced[0].inputs.prepared, lambda leaf: leaf is None)
        work = len(x.probes) * stored
        if not self.candidate.model.learns and all(part is not None for part in summary):
            work = max(map(np.size, summary), default=0)
        return work * self.layout.n_levels >= MANY_PAIRS

    @property
    def many_coordinates(self) -> bool:
        return self.layout.n_moving > MANY_COORDINATES

    @cached_property
    def side_by_side(self) -> bool:
        """Whether its arrays are so short that a step for several points costs little more."""
        model, response = self.candidate.model, self.candidate.response
        if self.large or self.many_coordinates or response.kinks(model):
            return False
        longest = max(array.shape[1] for array in self.reduced[0].observed.values())
        return model.learns or longest <= FEW_PROBES

    def near_bounds(self, points: Array) -> Array:
        """Whether each coordinate is on a bound, or as near as a descent on rough ground gets."""
        return (points <= self.box[0] + NEAR) | (points >= self.box[1] - NEAR)

    def evaluate(self, problem: Array, points: Array) -> Array:
        """The loss at each point, on its problem."""
        return self.descend(problem, points, 1).loss

    def screen(self, problems: Array, points: Array) -> Array:
        """The same, faster, at `(problems, a multiple of SCREENING, slots)` points."""
        lots = points.reshape(len(problems), -1, SCREENING, points.shape[-1])
        losses = self._program(programs.losses, problems[0], lots[0, 0])
        found = [[losses(i, lot) for lot in own] for i, own in zip(problems, lots, strict=True)]
        return _or_infinite(np.reshape(found, points.shape[:2]))

    def at(self, points: Array) -> Optima:
        """The loss, the outputs and the information at one point for each problem."""
        jobs = self._jobs(np.arange(len(self)), points, self.box, 1, 0.0, np.inf)
        ends, outputs, information = self._in_lots(jobs, self._objective.width)
        return Optima(points, _or_infinite(ends[:, 0]), ends[:, 1] > 0, outputs, information)

    def descend(
        self,
        problem: Array,
        points: Array,
        evaluations: int,
        tolerance: float = 0.0,
        rival: Array = np.inf,
        held: Array = False,
        box: Array | None = None,
    ) -> Ends:
        """Descend from each point, on its problem, without moving the slots that are `held`.

        `box` gives each descent limits of its own, `(2, descents, slots)`.
        """
        box = np.where(held, points, self.box[:, problem] if box is None else box)
        jobs = self._jobs(problem, points, box, evaluations, tolerance, rival)
        ends = self._by_gradient(jobs) if self.many_coordinates else self._in_lots(jobs, JOBS)[0]
        points = np.concatenate([ends[:, 2:], points[:, self.layout.n_moving :]], axis=1)
        return Ends(points, _or_infinite(ends[:, 0]), ends[:, 1] > 0)

    def _jobs(self, problem: Array, points: Array, box: Array, *stops: Array) -> Jobs:
        each = np.ones(len(problem))
        lower, upper = box[..., : self.layout.n_moving]
        return Jobs(problem, points, Limits(lower, upper, *(each * stop for stop in stops)))

    def _in_lots(self, jobs: Jobs, size: int) -> Any:
        """The results of `run_jobs`, for so many jobs at a time, one lot after another."""
        lots = []
        for first in range(0, len(jobs.problem), size):
            count = min(size, len(jobs.problem) - first)
            padded = jax.tree.map(itemgetter(first + np.arange(JOBS).clip(max=count - 1)), jobs)
            results = self._program(programs.descents, padded, count)(padded, count)
            lots.append(jax.tree.map(lambda array, n=count: np.asarray(array)[:n], results))
        return lots[0] if len(lots) == 1 else jax.tree.map(lambda *a: np.concatenate(a), *lots)

    def _by_gradient(self, jobs: Jobs) -> Array:
        def evaluate(problem: Array, point: Array) -> Any:
            program = self._program(programs.loss_and_gradient, problem, point)
            return jax.tree.map(np.asarray, program(problem, point))

        each = (jax.tree.map(itemgetter(i), jobs) for i in range(len(jobs.problem)))
        return np.array(
            [descend_by_gradient(partial(evaluate, i), self._sizes[i], *job) for i, *job in each]
        )

    @cached_property
    def _sizes(self) -> list[Array]:
        return [natural_sizes(each) for each in self.at(self.typical.mean(0)).information]

    def _program(self, function: Callable[..., Any], *arguments: Any) -> Callable[..., Any]:
        """One of `programs`, compiled for such arguments, with this batch's arrays filled in."""
        key = (function, self.candidate.code, self.layout.signature, self._objective.width)
        bound, small = partial(function, self._objective), not self.large
        return partial(compiled(key, bound, self._stacked, *arguments, small=small), self._stacked)

    @cached_property
    def _objective(self) -> programs.Objective:
        return programs.Objective(self.candidate, self.layout, LANES if self.side_by_side else 1)

    @cached_property
    def _stacked(self) -> Reduced:
        size = max(capacity(self.problems[0]), len(self))
        padded = [*self.reduced, *[self.reduced[0]] * (size - len(self))]
        if size == 1:  # it may be huge, and a view saves a copy
            return jax.device_put(jax.tree.map(lambda array: np.asarray(array)[None], *padded))
        return jax.device_put(jax.tree.map(lambda *arrays: np.array(arrays), *padded))


def _or_infinite(loss: Array) -> Array:
    return np.where(np.isnan(loss), np.inf, loss)
