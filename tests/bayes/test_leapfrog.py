"""NUTS with steps that split, on a density whose distribution is known."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.stats import kstest, skewnorm

from cuefit.bayes.sampler.transition import Chance, Limits, glide
from cuefit.execution.runtime import numerics

STEEP, DRAWS = 30, 8000


def test_split_steps_meet_a_wall_without_divergence_or_bias():
    def potential(x):  # a standard normal, with a wall to the left of 0 in its first coordinate
        return x @ x / 2 - jax.scipy.special.log_ndtr(STEEP * x[0])

    @jax.jit
    def moved(starts, chances, halvings):
        limits = Limits(0.7, 4, halvings)
        return jax.lax.map(lambda each: glide(potential, *each, limits), (starts, chances))

    rng, exact = np.random.default_rng(0), skewnorm(STEEP)

    def run(halvings):
        """Exact draws stay exact under any number of valid transitions."""
        x = first = np.c_[exact.rvs(DRAWS, rng), rng.normal(size=DRAWS)]
        for _ in range(4):
            keys = rng.integers(2**32, size=(DRAWS, 2), dtype=np.uint32)
            with numerics():
                x, stats = moved(jnp.asarray(x), Chance(rng.normal(size=x.shape), keys), halvings)
        return first, np.asarray(x), np.asarray(stats["diverging"])

    assert run(0)[2].mean() > 0.01
    first, x, diverging = run(7)
    assert not diverging.any()
    assert np.corrcoef(first[:, 0], x[:, 0])[0, 1] < 0.3
    assert kstest(x[:, 0], exact.cdf).pvalue > 0.01
    assert (x[:, 0] < 0.05).mean() == pytest.approx(exact.cdf(0.05), abs=0.007)
    assert kstest(x[:, 1], "norm").pvalue > 0.01
