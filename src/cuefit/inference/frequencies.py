"""Random-effects model selection: each participant uses one model, drawn with unknown frequencies.

Every function takes log evidences, `(participants, models)`. The prior is uniform, Dirichlet(1).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.integrate import quad_vec
from scipy.optimize import brentq
from scipy.special import (
    betainc,
    chdtrc,
    digamma,
    entr,
    expit,
    gammainc,
    gammaincinv,
    gammaln,
    logsumexp,
    softmax,
)

from cuefit.models.parameters import Array

PARTICLES = 20_000
PERMUTATIONS = 9_999
MOST_STEPS = 10_000
NOBODY = 1e-4
"""A model with fewer users than this has none. Its frequency would only creep towards 0."""


class Selection(NamedTuple):
    alpha: Array
    """The Dirichlet posterior of the frequencies."""
    attributions: Array
    """The probability that each participant uses each model."""
    exceedance: Array
    """The probability that each model is the most frequent."""
    omnibus_risk: float
    """The probability that all models are equally frequent."""

    @property
    def protected_exceedance(self) -> Array:
        return (1 - self.omnibus_risk) * self.exceedance + self.omnibus_risk / len(self.alpha)


def select(evidence: Array) -> Selection:
    """The variational solution of Stephan et al. (2009), protected as by Rigoux et al. (2014)."""
    evidence, models = evidence - evidence.max(1, keepdims=True), evidence.shape[1]
    alpha, change = np.ones(models), np.inf
    while change > 1e-10 * alpha.sum():
        attributions = softmax(evidence + digamma(alpha), axis=1)
        alpha, before = 1 + attributions.sum(0), alpha
        change = abs(alpha - before).max()
    fit = (attributions * np.where(attributions > 0, evidence, 0) + entr(attributions)).sum()
    free_energy = fit + gammaln(models) + gammaln(alpha).sum() - gammaln(alpha.sum())
    equal = (logsumexp(evidence, axis=1) - np.log(models)).sum()
    return Selection(alpha, attributions, _exceedance(alpha), expit(equal - free_energy))


def _exceedance(alpha: Array) -> Array:
    """Dirichlet shares are gamma variables over their sum, so the largest is the largest gamma."""

    def above_the_rest(quantile: float) -> Array:
        below = gammainc(alpha, gammaincinv(alpha, quantile)[:, None])
        np.fill_diagonal(below, 1)
        return below.prod(1)

    return quad_vec(above_the_rest, 0, 1, epsabs=1e-8)[0]


def log_marginal(evidence: Array) -> float:
    """The log probability of a group's data, with the frequencies integrated out.

    The variational bound would not do: where evidence is weak it falls short once for each group,
    and so speaks against any difference between groups.
    """
    return _urns(evidence)[0]


def frequency_quantiles(evidence: Array, levels: Sequence[float]) -> Array:
    """`(levels, models)`, of the posterior itself.

    The variational solution is as narrow as if everyone's model were known, however weak the
    evidence.
    """
    counts = _urns(evidence)[1]

    def quantile(own: Array, level: float) -> float:
        alpha, times = np.unique(own, return_counts=True)
        rest = counts[0].sum() - alpha
        return brentq(lambda x: times @ betainc(alpha, rest, x) / PARTICLES - level, 0, 1)

    return np.array([[quantile(own, level) for own in counts.T] for level in levels])


def _urns(evidence: Array) -> tuple[float, Array]:
    """The log marginal likelihood, and the Dirichlet distributions whose mixture is the posterior.

    Participants join a Pólya urn one by one, in each of many resampled particles (Liu, 1996).
    """
    rng, total = np.random.default_rng(0), 0.0
    counts = np.ones((PARTICLES, evidence.shape[1]))
    # Sorted, so that the order given does not matter; shuffled, so that the particles do not drift.
    for own in rng.permutation(evidence[np.lexsort(evidence.T)]):
        weight = counts / counts[0].sum() * np.exp(own - own.max())
        total += own.max() + np.log(weight.sum() / PARTICLES)
        marks = (np.arange(PARTICLES) + rng.random()) / PARTICLES * weight.sum()
        # Systematic resampling, model by model, so that each gets its share of the particles.
        chosen = np.searchsorted(weight.T.cumsum()[:-1], marks)
        model, particle = np.divmod(chosen, PARTICLES)
        counts = counts[particle]
        counts[np.arange(PARTICLES), model] += 1
    return total, counts


def likeliest_attributions(evidence: Array) -> Array:
    """Given the frequencies of maximum likelihood, which are found by expectation-maximisation.

    A test between conditions needs these. A prior pulls weak evidence further than strong evidence,
    so that a condition whose design says less would seem to have other frequencies.
    """
    likelihood, frequency = softmax(evidence, axis=1), np.ones(evidence.shape[1])
    for _ in range(MOST_STEPS):
        attributions = likelihood * frequency / (likelihood @ frequency)[:, None]
        frequency, before = attributions.mean(0), frequency
        frequency[frequency < NOBODY / len(evidence)] = 0
        if abs(frequency - before).max() < 1e-12:
            break
    return attributions


def likelihood_ratio_test(evidence: Array, condition: Array, pooled: Array) -> float:
    """The p value of shared frequencies against each condition's own, for separate people.

    `pooled` holds the `likeliest_attributions` of everyone together.
    """

    def log_likelihood(own: Array, attributions: Array) -> float:
        return np.log(softmax(own, axis=1) @ attributions.mean(0)).sum()

    groups = [evidence[condition == each] for each in np.unique(condition)]
    apart = sum(log_likelihood(own, likeliest_attributions(own)) for own in groups)
    gain, used = max(apart - log_likelihood(evidence, pooled), 0), pooled.any(0).sum()
    return chdtrc((len(groups) - 1) * max(used - 1, 1), 2 * gain)


def permutation_test(attributions: Array, condition: Array, block: Array) -> tuple[float, float]:
    """Pearson's chi-squared of conditions by attributed models, and its permutation p value.

    Conditions are shuffled within each `block`: a participant who was in several, or everybody.
    """
    order = np.lexsort((*attributions.T, condition, block))
    attributions, condition, block = attributions[order], condition[order], block[order]
    member = (condition == np.unique(condition)[:, None]).astype(float)
    expected = np.outer(member.sum(1), attributions.mean(0))
    weight = 1 / np.maximum(expected, 1e-12)

    def statistic(rows: Array) -> float:
        return (weight * (member @ attributions[rows] - expected) ** 2).sum()

    rng, observed = np.random.default_rng(0), statistic(np.arange(len(block)))
    shuffles = (np.argsort(block + rng.random(len(block))) for _ in range(PERMUTATIONS))
    extreme = sum(statistic(rows) >= observed - 1e-9 for rows in shuffles)
    return observed, (1 + extreme) / (1 + PERMUTATIONS)
