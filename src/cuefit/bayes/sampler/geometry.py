"""Coordinates in which the posterior is close to a standard normal, so that NUTS moves fast.

Each person's log likelihood is approximated by a quadratic. Given the group's parameters, that
gives their effects a normal posterior, and the sampler works on the standardised departure from
it. This is centred where a person's data are strong, non-centred where they are weak, and free
of the correlations between their parameters. It is only a change of variables: a poor
approximation costs time, and leaves the posterior as it is.

Each effect is standardised given the earlier ones. The later ones are integrated out once, at
typical SDs, which mixes as well as doing so at every step and spares a Cholesky factor each time.

It stays because it gains twofold or more over NumPyro's stock `MCMC` on non-centred parameters,
with 500 tuning steps. To converge, `bound-linear` on the categories example took 15 s of CPU time
against 51 s, and `rulex-j` on 20 simulated people 32 s against about 70 s.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from cuefit.bayes.hierarchy import Population
from cuefit.models.parameters import Array, namespace

TINY = 1e-100
"""Keeps a divisor above 0."""


class State(NamedTuple):
    """The hierarchy's unknowns, perhaps with leading axes of chains and draws."""

    mean: Array
    sd: Array
    """With a sign that means nothing. It lets an SD pass through 0, where a log would stall."""
    e: Array


class Quadratics(NamedTuple):
    """Each person's log likelihood as `slope @ u - u @ curvature @ u / 2`."""

    slope: Array
    curvature: Array


class Geometry(NamedTuple):
    pull: Array
    """(people, effects): the slope in each effect, with the mean and the earlier ones at 0."""
    coupling: Array
    """(people, effects, coordinates): how those fall as the mean rises."""
    curvature: Array
    """(people, effects, effects): and as that effect and the earlier ones rise."""
    center: Array
    """Of the group's mean."""
    noise: Array
    """That mean's variance is about `noise + sharing @ sd**2`."""
    sharing: Array
    knee: Array
    """An SD is `knee * sinh(stretch * x)`: linear in x near 0, and exponential beyond."""
    stretch: Array
    lean: Array
    """(coordinates, families): the standardised mean's regression on the SDs' levels."""
    root: Array
    """The Cholesky factor of what that regression leaves."""
    size: Array
    """(people, effects): the log scale of the departures, to which `funnel` adds."""
    funnel: Array
    """(coordinates + families, effects): how the group's state widens everyone's departures.

    In a blend, say, the more weight people give the rule, the better its slopes are known.
    """

    def error(self, sd: Array) -> Array:
        return (self.noise + sd**2 @ self.sharing.T) ** 0.5

    def level(self, sd: Array) -> Array:
        """Like the log of an SD, but smooth at 0."""
        return namespace(sd).log1p((sd / self.knee) ** 2) / 2

    def state(self, x: Array, population: Population) -> tuple[State, Array]:
        """From the sampler's vector, and the log of the Jacobian, less a constant."""
        xp = namespace(x)
        for_mean, for_sd, z = xp.split(x, np.cumsum([len(self.center), len(self.knee)]))
        sd = self.knee * xp.sinh(self.stretch * for_sd)
        error, level = self.error(sd), self.level(sd)
        standard = self.lean @ level + self.root @ for_mean
        mean = self.center + error * standard
        size = self.size + xp.concatenate([standard, level]) @ self.funnel
        rows, pull, root = self.conditional(mean, sd[population.family])
        shifted = pull + root * xp.exp(size) * z.reshape(size.shape)
        e = _solve_lower(rows, shifted)
        volume = xp.log(error).sum() + xp.log(xp.cosh(self.stretch * for_sd)).sum()
        return State(mean, sd, e), volume + (size - xp.log(root)).sum()

    def vector(self, state: State, population: Population) -> Array:
        """The inverse of `state`, under NumPy or JAX."""
        xp, level = namespace(state.e), self.level(state.sd)
        standard = (state.mean - self.center) / self.error(state.sd)
        size = self.size + xp.concatenate([standard, level]) @ self.funnel
        for_mean = xp.linalg.solve(self.root, standard - self.lean @ level)
        for_sd = xp.arcsinh(state.sd / self.knee) / self.stretch
        z = self.departure(state, population)[0] / xp.exp(size)
        return xp.concatenate([for_mean, for_sd, z.ravel()])

    def scattered(self, state: State, population: Population, rng: np.random.Generator) -> State:
        """The state with the group's parameters moved at random, by about their uncertainty."""
        x, group = self.vector(state, population), len(self.center) + len(self.knee)
        x[:group] += rng.standard_normal(group)
        return self.state(x, population)[0]

    def departure(self, state: State, population: Population) -> tuple[Array, Array]:
        """The effects, standardised by their normal posterior; and the Jacobian of that."""
        rows, pull, root = self.conditional(state.mean, state.sd[population.family])
        return ((rows @ state.e[..., None])[..., 0] - pull) / root, rows / root[..., None]

    def conditional(self, mean: Array, sd: Array) -> tuple[Array, Array, Array]:
        """`(rows @ e - pull) / root` is about standard normal. `sd` has one entry per effect."""
        rows = np.eye(len(sd)) + sd[:, None] * sd * self.curvature
        root = namespace(rows).sqrt(1 + sd**2 * self.curvature.diagonal(0, 1, 2))
        coupled = namespace(mean).tensordot(mean, self.coupling, (-1, -1))
        return rows, sd * (self.pull - coupled), root


