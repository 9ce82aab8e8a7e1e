"""The main job: trials in, each participant's fits out."""

from concurrent.futures import Executor
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from cuefit.data.reading import Reading
from cuefit.errors import InputError
from cuefit.execution.checkpoints import Folder
from cuefit.execution.workers import Workers
from cuefit.fitting import tabulate
from cuefit.fitting.fits import About, Fits
from cuefit.fitting.influence import with_lone_trials
from cuefit.fitting.intervals.bootstrap import bootstrap
from cuefit.fitting.plan import Models, Plan, make_plan
from cuefit.fitting.settings import Settings
from cuefit.fitting.solving import Fit, solved, with_folds
from cuefit.keywords import FitOptions
from cuefit.options import takes
from cuefit.progress import Progress


@takes(Reading, Settings)
def fit(
    source: Any,
    models: Models = None,
    *,
    executor: Executor | None = None,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
    **options: Unpack[FitOptions],
) -> Fits:
    """Fit each model to each participant, and compare the models.

    Parameters
    ----------
    source : Study, data frame, path or list of paths
        The trials. A path may be a file, a folder or a pattern such as "data/*.csv".
    models : str, Model or a list of them, optional
        Names as `list_models` gives them, or models of your own. Without any, the standard set
        of the `task` is fitted.
    executor, progress, checkpoint
        As for `run`.
    **options
        Those of the command line, with underscores for hyphens: the fields of `Reading`, unless
        `source` is a `Study`, and those of `Settings`.

    Returns
    -------
    Fits

    Examples
    --------
    >>> import cuefit
    >>> fits = cuefit.fit(
    ...     cuefit.example("categories"),  # simulated participants
    ...     "bound-1d,bound-linear,guessing",
    ...     features="length,angle",
    ...     response="response",
    ...     participant="participant",
    ... )
    >>> fits.best["model"].iloc[0]
    'bound-1d[length]'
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
    """Carry out a plan.

    Parameters
    ----------
    plan : Plan
        From `make_plan` or `read_analysis`.
    executor : concurrent.futures.Executor, optional
        Where the work goes. By default there is a thread for each core.
    progress : callable, optional
        It is called with the amount of work done and the total.
    checkpoint : path, optional
        A folder in which a long run keeps its finished parts, and from which it resumes.

    Returns
    -------
    Fits
    """
    study, settings = plan.study, plan.settings
    if np.isnan(study.response).all():
        raise InputError("There are no responses to fit. Name their column with --response.")
    refits = settings.bootstrap or 0
    fits = [
        with_folds(
            Fit(group, candidate, problem and replace(problem, intervals=not refits)), settings
        )
        for group in range(len(study.groups))
        if group not in study.training_only
        for candidate in plan.candidates
        for problem in [plan.problems(candidate)[group]]
    ]
    if settings.cross_validate and not any(each.folds for each in fits):
        raise InputError("One stimulus cannot be split into folds. Give --split-by trial.")
    workers = Workers(executor, progress, checkpoint, after=refits * len(fits))
    fits = with_lone_trials(plan, solved(fits, workers), Workers(executor, None, checkpoint))
    if refits:
        names = [repr(key) for key in study.groups.to_numpy().tolist()]
        done = sum(1 + len(each.folds) for each in fits if each.problem)
        fits = bootstrap(
            plan.candidates, fits, names, refits, replace(workers, before=done, after=0)
        )
    return Fits(
        tabulate.fits_table(study, fits),
        tabulate.parameters_table(study, fits),
        tabulate.predictions_table(study, fits),
        tabulate.folds_table(study, fits),
        study.exclusions,
        _about(plan),
        lambda: plan,
    )


def _about(plan: Plan) -> About:
    study, response = plan.study, plan.candidates[0].response
    return About(
        task=response.task,
        objective=response.objective,
        keys=tuple(study.groups.columns),
        features=study.features,
        labels=study.labels,
        strategies={each.name: each.model.strategy for each in plan.candidates},
        memory=plan.memory,
        censored=response.censors,
        notes=plan.notes,
        criterion=plan.criteria[0],
        asks=study.asks,
    )
