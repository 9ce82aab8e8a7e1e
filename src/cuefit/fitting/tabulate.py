"""Turn solutions into the tables of a result."""

from collections.abc import Iterable, Sequence
from math import log
from typing import Any

import numpy as np
import pandas as pd

from cuefit.data.study import QUESTIONS, Study, asking
from cuefit.engine.candidate import Candidate
from cuefit.engine.layout import UNDERFLOW
from cuefit.engine.solve import Solution
from cuefit.fitting.intervals.wald import Interval, wald
from cuefit.fitting.solving import Fit
from cuefit.models.parameters import Array
from cuefit.problems.arrays import number_rows
from cuefit.problems.problem import Problem
from cuefit.responses.sums import Arrays
from cuefit.tables import beside

COLUMNS = ("n", "n_parameters", "log_likelihood", "aic", "bic", "rmsd", "wssd", "flags")
"""Those that every table of fits has, blank where they do not apply."""


def keyed(study: Study, fits: Sequence[Fit], sizes: Any, columns: dict[str, Any]) -> pd.DataFrame:
    """A table of `sizes` rows per fit, led by participant, model and the --by columns."""
    group = np.repeat([fit.group for fit in fits], sizes).astype(int)
    model = np.repeat(np.array([fit.candidate.name for fit in fits], object), sizes)
    keys = {name: column.to_numpy()[group] for name, column in study.groups.items()}
    return pd.DataFrame({"participant": keys.pop("participant"), "model": model, **keys, **columns})


def _records(rows: Sequence[dict[str, Any]], always: Iterable[str] = ()) -> dict[str, list[Any]]:
    names = dict.fromkeys([*always, *(name for row in rows for name in row)])
    return {name: [row.get(name, np.nan) for row in rows] for name in names}


def _whole(n: float) -> float:
    """Counts print without a decimal point, unless a summary table made them fractional."""
    return round(n) if abs(n - round(n)) < 1e-6 else n


def _scores(solution: Solution) -> dict[str, Any]:
    return {
        (score if name == "fitted" else f"{name}_{score}"): _whole(value) if score == "n" else value
        for name, scores in solution.scores.items()
        for score, value in scores.items()
    }


def fits_table(study: Study, fits: Sequence[Fit]) -> pd.DataFrame:
    return keyed(study, fits, 1, _records([fit_row(fit) for fit in fits], COLUMNS))


def fit_row(fit: Fit) -> dict[str, Any]:
    solution, problem = fit.solution, fit.problem
    if solution is None or problem is None:
        single = problem is not None and (problem.answers.count * problem.fitted).any()
        flag = "no fit: WSSD needs repeated stimuli" if single else "no fit: no usable trials"
        return {"n": 0, "n_parameters": fit.candidate.layout([{}]).n_parameters, "flags": flag}
    row, k = _scores(solution), solution.n_parameters
    deviance = -2 * row.get("log_likelihood", np.nan)
    flags = [*solution.flags, *_memory_flags(fit.candidate, problem)]
    row |= {"n_parameters": k, "aic": deviance + 2 * k, "bic": deviance + k * log(row["n"])}
    if unsure := sum("not converged" in f.solution.flags for f in fit.folds if f.solution):
        flags.append(f"folds not converged: {unsure}")
    return row | _cross_validated(fit.folds) | {"flags": "; ".join(flags)}


def _memory_flags(candidate: Candidate, problem: Problem) -> list[str]:
    x = problem.inputs
    if candidate.model.memory == "none":
        return []
    if not x.strength.any():
        return ["memory is empty"]
    absent = [
        label for label, n in zip(candidate.labels, x.strength @ x.category, strict=True) if not n
    ]
    return [f"not in memory: {', '.join(absent)}"] if absent else []


def _cross_validated(folds: Sequence[Any]) -> dict[str, float]:
    """Scores of all the trials, each predicted while held out, averaged over the repeats."""
    held = [
        (fold.problem.fold["repeat"], fold.solution.scores["test"])
        for fold in folds
        if "test" in fold.solution.scores
    ]
    if not held:
        return {}
    _, repeat = np.unique([repeat for repeat, _ in held], return_inverse=True)
    columns = {name: np.array(v) for name, v in _records([scores for _, scores in held]).items()}
    totals = {name: np.bincount(repeat, column) for name, column in columns.items()}
    if "rmsd" in totals:
        totals["rmsd"] = np.sqrt(
            np.bincount(repeat, columns["n"] * columns["rmsd"] ** 2) / totals["n"]
        )
    return {f"cv_{name}": totals[name].mean() for name in totals if name != "n"}


def folds_table(study: Study, fits: Sequence[Fit]) -> pd.DataFrame:
    folds: list[Any] = [fold for fit in fits for fold in fit.folds]
    rows = [
        fold.problem.fold | _scores(fold.solution) | {"flags": "; ".join(fold.solution.flags)}
        for fold in folds
    ]
    columns: dict[str, Any] = _records(rows, ("repeat", "fold"))
    if left_out := columns.pop("row", None):
        stimuli = _stimulus_columns(study, np.array(left_out))
        columns = beside(stimuli, columns, ["model", *study.groups.columns])
    return keyed(study, fits, [len(fit.folds) for fit in fits], columns)


def parameters_table(study: Study, fits: Sequence[Fit]) -> pd.DataFrame:
    rows = [parameter_rows(fit) for fit in fits]
    columns = _records(
        [row for each in rows for row in each], ("parameter", "value", *Interval._fields)
    )
    return keyed(study, fits, list(map(len, rows)), columns)


