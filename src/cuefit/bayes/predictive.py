"""Posterior predictive checks: the same people answer the same trials again, many times."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from cuefit.bayes.hierarchy import Hierarchy, Unit
from cuefit.bayes.people import Person
from cuefit.data.study import Study
from cuefit.engine.simulation import Simulator
from cuefit.execution.runtime import numerics
from cuefit.execution.workers import spread_out
from cuefit.models.parameters import Array
from cuefit.problems.arrays import number_rows
from cuefit.problems.problem import Answers
from cuefit.responses.response import Response

REPLICATES = 200
FOR_ORDER = 30
"""Further replicates, which only sort trials into bins: sorting by the others would bias them."""
AT_ONCE = 10
"""Replicates that are predicted together. More would save little time, and take more memory."""
MOST_STIMULI, BINS = 64, 12
"""More stimuli would crowd a plot and have few trials each, so they are put into bins."""


def _measures(study: Study, response: Response, answers: Answers) -> dict[str, Array]:
    """Per trial; NaN where no answer came."""
    # The second of two proportions says nothing more.
    labels = study.labels[:1] if len(study.labels) == 2 else study.labels
    found = response.measured(answers, labels, study.reading.ms_per_unit)
    return {name: np.where(answers.count > 0, value, np.nan) for name, value in found.items()}


def _answers(
    hierarchy: Hierarchy, unit: Unit, person: Person, rng: np.random.Generator
) -> list[Answers]:
    """The observed ones, and then a replicate for each of the person's draws."""
    problem = unit.problem.single_trials()
    simulator, answers = Simulator(hierarchy.candidate, problem), [problem.answers]
    with numerics():
        values = hierarchy.own_values(*person, unit.levels)
    if not values:  # the model has no parameter
        return answers + [simulator.draw({}, rng) for _ in person.at]
    for first in range(0, len(person.at), AT_ONCE):
        answers += simulator.draws({n: v[first : first + AT_ONCE] for n, v in values.items()}, rng)
    return answers


def _replicate(
    study: Study, hierarchy: Hierarchy, people: Sequence[Person], rng: np.random.Generator
) -> tuple[pd.DataFrame, dict[str, Array]]:
    """The trials; and for each measure, the observed row followed by those of the replicates."""
    taken = rng.choice(len(people[0].at), FOR_ORDER + REPLICATES)
    tasks = zip(hierarchy.units, people, rng.spawn(len(people)), strict=True)

    def measured(_: None, task: tuple[Unit, Person, np.random.Generator]) -> dict[str, Array]:
        unit, person, own_rng = task
        answers = _answers(hierarchy, unit, Person(*(each[taken] for each in person)), own_rng)
        rows = [_measures(study, hierarchy.candidate.response, each) for each in answers]
        return {name: np.array([row[name] for row in rows], "f4") for name in rows[-1]}

    finished, trials = dict(spread_out(measured, None, tasks)), []
    parts = [finished[i] for i in range(len(people))]
    for unit in hierarchy.units:
        problem = unit.problem.single_trials()
        names = [
            ",".join([*level.values(), *hierarchy.parts[unit.part]]) for level in problem.levels
        ]
        described = {
            "participant": hierarchy.people[unit.person],
            "condition": np.array(names, object)[problem.level],
            "set": np.where(problem.fitted, "fitted", "tested"),
            "row": problem.rows,
        }
        trials.append(pd.DataFrame(described))
    measures = {name: np.concatenate([part[name] for part in parts], axis=1) for name in parts[0]}
    return pd.concat(trials, ignore_index=True), measures


def _stimuli(study: Study, rows: Array, drawn: Array) -> Array:
    """Each trial's stimulus by name or, if there are many, its bin of predicted response."""
    stimulus, first = number_rows(*study.stimuli[rows].T)
    if len(first) > MOST_STIMULI:
        rank = np.nan_to_num(drawn).mean(0).argsort(stable=True).argsort()
        return np.array([f"bin {i + 1}" for i in range(BINS)], object)[rank * BINS // len(rank)]
    if study.reading.stimulus:
        return study.column(study.reading.stimulus).astype(str).to_numpy()[rows]
    names = [" ".join(f"{x:.10g}" for x in features) for features in study.stimuli[rows[first]]]
    return np.array(names, object)[stimulus]


def predictive(
    study: Study, hierarchy: Hierarchy, people: Sequence[Person], rng: np.random.Generator
) -> pd.DataFrame:
    """Observed means beside 95% of their replicates: for everyone together, then each person."""
    trials, measures = _replicate(study, hierarchy, people, rng)
    for_order = next(iter(measures.values()))[1 : 1 + FOR_ORDER]
    trials["stimulus"] = _stimuli(study, trials.pop("row").to_numpy(), for_order)
    tables = []
    for keys in (trials.assign(participant=""), trials):
        cell, first = number_rows(*(column.factorize()[0] for _, column in keys.items()))
        members = csr_array((np.ones(len(cell)), (np.arange(len(cell)), cell)))
        for name, rows in measures.items():
            n = (~np.isnan(rows)).astype(float) @ members
            means = (np.nan_to_num(rows) @ members / n)[:, n[0] > 0]
            again = pd.DataFrame(means[1 + FOR_ORDER :])  # which passes over blanks
            low, high = again.quantile([0.025, 0.975]).to_numpy()
            tables.append(
                keys.iloc[first[n[0] > 0]].assign(
                    measure=name,
                    n=n[0, n[0] > 0].astype(int),
                    observed=means[0],
                    predicted=again.mean().to_numpy(),
                    low=low,
                    high=high,
                )
            )
    return pd.concat(tables, ignore_index=True)
