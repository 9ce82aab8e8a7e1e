"""What the curvature at an optimum says of each parameter."""

from math import nan, sqrt
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from cuefit.engine.batch import Batch
from cuefit.engine.constraints import Slot
from cuefit.engine.layout import Layout
from cuefit.models.parameters import Array
from cuefit.responses.response import Estimates, Objective

TAIL = 0.025
_NUDGE = 1e-6


class Uncertainty(NamedTuple):
    """Arrays over cases and the layout's `names`."""

    at_bound: Array
    unidentified: Array
    covariance: Array
    """The inverse information; 0 for a parameter that is fixed or that the data leave open."""
    errors: Array
    """Over the slots: the standard error of each single number in units of its coordinate, or 0."""


class Correction(NamedTuple):
    """For a noise that was estimated from the same trials: the t correction of least squares."""

    inflation: float = 1.0
    """`sqrt(n / (n - k))`, by which maximum likelihood understates the noise."""
    quantile: float = NormalDist().inv_cdf(1 - TAIL)


def is_noise(slot: Slot, objective: Objective) -> bool:
    return isinstance(objective, Estimates) and slot.member == "sigma" and slot.moves


def correction(n: float, layout: Layout, objective: Objective) -> Correction:
    """NaN where no trials are left over to estimate the noise from."""
    noises = sum(is_noise(slot, objective) for slot in layout.slots)
    spare = n - (layout.n_parameters - noises)
    if not noises:
        return Correction()
    if spare <= 0:
        return Correction(nan, nan)
    from scipy.special import stdtrit  # slow to load, and only estimates need it

    return Correction(sqrt(n / spare), stdtrit(spare, 1 - TAIL))


def allowance(batch: Batch) -> Array:
    """How far above its least each case's loss may be at the end of a 95% interval."""
    objective, rises = batch.candidate.objective, []
    for n in (problem.observed["n"].sum() for problem in batch.problems):
        inflation, quantile = correction(n, batch.layout, objective)
        square = (inflation * quantile) ** 2
        rises.append(n * np.log1p(square / n) if inflation > 1 else square)  # as in the F test
    return np.array(rises) / 2 * (_dispersion(batch) if objective.name == "wssd" else 1)


def uncertainty(batch: Batch, points: Array) -> Uncertainty:
    layout, moving = batch.layout, batch.layout.n_moving
    on_bound = (points <= batch.box[0]) | (points >= batch.box[1])
    on_bound[:, moving:] = False
    if not moving:
        covariance = np.zeros((*on_bound.shape, len(layout.slots)))
        return Uncertainty(on_bound, on_bound, covariance, np.zeros(points.shape))
    nudges = _NUDGE * np.eye(moving, len(layout.slots))
    around = layout.flatten(batch.decode(points[:, None] + np.r_[nudges, -nudges]))
    slopes = (around[:, :moving] - around[:, moving:]) / (2 * _NUDGE)
    slopes = np.where(abs(slopes) > 1e-8 * abs(around[:, :1]), slopes, 0)
    information = np.nan_to_num(batch.information, posinf=0, neginf=0)

    inside = ~on_bound[:, :moving]
    known = np.where(inside[:, :, None] & inside[:, None, :], information, np.eye(moving))
    unidentified, _ = _inverse(known, slopes * inside[..., None], 1)
    # A parameter that ended on its bound is not known to lie there, so it widens the others'.
    # So does one that hardly matters by itself, if it can make up for a change in another.
    left_open, covariance = _inverse(information, slopes, 1e-7)
    sound = ~(left_open | unidentified)
    covariance *= sound[:, :, None] & sound[:, None, :]
    if batch.candidate.objective.name == "wssd":
        covariance *= _dispersion(batch)[:, None, None]
    errors = _coordinate_errors(layout, points, slopes, np.einsum("cii->ci", covariance))
    return Uncertainty(on_bound[:, layout.order], unidentified, covariance, errors)


def _coordinate_errors(layout: Layout, points: Array, slopes: Array, variances: Array) -> Array:
    """Infinite for a number that the data leave open. It is 0 where holding the coordinate would
    not hold a value: for shares and directions, and for a number that their size also moves."""
    moving, grouped = layout.n_moving, np.zeros(len(layout.slots), bool)
    for block in layout.blocks.values():
        grouped[block.index] = block.grouped
    name = np.argsort(layout.order)[:moving]
    own = abs(slopes[:, range(moving), name])
    by_size = abs(np.einsum("ci,cin->cn", (points * grouped)[:, :moving], slopes[..., name]))
    errors = np.where(variances[:, name] > 0, np.sqrt(variances[:, name]) / own, np.inf)
    errors = np.where(grouped[:moving] | (by_size > 0.1 * own), 0, errors)
    return np.pad(errors, [(0, 0), (0, len(grouped) - moving)])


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


def _dispersion(batch: Batch) -> Array:
    """WSSD per degree of freedom, where that is above 1 (Birge, 1932).

    The weights hold sampling error alone. Many trials make them large, so a model that misses
    the data would be given the more precision, the more clearly it misses.
    """
    factors = []
    for i, problem in enumerate(batch.problems):
        outputs, observed = {name: a[i] for name, a in batch.outputs.items()}, problem.observed
        cells = np.count_nonzero(np.append(observed["share_weight"], observed.get("rt_weight", [])))
        spare = cells - batch.layout.n_parameters
        wssd = 2 * batch.candidate.objective.terms(outputs, observed).loss
        factors.append(wssd / spare if spare > 0 else 1)
    return np.fmax(factors, 1)
