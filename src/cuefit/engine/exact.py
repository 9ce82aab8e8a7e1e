"""Fit the models that have a formula for their optimum, under NumPy, with nothing to compile."""

import numpy as np

from cuefit.engine.batch import Batch
from cuefit.engine.search import Found, data_starts, middle
from cuefit.engine.solver import quadratic
from cuefit.models.parameters import Array
from cuefit.responses.response import Arrays

_NUDGE = 1e-7


def is_exact(batch: Batch) -> bool:
    """Constraints on the model's own parameters, unless they fix them all, void the formula."""
    model, layout = batch.candidate.model, batch.layout
    own = [s for name in model.parameters for row in layout.blocks[name].slots for s in row]
    untouched = all(slot.free and not slot.bounded for slot in own)
    solved = untouched and batch.candidate.objective.name == "likelihood"
    simple = all(slot.name == slot.member and not slot.tie for slot in layout.slots)
    return model.search == "exact" and simple and (solved or all(s.fixed is not None for s in own))


def solve_exactly(batch: Batch) -> Found:
    """Also leaves the outputs and the information in the batch, as a descent does."""
    objective, moving = batch.candidate.objective, batch.layout.n_moving
    points = batch.encode(data_starts(batch), middle(batch))
    best = [
        [objective.best({name: a[0] for name, a in outputs.items()}, problem.observed)]
        for outputs, problem in zip(_outputs(batch, points), batch.problems, strict=True)
    ]
    points = batch.encode(best, points)
    nudges = _NUDGE * np.eye(moving + 1, points.shape[-1], k=-1)
    around = _outputs(batch, points + nudges)
    batch.outputs = {name: np.array([each[name][0] for each in around]) for name in around[0]}
    for i, (outputs, problem) in enumerate(zip(around, batch.problems, strict=True)):
        found = {name: a[0] for name, a in outputs.items()}
        terms = objective.terms(found, problem.observed)
        jacobians = {name: (a[1:] - a[0]) / _NUDGE for name, a in outputs.items()}
        batch.information[i] = quadratic(terms, found, jacobians).information
    done = np.ones(len(batch), bool)
    return Found(points[:, 0], done, done)


def _outputs(batch: Batch, points: Array) -> list[Arrays]:
    """For each case, the outputs at each of its points."""
    values, found = batch.decode(points), []
    for i, problem in enumerate(batch.problems):
        each = [
            batch.candidate.outputs(batch.layout, {n: v[i, j] for n, v in values.items()}, problem)
            for j in range(points.shape[1])
        ]
        found.append({name: np.array([one[name] for one in each]) for name in each[0]})
    return found
