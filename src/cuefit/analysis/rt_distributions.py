"""Whole RT distributions of correct and error responses: observed, and as each model predicts."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.interpolate import PchipInterpolator

from cuefit.analysis.cells import Names, TrialCells, beside, chosen, ratio
from cuefit.analysis.measures import OBSERVED, ideal_answers
from cuefit.data.values import Floats
from cuefit.errors import InputError
from cuefit.fitting.fits import Fits
from cuefit.fitting.forward import fitted_values
from cuefit.options import texts
from cuefit.problems.arrays import pad

QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
OUTCOMES = ("correct", "error")
_TAILS = np.r_[0, np.geomspace(20, 20_000, 32), 1e6]
"""Times in ms that span any model's RTs, coarsely. By the last, every answer has come."""
_AMONG_THE_DATA, _SUBDIVISIONS = 64, 16
"""The times at which a model is evaluated where the RTs are; and the steps between any two times
at which its smooth curve is then read."""


def rt_quantiles(
    fits: Fits,
    by: Names = (),
    *,
    quantiles: Sequence[float] = QUANTILES,
    models: Names = (),
    where: Names = (),
    ideal: str | None = None,
) -> pd.DataFrame:
    """Give each participant's RT quantiles for correct answers and errors, observed and predicted.

    Parameters
    ----------
    fits : Fits
        Of RT models, with `objective="likelihood"`.
    by : str or list of str
        Columns whose levels are kept apart.
    quantiles : list of float
        Between 0 and 1. Under a deadline, they are quantiles of the answers that came in time.
    models : str or list of str
        The models to show. By default all are.
    where : str or list of str
        Selectors, such as "block=8..10", for the trials to use.
    ideal : str, optional
        A column of ideal answers. By default, each stimulus's most frequent feedback is ideal.

    Returns
    -------
    pandas.DataFrame
        The `rt`, in the input's unit, for each participant, level, `source`, `outcome` and
        `quantile`. `share` is the outcome's share of the trials, and `n` its observed count.
    """
    levels = np.array(quantiles, float).ravel()
    if not (len(levels) and ((levels > 0) & (levels < 1)).all()):
        raise InputError(f"`quantiles` cannot be {quantiles}. Give numbers between 0 and 1.")
    trials = _Trials(fits, by, where, ideal)
    n = trials.observed(len)[..., 0]
    found = trials.observed(lambda rt: np.quantile(rt, levels) if len(rt) else levels * np.nan)
    sources = {OBSERVED: (n / trials.n[:, None], found)}

    grid = np.r_[np.quantile(trials.answered, np.linspace(0, 1, _AMONG_THE_DATA)), _TAILS]
    grid = np.unique(grid.round().clip(max=trials.deadline))
    for model in trials.models(models):
        cumulative = trials.predicted(model, grid, cumulative=True)
        found = np.apply_along_axis(_invert, -1, cumulative, grid, levels)
        sources[model] = cumulative[..., -1], found
    columns = {
        source: {"quantile": levels, "rt": rt / trials.unit, "share": share[..., None]}
        | {"n": n[..., None]}
        for source, (share, rt) in sources.items()
    }
    return trials.table(columns)


def rt_distribution(
    fits: Fits,
    by: Names = (),
    *,
    times: Sequence[float] | None = None,
    models: Names = (),
    where: Names = (),
    ideal: str | None = None,
) -> pd.DataFrame:
    """Give each participant's RT distributions of correct answers and errors, as curves.

    Parameters
    ----------
    fits : Fits
        Of RT models, with `objective="likelihood"`.
    by : str or list of str
        Columns whose levels are kept apart.
    times : list of float, optional
        In the input's unit. By default there are 100, from 0 up to the slowest 1% of the RTs.
    models : str or list of str
        The models to show. By default all are.
    where : str or list of str
        Selectors, such as "block=8..10", for the trials to use.
    ideal : str, optional
        A column of ideal answers. By default, each stimulus's most frequent feedback is ideal.

    Returns
    -------
    pandas.DataFrame
        A row per participant, level, `source`, `outcome` and `rt`. `cumulative` is the share of all
        trials that had the outcome by then. `density`, which only a model has, is its slope per
        unit of the input's RTs.
    """
    trials = _Trials(fits, by, where, ideal)
    slow = np.quantile(trials.answered, 0.99) / trials.unit
    shown = np.linspace(0, slow, 100) if times is None else np.array(times, float).ravel()
    if not (len(shown) and np.isfinite(shown).all()):
        raise InputError(f"`times` cannot be {times}. Give finite numbers in the RTs' unit.")
    grid = shown * trials.unit
    counts = trials.observed(lambda rt: np.searchsorted(np.sort(rt), grid, "right"))
    columns = {OBSERVED: {"rt": shown, "cumulative": counts / trials.n[:, None, None]}}
    in_time = np.where(grid <= trials.deadline, grid, 0)  # the density at a time of 0 is 0
    for model in trials.models(models):
        columns[model] = {
            "rt": shown,
            "cumulative": trials.predicted(model, grid.clip(max=trials.deadline), cumulative=True),
            "density": trials.predicted(model, in_time, cumulative=False) * trials.unit,
        }
    return trials.table(columns)


