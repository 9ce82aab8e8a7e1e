"""Intervals from refitting: to data simulated from each fit or, for WSSD, to resampled trials."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from statistics import NormalDist
from typing import NamedTuple
from zlib import crc32

import numpy as np

from cuefit.engine.candidate import Candidate
from cuefit.engine.constraints import Slot
from cuefit.engine.curvature import TAIL, correction, is_noise
from cuefit.engine.simulation import Simulator
from cuefit.engine.solve import Solution, chunks, solve
from cuefit.execution.workers import Workers
from cuefit.fitting.intervals.wald import Interval
from cuefit.fitting.solving import Fit
from cuefit.fitting.tabulate import derived
from cuefit.models.parameters import Array
from cuefit.problems.problem import Answers, Problem


class _Refits(NamedTuple):
    position: int
    problem: Problem
    solution: Solution
    seed: int
    numbers: list[int]


def bootstrap(
    candidates: Sequence[Candidate],
    fits: Sequence[Fit],
    names: Sequence[str],
    count: int,
    workers: Workers,
) -> list[Fit]:
    """The fits with intervals from `count` refits each. `names` tell the groups apart."""
    tasks, owners = [], []
    for i, (group, candidate, problem, solution, *_) in enumerate(fits):
        if problem and solution and solution.n_parameters and "no finite fit" not in solution.flags:
            seed, position = crc32(names[group].encode()), candidates.index(candidate)
            for numbers in chunks([problem] * count):
                tasks.append(
                    _Refits(position, problem, solution._replace(outputs={}), seed, numbers)
                )
                owners.append(i)
    refits: dict[int, list[Array | None]] = defaultdict(list)
    sizes = [len(task.numbers) for task in tasks]
    for i, rows in zip(owners, workers.map(_refit, candidates, tasks, sizes), strict=True):
        refits[i] += rows
    return [_with_intervals(fit, refits[i]) for i, fit in enumerate(fits)]


def _refit(candidates: Sequence[Candidate], task: _Refits) -> list[Array | None]:
    """Each refit's values, derived ones included, and whether each is open. None if it failed."""
    candidate, problem = candidates[task.position], task.problem
    if not candidate.response.censors:  # the late trials were never fitted
        problem = replace(
            problem, answers=problem.answers._replace(timed_out=0 * problem.answers.count)
        )
    problem = replace(problem.single_trials(), held_out={}, keep_outputs=False, intervals=False)
    draw = _drawing(candidate, problem, task.solution)
    generators = (np.random.default_rng([candidate.seed, task.seed, i]) for i in task.numbers)
    drawn = [replace(problem, answers=draw(rng)) for rng in generators]
    return [
        _row(candidate, problem, refit) if refit and "no finite fit" not in refit.flags else None
        for refit in solve(candidate, drawn)
    ]


def _drawing(
    candidate: Candidate, problem: Problem, solution: Solution
) -> Callable[[np.random.Generator], Answers]:
    if resample := candidate.response.resampler(problem):
        return resample
    layout, values = candidate.layout(problem.levels), dict(solution.values)
    inflation = correction(solution.scores["fitted"]["n"], layout, candidate.response).inflation
    if inflation > 1 and (noise := candidate.response.noise):
        values[noise] = values[noise] * inflation
    return partial(Simulator(candidate, problem).draw, values)


def _row(candidate: Candidate, problem: Problem, solution: Solution) -> Array:
    """A value is open if the data do not determine it, or if only the search's limit stopped it."""
    layout = candidate.layout(problem.levels)
    at_end = (solution.estimates == layout.ranges).any(0)
    more = list(derived(candidate, problem, solution).values())
    is_open = np.isnan(solution.standard_errors) & ~at_end
    return np.array([np.r_[solution.estimates, more], np.r_[is_open, ~np.isfinite(more)]])


def _with_intervals(fit: Fit, refits: list[Array | None]) -> Fit:
    _, candidate, problem, solution, *_ = fit
    if not (problem and solution and refits):
        return fit
    estimates, is_open = _row(candidate, problem, solution)
    kept = np.array([row for row in refits if row is not None and row.shape[1] == len(estimates)])
    failed, layout = len(refits) - len(kept), candidate.layout(problem.levels)
    inflation, quantile = correction(solution.scores["fitted"]["n"], layout, candidate.response)
    valid = failed <= TAIL * len(refits) and inflation >= 1  # more failures could hide a tail
    slots = [layout.slots[place] for place in layout.order]
    slots += [Slot("", "", -np.inf, np.inf)] * (len(estimates) - len(slots))
    intervals = []
    for i, slot in enumerate(slots):
        if is_open[i] or not valid:
            intervals.append(Interval())
        elif is_noise(slot, candidate.response):
            # A refit understates the sigma that it was drawn from as the fit does the true one.
            pivots = inflation * estimates[i] ** 2 / kept[:, 0, i]
            intervals.append(_percentiles(slot, pivots, kept[:, 1, i] > 0, TAIL))
        else:
            # The tails move out as far as t lies beyond z (Hesterberg, 2015).
            tail = NormalDist().cdf(-quantile)
            intervals.append(_percentiles(slot, kept[:, 0, i], kept[:, 1, i] > 0, tail))
    fit = fit._replace(intervals=intervals)
    return fit.flagged(f"bootstrap refits failed: {failed}") if failed else fit


def _percentiles(slot: Slot, values: Array, is_open: Array, tail: float) -> Interval:
    """Open values count as the end of the range on their side. If none vary, it is blank."""
    if is_open.all() or np.ptp(values) <= 1e-9 * abs(values).max():
        return Interval()
    ends = np.where(values > np.median(values[~is_open]), slot.high, slot.low)
    ordered = np.sort(np.where(is_open, ends, values))
    rank = max(int(tail * (len(values) + 1) + 1e-9), 1)
    low, high = np.clip([ordered[rank - 1], ordered[-rank]], slot.low, slot.high)
    if low == high:
        return Interval()
    return Interval(values.std(ddof=1) if np.isfinite(high - low) else np.nan, low, high)
