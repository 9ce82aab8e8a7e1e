"""A normal approximation of the posterior, by variational EM. The chains begin at its draws.

It is made twice, and the one that accounts for more of the posterior is kept. People's own best
fits find narrow modes that hold most of it, as with a sharp bound. But with many parameters and few
trials those fits lie on spikes that hold next to nothing, and from which a chain cannot get away.
The other approximation therefore begins in the middle of the priors.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cuefit.bayes.hierarchy import Population
from cuefit.bayes.sampler.geometry import TINY, Geometry, Quadratics, State, fit_quadratics, shaped
from cuefit.models.parameters import Array

Likelihood = Callable[[Array], tuple[Array, Array]]
"""The log likelihood of each of `(draws, people, coordinates)`, and its gradient."""

ROUNDS = 35
"""A rough geometry will do, because the warm-up learns it again."""
NEAR, LOOSE = 0.1, 0.5
"""The SD of the first draws around a person's fit, and around the middle of the priors."""


class Approximation(NamedTuple):
    geometry: Geometry
    draws: State
    evidence: float
    """About the log of how much of the posterior it accounts for, less a constant."""


def approximate(
    likelihood: Likelihood,
    fits: Array,
    seen: Array,
    population: Population,
    rng: np.random.Generator,
) -> Approximation:
    """`fits` are each person's coordinates at their maximum likelihood."""
    # An estimate at a bound is endlessly far away, so it is brought nearer.
    middle, reach = population.prior_mean, 3 * np.maximum(population.prior_sd, 1)
    own, common = fits.clip(middle - reach, middle + reach), np.broadcast_to(middle, fits.shape)
    starts = (own, NEAR), (common, LOOSE)
    found = [_from(start, seen / sd**2, likelihood, population, rng) for start, sd in starts]
    return max(found, key=lambda each: np.nan_to_num(each.evidence, nan=-np.inf))


def _from(
    starts: Array,
    precision: Array,
    likelihood: Likelihood,
    population: Population,
    rng: np.random.Generator,
) -> Approximation:
    """`precision` holds people to their starts at first. It is 0 where their trials say nothing."""
    n_people, n_effects = len(starts), len(population.family)
    half = starts.shape[1] + 10  # pairs of opposite draws, enough to fit a quadratic to

    def noise(*shape: int) -> Array:
        drawn = rng.standard_normal((half, *shape))
        return np.concatenate([drawn, -drawn])

    held = precision[..., None] * np.eye(starts.shape[1])
    quadratics, sd = Quadratics(precision * starts, held), population.prior_spread / 2
    for _ in range(ROUNDS):
        sds = sd * np.exp(noise(len(sd)) / np.sqrt(2 * n_people + 2))
        geometry, root = shaped(quadratics, population, sds)
        mean = geometry.center + noise(len(root)) @ root.T
        rows, pulls, scale = geometry.conditional(mean, sd[population.family])
        shifted = pulls + scale * noise(n_people, n_effects)
        e = np.linalg.solve(rows, shifted.transpose(1, 2, 0)).transpose(2, 0, 1)
        draws = State(mean, np.broadcast_to(sd, sds.shape), e)
        at = population.people(*draws)
        log_likelihood, gradient = likelihood(at)
        new = fit_quadratics(at, _tamed(gradient, at), precision > 0)
        quadratics, sd = _towards(quadratics, new, at), _likeliest_sd(sd, e, population)
    log_joint = log_likelihood + [population.log_prior(*each) for each in zip(*draws, strict=True)]
    entropy = np.log(root.diagonal()).sum() - np.log(scale).sum()
    # The median, because one draw beyond a wall of the likelihood would decide the mean.
    return Approximation(geometry, draws, np.median(log_joint) + entropy)


def _likeliest_sd(sd: Array, e: Array, population: Population) -> Array:
    """The mode of log(sd), given the draws of the effects and the half-normal prior."""
    members = np.eye(len(sd))[population.family]
    squares, count = sd**2 * ((e**2).mean(0).sum(0) @ members), e.shape[1] * members.sum(0) - 1
    root = np.sqrt(count**2 + 4 * squares / population.prior_spread**2)
    return np.sqrt(2 * squares / (count + root))


def _tamed(gradient: Array, at: Array) -> Array:
    """Shorten the few gradients that are far too steep for the spread of the draws.

    The likelihood of someone who never errs has a wall. One draw beyond it would swamp the rest.
    """
    offset = np.moveaxis(at - at.mean(0), 0, 1)
    steepness = (offset @ np.moveaxis(gradient, 0, 2)).std(1).T[..., None]
    return gradient * (3 * np.sqrt(at.shape[-1]) / (steepness + TINY)).clip(max=1)


def _towards(old: Quadratics, new: Quadratics, at: Array) -> Quadratics:
    """Go half way, or less for a person whose draws that would move by more than a few SDs."""
    center = at.mean(0)
    change = new.slope - old.slope - ((new.curvature - old.curvature) @ center[..., None])[..., 0]
    share = (3 / (((at - center) * change).sum(-1).std(0) + TINY)).clip(0.1, 0.5)[:, None]
    return Quadratics(
        old.slope + share * (new.slope - old.slope),
        old.curvature + share[..., None] * (new.curvature - old.curvature),
    )
