"""Fit the models that have a formula for their optimum, under NumPy, with nothing to compile."""

import numpy as np

from cuefit.engine.batch import Batch, Optima
from cuefit.engine.descent.solver import quadratic
from cuefit.engine.starts import data_starts, middle
from cuefit.models.parameters import Array
from cuefit.responses.sums import Arrays

_NUDGE = 1e-7


def is_exact(batch: Batch) -> bool:
    """Constraints on the model's own parameters, unless they fix them all, void the formula."""
    model, layout = batch.candidate.model, batch.layout
    own = [s for name in model.parameters for row in layout.blocks[name].slots for s in row]
    untouched = all(slot.free and not slot.bounded for slot in own)
    simple = all(slot.name == slot.member and not slot.tie for slot in layout.slots)
    return (
        model.search == "exact" and simple and (untouched or all(s.fixed is not None for s in own))
    )


def solve_exactly(batch: Batch) -> Optima:
    response, moving = batch.candidate.response, batch.layout.n_moving
    points = batch.encode(data_starts(batch), middle(batch))
    best = [
        [response.best({name: a[0] for name, a in outputs.items()}, reduced.observed)]
        for outputs, reduced in zip(_outputs(batch, points), batch.reduced, strict=True)
    ]
    points = batch.encode(best, points)
    nudges = _NUDGE * np.eye(moving + 1, points.shape[-1], k=-1)
    around = _outputs(batch, points + nudges)
    loss, information = np.zeros(len(batch)), np.zeros((len(batch), moving, moving))
    for i, (outputs, reduced) in enumerate(zip(around, batch.reduced, strict=True)):
        found = {name: a[0] for name, a in outputs.items()}
        terms = response.terms(found, reduced.observed)
        jacobians = {name: (a[1:] - a[0]) / _NUDGE for name, a in outputs.items()}
        loss[i], _, information[i] = quadratic(terms, found, jacobians)
    at_optimum = {name: np.array([each[name][0] for each in around]) for name in around[0]}
    done = np.ones(len(batch), bool)
    return Optima(points[:, 0], loss, done, at_optimum, information, done)


def _outputs(batch: Batch, points: Array) -> list[Arrays]:
    """For each problem, the outputs at each of its points."""
    values, found = batch.decode(points), []
    for i, reduced in enumerate(batch.reduced):
        each = [
            batch.candidate.outputs(batch.layout, {n: v[i, j] for n, v in values.items()}, reduced)
            for j in range(points.shape[1])
        ]
        found.append({name: np.array([one[name] for one in each]) for name in each[0]})
    return found
