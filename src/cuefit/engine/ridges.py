"""Follow the likelihood's ridges, whose ends the curvature at an optimum cannot find.

A poorly determined coordinate is held at ever farther values while the others are refitted, which
traces its profile likelihood. A point that the data do not reject at 5% belongs in each
parameter's 95% interval.
"""

from collections.abc import Iterator

import numpy as np

from cuefit.engine.batch import Batch
from cuefit.engine.curvature import allowance
from cuefit.engine.exact import is_exact
from cuefit.engine.kinks import moving_coordinates
from cuefit.models.parameters import Array, Scales
from cuefit.responses.joint import JOINT_CRITERION

WEAK, OPEN, FLAT = 0.05, 0.25, 2.0
"""Standard errors of a coordinate. A fit with an open one has all its weak ones followed."""
KINKED = 0.08
"""The least error of a criterion of the joint likelihood. It is always followed, since the
curvature between two whole criteria says nothing of the optima beyond them."""
STEPS = (1, 1, 2, 4, 7)
"""Each in units of three standard errors, but of 0.5 at most."""
EVALUATIONS, TOLERANCE = 20, 0.1


def ridge_ends(batch: Batch, points: Array, estimates: Array, errors: Array) -> Array:
    """`(cases, 2, names)`: the least and the greatest values on each case's ridges.

    `errors` are the standard errors of the `points` at which the search ended.
    """
    layout, ends = batch.layout, np.stack([estimates] * 2, axis=1)
    for case, at in _followed(batch, points, errors):
        values = layout.flatten(layout.decode(at, Scales(*(each[case] for each in batch.scales))))
        np.fmin.at(ends[:, 0], case, values)
        np.fmax.at(ends[:, 1], case, values)
    return ends


def _followed(batch: Batch, points: Array, errors: Array) -> Iterator[tuple[Array, Array]]:
    """At each step, the ridges that have not yet ended: their cases, and a point on each."""
    kinked = np.isin(np.arange(points.shape[1]), moving_coordinates(batch, JOINT_CRITERION))
    errors = np.maximum(errors, KINKED * kinked)
    wanted = np.array([case.intervals for case in batch.cases]) & (kinked | (errors > OPEN)).any(1)
    if not wanted.any() or is_exact(batch):
        return
    least, allowed = batch.evaluate(np.arange(len(batch)), points), allowance(batch)
    case, slot = np.nonzero((wanted & np.isfinite(least + allowed))[:, None] & (errors > WEAK))
    case, slot, sign = np.tile(case, 2), np.tile(slot, 2), np.repeat([-1, 1], len(case))
    # A coordinate that has ceased to matter lies on a plateau, which no descent would leave.
    start = np.where(errors > FLAT, points.clip(*batch.typical), points)[case]
    at, rise = points[case], np.zeros(len(case))
    for step in STEPS:
        if not len(case):
            return
        held, (low, high) = np.arange(points.shape[1]) == slot[:, None], batch.box[:, case]
        move = sign * step * np.minimum(3 * errors[case, slot], 0.5)
        start = (start + held * move[:, None]).clip(low, high)
        reached, loss, _ = batch.descend(case, start, EVALUATIONS, TOLERANCE, held=held)
        # On this scale a ridge ends at 1, and rises about evenly on the way.
        risen = np.sqrt(((loss - least[case]) / allowed[case]).clip(0))
        if (past := risen >= 1).any():
            ends = at + ((1 - rise) / (risen - rise))[:, None] * (reached - at)
            reached[past] = batch.descend(
                case[past], ends[past], EVALUATIONS, TOLERANCE, held=held[past]
            ).points
        yield case, reached
        going = (risen < 1) & ((low < start) & (start < high))[held]
        case, slot, sign, rise = case[going], slot[going], sign[going], risen[going]
        at = start = reached[going]
