"""Where fitted models change their answer, as lines in the plane of two features.

All of it is NumPy: running a model on a new grid would make JAX compile it once more.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from contourpy import contour_generator

from cuefit.engine.candidate import flat
from cuefit.engine.simulation import Simulator
from cuefit.fitting.fits import Fits
from cuefit.fitting.forward import fitted_values
from cuefit.models.parameters import Array, Values
from cuefit.report.evidence import evidence, once
from cuefit.report.measures import cells, measure_named

GRID = 41


def is_exact(fits: Fits, name: str) -> bool:
    """Whether the model has a bound that can be drawn from its parameters."""
    model = fits.plan.candidate(name).model
    return model.bound is not None and model.memory != "past"


@once
def corners(fits: Fits) -> Array:
    """The lower left and the upper right corner of the plane, a little beyond the stimuli."""
    stimuli = cells(fits).stimuli()[1]
    low, high = (stimuli.min(0), stimuli.max(0)) if len(stimuli) else np.zeros((2, 2))
    margin = 0.07 * np.where(high > low, high - low, np.maximum(abs(high), 1))
    return np.array([low - margin, high + margin])


@once
def _found(fits: Fits) -> dict[tuple[int, int], list[Array]]:
    """The lines that have been worked out so far, by model and group."""
    return {}


def bounds(fits: Fits, position: int, groups: Array) -> list[Array]:
    """One model's bounds in these groups, within the `corners`.

    Each line is `(points, 2)`. A fit with --vary has one bound per condition.
    """
    found = _found(fits)
    if new := [group for group in groups if (position, group) not in found]:
        found |= {(position, group): [] for group in new}
        for group, lines in _worked_out(fits, position, np.array(new)):
            found[position, group] += lines
    return [line for group in groups for line in found[position, group]]


def _worked_out(fits: Fits, position: int, groups: Array) -> Iterator[tuple[int, list[Array]]]:
    known, name = evidence(fits), fits.models[position]
    if not is_exact(fits, name):
        for group in groups:
            yield group, _interpolated(fits, position, group)
        return
    group, fitted = known.located(fits.parameters)
    parameters = fits.parameters[np.isin(group, groups) & (fitted == position)]
    ours = known.group_of(fits.plan.study.groups)
    for theirs, simulator, values in fitted_values(fits.plan, parameters, name, trained=True):
        for level in range(simulator.layout.n_levels if ours[theirs] in groups else 0):
            p = simulator.layout.for_model(values, level)
            yield ours[theirs], _exact(simulator, p, corners(fits))


def _exact(simulator: Simulator, p: Values, corners: Array) -> list[Array]:
    """The lines of each memory and region, in the data's own units."""
    candidate, problem = simulator.candidate, simulator.problem

    def contours(across: Array, up: Array) -> list[Array]:
        x, y = np.meshgrid(across, up)
        grid = flat(candidate.inputs(problem.probed_with(np.c_[x.ravel(), y.ravel()])))
        regions = np.asarray(candidate.model.bound(p, grid)).T  # type: ignore[misc]
        sides = regions.reshape(-1, len(grid.probes) // problem.memories)
        return [
            line
            for z in sides[:, : x.size]
            for line in contour_generator(x, y, z.reshape(x.shape), line_type="Separate").lines(0)
        ]

    axes = list(np.linspace(corners[0], corners[1], GRID).T)
    lines = contours(*axes)
    coarse = len(axes[0]) + len(axes[1])
    if not lines:
        return lines
    # Where a bound runs along an axis, a grid line on either side of it keeps its corner square.
    for i, margin in enumerate(1e-4 * np.ptp(corners, axis=0)):
        along = np.concatenate(
            [line[1:, i][abs(np.diff(line[:, i])) < 1e-6 * margin] for line in lines]
        )
        near = np.unique((along / margin).round())[:, None] * margin + [-margin, margin]
        axes[i] = np.union1d(axes[i], near.clip(*corners[:, i]))
    return contours(*axes) if len(axes[0]) + len(axes[1]) > coarse else lines


def _interpolated(fits: Fits, position: int, group: int) -> list[Array]:
    shown = cells(fits, position, np.array([group]))
    (code, stimuli), p = shown.stimuli(), shown.values(measure_named(fits).share().predicted)
    usable = np.isfinite(p).all(1)
    return _crossings(stimuli[code[usable]], p[usable])


def _crossings(points: Array, p: Array) -> list[Array]:
    """Where the likeliest label changes, with `p` linear within triangles of the stimuli."""
    from scipy.spatial import Delaunay  # slow to import, and seldom needed

    points, code = np.unique(points, axis=0, return_inverse=True)
    if len(points) < 3 or not np.ptp(points, axis=0).all():
        return []
    scaled = (points - points.mean(0)) / np.ptp(points, axis=0)
    if np.linalg.matrix_rank(scaled, tol=1e-6) < 2:
        return []
    p = np.column_stack([np.bincount(code, each) for each in p.T]) / np.bincount(code)[:, None]
    start = Delaunay(scaled).simplices
    end, lines = np.roll(start, 1, axis=1), []
    p = p[:, np.unique(p.argmax(1))]
    for first, second in combinations(range(p.shape[1]), 2):
        lead = p[:, first] - p[:, second]
        crossed = (lead[start] > 1e-9) != (lead[end] > 1e-9)
        a, b = start[crossed], end[crossed]  # two edges of each triangle that is crossed at all
        share = (lead[a] / (lead[a] - lead[b]))[:, None]
        there = (p[a] + share * (p[b] - p[a])).reshape(-1, 2, p.shape[1])
        segments = (points[a] + share * (points[b] - points[a])).reshape(-1, 2, 2)
        lines += _while_ahead(segments, there[..., [first]] - np.delete(there, [first, second], -1))
    return lines


def _while_ahead(segments: Array, leads: Array) -> list[Array]:
    """The part of each segment on which no lead is negative. `leads` has them at its two ends."""
    first, last = leads[:, 0], leads[:, 1]
    zero = first / np.where(first == last, 1, first - last)
    since = np.where(first < 0, zero, 0).max(1, initial=0)
    until = np.where(last < 0, zero, 1).min(1, initial=1)
    shares = np.c_[since, until][..., None]
    parts = segments[:, :1] + shares * (segments[:, 1:] - segments[:, :1])
    return list(parts[(since < until) & ((first >= 0) | (last >= 0)).all(1)])
