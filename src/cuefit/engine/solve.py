"""Fit one candidate to any number of cases."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cuefit.engine.batch import Batch, capacity
from cuefit.engine.candidate import Candidate, Case, Problem
from cuefit.engine.curvature import uncertainty
from cuefit.engine.exact import is_exact, solve_exactly
from cuefit.engine.kinks import search_criteria
from cuefit.engine.ridges import ridge_ends
from cuefit.engine.search import search
from cuefit.execution.runtime import numerics, shapes
from cuefit.models.inputs import Inputs
from cuefit.models.parameters import Array, Values
from cuefit.responses.joint import Joint
from cuefit.responses.response import Arrays


class Solution(NamedTuple):
    names: Sequence[str]
    estimates: Array
    standard_errors: Array
    """NaN for a parameter that is fixed, at a bound or not identifiable."""
    covariance: Array
    ridge: Array
    """The least and the greatest values that were found to fit nearly as well."""
    values: Values
    """The estimates as the layout decodes them, `(conditions, members)` per declared name."""
    n_parameters: int
    scores: dict[str, dict[str, float]]
    """`n` and the objective's scores, for the "fitted" trials and for each held-out set."""
    outputs: Arrays
    flags: list[str]


def chunks(cases: Sequence[Case]) -> Iterator[list[int]]:
    """The positions of cases that can share a batch."""
    alike: dict[Hashable, list[int]] = defaultdict(list)
    for i, case in enumerate(cases):
        x = case.design.inputs
        alike[capacity(case), len(x.probes), len(x.exemplars), repr(case.design.levels)].append(i)
    for members in alike.values():
        size = capacity(cases[members[0]])
        yield from (members[first : first + size] for first in range(0, len(members), size))


def solve(candidate: Candidate, cases: Sequence[Case]) -> list[Solution | None]:
    """In this thread. A case without trials to fit has no solution."""
    solutions: list[Solution | None] = [None] * len(cases)
    with numerics():
        for chunk in chunks(cases):
            for members, batch in _batches(candidate, {i: cases[i] for i in chunk}):
                for i, solution in zip(members, _solve_batch(batch), strict=True):
                    solutions[i] = solution
    return solutions


def _batches(candidate: Candidate, cases: dict[int, Case]) -> Iterator[tuple[list[int], Batch]]:
    inputs: dict[int, Inputs] = {}
    alike: dict[Hashable, dict[int, Problem]] = defaultdict(dict)
    for i, case in cases.items():
        observed = candidate.objective.observe(case.design, case.answers, case.fitted)
        if observed["n"].any():
            if id(case.design) not in inputs:
                inputs[id(case.design)] = candidate.inputs(case.design)
            problem = Problem(inputs[id(case.design)], candidate.scales(case), observed)
            alike[shapes((problem.inputs.prepared, observed))][i] = problem
    for problems in alike.values():
        yield (
            list(problems),
            Batch(candidate, [cases[i] for i in problems], list(problems.values())),
        )


def _nested_starts(batch: Batch) -> list[list[Values]]:
    starts: list[list[Values]] = [[] for _ in batch.cases]
    solved: dict[Hashable, list[Solution | None]] = {}
    for nested in batch.candidate.model.nests:
        simpler = batch.candidate.nested(nested)
        layout = simpler.layout(batch.cases[0].design.levels)
        cases = [case._replace(held_out=None, intervals=False) for case in batch.cases]
        key = (simpler.code, simpler.name, simpler.columns)
        solved[key] = solved.get(key) or solve(simpler, cases)
        for each, problem, solution in zip(starts, batch.problems, solved[key], strict=True):
            values = solution.values if solution else {}
            levels = [
                nested.embed(layout.for_model(values, i), problem.inputs)
                for i in range(layout.n_levels)
            ]
            each.append({n: np.array([np.ravel(level[n]) for level in levels]) for n in levels[0]})
    return starts


def _solve_batch(batch: Batch) -> Iterator[Solution]:
    layout, objective = batch.layout, batch.candidate.objective
    look = search_criteria if isinstance(objective, Joint) else search
    found = solve_exactly(batch) if is_exact(batch) else look(batch, _nested_starts(batch))
    values = {name: value[:, 0] for name, value in batch.decode(found.points[:, None]).items()}
    estimates = layout.flatten(values) if values else found.points
    at_bound, unidentified, covariance, weakness = uncertainty(batch, found.points)
    at_optimum = batch.outputs  # which the descents along the ridges replace
    ridge = ridge_ends(batch, found.points, estimates, weakness)
    errors = np.sqrt(np.einsum("cii->ci", covariance))
    errors[at_bound | unidentified | (errors == 0)] = np.nan
    low, high = (
        np.array([(layout.slots[i].low, layout.slots[i].high) for i in layout.order])
        .reshape(-1, 2)
        .T
    )
    marked = {
        "at a bound": at_bound,
        "not identifiable": unidentified,
        "tied outside its range": (estimates < low - 1e-9) | (estimates > high + 1e-9),
    }
    for i, (case, problem) in enumerate(zip(batch.cases, batch.problems, strict=True)):
        outputs = {name: output[i] for name, output in at_optimum.items()}
        sets = {"fitted": problem.observed} | {
            name: objective.observe(case.design, case.answers, chosen)
            for name, chosen in (case.held_out or {}).items()
        }
        scores = {
            name: {"n": observed["n"].sum(), **objective.scores(outputs, observed)}
            for name, observed in sets.items()
            if observed["n"].any()
        }
        problems = {
            "no finite fit": not np.isfinite(sum(scores["fitted"].values())),
            "too few trials": scores["fitted"]["n"] <= layout.n_parameters,
            "not converged": not found.converged[i],
            "starts disagree": not found.confirmed[i],
        }
        flags = [flag for flag, raised in problems.items() if raised]
        flags += objective.flags(outputs, problem.observed)
        flags += [
            f"{flag}: {', '.join(layout.names[j] for j in np.flatnonzero(marks[i]))}"
            for flag, marks in marked.items()
            if marks[i].any()
        ]
        own = {name: value[i] for name, value in values.items()}
        yield Solution(
            layout.names,
            estimates[i],
            errors[i],
            covariance[i],
            ridge[i],
            own,
            layout.n_parameters,
            scores,
            outputs if case.predict else {},
            flags,
        )
