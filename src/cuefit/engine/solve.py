"""Fit one candidate to any number of problems."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cuefit.engine.batch import Batch, Optima, capacity
from cuefit.engine.candidate import Candidate, Reduced, flat
from cuefit.engine.curvature import uncertainty
from cuefit.engine.exact import is_exact, solve_exactly
from cuefit.engine.kinks import kinked_coordinates, search_across_kinks
from cuefit.engine.ridges import ridge_ends
from cuefit.engine.runaway import reined_in
from cuefit.engine.search import search
from cuefit.execution.runtime import numerics, shapes
from cuefit.models.inputs import Inputs
from cuefit.models.parameters import Array, Values
from cuefit.problems.problem import Problem
from cuefit.responses.sums import Arrays

TOO_FEW = "too few trials"
FEWEST_TRIALS = 6
"""Five choices that all follow some rule are what one guesser in 16 gives."""
LEARNERS_PER_TASK = 8
"""Their fits take so long that even a small study should be shared among the cores."""


class Solution(NamedTuple):
    names: Sequence[str]
    estimates: Array
    standard_errors: Array
    """NaN for a parameter that is fixed, at a bound or not identifiable."""
    covariance: Array
    ridge: Array
    """The least and the greatest values that were found to fit nearly as well."""
    profiled: Array
    """For each of those two, whether it ends a profile likelihood that refutes the curvature."""
    values: Values
    """The estimates as the layout decodes them, `(conditions, members)` per declared name."""
    n_parameters: int
    scores: dict[str, dict[str, float]]
    """`n` and the response's scores, for the "fitted" trials and for each held-out set."""
    outputs: Arrays
    flags: list[str]


def chunks(problems: Sequence[Problem], learns: bool = False) -> Iterator[list[int]]:
    """The positions of problems that are alike, in lots of one batch: a task for one worker."""
    alike: dict[Hashable, list[int]] = defaultdict(list)
    for i, problem in enumerate(problems):
        x = problem.inputs
        alike[capacity(problem), len(x.probes), len(x.exemplars), repr(problem.levels)].append(i)
    for members in alike.values():
        size = capacity(problems[members[0]])
        size = min(size, LEARNERS_PER_TASK) if learns else size
        yield from (members[first : first + size] for first in range(0, len(members), size))


def solve(candidate: Candidate, problems: Sequence[Problem]) -> list[Solution | None]:
    """In this thread. A problem without trials to fit has no solution."""
    solutions: list[Solution | None] = [None] * len(problems)
    with numerics():
        for members in _batches(candidate, problems):
            batch = Batch(candidate, [problems[i] for i in members], list(members.values()))
            for i, solution in zip(members, _solve_batch(batch), strict=True):
                solutions[i] = solution
    return solutions


def _batches(candidate: Candidate, problems: Sequence[Problem]) -> Iterator[dict[int, Reduced]]:
    """Problems whose arrays have the same shapes, by position, as soon as they fill a batch."""
    filling: dict[Hashable, dict[int, Reduced]] = defaultdict(dict)
    prepared: dict[Hashable, Inputs] = {}  # folds and resamples mostly share theirs
    for i, problem in enumerate(problems):
        history = id(problem.answers) if candidate.model.sees_responses else None
        source = id(problem.inputs), problem.first_guess, history
        reduced = candidate.reduced(problem, prepared.get(source))
        prepared[source] = reduced.inputs
        if not reduced.observed["n"].any():
            continue
        kind = capacity(problem), repr(problem.levels), shapes((reduced.inputs, reduced.observed))
        filling[kind][i] = reduced
        if len(filling[kind]) == capacity(problem):
            prepared.clear()
            yield filling.pop(kind)
    yield from filling.values()


