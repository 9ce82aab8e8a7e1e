"""Analyses that need single trials: their order, or their response times."""

import numpy as np
import pandas as pd

from cuefit.analysis import measures
from cuefit.analysis.cells import (
    Data,
    Names,
    TrialCells,
    beside,
    chosen,
    in_turn,
    need_answers,
    need_single_trials,
    stimulus_numbers,
    study_of,
)
from cuefit.analysis.summaries import summarise_cells
from cuefit.errors import InputError


def recent_feedback(
    data: Data, by: Names = (), *, where: Names = (), ideal: str | None = None
) -> pd.DataFrame:
    """`summarise` the stimuli with probabilistic feedback, by the feedback that each last had.

    `previous` is "consistent" or "inconsistent" with the ideal answer (Nosofsky & Stanton, 2005,
    General Discussion), or "none" if there is no earlier feedback or no ideal answer. Feedback
    counts even on a trial whose response was excluded, since the participant saw it.

    Parameters
    ----------
    data : Study or Fits
    by : str or list of str
        Columns whose levels are summarised apart.
    where : str or list of str
        Selectors for the trials that are summarised.
    ideal : str, optional
        The column of ideal answers, as in `summarise`.

    Returns
    -------
    pandas.DataFrame
        The table of `summarise`, with a column `previous`.
    """
    study = study_of(data)
    need_single_trials(study, "The effect of recent feedback")
    need_answers(study, *study.questions)
    rows = chosen(study, where)
    shown = pd.Series(np.where(study.trains | bool(study.exemplars), study.feedback, np.nan))
    same = [study.person, study.memory_level, stimulus_numbers(study.stimuli)]
    rows &= shown.groupby(same).transform("nunique").to_numpy() > 1
    if not study.labels or not rows.any():
        raise InputError(
            "No stimulus here had feedback for two categories, so its most recent feedback never "
            "differs. Check --feedback and the selectors."
        )
    order = in_turn(study)
    same = [codes[order] for codes in same]
    last = shown.iloc[order].groupby(same).ffill().groupby(same).shift().sort_index().to_numpy()
    answer = measures.ideal_answers(study, ideal)
    previous = np.select(
        [np.isnan(last + answer), last == answer], ["none", "consistent"], "inconsistent"
    )
    return summarise_cells(data, TrialCells(study, rows, by, previous=previous), ideal)


def fastest(data: Data, by: Names = (), *, share: float = 0.05, where: Names = ()) -> pd.DataFrame:
    """Each participant's mean RT, and the mean of the fastest `share` of them, rounded up.

    Greater perceptual noise would slow a stimulus on average, yet speed its fastest responses
    (Nosofsky & Stanton, 2005, Experiment 2).

    Parameters
    ----------
    data : Study or Fits
    by : str or list of str
        Columns whose levels are summarised apart.
    share : float
        The share of the responses that count as the fastest.
    where : str or list of str
        Selectors for the trials that are summarised.

    Returns
    -------
    pandas.DataFrame
        `mean_rt`, `fastest_rt`, `n` and `n_fastest` for each participant and level.
    """
    study = study_of(data)
    need_single_trials(study, "Finding the fastest responses")
    if study.rt is None:
        raise InputError("This study has no response times. Name their column with --rt.")
    if not 0 < share <= 1:
        raise InputError(f"`share` cannot be {share}. Give it above 0 and up to 1, such as 0.05.")
    cells, rt = TrialCells(study, chosen(study, where), by), measures.observed(study)["mean_rt"]
    n = np.bincount(cells.cell)
    # Without the rounding, 7% of 100 trials would be 7.000000000000001, and so 8.
    few = np.ceil((share * n).round(9)).clip(1).astype(int)
    rank = pd.Series(rt[cells.rows]).groupby(cells.cell).rank(method="first").to_numpy()
    total = np.bincount(cells.cell, np.where(rank <= few[cells.cell], rt[cells.rows], 0))
    return beside(
        cells.keys, {"mean_rt": cells.mean(rt), "fastest_rt": total / few, "n": n, "n_fastest": few}
    )
