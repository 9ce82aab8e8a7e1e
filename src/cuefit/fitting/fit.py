"""The main job: trials in, each participant's fits out."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from cuefit.engine.candidate import Candidate, Case
from cuefit.engine.design import Answers, Design
from cuefit.engine.solve import Solution, chunks, solve
from cuefit.errors import InputError
from cuefit.execution.checkpoints import Folder
from cuefit.execution.workers import Progress, Workers
from cuefit.fitting import tabulate
from cuefit.fitting.fits import About, Fits
from cuefit.fitting.folds import held_out_folds
from cuefit.fitting.intervals.bootstrap import bootstrap
from cuefit.fitting.plan import Models, Plan, make_plan
from cuefit.fitting.settings import Settings
from cuefit.fitting.tabulate import Entry, Fold

Part = tuple[int, int, int | None] | None
"""None for the fit to all trials; else a fold's repeat, its number and the item it leaves out."""


def fit(
    source: Any,
    models: Models = None,
    *,
    executor: Executor | None = None,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
    **options: Any,
) -> Fits:
    """Fit each model to each participant.

    `source` is a `Study`, a data frame, or files. `models` are names or `Model`s; without them
    the task's standard set is fitted. `options` are the command line's, spelt with underscores:
    the fields of `Reading` and `Settings`. The rest is as for `run`.
    """
    plan = make_plan(source, models, **options)
    return run(plan, executor=executor, progress=progress, checkpoint=checkpoint)


def run(
    plan: Plan,
    *,
    executor: Executor | None = None,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Fits:
    """Carry out a plan, such as one that `read_analysis` returns.

    The work goes to `executor`, by default a thread per core. `progress(done, total)` hears of it.
    A long run keeps its finished chunks in the folder `checkpoint`, and resumes from them.
    """
    study = plan.study
    if np.isnan(study.response).all():
        raise InputError("There are no responses to fit. Name their column with --response.")
    refits = plan.settings.bootstrap or 0
    planned = partial(cases_of, settings=plan.settings, intervals=not refits)
    wanted = [
        (group, position, design, planned(design, design.answers) if design else {})
        for group in range(len(study.groups))
        if group not in study.training_only
        for position, candidate in enumerate(plan.candidates)
        for design in [plan.designs(candidate)[group]]
    ]
    if plan.settings.cross_validate and all(len(own) < 2 for *_, own in wanted):
        raise InputError("One stimulus cannot be split into folds. Give --split-by trial.")
    cases = [(position, case) for _, position, _, own in wanted for case in own.values()]
    workers = Workers(executor, progress, checkpoint, after=refits * len(wanted))
    solutions = iter(solve_all(plan.candidates, cases, workers))
    ordered = [
        entry_of(group, plan.candidates[position], design, {part: next(solutions) for part in own})
        for group, position, design, own in wanted
    ]
    if refits:
        names = [repr(key) for key in study.groups.to_numpy().tolist()]
        workers = replace(workers, before=len(cases), after=0)
        ordered = bootstrap(plan.candidates, ordered, names, refits, workers)
    return Fits(
        tabulate.fits_table(study, ordered),
        tabulate.parameters_table(study, ordered),
        tabulate.predictions_table(study, ordered),
        tabulate.folds_table(study, ordered),
        study.exclusions,
        _about(plan),
        lambda: plan,
    )


def cases_of(
    design: Design,
    answers: Answers,
    settings: Settings,
    predict: bool = True,
    intervals: bool = True,
) -> dict[Part, Case]:
    """The fits that the settings ask for on one set of answers: the whole, and each fold."""
    tested, old = design.tested, design.old
    held_out = {"test": tested, "old": tested & old, "new": tested & ~old} if tested.any() else None
    cases: dict[Part, Case] = {
        None: Case(design, answers, design.fitted, held_out, predict, intervals)
    }
    for repeat, fold, held in held_out_folds(design, settings) if settings.cross_validate else ():
        item = design.rows[held][0] if settings.folds == "items" else None
        fitted = design.fitted & ~held
        cases[repeat, fold, item] = Case(design, answers, fitted, {"test": held}, predict=False)
    return cases


def entry_of(
    group: int, candidate: Candidate, design: Design | None, solved: Mapping[Part, Solution | None]
) -> Entry:
    folds = [Fold(*part, solution) for part, solution in solved.items() if part and solution]
    return Entry(group, candidate, design, solved.get(None), folds)


def solve_all(
    candidates: Sequence[Candidate],
    cases: Sequence[tuple[int, Case]],
    workers: Workers | None = None,
) -> list[Solution | None]:
    """Solve each case with the candidate at its position."""
    tasks = []
    for position in range(len(candidates)):
        own = [i for i, (wanted, _) in enumerate(cases) if wanted == position]
        for turn, chunk in enumerate(chunks([cases[i][1] for i in own])):
            tasks.append((turn, position, [own[i] for i in chunk]))
    tasks.sort()  # the models take turns, so that they compile side by side
    work = [(position, [cases[i][1] for i in members]) for _, position, members in tasks]
    sizes = [len(members) for *_, members in tasks]
    solved = (workers or Workers()).map(_solve_task, candidates, work, sizes)
    solutions: list[Solution | None] = [None] * len(cases)
    for (*_, members), own in zip(tasks, solved, strict=True):
        for i, solution in zip(members, own, strict=True):
            solutions[i] = solution and Solution(*solution)
    return solutions


def _solve_task(
    candidates: Sequence[Candidate], task: tuple[int, list[Case]]
) -> list[Solution | None]:
    return solve(candidates[task[0]], task[1])


def _about(plan: Plan) -> About:
    study, models = plan.study, [candidate.model for candidate in plan.candidates]
    past = [model.name for model in models if model.memory == "past"]
    memory = study.memory if any(model.memory != "none" for model in models) else ""
    memory += f"; for {', '.join(past)}, only those before each trial" if past else ""
    return About(
        task=models[0].task,
        objective=plan.candidates[0].objective.name,
        keys=tuple(study.groups.columns),
        features=study.features,
        labels=study.labels,
        strategies={model.name: model.strategy for model in models},
        memory=memory,
    )
