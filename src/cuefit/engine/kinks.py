"""Look for the best optimum of a loss with kinks, such as the joint likelihood's.

Between whole criteria the likelihood is smooth, but it has a kink at each, and most of the cells
between kinks hold an optimum of their own. These lie along a ridge, on which larger criteria go
with weaker drift and shorter steps. So the search finds the ridge, follows it in both directions,
and then tries the cells around its best points.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cuefit.engine import search
from cuefit.engine.batch import Batch, Optima
from cuefit.engine.starts import data_starts, middle, spread
from cuefit.models.parameters import Array, Values

LADDER = (1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 8.5, 11.5, 17.5, 30.5, 55.5, 99.5)
"""Sizes of the largest criterion at which the ridge is visited."""
SCREENED, SEEDS = 12, 3
"""Random starts that are evaluated, and how many of the most promising are descended from."""
HOPELESS, PROMISING = 8.0, 2.0
"""Distances from the best log likelihood: to leave the ridge at, and to look around within."""
RESTLESS = 3
"""A search whose best point moves on so many times, as it looks around, may have missed more."""
ROUGH = 0.01
_INSIDE = 1e-12  # on the upper edge of a cell, the derivative would be that of the next one


class _End(NamedTuple):
    loss: float
    point: Array


def search_across_kinks(batch: Batch, nested: Sequence[Sequence[Values]]) -> Optima:
    """As `search.search`, for a batch that has `kinked_coordinates`."""
    criteria = kinked_coordinates(batch)
    given, random = data_starts(batch), spread(batch, SCREENED)
    random[:, ::2] = batch.encode([each[:1] * (SCREENED // 2) for each in given], random[:, ::2])
    starts = np.concatenate([batch.encode(given, middle(batch)), random], axis=1)
    ridges = [_Ridge(batch, problem, criteria) for problem in range(len(batch))]
    for ridge, own in zip(ridges, starts, strict=True):
        ridge.enter(ridge.by_promise(own)[:SEEDS])
        ridge.follow(ridge.best.point)

    def best() -> Array:
        return np.array([ridge.best.point for ridge in ridges])[:, None]

    more = search.required_starts(batch, nested, best())
    for special in batch.candidate.model.special_cases:
        more.append(search.special_case(batch, special, best()[:, 0]).points[:, None])
    more += [spread(batch, batch.candidate.starts, 1)] if batch.candidate.starts else []
    confirmed = np.ones(len(batch), bool)
    for ridge in ridges:
        followed = ridge.best.loss
        for each in more:
            ridge.enter(each[ridge.problem])
        moves = ridge.look_around()
        # The ridge's own points should have come close to the best, and led straight to it.
        confirmed[ridge.problem] = (
            moves < RESTLESS and not followed > ridge.best.loss + HOPELESS / 2
        )
        ridge.descend(ridge.best.point, tolerance=search.FINE)
    return search.finish(batch, _onto_kinks(best()[:, 0], criteria), confirmed)


def kinked_coordinates(batch: Batch) -> Array:
    return _moving(batch, batch.candidate.response.kinks(batch.candidate.model))


def _moving(batch: Batch, names: Iterable[str]) -> Array:
    """The coordinates of those of these parameters that are free."""
    layout = batch.layout
    slots = np.unique([slot for name in names for slot in layout.blocks[name].index.flat])
    return slots[slots < layout.n_moving].astype(int)


def _onto_kinks(points: Array, criteria: Array) -> Array:
    whole = np.log(np.exp(points[:, criteria]).round())
    near = abs(points[:, criteria] - whole) < 2 * _INSIDE
    points[:, criteria] = np.where(near, whole, points[:, criteria])
    return points


class _Ridge:
    """One problem's search. A criterion's coordinate is its logarithm."""

    def __init__(self, batch: Batch, problem: int, criteria: Array):
        self.batch, self.problem, self.criteria = batch, problem, criteria
        self.found: list[_End] = []

    @property
    def best(self) -> _End:
        return min(self.found, key=lambda optimum: optimum.loss)

    def sizes(self, point: Array) -> Array:
        return np.exp(point[self.criteria])

    def moved(self, point: Array, sizes: Array) -> Array:
        point = point.copy()
        point[self.criteria] = np.log(np.maximum(sizes, 1))
        return point

    def descend(self, start: Array, slack: float = 0.0, tolerance: float = ROUGH) -> _End:
        """Within the start's cell, or within all that a change by the share `slack` reaches."""
        limits = self.batch.box[:, self.problem]
        start, box = start.clip(*limits), limits.copy()
        sizes = self.sizes(start) * (1 + _INSIDE / 10)
        low, high = np.floor(sizes / (1 + slack)), np.floor(sizes * (1 + slack)) + 1
        box[:, self.criteria] = np.log(low), np.log(high) - _INSIDE
        box = box.clip(*limits)
        rival = self.best.loss if self.found else np.inf
        reached = self.batch.descend(
            np.array([self.problem]),
            start.clip(*box)[None],
            100,
            tolerance,
            rival,
            box=box[:, None],
        )
        self.found.append(_End(reached.loss[0], reached.points[0]))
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
                strikes = strikes + 1 if loss > self.best.loss + HOPELESS else 0
                if strikes == 2:
                    break

    def onward(self, path: list[Array], rung: float) -> Array:
        """A start on the next rung, with the other parameters as they were or on their trend."""
        sizes = self.sizes(path[-1])
        guesses = [path[-1]]
        if len(path) > 2:
            pace = np.log(rung / sizes.max()) / np.log(sizes.max() / self.sizes(path[-2]).max())
            if 0 < pace < 4:
                guesses.append(path[-1] + pace * (path[-1] - path[-2]))
        starts = np.array([self.moved(guess, sizes * rung / sizes.max()) for guess in guesses])
        return self.by_promise(starts.clip(*self.batch.box[:, self.problem]))[0]

    def by_promise(self, starts: Array) -> Array:
        if len(starts) == 1:
            return starts
        return starts[np.argsort(self.batch.evaluate(np.full(len(starts), self.problem), starts))]

    def look_around(self) -> int:
        """From the three best points, and then from the best: how often that was improved on."""
        ranked = sorted(self.found, key=lambda optimum: optimum.loss)
        near = [each for each in ranked if each.loss <= ranked[0].loss + PROMISING]
        distinct = near[:1] + [b for a, b in pairwise(near) if b.loss - a.loss > ROUGH]
        centres, moves = distinct[:3], 0
        while centres:
            before = self.best.loss
            for centre in centres:
                for start in (*self.across_kinks(centre.point), *self.aliased(centre.point)):
                    self.descend(start)
            centres = [self.best] if self.best.loss < before - ROUGH else []
            moves += len(centres)
        return moves

    def across_kinks(self, point: Array) -> list[Array]:
        """Across the nearest kink: for each criterion, and for all at once."""
        sizes = self.sizes(point)
        whole = sizes.round()
        across = whole + np.where(sizes * (1 + _INSIDE / 10) >= whole, -0.1, 0.1)
        masks = np.unique(np.r_[np.eye(len(sizes)), np.ones((1, len(sizes)))], axis=0)
        return [self.moved(point, np.where(mask, across, sizes)) for mask in masks]

    def aliased(self, point: Array) -> list[Array]:
        """The points that the response expects to lie near other optima."""
        values = self.batch.layout.decode(point, self.batch.reduced[self.problem].scales)
        starts = []
        for factors in self.batch.candidate.response.aliases(values):
            start = point.copy()
            for name, factor in factors.items():
                start[_moving(self.batch, [name])] += np.log(factor)
            starts.append(start)
        return [start for start in starts if (start != point).any()]
