"""One row per participant: consistency, the cues' validity, and who is best fitted by what."""

import numpy as np
import pandas as pd

from cuefit.analysis.cells import (
    Data,
    Names,
    TrialCells,
    beside,
    chosen,
    need_answers,
    need_single_trials,
    ratio,
    stimulus_numbers,
    study_of,
)
from cuefit.data import values
from cuefit.data.values import Floats
from cuefit.errors import InputError
from cuefit.fitting.fits import Fits
from cuefit.options import words
from cuefit.problems.builder import Builder

TIE, NO_STRATEGY = "(tie)", "(no strategy)"


def _correlation(x: Floats, y: Floats, weight: Floats | None = None) -> float:
    """Pearson's r, or NaN where either does not vary."""
    if len(x) < 2 or not (np.ptp(x) and np.ptp(y)):
        return np.nan
    covariance = np.cov(x, y, aweights=weight, ddof=0)
    return float(np.clip(covariance[0, 1] / np.sqrt(covariance.diagonal().prod()), -1, 1))


def consistency(data: Data, by: Names = (), *, where: Names = ()) -> pd.DataFrame:
    """Say how alike the first two answers to each stimulus are.

    This is the test-retest measure of von Helversen and Rieskamp (2009).

    Parameters
    ----------
    data : Study or Fits
        The result of `cuefit.read` or `cuefit.fit`.
    by : str or list of str
        Columns whose levels are kept apart.
    where : str or list of str
        Selectors for the trials to use. By default these are the trials that do not fill memory,
        because training changes the answers.

    Returns
    -------
    pandas.DataFrame
        For each participant and level, the correlation `r` of estimates or the share of `agreement`
        of choices. `items` counts the stimuli that it rests on, and `items_answered_once` the rest.
    """
    study = study_of(data)
    need_single_trials(study, "Consistency")
    rows = chosen(study, where) if where else chosen(study, ()) & ~study.trains
    if not rows.any():
        raise InputError('Every trial here is training. Pick the retest with where="block=9..10".')
    cells, response = TrialCells(study, rows, by), study.response[rows]
    item = values.combinations([cells.cell, stimulus_numbers(study.stimuli[rows])])[0]
    if np.bincount(item).max() > 2:  # only then does the order say which two are the first
        need_answers(study, "trial_order")
    order = np.argsort(study.turn[rows], kind="stable")
    answers = pd.Series(response).iloc[order].groupby(item[order])
    second = answers.cumcount().sort_index().to_numpy() == 1
    before = answers.shift().sort_index().to_numpy()
    n = np.bincount(cells.cell[second], minlength=len(cells.keys))
    if study.labels:
        score = {"agreement": ratio(np.bincount(cells.cell, second & (response == before)), n)}
    else:
        pairs = (second & (cells.cell == cell) for cell in range(len(n)))
        score = {"r": np.array([_correlation(before[each], response[each]) for each in pairs])}
    shown_once = np.bincount(cells.cell, np.bincount(item)[item] == 1).astype(int)
    return beside(cells.keys, {**score, "items": n, "items_answered_once": shown_once})


def cue_correlations(data: Data) -> pd.DataFrame:
    """Correlate each cue with the criterion, over the trials that fill memory.

    Parameters
    ----------
    data : Study or Fits
        The result of `cuefit.read` or `cuefit.fit`.

    Returns
    -------
    pandas.DataFrame
        Each participant's `r` for each `cue`. With two categories, the criterion is 1 for the first
        label and 0 for the other.
    """
    study, records = study_of(data), []
    need_answers(study, "train", "memory_by")
    if len(study.labels) > 2:
        raise InputError(f"A correlation needs two categories, not {values.listed(study.labels)}.")
    if not (study.exemplars or study.trains.any()):
        raise InputError("There is no criterion. Name it with --feedback, or give --exemplars.")
    for rows in map(Builder(study).training, range(len(study.groups))):
        cues, criterion, weight = study.stimuli[rows], study.feedback[rows], study.count[rows]
        if given := study.exemplars:
            rows = given.strength > 0
            cues, criterion, weight = (
                given.stimuli[rows],
                given.feedback[rows],
                given.strength[rows],
            )
        criterion = 1 - criterion if study.labels else criterion
        records += [_correlation(cue, criterion, weight) for cue in cues.T]
    keys = study.groups.loc[study.groups.index.repeat(len(study.features))].reset_index(drop=True)
    return beside(keys, {"cue": study.features * len(study.groups), "r": records})


def with_columns(table: pd.DataFrame, data: Data, columns: Names) -> pd.DataFrame:
    """Join a table of results with columns of the trials, such as each participant's condition.

    Parameters
    ----------
    table : pandas.DataFrame
        With `participant` and the study's own `by` columns, as `Fits.table` has.
    data : Study or Fits
        The result of `cuefit.read` or `cuefit.fit`.
    columns : str or list of str
        Columns of the trials. Each must have one value per participant, or per separate fit.

    Returns
    -------
    pandas.DataFrame
        `table`, with those of the columns that it lacked.
    """
    study = study_of(data)
    cells, keys = TrialCells(study, chosen(study, ()), columns), list(study.groups)
    twice = cells.keys.loc[cells.keys.duplicated(keys), "participant"]
    if len(twice):
        raise InputError(
            f"Participant {twice.iloc[0]!r} has more than one value of "
            f"{values.listed(words(columns))}. Give it as --by, for a separate fit per level."
        )
    new = [name for name in cells.keys if name not in table]
    return table.merge(cells.keys[[*keys, *new]], on=keys, how="left")


def best_counts(fits: Fits, by: Names = (), *, criterion: str | None = None) -> pd.DataFrame:
    """Count the participants whom each model fits best.

    Parameters
    ----------
    fits : Fits
    by : str or list of str
        Columns of the trials, such as a condition, whose levels are counted apart.
    criterion : str, optional
        What picks the best model, such as "aic". By default it is `fits.criterion`.

    Returns
    -------
    pandas.DataFrame
        `n` and `share` for each level and `model`. Participants whose best models tie are counted
        once, under "(tie)". Those without a fit, or with too little data to name a strategy, are
        under "(no strategy)".
    """
    best, study = fits.best_by(criterion), fits.plan.study
    winner = best["model"].mask(best["tie"], TIE).mask(best["strategy"] == "", NO_STRATEGY)
    order = [*fits.models, *(each for each in (TIE, NO_STRATEGY) if each in set(winner))]
    keys = with_columns(best[list(study.groups)], fits, by).drop(columns="participant")
    level, first = values.combinations(
        [np.zeros(len(keys)), *(values.levels(keys[name])[0] for name in keys)]
    )
    n = np.column_stack([np.bincount(level, winner == name) for name in order]).astype(int)
    keys = keys.iloc[np.repeat(first, len(order))].reset_index(drop=True)
    share = n / n.sum(1, keepdims=True)
    return beside(keys, {"model": order * len(first), "n": n.ravel(), "share": share.ravel()})
