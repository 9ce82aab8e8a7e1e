"""Turn solutions into the tables of a result."""

from collections.abc import Iterable, Sequence
from math import log
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cuefit.data.study import Study
from cuefit.engine.candidate import Candidate, Case
from cuefit.engine.design import Design, number_rows
from cuefit.engine.solve import Solution
from cuefit.fitting.intervals.wald import Interval, wald
from cuefit.models.parameters import Array
from cuefit.responses.response import Arrays

SCORES = ("log_likelihood", "rmsd", "wssd")


class Fold(NamedTuple):
    repeat: int
    fold: int
    stimulus: int | None
    """With one item left out: a row of the study that shows it."""
    solution: Solution


class Entry(NamedTuple):
    """One model's fit to one group."""

    group: int
    candidate: Candidate
    design: Design | None
    solution: Solution | None
    folds: list[Fold]
    intervals: list[Interval] | None = None
    """From the bootstrap, in place of those from the curvature."""


def keyed(
    study: Study, entries: Sequence[Entry], sizes: Any, columns: dict[str, Any]
) -> pd.DataFrame:
    """A table of `sizes` rows per entry, led by participant, model and the --by columns."""
    group = np.repeat([entry.group for entry in entries], sizes).astype(int)
    model = np.repeat(np.array([entry.candidate.name for entry in entries], object), sizes)
    keys = {name: column.to_numpy()[group] for name, column in study.groups.items()}
    return pd.DataFrame({"participant": keys.pop("participant"), "model": model, **keys, **columns})


def _records(rows: Sequence[dict[str, Any]], always: Iterable[str] = ()) -> dict[str, list[Any]]:
    names = dict.fromkeys([*always, *(name for row in rows for name in row)])
    return {name: [row.get(name, np.nan) for row in rows] for name in names}


def _whole(n: float) -> float:
    """Counts print without a decimal point, unless a summary table made them fractional."""
    return round(n) if abs(n - round(n)) < 1e-6 else n


def _scores(solution: Solution, prefixes: dict[str, str]) -> dict[str, Any]:
    return {
        prefixes.get(name, f"{name}_") + score: _whole(value) if score == "n" else value
        for name, scores in solution.scores.items()
        for score, value in scores.items()
    }


def fits_table(study: Study, entries: Sequence[Entry]) -> pd.DataFrame:
    first = ("n", "n_parameters", "log_likelihood", "aic", "bic", "rmsd", "wssd", "flags")
    return keyed(study, entries, 1, _records([fit_row(entry) for entry in entries], first))


def fit_row(entry: Entry) -> dict[str, Any]:
    solution, design = entry.solution, entry.design
    if solution is None or design is None:
        single = design is not None and (design.answers.count * design.fitted).any()
        flag = "no fit: WSSD needs repeated stimuli" if single else "no fit: no usable trials"
        return {"n": 0, "n_parameters": entry.candidate.layout([{}]).n_parameters, "flags": flag}
    row, k = _scores(solution, {"fitted": ""}), solution.n_parameters
    deviance = -2 * row.get("log_likelihood", np.nan)
    flags = [*solution.flags, *_memory_flags(entry.candidate, design)]
    row |= {"n_parameters": k, "aic": deviance + 2 * k, "bic": deviance + k * log(row["n"])}
    unsure = sum("not converged" in fold.solution.flags for fold in entry.folds)
    flags += [f"folds not converged: {unsure}"] * (unsure > 0)
    return row | _cross_validated(entry.folds) | {"flags": "; ".join(flags)}


def _memory_flags(candidate: Candidate, design: Design) -> list[str]:
    x = design.inputs
    if candidate.model.memory == "none":
        return []
    if not x.strength.any():
        return ["memory is empty"]
    absent = [
        label for label, n in zip(candidate.labels, x.strength @ x.category, strict=True) if not n
    ]
    return [f"not in memory: {', '.join(absent)}"] if absent else []


def _cross_validated(folds: Sequence[Fold]) -> dict[str, float]:
    """Scores of all the trials, each predicted while held out, averaged over the repeats."""
    held = [(f.repeat, f.solution.scores["test"]) for f in folds if "test" in f.solution.scores]
    if not held:
        return {}
    _, repeat = np.unique([repeat for repeat, _ in held], return_inverse=True)
    columns = {name: np.array(v) for name, v in _records([scores for _, scores in held]).items()}
    totals = {name: np.bincount(repeat, column) for name, column in columns.items()}
    if "rmsd" in totals:
        totals["rmsd"] = np.sqrt(
            np.bincount(repeat, columns["n"] * columns["rmsd"] ** 2) / totals["n"]
        )
    return {f"cv_{name}": totals[name].mean() for name in SCORES if name in totals}


def folds_table(study: Study, entries: Sequence[Entry]) -> pd.DataFrame:
    folds = [fold for entry in entries for fold in entry.folds]
    rows = [
        {"repeat": fold.repeat, "fold": fold.fold}
        | _scores(fold.solution, {"fitted": ""})
        | {"flags": "; ".join(fold.solution.flags)}
        for fold in folds
    ]
    columns: dict[str, Any] = _records(rows, ("repeat", "fold"))
    left_out = [fold.stimulus for fold in folds if fold.stimulus is not None]
    if left_out:
        columns = _beside(study, _stimulus_columns(study, np.array(left_out)), columns)
    return keyed(study, entries, [len(entry.folds) for entry in entries], columns)


