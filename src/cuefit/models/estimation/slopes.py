"""The local slope of the criterion at each exemplar, learnt from the other exemplars.

It is a regression through the exemplar on its neighbours, each weighted by one over its distance.
Two stimuli are neighbours unless a third lies in the ball that has them at its poles (Gabriel &
Sokal, 1969). On one cue these are the next values below and above, and the slope is the
difference between their criteria over their distance, as in EXAM.
"""

import numpy as np

from cuefit.errors import InputError
from cuefit.models.inputs import Inputs
from cuefit.models.parameters import Array

MOST_STIMULI = 500
"""The work grows with the cube of the number of distinct training stimuli."""
DISTANT = 1e-9
"""The weight of all other exemplars. They only settle directions in which no neighbour lies."""


def extrapolations(x: Inputs) -> Array:
    """`(probes, exemplars)`: `slope_e . (x - e)`, from what each probe may remember."""
    places, place = np.unique(x.exemplars, axis=0, return_inverse=True)
    if len(places) > MOST_STIMULI:
        raise InputError(
            f"Local slopes are learnt from at most {MOST_STIMULI} distinct training stimuli, not "
            f"{len(places):,}. Leave out exam and linear-experts."
        )
    span = np.where(np.ptp(places, axis=0) > 0, np.ptp(places, axis=0), 1)
    offsets = (places - places[:, None]) / span
    squares = (offsets**2).sum(-1)
    between, present = np.zeros(squares.shape, int), np.zeros(len(places), bool)
    found = np.zeros((len(x.probes), len(x.exemplars)))
    for rows, known in x.memories():
        count = np.bincount(place, known, len(places))
        # Memories differ in a few stimuli, so only those are counted in or out.
        for third in np.flatnonzero((count > 0) != present).tolist():
            between += _lies_between(squares, third) * (-1 if present[third] else 1)
        present = count > 0
        learnt = np.bincount(place, known * x.criterion, len(places)) / np.maximum(count, 1)
        weight = np.where(between == 0, 1, DISTANT) * present
        slopes = _slopes(
            offsets, learnt - learnt[:, None], weight / np.sqrt(squares + (squares == 0))
        )
        found[rows] = (((x.probes[rows, None] - x.exemplars) / span) * slopes[place]).sum(-1)
    return found


def _lies_between(squares: Array, third: int) -> Array:
    """For each pair of other stimuli. On the ball's surface counts, as a square's corner does."""
    inside = squares[third] + squares[third, :, None] <= squares * (1 + 1e-9)
    inside[third] = inside[:, third] = False
    return inside


def _slopes(offsets: Array, rises: Array, weight: Array) -> Array:
    """One weighted regression through each stimulus. Where it is not unique, the smallest."""
    root = np.sqrt(weight)
    inverse = np.linalg.pinv(offsets * root[..., None], rcond=1e-9)
    return np.einsum("efn,en->ef", inverse, rises * root)
