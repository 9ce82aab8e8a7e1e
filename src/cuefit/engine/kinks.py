"""Look for the best optimum of the joint likelihood, which has very many.

Between whole criteria the likelihood is smooth, but it has a kink at each, and most of the cells
between kinks hold an optimum of their own. These lie along a ridge, on which larger criteria go
with weaker drift and shorter steps. So the search finds the ridge, follows it in both directions,
and then tries the cells around its best points.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cuefit.engine import search
from cuefit.engine.batch import Batch
from cuefit.models.parameters import Array, Parameter, Values
from cuefit.models.walk import WALK
from cuefit.responses.joint import JOINT_CRITERION

LADDER = (1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 8.5, 11.5, 17.5, 30.5, 55.5, 99.5)
"""Sizes of the largest criterion at which the ridge is visited."""
SCREENED, SEEDS = 12, 3
"""Random starts that are evaluated, and how many of the most promising are descended from."""
HOPELESS, PROMISING = 8.0, 2.0
"""Distances from the best log likelihood: to leave the ridge at, and to look around within."""
RETIMINGS = (0.86, 0.95, 1.05, 1.16)
"""Other step times to try, as multiples."""
ROUGH = 0.01
_INSIDE = 1e-12  # on the upper edge of a cell, the derivative would be that of the next one


class Optimum(NamedTuple):
    loss: float
    point: Array


def search_criteria(batch: Batch, nested: Sequence[Sequence[Values]]) -> search.Found:
    """As `search.search`, which it leaves a model to if no declared criterion is free."""
    criteria = moving_coordinates(batch, JOINT_CRITERION)
    if not len(criteria):
        return search.search(batch, nested)

    given, random = search.data_starts(batch), search.spread(batch, SCREENED)
    random[:, ::2] = batch.encode([each[:1] * (SCREENED // 2) for each in given], random[:, ::2])
    starts = np.concatenate([batch.encode(given, search.middle(batch)), random], axis=1)
    ridges = [_Ridge(batch, case, criteria) for case in range(len(batch))]
    for ridge, own in zip(ridges, starts, strict=True):
        ridge.enter(ridge.by_promise(own)[:SEEDS])
        ridge.follow(ridge.best.point)

    def best() -> Array:
        return np.array([ridge.best.point for ridge in ridges])[:, None]

    required = [[*each, *search.users_start(batch)] for each in nested]
    more = [batch.encode(required, best())] if required[0] else []
    more += [search.special_case(batch, s, best()) for s in batch.candidate.model.special_cases]
    more += [search.spread(batch, batch.candidate.starts, 1)] if batch.candidate.starts else []
    for ridge in ridges:
        for each in more:
            ridge.enter(each[ridge.case])
        ridge.look_around()
        ridge.descend(ridge.best.point, tolerance=search.FINE)
    return search.finish(batch, _onto_kinks(best()[:, 0], criteria), np.ones(len(batch), bool))


def moving_coordinates(batch: Batch, declared: Parameter) -> Array:
    """The coordinates of the free parameters that were declared so."""
    blocks = [block for block in batch.layout.blocks.values() if block.declared == declared]
    slots = np.unique([slot for block in blocks for slot in block.index.flat]).astype(int)
    return slots[slots < batch.layout.n_moving]


def _onto_kinks(points: Array, criteria: Array) -> Array:
    whole = np.log(np.exp(points[:, criteria]).round())
    near = abs(points[:, criteria] - whole) < 2 * _INSIDE
    points[:, criteria] = np.where(near, whole, points[:, criteria])
    return points


class _Ridge:
    """One case's search. A criterion's coordinate is its logarithm."""

    def __init__(self, batch: Batch, case: int, criteria: Array):
        self.batch, self.case, self.criteria = batch, case, criteria
        self.found: list[Optimum] = []

    @property
    def best(self) -> Optimum:
        return min(self.found, key=lambda optimum: optimum.loss)

    def sizes(self, point: Array) -> Array:
        return np.exp(point[self.criteria])

    def moved(self, point: Array, sizes: Array) -> Array:
        point = point.copy()
        point[self.criteria] = np.log(np.maximum(sizes, 1))
        return point

    def descend(self, start: Array, slack: float = 0.0, tolerance: float = ROUGH) -> Optimum:
        """Within the start's cell, or within all that a change by the share `slack` reaches."""
        limits = self.batch.box[:, self.case]
        start, box = start.clip(*limits), limits.copy()
        sizes = self.sizes(start) * (1 + _INSIDE / 10)
        low, high = np.floor(sizes / (1 + slack)), np.floor(sizes * (1 + slack)) + 1
        box[:, self.criteria] = np.log(low), np.log(high) - _INSIDE
        box = box.clip(*limits)
        rival = self.best.loss if self.found else np.inf
        points, loss, _ = self.batch.descend(
            np.array([self.case]), start.clip(*box)[None], 100, tolerance, rival, box=box[:, None]
        )
        self.found.append(Optimum(loss[0], points[0]))
        return self.found[-1]

    def enter(self, starts: Array) -> None:
        for start in starts:
            self.descend(start, slack=2)

    def follow(self, point: Array) -> None:
        """Up and down the ladder, each rung from the last, until two in a row are hopeless."""
        ladder, size = np.array(LADDER), self.sizes(point).max()
        for rungs in (ladder[ladder < size][::-1], ladder[ladder >= size]):
            path, strikes = [point], 0
            for rung in rungs:
                loss, end = self.descend(self.onward(path, rung), slack=0.04)
                path.append(end)
                strikes = (strikes + 1) * (loss > self.best.loss + HOPELESS)
                if strikes == 2:
                    break

    def onward(self, path: list[Array], rung: float) -> Array:
        """A start on the next rung, with the other parameters as they were or on their trend."""
        sizes = self.sizes(path[-1])
        guesses = [path[-1]]
        if len(path) > 2:
            pace = np.log(rung / sizes.max()) / np.log(sizes.max() / self.sizes(path[-2]).max())
            guesses += [path[-1] + pace * (path[-1] - path[-2])] * int(0 < pace < 4)
        starts = np.array([self.moved(guess, sizes * rung / sizes.max()) for guess in guesses])
        return self.by_promise(starts.clip(*self.batch.box[:, self.case]))[0]

    def by_promise(self, starts: Array) -> Array:
        if len(starts) == 1:
            return starts
        return starts[np.argsort(self.batch.evaluate(np.full(len(starts), self.case), starts))]

    def look_around(self) -> None:
        """From the three best points, and then from the best for as long as that improves."""
        ranked = sorted(self.found, key=lambda optimum: optimum.loss)
        near = [each for each in ranked if each.loss <= ranked[0].loss + PROMISING]
        distinct = near[:1] + [b for a, b in pairwise(near) if b.loss - a.loss > ROUGH]
        centres = distinct[:3]
        while centres:
            before = self.best.loss
            for centre in centres:
                for start in (*self.across_kinks(centre.point), *self.retimed(centre.point)):
                    self.descend(start)
            centres = [self.best] * int(self.best.loss < before - ROUGH)

    def across_kinks(self, point: Array) -> list[Array]:
        """Across the nearest kink: for each criterion, and for all at once."""
        sizes = self.sizes(point)
        whole = sizes.round()
        across = whole + np.where(sizes * (1 + _INSIDE / 10) >= whole, -0.1, 0.1)
        masks = np.unique(np.r_[np.eye(len(sizes)), np.ones((1, len(sizes)))], axis=0)
        return [self.moved(point, np.where(mask, across, sizes)) for mask in masks]

    def retimed(self, point: Array) -> Array:
        """Other step times, if the residual is too narrow to hide the steps.

        The density then has a bump every other step, and the RTs fit these in several ways.
        """
        steps = moving_coordinates(self.batch, WALK["step_time"])
        values = self.batch.layout.decode(point, self.batch.problems[self.case].scales)
        if not len(steps) or (values["residual_sd"] > 2 * values.get("step_time", np.inf)).all():
            return []
        return point + np.log(RETIMINGS)[:, None] * np.isin(np.arange(len(point)), steps)