def _solve_lower(rows: Array, right: Array) -> Array:
    """Everyone's triangular system, by substitution.

    JAX's own solver hands a large batch to the threads that the chains occupy, and waits for ever.
    """
    if not right.size:
        return right
    if namespace(right) is np:
        return np.linalg.solve(rows, right[..., None])[..., 0]

    def substitute(matrices: Array, right: Array, reverse: bool) -> Array:
        def step(left: Array, each: tuple[Array, Array]) -> tuple[Array, Array]:
            j, column = each
            unknown = left[j] / column[j]
            return left - column * unknown, unknown

        columns = (jnp.arange(right.shape[1]), matrices.T)
        return jax.lax.scan(step, right.T, columns, reverse=reverse)[1].T

    return jax.lax.custom_linear_solve(
        lambda e: (rows * e[:, None]).sum(-1),
        right,
        lambda _, right: substitute(rows, right, reverse=False),
        lambda _, right: substitute(rows.mT, right, reverse=True),
    )


def fit_quadratics(at: Array, gradient: Array, seen: Array) -> Quadratics:
    """Regress gradients on draws, which gives the mean curvature. None of it may be negative."""
    usable = np.isfinite(gradient).all(-1, keepdims=True)
    count = usable.sum(0).clip(1)
    at, gradient = at * seen, np.where(usable, gradient, 0)
    center, typical = (at * usable).sum(0) / count, gradient.sum(0) / count
    offset = np.moveaxis((at - center) * usable, 0, 1)
    # In units of the draws' spread, the noise of the regression is alike in all directions.
    variance, axes = np.linalg.eigh(offset.mT @ offset / count[..., None])
    size = np.sqrt(variance.clip(1e-14 * variance.max(-1, keepdims=True) + TINY))[:, None]
    standard = offset @ axes / size
    bend = -standard.mT @ (np.moveaxis(gradient, 0, 1) @ axes * size) / count[..., None]
    strength, directions = np.linalg.eigh((bend + bend.mT) / 2)
    back = (axes / size) @ directions * seen[..., None]
    curvature = (back * strength.clip(0)[:, None]) @ back.mT
    return Quadratics(typical + (curvature @ center[..., None])[..., 0], curvature)


