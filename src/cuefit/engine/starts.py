"""Points to descend from: the model's own, the user's, and seeded random ones."""

import numpy as np

from cuefit.engine.batch import Batch
from cuefit.engine.candidate import flat
from cuefit.models.parameters import Array, Sign, Values

BEYOND = 0.6
"""By how much a wide start is stretched from the middle, on average."""
CHANGED = 0.35
"""The share of the best point's coordinates that a start near it draws afresh."""


def middle(batch: Batch) -> Array:
    return batch.typical.mean(0)[:, None]


def data_starts(batch: Batch) -> list[list[Values]]:
    start, seen = batch.candidate.model.start, batch.candidate.response.seen
    if start is None:
        return [[{}]] * len(batch)
    return [list(start(flat(each.inputs), seen(each.observed))) for each in batch.reduced]


def users_start(batch: Batch) -> list[Values]:
    if all(slot.start is None for slot in batch.layout.slots):
        return []
    blocks = batch.layout.blocks.items()
    return [{n: np.array([[s.start for s in row] for row in b.slots], float) for n, b in blocks}]


def varying_signs(batch: Batch) -> list[str]:
    """The names of the signs that --vary has given a value for each condition."""
    blocks = [b for b in batch.layout.blocks.values() if isinstance(b.declared, Sign)]
    slots = (slot for block in blocks for row in block.slots for slot in row)
    return list(dict.fromkeys(s.name for s in slots if s.free and s.name != s.member))


def spread(batch: Batch, count: int, turn: int = 0) -> Array:
    """A seeded Latin hypercube over the typical values, alike for every problem and condition."""
    signs = varying_signs(batch)  # no descent can part them, so their starts must differ
    members = {member: i for i, member in enumerate([*batch.layout.where, *signs])}
    columns = [members[s.name if s.name in signs else s.member] for s in batch.layout.slots]
    rng = np.random.default_rng([batch.candidate.seed, turn])
    strata = rng.permuted(np.tile(np.arange(count)[:, None], len(members)), axis=0)
    cube = (strata + rng.random(strata.shape)) / count
    low, high = batch.typical[:, :, None]
    return low + cube[:, columns] * (high - low)


def spread_widely(batch: Batch, count: int, turn: int, rng: np.random.Generator) -> Array:
    """The best optimum is often one in which a parameter is far beyond its typical values."""
    points = spread(batch, count, turn)
    moves = np.arange(points.shape[-1]) < batch.layout.n_moving
    points += moves * (points - middle(batch)) * rng.exponential(BEYOND, (count, 1))
    return points.clip(*batch.box[:, :, None])


def further(batch: Batch, best: Array, count: int, turn: int) -> Array:
    """A round of starts: half afresh, and half the best point with some coordinates changed."""
    rng = np.random.default_rng([batch.candidate.seed, turn, 1])
    fresh = spread_widely(batch, count, turn, rng)
    kept = (rng.random(fresh.shape[1:]) > CHANGED) & (np.arange(count) % 2 == 0)[:, None]
    kept[np.arange(count), rng.integers(max(batch.layout.n_moving, 1), size=count)] = False
    return np.where(kept, best[:, None], fresh)


def by_promise(batch: Batch, starts: Array) -> Array:
    """Each problem's starts, the lowest loss first."""
    if starts.shape[1] == 1:
        return starts
    loss = batch.evaluate(np.repeat(np.arange(len(batch)), starts.shape[1]), np.concatenate(starts))
    order = np.argsort(loss.reshape(len(batch), -1), axis=1, kind="stable")
    return np.take_along_axis(starts, order[..., None], axis=1)
