"""Intervals from refitting: to data simulated from each fit or, for WSSD, to resampled trials."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from statistics import NormalDist
from typing import NamedTuple
from zlib import crc32

import numpy as np

from cuefit.engine.candidate import Candidate, Case
from cuefit.engine.constraints import Slot
from cuefit.engine.curvature import TAIL, correction, is_noise
from cuefit.engine.design import Answers, Design, number_rows
from cuefit.engine.simulation import Simulator, single_trials
from cuefit.engine.solve import Solution, chunks, solve
from cuefit.execution.workers import Workers
from cuefit.fitting.intervals.wald import Interval
from cuefit.fitting.tabulate import Entry, derived
from cuefit.models.parameters import Array
from cuefit.responses.joint import Joint
from cuefit.responses.response import Wssd


class _Task(NamedTuple):
    position: int
    design: Design
    solution: Solution
    seed: int
    numbers: list[int]


def bootstrap(
    candidates: Sequence[Candidate],
    entries: Sequence[Entry],
    names: Sequence[str],
    count: int,
    workers: Workers,
) -> list[Entry]:
    """The entries with intervals from `count` refits each. `names` tell the groups apart."""
    tasks, owners = [], []
    for i, (group, candidate, design, solution, *_) in enumerate(entries):
        if design and solution and solution.n_parameters and "no finite fit" not in solution.flags:
            seed, position = crc32(names[group].encode()), candidates.index(candidate)
            for numbers in chunks([Case(design, design.answers, design.fitted)] * count):
                tasks.append(_Task(position, design, solution._replace(outputs={}), seed, numbers))
                owners.append(i)
    refits: dict[int, list[Array | None]] = defaultdict(list)
    sizes = [len(task.numbers) for task in tasks]
    for i, rows in zip(owners, workers.map(_refit, candidates, tasks, sizes), strict=True):
        refits[i] += rows
    return [_with_intervals(entry, refits[i]) for i, entry in enumerate(entries)]


def _refit(candidates: Sequence[Candidate], task: _Task) -> list[Array | None]:
    """Each refit's values, derived ones included, and whether each is open. None if it failed."""
    candidate, design = candidates[task.position], task.design
    if not isinstance(candidate.objective, Joint):  # the others never fitted the late trials
        design = replace(
            design, answers=design.answers._replace(timed_out=0 * design.answers.count)
        )
    design = single_trials(design)
    draw = _drawing(candidate, design, task.solution)
    generators = (np.random.default_rng([candidate.seed, task.seed, i]) for i in task.numbers)
    cases = [Case(design, draw(rng), design.fitted, predict=False) for rng in generators]
    return [
        _row(candidate, design, refit) if refit and "no finite fit" not in refit.flags else None
        for refit in solve(candidate, cases)
    ]


def _drawing(
    candidate: Candidate, design: Design, solution: Solution
) -> Callable[[np.random.Generator], Answers]:
    # WSSD has no distribution of RTs to simulate from, and its trials repeat.
    if isinstance(candidate.objective, Wssd):
        return partial(_resampled, design.answers, *_cells(design))
    layout, values = candidate.layout(design.levels), dict(solution.values)
    inflation = correction(solution.scores["fitted"]["n"], layout, candidate.objective).inflation
    if inflation > 1:
        values["sigma"] = values["sigma"] * inflation
    return partial(Simulator(candidate, design).draw, values)


def _cells(design: Design) -> tuple[Array, Array, Array]:
    """The trials ordered by stimulus and condition; and where each trial's kind starts and ends."""
    cell, _ = number_rows(design.level, design.probe, design.fitted, design.answers.count)
    ends = np.bincount(cell).cumsum()
    return np.argsort(cell, kind="stable"), np.r_[0, ends][cell], ends[cell]


def _resampled(
    answers: Answers, order: Array, first: Array, last: Array, rng: np.random.Generator
) -> Answers:
    picked = order[rng.integers(first, last)]
    rt = None if answers.rt is None else answers.rt[picked]
    if rt is not None and answers.rt_variance is not None:  # a summary gives their mean and SD
        rt = rng.normal(rt, np.sqrt(answers.rt_variance[picked]))
    return answers._replace(response=answers.response[picked], rt=rt, rt_variance=None)


def _row(candidate: Candidate, design: Design, solution: Solution) -> Array:
    """A value is open if the data do not determine it, or if only the search's limit stopped it."""
    layout = candidate.layout(design.levels)
    ends = [(layout.slots[place].low, layout.slots[place].high) for place in layout.order]
    at_end = (solution.estimates[:, None] == ends).any(1)
    more = list(derived(candidate, design, solution).values())
    is_open = np.isnan(solution.standard_errors) & ~at_end
    return np.array([np.r_[solution.estimates, more], np.r_[is_open, ~np.isfinite(more)]])


def _with_intervals(entry: Entry, refits: list[Array | None]) -> Entry:
    _, candidate, design, solution, *_ = entry
    if not (design and solution and refits):
        return entry
    estimates, is_open = _row(candidate, design, solution)
    kept = np.array([row for row in refits if row is not None and row.shape[1] == len(estimates)])
    failed, layout = len(refits) - len(kept), candidate.layout(design.levels)
    inflation, quantile = correction(solution.scores["fitted"]["n"], layout, candidate.objective)
    valid = failed <= TAIL * len(refits) and inflation >= 1  # more failures could hide a tail
    slots = [layout.slots[place] for place in layout.order]
    slots += [Slot("", "", -np.inf, np.inf)] * (len(estimates) - len(slots))
    intervals = []
    for i, slot in enumerate(slots):
        if is_open[i] or not valid:
            intervals.append(Interval())
        elif is_noise(slot, candidate.objective):
            # A refit understates the sigma that it was drawn from as the fit does the true one.
            pivots = inflation * estimates[i] ** 2 / kept[:, 0, i]
            intervals.append(_percentiles(slot, pivots, kept[:, 1, i] > 0, TAIL))
        else:
            # The tails move out as far as t lies beyond z (Hesterberg, 2015).
            tail = NormalDist().cdf(-quantile)
            intervals.append(_percentiles(slot, kept[:, 0, i], kept[:, 1, i] > 0, tail))
    flags = solution.flags + [f"bootstrap refits failed: {failed}"] * (failed > 0)
    return entry._replace(solution=solution._replace(flags=flags), intervals=intervals)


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