def shaped(quadratics: Quadratics, population: Population, sds: Array) -> tuple[Geometry, Array]:
    """The geometry for draws of the SDs. Also a square root of the group mean's covariance."""
    effects, sd = population.effects, np.sqrt((sds**2).mean(0))
    coupling = effects.T @ quadratics.curvature
    pull, curvature, each = quadratics.slope @ effects, coupling @ effects, sd[population.family]
    # The mean's posterior, with everyone's effects integrated out.
    scaled = each[:, None] * coupling
    precision = np.eye(len(each)) + each[:, None] * each * curvature
    absorbed = np.linalg.solve(precision, scaled).mT
    prior = population.prior_sd**-2
    covariance = np.linalg.inv(np.diag(prior) + (quadratics.curvature - absorbed @ scaled).sum(0))
    left = quadratics.slope - (absorbed @ (each * pull)[..., None])[..., 0]
    center = covariance @ (prior * population.prior_mean + left.sum(0))
    variance, root = np.diag(covariance), np.linalg.cholesky((covariance + covariance.T) / 2)
    sharing = effects @ np.eye(len(sd))[population.family] / len(pull)
    # At most nine tenths of the variance follow the SDs, so that some is left when they are 0.
    sharing *= (0.9 * variance / (sharing @ sd**2 + TINY)).clip(max=1)[:, None]
    # Gaussian elimination, from the last effect to the first.
    upper, knee = np.linalg.cholesky(precision[:, ::-1, ::-1])[:, ::-1, ::-1], sd / 2
    eliminate = (upper.diagonal(0, 1, 2) / each)[..., None] * np.linalg.inv(upper) * each
    geometry = Geometry(
        (eliminate @ pull[..., None])[..., 0],
        eliminate @ coupling,
        np.tril(eliminate @ curvature),
        center,
        variance - sharing @ sd**2,
        sharing,
        knee,
        np.arcsinh(abs(sds) / knee).std(0),
        np.zeros_like(sharing),
        root / np.sqrt(variance)[:, None],
        np.zeros_like(pull),
        np.zeros((sum(sharing.shape), len(each))),
    )
    return geometry, root


def learnt(draws: State, slopes: Array, seen: Array, population: Population) -> Geometry:
    """The geometry that suits draws from the posterior, given the likelihood's `slopes` at each.

    Real data need it to converge. With the first geometry alone, `rulex-j` on nine people of Seitz
    et al.'s Experiment 1 ended at an R-hat of 1.25, with 12 effective draws instead of 400.
    """
    at = population.people(*draws)
    geometry, _ = shaped(fit_quadratics(at, slopes, seen), population, draws.sd)
    standard = (draws.mean - geometry.center) / geometry.error(draws.sd)
    level = geometry.level(draws.sd)
    lean = _ridge(level, standard)
    left = standard - standard.mean(0) - (level - level.mean(0)) @ lean
    weight = 3 * left.shape[1]  # in draws, of the quadratics' own covariance
    covariance = (left.T @ left + weight * geometry.root @ geometry.root.T) / (len(left) + weight)
    # For a normal variable, a draw over the log density's gradient is the variance, with no noise.
    squares = np.empty((2, *draws.e.shape))
    for i, (mean, sd, e) in enumerate(zip(*draws, strict=True)):
        departure, factor = geometry.departure(State(mean, sd, e), population)
        push = e - sd[population.family] * (slopes[i] @ population.effects)
        squares[:, i] = departure**2, np.linalg.solve(factor.mT, push[..., None])[..., 0] ** 2
    group = np.c_[standard, level]
    funnel = _ridge(group, np.log(np.divide(*squares.mean(2) + 1 / len(seen))) / 4)
    return geometry._replace(
        lean=lean.T,
        root=np.linalg.cholesky(covariance),
        size=np.log(np.divide(*squares.mean(1))) / 4 - group.mean(0) @ funnel,
        funnel=funnel,
    )


def _ridge(predictors: Array, outcomes: Array) -> Array:
    """Regression slopes, shrunk because the draws are few."""
    centered = predictors - predictors.mean(0)
    penalty = np.diag(predictors.shape[1] * centered.var(0) + 1e-12)
    return np.linalg.solve(centered.T @ centered + penalty, centered.T @ outcomes)