def _invert(cumulative: Floats, grid: Floats, levels: Floats) -> Floats:
    if not cumulative[-1] > 0:
        return levels * np.nan
    curve = PchipInterpolator(grid, np.maximum.accumulate(cumulative) / cumulative[-1])
    fine = np.interp(np.arange(0, len(grid), 1 / _SUBDIVISIONS), np.arange(len(grid)), grid)
    return np.interp(levels, curve(fine), fine)


class _Trials:
    """The trials that have a correct answer, in cells. Results are `(cells, outcomes, ...)`."""

    def __init__(self, fits: Fits, by: Names, where: Names, ideal: str | None):
        curves = isinstance(fits, Fits) and fits.plan.candidates[0].response.rt_curves
        if not curves:
            raise InputError("RT distributions need fits of RT models with --objective likelihood.")
        self.fits, self.on_grid, study = fits, curves, fits.plan.study
        self.answer = ideal_answers(study, ideal)
        rows = (chosen(study, where) | study.timed_out & study.select(where)) & (self.answer >= 0)
        if not (rows & ~study.timed_out).any():
            raise InputError("No trial has a correct answer. Name their column with `ideal`.")
        self.cells = TrialCells(study, rows, by)
        self.cell = np.full(len(rows), -1)
        self.cell[rows] = self.cells.cell
        self.n = np.bincount(self.cells.cell)
        self.unit = study.reading.ms_per_unit
        self.deadline = (study.reading.deadline or np.inf) * self.unit
        in_time = rows & ~study.timed_out
        self.answered = np.asarray(study.rt)[in_time]
        outcome = np.where(study.response == self.answer, 0, 1)
        self.kind = (len(OUTCOMES) * self.cell + outcome)[in_time]

    def models(self, names: Names) -> Iterator[str]:
        for name in texts(names) or self.fits.models:
            yield self.fits.plan.candidate(name).name

    def observed(self, summary: Any) -> Any:
        order = np.argsort(self.kind)
        edges = np.searchsorted(self.kind[order], np.arange(1, 2 * len(self.n)))
        found = np.array([summary(rt) for rt in np.split(self.answered[order], edges)])
        return found.reshape(len(self.n), 2, -1)

    def predicted(self, model: str, grid: Floats, cumulative: bool) -> Floats:
        """The mean over each cell's trials; NaN for a participant who has no fit."""
        total, n = np.zeros((len(self.n), 2, len(grid))), np.zeros(len(self.n))
        at_times = partial(self.on_grid, cumulative=cumulative)
        for _, simulator, values in fitted_values(self.fits.plan, self.fits.parameters, model):
            problem = simulator.problem
            cell = self.cell[problem.rows]
            used = cell >= 0
            found = simulator.derived(f"RT {cumulative}", at_times, values, pad(grid, 0))
            curves = np.array(found)[..., : len(grid)]
            curves = curves[problem.level[used], problem.probe[used]]
            first_is_right = self.answer[problem.rows][used, None, None] == 0
            np.add.at(total, cell[used], np.where(first_is_right, curves, curves[:, ::-1]))
            np.add.at(n, cell[used], 1)
        return ratio(total, n[:, None, None])

    def table(self, sources: dict[str, dict[str, Any]]) -> pd.DataFrame:
        parts, cell = [], np.arange(len(self.n))[:, None, None]
        for source, columns in sources.items():
            arrays = np.broadcast_arrays(cell, np.array(OUTCOMES)[:, None], *columns.values())
            rows, *flat = map(np.ravel, arrays)
            named = dict(zip(["outcome", *columns], flat, strict=True))
            keys = self.cells.keys.iloc[rows].reset_index(drop=True)
            parts.append(beside(keys, {"source": source, **named}))
        return pd.concat(parts, ignore_index=True)
