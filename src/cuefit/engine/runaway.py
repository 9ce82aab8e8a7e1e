"""Bring an optimum back from a ridge on which a model's parameters have lost their meaning."""

from collections.abc import Sequence

import numpy as np

from cuefit.engine.batch import Batch, Optima
from cuefit.engine.candidate import flat
from cuefit.engine.search import FINE
from cuefit.engine.starts import data_starts, middle
from cuefit.models.parameters import Array, Values

STRONG_EVIDENCE = 3.0
"""In log likelihood. An optimum that is so much better than any other stays, however odd."""


def reined_in(
    batch: Batch, found: Optima, nested: Sequence[Sequence[Values]]
) -> tuple[Optima, Array]:
    """Refit with the values that the model's `runaway` asks for. Also say which were held."""
    held = np.zeros(found.points.shape, bool)
    # A tie gives the parameters another meaning, and mostly closes the ridge.
    if not batch.candidate.model.runaway or any(slot.tie for slot in batch.layout.slots):
        return found, held
    wanted = [_to_hold(batch, found, i) for i in range(len(batch))]
    for i, values in enumerate(wanted):
        for name, value in values.items():
            block = batch.layout.blocks[name]
            held[i, block.index] = ~np.isnan(value) & block.free
    if not held.any():
        return found, held

    here = found.points[:, None]
    starts = np.concatenate([here, batch.encode(data_starts(batch), middle(batch))], axis=1)
    starts = batch.encode([[values] * starts.shape[1] for values in wanted], starts)
    if nested[0]:  # so that it still fits no worse than the models that it contains
        starts = np.concatenate([starts, batch.encode(nested, middle(batch))], axis=1)
    points = found.points.copy()
    for i in np.flatnonzero(held.any(1)).tolist():
        refits = batch.descend(np.full(starts.shape[1], i), starts[i], 2000, FINE, held=held[i])
        if refits.loss.min() < found.loss[i] + STRONG_EVIDENCE:
            points[i] = refits.points[refits.loss.argmin()]
        else:
            held[i] = False
    return batch.at(points)._replace(converged=found.converged, confirmed=found.confirmed), held


def _to_hold(batch: Batch, found: Optima, i: int) -> Values:
    """`(conditions, members)` arrays, with NaN for a condition in which nothing ran away."""
    layout, reduced, candidate = batch.layout, batch.reduced[i], batch.candidate
    values, x = layout.decode(found.points[i], reduced.scales), flat(reduced.inputs)
    wanted: dict[str, Array] = {}
    for level in range(layout.n_levels):
        seen = candidate.response.seen({n: a[[level]] for n, a in reduced.observed.items()})
        outputs = {name: output[level] for name, output in found.outputs_of(i).items()}
        if candidate.model.runaway and seen.n.any():
            p = layout.for_model(values, level)
            for name, value in candidate.model.runaway(p, x, seen, outputs).items():
                index = layout.blocks[name].index
                whole = wanted.setdefault(name, np.full(index.shape, np.nan))
                whole[(index == index[level]).all(-1)] = value
    return wanted
