from types import SimpleNamespace

import jax.numpy as jnp
import numpy as np
import pytest
from scipy.stats import norm

from cuefit.bayes import Sampling
from cuefit.bayes.chains import Draws, Sampler
from cuefit.bayes.geometry import State
from cuefit.bayes.jumps import Jumps, jump


def test_jumps_share_people_between_two_modes_as_the_posterior_does(hierarchy_of):
    modes, width = np.array([-0.5, 1.5]), 0.1

    def log_likelihoods(state):
        return jnp.logaddexp(*(-(((state.e[:, 0] - mode) / width) ** 2) / 2 for mode in modes))

    rng, state = np.random.default_rng(0), State(None, None, np.full((4000, 2), modes[1]))
    for _ in range(15):
        state = jump(state, Jumps.drawn((4000, 2), rng), log_likelihoods)
    weights = norm.pdf(modes, 0, np.hypot(1, width))
    assert (state.e[:, 0] < 0.5).mean() == pytest.approx(weights[0] / weights.sum(), abs=0.025)
    assert state.e[state.e[:, 0] < 0.5, 0].std() == pytest.approx(width, rel=0.05)
    assert state.e[:, 1].std() == pytest.approx(1, rel=0.05)


def first_draws(diverging_at, **options):
    """The length and divergences of a run whose first chain diverges at these steps; its step."""
    sampler = Sampler(SimpleNamespace(population=None), Sampling(**options), None, None)

    def run(chains, geometry, count, tune):
        diverging = np.zeros((4, count), bool)
        diverging[0] = np.isin(sampler.done + np.arange(count), diverging_at)
        sampler.done += count
        return [Draws(State(*np.zeros((3, 4, count))), {"diverging": diverging})]

    sampler._run, chains = run, [SimpleNamespace(step_size=1.0) for _ in range(4)]
    diverging = next(sampler._kept(chains, None)).stats["diverging"]
    return diverging.shape[1], diverging.sum(), chains[0].step_size


def test_divergences_shorten_the_step_and_are_never_hidden():
    assert first_draws([10]) == (300, 1, 1)
    assert first_draws([10, 20]) == (300, 0, 0.5)
    assert first_draws([10, 280]) == (500, 2, 0.7)
    assert first_draws([10, 280], draws=300) == (300, 0, 0.7)
    assert first_draws(range(10_000)) == (300, 300, 0.5**4)
