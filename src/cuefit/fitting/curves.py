"""Fit one set of parameters to a group's learning curves."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd

from cuefit.data.reading import Reading
from cuefit.data.study import Study
from cuefit.display import as_html
from cuefit.engine.candidate import Candidate
from cuefit.errors import InputError
from cuefit.execution.runtime import numerics, shapes
from cuefit.execution.workers import Workers
from cuefit.fitting.plan import Models, Plan, parsed, plan_for
from cuefit.fitting.published_curves import Design, trials_for
from cuefit.fitting.settings import Settings
from cuefit.fitting.solving import Fit, solved
from cuefit.keywords import FitOptions
from cuefit.models.inputs import Inputs
from cuefit.models.model import Model
from cuefit.models.parameters import Array, Values
from cuefit.options import takes, words
from cuefit.problems.arrays import number_rows, pad
from cuefit.problems.problem import Answers
from cuefit.responses.estimates import Estimates

_SIGMA = 0.25
"""It only scales the squares, so that the search takes sums within about 0.0006 as one optimum."""


@dataclass(frozen=True, eq=False, repr=False)
class Curves:
    """Models fitted to a group's learning curves.

    Attributes
    ----------
    table : pandas.DataFrame
        One row per model: `n_points`, `n_parameters`, `sse`, `rmsd`, `flags`.
    parameters : pandas.DataFrame
    points : pandas.DataFrame
        One row per model and point: its `n` trials, and the `observed` and `predicted` error.
    exclusions : pandas.DataFrame
    keys : tuple of str
        The columns of `points` that name a point, with the block last.
    notes : tuple of str
        How the fit was made, for a paper's methods.
    """

    table: pd.DataFrame
    parameters: pd.DataFrame
    points: pd.DataFrame
    exclusions: pd.DataFrame
    keys: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def conclusion(self) -> str:
        """Which model comes closest to the curves, in words."""
        ranked = self.table.sort_values("sse", kind="stable")
        first, *rest = (
            f"{row.model} (RMSD {row.rmsd:.3g}, free parameters: {row.n_parameters})"
            for row in ranked.itertuples()
        )
        found = f"Only {first} was fitted, so there is no comparison of models."
        if rest:
            found = (
                f"The closest to the error rates is {first}, then {', '.join(rest)}. This ranking "
                "makes no allowance for the number of parameters."
            )
        flagged = ", ".join(ranked["model"][ranked["flags"] != ""])
        return f"{found} See the flags of {flagged}." if flagged else found

    def __repr__(self) -> str:
        return self.table.to_string(index=False)

    def _repr_html_(self) -> str:
        return as_html(self.conclusion, self.table, self.notes, "{:.4g}")


@takes(Reading, Settings)
def fit_curves(
    source: Any,
    models: Models,
    points: Any,
    *,
    error: str | None = None,
    structure: Any = None,
    block_length: int | None = None,
    sequences: int | None = None,
    own: Sequence[Model] = (),
    **options: Unpack[FitOptions],
) -> Curves:
    """Fit each model to the group's error rates by least squares.

    The model goes through every participant's own trials with the same parameters, and its
    probability of an error is averaged within each point of the curves. For published curves,
    which come without trials, it goes through seeded random orders of the `structure`.

    Parameters
    ----------
    source, models
        As for `fit`. With a `structure`, the source has one row for each point.
    points : str or list of str
        The columns that say which point a trial is in, with the block last: "problem,block".
    error : str, optional
        A column of error rates from 0 to 1, such as published ones. By default a trial is an
        error if its response differs from its feedback.
    structure : path or data frame, optional
        A row for each stimulus of each problem: its `features`, its category as `feedback`, and
        the columns of `points` but the last. Repeat a row to show it more often.
    block_length : int, optional
        The trials in a block. By default, one for each of the problem's rows in `structure`.
    sequences : int, optional
        The random orders to make for each curve. By default, 4.
    own : sequence of Model
        Further models of your own, which names may refer to.
    **options
        As for `fit`.

    Returns
    -------
    Curves
    """
    if not words(points):
        raise InputError("Name the columns that define the curves' points, such as `block`.")
    reading, settings, own = parsed(models, options, own)
    design = Design.of({"block_length": block_length, "sequences": sequences})
    if structure is not None:
        source, reading = trials_for(
            source, structure, words(points), error, reading, design, settings.seed
        )
    elif (block_length, sequences) != (None, None):
        raise InputError("--block-length and --sequences make trials from a --structure. Give one.")
    plan = plan_for(source, reading, settings, own)
    _check(plan)
    study = plan.study
    scored = study.fitted & ~np.isnan(study.feedback)
    if structure is not None:  # which also runs the blocks that were not published
        scored &= study.column(str(error)).notna().to_numpy()
    rows = np.flatnonzero(scored)
    keys = pd.DataFrame({study.column(name).name: study.column(name) for name in words(points)})
    for name in {"n", "observed", "model", "predicted"} & set(keys):
        raise InputError(f"The table of points has a column {name!r} of its own. Rename yours.")
    point = np.full(len(study.trials), -1)
    point[rows], first = number_rows(*(study.levels(name)[0][rows] for name in keys))
    n = np.bincount(point[rows])
    observed = np.bincount(point[rows], _errors(study, rows, error)) / n
    curves = keys.iloc[rows[first]].assign(n=n, observed=observed)
    fits = [_as_estimation(plan, each, point, observed) for each in plan.candidates]
    table, parameters, predictions = [], [], []
    for candidate, fit in ((each.candidate, each.solution) for each in solved(fits, Workers())):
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
        tuple(keys),
        (*_method(plan, design if structure is not None else None), *plan.notes),
    )


def _method(plan: Plan, design: Design | None) -> list[str]:
    trials = "each participant's own trials"
    if design:
        trials = f"{design.sequences} random orders of each problem (seed {plan.settings.seed})"
    return [
        f"Each model went through {trials} with one set of parameters, "
        "which was fitted to the error rates by least squares.",
        "The points of a curve are not independent, so there is no AIC or BIC.",
    ]


def _check(plan: Plan) -> None:
    study, settings = plan.study, plan.settings
    for candidate in plan.candidates:
        if candidate.model.task != "classification" or candidate.memory != "past":
            raise InputError(
                f"Model {candidate.name!r} does not learn categories trial by trial. "
                "Choose one that does, such as alcove, sustain or gcm+past."
            )
        if candidate.settings.vary or settings.cross_validate or study.reading.test_on:
            raise InputError("Learning curves take no --vary, --cross-validate or --test-on.")
    if settings.bootstrap or study.reading.by:
        raise InputError(
            "Learning curves get one set of parameters, without intervals. Leave out --by and "
            "--bootstrap; to fit one level alone, use --where."
        )
    if np.isnan(study.feedback[study.fitted]).all():
        raise InputError("No fitted trial has feedback, so none can be an error.")


def _errors(study: Study, rows: Array, column: str | None) -> Array:
    if column is None:
        if not study.reading.response:
            raise InputError("Name the column of the responses, or that of the error rates.")
        return study.response[rows] != study.feedback[rows]
    given = study.column(column).iloc[rows]
    if given.name in study.features:
        raise InputError(f"--features takes in the error rates, {given.name!r}. Leave them out.")
    rates = pd.to_numeric(given, errors="coerce").astype(float)
    if not rates.between(0, 1).all():
        raise InputError(
            f"Column {column!r} holds {given[~rates.between(0, 1)].iloc[0]}. "
            "Give an error rate from 0 to 1 on every trial that has feedback."
        )
    return rates.to_numpy()


def _as_estimation(plan: Plan, learner: Candidate, point: Array, observed: Array) -> Fit:
    """The curves as one participant's estimates: a probe per point, with its error rate."""
    problems, n = list(filter(None, plan.problems(learner))), np.bincount(point[point >= 0])
    alike: dict[Hashable, list[Any]] = defaultdict(list)
    for problem in problems:
        with numerics():
            inputs = learner.inputs(problem)
        place, label = np.full((2, len(problem.inputs.probes)), -1)
        place[problem.probe] = point[problem.rows]
        label[problem.probe] = np.nan_to_num(plan.study.feedback[problem.rows])
        alike[shapes(inputs)].append((inputs, place, label))
    stacks = [jax.tree.map(lambda *arrays: np.array(arrays), *each) for each in alike.values()]

    def error_rates(p: Values, x: Inputs) -> Array:
        def errors(sequence: tuple[Inputs, Array, Array]) -> Array:
            inputs, place, label = sequence
            log_p = learner.response.summary(learner.predict(p, inputs), p)["log_p"]
            wrong = -jnp.expm1(log_p[jnp.arange(len(label)), label])
            return jax.ops.segment_sum(wrong, place, len(x.probes))  # which drops -1

        stacks, trials = x.prepared
        return sum(jax.lax.map(errors, stack).sum(0) for stack in stacks) / trials

    model = replace(
        learner.model,
        predict=error_rates,
        task="estimation",
        response=None,
        sees_responses=False,
        parameters={**learner.model.parameters, **learner.response.parameters},
        prepare=lambda x: (stacks, pad(n)),
        search="global" if learner.model.search == "global" else "adaptive",  # it has no starts
        start=None,
        nests=(),
    )
    probe = point[point >= 0]
    zeros, every = np.zeros_like(probe), np.ones(len(probe), bool)
    probes = pad(np.zeros((len(n), len(plan.study.features))))
    problem = replace(
        problems[0],
        rows=np.flatnonzero(point >= 0),
        probe=probe,
        stimulus=probe,
        level=zeros,
        old=every,
        inputs=problems[0].inputs._replace(probes=probes, stores=None),
        answers=Answers(observed[probe], 1 / n[probe]),  # every point weighs the same
        fitted=every,
        tested=~every,
        memories=1,
    )
    settings = replace(learner.settings, fix={**learner.settings.fix, "sigma": _SIGMA})
    candidate = replace(learner, model=model, response=Estimates(), settings=settings)
    return Fit(0, candidate, problem)
