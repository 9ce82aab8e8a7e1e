"""Starts for a rugged likelihood, such as a learner's, found without derivatives.

Learning carries a small change of a parameter through all later trials, so its likelihood has
many narrow optima, and a descent ends in the nearest. The loss alone is far cheaper. So many
points are tried, and the best of each region breeds, in ever fewer regions.
"""

import numpy as np

from cuefit.engine.batch import Batch
from cuefit.engine.starts import spread_widely
from cuefit.models.parameters import Array

FOUNDERS, CHILDREN = 512, 192
"""The points of the first generation, and of each later one."""
PARENTS, SURVIVORS = (32, 24, 12, 6), 4
REGION = 0.15
"""Points are in one region if no coordinate differs by more than this share of its typical span."""
LEAST_STEP, GREATEST_STEP = 0.01, 0.5
"""From a parent to its child, in the same unit."""
MUTATED = 0.7
"""The share of a child's coordinates that change."""


def bred(batch: Batch, problems: Array, turn: int) -> Array:
    """A few starts for each of these problems. Each `turn` is independent of the others."""
    rng = np.random.default_rng([batch.candidate.seed, turn, 2])
    span = np.ptp(batch.typical[:, problems, None], axis=0)
    span = np.where(span > 0, span, 1)
    points = spread_widely(batch, FOUNDERS, turn, rng)[problems]
    loss = batch.screen(problems, points)
    for count in PARENTS:
        parents, least = _best_of_regions(points, loss, span, count)
        steps = _steps(rng, count, batch) * span[:, None]
        children = (parents[:, :, None] + steps).clip(*batch.box[:, problems, None, None])
        tried = batch.screen(problems, children.reshape(len(problems), CHILDREN, -1))
        tried = tried.reshape(children.shape[:3])
        best = np.take_along_axis(children, tried.argmin(2)[..., None, None], axis=2)[:, :, 0]
        points = np.where((tried.min(2) < least)[..., None], best, parents)
        loss = np.minimum(tried.min(2), least)
    return _best_of_regions(points, loss, span, SURVIVORS)[0]


def _steps(rng: np.random.Generator, parents: int, batch: Batch) -> Array:
    """`(parents, children of each, slots)`, of every size alike on a log scale."""
    shape = (parents, CHILDREN // parents, len(batch.layout.slots))
    size = np.exp(rng.uniform(np.log(LEAST_STEP), np.log(GREATEST_STEP), (*shape[:2], 1)))
    changes = (rng.random(shape) < MUTATED) & (np.arange(shape[2]) < batch.layout.n_moving)
    return rng.normal(size=shape) * size * changes


def _best_of_regions(points: Array, loss: Array, span: Array, count: int) -> tuple[Array, Array]:
    """The best point, then the best outside its region, and so on; and their losses."""
    each, left, chosen = np.arange(len(points)), loss.copy(), []
    for _ in range(count):
        chosen.append(left.argmin(1))
        left[(abs(points - points[each, chosen[-1], None]) < REGION * span).all(-1)] = np.inf
    places = each[:, None], np.column_stack(chosen)
    return points[places], loss[places]
