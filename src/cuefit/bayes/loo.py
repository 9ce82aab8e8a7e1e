"""Leave one trial out, by Pareto-smoothed importance sampling (Vehtari, Gelman & Gabry, 2017)."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from math import log, log10
from typing import Any

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats

from cuefit.bayes.hierarchy import Hierarchy, Unit
from cuefit.bayes.people import Person, over_draws
from cuefit.engine.candidate import Reduced
from cuefit.models.parameters import Array
from cuefit.problems.arrays import number_rows, pad

MOST_KEPT = 25_000_000
"""Trials times draws, beyond which the pointwise log likelihood is too large to keep."""


def pointwise(hierarchy: Hierarchy, unit: Unit, person: Person) -> tuple[Array, pd.DataFrame]:
    """The log likelihood `(draws, kinds)` of each kind of trial; and the trials, with `kind`."""
    candidate, problem, response = hierarchy.candidate, unit.problem, hierarchy.candidate.response
    late = problem.answers.timed_out if response.censors else 0
    count = (problem.answers.count + late) * problem.fitted
    trials = np.flatnonzero(count)
    places = [column[trials] for column in response.places(problem)]
    kind, first = number_rows(*places)

    def each_trial(draw: Person, levels: Array, reduced: Reduced, places: Any) -> Array:
        values = hierarchy.own_values(*draw, levels)
        outputs = candidate.outputs(candidate.layout(problem.levels), values, reduced)
        return response.pointwise(outputs, *places)

    given = (unit.levels, unit.reduced, [pad(column[first]) for column in places])
    found = over_draws(("trials", hierarchy.key), each_trial, person, *given)[:, : len(first)]
    return found, pd.DataFrame({"trial": problem.rows[trials], "n": count[trials], "kind": kind})


def leave_out(log_likelihood: Array) -> tuple[float, float, float]:
    """From one trial's draws: its elpd, its effective parameters, and Pareto's k."""
    log_weights, k = -log_likelihood, 0.0
    # Weights that hardly vary, or whose largest are all equal, have no tail to fit.
    if np.ptp(log_likelihood) > 0.01:
        with suppress(ValueError):
            log_weights, k = array_stats.psislw(log_likelihood)
    log_sum = np.logaddexp.reduce
    elpd = log_sum(log_weights + log_likelihood) - log_sum(log_weights)
    return elpd, log_sum(log_likelihood) - log(len(log_likelihood)) - elpd, float(k)


def score_trials(
    hierarchy: Hierarchy, people: Sequence[Person]
) -> tuple[pd.DataFrame, Array | None]:
    """A row per fitted trial; and their log likelihood `(draws, rows)`, unless it is too large."""
    n_draws, tables, kept = len(people[0].at), [], []
    keep = n_draws * sum(u.reduced.observed["n"].sum() for u in hierarchy.units) <= MOST_KEPT
    for unit, person in zip(hierarchy.units, people, strict=True):
        found, trials = pointwise(hierarchy, unit, person)
        kind = trials.pop("kind").to_numpy()
        trials[["elpd", "p_loo", "pareto_k"]] = np.array(list(map(leave_out, found.T)))[kind]
        trials.insert(0, "participant", hierarchy.people[unit.person])
        tables.append(trials)
        if keep:
            kept.append(found.astype(np.float32)[:, kind])
    table = pd.concat(tables, ignore_index=True)
    # The limit of Pareto's k that ArviZ applies: few draws tolerate less.
    table["reliable"] = table["pareto_k"] <= min(1 - 1 / log10(n_draws), 0.7)
    return table, np.concatenate(kept, axis=1) if keep else None


def _error_of_sum(values: Array, count: Array) -> float:
    n = count.sum()
    return np.sqrt(n / (n - 1) * count @ (values - count @ values / n) ** 2) if n > 1 else np.nan


def compare(scored: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Best first. A difference's error takes trials, and also participants, as the sample."""
    totals = {name: table["n"] @ table["elpd"] for name, table in scored.items()}
    ranked = sorted(totals, key=totals.__getitem__, reverse=True)
    rows = []
    for name in ranked:
        table = scored[name]
        n, elpd = table["n"].to_numpy(), table["elpd"].to_numpy()
        behind = elpd - scored[ranked[0]]["elpd"].to_numpy()
        each = np.bincount(table["participant"].factorize()[0], n * behind)
        rows.append(
            {
                "model": name,
                "elpd": totals[name],
                "se": _error_of_sum(elpd, n),
                "p_loo": n @ table["p_loo"],
                "difference": n @ behind,
                "se_trials": _error_of_sum(behind, n),
                "se_participants": _error_of_sum(each, np.ones(len(each))),
                "n": round(n.sum()),
                "unreliable": round(n @ ~table["reliable"]),
                "max_pareto_k": table["pareto_k"].max(),
            }
        )
    return pd.DataFrame(rows)
