"""What the curvature at an optimum says of each parameter."""

from math import nan, sqrt
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from cuefit.engine.batch import Batch, Optima
from cuefit.engine.constraints import Slot
from cuefit.engine.layout import Layout
from cuefit.models.parameters import Array
from cuefit.responses.response import Response

TAIL = 0.025
_NUDGE = 1e-6


class Uncertainty(NamedTuple):
    """Arrays over problems and the layout's `names`."""

    at_bound: Array
    unidentified: Array
    covariance: Array
    """The inverse information; 0 for a parameter that is fixed or that the data leave open."""
    errors: Array
    """This and the rest are over the slots. The standard error in units of the coordinate: 0 for
    one that does not move, and infinite for one that the data leave open."""
    slope: Array
    """Of the value in its own coordinate."""
    coupled: Array
    """Whether it is a share or a direction, or a number that the size of those also moves."""
    alone: Array
    """Whether its value depends on no other coordinate, so that holding it gives its profile."""


class Correction(NamedTuple):
    """For a noise that was estimated from the same trials: the t correction of least squares."""

    inflation: float = 1.0
    """`sqrt(n / (n - k))`, by which maximum likelihood understates the noise."""
    quantile: float = NormalDist().inv_cdf(1 - TAIL)


def is_noise(slot: Slot, response: Response) -> bool:
    return slot.member == response.noise and slot.moves


def correction(n: float, layout: Layout, response: Response) -> Correction:
    """NaN where no trials are left over to estimate the noise from."""
    noises = sum(is_noise(slot, response) for slot in layout.slots)
    spare = n - (layout.n_parameters - noises)
    if not noises:
        return Correction()
    if spare <= 0:
        return Correction(nan, nan)
    from scipy.special import stdtrit  # slow to load, and only estimates need it

    return Correction(sqrt(n / spare), stdtrit(spare, 1 - TAIL))


def near_an_end(value: Array, se: Array, low: Array, high: Array) -> Array:
    """Whether the interval of a value with two ends reaches one, so that it has no logit scale."""
    return np.isfinite(high - low) & (
        Correction().quantile * se > np.minimum(value - low, high - value)
    )


def allowance(batch: Batch, found: Optima) -> Array:
    """How far above its least each problem's loss may be at the end of a 95% interval."""
    rises = []
    for n in (reduced.observed["n"].sum() for reduced in batch.reduced):
        inflation, quantile = correction(n, batch.layout, batch.candidate.response)
        square = (inflation * quantile) ** 2
        rises.append(n * np.log1p(square / n) if inflation > 1 else square)  # as in the F test
    return np.array(rises) / 2 * _dispersion(batch, found)


def uncertainty(batch: Batch, found: Optima, held: Array) -> Uncertainty:
    """`held` marks the slots whose values were chosen, and not estimated."""
    layout, moving, points = batch.layout, batch.layout.n_moving, found.points
    on_bound = batch.near_bounds(points)
    on_bound[:, moving:] = False
    if not moving:
        covariance, zeros = np.zeros((*points.shape, len(layout.slots))), np.zeros(points.shape)
        return Uncertainty(on_bound, on_bound, covariance, zeros, zeros, on_bound, on_bound)
    nudges = _NUDGE * np.eye(moving, len(layout.slots))
    around = layout.flatten(batch.decode(points[:, None] + np.r_[nudges, -nudges]))
    slopes = (around[:, :moving] - around[:, moving:]) / (2 * _NUDGE)
    slopes = np.where(abs(slopes) > 1e-8 * abs(around[:, :1]), slopes, 0)
    information = np.nan_to_num(found.information, posinf=0, neginf=0)

    inside = ~on_bound[:, :moving]
    known = np.where(inside[:, :, None] & inside[:, None, :], information, np.eye(moving))
    unidentified, _ = _inverse(known, slopes * inside[..., None], 1)
    # A parameter that ended on its bound is not known to lie there, so it widens the others'.
    # So does one that hardly matters by itself, if it can make up for a change in another.
    left_open, covariance = _inverse(information, slopes, 1e-7)
    unidentified |= held[:, layout.order]
    sound = ~(left_open | unidentified)
    covariance *= sound[:, :, None] & sound[:, None, :]
    covariance *= _dispersion(batch, found)[:, None, None]
    by_slot = _by_slot(layout, points, slopes, np.einsum("cii->ci", covariance))
    return Uncertainty(on_bound[:, layout.order], unidentified, covariance, *by_slot)


def _by_slot(layout: Layout, points: Array, slopes: Array, variances: Array) -> list[Array]:
    """The last four fields of an `Uncertainty`."""
    moving, grouped = layout.n_moving, np.zeros(len(layout.slots), bool)
    for block in layout.blocks.values():
        grouped[block.index] = block.grouped
    name = np.argsort(layout.order)[:moving]
    own = slopes[:, range(moving), name]
    errors = np.where(variances[:, name] > 0, np.sqrt(variances[:, name]) / abs(own), np.inf)
    by_size = abs(np.einsum("ci,cin->cn", (points * grouped)[:, :moving], slopes[..., name]))
    coupled = grouped[:moving] | (by_size > 0.1 * abs(own))
    alone = np.count_nonzero(slopes[..., name], axis=1) == 1
    still = [(0, 0), (0, len(grouped) - moving)]
    return [np.pad(each, still) for each in (errors, own, coupled, alone)]


def _inverse(information: Array, slopes: Array, least: float) -> tuple[Array, Array]:
    """Which values are not identified, and the covariance of the values by the delta method.

    Coordinates are scaled to equal curvature, except those whose root curvature is below `least`.
    """
    size = np.sqrt(np.einsum("cii->ci", information)).clip(least)
    curvature, axes = np.linalg.eigh(information / size[:, :, None] / size[:, None, :])
    along = np.swapaxes(axes, 1, 2) @ (slopes / size[..., None])
    # A value is not identified if it changes along an axis on which the loss does not.
    flat = (curvature < 1e-7)[..., None]
    unidentified = (flat * along**2).sum(1) > 1e-5 * (along**2).sum(1)
    scaled = np.where(flat, 0, along / np.sqrt(abs(curvature))[..., None])
    return unidentified, np.swapaxes(scaled, 1, 2) @ scaled


def _dispersion(batch: Batch, found: Optima) -> Array:
    dispersion, free = batch.candidate.response.dispersion, batch.layout.n_parameters
    each = enumerate(batch.reduced)
    return np.array([dispersion(found.outputs_of(i), one.observed, free) for i, one in each])
