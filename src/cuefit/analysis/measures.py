"""What was done on each trial, and what each model predicts for it, in the same terms."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cuefit.analysis.cells import Data, ratio, stimulus_numbers, study_of
from cuefit.data import values
from cuefit.data.study import Study
from cuefit.data.values import Codes, Floats
from cuefit.errors import InputError
from cuefit.fitting.fits import Fits

Measures = dict[str, Floats]
"""A value for each trial: `estimate`, or `p_<label>` and perhaps `mean_rt` in the input's unit."""

OBSERVED = "observed"


def _choices(study: Study) -> list[str]:
    return [f"p_{label}" for label in study.labels]


def observed(study: Study) -> Measures:
    if np.isnan(study.response).all():
        raise InputError("There are no responses to analyse. Name their column with --response.")
    chose = {name: (study.response == i).astype(float) for i, name in enumerate(_choices(study))}
    timed = {} if study.rt is None else {"mean_rt": study.rt / study.reading.ms_per_unit}
    return (chose or {"estimate": study.response}) | timed


def predicted(study: Study, trials: pd.DataFrame, task: str) -> Measures:
    """From the table that `predict` or `Fits.trials` returns for a model of this task."""
    names = _choices(study) or ["estimate"]
    if task == "speeded":
        names.append("mean_rt")
    return dict(zip(names, trials.reindex(columns=names).to_numpy(float).T, strict=True))


def sources(data: Data) -> Iterator[tuple[str, Measures]]:
    """The observed measures and, for fits, each model's."""
    study = study_of(data)
    yield OBSERVED, observed(study)
    if isinstance(data, Fits):
        for model in data.models:
            yield model, predicted(study, data.trials(model), data.about.task)


def share_correct(study: Study, measures: Measures, answer: Floats) -> Floats:
    """Each trial's probability of this answer, or NaN where there is none."""
    shares = np.column_stack([measures[name] for name in _choices(study)])
    picked = shares[np.arange(len(answer)), np.nan_to_num(answer).astype(int)]
    return np.where(np.isnan(answer), np.nan, picked)


def feedback_shares(study: Study) -> Floats:
    """For each trial, how often its stimulus went with each label. NaN if it had no feedback.

    The study's exemplars count first, then the same fit's trials, then the same person's.
    Another level of --memory-by is another problem, so its trials count only as a last resort.
    """
    given, n = study.exemplars, len(study.count)
    stimulus = stimulus_numbers(np.vstack([study.stimuli, *([given.stimuli] if given else [])]))

    def shares(asked: Codes, cell: Codes, feedback: Floats, weight: Floats) -> Floats:
        size = max(asked.max(), cell.max()) + 1
        tally = np.column_stack(
            [np.bincount(cell, weight * (feedback == i), size) for i in range(len(study.labels))]
        )
        return ratio(tally, tally.sum(1, keepdims=True))[asked]

    found = np.full((n, len(study.labels)), np.nan)
    if given:
        found = shares(stimulus[:n], stimulus[n:], given.feedback, given.strength)
    person, problem = study.person, study.memory_level
    for owner in ([study.group, problem], [person, problem], [person]):
        cell = values.combinations([*owner, stimulus[:n]])[0]
        found = np.where(np.isnan(found), shares(cell, cell, study.feedback, study.count), found)
    return found


def ideal_answers(study: Study, column: str | None = None) -> Floats:
    """The label in `column`, or else the stimulus's most frequent feedback. NaN for a tie."""
    if column is None:
        shares = feedback_shares(study)
        top = np.isclose(shares, shares.max(1, keepdims=True))
        return np.where(top.sum(1) == 1, top.argmax(1), np.nan)
    cells = study.column(column)
    answer = np.full(len(cells), np.nan)
    for i, label in enumerate(study.labels):
        answer[values.among(cells, [label])] = i
    stray = cells[np.isnan(answer) & ~values.among(cells, [""])]
    if len(stray):
        raise InputError(
            f"Column {cells.name!r} holds {values.clean(stray.iloc[0])!r}, which is not one of the "
            f"labels: {values.listed(study.labels)}. Name a column of the ideal answers."
        )
    return answer
