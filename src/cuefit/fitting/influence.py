"""Find the verdicts that rest on a single trial, such as a slip of the finger or a typing error."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from cuefit.data.study import Study
from cuefit.execution.workers import Workers
from cuefit.fitting import comparison
from cuefit.fitting.comparison import ONE_TRIAL
from cuefit.fitting.plan import Plan
from cuefit.fitting.solving import Fit, solved
from cuefit.fitting.tabulate import fits_table
from cuefit.models.parameters import Array
from cuefit.problems.problem import Problem

SURPRISE = 1.0
"""A trial is an outlier if a model finds it less likely than its typical trial by a factor of
the number of trials, and by this much more in log likelihood."""
REACH = 4
"""An outlier also drags the estimates, so its removal can gain a model several times the trial's
own log likelihood. Models that are farther behind than this many times it are not refitted."""


def with_lone_trials(plan: Plan, fits: Sequence[Fit], workers: Workers) -> list[Fit]:
    """Flag each winner that another model beats once one outlying trial is left out."""
    study, fits = plan.study, list(fits)
    if (
        len({fit.candidate for fit in fits}) < 2
        or fits[0].candidate.response.objective != "likelihood"
    ):
        return fits
    table = fits_table(study, fits)
    criterion = comparison.usable(table, plan.criteria[0])
    behind = comparison.log_ratios(table, list(study.groups.columns), criterion)
    suspects = [
        suspect
        for _, members in groupby(range(len(fits)), lambda i: fits[i].group)
        for suspect in _suspects(fits, [i for i in members if np.isfinite(behind[i])], behind)
    ]
    if not suspects:
        return fits
    refits = solved(
        [_without(fits[i], trial) for trial, rivals in suspects for i in rivals], workers
    )
    again = fits_table(study, refits).reindex(columns=table.columns)
    again["suspect"] = np.repeat(range(len(suspects)), [len(rivals) for _, rivals in suspects])
    compared = comparison.compare(again, ["suspect"], criterion)
    for (trial, (winner, *_)), (_, own) in zip(suspects, compared.groupby("suspect"), strict=True):
        fit: Any = fits[winner]
        if own["delta"].iloc[0] > comparison.TIE and ONE_TRIAL not in str(fit.solution.flags):
            fits[winner] = fit.flagged(_flag(study, fit.problem.rows[trial], own))
    return fits


def _flag(study: Study, row: int, compared: pd.DataFrame) -> str:
    instead = compared.loc[compared["best"], "model"].iloc[0]
    place = PurePath(study.place(row)).name  # a co-author need not know the folders
    return f"{ONE_TRIAL}: {instead} wins without the trial in {place}".replace("; ", ", ")


def _suspects(
    fits: Sequence[Fit], members: list[int], behind: Array
) -> Iterator[tuple[int, list[int]]]:
    """Each outlying trial of one group, with the winner and the rivals that it may hold back."""
    if len(members) < 2:
        return
    winner, *rivals = sorted(members, key=lambda i: behind[i])
    found: dict[int, list[int]] = {}
    by_winner = _outlier(fits[winner])
    for rival in rivals:
        trial, surprise = max(_outlier(fits[rival]), by_winner, key=lambda each: each[1])
        if comparison.TIE < behind[rival] < REACH * surprise:
            found.setdefault(trial, [winner]).append(rival)
    yield from found.items()


def _outlier(fit: Any) -> tuple[int, float]:
    """The least likely trial, and how far below the typical one it is; 0 if it is no outlier."""
    response, problem = fit.candidate.response, fit.problem
    answered = np.flatnonzero(problem.answers.count >= 1)
    if not len(answered):
        return 0, 0.0
    each = response.pointwise(fit.solution.outputs, *response.places(problem))[answered]
    surprise = np.median(each) - each.min()
    usual = np.log(problem.answers.count.sum()) + SURPRISE
    return answered[each.argmin()], surprise if surprise > usual else 0.0


def _without(fit: Fit, trial: int) -> Fit:
    """The trial's feedback stays in memory. Only its response is not scored."""

    def shorter(problem: Problem) -> Problem:
        count = problem.answers.count - (np.arange(len(problem.rows)) == trial)
        answers = problem.answers._replace(count=count)
        return replace(problem, answers=answers, keep_outputs=False, intervals=False)

    folds = [fold._replace(problem=fold.problem and shorter(fold.problem)) for fold in fit.folds]
    return Fit(fit.group, fit.candidate, fit.problem and shorter(fit.problem), folds=folds)
