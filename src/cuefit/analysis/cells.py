"""Split a study's trials into cells, a participant's trials of one kind, and average them."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from cuefit import tables
from cuefit.data import values
from cuefit.data.study import Study
from cuefit.data.values import Codes, Floats, Mask
from cuefit.errors import InputError
from cuefit.fitting.fits import Fits
from cuefit.options import words

Data = Study | Fits
Names = str | Iterable[str]


def study_of(data: Data) -> Study:
    if not isinstance(data, Study | Fits):
        raise InputError(
            f"Cannot analyse a {type(data).__name__}. Give the result of cuefit.read or cuefit.fit."
        )
    study = data.plan.study if isinstance(data, Fits) else data
    if study.asks:
        raise InputError(
            "This analysis takes categories or estimates, and not the questions of --ask. Use the "
            "fits' `predictions`, or read one question's rows with --where and without --ask."
        )
    if study.member is not None:
        raise InputError("This analysis is person by person. Read the trials without --pool.")
    return study


def chosen(study: Study, where: Names) -> Mask:
    """The trials that the study fits or tests, and that meet the selectors."""
    rows = (study.fitted | study.tested) & study.select(where)
    if not rows.any():
        raise InputError(
            "None of these trials is fitted or tested. Read the study without --fit-on to analyse "
            "all of its trials."
        )
    return rows


def need_single_trials(study: Study, purpose: str) -> None:
    if study.reading.summarised or (study.count != 1).any():
        raise InputError(f"{purpose} needs one row per trial, but this study is a table of counts.")


def need_answers(study: Study, *options: str) -> None:
    """Stop if the file leaves open a question that one of these options settles."""
    if questions := [text for option, text in study.questions.items() if option in options]:
        raise InputError("\n\n".join(questions))


def in_turn(study: Study) -> Codes:
    """The trials' positions, sorted so that each participant's are in the order they ran."""
    return np.argsort(study.turn, kind="stable")


def stimulus_numbers(stimuli: Floats) -> Codes:
    return values.combinations(stimuli.T)[0]


def ratio(above: Any, below: Any) -> Floats:
    """NaN where there is nothing to divide by."""
    return above / np.where(below > 0, below, np.nan)


def beside(keys: pd.DataFrame, columns: Mapping[str, Any]) -> pd.DataFrame:
    """The keys, then these columns. A key that has one of their names gains an underscore."""
    return pd.DataFrame(tables.beside(dict(keys.items()), columns), index=keys.index)


class TrialCells:
    """The chosen trials by participant, by the study's own `by` columns, and by further ones.

    `made` holds columns that are not in the trials, with a value for each trial.
    """

    def __init__(self, study: Study, rows: Mask, by: Names = (), **made: Any):
        self.rows, self.count = rows, study.count[rows]
        known = (*study.groups, study.reading.participant)
        named = {str(each.name): each for each in map(study.column, words(by))}
        columns = tables.beside(
            {name: column for name, column in named.items() if name not in known},
            {name: pd.Series(column) for name, column in made.items()},
        )
        codes = [study.group, *(values.levels(column)[0] for column in columns.values())]
        self.cell, first = values.combinations(each[rows] for each in codes)
        first = np.flatnonzero(rows)[first]
        self.group = study.group[first]
        keys = study.groups.iloc[self.group].reset_index(drop=True)
        self.keys = beside(keys, {name: each.to_numpy()[first] for name, each in columns.items()})

    def total(self, value: Any) -> Floats:
        return np.bincount(self.cell, self.count * value[self.rows]).astype(float)

    def n(self, value: Floats) -> Floats:
        """How many of each cell's trials have a value."""
        return self.total(~np.isnan(value))

    def mean(self, value: Floats) -> Floats:
        return ratio(self.total(np.nan_to_num(value)), self.n(value))
