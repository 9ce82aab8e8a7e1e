"""A model's predictions as tables: for given parameters, or from each participant's fit."""

from collections.abc import Iterator
from itertools import product
from typing import Any, Unpack

import numpy as np
import pandas as pd

from cuefit.data.read import read_stimuli
from cuefit.data.reading import Reading
from cuefit.data.study import Study
from cuefit.engine.simulation import Simulator
from cuefit.errors import InputError
from cuefit.fitting.plan import Models, Plan, parsed, plan_for
from cuefit.fitting.settings import Settings
from cuefit.fitting.tabulate import predicted_columns, question_columns
from cuefit.keywords import FitOptions
from cuefit.models.parameters import Array, Values
from cuefit.options import takes


@takes(Reading, Settings, without="models")
def predict(source: Any, model: Models, **options: Unpack[FitOptions]) -> pd.DataFrame:
    """Say what a model with given parameters predicts for each row, once its training has ended.

    Parameters
    ----------
    source : Study, data frame, path or list of paths
        The stimuli, and any training. Responses are not needed.
    model : str or Model
        One that learns, or has `memory="past"`, predicts each trial as it comes instead.
    **options
        As for `fit`. Every parameter of the model needs a value in `fix`.

    Returns
    -------
    pandas.DataFrame
        The rows of `source` with `estimate`, or with `p_<label>` and perhaps `mean_rt`.

    Examples
    --------
    >>> import cuefit, pandas as pd
    >>> items = pd.DataFrame({"size": [0, 1, 2]})
    >>> fix = {"intercept": 10, "b_size": 5}
    >>> cuefit.predict(items, "regression", features="size", fix=fix)["estimate"].tolist()
    [10.0, 15.0, 20.0]
    """
    plan = plan_for(source, *parsed(model, options), job="predict")
    candidate, parts = plan.only_candidate(), []
    for problem in filter(None, plan.problems(candidate, trained=candidate.memory != "past")):
        simulator = Simulator(candidate, problem)
        if unset := _unset(simulator):
            raise InputError(
                f"To predict, {candidate.name!r} needs values in `fix` for {', '.join(unset)}."
            )
        resting = candidate.response.resting
        given = {s.name: resting[s.member] for s in simulator.layout.slots if s.member in resting}
        parts.append(_per_trial(plan.study, simulator, simulator.values(given)))
    return _blank_columns(plan.study, parts)


def _unset(simulator: Simulator) -> list[str]:
    """The parameters that the prediction depends on and that have no value."""
    layout, candidate = simulator.layout, simulator.candidate
    needed = layout.blocks.keys() - candidate.response.resting.keys()
    blocks = [block for name, block in layout.blocks.items() if name in needed]
    # The last share follows from the others, but a sign has to be given although it never moves.
    slots = [(slot, block.grouped) for block in blocks for row in block.slots for slot in row]
    return list(dict.fromkeys(s.name for s, share in slots if s.moves or (s.free and not share)))


def _per_trial(
    study: Study, simulator: Simulator, values: Values
) -> tuple[Array, dict[str, Array]]:
    problem, summary = simulator.problem, simulator.summary(values)
    columns = predicted_columns(study, simulator.candidate, summary, problem.level, problem.probe)
    return problem.rows, columns


def _blank_columns(study: Study, parts: list[tuple[Array, dict[str, Array]]]) -> pd.DataFrame:
    """The study's trials with the predictions of some of them; the others' are blank."""
    columns: dict[str, Array] = {}
    for rows, predicted in parts:
        for name, values in predicted.items():
            columns.setdefault(name, np.full(len(study.trials), np.nan))[rows] = values
    return study.trials.assign(**columns)


def by_group(plan: Plan, parameters: pd.DataFrame, model: str) -> dict[int, dict[str, float]]:
    """One model's values in a table of parameters, for each row of `study.groups` that has any."""
    keys = list(plan.study.groups.columns)
    groups = {key: i for i, key in enumerate(plan.study.groups.itertuples(index=False, name=None))}
    named: dict[int, dict[str, float]] = {}
    rows = parameters.loc[parameters["model"] == model, [*keys, "parameter", "value"]]
    for *key, name, value in rows.itertuples(index=False):
        if (group := groups.get(tuple(map(str, key)))) is not None:
            named.setdefault(group, {})[name] = value
    return named


def fitted_values(
    plan: Plan, parameters: pd.DataFrame, model: str, trained: bool = False
) -> Iterator[tuple[int, Simulator, Values]]:
    """Each group that has a fit of this model, with its estimates from a table of parameters."""
    candidate = plan.candidate(model)
    named = by_group(plan, parameters, model)
    for group, problem in enumerate(plan.problems(candidate, trained)):
        if problem and (group in named or not candidate.layout(problem.levels).slots):
            simulator = Simulator(candidate, problem)
            yield group, simulator, simulator.values(named.get(group, {}))


def predict_trials(plan: Plan, parameters: pd.DataFrame, model: str) -> pd.DataFrame:
    fitted = fitted_values(plan, parameters, model)
    return _blank_columns(plan.study, [_per_trial(plan.study, s, v) for _, s, v in fitted])


def predict_stimuli(plan: Plan, parameters: pd.DataFrame, model: str, stimuli: Any) -> pd.DataFrame:
    """For each participant, condition, memory and question, once training has ended."""
    study, parts = plan.study, []
    points = read_stimuli(stimuli, study)
    features = dict(zip(study.features, points.T, strict=True))
    questions = (
        [None] if study.asked is None else np.unique(study.asked[study.fitted | study.tested])
    )
    everyone = fitted_values(plan, parameters, model, trained=True)
    for (group, fitted, values), asked in product(everyone, questions):
        if fitted.problem.in_order:
            raise InputError(f"Model {model!r} predicts trials in their order, not single stimuli.")
        candidate, problem = fitted.candidate, fitted.problem
        probed = problem.probed_with(points, asked)
        summary = Simulator(candidate, probed).summary(values)
        for level, memory in sorted(set(zip(problem.level, problem.memory, strict=True))):
            row = problem.rows[problem.memory == memory][0]
            keys = {**study.groups.iloc[group], **problem.levels[level]}
            keys |= {name: study.column(name).iloc[row] for name in study.memory_columns}
            if asked is not None:
                keys |= question_columns(study, np.full(len(points), asked))
            probe = np.arange(len(points)) + memory * len(probed.inputs.probes) // probed.memories
            predicted = predicted_columns(study, candidate, summary, level, probe)
            parts.append(pd.DataFrame({**keys, **features, **predicted}))
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()
