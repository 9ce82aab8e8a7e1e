"""Follow the likelihood's ridges, whose ends the curvature at an optimum cannot find.

A poorly determined coordinate is held at ever farther values while the others are refitted, which
traces its profile likelihood. A point that the data do not reject at 5% belongs in each
parameter's 95% interval.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from cuefit.engine.batch import Batch, Optima
from cuefit.engine.curvature import Correction, Uncertainty, allowance, near_an_end
from cuefit.engine.exact import is_exact
from cuefit.engine.kinks import kinked_coordinates
from cuefit.engine.starts import data_starts
from cuefit.models.parameters import Array, Direction, Range, Scales

WEAK, OPEN, FLAT = 0.05, 0.25, 2.0
"""Standard errors of a coordinate. A fit with an open one has all its weak ones followed."""
KINKED = 0.08
"""The least error of a coordinate with kinks. It is always followed, since the curvature between
two kinks says nothing of the optima beyond them."""
STEPS = (1, 1, 2, 4, 7)
"""Each in units of three standard errors, but of 0.5 at most."""
EVALUATIONS, TOLERANCE = 20, 0.1
REFINEMENTS, CLOSE = 5, 0.1
"""The end of a parameter's own profile is sought so many times, until it is so close."""
REFUTED = 3
"""The rise at which the curvature's end gives way to the profile's: six standard errors out."""


class _Ridges(NamedTuple):
    """One entry for each ridge that is being followed in one direction."""

    problem: Array
    slot: Array
    sign: Array
    step: Array
    held: Array
    """A mask of the slots: its own and, for a share, the largest other share."""
    start: Array
    inner: Array
    """The last point that was not rejected."""
    rise: Array
    """Of the loss there, on a scale on which a ridge ends at 1 and rises about evenly."""

    def take(self, chosen: Array) -> "_Ridges":
        return _Ridges(*(each[chosen] for each in self))


def ridge_ends(
    batch: Batch, found: Optima, estimates: Array, known: Uncertainty
) -> tuple[Array, Array]:
    """Two `(problems, 2, names)` arrays: the least and the greatest values on the ridges, and
    whether each is the end of a profile likelihood that refutes the curvature's."""
    survey = _Survey(batch, found, estimates, known)
    wanted = np.array([problem.intervals for problem in batch.problems])
    if wanted.any() and not is_exact(batch):
        wanted &= np.isfinite(found.loss + survey.allowed)
        ridges = _chosen(batch, found, estimates, known, wanted)
        if batch.many_coordinates:  # following them would take hours, so they count as endless
            survey.ends[np.unique(ridges.problem)] = [[-np.inf], [np.inf]]
        else:
            survey.follow(ridges)
    return survey.ends, survey.profiled


