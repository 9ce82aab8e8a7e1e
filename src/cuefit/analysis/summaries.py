"""Observed and predicted performance, by kind of stimulus or by block."""

from typing import Any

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
    study_of,
)
from cuefit.data.values import Floats
from cuefit.errors import InputError


def summarise(
    data: Data, by: Names = (), *, where: Names = (), ideal: str | None = None
) -> pd.DataFrame:
    """Average each participant's answers and, for fits, each model's predictions.

    Parameters
    ----------
    data : Study or Fits
        The result of `cuefit.read` or `cuefit.fit`.
    by : str or list of str
        Columns whose levels are kept apart.
    where : str or list of str
        Selectors, such as "block=8..10", for the trials to use.
    ideal : str, optional
        A column of ideal answers. By default, each stimulus's most frequent feedback is ideal.

    Returns
    -------
    pandas.DataFrame
        A row per participant, level and `source`, which is "observed" or a model. Estimates give
        `estimate` and their `rmsd` from the criterion. Choices give `p_<label>`, `accuracy` by the
        trial's feedback, and `ideal_accuracy` by the ideal answer (Nosofsky & Stanton, 2005,
        Table 1). RTs give `mean_rt`. `n` counts the trials.

    Examples
    --------
    >>> import cuefit, pandas as pd
    >>> trials = pd.DataFrame({"x": [1, 2, 2, 1], "truth": list("ABBA"), "said": list("BBBA")})
    >>> study = cuefit.read(trials, features="x", feedback="truth", response="said")
    >>> cuefit.analysis.summarise(study, by="x")[["x", "accuracy", "n"]]
       x  accuracy  n
    0  1       0.5  2
    1  2       1.0  2
    """
    study = study_of(data)
    return summarise_cells(data, TrialCells(study, chosen(study, where), by), ideal)


def summarise_cells(data: Data, cells: TrialCells, ideal: str | None) -> pd.DataFrame:
    study, tables = study_of(data), []
    if ideal and not study.labels:
        raise InputError("Only classification has an ideal answer. Leave `ideal` out.")
    answers = {"feedback": ("accuracy", study.feedback)}
    if study.labels:
        answers["ideal"] = ("ideal_accuracy", measures.ideal_answers(study, ideal))
    answers = {kind: each for kind, each in answers.items() if cells.n(each[1]).any()}
    counts = {"n": _whole(cells.n(study.count))}
    counts |= {f"n_with_{kind}": _whole(cells.n(each)) for kind, (_, each) in answers.items()}
    for source, measured in measures.sources(data):
        means = {name: cells.mean(value) for name, value in measured.items()}
        for name, answer in answers.values():
            if study.labels:
                means[name] = cells.mean(measures.share_correct(study, measured, answer))
            else:
                means["rmsd"] = np.sqrt(cells.mean((measured["estimate"] - answer) ** 2))
        tables.append(beside(cells.keys, {"source": source, **means, **counts}))
    table = pd.concat(tables, ignore_index=True)
    table.attrs["rt_unit"] = study.reading.rt_unit  # for a plot's axis
    return table


def _whole(n: Floats) -> Any:
    """As integers, unless a table of summaries has counts that are truly fractions."""
    return n.round().astype(int) if np.allclose(n, n.round(), rtol=0, atol=1e-6) else n


def learning_curve(
    data: Data, block: str | int, by: Names = (), *, where: Names = (), ideal: str | None = None
) -> pd.DataFrame:
    """Summarise each block of trials.

    Parameters
    ----------
    data : Study or Fits
        The result of `cuefit.read` or `cuefit.fit`.
    block : str or int
        The column of blocks, or the number of trials in one. Selected trials are then counted off
        in the order they ran, and one without a usable answer keeps its place.
    by : str or list of str
        Columns whose levels are kept apart.
    where : str or list of str
        Selectors, such as "block=8..10", for the trials to use.
    ideal : str, optional
        A column of ideal answers. By default, each stimulus's most frequent feedback is ideal.

    Returns
    -------
    pandas.DataFrame
        The table of `summarise`, with a column `block`.

    Examples
    --------
    >>> import cuefit, pandas as pd
    >>> trials = pd.DataFrame({"x": [1, 2, 2, 1], "truth": list("ABBA"), "said": list("BBBA")})
    >>> study = cuefit.read(trials, features="x", feedback="truth", response="said")
    >>> cuefit.analysis.learning_curve(study, 2)["accuracy"].tolist()
    [0.5, 1.0]
    """
    study = study_of(data)
    rows = chosen(study, where)
    if isinstance(block, str):
        return summarise_cells(data, TrialCells(study, rows, by, block=study.column(block)), ideal)
    if block < 1 or block != int(block):
        raise InputError(f"A block cannot hold {block} trials. Give a whole number, or a column.")
    need_single_trials(study, "Counting off blocks")
    need_answers(study, "trial_order")
    order = in_turn(study)
    selected = pd.Series(study.select(where)).iloc[order]
    position = selected.groupby(study.group[order]).cumsum().sort_index().to_numpy()
    number = (position - 1) // int(block) + 1
    return summarise_cells(data, TrialCells(study, rows, by, block=number), ideal)
