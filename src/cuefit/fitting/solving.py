"""One model's fit to one participant, with its folds, and how many of those are solved."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from cuefit.engine.candidate import Candidate
from cuefit.engine.solve import Solution, chunks, solve
from cuefit.execution.workers import Workers
from cuefit.fitting.settings import Settings
from cuefit.problems.problem import Problem


class Fit(NamedTuple):
    group: int
    """Its row of `study.groups`."""
    candidate: Candidate
    problem: Problem | None
    solution: Solution | None = None
    folds: Sequence["Fit"] = ()
    intervals: Sequence[Any] | None = None
    """From the bootstrap, in place of those from the curvature."""

    def flagged(self, flag: str) -> "Fit":
        flags = [*self.solution.flags, flag] if self.solution else []
        return self._replace(solution=self.solution and self.solution._replace(flags=flags))


def with_folds(fit: Fit, settings: Settings) -> Fit:
    """A fold hides some trials' responses, so it is one more problem on the same inputs."""
    if not (fit.problem and settings.cross_validate):
        return fit
    return fit._replace(folds=[fit._replace(problem=p) for p in _folds(fit.problem, settings)])


def _folds(problem: Problem, settings: Settings) -> Iterator[Problem]:
    """Each repeat holds out every fitted trial once."""
    items, answers = settings.folds == "items", problem.answers
    unit = np.arange(len(problem.rows)) if settings.split_by == "trial" else problem.stimulus
    units = np.unique(unit[problem.fitted & (answers.count + answers.timed_out > 0)])
    if len(units) < 2:
        return
    count = {"halves": 2, "items": len(units)}.get(settings.folds) or int(settings.folds)
    repeats = settings.repeats or (10 if settings.folds == "halves" else 1)
    rng = np.random.default_rng(settings.seed)
    for repeat in range(repeats):
        order = units if items else rng.permutation(units)
        for fold in range(min(count, len(units))):
            held = problem.fitted & np.isin(unit, order[fold::count])
            place = {"repeat": repeat + 1, "fold": fold + 1}
            yield replace(
                problem,
                fitted=problem.fitted & ~held,
                held_out={"test": held},
                fold=place | {"row": problem.rows[held][0]} if items else place,
                keep_outputs=False,
                intervals=False,
            )


def solved(fits: Sequence[Fit], workers: Workers | None = None) -> list[Fit]:
    """The fits and their folds with their solutions. Without `workers`, in this thread."""
    every = [each for fit in fits for each in (fit, *fit.folds)]
    candidates = list(dict.fromkeys(each.candidate for each in every))
    solutions: list[Solution | None] = [None] * len(every)
    tasks = []
    for position, candidate in enumerate(candidates):
        own = {i: f.problem for i, f in enumerate(every) if f.candidate is candidate and f.problem}
        places, problems = list(own), list(own.values())
        for turn, chunk in enumerate(chunks(problems, candidate.model.learns)):
            tasks.append((turn, position, [places[i] for i in chunk], [problems[i] for i in chunk]))
    tasks.sort(
        key=lambda task: task[:2]
    )  # the models take turns, so that they compile side by side
    work = [(position, problems) for _, position, _, problems in tasks]
    if workers:
        results = workers.map(_solve_task, candidates, work, [len(each) for _, each in work])
    else:
        results = [_solve_task(candidates, task) for task in work]
    for (_, _, places, _), found in zip(tasks, results, strict=True):
        for place, solution in zip(places, found, strict=True):
            solutions[place] = solution and Solution(*solution)  # a checkpoint returns a list

    remaining, done = iter(solutions), []
    for fit in fits:
        whole = next(remaining)
        folds = [fold._replace(solution=next(remaining)) for fold in fit.folds]
        done.append(fit._replace(solution=whole, folds=[fold for fold in folds if fold.solution]))
    return done


def _solve_task(
    candidates: Sequence[Candidate], task: tuple[int, list[Problem]]
) -> list[Solution | None]:
    return solve(candidates[task[0]], task[1])
