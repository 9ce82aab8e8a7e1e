"""Turn the trials that share one memory into what a model sees."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cuefit.data.study import Study, asking
from cuefit.models.inputs import Inputs, Repeats
from cuefit.models.parameters import Array
from cuefit.problems.arrays import number_rows, pad, padded_size

FEWEST_EXEMPLARS = 8
"""The least padded size of a memory. Many classic category structures have eight stimuli."""
KINDS_PER_EXEMPLAR = 5
"""Enough for stimuli in a random order, each of which is of a new kind until memory is full."""
LARGEST_TABLE = 2**18
"""In triples of a probe, an exemplar and a feature."""


class Store(NamedTuple):
    """The distinct pairs of stimulus and feedback."""

    stimuli: Array
    feedback: Array
    strength: Array
    slot: Array
    """Which of them each training trial adds to."""


class Memory(NamedTuple):
    """A store, and the rows of the study that probe it."""

    store: Store
    shown: Array
    """One row for each probe."""
    probe: Array
    """Each scored trial's probe."""
    own: Array
    """For each probe, the exemplar that this very trial stores, or -1."""


def stored(study: Study, stimulus: Array, training: Array) -> Store:
    """What these training rows leave in memory. `stimulus` numbers the study's stimuli."""
    slot, first = number_rows(stimulus[training], study.feedback[training])
    kept, strength = training[first], np.bincount(slot, study.count[training])
    return Store(study.stimuli[kept], study.feedback[kept], strength, slot)


def given_store(study: Study) -> Store | None:
    """The memory that --exemplars gives everyone."""
    if not (given := study.exemplars):
        return None
    slot, first = number_rows(*given.stimuli.T, given.feedback)
    return Store(
        given.stimuli[first], given.feedback[first], np.bincount(slot, given.strength), slot[:0]
    )


def in_order(study: Study, rows: Array, shown: Array, training: Array, store: Store) -> Memory:
    """Every trial `shown` or in `training` is a probe of its own, in the order they were run."""
    shown = np.union1d(shown, training)
    order = np.argsort(study.turn[shown], kind="stable")
    place, own = np.argsort(order), np.full(len(shown), -1)
    own[place[np.searchsorted(shown, training)]] = store.slot
    return Memory(store, shown[order], place[np.searchsorted(shown, rows)], own)


def pooled(study: Study, rows: Array, stimulus: Array, lone: Array, store: Store) -> Memory:
    """Trials of one stimulus and question share a probe, but for one that is `lone_trials`'s."""
    asked = [] if study.asked is None else [study.asked[rows]]
    probe, first = number_rows(stimulus[rows], lone >= 0, *asked)
    own = np.append(store.slot, -1)[lone if len(store.slot) else np.full(len(rows), -1)]
    return Memory(store, rows[first], probe, own[first])


def lone_trials(study: Study, stimulus: Array, rows: Array, training: Array) -> Array:
    """For a trial that is its stimulus's only training, its position in `training`; else -1."""
    if not len(training):
        return np.full(len(rows), -1)
    _, kind = np.unique(stimulus[training], return_inverse=True)
    alone = np.bincount(kind, study.count[training])[kind] == 1
    found = np.searchsorted(training, rows).clip(max=len(training) - 1)
    return np.where((training[found] == rows) & alone[found], found, -1)


def joined(arrays: Sequence[Array], fill: float | None = None, **least: int) -> Array:
    """One array for each memory, padded to one size, and one after another."""
    size = padded_size(max(map(len, arrays)), **least)
    padded = [pad(array, fill, size) for array in arrays]
    return padded[0] if len(padded) == 1 else np.concatenate(padded)


def as_inputs(study: Study, memories: Sequence[Memory], ordered: bool) -> Inputs:
    probes = [study.stimuli[memory.shown] for memory in memories]
    # An empty store is padded with a probe, so that its stimuli stay among the data.
    stores = [
        memory.store if len(memory.store.stimuli) else Store(own[:1], *np.zeros((3, 1)))
        for memory, own in zip(memories, probes, strict=True)
    ]
    least = {"smallest": FEWEST_EXEMPLARS}
    feedback = joined([store.feedback for store in stores], None, **least)
    own = joined([memory.own for memory in memories], -1)
    asked = None if study.asked is None else joined([study.asked[m.shown] for m in memories])
    given = study.prototypes
    x = Inputs(
        probes=joined(probes),
        exemplars=joined([store.stimuli for store in stores], None, **least),
        criterion=feedback,
        category=(feedback[:, None] == np.arange(len(study.labels))) * 1.0,
        strength=joined([store.strength for store in stores], 0, **least),
        hides=None if ordered else own,
        stores=own if ordered else None,
        first_guess=np.float64(0),
        prototypes=None if given is None else np.tile(given, (len(memories), 1)),
        asked=asked,
    )
    if not ordered:
        return x
    goes_on = None if asked is None else _goes_on(x.probes, asked)
    return x._replace(repeats=_repeats(x, len(memories)), goes_on=goes_on)


def _goes_on(stimuli: Array, asked: Array) -> Array:
    """One trial may have a row for recognition, for typicality and for a category, in this order.

    Their place in the file cannot tell, since a lab or a simulation may write a row for each.
    """
    step = asking(asked, "typicality") + 2 * asking(asked, "classification")
    return np.r_[(np.diff(step) > 0) & (stimuli[1:] == stimuli[:-1]).all(1), False]


def _repeats(x: Inputs, memories: int) -> Repeats | None:
    """None where the tables would be large or save little. Their shapes follow from those of x."""
    size, slots = len(x.probes) // memories, len(x.exemplars) // memories
    room = min(size // 2, KINDS_PER_EXEMPLAR * slots)
    if size * slots * x.probes.shape[1] > LARGEST_TABLE:
        return None
    found = []
    parts = (np.split(np.asarray(each), memories) for each in (x.probes, x.stores))
    for probes, stores in zip(*parts, strict=True):
        stored = stores[:, None] == np.arange(slots)
        strength = (stored.cumsum(0) - stored) * 1.0
        kind, examples = number_rows(*probes.T, np.count_nonzero(strength, axis=1))
        if len(examples) > room:
            return None
        found.append(Repeats(strength, kind, pad(examples, size=room)))
    return Repeats(*map(np.concatenate, zip(*found, strict=True)))