def parameters_table(study: Study, entries: Sequence[Entry]) -> pd.DataFrame:
    rows = [parameter_rows(entry) for entry in entries]
    columns = _records(
        [row for each in rows for row in each], ("parameter", "value", *Interval._fields)
    )
    return keyed(study, entries, list(map(len, rows)), columns)


def parameter_rows(entry: Entry) -> list[dict[str, Any]]:
    """Derived quantities come last, and have intervals only from the bootstrap."""
    _, candidate, design, solution, _, intervals = entry
    if solution is None or design is None:
        return []
    values = [*zip(solution.names, solution.estimates, strict=True)]
    values += derived(candidate, design, solution).items()
    values += _underflows(candidate, design, solution).items()
    intervals = intervals or wald(solution, candidate.layout(design.levels), candidate.objective)
    return [
        {"parameter": name, "value": value, **interval._asdict()}
        for (name, value), interval in zip(
            values, intervals + [Interval()] * len(values), strict=False
        )
    ]


def _underflows(candidate: Candidate, design: Design, solution: Solution) -> dict[str, float]:
    if not any(
        name.startswith("log_") and logs.min() < -690 for name, logs in solution.values.items()
    ):
        return {}
    scales = candidate.scales(Case(design, design.answers, design.fitted))
    return candidate.layout(design.levels).underflows(solution.values, scales)


def derived(candidate: Candidate, design: Design, solution: Solution) -> dict[str, float]:
    derive, levels = candidate.model.derive, design.levels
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


def predicted_columns(study: Study, outputs: Arrays, level: Array, probe: Array) -> Arrays:
    """`estimate`, or `p_<label>` and perhaps `mean_rt` in the input's unit, for each trial."""
    if "estimate" in outputs:
        return {"estimate": outputs["estimate"][level, probe]}
    p = np.exp(outputs["log_p"]).clip(max=1)[level, probe]
    columns = {f"p_{label}": p[:, i] for i, label in enumerate(study.labels)}
    if "mean_rt" in outputs:
        columns["mean_rt"] = outputs["mean_rt"][level, probe] / rt_unit(study)
    return columns


def rt_unit(study: Study) -> float:
    return 1000.0 if study.reading.rt_unit == "s" else 1.0


def predictions_table(study: Study, entries: Sequence[Entry]) -> pd.DataFrame:
    """One row per distinct stimulus (and condition): the mean over its trials."""
    solved = [(e, e.design, e.solution) for e in entries if e.design and e.solution]
    if not solved:
        return keyed(study, [], [], {})
    cells: dict[int, tuple[Array, Array]] = {}
    parts = []
    for entry, design, solution in solved:
        if entry.group not in cells:  # a group's trials are the same, whatever the model
            cells[entry.group] = number_rows(design.stimulus, design.level)
        cell, _ = cells[entry.group]
        share = study.count[design.rows] / np.bincount(cell, study.count[design.rows])[cell]
        predicted = predicted_columns(study, solution.outputs, design.level, design.probe)
        parts.append({name: np.bincount(cell, share * p) for name, p in predicted.items()})
    designs = {entry.group: design for entry, design, _ in solved}
    observed = {group: _observed(study, designs[group], *cells[group]) for group in cells}
    parts = [observed[entry.group] | part for (entry, *_), part in zip(solved, parts, strict=True)]
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    rows = columns.pop("row")
    columns["set"] = np.array(["", "fitted", "tested", "both"], object)[columns["set"]]
    if (columns["n"] == columns["n"].round()).all():
        columns["n"] = columns["n"].astype(int)
    described = _stimulus_columns(study, rows)
    for column in solved[0][1].levels[0]:
        described[column] = study.column(column).to_numpy()[rows]
    sizes = [len(part["row"]) for part in parts]
    return keyed(study, [entry for entry, *_ in solved], sizes, _beside(study, described, columns))


def _observed(study: Study, design: Design, cell: Array, first: Array) -> Arrays:
    answers = design.answers
    n = np.bincount(cell, answers.count)
    total = np.where(n > 0, n, np.nan)
    values = {f"observed_p_{label}": answers.response == i for i, label in enumerate(study.labels)}
    values = values or {"observed": answers.response}
    if answers.rt is not None:
        values["observed_rt"] = answers.rt / rt_unit(study)
    sets = (np.bincount(cell, design.fitted) > 0) + 2 * (np.bincount(cell, design.tested) > 0)
    means = {
        name: np.bincount(cell, answers.count * value) / total for name, value in values.items()
    }
    return {"row": design.rows[first], "set": sets, "n": n, **means}


def _stimulus_columns(study: Study, rows: Array) -> Arrays:
    name = study.reading.stimulus
    named = {name: study.column(name).to_numpy()[rows]} if name else {}
    return named | dict(zip(study.features, study.stimuli[rows].T, strict=True))


def _beside(study: Study, users: Arrays, ours: dict[str, Any]) -> dict[str, Any]:
    """The user's columns, then ours. One of theirs that has a name of ours gains an underscore."""
    taken = {"model", *study.groups.columns, *ours}
    return {name + "_" * (name in taken): column for name, column in users.items()} | ours