class _Survey:
    """What has been found along the ridges so far."""

    def __init__(self, batch: Batch, found: Optima, estimates: Array, known: Uncertainty):
        self.batch, self.found, self.estimates, self.known = batch, found, estimates, known
        self.ends = np.stack([estimates] * 2, axis=1)
        self.profiled = np.zeros(self.ends.shape, bool)

    @cached_property
    def allowed(self) -> Array:
        return allowance(self.batch, self.found)

    def follow(self, ridges: _Ridges) -> None:
        for stride in STEPS:
            if not len(ridges.problem):
                return
            low, high = self.batch.box[:, ridges.problem]
            moved = np.arange(low.shape[1]) == ridges.slot[:, None]
            move = moved * (ridges.sign * stride * ridges.step)[:, None]
            start = (ridges.start + move).clip(low, high)
            points, rise = self.refitted(ridges, start)
            self.try_other_branches(ridges, points, rise)
            past = rise >= 1
            if past.any():
                self.close_in(ridges.take(past), points[past], rise[past])
            self.record(ridges.problem[~past], points[~past])
            going = (rise < 1) & ((low < start) & (start < high))[moved]
            ridges = ridges._replace(start=points, inner=points, rise=rise).take(going)

    def refitted(self, ridges: _Ridges, points: Array) -> tuple[Array, Array]:
        """Where descents from these points end, and the rise there."""
        problem = ridges.problem
        reached = self.batch.descend(problem, points, EVALUATIONS, TOLERANCE, held=ridges.held)
        excess = (reached.loss - self.found.loss[problem]) / self.allowed[problem]
        return reached.points, np.sqrt(excess.clip(0))

    def try_other_branches(self, ridges: _Ridges, points: Array, rise: Array) -> None:
        """Before a blend's weight is rejected, refit from the model's own starts too, in place.

        Each part of a blend can imitate the other, so its profile has several branches.
        """
        batch, model = self.batch, self.batch.candidate.model
        weights = [
            slot
            for name, declared in model.parameters.items()
            if model.search == "global" and isinstance(declared, Range)
            if (declared.low, declared.high) == (0, 1) and model.start
            for slot in batch.layout.blocks[name].index.flat
        ]
        again = np.flatnonzero((rise >= 1) & np.isin(ridges.slot, weights))
        if not len(again):
            return
        doubted = ridges.take(again)
        starts = batch.encode(data_starts(batch), self.found.points[:, None])[doubted.problem]
        for start in np.swapaxes(starts, 0, 1):
            other, other_rise = self.refitted(doubted, np.where(doubted.held, points[again], start))
            better = other_rise < rise[again]
            points[again[better]], rise[again[better]] = other[better], other_rise[better]

    def close_in(self, ridges: _Ridges, outer: Array, outer_rise: Array) -> None:
        """Interpolate towards the end of each ridge: again and again, for a profile."""
        name = np.argsort(self.batch.layout.order)
        for turn in range(REFINEMENTS):
            share = (1 - ridges.rise) / (outer_rise - ridges.rise)
            share = share.clip(0.2, 0.8) if turn > 1 else share  # a steep end would stall it
            between = ridges.inner + share[:, None] * (outer - ridges.inner)
            points, rise = self.refitted(ridges, between)
            own = self.known.alone[ridges.problem, ridges.slot]
            done = ~own | (abs(rise - 1) < CLOSE) | (turn == REFINEMENTS - 1)
            problem, names = ridges.problem[done], name[ridges.slot[done]]
            values = self.record(problem, points[done])[np.arange(len(names)), names]
            side = (values > self.estimates[problem, names]).astype(int)
            ended = (own & (rise > 1 - CLOSE))[done]
            self.profiled[problem, side, names] |= self.walled(
                ridges.take(done), points[done], ended
            )
            if done.all():
                return
            past = rise >= 1
            outer = np.where(past[:, None], points, outer)[~done]
            outer_rise = np.where(past, rise, outer_rise)[~done]
            inner = np.where(past[:, None], ridges.inner, points)
            ridges = ridges._replace(inner=inner, rise=np.where(past, ridges.rise, rise))
            ridges = ridges.take(~done)

    def walled(self, ridges: _Ridges, points: Array, ended: Array) -> Array:
        """Whether the data refute the curvature's end, where a profile has `ended` at `points`.

        The curvature knows nothing of a wall, such as the slowest RT is to the residual time.
        """
        at, each = (ridges.problem, ridges.slot), np.arange(len(points))
        reach = Correction().quantile * self.known.errors[at]
        beyond = ended & np.isfinite(reach)
        beyond &= reach > abs(points[each, ridges.slot] - self.found.points[at])
        if beyond.any():
            far = points.copy()
            far[each, ridges.slot] = self.found.points[at] + ridges.sign * reach
            far = far.clip(*self.batch.box[:, ridges.problem])
            beyond[beyond] = self.refitted(ridges.take(beyond), far[beyond])[1] > REFUTED
        return beyond

    def record(self, problem: Array, points: Array) -> Array:
        layout = self.batch.layout
        scales = Scales(*(each[problem] for each in self.batch.scales))
        values = layout.flatten(layout.decode(points, scales))
        np.fmin.at(self.ends[:, 0], problem, values)
        np.fmax.at(self.ends[:, 1], problem, values)
        return values


def _chosen(
    batch: Batch, found: Optima, estimates: Array, known: Uncertainty, wanted: Array
) -> _Ridges:
    """Both ways along each weak coordinate; and away from the end that a value is near."""
    layout, points = batch.layout, found.points
    slots, name = np.arange(points.shape[1]), np.argsort(layout.order)
    kinked = np.isin(slots, kinked_coordinates(batch))
    errors = np.maximum(np.where(known.coupled, 0, known.errors), KINKED * kinked)
    weak = (wanted & (kinked | (errors > OPEN)).any(1))[:, None] & (errors > WEAK)

    (low, high), se = layout.ranges, np.sqrt(np.einsum("cii->ci", known.covariance))
    near = near_an_end(estimates, se, low, high) & ~known.at_bound & ~known.unidentified
    near = near[:, name] & wanted[:, None] & ~weak & (known.errors > 0) & np.isfinite(known.errors)
    inwards = np.sign(known.slope) * np.where(2 * estimates < low + high, 1, -1)[:, name]
    partner = np.tile(slots, (len(points), 1))
    for block in (block for block in layout.blocks.values() if block.grouped):
        near[:, block.index] &= not isinstance(block.declared, Direction)
        for members in block.index:
            for i, own in enumerate(members if len(members) > 1 else ()):
                others = np.delete(members, i)
                partner[:, own] = others[estimates[:, name[others]].argmax(1)]

    directions = [(weak, -np.ones_like(points)), (weak, np.ones_like(points)), (near, inwards)]
    problem, slot = np.concatenate([np.nonzero(chosen) for chosen, _ in directions], axis=1)
    sign = np.concatenate([signs[chosen] for chosen, signs in directions])
    held = (slots == slot[:, None]) | (slots == partner[problem, slot, None])
    step = np.minimum(3 * np.where(near, known.errors, errors)[problem, slot], 0.5)
    # A coordinate that has ceased to matter lies on a plateau, which no descent would leave.
    start = np.where(errors > FLAT, points.clip(*batch.typical), points)[problem]
    return _Ridges(problem, slot, sign, step, held, start, points[problem], np.zeros(len(slot)))