def parameter_rows(fit: Fit) -> list[dict[str, Any]]:
    """Derived quantities come last, and have intervals only from the bootstrap."""
    _, candidate, problem, solution, _, intervals = fit
    if solution is None or problem is None:
        return []
    values = [*zip(solution.names, solution.estimates, strict=True)]
    values += derived(candidate, problem, solution).items()
    values += _underflows(candidate, problem, solution).items()
    intervals = intervals or wald(solution, candidate.layout(problem.levels), candidate.response)
    return [
        {"parameter": name, "value": value, **interval._asdict()}
        for (name, value), interval in zip(
            values, [*intervals, *[Interval()] * len(values)], strict=False
        )
    ]


def _underflows(candidate: Candidate, problem: Problem, solution: Solution) -> dict[str, float]:
    if not any(
        name.startswith("log_") and logs.min() < UNDERFLOW for name, logs in solution.values.items()
    ):
        return {}
    scales = candidate.scales(problem)
    return candidate.layout(problem.levels).underflows(solution.values, scales)


def derived(candidate: Candidate, problem: Problem, solution: Solution) -> dict[str, float]:
    derive, levels = candidate.model.derive, problem.levels
    if not derive:
        return {}
    layout = candidate.layout(levels)
    each = [derive(layout.for_model(solution.values, i)) for i in range(len(levels))]
    same = all(values == each[0] for values in each)
    return {
        name + ("" if same else f"[{','.join(level.values())}]"): float(value)
        for level, values in zip(levels, each, strict=True)
        for name, value in values.items()
    }


def predicted_columns(
    study: Study, candidate: Candidate, outputs: Arrays, level: Array, probe: Array
) -> Arrays:
    """`estimate`, or `p_<label>` and perhaps `mean_rt` in the input's unit, for each trial."""
    summaries = outputs.keys() & candidate.response.summaries
    per_trial = {name: outputs[name][level, probe] for name in summaries}
    return candidate.response.columns(per_trial, study.labels, study.reading.ms_per_unit)


def predictions_table(study: Study, fits: Sequence[Fit]) -> pd.DataFrame:
    """One row per distinct stimulus, condition and memory: the mean over its trials."""
    solved = [(e, e.problem, e.solution) for e in fits if e.problem and e.solution]
    if not solved:
        return keyed(study, [], [], {})
    cells: dict[int, tuple[Array, Array]] = {}
    parts = []
    for fit, problem, solution in solved:
        if fit.group not in cells:  # a group's trials are the same, whatever the model
            asked = [] if study.asked is None else [study.asked[problem.rows]]
            cells[fit.group] = number_rows(*asked, problem.stimulus, problem.level, problem.memory)
        cell, _ = cells[fit.group]
        share = study.count[problem.rows] / np.bincount(cell, study.count[problem.rows])[cell]
        predicted = predicted_columns(
            study, fit.candidate, solution.outputs, problem.level, problem.probe
        )
        parts.append({name: np.bincount(cell, share * p) for name, p in predicted.items()})
    one_each = {fit.group: fit for fit, *_ in solved}
    observed = {group: _observed(study, one_each[group], *cells[group]) for group in cells}
    parts = [observed[fit.group] | part for (fit, *_), part in zip(solved, parts, strict=True)]
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    rows = columns.pop("row")
    columns["set"] = np.array(["", "fitted", "tested", "both"], object)[columns["set"]]
    if (columns["n"] == columns["n"].round()).all():
        columns["n"] = columns["n"].astype(int)
    described = _stimulus_columns(study, rows)
    for column in (*solved[0][1].levels[0], *study.memory_columns):
        described[column] = study.column(column).to_numpy()[rows]
    if study.asked is not None:
        columns = question_columns(study, study.asked[rows]) | columns
    sizes = [len(part["row"]) for part in parts]
    return keyed(
        study,
        [fit for fit, *_ in solved],
        sizes,
        beside(described, columns, ["model", *study.groups.columns]),
    )


def question_columns(study: Study, asked: Array) -> Arrays:
    """`question`, and for typicality `rated_as`: the category that the rating is about."""
    columns = {
        "question": np.select([asking(asked, each) for each in QUESTIONS], QUESTIONS, "").astype(
            object
        )
    }
    if "typicality" in study.asks:
        columns["rated_as"] = np.array([*study.labels, np.nan], object)[asked.clip(-1)]
    return columns


def _observed(study: Study, fit: Any, cell: Array, first: Array) -> Arrays:
    problem, unit = fit.problem, study.reading.ms_per_unit
    count = problem.answers.count
    n = np.bincount(cell, count)
    sets = (np.bincount(cell, problem.fitted) > 0) + 2 * (np.bincount(cell, problem.tested) > 0)
    columns = {"row": problem.rows[first], "set": sets, "n": n}
    for name, value in fit.candidate.response.measured(problem.answers, study.labels, unit).items():
        heading = {"estimate": "observed", "mean_rt": "observed_rt"}.get(name, f"observed_{name}")
        columns[heading] = np.bincount(cell, count * value) / np.where(n > 0, n, np.nan)
    return columns


def _stimulus_columns(study: Study, rows: Array) -> Arrays:
    name = study.reading.stimulus
    named = {name: study.column(name).to_numpy()[rows]} if name else {}
    return named | dict(zip(study.features, study.stimuli[rows].T, strict=True))
