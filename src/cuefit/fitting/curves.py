"""Fit one set of parameters to a group's learning curves."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd

from cuefit.data.study import Study
from cuefit.engine.candidate import Candidate, Case
from cuefit.engine.design import Answers, number_rows, pad
from cuefit.errors import InputError
from cuefit.execution.runtime import numerics, shapes
from cuefit.fitting.fit import solve_all
from cuefit.fitting.plan import Models, Plan, make_plan
from cuefit.models.inputs import Inputs
from cuefit.models.parameters import Array, Values
from cuefit.options import words
from cuefit.responses.response import Estimates

_SIGMA = 0.25
"""It only scales the squares, so that the search takes sums within about 0.0006 as one optimum."""


@dataclass(frozen=True, eq=False)
class Curves:
    table: pd.DataFrame
    """One row per model: `n_points`, `n_parameters`, `sse`, `rmsd`, `flags`."""
    parameters: pd.DataFrame
    points: pd.DataFrame
    """One row per model and point: its `n` trials, and the `observed` and `predicted` error."""
    exclusions: pd.DataFrame


def fit_curves(
    source: Any, models: Models, points: Any, *, error: str | None = None, **options: Any
) -> Curves:
    """Fit each model to the group's error rates by least squares.

    The columns `points`, such as "problem,block", say which point of the curves a trial is in.
    The model goes through every participant's own trials with the same parameters, and its
    probability of an error is averaged within each point. A trial is an error if its response
    differs from its feedback, unless the column `error` gives a number from 0 to 1, such as a
    published rate. The other options are those of `fit`.
    """
    plan = make_plan(source, models, **options)
    _check(plan, words(points))
    study = plan.study
    rows = np.flatnonzero(study.fitted & ~np.isnan(study.feedback))
    keys = pd.DataFrame({study.column(name).name: study.column(name) for name in words(points)})
    point = np.full(len(study.trials), -1)
    point[rows], first = number_rows(*(study.levels(name)[0][rows] for name in keys))
    n = np.bincount(point[rows])
    observed = np.bincount(point[rows], _errors(study, rows, error)) / n
    curves = keys.iloc[rows[first]].assign(n=n, observed=observed)
    candidates, cases = zip(
        *(_as_estimation(plan, each, point, observed) for each in plan.candidates), strict=True
    )
    table, parameters, predictions = [], [], []
    for candidate, fit in zip(candidates, solve_all(candidates, [*enumerate(cases)]), strict=True):
        if fit:
            name, predicted = candidate.name, fit.outputs["estimate"][0, : len(n)]
            sse = ((predicted - observed) ** 2).sum()
            flags, estimates = "; ".join(fit.flags), zip(fit.names, fit.estimates, strict=True)
            table.append((name, len(n), fit.n_parameters, sse, np.sqrt(sse / len(n)), flags))
            parameters += [(name, key, value) for key, value in estimates if key != "sigma"]
            predictions.append(curves.assign(model=name, predicted=predicted))
    return Curves(
        pd.DataFrame(table, columns=["model", "n_points", "n_parameters", "sse", "rmsd", "flags"]),
        pd.DataFrame(parameters, columns=["model", "parameter", "value"]),
        pd.concat(predictions, ignore_index=True),
        study.exclusions,
    )


def _check(plan: Plan, points: tuple[str, ...]) -> None:
    study, settings = plan.study, plan.settings
    for candidate in plan.candidates:
        if candidate.model.task != "classification" or candidate.model.memory != "past":
            raise InputError(
                f"Model {candidate.name!r} does not learn categories trial by trial. "
                "Choose one that does, such as alcove, sustain or gcm+past."
            )
        if candidate.settings.vary or settings.cross_validate or study.reading.test_on:
            raise InputError("Learning curves take no --vary, --cross-validate or --test-on.")
    if not points:
        raise InputError("Name the columns that define the curves' points, such as `block`.")
    if np.isnan(study.feedback[study.fitted]).all():
        raise InputError("No fitted trial has feedback, so none can be an error.")


def _errors(study: Study, rows: Array, column: str | None) -> Array:
    if column is None:
        if not study.reading.response:
            raise InputError("Name the column of the responses, or that of the error rates.")
        return study.response[rows] != study.feedback[rows]
    given = study.column(column).iloc[rows]
    rates = pd.to_numeric(given, errors="coerce").astype(float)
    if not rates.between(0, 1).all():
        raise InputError(
            f"Column {column!r} holds {given[~rates.between(0, 1)].iloc[0]}. "
            "Give an error rate from 0 to 1 on every trial that has feedback."
        )
    return rates.to_numpy()


def _as_estimation(
    plan: Plan, learner: Candidate, point: Array, observed: Array
) -> tuple[Candidate, Case]:
    """The curves as one participant's estimates: a probe per point, with its error rate."""
    designs, n = list(filter(None, plan.designs(learner))), np.bincount(point[point >= 0])
    alike: dict[Hashable, list[Any]] = defaultdict(list)
    for design in designs:
        with numerics():
            inputs = learner.inputs(design)
        place, label = np.full((2, len(inputs.probes)), -1)
        place[design.probe] = point[design.rows]
        label[design.probe] = np.nan_to_num(plan.study.feedback[design.rows])
        alike[shapes(inputs)].append((inputs, place, label))
    stacks = [jax.tree.map(lambda *arrays: np.array(arrays), *each) for each in alike.values()]

    def error_rates(p: Values, x: Inputs) -> Array:
        def errors(sequence: tuple[Inputs, Array, Array]) -> Array:
            inputs, place, label = sequence
            log_p = learner.objective.outputs(learner.predict(p, inputs), p, {})["log_p"]
            wrong = -jnp.expm1(log_p[jnp.arange(len(label)), label])
            return jax.ops.segment_sum(wrong, place, len(x.probes))  # which drops -1

        stacks, trials = x.prepared
        return sum(jax.lax.map(errors, stack).sum(0) for stack in stacks) / trials

    model = replace(
        learner.model,
        predict=error_rates,
        task="estimation",
        prepare=lambda x: (stacks, pad(n)),
        search="global",
        start=None,
        nests=(),
    )
    probe = point[point >= 0]
    zeros, every = np.zeros_like(probe), np.ones(len(probe), bool)
    probes = pad(np.zeros((len(n), len(plan.study.features))))
    design = replace(
        designs[0],
        rows=np.flatnonzero(point >= 0),
        probe=probe,
        stimulus=probe,
        level=zeros,
        old=every,
        inputs=designs[0].inputs._replace(probes=probes, stores=None),
        answers=Answers(observed[probe], 1 / n[probe]),  # every point weighs the same
        fitted=every,
        tested=~every,
    )
    settings = replace(learner.settings, fix={**learner.settings.fix, "sigma": _SIGMA})
    candidate = replace(learner, model=model, objective=Estimates(), settings=settings)
    return candidate, Case(design, design.answers, every)
