"""The chance that a group of participants points to the right model."""

import numpy as np
from scipy.special import bdtr, betaincinv

from cuefit.models.parameters import Array

GROUP_SIZES = (*range(6, 20), *range(20, 50, 2), *range(50, 100, 5), *range(100, 501, 25))
"""No sign test of fewer than six people is significant."""
DRAWS = 2000
"""Simulated studies of each size, which give a power to about one percentage point."""


def share_interval(hits: Array, n: Array) -> tuple[Array, Array]:
    """Jeffreys' 95% interval for a binomial share (Brown, Cai & DasGupta, 2001)."""
    low, high = (betaincinv(hits + 0.5, n - hits + 0.5, tail) for tail in (0.025, 0.975))
    return np.where(hits > 0, low, 0.0), np.where(hits < n, high, 1.0)


def group_power(wins: Array, model: int, prevalence: float, seed: int) -> Array:
    """For each of `GROUP_SIZES`: the chance that `model` is best for more people than each rival,
    by two-sided sign tests at 5%.

    `wins[generating, selected]` counts data sets, with a last column for those that failed. A
    share `prevalence` of people use the model, and the rest use its rivals equally. The rates of
    winning are drawn from their posterior, so that the luck of a small simulation is not taken
    for a difference. The prior is Jeffreys': half a win, and half a loss that the rivals share.
    """
    rng, models = np.random.default_rng(seed), len(wins)
    prior = np.where(np.eye(models), 0.5, 0.5 / (models - 1))
    rates = rng.gamma(wins + np.c_[prior, np.zeros(models)], size=(DRAWS, *wins.shape))
    rates /= rates.sum(-1, keepdims=True)
    users = np.where(np.arange(models) == model, prevalence, (1 - prevalence) / (models - 1))
    shares = (users @ rates).clip(0, 1)
    power = []
    for size in GROUP_SIZES:
        counts = rng.multinomial(size, shares)[:, :models]
        own, rival = counts[:, model], np.delete(counts, model, axis=1).max(1)
        p_value = 2 * bdtr(rival, own + rival, 0.5)
        power.append(np.mean((own > rival) & (p_value < 0.05)))
    return np.array(power)