def _nested_starts(batch: Batch) -> list[list[Values]]:
    starts: list[list[Values]] = [[] for _ in batch.problems]
    solved: dict[Hashable, list[Values]] = {}
    for nested in batch.candidate.model.nests:
        if nested.model.other_labels(len(batch.candidate.labels)):
            continue
        simpler = batch.candidate.nested(nested)
        layout = simpler.layout(batch.problems[0].levels)
        key = (simpler.code, simpler.name, simpler.columns)
        if key not in solved:
            solved[key] = _best_values(simpler, batch.problems)
        for each, reduced, values in zip(starts, batch.reduced, solved[key], strict=True):
            x = flat(reduced.inputs)
            levels = [nested.embed(layout.for_model(values, i), x) for i in range(layout.n_levels)]
            each.append({n: np.array([np.ravel(level[n]) for level in levels]) for n in levels[0]})
    return starts


def _best_values(candidate: Candidate, problems: Sequence[Problem]) -> list[Values]:
    """Only the estimates, without their intervals and scores."""
    best: list[Values] = [{}] * len(problems)
    for members in _batches(candidate, problems):
        batch = Batch(candidate, [problems[i] for i in members], list(members.values()))
        values = batch.decode(_optima(batch)[0].points[:, None])
        for place, i in enumerate(members):
            best[i] = {name: value[place, 0] for name, value in values.items()}
    return best


def _optima(batch: Batch) -> tuple[Optima, Array]:
    """Also a mask of the coordinates that had run away along a ridge, and were held."""
    if is_exact(batch):
        found = solve_exactly(batch)
        return found, np.zeros(found.points.shape, bool)
    nested = _nested_starts(batch)
    look = search_across_kinks if len(kinked_coordinates(batch)) else search
    return reined_in(batch, look(batch, nested), nested)


def _solve_batch(batch: Batch) -> Iterator[Solution]:
    layout, (found, held) = batch.layout, _optima(batch)
    values = {name: value[:, 0] for name, value in batch.decode(found.points[:, None]).items()}
    estimates = layout.flatten(values) if values else found.points
    known = uncertainty(batch, found, held)
    ridge, profiled = ridge_ends(batch, found, estimates, known)
    errors = np.sqrt(np.einsum("cii->ci", known.covariance))
    errors[known.at_bound | known.unidentified | (errors == 0)] = np.nan
    low, high = layout.ranges
    marked = {
        "at a bound": known.at_bound,
        "not identifiable": known.unidentified,
        "tied outside its range": (estimates < low - 1e-9) | (estimates > high + 1e-9),
    }
    for i, problem in enumerate(batch.problems):
        outputs = found.outputs_of(i)
        scores = _scores(batch, i, outputs)
        flags = _flags(batch, found, i, scores["fitted"])
        flags += [
            f"{flag}: {', '.join(layout.names[j] for j in np.flatnonzero(marks[i]))}"
            for flag, marks in marked.items()
            if marks[i].any()
        ]
        yield Solution(
            names=layout.names,
            estimates=estimates[i],
            standard_errors=errors[i],
            covariance=known.covariance[i],
            ridge=ridge[i],
            profiled=profiled[i],
            values={name: value[i] for name, value in values.items()},
            n_parameters=layout.n_parameters,
            scores=scores,
            outputs=outputs if problem.keep_outputs else {},
            flags=flags,
        )


def _scores(batch: Batch, i: int, outputs: Arrays) -> dict[str, dict[str, float]]:
    response, problem = batch.candidate.response, batch.problems[i]
    sets = {"fitted": batch.reduced[i].observed}
    sets |= {name: response.observe(problem, chosen) for name, chosen in problem.held_out.items()}
    return {
        name: {"n": observed["n"].sum(), **response.scores(outputs, observed)}
        for name, observed in sets.items()
        if observed["n"].any()
    }


def _flags(batch: Batch, found: Optima, i: int, scores: dict[str, float]) -> list[str]:
    raised = {
        "no finite fit": not np.isfinite(sum(scores.values())),
        TOO_FEW: scores["n"] <= batch.layout.n_parameters or scores["n"] < FEWEST_TRIALS,
        "not converged": not found.converged[i],
        "starts disagree": not found.confirmed[i],
    }
    own = batch.candidate.response.flags(found.outputs_of(i), batch.reduced[i].observed)
    return [flag for flag, holds in raised.items() if holds] + own
